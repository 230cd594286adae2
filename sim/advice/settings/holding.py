"""The intervals to recommend: those that hold across the doubts, and on a slightly worse job."""

import math
from bisect import bisect_left
from typing import NamedTuple

from sim.advice.doubts import draws
from sim.advice.doubts.panel import Panel
from sim.advice.tuning import sawtooth
from sim.advice.tuning.interval import shortest_allowed_s
from sim.advice.tuning.trial import Trial, Tuner, is_over_too_soon
from sim.advice.tuning.worse import AS_GOOD
from sim.montecarlo import paired
from sim.montecarlo.paired import Estimate, Gain
from sim.montecarlo.prepared import Prepared
from sim.scenario.schema.ranges import END
from sim.scenario.schema.scenario import Scenario

_STRETCHES = [1.05**power for power in range(1, 29)]  # up to four times the best interval
_WORTH_WRITING_LESS = 1.2  # times today's interval
_STEPS_BACK = 4


class Choice(NamedTuple):
    """A storage interval and any memory interval, in seconds."""

    storage_s: float
    memory_s: float | None


class Held(NamedTuple):
    """What to set, which is today's if that is as good, and its goodput across the doubts."""

    choice: Choice
    estimate: Estimate


class _Judge:
    """Holds intervals against today's, on one job."""

    def __init__(self, scenario: Scenario, job: Prepared, today: Choice, tuner: Tuner) -> None:
        self.job = job
        self.today = today
        self.across = Panel.of_doubts(scenario, job, tuner, half_worse=True)
        # Written ranges say that the middle job is only one of many, so it has no say of its own.
        checked = () if scenario.ranges else (False, True)
        self._guards = [Panel(job, [job], [is_worse], tuner) for is_worse in checked]
        middle, sigma = draws.middle_and_sigma(scenario)
        self._at_worst = None  # at the high end of a rate that is not the user's own
        if sigma and scenario.is_assumed("failures"):
            failing = draws.with_mtbf_times(middle, math.exp(-END * sigma))
            self._at_worst = Panel(job, [failing], [False], tuner)

    def settable(self, storage_s: float, memory_s: float | None) -> Choice:
        step_s = self.job.step_s
        if step_s and not memory_s:
            storage_s = max(round(storage_s / step_s), 1) * step_s
        return Choice(max(self.job.snap(storage_s), shortest_allowed_s(self.job)), memory_s)

    def gain(self, new: Choice, old: Choice) -> Gain:
        return paired.gain(self.across.estimate(*new), self.across.estimate(*old))

    def does_no_harm(self, choice: Choice) -> bool:
        """Whether it is as good as today's, on the stated job and on the slightly worse one."""
        return all(self._is_as_good(choice, guard) for guard in self._guards)

    def holds_if_longer(self, choice: Choice) -> bool:
        """Whether a longer interval is as good as today's, should a borrowed rate be too kind."""
        is_longer = choice.storage_s > self.today.storage_s
        return not (self._at_worst and is_longer) or self._is_as_good(choice, self._at_worst)

    def _is_as_good(self, choice: Choice, panel: Panel) -> bool:
        return panel.estimate(*choice).goodput >= panel.estimate(*self.today).goodput - AS_GOOD


def _writing_less(best: Choice, judge: _Judge) -> Choice:
    """The longest interval that is as good as the best. It bisects, as goodput only falls."""
    longest_s = min(sawtooth.longest_s(judge.job), judge.job.length_s / 2)
    longer = [judge.settable(best.storage_s * stretch, best.memory_s) for stretch in _STRETCHES]
    candidates = [best, *(each for each in longer if each.storage_s <= longest_s)]

    def is_too_long(choice: Choice) -> bool:
        return judge.gain(choice, best).value < -AS_GOOD or not judge.does_no_harm(choice)

    return candidates[bisect_left(candidates, True, lo=1, key=is_too_long) - 1]


def _harmless(best: Choice, judge: _Judge) -> Choice:
    """`best`, or else the first that does no harm on the way from it to today's."""
    ratio = judge.today.storage_s / best.storage_s
    for step in range(_STEPS_BACK):
        choice = judge.settable(best.storage_s * ratio ** (step / _STEPS_BACK), best.memory_s)
        if judge.does_no_harm(choice) and judge.holds_if_longer(choice):
            return choice
    return judge.today


def intervals(scenario: Scenario, tuned: Trial, today: Choice, tuner: Tuner) -> Held:
    """The intervals for `scenario`, whose middle job is `tuned`, in place of those of `today`.

    Where the model would do best never to save, today's storage interval stays: no real job can
    risk that. Where the checkpoint's size is known, the one that writes less is the safer.
    """
    job = tuned.job
    judge = _Judge(scenario, job, today, tuner)
    has_best = tuned.edge != "high" and not job.free_checkpoints
    best_s = judge.across.best_s(tuned) if has_best else today.storage_s
    if is_over_too_soon(job):  # no checkpoint pays, so one is enough
        best_s = max(best_s, job.length_s / 2)
    choice = judge.settable(best_s, job.memory_interval_s)

    is_unsafe = not job.least_interval_s <= today.storage_s <= sawtooth.longest_s(job)
    if not is_unsafe:
        choice = _harmless(choice, judge)
    gain = judge.gain(choice, today)
    is_worth_it = is_unsafe or gain.value > max(gain.margin or 0.0, AS_GOOD)
    is_on_a_tooth = job.crash_after_s or sawtooth.matters(job, choice.storage_s)
    if scenario.derived and has_best and not is_on_a_tooth:
        choice = _writing_less(choice, judge)
        is_worth_it |= choice.storage_s >= _WORTH_WRITING_LESS * today.storage_s
    if not is_worth_it:
        choice = today
    return Held(choice, judge.across.estimate(*choice))
