"""How the report of `run` opens, for a reader who never ran it."""

from collections.abc import Iterator

from sim.api.run.facts import RunFacts
from sim.base.ledger import PARTS
from sim.base.units import show_duration
from sim.report.formatting import money, percent, plural
from sim.report.page import Card


def between(shares: tuple[float, float], digits: int = 1) -> str:
    """A range of goodputs."""
    return " to ".join(percent(share, digits) for share in shares)


def paragraphs(result: RunFacts) -> Iterator[str]:
    """The goodput, what takes the rest, and the time and the money."""
    yield " ".join(_goodput(result))
    if rest := " ".join([*_largest_loss(result), *_time_and_money(result)]):
        yield rest
    if result.verdict == "disagrees":
        yield "The simulation disagrees with the exact solution here, so do not rely on it."


def _goodput(result: RunFacts) -> Iterator[str]:
    simulated = result.simulated
    yield (
        f"This training job runs on {plural(result.scenario.cluster.gpus, 'GPU')}, meets a fault "
        f"every {show_duration(result.job_mtbf_s)} on average, and saves a checkpoint every "
        f"{show_duration(result.interval_s)}."
    )
    yield (
        f"In {plural(simulated.runs, 'simulated run')}, {percent(simulated.goodput, 1)} of its "
        "time is useful work: that share is its goodput."
    )
    if simulated.run_range:
        yield f"A real job is a single run, and 9 in 10 get {between(simulated.run_range)}."


def _largest_loss(result: RunFacts) -> Iterator[str]:
    shares = result.simulated.shares
    part = max((part for part in PARTS if part != "useful"), key=shares.__getitem__)
    if shares[part]:
        share = percent(shares[part], 1)
        yield f"The largest loss, {share} of the time, comes from {PARTS[part].phrase}."


def _time_and_money(result: RunFacts) -> Iterator[str]:
    simulated = result.simulated
    if simulated.unfinished:
        runs = plural(simulated.runs, "run")
        yield f"The job may never finish: {simulated.unfinished:,} of {runs} gave up."
        return
    length = show_duration(result.job.length_s)
    if simulated.finish_s:
        yield f"Its {length} of work take {show_duration(simulated.finish_s.mean)} on average."
    if result.cost:
        cost = money(result.cost.mean, result.scenario.cluster.currency)
        yield f"That costs {cost}." if simulated.finish_s else f"Running for {length} costs {cost}."


def cards(result: RunFacts) -> Iterator[Card]:
    """The goodput and the faults, and the finish and the cost where the job has them."""
    simulated = result.simulated
    one_run = f"9 runs in 10: {between(simulated.run_range)}" if simulated.run_range else ""
    yield Card("Goodput", percent(simulated.goodput, 1), one_run)
    yield Card("A fault every", show_duration(result.job_mtbf_s), "On average")
    finish = simulated.finish_s
    if finish and finish.mean:
        latest = f"9 runs in 10: within {show_duration(finish.p90)}"
        yield Card("Time to finish", show_duration(finish.mean), latest)
    elif simulated.total_loss_per_fault_s:
        yield Card(
            "Each fault loses", show_duration(simulated.total_loss_per_fault_s), "On average"
        )
    if result.cost and result.cost.mean:
        yield Card("Cost", money(result.cost.mean, result.scenario.cluster.currency), "On average")
