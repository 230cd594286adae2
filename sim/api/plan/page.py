"""The page of `plan`: one screen for the terminal, and everything behind it for the report."""

from collections.abc import Iterator
from dataclasses import replace

from sim.advice.doubts.forecast import ON_TIME
from sim.advice.plan import Plan
from sim.api.plan import decision, doubts, evidence, paste, roadmap, screen, sizes
from sim.base.units import show_duration
from sim.report.blocks import assumptions, derived
from sim.report.formatting import percent, plural, short
from sim.report.page import Block, Brief, Detail, Heading, Page
from sim.scenario.schema.scenario import Scenario


def page(plan: Plan, given: Scenario) -> Page:
    """What to change and what that saves, what to build next, and settings to paste."""
    whole = report_page(plan, given)
    brief, warnings = screen.fitted(plan, whole.title)
    return replace(whole, blocks=[Brief(brief), *whole.blocks], warnings_on_screen=warnings)


def report_page(plan: Plan, given: Scenario) -> Page:
    """The page without the terminal's screen, which is slow to fit."""
    blocks = [Detail(list(_report(plan, given)))]
    summary = [*decision.summary(plan), *sizes.summary(plan), *roadmap.summary(plan)]
    summary += [note.text for note in doubts.notes(plan)]
    cards = list(decision.cards(plan))
    return Page(_title(plan), blocks, plan.warnings, summary=summary, cards=cards)


def _report(plan: Plan, given: Scenario) -> Iterator[Block]:
    yield from doubts.charts(plan)
    yield Heading("The decision")
    yield decision.table(plan)
    yield from decision.caveats(plan)
    yield from decision.margins(plan)
    yield from decision.lifted(plan)
    yield from decision.unproven_timeout(plan)
    yield from derived.blocks(given)
    if plan.projects:
        yield Heading("The roadmap")
        yield from roadmap.blocks(plan)
    yield from sizes.blocks(plan)
    yield from paste.lines(plan)
    yield from paste.notes(plan)
    yield from paste.others(plan)
    yield from evidence.blocks(plan)
    yield from roadmap.projects(plan)
    yield from assumptions.blocks(given)


def _title(plan: Plan) -> str:
    """The deadline comes first if it is in danger."""
    name = short(plan.scenario.name, 40)
    if plan.cannot_run:
        return f"{name}: the job cannot run, as it keeps next to no work"
    chance = plan.recommended.deadline_chance
    if chance is None or chance >= ON_TIME:
        return f"{name}: {_headline(plan)}"
    danger = "missed" if chance < 1 - ON_TIME else "at risk"
    if changed := decision.changes(plan):
        return f"{name}: change {plural(len(changed), 'setting')}; the deadline is {danger}"
    return f"{name}: {percent(plan.today.goodput, 1)} goodput, but the deadline is {danger}"


def _headline(plan: Plan) -> str:
    today = percent(plan.today.goodput, 1)
    changed = decision.changes(plan)
    if not changed and plan.interval.edge == "high":
        return f"{today} goodput, and no best interval"
    if not changed:
        return f"checkpoint every {show_duration(plan.today.interval_s)}, for {today} goodput"
    recommended = percent(plan.recommended.goodput, 1)
    settings = plural(len(changed), "setting")
    if decision.is_only_safer(plan):
        return f"change {settings} to be safe, for {recommended} goodput"
    if plan.gain.value < 0 and plan.saving and not plan.saving.costs_more:
        return f"change {settings} to pay less, as goodput goes from {today} to {recommended}"
    return f"change {settings}, and goodput goes from {today} to {recommended}"
