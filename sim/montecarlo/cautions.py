"""Warnings that only the runs themselves can give."""

from collections.abc import Iterator

from sim.base.messages import Message
from sim.montecarlo import breakdown
from sim.montecarlo.precision import LEAST_FAULTS
from sim.montecarlo.prepared import Prepared
from sim.montecarlo.runs import Runs
from sim.montecarlo.statistics import Simulated


def unfinished(job: Prepared, count: int, runs: int) -> Message:
    """What to say when `count` of `runs` gave up."""
    text = (
        f"{count:,} of {runs:,} runs did not finish. Each was stopped after "
        f"{job.simulation.give_up_after:,} faults, alarms and stops in a row with no new work "
        "kept. "
        "Shorten the interval or the restart, add spares, or insist with a larger "
        "simulation.give_up_after."
    )
    return Message(text, key="workload" if job.work_is_derived else "job.work")


def _draining_pool(job: Prepared, runs: Runs, simulated: Simulated) -> Iterator[Message]:
    """A pool that lasts for this job only because it starts full."""
    if job.spare_nodes is None or not simulated.pool or job.recovery.drop_replica:
        return
    waiting = simulated.shares["waiting"]
    if breakdown.long_run_waiting(job, runs, job.spare_nodes) <= 2 * waiting + 0.01:
        return
    limit = simulated.pool.long_run_waiting
    if limit is None:
        later = "longer: simulate a longer job.duration to see how much"
    else:
        later = f"more and more, up to a limit of about {limit:.0%}"
    text = (
        f"the pool starts full, so this job waits {waiting:.1%} of the time, but in the long run "
        f"it would wait {later}. Add spares, or repair sooner."
    )
    yield Message(text, key="cluster.spare_nodes")


def of_runs(job: Prepared, runs: Runs, simulated: Simulated) -> Iterator[Message]:
    """Whatever makes `simulated`, the summary of these runs, less than it seems."""
    yield from _draining_pool(job, runs, simulated)
    if simulated.unfinished:
        yield unfinished(job, simulated.unfinished, simulated.runs)
    faults = round(simulated.faults * simulated.runs)
    if faults < LEAST_FAULTS and not job.is_literal:
        text = (
            f"all runs together met too few faults ({faults}) to trust the 95% interval. Add runs."
        )
        yield Message(text, key="simulation.runs")
