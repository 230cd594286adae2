"""The page of `plan`: the decision, the roadmap and what to paste. The rest is for the report."""

from collections.abc import Iterator

from sim.advice.settings.frameworks import FRAMEWORKS, Framework
from sim.advice.sizes.scaling import ON_TIME, work_is_derived
from sim.advice.tuning import sawtooth
from sim.api.plan import decision, evidence, recommendations, roadmap, sizes
from sim.api.plan.facts import PlanFacts
from sim.base.units import show_duration
from sim.report.blocks import derived
from sim.report.blocks.common import lever_table, scenario_blocks
from sim.report.formatting import percent, plural
from sim.report.page import Block, Brief, Code, Detail, Folded, Heading, Page, Text


def page(result: PlanFacts) -> Page:
    """What to change and what that saves, what to build next, and settings to paste."""
    blocks: list[Block] = [
        Brief([_method(result), *derived.blocks(result.scenario)]),
        Detail([Heading("The decision")]),
        *decision_blocks(result),
        Detail(derived.blocks(result.scenario)),
        Brief(list(map(Text, sizes.plan_sentences(result)))),
        *roadmap_blocks(result),
        Detail(list(sizes.plan_blocks(result))),
        *_to_paste(result),
        Brief(list(_missing(result))),
        Detail(list(evidence.blocks(result))),
        Detail(list(roadmap.projects(result))),
        Detail(scenario_blocks(result.scenario)),
    ]
    summary = [*decision.summary(result), *sizes.plan_summary(result), *roadmap.summary(result)]
    summary += _doubt(result)
    cards = list(decision.cards(result))
    return Page(_title(result), blocks, result.warnings, summary=summary, cards=cards)


def _title(result: PlanFacts) -> str:
    title = f"{result.scenario.name}: {_headline(result)}"
    chance = result.recommended.deadline_chance
    if chance is None or chance >= ON_TIME:
        return title
    return f"{title}, but the deadline is {'missed' if chance < 1 - ON_TIME else 'at risk'}"


def _headline(result: PlanFacts) -> str:
    today = percent(result.today.goodput, 1)
    changed = decision.changes(result)
    if not changed and result.interval.edge == "high":
        return f"{today} goodput, and no best interval"
    if not changed:
        return f"checkpoint every {show_duration(result.today.interval_s)}, for {today} goodput"
    recommended = percent(result.recommended.goodput, 1)
    settings = plural(len(changed), "setting")
    if result.gain < 0 and result.saving and not result.saving.costs_more:
        return f"change {settings} to pay less, as goodput goes from {today} to {recommended}"
    return f"change {settings}, and goodput goes from {today} to {recommended}"


def _doubt(result: PlanFacts) -> Iterator[str]:
    """What a reader of the first screen must know before quoting a date or a sum."""
    if work_is_derived(result.scenario):
        yield (
            "Every date and sum rests on the GPUs' assumed speed: if they are 10% slower, the job "
            "takes about 11% more time and money. A ± covers only the simulation's chance."
        )


def _method(result: PlanFacts) -> Text:
    gpus = plural(result.scenario.cluster.gpus, "GPU")
    method = "By the exact solution."
    if result.method == "simulation":
        margin = result.recommended.margin
        method = f"Simulated, to ±{100 * margin:.2f} points." if margin else "Simulated."
    return Text(f"{gpus}, a fault every {show_duration(result.job_mtbf_s)}. {method}")


def decision_blocks(result: PlanFacts) -> Iterator[Block]:
    """Today against recommended, and what that saves."""
    yield decision.table(result)
    yield Brief([Text(decision.saving_sentence(result), "good")])
    recommended = result.recommended
    if sawtooth.is_cliff(recommended.job, recommended.interval_s):
        yield Text(recommendations.CLIFF, "bad")
    if result.interval.best_s is None:
        yield Text("Storage checkpoints are free here, so the shorter the interval the better.")


def roadmap_blocks(result: PlanFacts) -> Iterator[Block]:
    """The projects in order. Where no roadmap was asked for, the levers take its place."""
    if not result.roadmap and not result.skipped:
        yield Brief([lever_table(result.levers, result.scenario.cluster.currency)])
        return
    yield Detail([Heading("The roadmap")])
    if not result.roadmap:
        yield Text("No project gains enough to matter.")
    else:
        yield roadmap.table(result)
        if sentences := list(roadmap.quick_recovery(result)):
            yield Text(" ".join(sentences))
        yield from roadmap.dearer(result)
    yield from roadmap.skipped_levers(result)


def _pasted(result: PlanFacts, framework: Framework) -> list[Block]:
    assert result.settings
    assert result.settings_notes
    note = Text(f"{framework.name}: {result.settings_notes[framework.name]}", "note")
    return [note, Code(result.settings[framework.name])]


def _to_paste(result: PlanFacts) -> Iterator[Block]:
    """The job's framework in the terminal, and the others too in the report if it names none."""
    notice = result.evidence.notice
    sbatch = notice.sbatch if notice and result.recommended.has_notice else None
    if not result.settings and not sbatch:
        return
    yield Heading("To paste")
    if sbatch:
        yield Code(sbatch)
    if not result.settings:
        return
    named = result.scenario.job.framework
    others: list[Block] = []
    for framework in FRAMEWORKS:
        if framework.id == (named or FRAMEWORKS[0].id):
            yield from _pasted(result, framework)
        elif not named:
            others += _pasted(result, framework)
    if result.settings_timeout_s:
        text = "The timeout starts after the first step. Raise it if a rank can wait longer."
        yield Text(text, "note")
    if others:
        yield Detail([Folded("Other frameworks", others)])


def _missing(result: PlanFacts) -> Iterator[Text]:
    """The inputs that would let the plan say more."""
    scenario = result.scenario
    wanted = {
        "job.work for a finish date": not result.today.finish_s,
        "cluster.gpu_hour_price for money": scenario.cluster.gpu_hour_price is None,
        "job.step_time for settings to paste": not scenario.job.step_time,
        "--framework for another's settings": result.settings and not scenario.job.framework,
    }
    if names := [name for name, is_missing in wanted.items() if is_missing]:
        yield Text(f"\nGive {', '.join(names)}.", "note")
