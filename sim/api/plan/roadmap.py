"""A plan's roadmap: the projects in order, what they are worth, and the figures behind them."""

from collections.abc import Iterator, Sequence
from functools import partial

from sim.advice.changes.project_changes import NO_DIAGNOSIS
from sim.advice.changes.roadmap import Step
from sim.api.plan import charts, decision
from sim.base.messages import Message, either
from sim.base.units import show_duration
from sim.report.blocks.common import gain_cell
from sim.report.formatting import ABSENT, gpu_hours, listed, money, percent, short
from sim.report.page import CHART_WIDTH, Block, Chart, Heading, Table, Text


def _sooner(seconds: float) -> str:
    return f"-{show_duration(-seconds)}" if seconds < 0 else show_duration(seconds)


def _row(place: int, step: Step, currency: str | None) -> list[str]:
    gain = gain_cell(step.gain, step.margin)
    row = [str(place), short(step.label, 26), gain, percent(step.goodput)]
    saving = step.saving
    if not saving:
        return [*row, ABSENT, ABSENT]
    if saving.money is None:
        return [*row, _sooner(saving.time_s), gpu_hours(saving.gpu_hours)]
    return [*row, _sooner(saving.time_s), money(saving.money, currency)]


def table(result: decision.Plan) -> Table:
    """A row for each project. Its savings are on the work of the recommended job."""
    cluster = result.scenario.cluster
    saves = "GPU-h saved" if cluster.gpu_hour_price is None else "Saves"
    head = ["", "Then, in this order", "Points", "Goodput", "Sooner by", saves]
    rows = [_row(place, step, cluster.currency) for place, step in enumerate(result.roadmap, 1)]
    return Table(head, rows, labels=2)


def _places(steps: Sequence[Step], ids: Sequence[str]) -> str:
    return listed(str(place) for place, step in enumerate(steps, 1) if step.id in ids)


def quick_recovery(result: decision.Plan) -> Iterator[str]:
    """What fast attribution with the smallest safe recovery is worth, if the job lacks it."""
    total = result.quick_recovery
    if not total:
        return
    places = _places(result.roadmap, total.ids)
    gain = gain_cell(total.gain, total.margin)
    text = f"Fast attribution with the smallest safe recovery ({places}) is worth {gain} points"
    if total.saving:
        text += f": {decision.saved(total.saving, result.scenario.cluster.currency)}"
    yield f"{text}."
    if any(skipped.reason == NO_DIAGNOSIS for skipped in result.skipped):
        yield "That leaves attribution out, as the scenario gives it no time and no errors."


def dearer(result: decision.Plan) -> Iterator[Text]:
    """Which projects buy time with money, if any does."""
    ids = [step.id for step in result.roadmap if step.saving and step.saving.costs_more]
    if ids:
        places = _places(result.roadmap, ids)
        yield Text(f"A negative saving ({places}) buys time with a larger bill.", "note")


def summary(result: decision.Plan) -> Iterator[str]:
    """A paragraph on where the projects lead."""
    if not result.roadmap:
        return
    first, last = result.roadmap[0], result.roadmap[-1]
    text = f"Engineering can take goodput to {percent(last.goodput, 1)}. "
    text += f"Start with {short(first.label)[0].lower()}{short(first.label)[1:]}"
    if first.saving:
        worth = decision.saved(first.saving, result.scenario.cluster.currency)
        work = "the job" if result.today.finish_s else "the same work"
        text += f": {work} is then done a further {worth}"
    for step in result.roadmap:
        if step.saving and step.saving.costs_more:
            worth = decision.saved(step.saving, result.scenario.cluster.currency)
            text += f". One step, {short(step.label)}, adds to the bill: it ends the job {worth}"
    yield f"{text}. These gains rest on published and assumed figures, listed below."


def skipped_levers(result: decision.Plan) -> Iterator[Text]:
    """Why any lever of the user's own is missing."""
    for skipped in result.skipped:
        if not skipped.figures:
            yield Text(f"{short(skipped.label)}: {skipped.reason}", "note")


def chart(result: decision.Plan) -> Chart:
    """The climb from today's goodput."""
    draw = partial(
        charts.roadmap,
        today=result.today.goodput,
        recommended=result.recommended.goodput,
        steps=result.roadmap,
    )
    caption = "Each project is valued on top of those above it, so the gains add up."
    return Chart("roadmap", caption, draw, (CHART_WIDTH, 1.6 + 0.32 * len(result.roadmap)))


def projects(result: decision.Plan) -> Iterator[Block]:
    """What each project is, the figures that it was valued on, and those that were skipped."""
    if result.roadmap:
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
        if result.recommended.job.spare_nodes is None:
            yield Text("Spare nodes are taken as unlimited, and are not paid for.")
        rows = [row for step in result.roadmap for row in _figure_rows(step)]
        firsts = [index for index, row in enumerate(rows) if not row[1]]
        yield Table(["Project and figure", "Value", "Source"], rows, strong=firsts, labels=3)
    if result.skipped:
        rows = [[short(skipped.label), skipped.reason] for skipped in result.skipped]
        yield Table(["Not in the roadmap", "Why"], rows, labels=2)


def _figure_rows(step: Step) -> Iterator[list[str]]:
    yield [f"{short(step.label)} [{short(step.id)}]", "", step.description]
    for name, figure in step.figures.items():
        yield [f"{figure['meaning']} [{name}]", figure["value"], figure["source"]]
