"""When the work will be done, and what it will cost."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sim.advice.money import cost
from sim.base.messages import Message
from sim.engine.tally import Floats
from sim.fleet.estimates import exponential
from sim.montecarlo import paired, statistics
from sim.montecarlo.batches import simulate
from sim.montecarlo.effort import step_cost
from sim.montecarlo.paired import Estimate
from sim.montecarlo.prepared import Prepared
from sim.montecarlo.runner import Runner
from sim.montecarlo.runs import Request, join
from sim.montecarlo.statistics import Spread
from sim.scenario.schema.scenario import Scenario

ON_TIME = 0.9  # the share of runs that must meet a deadline


# A 99th percentile needs more runs than a mean does.
TIMES_THE_RUNS = 10
ENOUGH_RUNS = 20_000
ENOUGH_FAULTS = 10**7  # with stops, in all the runs
FEW_FAILURES = 30  # under this, the rate's 95% interval spans over a factor of two


@dataclass(frozen=True)
class Forecast:
    """The time and the money that a piece of work takes."""

    finish_s: Spread
    cost: Spread | None
    times_s: Floats  # of each run, in order; infinite if it gave up
    estimate: Estimate  # the goodput of all those runs
    most_in_repair: int  # at one time, in any of them

    @property
    def unfinished(self) -> int:
        """The runs that gave up."""
        return int(np.isinf(self.times_s).sum())

    def chance_by(self, deadline_s: float | None) -> float | None:
        """The share of runs that were done by the deadline, if there is one."""
        if deadline_s is None:
            return None
        return float(np.mean(self.times_s <= deadline_s))


def failures_seen(scenario: Scenario) -> int:
    """The count behind the scenario's failure rate, or 0 if it gives none."""
    observed = scenario.failures.observed
    return observed.failures if observed else 0


def with_doubt(job: Prepared, seen: int) -> Prepared:
    """The job with each run drawing a rate that `seen` failures allow, if any were seen."""
    return job


def forecast(job: Prepared, interval_s: float, seen: int, runner: Runner) -> Forecast:
    """The finish and the cost, `with_doubt` in a rate that rests on `seen` failures."""
    job = with_doubt(job, seen)
    [runs] = simulate([Request(job, interval_s, range(job.simulation.runs))], runner)
    faults_a_run = float((runs["faults"] + runs["stops"]).mean()) * step_cost(job)
    affordable = int(ENOUGH_FAULTS / max(faults_a_run, 1))
    more = range(len(runs), min(TIMES_THE_RUNS * len(runs), ENOUGH_RUNS, affordable))
    if more and runs["finished"].any():  # more runs of a job that never ends would tell nothing
        runs = join([runs, *simulate([Request(job, interval_s, more)], runner)])
    times_s = statistics.finish_times(runs)
    finish_s = statistics.spread(times_s)
    return Forecast(
        finish_s=finish_s,
        cost=cost.of_runs(job, runs),
        times_s=np.sort(times_s),
        estimate=paired.estimate(runs),
        most_in_repair=int(runs["most_in_repair"].max()),
    )


def cautions(scenario: Scenario) -> Iterator[Message]:
    """A warning if the failure rate rests on a few failures."""
    seen = failures_seen(scenario)
    if 0 < seen < FEW_FAILURES:
        low, high = exponential(seen, gpu_time_s=seen).gpu_mtbf_interval_s
        text = (
            f"with only {seen} seen, the true time between faults may be {low:.2g} to {high:.2g} "
            "times this one (95%). The goodput and the savings do not allow for that."
        )
        yield Message(text, key="failures.observed")
