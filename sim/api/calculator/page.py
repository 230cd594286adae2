"""The calculator's answer, in the parts that its page shows apart, and its report."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from sim.advice.settings.recommendation import WORTH_A_CHANGE
from sim.api.calculator import advice as calculator_advice
from sim.api.calculator.glance import Best, Glance
from sim.api.calculator.short_plan import ShortPlan
from sim.api.run import page as run
from sim.api.run.facts import RunFacts
from sim.base.ledger import PARTS
from sim.base.units import show_duration
from sim.montecarlo.preparing import prepare
from sim.report.blocks import derived, operation
from sim.report.charts.goodput import against_interval
from sim.report.formatting import percent, plural
from sim.report.page import Block, Chart, Heading, Page, Table, Text

_LEAST_LOSS = 5e-5  # a smaller one would show as 0.00 points
_WIDE_CHART = (8, 3.9)
_NARROW_CHART = (4.4, 4.4)  # its text is 11 px high on a phone of 390 px


def title(glance: Glance) -> str:
    """The goodput, with its margin in points if it was simulated."""
    goodput = percent(glance.estimate.goodput, 1)
    if glance.margin:
        goodput += f" ± {max(100 * glance.margin, 0.1):.1f}"
    if glance.never_saves:
        return f"{goodput} goodput with no checkpoint to storage"
    return f"{goodput} goodput at an interval of {show_duration(glance.interval_s)}"


def first(glance: Glance) -> str:
    """What to fix first, for want of a plan: the interval if it is off, or the top lever."""
    best = glance.best
    if best and best.interval_s and _loss(best) > WORTH_A_CHANGE:
        return f"Fix first: checkpoint every {show_duration(best.interval_s)}"
    return f"Fix first: {glance.levers[0].label}" if glance.levers else ""


def parts(glance: Glance, simulated: RunFacts | None, narrow: bool) -> dict[str, Page]:
    """The parts that are known, by name. `narrow` suits a phone."""
    scenario = glance.scenario
    blocks: list[Block] = [_summary(glance), _method(glance)]
    blocks += [*operation.beyond_the_formulas(prepare(scenario)), *derived.blocks(scenario)]
    warnings = glance.warnings
    if simulated:
        blocks += run.answers(simulated)
        blocks += operation.stops(scenario, simulated.simulated)
        blocks += operation.corruptions(simulated.simulated)
        warnings = simulated.warnings
    found = {"summary": Page(title(glance), blocks, warnings)}
    if glance.curves:
        found["chart"] = Page("", list(_chart(glance, narrow)))
    if glance.levers is not None:
        found["levers"] = Page("", list(calculator_advice.levers(glance)))
    found["shares"] = Page("", [Heading("Where the time goes"), _shares(glance)])
    return found


def report(result: RunFacts, glance: Glance, plan: ShortPlan | None) -> Page:
    """The report of `run` as one file, with the decision, the roadmap and the levers first."""
    page = run.page(result, with_files=False)
    advice = [*calculator_advice.plan(plan), *calculator_advice.levers(glance)]
    return replace(page, blocks=[*advice, *page.blocks])


def _loss(best: Best) -> float:
    """What the interval in use loses, or 0 if that cannot be told from nothing."""
    is_clear = best.loss.value > max(best.loss.margin or 0.0, _LEAST_LOSS)
    return best.loss.value if is_clear else 0.0


def _summary(glance: Glance) -> Text:
    return Text(f"The job fails every {show_duration(glance.job_mtbf_s)}. {_interval(glance)}")


def _interval(glance: Glance) -> str:
    best = glance.best
    if glance.never_saves:
        return "On these figures a checkpoint does not pay. Save anyway, for what they leave out."
    if best and best.interval_s is None:
        return "There is no best storage interval."
    if glance.scenario.checkpoint.interval == "optimal":
        text = f"A checkpoint every {show_duration(glance.interval_s)} is best"
        if glance.memory_s:
            text += f" for storage, beside one in memory every {show_duration(glance.memory_s)}"
        return f"{text}."
    if not best:
        return "Looking for the best interval…"
    interval = show_duration(best.interval_s)
    if best.memory_s:
        interval += f" and in memory {show_duration(best.memory_s)}"
    loss = _loss(best)
    if not loss:
        return f"The best interval is {interval}, and yours does as well."
    goodput = percent(min(glance.estimate.goodput + loss, 1), 1)
    margin = f" ± {max(100 * best.loss.margin, 0.01):.2f}" if best.loss.margin else ""
    cost = f"Yours costs {100 * loss:.2f}{margin} points of goodput."
    return f"The best interval is {interval}, for {goodput}. {cost}"


def _method(glance: Glance) -> Text:
    analytic = glance.analytic
    young = percent(analytic.young.goodput, 1)
    daly = percent(analytic.daly.goodput, 1)
    ours = "the model's exact solution"
    if analytic.no_exact_reason:
        ours = (
            f"from {plural(glance.estimate.runs, 'simulated run')}, as the exact solution does "
            f"not cover {analytic.no_exact_reason}. The ± is half of its 95% interval, in points"
        )
    if glance.never_saves:  # the formulas would say 0% of a job that they do not describe
        return Text(f"The goodput is {ours}.", "note")
    text = f"Young's rule of thumb says {young}, and Daly's finer formula {daly}. Ours is {ours}."
    return Text(text, "note")


def _chart(glance: Glance, narrow: bool) -> Iterator[Block]:
    assert glance.curves
    draw = partial(against_interval, curves=glance.curves)
    caption = "Short intervals lose time to stalls, and long ones to lost work."
    if glance.curves.jagged:
        caption += " Between the points the time limit makes a sawtooth."
    yield Chart("interval", caption, draw, _NARROW_CHART if narrow else _WIDE_CHART)


def _shares(glance: Glance) -> Table:
    shares = {part: share for part, share in glance.shares.items() if share > 0}
    rows = [[PARTS[part].label, percent(share)] for part, share in shares.items()]
    losses = [0.0 if part == "useful" else share for part, share in shares.items()]
    largest = max(losses) or 1
    bars = [loss / largest for loss in losses]
    return Table(["Part", "Share"], rows, bars=bars)
