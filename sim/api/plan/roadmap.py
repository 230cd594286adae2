"""A plan's roadmap: the projects in order, what they are worth, and the figures behind them."""

from collections.abc import Iterator, Sequence
from functools import partial

from sim.advice.changes.projects import ATTRIBUTION
from sim.advice.changes.roadmap import Step
from sim.advice.plan import Plan
from sim.api.plan import charts, decision
from sim.base.messages import Message, either
from sim.report.blocks.common import gain_cell
from sim.report.formatting import (
    ABSENT,
    chance,
    listed,
    percent,
    points,
    rough_count,
    rough_duration,
    rough_money,
    short,
)
from sim.report.page import CHART_WIDTH, Block, Chart, Heading, Table, Text

NOTHING_TO_BUILD = "No project gains enough to matter."


def _row(place: int, step: Step, currency: str | None, with_margin: bool) -> list[str]:
    gain = gain_cell(step.gain, step.margin) if with_margin else points(step.gain, 1)
    row = [str(place), short(step.label, 26), gain, percent(step.goodput, 1)]
    saving = step.saving
    if not saving:
        return [*row, ABSENT, ABSENT]
    if saving.money is not None and abs(saving.money) < (saving.money_margin or 0):
        return [*row, rough_duration(saving.time_s), "about 0"]
    if saving.money is None:
        return [*row, rough_duration(saving.time_s), rough_count(saving.gpu_hours)]
    return [*row, rough_duration(saving.time_s), rough_money(saving.money, currency)]


def table(plan: Plan, first: int | None = None) -> Table:
    """A row for each project, with its margin; or else for the `first` few and the user's own.

    Its savings are on the work of the recommended job.
    """
    cluster = plan.scenario.cluster
    saves = "GPU-h saved" if cluster.gpu_hour_price is None else "Saves"
    head = ["", "Then, in this order", "Points", "Goodput", "Sooner by", saves]
    steps = {
        place: step
        for place, step in enumerate(plan.roadmap.steps, 1)
        if first is None or place <= first or step.is_users
    }
    rows = [_row(place, step, cluster.currency, first is None) for place, step in steps.items()]
    if plan.schedule.deadline_s is not None:
        head.append("On time")
        for row, step in zip(rows, steps.values(), strict=True):
            row.append(chance(step.deadline_chance or 0))
    return Table(head, rows, labels=2)


def _places(steps: Sequence[Step], ids: Sequence[str]) -> str:
    return listed(str(place) for place, step in enumerate(steps, 1) if step.id in ids)


def _quick_recovery(plan: Plan) -> Iterator[str]:
    """What fast attribution with the smallest safe recovery is worth, if the job lacks it."""
    total = plan.roadmap.quick_recovery
    if not total:
        return
    word = "projects" if len(total.ids) > 1 else "project"
    places = f"{word} {_places(plan.roadmap.steps, total.ids)}"
    gain = gain_cell(total.gain, total.margin)
    text = f"Fast attribution with the smallest safe recovery ({places}) is worth {gain} points"
    if total.saving:
        text += f": {decision.saved(total.saving, plan.scenario.cluster.currency)}"
    yield f"{text}."
    if any(skipped.lacks_input and skipped.id == ATTRIBUTION for skipped in plan.roadmap.skipped):
        yield "That leaves attribution out, as the scenario gives it no time and no errors."


def _dearer(plan: Plan) -> Iterator[Text]:
    """Which projects buy time with money, if any does."""
    ids = [step.id for step in plan.roadmap.steps if step.saving and step.saving.costs_more]
    if ids:
        places = _places(plan.roadmap.steps, ids)
        yield Text(f"A negative saving ({places}) buys time with a larger bill.", "note")


def free_spares(plan: Plan, first: int | None = None) -> Iterator[Text]:
    """A note, if warm spares are among the `first` steps and nothing says how many they need."""
    if plan.roadmap.free_spares_at in range(len(plan.roadmap.steps[:first])):
        yield Text(
            "Warm spares' saving is before their cost, which needs cluster.repair_time.", "note"
        )


def summary(plan: Plan) -> Iterator[str]:
    """A paragraph on where the projects lead."""
    if not plan.roadmap.steps:
        return
    first, last = plan.roadmap.steps[0], plan.roadmap.steps[-1]
    text = f"Engineering can take goodput to {percent(last.goodput, 1)}. "
    text += f"Start with {short(first.label)[0].lower()}{short(first.label)[1:]}"
    if first.saving:
        worth = decision.saved(first.saving, plan.scenario.cluster.currency)
        work = "the job" if plan.today.finish_s else "the same work"
        text += f": {work} is then done a further {worth}"
    for step in plan.roadmap.steps:
        if step.saving and step.saving.costs_more:
            worth = decision.saved(step.saving, plan.scenario.cluster.currency)
            text += f". One step, {short(step.label)}, adds to the bill: it ends the job {worth}"
    yield f"{text}. These gains rest on published and assumed figures, listed below."


def skipped_levers(plan: Plan) -> Iterator[Text]:
    """Why any lever of the user's own is missing."""
    for skipped in plan.roadmap.skipped:
        if skipped.is_users:
            yield Text(f"{short(skipped.label)}: {skipped.reason}", "note")


def chart(plan: Plan) -> Chart:
    """The climb from today's goodput."""
    draw = partial(
        charts.roadmap,
        today=plan.today.goodput,
        recommended=plan.recommended.goodput,
        steps=plan.roadmap.steps,
    )
    caption = "Each project is valued on top of those above it, so the gains add up."
    return Chart("roadmap", caption, draw, (CHART_WIDTH, 1.6 + 0.32 * len(plan.roadmap.steps)))


def projects(plan: Plan) -> Iterator[Block]:
    """What each project is, the figures that it was valued on, and those that were skipped."""
    if plan.roadmap.steps:
        yield Heading("What the projects assume")
        example = either(
            "--project 'health_checks={detection: 10s}'",
            'projects={"health_checks": {"detection": "10s"}}',
        )
        yield Text(
            Message(
                "The savings leave out what a project costs to build. Give your own figures like ",
                example,
                ", with the names in brackets.",
            )
        )
        if plan.recommended.job.spares is None:
            yield Text("Spare nodes are taken as unlimited. Only warm spares are paid for.")
        rows = [row for step in plan.roadmap.steps for row in _figure_rows(step)]
        firsts = [index for index, row in enumerate(rows) if not row[1]]
        yield Table(["Project and figure", "Value", "Source"], rows, strong=firsts, labels=3)
    if plan.roadmap.skipped:
        rows = [[short(skipped.label), skipped.reason] for skipped in plan.roadmap.skipped]
        yield Table(["Not in the roadmap", "Why"], rows, labels=2)


def _figure_rows(step: Step) -> Iterator[list[str]]:
    yield [f"{short(step.label)} [{short(step.id)}]", "", step.description]
    for name, figure in step.figures.items():
        yield [f"{figure['meaning']} [{name}]", figure["value"], figure["source"]]


def blocks(plan: Plan) -> Iterator[Block]:
    """Every project in order, with what the table does not say."""
    if not plan.roadmap.steps:
        yield Text(NOTHING_TO_BUILD)
    else:
        yield table(plan)
        if sentences := list(_quick_recovery(plan)):
            yield Text(" ".join(sentences))
        yield from _dearer(plan)
        yield from free_spares(plan)
    yield from skipped_levers(plan)
