"""Today's job against the recommended one, on faults that no search has met."""

from dataclasses import dataclass, field
from typing import Any

from sim.advice.changes.change import Overrides
from sim.advice.money import cost
from sim.advice.money.cost import Bill
from sim.advice.money.finish import Forecast, failures_seen, forecast
from sim.advice.money.saving import Rated, Saving, saving
from sim.advice.settings.recommendation import Recommendation
from sim.advice.sizes.scaling import ON_TIME
from sim.advice.tuning.trial import Tuner
from sim.base.internal import INTERNAL, brief_repr
from sim.montecarlo import paired, statistics
from sim.montecarlo.paired import Estimate, Gain
from sim.montecarlo.prepared import Prepared
from sim.montecarlo.preparing import prepare
from sim.montecarlo.statistics import Spread
from sim.scenario.loading.variants import varied
from sim.scenario.schema.scenario import Scenario
from sim.theory import exact

SEEDS = 2**63  # a seed is below this
_SPARES = "cluster.spare_nodes"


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
    scenario: Scenario = field(metadata=INTERNAL, repr=False)  # `run` gives it this goodput
    job: Prepared = field(metadata=INTERNAL, repr=False)
    estimate: Estimate = field(metadata=INTERNAL, repr=False, compare=False)
    forecast: Forecast | None = field(metadata=INTERNAL, repr=False, compare=False)
    bill: Bill | None = field(metadata=INTERNAL, repr=False)

    __repr__ = brief_repr

    @property
    def margin(self) -> float | None:
        """Half of the goodput's 95% interval."""
        return paired.margin(self.estimate)

    @property
    def work_s(self) -> float:
        """The job's work, or else what it gets done in its duration."""
        return self.job.work_s if self.job.has_work else self.goodput * self.job.duration_s

    @property
    def has_notice(self) -> bool:
        """Whether the job is warned of its time limit, in time for a last checkpoint."""
        return bool(self.job.allocations and self.job.allocations.notice_s)

    @property
    def rated(self) -> Rated:
        """The job with the goodput that its finish time and its cost rest on."""
        return Rated(self.job, self.forecast.estimate if self.forecast else self.estimate)


@dataclass(frozen=True)
class Decision:
    """The two outcomes, and what the second saves on the work of the first."""

    today: Outcome
    recommended: Outcome
    gain: Gain
    saving: Saving | None


def bill_of(job: Prepared, interval_s: float, estimate: Estimate, tuner: Tuner) -> Bill | None:
    """The cost of a job that has a duration and a price, and this goodput."""
    if job.has_work or job.gpu_hour_price is None:
        return None
    return cost.bill(job, estimate, tuner.runs(job, interval_s) if job.allocations else None)


def _outcome(
    scenario: Scenario, settings: Overrides, deadline_s: float | None, tuner: Tuner
) -> Outcome:
    fresh_seed = {"simulation.seed": (scenario.simulation.seed + 1) % SEEDS}
    changed = varied(scenario, settings | fresh_seed)
    job = prepare(changed)
    interval_s = tuner.intervals.asked(job).value
    if tuner.simulates:
        runs = tuner.runs(job, interval_s)
        estimate = paired.estimate(runs)
        shares = statistics.shares(runs)
    else:
        estimate = tuner.estimate(job, interval_s)
        shares = exact.shares(job.core, interval_s)

    bill = bill_of(job, interval_s, estimate, tuner)
    outlook = chance = None
    if job.has_work:
        outlook = forecast(job, interval_s, failures_seen(scenario), tuner.runner)
        chance = outlook.chance_by(deadline_s)
    priced = outlook or bill
    return Outcome(
        settings=settings,
        interval_s=interval_s,
        goodput=estimate.goodput,
        stderr=estimate.stderr,
        shares=shares,
        finish_s=outlook.finish_s if outlook else None,
        cost=priced.cost if priced else None,
        deadline_chance=chance,
        scenario=changed,
        job=job,
        estimate=estimate,
        forecast=outlook,
        bill=bill,
    )


def _against(today: Outcome, recommended: Outcome) -> Decision:
    gain = paired.NO_GAIN
    if recommended is not today:
        gain = paired.gain(recommended.estimate, today.estimate)
    outlooks = (today.forecast, recommended.forecast)
    gives_up = any(outlook and outlook.unfinished for outlook in outlooks)
    saved = None if gives_up else saving(today.rated, recommended.rated, today.work_s)
    return Decision(today, recommended, gain, saved)


def _is_late_with_fewer_spares(today: Outcome, recommended: Outcome) -> bool:
    """Fewer spares trade time for money, which a job that may be late, or never end, has not."""
    chance = recommended.deadline_chance
    may_be_late = chance is not None and chance < ON_TIME
    may_never_end = bool(recommended.forecast and recommended.forecast.unfinished)
    is_smaller = (recommended.job.spare_nodes or 0) < (today.job.spare_nodes or 0)
    return is_smaller and (may_be_late or may_never_end)


def decide(
    scenario: Scenario, advice: Recommendation, deadline_s: float | None, tuner: Tuner
) -> Decision:
    """Both jobs meet the same faults: those of the seed after the scenario's.

    Advice that saves neither time nor GPU-hours on those is withdrawn.
    """
    today = _outcome(scenario, advice.today, deadline_s, tuner)

    def outcome_of(settings: Overrides) -> Outcome:
        if settings == advice.today:
            return today
        return _outcome(scenario, settings, deadline_s, tuner)

    recommended = outcome_of(advice.settings)
    if _is_late_with_fewer_spares(today, recommended):
        others = {key: value for key, value in advice.settings.items() if key != _SPARES}
        recommended = outcome_of(others)
    decision = _against(today, recommended)
    saved = decision.saving
    if saved and saved.time_s < 0 and saved.gpu_hours < 0:
        return _against(today, today)
    return decision
