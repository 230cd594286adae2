"""The figures of `run` and `plan`, within a budget of time, for a page that follows a slider."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from sim.advice.changes import change as changes
from sim.advice.changes import differences
from sim.advice.changes.differences import Difference
from sim.advice.changes.levers import Lever, rank
from sim.advice.tuning import curves
from sim.advice.tuning.curves import IntervalCurves
from sim.advice.tuning.interval import Intervals
from sim.advice.tuning.trial import LEAST_GOODPUT, Tuned, Tuner
from sim.api.calculator.budget import (
    COMPARING_STEPS,
    QUICK_STEPS,
    REFINED_STEPS,
    SIMPY_STEPS,
    Budget,
    rough_goodput,
    runner_within,
    with_runs_for,
)
from sim.api.calculator.short_plan import ShortPlan, planned
from sim.api.run import detail
from sim.api.run.command import RunResult, evaluate, with_detail
from sim.base.errors import InputError
from sim.base.messages import Message
from sim.montecarlo import paired, statistics
from sim.montecarlo.paired import Estimate, Gain
from sim.montecarlo.prepared import Prepared
from sim.montecarlo.preparing import prepare
from sim.montecarlo.runner import Runner
from sim.scenario.loading.variants import varied
from sim.scenario.schema.scenario import Scenario
from sim.theory import exact
from sim.theory.answers import Analytic, answers


class Best(NamedTuple):
    """The best intervals, and what those in use lose against them."""

    interval_s: float | None  # None if there is no best
    memory_s: float | None
    loss: Gain


@dataclass(frozen=True)
class Glance:
    """A look at a scenario. What is None was left for later."""

    scenario: Scenario
    job_mtbf_s: float
    interval_s: float
    memory_s: float | None
    estimate: Estimate  # exact, or else simulated
    shares: dict[str, float]
    analytic: Analytic
    warnings: list[Message]
    never_saves: bool  # the best interval is as long as the job
    best: Best | None = None
    curves: IntervalCurves | None = None
    levers: list[Lever] | None = None  # empty if they would need SimPy
    changed_by: dict[str, list[Difference]] | None = None  # by a lever's id

    @property
    def margin(self) -> float | None:
        """Half of the goodput's 95% interval. It is 0 if that is exact."""
        return paired.margin(self.estimate)


def _tuner(job: Prepared, runner: Runner) -> Tuner:
    tuner = Tuner.of(job, runner)
    if tuner.simulates and runner.engine != "compiled":
        return replace(tuner, intervals=Intervals(runner, SIMPY_STEPS))
    return tuner


def _headline(scenario: Scenario, tuner: Tuner, steps: int) -> Glance:
    """A simulated goodput is that of the first of the runs that `run` makes."""
    job = prepare(scenario)
    if tuner.simulates:
        job = prepare(with_runs_for(steps, scenario, job, tuner.runner))
        if rough_goodput(job) < LEAST_GOODPUT:  # its work would take too long to simulate
            job = tuner.for_a_fixed_time(job)
    interval_s = tuner.intervals.asked(job).value
    if tuner.simulates:
        runs = tuner.runs(job, interval_s)
        estimate, shares = paired.estimate(runs), statistics.shares(runs)
    else:
        estimate, shares = tuner.estimate(job, interval_s), exact.shares(job.core, interval_s)
    return Glance(
        scenario=scenario,
        job_mtbf_s=job.core.mtbf_s,
        interval_s=interval_s,
        memory_s=job.memory_interval_s,
        estimate=estimate,
        shares=shares,
        analytic=answers(job.core, interval_s, job.no_exact),
        warnings=list(job.cautions),
        never_saves=job.asked_interval == "optimal" and interval_s >= job.duration_s,
    )


def _best(seen: Glance, job: Prepared, tuned: Tuned, tuner: Tuner) -> Best:
    has_best = not job.free_checkpoints and tuned.interval.edge != "high"
    loss = paired.NO_GAIN  # of the optimal one, from which a second search differs only by chance
    if job.asked_interval != "optimal":
        loss = paired.gain(tuned.estimate, tuner.estimate(job, seen.interval_s))
    return Best(tuned.interval.value if has_best else None, tuned.job.memory_interval_s, loss)


