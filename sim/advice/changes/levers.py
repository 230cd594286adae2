"""What to fix first: changes ranked by the goodput that each gains, at its own best interval."""

from dataclasses import dataclass, field, replace

from sim.advice.changes.change import Change
from sim.advice.money import cost
from sim.advice.tuning.trial import Tuned, Tuner
from sim.base.internal import INTERNAL
from sim.montecarlo import paired
from sim.montecarlo.paired import Estimate, Gain
from sim.montecarlo.preparing import prepare
from sim.scenario.loading.variants import varied
from sim.scenario.schema.scenario import Scenario
from sim.theory import young
from sim.theory.core import Core


@dataclass(frozen=True)
class Lever:
    """What one change would gain, alone."""

    id: str
    label: str
    rank: int  # shared by levers that the noise cannot tell apart
    goodput: float
    gain: float
    gain_stderr: float | None  # 0 if it is exact
    gpu_hours_per_day: float
    money_per_day: float | None  # the gain's worth, less the next
    cost_per_day: float | None  # of any spares that it adds
    interval_s: float
    young_goodput: float  # at Young's own interval
    margin: float | None = field(metadata=INTERNAL)  # half of the gain's 95% interval


@dataclass(frozen=True)
class _Trial:
    change: Change
    tuned: Tuned
    without: Estimate
    gain: Gain

    @property
    def estimate(self) -> Estimate:
        return self.tuned.estimate


def young_at_its_best(core: Core, otherwise_s: float) -> float:
    """Young's goodput at his own interval, or at `otherwise_s` where he has none."""
    return young.goodput(core, young.best_interval(core) or otherwise_s)


def _try(change: Change, scenario: Scenario, base: Tuned, tuner: Tuner) -> _Trial:
    changed = prepare(varied(scenario, change.overrides)).lasting(base.job.duration_s)
    without = base.estimate
    if changed.no_exact and not tuner.simulates:
        tuner = replace(tuner, simulates=True)
        without = tuner.estimate(base.job, base.interval.value)
    tuned = tuner.tune(changed)
    return _Trial(change, tuned, without, paired.gain(tuned.estimate, without))


def _tied(first: _Trial, second: _Trial) -> bool:
    simulated = [trial for trial in (first, second) if trial.estimate.runs]
    if len(simulated) == 1:  # beside an exact lever, a simulated one has its own gain's noise
        margin = simulated[0].gain.margin
    else:
        margin = paired.gain(first.estimate, second.estimate).margin
    return margin is None or abs(first.gain.value - second.gain.value) <= margin + 1e-12


def _lever(trial: _Trial, place: int, base: Tuned) -> Lever:
    gpu_hours = trial.gain.value * base.job.gpus * 24
    interval_s = trial.tuned.interval.value
    worth = cost.gained_a_day(base.job, trial.estimate, trial.without)
    added = cost.added_a_day(trial.tuned.job, base.job, trial.without)
    return Lever(
        id=trial.change.id,
        label=trial.change.label,
        rank=place,
        goodput=base.estimate.goodput + trial.gain.value,
        gain=trial.gain.value,
        gain_stderr=trial.gain.stderr,
        gpu_hours_per_day=gpu_hours,
        money_per_day=None if worth is None else worth - (added or 0.0),
        cost_per_day=added,
        interval_s=interval_s,
        young_goodput=young_at_its_best(trial.tuned.job.core, interval_s),
        margin=trial.gain.margin,
    )


def rank(changes: list[Change], scenario: Scenario, base: Tuned, tuner: Tuner) -> list[Lever]:
    """The levers, best first.

    `base` is `scenario` at its best intervals, so that no lever is credited with mending those.
    """
    trials = [_try(change, scenario, base, tuner) for change in changes]
    trials.sort(key=lambda trial: -trial.gain.value)
    levers = []
    leader = 0  # the first of the open group of ties
    for place, trial in enumerate(trials):
        if not _tied(trials[leader], trial):
            leader = place
        levers.append(_lever(trial, leader + 1, base))
    return levers
