"""A plan in the terminal: the decision, the next projects and the lines to paste, on one screen."""

from collections.abc import Iterator

from sim.advice.plan import Plan
from sim.api.plan import decision, doubts, paste, roadmap, sizes
from sim.base.messages import Message, either
from sim.base.units import show_duration
from sim.report import terminal
from sim.report.blocks import assumptions
from sim.report.formatting import listed, percent, plural, points, short
from sim.report.page import Block, Code, Page, Table, Text

MOST_LINES = 30  # with the warnings. The two that name the report come on top.
NEXT_PROJECTS = 3
_SPARED_IN_ORDER = [
    "hints",
    "job",
    "skipped",
    "saving",
    "timeout",
    "doubt",
    "size",
    "assumed",
    "limits",
    "notes",
]
MOST_PASTED = 9  # lines
_LINES_IN_THE_REPORT = Text(
    "\nThe lines to paste are too many for here: see the report, or the JSON's settings."
)
_LEAST_GAIN = 5e-4  # a smaller one would show as 0.0 points
_NOTES_IN_THE_REPORT = Text("Read the report's notes on these lines before you paste them.", "note")


def _job(plan: Plan) -> Text:
    gpus = plural(plan.job.gpus, "GPU")
    text = f"{gpus}, with a fault every {show_duration(plan.job.core.mtbf_s)}."
    if done := plan.scenario.share_done:
        text += f" {percent(done, 0)} is done, and this is for the rest."
    return Text(text)


def _next_projects(plan: Plan) -> Iterator[Block]:
    """Where no roadmap was asked for, the levers take its place."""
    if not plan.projects:
        clear = [each for each in plan.levers if each.gain > max(each.margin or 0, _LEAST_GAIN)]
        levers = clear[:NEXT_PROJECTS]
        rows = [
            [short(each.label), points(each.gain, 1), percent(each.goodput, 1)] for each in levers
        ]
        yield (
            Table(["Each alone", "Points", "Goodput"], rows)
            if rows
            else Text(roadmap.NOTHING_TO_BUILD)
        )
    elif plan.roadmap.steps:
        yield roadmap.table(plan, NEXT_PROJECTS)
        yield from roadmap.free_spares(plan, NEXT_PROJECTS)
    else:
        yield Text(roadmap.NOTHING_TO_BUILD)


def _missing(plan: Plan) -> Iterator[Text]:
    """The inputs that would let the plan say more."""
    scenario = plan.scenario
    wanted = {
        "job.work for a finish date": not plan.today.finish_s,
        "cluster.gpu_hour_price for money": scenario.cluster.gpu_hour_price is None,
        "job.step_time for the interval in steps": not scenario.job.step_time,
    }
    if names := [name for name, is_missing in wanted.items() if is_missing]:
        yield Text(f"\nGive {listed(names)}.", "note")


def _other_frameworks(plan: Plan) -> Iterator[Text]:
    if plan.pasted and not plan.scenario.job.framework:
        choice = either("--framework", "job.framework")
        yield Text(Message("For another framework, give ", choice, "."), "note")


def fitted(plan: Plan, title: str) -> tuple[list[Block], int]:
    """As many blocks as fit, and how many of the warnings. The report has whatever is left out."""
    parts: dict[str, list[Block]] = {
        "job": [_job(plan)],
        "decision": [
            *decision.repeating_crash(plan),
            decision.table(plan),
            *decision.caveats(plan),
        ],
        "saving": [Text(decision.saving_sentence(plan), "good")],
        "split": list(decision.split(plan)),
        "size": list(map(Text, sizes.for_the_deadline(plan))),
        "limits": list(decision.lifted(plan)),
        "doubt": list(map(Text, doubts.first(plan))),
        "assumed": list(assumptions.in_a_line([plan.scenario])),
        "timeout": list(decision.unproven_timeout(plan)),
        "projects": list(_next_projects(plan)),
        "skipped": list(roadmap.skipped_levers(plan)),
        "paste": paste.lines(plan),
        "notes": list(paste.notes(plan)),
        "hints": [*_other_frameworks(plan), *_missing(plan)],
    }

    def shown() -> list[Block]:
        return [block for part in parts.values() for block in part]

    def fits(warnings: int) -> bool:
        page = Page(title, shown(), plan.warnings, warnings_on_screen=warnings)
        return terminal.height(page) <= MOST_LINES

    warnings = len(plan.warnings)
    pasted = [block.text for block in parts["paste"] if isinstance(block, Code)]
    if len("".join(pasted).splitlines()) > MOST_PASTED:
        parts["paste"], parts["notes"] = [_LINES_IN_THE_REPORT], []  # never a part of them
    for spared in filter(parts.get, _SPARED_IN_ORDER):
        if fits(warnings):
            return shown(), warnings
        parts[spared] = [_NOTES_IN_THE_REPORT] if spared == "notes" else []
    while warnings and not fits(warnings):
        warnings -= 1
    if pasted and not fits(warnings):
        parts["paste"], parts["notes"] = [_LINES_IN_THE_REPORT], []
    return shown(), warnings