def _with_intervals(seen: Glance, job: Prepared, tuned: Tuned, tuner: Tuner) -> Glance:
    """`seen` with the best intervals and the curves, whose best point agrees with the headline."""
    if not tuner.simulates:
        drawn = curves.by_formula(job, seen.interval_s)
        return replace(seen, best=_best(seen, job, tuned, tuner), curves=drawn)
    simulation = with_runs_for(QUICK_STEPS, seen.scenario, job, tuner.runner).simulation
    job, tuned_job = (replace(each, simulation=simulation) for each in (job, tuned.job))
    tuned = replace(tuned, job=tuned_job, estimate=tuner.estimate(tuned_job, tuned.interval.value))
    best = _best(seen, job, tuned, tuner)
    drawn = curves.around_the_best(tuned, seen.interval_s, tuner)
    if drawn.best:
        best_s = seen.interval_s if job.asked_interval == "optimal" else tuned.interval.value
        drawn = replace(drawn, best=(best_s, seen.estimate.goodput + max(best.loss.value, 0)))
    return replace(seen, best=best, curves=drawn)


def _with_alternatives(seen: Glance, tuner: Tuner) -> Glance:
    """`seen` with the best intervals, the curves and the levers."""
    scenario = seen.scenario
    if tuner.simulates:
        scenario = with_runs_for(COMPARING_STEPS, scenario, prepare(scenario), tuner.runner)
    job = tuner.for_a_fixed_time(prepare(scenario))
    tuned = tuner.tune(job)
    tried = list(changes.applicable(scenario, job))
    if tuner.simulates and tuner.runner.engine != "compiled":
        tried = []
    return replace(
        _with_intervals(seen, job, tuned, tuner),
        levers=rank(tried, scenario, tuned, tuner),
        changed_by={
            change.id: differences.between(scenario, varied(scenario, change.overrides))
            for change in tried
        },
    )


def _glance(scenario: Scenario, runner: Runner, hurry: bool) -> Glance:
    tuner = _tuner(prepare(scenario), runner)
    if tuner.simulates and hurry:
        return _headline(scenario, tuner, QUICK_STEPS)
    return _with_alternatives(_headline(scenario, tuner, REFINED_STEPS), tuner)


def glance(scenario: Scenario, budget: Budget, hurry: bool) -> Glance:
    """A quick look. In a `hurry`, a job that needs simulation gets its goodput alone."""
    with runner_within(budget) as runner:
        return _glance(scenario, runner, hurry)


def simulated_glance(scenario: Scenario, budget: Budget, hurry: bool) -> tuple[Glance, RunResult]:
    """A quick look with simulated points on its curves, and the scenario's full runs."""
    with runner_within(budget) as runner:
        job = prepare(scenario)
        result = evaluate(scenario, job, runner)
        seen = _glance(scenario, runner, hurry)
        if job.no_exact:
            estimate, shares = paired.estimate(result.runs), result.simulated.shares
            seen = replace(seen, interval_s=result.interval_s, estimate=estimate, shares=shares)
        drawn = seen.curves or curves.by_formula(job, result.interval_s)
        dots = detail.with_dots(drawn, job, result.interval_s, result.runs, runner).dots
    return replace(seen, curves=replace(drawn, dots=dots)), result


def short_plan(scenario: Scenario, budget: Budget) -> ShortPlan | None:
    """What `sim.plan` decides, on fewer runs if they are long. It needs the compiled engine."""
    with runner_within(budget) as runner:
        return planned(scenario, runner)


def for_a_report(scenario: Scenario, budget: Budget) -> tuple[RunResult, Glance, ShortPlan | None]:
    """What `sim.run(scenario, detail=True)` gives, with the levers and the plan if there is one."""
    with runner_within(budget) as runner:
        result = with_detail(evaluate(scenario, prepare(scenario), runner), runner)
        seen = _glance(scenario, runner, hurry=False)
        try:
            return result, seen, planned(scenario, runner)
        except InputError:  # over the budget: the rest is still worth having
            return result, seen, None


def gpu_mtbf_s(scenario: Scenario) -> float:
    """One GPU's mean time between failures, however the scenario gives its rate."""
    job = prepare(scenario)
    return job.core.mtbf_s * job.gpus
