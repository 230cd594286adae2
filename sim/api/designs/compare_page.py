"""The page of `compare`."""

from collections.abc import Iterator, Sequence
from functools import partial

from sim.api.designs.columns import Columns, fitted, table
from sim.api.designs.compare_charts import cost_of_a_fault, time_not_useful
from sim.api.designs.compare_facts import CompareFacts, Entry
from sim.api.designs.winners import NINE_IN_TEN, UNIT_COST, Designs
from sim.base.ledger import PARTS
from sim.base.units import show_duration
from sim.report.blocks import assumptions, derived, operation
from sim.report.blocks.common import gain_cell
from sim.report.formatting import ABSENT, LOSSES, amount, percent, plural, points, short
from sim.report.page import CHART_WIDTH, Block, Brief, Chart, Detail, Folded, Heading, Page, Text

_GAIN = "Points over\nthe first"
_INTERVAL = "Checkpoint\nevery"
_LARGEST_LOSS = "Largest loss"
_LEAST_SHARE = 5e-5  # a smaller one would show as 0.00%


def page(result: CompareFacts) -> Page:
    """Which design is best, cheapest or on time, and then a row for each."""
    entries = result.scenarios
    names = [short(entry.name, 60) for entry in entries]
    designs = Designs(entries, names, result.ranking, result.schedule)
    columns = _columns(entries, designs)
    spare = (NINE_IN_TEN, _LARGEST_LOSS, _INTERVAL, _GAIN, UNIT_COST, "GPUs", "Goodput")
    stressed = designs.stressed()
    blocks: list[Block] = [
        Brief([*map(Text, designs.findings()), table(fitted(columns, spare), stressed=stressed)]),
        Detail([Heading("The designs"), table(columns, stressed=stressed)]),
        *_notes(result),
        Brief(derived.blocks(entries[0].scenario) if _derive_alike(entries) else []),
        Detail([*designs.size_chart(), *_evidence(entries), *_assumptions(entries)]),
    ]
    opening = f"This compares {len(entries)} designs of a training job, by simulating its faults."
    summary, cards = designs.summary(opening), list(designs.cards())
    return Page(_title(result, designs), blocks, result.warnings, summary=summary, cards=cards)


def _title(result: CompareFacts, designs: Designs) -> str:
    if result.ranking.is_race:
        headline = designs.headline()
        return headline[0].upper() + headline[1:]
    winner = result.ranking.best
    assert winner.lead
    assert winner.second is not None
    best, second = designs.names[winner.place], designs.names[winner.second]
    goodput = percent(result.best.simulated.goodput, 1)
    lead = points(winner.lead.value)
    if winner.lead.margin is None:
        return f"{best} leads by {lead} points, but one run cannot tell that from noise"
    if winner.tied:
        others = ", ".join(designs.names[place] for place in winner.tied)
        return f"{others} and {best} are tied, at {goodput} goodput"
    return f"{best} has the best goodput: {goodput}, {lead} points over {second}"


def _derive_alike(entries: Sequence[Entry]) -> bool:
    return len({entry.scenario.derived for entry in entries}) == 1


def _names(entries: Sequence[Entry]) -> Columns:
    return {"Design": [short(entry.name) for entry in entries]}


def _largest_loss(entry: Entry) -> str:
    losses = {part: share for part, share in entry.simulated.shares.items() if part != "useful"}
    part = max(losses, key=lambda part: losses[part])
    return PARTS[part].label if losses[part] >= _LEAST_SHARE else ABSENT


def _columns(entries: Sequence[Entry], designs: Designs) -> Columns:
    """A race leads with time and money, and any other comparison with goodput."""
    columns = _names(entries)
    if len({entry.gpus for entry in entries}) > 1:
        columns["GPUs"] = [f"{entry.gpus:,}" for entry in entries]
    if designs.ranking.is_race:
        columns |= designs.time_and_money()
    columns["Goodput"] = [percent(entry.simulated.goodput) for entry in entries]
    if not designs.ranking.is_race:
        gains = [entry.over_first for entry in entries[1:]]
        columns[_GAIN] = ["", *(gain_cell(gain.value, gain.margin) for gain in gains)]
        columns |= designs.time_and_money()
    columns[_INTERVAL] = [show_duration(entry.interval_s) for entry in entries]
    columns[_LARGEST_LOSS] = list(map(_largest_loss, entries))
    return columns


def _notes(result: CompareFacts) -> Iterator[Text]:
    entries = result.scenarios
    runs = plural(min(entry.simulated.runs for entry in entries), "run")
    notes = [f"Means of {runs}." if result.ranking.is_race else "± is a paired 95% interval."]
    if any(entry.cost and entry.scenario.cluster.spare_nodes for entry in entries):
        notes.append("Costs include the spare nodes.")
    if any(entry.cost and entry.simulated.shares["queued"] for entry in entries):
        notes.append("Time in the queue is not paid for.")
    if any(entry.simulated.checkpoints_needed for entry in entries):
        notes.append("The cost of corruption is a lower bound.")
    yield Text(" ".join(notes), "note")


def _evidence(entries: Sequence[Entry]) -> Iterator[Block]:
    left_out = operation.not_in_a_loss([entry.scenario for entry in entries])
    size = (CHART_WIDTH, 1.7 + 0.4 * min(len(entries), 30))
    caption = f"The cost of a fault leaves out {left_out}."
    yield Heading("Where the time goes")
    yield Chart("compare", "Shorter is better.", partial(time_not_useful, entries=entries), size)
    yield Chart("fault", caption, partial(cost_of_a_fault, entries=entries), size)
    yield table(_names(entries) | _shares(entries))
    yield table(_names(entries) | _faults(entries))


def _shares(entries: Sequence[Entry]) -> Columns:
    columns: Columns = {}
    for part in PARTS:
        shares = [entry.simulated.shares[part] for entry in entries]
        if part == "useful" or max(shares) >= _LEAST_SHARE:
            columns[PARTS[part].label] = list(map(percent, shares))
    exact = [entry.analytic.exact for entry in entries]
    if any(exact):
        columns["Exact goodput"] = [percent(each.goodput if each else None) for each in exact]
    return columns


def _faults(entries: Sequence[Entry]) -> Columns:
    simulated = [entry.simulated for entry in entries]
    columns: Columns = {
        "Faults a run": [amount(each.faults) for each in simulated],
        "Time lost to one": [show_duration(each.total_loss_per_fault_s) for each in simulated],
    }
    for loss, name in LOSSES.items():
        losses_s = [each.loss_per_fault_s[loss] for each in simulated]
        if any(losses_s):
            columns[name] = list(map(show_duration, losses_s))
    if any(operation.has_stops(entry.scenario) for entry in entries):
        columns["Stops a run"] = [amount(each.stops) for each in simulated]
        columns["Stops after a last checkpoint"] = [amount(each.saved_stops) for each in simulated]
    return columns


def _assumptions(entries: Sequence[Entry]) -> Iterator[Block]:
    """The first design's in full, and each other's folded."""
    first, *others = entries
    heading, *inputs = assumptions.blocks(first.scenario)
    yield heading
    yield Text(f"These are the inputs of {short(first.name, 60)}. The others' follow.")
    yield from derived.blocks(first.scenario)
    yield from inputs
    for entry in others:
        own = [*derived.blocks(entry.scenario), assumptions.table(entry.scenario)]
        yield Folded(f"The inputs of {short(entry.name, 60)}", own)
