"""Warnings that only the runs themselves can give."""

from collections.abc import Iterator

from sim.base.messages import Message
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


def of_runs(job: Prepared, runs: Runs, simulated: Simulated) -> Iterator[Message]:
    """Whatever makes `simulated`, the summary of these runs, less than it seems."""
    if simulated.unfinished:
        yield unfinished(job, simulated.unfinished, simulated.runs)
    faults = round(simulated.faults * simulated.runs)
    if faults < LEAST_FAULTS and not job.is_literal:
        text = (
            f"all runs together met too few faults ({faults}) to trust the 95% interval. Add runs."
        )
        yield Message(text, key="simulation.runs")
