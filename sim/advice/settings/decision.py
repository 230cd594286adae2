"""Today's job against the recommended one, on faults that no search has met."""

from dataclasses import dataclass, field
from typing import Any

from sim.advice.doubts.forecast import ON_TIME, Forecast, cost_of_a_duration, forecast
from sim.advice.doubts.panel import Panel
from sim.advice.money.move import Move, Saving
from sim.advice.settings.recommendation import Recommendation
from sim.advice.tuning import sawtooth
from sim.advice.tuning.trial import Overrides, Shortage, Trial, Tuner
from sim.advice.tuning.worse import AS_GOOD
from sim.base.internal import INTERNAL, brief_repr
from sim.base.units import DAY
from sim.montecarlo.prepared import Prepared
from sim.montecarlo.preparing import prepare
from sim.montecarlo.statistics import Spread
from sim.scenario.loading.variants import varied
from sim.scenario.schema.scenario import Scenario

_LITTLE_CHANCE = 0.01  # of meeting a deadline, which a safer setting may cost


@dataclass(frozen=True)
class Outcome:
    """What a job gets with one set of settings."""

    settings: dict[str, Any]  # overrides of the plan's scenario
    interval_s: float
    goodput: float
    stderr: float | None  # 0 if it is exact
    shares: dict[str, float]
    finish_s: Spread | None  # with job.work
    cost: Spread | None  # with a price
    deadline_chance: float | None
    shortage: Shortage | None  # with a finite pool
    scenario: Scenario = field(metadata=INTERNAL, repr=False)  # `run` gives it this goodput
    trial: Trial = field(metadata=INTERNAL, repr=False, compare=False)
    forecast: Forecast | None = field(metadata=INTERNAL, repr=False, compare=False)

    __repr__ = brief_repr

    @property
    def job(self) -> Prepared:
        """The job with these settings."""
        return self.trial.job

    @property
    def work_s(self) -> float:
        """The job's work, or else what it gets done in its duration."""
        return self.job.work_s if self.job.has_work else self.goodput * self.job.duration_s

    @property
    def bytes_a_day(self) -> float | None:
        """What it writes to storage, if the checkpoint's size is known."""
        derived = self.scenario.derived
        return derived.checkpoint_bytes * self.goodput * DAY / self.interval_s if derived else None

    @property
    def has_notice(self) -> bool:
        """Whether the job is warned of its time limit, in time for a last checkpoint."""
        return bool(self.job.allocations and self.job.allocations.notice_s)


def _outcome(
    scenario: Scenario, settings: Overrides, deadline_s: float | None, tuner: Tuner
) -> Outcome:
    changed = varied(scenario, settings)
    trial = tuner.as_asked(prepare(changed))
    outlook = None
    if trial.job.has_work:
        outlook = forecast(changed, trial.interval_s, tuner.runner)
    return Outcome(
        settings=settings,
        interval_s=trial.interval_s,
        goodput=trial.goodput,
        stderr=trial.estimate.stderr,
        shares=trial.shares,
        finish_s=outlook.finish_s if outlook else None,
        cost=outlook.cost
        if outlook
        else cost_of_a_duration(changed, trial.interval_s, tuner.runner),
        deadline_chance=outlook.chance_by(deadline_s) if outlook else None,
        shortage=trial.shortage,
        scenario=changed,
        trial=trial,
        forecast=outlook,
    )


def saving(today: Outcome, recommended: Outcome) -> Saving | None:
    """What the second saves on the work of the first. None if either is unlikely to end."""
    if any(each.finish_s and each.finish_s.p50 is None for each in (today, recommended)):
        return None
    return Move(today.trial, recommended.trial).saving(today.work_s)


def _is_late_with_fewer_spares(today: Outcome, recommended: Outcome) -> bool:
    """Fewer spares trade time for money, which a job that may be late, or never end, has not."""
    chance = recommended.deadline_chance
    may_be_late = chance is not None and chance < ON_TIME
    may_never_end = bool(recommended.forecast and recommended.forecast.unfinished)
    is_smaller = (recommended.job.spares or 0) < (today.job.spares or 0)
    return is_smaller and (may_be_late or may_never_end)


def _is_as_good(today: Outcome, recommended: Outcome) -> bool:
    """A setting may have been taken for being the safer, as a periodic save always is."""
    if today.interval_s > sawtooth.longest_s(today.job):
        return True
    chance = recommended.deadline_chance
    if chance is not None and chance < min(ON_TIME, (today.deadline_chance or 0) - _LITTLE_CHANCE):
        return today.interval_s < today.job.least_interval_s  # a late job has no time to give
    gain = recommended.trial.gain_over(today.trial)
    return gain.value >= -AS_GOOD - (gain.margin or 0.0) - 1e-6


def _gains_across_doubts(today: Outcome, recommended: Outcome, tuner: Tuner) -> bool:
    if today.forecast and recommended.forecast:
        return recommended.forecast.mean_gpu_s < today.forecast.mean_gpu_s

    def goodput(outcome: Outcome) -> float:
        panel = Panel.of_doubts(outcome.scenario, outcome.job, tuner)
        return panel.estimate(outcome.interval_s, outcome.job.memory_interval_s).goodput

    return goodput(recommended) > goodput(today)


def decide(
    scenario: Scenario, advice: Recommendation, deadline_s: float | None, tuner: Tuner
) -> tuple[Outcome, Outcome]:
    """Today's job and the recommended one, on the faults of the scenario's own seed.

    Advice is withdrawn if it loses time and GPU-hours on those, and across the doubts too.
    """
    today = _outcome(scenario, advice.today, deadline_s, tuner)

    def outcome_of(settings: Overrides) -> Outcome:
        if settings == advice.today:
            return today
        return _outcome(scenario, settings, deadline_s, tuner)

    recommended = outcome_of(advice.settings)
    if _is_late_with_fewer_spares(today, recommended):
        others = dict(advice.settings)
        del others[scenario.cluster.spares_key]
        recommended = outcome_of(others)
    saved = saving(today, recommended)
    is_a_loss = saved and saved.time_s < 0 and saved.gpu_hours < 0
    if (
        is_a_loss
        and not _is_as_good(today, recommended)
        and not _gains_across_doubts(today, recommended, tuner)
    ):
        return today, today
    return today, recommended
