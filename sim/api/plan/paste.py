"""A plan's lines to paste, for each framework."""

from collections.abc import Iterator

from sim.advice.plan import Plan
from sim.advice.settings.frameworks import FRAMEWORKS, Framework
from sim.report.page import Block, Code, Folded, Heading, Text

_ON_THE_TIMEOUT = "The timeout starts after the first step. Raise it if a rank can wait longer."


def _sbatch(plan: Plan) -> list[Code]:
    notice = plan.evidence.notice
    if notice and notice.sbatch and plan.recommended.has_notice:
        return [Code(notice.sbatch)]
    return []


def _own(plan: Plan) -> list[Framework]:
    """The versions of the job's framework, or else of the first, from the oldest."""
    named = plan.scenario.job.framework or FRAMEWORKS[0].id
    return [framework for framework in FRAMEWORKS if framework.id == named]


def lines(plan: Plan) -> list[Block]:
    """What to paste, for the newest version of the job's framework."""
    if not plan.pasted:
        return [Heading("To paste"), *_sbatch(plan)] if _sbatch(plan) else []
    name = _own(plan)[-1].name
    return [Heading(f"To paste for {name}"), *_sbatch(plan), Code(plan.pasted.texts[name])]


def notes(plan: Plan) -> Iterator[Text]:
    """What to know about those lines."""
    if plan.pasted:
        yield Text(plan.pasted.notes[_own(plan)[-1].name], "note")
        if plan.pasted.timeout_s and _own(plan)[-1].timeout:
            yield Text(_ON_THE_TIMEOUT, "note")


def others(plan: Plan) -> Iterator[Block]:
    """The same for its older versions, and for every framework if the job names none."""
    if not plan.pasted:
        return
    offered = _own(plan) if plan.scenario.job.framework else FRAMEWORKS
    blocks: list[Block] = []
    for name in (each.name for each in offered if each is not _own(plan)[-1]):
        blocks += [
            Text(f"{name}: {plan.pasted.notes[name]}", "note"),
            Code(plan.pasted.texts[name]),
        ]
    if blocks:
        yield Folded(
            "Other versions" if plan.scenario.job.framework else "Other frameworks", blocks
        )
