"""A plan's job on other numbers of GPUs."""

from collections.abc import Iterator

from sim.advice.sizes.scaling import Size, SizeAdvice
from sim.api.plan.facts import PlanFacts
from sim.base.units import show_duration
from sim.report.blocks.dates import ends, the_deadline, when
from sim.report.blocks.sizes import HELD, chart, doubling
from sim.report.formatting import money, percent, plural
from sim.report.page import Block, Heading, Table, Text


def _outcome(result: PlanFacts, size: Size) -> str:
    text = ends(result.schedule, size.finish_s)
    if size.cost is None:
        return text
    return f"{text}, for {money(size.cost, result.scenario.cluster.currency)}"


def plan_sentences(result: PlanFacts) -> Iterator[str]:
    """The size for the deadline, if there is one, and where more GPUs stop helping."""
    advice = result.size_advice
    if not advice:
        return
    if not advice.fastest:
        yield "The job finishes at no size that was tried."
        return
    deadline = the_deadline(result.schedule)
    if needed := advice.for_deadline:
        yield (
            f"Meeting {deadline} in 9 runs of 10 takes {plural(needed.gpus, 'GPU')}, which "
            f"should finish {_outcome(result, needed)}."
        )
    elif result.deadline_s is not None:
        yield f"No number of GPUs meets {deadline} in 9 runs of 10."
    fastest = advice.fastest
    clause = doubling(advice)
    where = "about" if fastest is not advice.sizes[-1] else "the most that were tried,"
    yield (
        f"{clause[0].upper()}{clause[1:]}, "
        f"and the earliest mean finish is {ends(result.schedule, fastest.finish_s)}, at {where} "
        f"{plural(fastest.gpus, 'GPU')}; MFU, the batch and the restart times are held, which "
        "flatters large jobs."
    )


def plan_summary(result: PlanFacts) -> list[str]:
    """The same as one paragraph, or none."""
    return [" ".join(plan_sentences(result))] if result.size_advice else []


def _roles(result: PlanFacts, advice: SizeAdvice, size: Size) -> str:
    roles = {
        "today's size": size.gpus == result.scenario.cluster.gpus,
        "fewest for the deadline": size == advice.for_deadline,
        "doubling buys little from here": size == advice.diminishing,
        "earliest finish": size == advice.fastest,
    }
    return ", ".join(role for role, applies in roles.items() if applies).capitalize()


def _plan_table(result: PlanFacts, advice: SizeAdvice) -> Table:
    currency = result.scenario.cluster.currency
    is_priced = any(size.cost for size in advice.sizes)
    rows = [
        [
            _roles(result, advice, size),
            f"{size.gpus:,}",
            when(result.schedule, size.finish_s),
            *([money(size.cost, currency)] if is_priced else []),
            percent(size.goodput, 1),
            show_duration(size.interval_s),
        ]
        for size in advice.sizes
    ]
    head = ["", "GPUs", "Finish", *(["Cost"] if is_priced else []), "Goodput", "Checkpoint every"]
    return Table(head, rows, strong=[place for place, row in enumerate(rows) if row[0]])


def plan_blocks(result: PlanFacts) -> Iterator[Block]:
    """A plan's job at other sizes, for its report."""
    advice = result.size_advice
    if not advice:
        return
    yield Heading("How many GPUs")
    yield Text(
        "Each size has the recommended settings, its own best checkpoint interval, and any spares "
        "in proportion. Its finish is the work over the long-run goodput, so it can differ a "
        f"little from the decision's simulated one. {HELD} Whether the model fits in the memory "
        "of a small job is not checked."
    )
    yield _plan_table(result, advice)
    yield from chart(advice, result.schedule, result.scenario.cluster.currency)
