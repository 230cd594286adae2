"""A plan's job on other numbers of GPUs."""

from collections.abc import Iterator

from sim.advice.plan import Plan
from sim.advice.sizes.scaling import Size, SizeAdvice
from sim.base.messages import naming_keys
from sim.base.units import show_duration
from sim.report.blocks.dates import ends, when
from sim.report.blocks.sizes import HELD, chart, doubling
from sim.report.formatting import percent, plural, rough_money
from sim.report.page import Block, Heading, Table, Text


def for_the_deadline(plan: Plan) -> Iterator[str]:
    """The fewest GPUs that meet the deadline, if there is one and the work scales."""
    if not plan.sizes or plan.schedule.deadline_s is None:
        return
    needed = plan.sizes.for_deadline
    if needed and plan.split and needed.gpus == plan.split.gpus:  # which has its own sentence
        return
    if not needed:
        within = " within `limits.gpus`" if plan.scenario.limits.gpus else ""
        yield naming_keys(f"No number of GPUs{within} meets the deadline 9 times in 10.")
        return
    yield f"To meet the deadline 9 times in 10 takes {plural(needed.gpus, 'GPU')}."


def _sentences(plan: Plan) -> Iterator[str]:
    """The size for the deadline, if there is one, and where more GPUs stop helping."""
    advice = plan.sizes
    if not advice:
        return
    if not advice.fastest:
        yield "The job finishes at no size that was tried."
        return
    yield from for_the_deadline(plan)
    fastest = advice.fastest
    clause = doubling(advice)
    where = "about" if fastest is not advice.sizes[-1] else "the most that were tried or allowed,"
    yield (
        f"{clause[0].upper()}{clause[1:]}, "
        f"and the earliest likely finish is {ends(plan.schedule, fastest.finish_s)}, at {where} "
        f"{plural(fastest.gpus, 'GPU')}; MFU, the batch and the restart times are held, which "
        "flatters large jobs."
    )


def summary(plan: Plan) -> list[str]:
    """The same as one paragraph, or none."""
    return [" ".join(_sentences(plan))] if plan.sizes else []


def _roles(plan: Plan, advice: SizeAdvice, size: Size) -> str:
    roles = {
        "today's size": size.gpus == plan.scenario.cluster.gpus,
        "fewest for the deadline": size == advice.for_deadline,
        "doubling buys little from here": size == advice.diminishing,
        "earliest finish": size == advice.fastest,
    }
    return ", ".join(role for role, applies in roles.items() if applies).capitalize()


def _table(plan: Plan, advice: SizeAdvice) -> Table:
    currency = plan.scenario.cluster.currency
    is_priced = any(size.cost for size in advice.sizes)
    rows = [
        [
            _roles(plan, advice, size),
            f"{size.gpus:,}",
            when(plan.schedule, size.finish_s),
            *([rough_money(size.cost, currency, 3)] if is_priced else []),
            percent(size.goodput, 1),
            show_duration(size.interval_s),
        ]
        for size in advice.sizes
    ]
    head = ["", "GPUs", "Finish", *(["Cost"] if is_priced else []), "Goodput", "Checkpoint every"]
    return Table(head, rows, strong=[place for place, row in enumerate(rows) if row[0]])


def blocks(plan: Plan) -> Iterator[Block]:
    """A plan's job at other sizes, for its report."""
    advice = plan.sizes
    if not advice:
        return
    yield Heading("How many GPUs")
    yield Text(
        "Each size has the recommended settings, its own best checkpoint interval, and any spares "
        "in proportion. Its finish is the middle job's work over its goodput, so it can differ a "
        f"little from the decision's forecast. {HELD} Whether the model fits in the memory "
        "of a small job is not checked."
    )
    yield _table(plan, advice)
    yield from chart(advice, plan.schedule, plan.scenario.cluster.currency)
