"""Projects in the order to do them, each valued on top of those before it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from sim.advice.changes.change import Change, Overrides
from sim.advice.changes.projects import ELASTIC, QUICK_RECOVERY, Project
from sim.advice.money.saving import Rated, Saving, saving, total
from sim.advice.settings import recommendation
from sim.advice.settings.decision import Decision
from sim.advice.tuning.interval import Intervals
from sim.advice.tuning.search import Peak
from sim.advice.tuning.trial import Tuned, Tuner
from sim.base.errors import InputError
from sim.base.internal import INTERNAL, brief_repr
from sim.montecarlo import paired
from sim.montecarlo.effort import step_rate
from sim.montecarlo.paired import Estimate, Gain
from sim.montecarlo.prepared import Prepared
from sim.montecarlo.preparing import prepare
from sim.scenario.loading.variants import varied
from sim.scenario.schema.scenario import Scenario
from sim.theory import exact

LEAST_GAIN = 2e-4  # of goodput: no one starts a project for less
SEARCH_STEPS = 3000  # the top is flat, so a rough interval costs a project next to nothing
STEPS_FOR_A_RUN = 150  # each figure rests on at most so many for each of the scenario's runs
LEAST_RUNS = 20
MUCH_THE_SAME = 1.1  # an interval that is off by this factor loses next to nothing


@dataclass(frozen=True)
class Step:
    """One project of the roadmap."""

    id: str
    label: str
    description: str
    gain: float
    gain_stderr: float | None  # 0 if it is exact
    goodput: float  # with it and all before it
    saving: Saving | None  # on the work of the recommended job
    settings: dict[str, Any]  # overrides, on top of the recommended ones and those before
    figures: dict[str, dict[str, str]]  # by name: its meaning, value and source
    margin: float | None = field(metadata=INTERNAL)  # half of the gain's 95% interval

    __repr__ = brief_repr


@dataclass(frozen=True)
class Skipped:
    """A project that is not in the roadmap."""

    id: str
    label: str
    reason: str
    gain: float | None  # None unless it was tried
    figures: dict[str, dict[str, str]]

    __repr__ = brief_repr


@dataclass(frozen=True)
class Total:
    """Some projects of the roadmap, added up."""

    ids: list[str]
    gain: float
    saving: Saving | None
    margin: float | None = field(metadata=INTERNAL)


class Roadmap(NamedTuple):
    """What to do in order, and what not to."""

    steps: list[Step]
    skipped: list[Skipped]

    @property
    def quick_recovery(self) -> Total | None:
        """The projects of fast attribution and of the lighter ways to recover, if it has any."""
        steps = [step for step in self.steps if step.id in QUICK_RECOVERY]
        if not steps:
            return None
        savings = [step.saving for step in steps if step.saving]
        return Total(
            ids=[step.id for step in steps],
            gain=sum(step.gain for step in steps),
            saving=total(savings) if len(savings) == len(steps) else None,
            margin=sum(step.margin or 0.0 for step in steps),
        )


@dataclass(frozen=True)
class _State:
    """The job after some of the projects."""

    scenario: Scenario
    job: Prepared
    interval_s: float
    estimate: Estimate


@dataclass(frozen=True)
class _Trial:
    settings: Overrides
    after: _State
    gain: Gain
    saving: Saving | None


def as_project(change: Change) -> Project:
    """A user's lever, as a project without figures."""
    return Project(change.id, change.label, "A lever of your own.", lambda *_: change.overrides, {})


def _figures(project: Project) -> dict[str, dict[str, str]]:
    return {
        name: {"meaning": figure.meaning, "value": figure.value, "source": figure.source}
        for name, figure in project.figures.items()
    }


def _sampler(job: Prepared) -> Callable[[Prepared], Prepared]:
    """What gives a variant the length of `job`, and runs that take a bounded time."""
    runs = job.simulation.runs
    steps = STEPS_FOR_A_RUN * max(runs, LEAST_RUNS)
    rate = step_rate(job)
    count = min(max(math.ceil(steps / (rate * job.duration_s)), LEAST_RUNS), runs)
    duration_s = min(job.duration_s, steps / min(count, LEAST_RUNS) / rate)

    def sample(variant: Prepared) -> Prepared:
        update = {"runs": count, "precision": None}
        simulation = variant.simulation.model_copy(update=update)
        return replace(variant.lasting(duration_s), simulation=simulation)

    return sample


def _keeps_its_intervals(state: _State, job: Prepared) -> bool:
    """Whether the intervals that suit `state` suit `job` too, which saves most of the searches."""
    old = state.job
    if job.allocations or job.memory != old.memory:
        return False
    if job.recovery.drop_replica != old.recovery.drop_replica:
        return False
    if job.memory and job.recovery.replace_node != old.recovery.replace_node:
        return False  # it decides how often a restart has to go to storage
    ratio = (exact.best_interval(job.core) or 0) / (exact.best_interval(old.core) or math.inf)
    return 1 / MUCH_THE_SAME < ratio < MUCH_THE_SAME


