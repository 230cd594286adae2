"""The calculator's decision, roadmap and levers, each with what it changes from what to what."""

from collections.abc import Iterator, Sequence

from sim.advice.changes.differences import Difference
from sim.advice.tuning import sawtooth
from sim.api.calculator.glance import Glance
from sim.api.calculator.short_plan import ShortPlan
from sim.api.plan import decision, recommendations, roadmap
from sim.report.blocks.assumptions import value_in_words
from sim.report.blocks.common import lever_table, those_that_matter
from sim.report.formatting import plural
from sim.report.names import in_words
from sim.report.page import Block, Heading, Table, Text

_MOST_DIFFERENCES = 8
_CLASSES = "failures.classes."
_ONLY_CLASS = "fault"  # its name in a scenario that names none
_NEEDS_THE_ENGINE = "the compiled engine, which the extra 'fast' installs"


def first(result: ShortPlan) -> str:
    """The decision's largest change if it has one, and else the first project."""
    if changed := decision.changes(result):
        setting = max(changed, key=lambda each: result.gains_alone.get(decision.KEYS[each.name], 0))
        return f"Fix first: {setting.name.lower()} from {setting.today} to {setting.recommended}"
    if result.roadmap:
        return f"Fix first: {result.roadmap[0].label}"
    return "Nothing gains enough to be worth fixing"


def plan(result: ShortPlan | None) -> Iterator[Block]:
    """The settings to change today, and the projects to build after that."""
    yield Heading("The decision: what to set")
    if result is None:
        yield Text(
            f"The decision and the roadmap need {_NEEDS_THE_ENGINE}, and must fit in the "
            "calculator's time. goodput-sim plan gives them for the downloaded scenario.",
            "note",
        )
        return
    yield decision.table(result)
    yield Text(decision.saving_sentence(result), "good")
    if sawtooth.is_cliff(result.recommended.job, result.recommended.interval_s):
        yield Text(recommendations.CLIFF, "bad")
    if margin := result.today.margin:
        runs = plural(result.today.estimate.runs, "run")
        text = (
            f"Checked on {runs} with fresh faults, so today's goodput (±{100 * margin:.2f} points) "
            "can differ from the headline's."
        )
        yield Text(text, "note")
    yield from _roadmap(result)


def _roadmap(result: ShortPlan) -> Iterator[Block]:
    yield Heading("The roadmap: what to build")
    if not result.roadmap:
        yield Text("No project gains enough to matter.")
        return
    text = (
        "Each project is valued on top of the decision and of those above it, on published and "
        "assumed figures. A point is one percent of the time on the clock."
    )
    yield Text(text, "note")
    yield roadmap.table(result)
    yield from roadmap.dearer(result)
    rows = [
        [step.label, f"{step.description} {_from_and_to(result.changed_by[step.id])}"]
        for step in result.roadmap
    ]
    yield Table(["Project", "What it changes"], rows, labels=2)


def levers(glance: Glance) -> Iterator[Block]:
    """What goodput is most sensitive to."""
    yield Heading("The levers: what matters most")
    if not glance.levers or not glance.changed_by:
        yield Text(f"Levers for this scenario need {_NEEDS_THE_ENGINE}.", "note")
        return
    text = (
        "A lever is one what-if, alone and at its own best interval. The restart cost is all the "
        "time from a fault until training goes on: detection, attribution and the restart itself."
    )
    yield Text(text, "note")
    yield lever_table(glance.levers, glance.scenario.cluster.currency)
    shown = those_that_matter(glance.levers)
    rows = [[lever.label, _from_and_to(glance.changed_by[lever.id])] for lever in shown]
    yield Table(["Lever", "What it changes"], rows, labels=2)


def _from_and_to(differences: Sequence[Difference]) -> str:
    """Classes of fault that change alike share a sentence, unless it only repeats the job's."""
    own = {each.key: _change(each) for each in differences if not each.key.startswith(_CLASSES)}
    sentences = [f"{in_words(key)}: {change}." for key, change in own.items()]
    alike: dict[tuple[str, str], list[str]] = {}
    for each in differences:
        if each.key not in own and _change(each) not in own.values():
            kind, _, last = each.key.removeprefix(_CLASSES).rpartition(".")
            alike.setdefault((last, _change(each)), []).append(kind)
    for (last, change), kinds in alike.items():
        which = kinds[0] if len(kinds) == 1 and kinds != [_ONLY_CLASS] else "some"
        sentences.append(f"{in_words(f'{_CLASSES}{which}.{last}')}: {change}.")
    if len(sentences) > _MOST_DIFFERENCES + 1:
        sentences[_MOST_DIFFERENCES:] = [f"And {len(sentences) - _MOST_DIFFERENCES} more."]
    return " ".join(sentences) or "Nothing in this job."


def _change(difference: Difference) -> str:
    key = difference.key
    return f"{_shown(key, difference.before)} → {_shown(key, difference.after)}"


def _shown(key: str, value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{part} {_shown(key, each)}" for part, each in value.items())
    return "none" if value is None else value_in_words(key, value, None).lower()
