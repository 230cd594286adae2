"""A plan in the terminal: the decision, the next projects and the lines to paste, on one screen."""

from collections.abc import Iterator

from sim.advice.plan import Plan
from sim.api.plan import decision, paste, roadmap, sizes
from sim.base.messages import Message, either
from sim.base.units import show_duration
from sim.report import terminal
from sim.report.blocks.common import lever_table
from sim.report.formatting import listed, plural
from sim.report.page import Block, Page, Text

MOST_LINES = 29  # with the warnings. Those that name the report and a new scenario come on top.
NEXT_PROJECTS = 3


def _job(plan: Plan) -> Text:
    gpus = plural(plan.job.gpus, "GPU")
    return Text(f"{gpus}, with a fault every {show_duration(plan.job.core.mtbf_s)}.")


def _next_projects(plan: Plan) -> Iterator[Block]:
    """Where no roadmap was asked for, the levers take its place."""
    if not plan.projects:
        yield lever_table(plan.levers[:NEXT_PROJECTS], plan.scenario.cluster.currency)
    elif plan.roadmap.steps:
        yield roadmap.table(plan, NEXT_PROJECTS)
    else:
        yield Text(roadmap.NOTHING_TO_BUILD)


def _missing(plan: Plan) -> Iterator[Text]:
    """The inputs that would let the plan say more."""
    scenario = plan.scenario
    wanted = {
        "job.work for a finish date": not plan.today.finish_s,
        "cluster.gpu_hour_price for money": scenario.cluster.gpu_hour_price is None,
        "job.step_time for lines to paste": not scenario.job.step_time,
    }
    if names := [name for name, is_missing in wanted.items() if is_missing]:
        yield Text(f"\nGive {listed(names)}.", "note")


def _other_frameworks(plan: Plan) -> Iterator[Text]:
    if plan.pasted and not plan.scenario.job.framework:
        choice = either("--framework", "job.framework")
        yield Text(Message("For another framework, give ", choice, "."), "note")


def blocks(plan: Plan, title: str) -> list[Block]:
    """As much as fits. The report has whatever is left out."""
    parts: dict[str, list[Block]] = {
        "job": [_job(plan)],
        "decision": [decision.table(plan), *decision.caveats(plan)],
        "saving": [Text(decision.saving_sentence(plan), "good")],
        "size": list(map(Text, sizes.for_the_deadline(plan))),
        "projects": list(_next_projects(plan)),
        "skipped": list(roadmap.skipped_levers(plan)),
        "paste": paste.lines(plan),
        "notes": list(paste.notes(plan)),
        "hints": [*_other_frameworks(plan), *_missing(plan)],
    }

    def shown() -> list[Block]:
        return [block for part in parts.values() for block in part]

    for spared in ("hints", "job", "skipped", "size", "saving", "projects"):
        if terminal.height(Page(title, shown(), plan.warnings)) > MOST_LINES:
            del parts[spared]
    return shown()