class _Builder:
    """Holds the job as it stands, and the roadmap so far."""

    def __init__(self, decision: Decision, timed: Prepared, tuner: Tuner) -> None:
        start = decision.recommended
        self.work_s = start.work_s
        self.sample = _sampler(timed)
        self.tuner = replace(tuner, intervals=Intervals(tuner.runner, SEARCH_STEPS))
        job = self.sample(start.job)
        estimate = self.tuner.estimate(job, start.interval_s)
        self.state = _State(start.scenario, job, start.interval_s, estimate)
        self.goodput = start.goodput
        self.roadmap = Roadmap([], [])
        self._simulated: Estimate | None = None

    def _before(self, tuner: Tuner) -> Rated:
        """The job as it stands, simulated if what it is held against has to be."""
        state = self.state
        if not tuner.simulates or state.estimate.runs:
            return Rated(state.job, state.estimate)
        self._simulated = self._simulated or tuner.estimate(state.job, state.interval_s)
        return Rated(state.job, self._simulated)

    def attempt(self, project: Project) -> _Trial | str:
        """The project on top of the job as it stands, at its best intervals; or why it is not."""
        state = self.state
        overrides = project.overrides(state.scenario, state.job)
        if isinstance(overrides, str):
            return overrides
        try:
            scenario = varied(state.scenario, overrides)
        except InputError as error:
            return f"It does not fit the job: {error.key}: {error.problem}"
        job = self.sample(prepare(scenario))
        tuner = replace(self.tuner, simulates=bool(job.no_exact or state.estimate.runs))
        if tuner.simulates and _keeps_its_intervals(state, job):
            tuned = Tuned(job, Peak(state.interval_s), tuner.estimate(job, state.interval_s))
        else:
            tuned = tuner.tune(job)
        interval_s = tuned.interval.value
        before = self._before(tuner)
        return _Trial(
            settings=overrides | recommendation.intervals(tuned.job, interval_s),
            after=_State(scenario, tuned.job, interval_s, tuned.estimate),
            gain=paired.gain(tuned.estimate, before.estimate),
            saving=saving(before, Rated(tuned.job, tuned.estimate), self.work_s),
        )

    def settle(self, project: Project, trial: _Trial | str) -> bool:
        """Put the project next in the roadmap, or among the skipped. Returns if it was taken."""
        if isinstance(trial, str):
            self._skip(project, trial, None)
        elif reason := _against(project, trial.gain):
            self._skip(project, reason, trial.gain.value)
        else:
            self._take(project, trial)
            return True
        return False

    def _skip(self, project: Project, reason: str, gain: float | None) -> None:
        skipped = Skipped(project.id, project.label, reason, gain, _figures(project))
        self.roadmap.skipped.append(skipped)

    def _take(self, project: Project, trial: _Trial) -> None:
        after = trial.after
        self.goodput += trial.gain.value
        step = Step(
            id=project.id,
            label=project.label,
            description=project.description,
            gain=trial.gain.value,
            gain_stderr=trial.gain.stderr,
            goodput=self.goodput,
            saving=trial.saving,
            settings=trial.settings,
            figures=_figures(project),
            margin=trial.gain.margin,
        )
        self.roadmap.steps.append(step)
        scenario = varied(self.state.scenario, trial.settings)
        self.state = replace(after, scenario=scenario, job=self.sample(prepare(scenario)))
        self._simulated = None


def _noise(gain: Gain) -> float:
    return max(gain.margin or 0.0, LEAST_GAIN)


def _against(project: Project, gain: Gain) -> str | None:
    """Why a project with this gain is skipped. A user's lever stays unless it does harm."""
    noise = _noise(gain)
    if gain.value < -noise:
        return f"It would lose {-100 * gain.value:.2f} points, on top of the others."
    is_users = not project.figures
    if gain.value < noise and not is_users:
        return "It gains too little to tell, on top of the others."
    return None


def _merit(trial: _Trial | str) -> tuple[bool, float]:
    """A project that adds to the bill comes after any that gains without doing so."""
    if isinstance(trial, str):
        return False, -math.inf
    costs_more = bool(trial.saving and trial.saving.costs_more)
    is_clear = trial.gain.value >= _noise(trial.gain)
    return is_clear and not costs_more, trial.gain.value


def _largest_gain_first(builder: _Builder, projects: Sequence[Project]) -> None:
    """Every waiting project is tried again after each that is taken, as their gains overlap."""
    waiting = {project.id: project for project in projects}
    trials: dict[str, _Trial | str] = {}  # on the job as it stands
    while waiting:
        trials = trials or {name: builder.attempt(project) for name, project in waiting.items()}
        leader = max(trials, key=lambda name: _merit(trials[name]))
        if builder.settle(waiting.pop(leader), trials.pop(leader)):
            trials = {}


def build(
    projects: Sequence[Project], decision: Decision, timed: Prepared, tuner: Tuner
) -> Roadmap:
    """The roadmap from the recommended job on. `timed` is that job for a fixed time.

    Elastic replicas come last, as they undo two of the other projects.
    """
    builder = _Builder(decision, timed, tuner)
    _largest_gain_first(builder, [project for project in projects if project.id != ELASTIC])
    _largest_gain_first(builder, [project for project in projects if project.id == ELASTIC])
    return builder.roadmap
