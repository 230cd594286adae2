"""From a decision to the lines that carry it out."""

import math

from sim.advice.settings import checkpoints, frameworks
from sim.advice.settings.decision import Outcome
from sim.advice.settings.frameworks import Pasted
from sim.advice.settings.retention import RetentionAdvice
from sim.advice.settings.spelling import Wanted
from sim.scenario.checks.limits import most_kept
from sim.scenario.schema.scenario import Scenario

_LASTING_S = 3600  # where no habit is known, and keeping every checkpoint would fill the storage
_DIGITS = 6  # of a ratio of intervals, so that a whole one is not rounded away


def _notice_s(outcome: Outcome) -> int | None:
    """The notice of a time limit on which the job saves."""
    allocations = outcome.job.allocations
    if not allocations or allocations.time_limit_s == math.inf:
        return None
    return math.ceil(allocations.notice_s) or None


def _saves_a_second(outcome: Outcome, interval_s: float) -> float:
    """The periodic saves, and those on a notice, which count against a limit too."""
    allocations = outcome.job.allocations
    on_notice = allocations.stop_rate if allocations and outcome.has_notice else 0.0
    return 1 / interval_s + on_notice


def lines(
    scenario: Scenario,
    today: Outcome,
    recommended: Outcome,
    retention: RetentionAdvice | None,
    has_best: bool,
) -> Pasted | None:
    """The settings for each framework, or None if there is nothing to set.

    The interval is among them if the step time is known, and it is a best one or a change.
    """
    job, interval_s = recommended.job, recommended.interval_s
    is_wanted = has_best or interval_s != today.interval_s
    is_a_rule = isinstance(scenario.checkpoint.interval, str)  # which tells of no habit
    habit_s = interval_s if is_a_rule else today.interval_s
    more_saves = _saves_a_second(recommended, interval_s) / _saves_a_second(today, habit_s)
    lasting_s = habit_s  # between the checkpoints that are kept for good
    if retention:  # undoing a corruption counts on every one
        lasting_s = interval_s
    elif is_a_rule and recommended.bytes_a_day:
        lasting_s = _LASTING_S
    keep_every = max(math.floor(round(lasting_s / interval_s, _DIGITS)), 1)
    room = most_kept(scenario)
    if room:  # Megatron-LM deletes none of the lasting ones, and two others come and go
        saves = (scenario.job.work or job.duration_s) / interval_s
        keep_every = max(keep_every, math.ceil(saves / max(room - 2, 1)))
    changes_timeout = "detection.timeout" in recommended.settings
    wanted = Wanted(
        steps=checkpoints.in_steps(job, interval_s) if is_wanted else None,
        timeout_s=round(job.detection.timeout) if changes_timeout else None,
        notice_s=_notice_s(recommended),
        has_handler=today.has_notice,
        keep=retention.keep if retention else None,
        times_as_many=max(math.ceil(round(more_saves, _DIGITS)), 1),
        room_for=room and room - 1,
        keep_every=keep_every,
    )
    if not (wanted.steps or wanted.timeout_s or wanted.notice_s):
        return None
    return frameworks.settings(wanted)
