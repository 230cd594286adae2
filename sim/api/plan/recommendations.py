"""How each of a plan's settings was chosen, in words."""

from collections.abc import Iterator

from sim.advice.plan import Plan
from sim.advice.settings.checkpoints import IntervalAdvice
from sim.advice.settings.spares import SparesAdvice
from sim.advice.settings.timeout import TimeoutAdvice
from sim.advice.tuning.search import Edge
from sim.base.units import show_duration
from sim.report.blocks import operation
from sim.report.blocks.common import gain_cell
from sim.report.formatting import percent, plural, points
from sim.report.page import Table
from sim.scenario.schema.scenario import Scenario

_Row = tuple[str, str]  # a topic, or none if it goes on from the row above, and what to do about it


def table(plan: Plan) -> Table:
    """A row for each setting. Where the scenario lacks an input, the row says which to give."""
    evidence = plan.evidence
    rows = [
        *_interval(plan),
        ("Timeout", _timeout(evidence.timeout)),
        ("Spares", _spares(evidence.spares, bool(plan.scenario.recovery.drop_replica))),
        *_notice(plan),
        *_retention(plan),
    ]
    return Table([], rows, labels=2)


def changes_more_than_checkpoints(plan: Plan) -> bool:
    """Whether the decision changes other settings too, which can move the best interval."""
    return any(not key.startswith("checkpoint.") for key in plan.recommended.settings)


def _interval(plan: Plan) -> Iterator[_Row]:
    advice = plan.interval
    if not advice.best_s:
        free = "Storage checkpoints are free here, so there is no best: the shorter the better."
        yield "Interval", free if plan.job.free_checkpoints else "The job is over before one pays."
        return

    best = _period(advice.best_s, advice.best_steps, advice.edge)
    if changes_more_than_checkpoints(plan):
        best = f"With the other settings as they are today, {best}"
    yield "Interval", f"{best}. {_nearly_as_good(advice)}"
    memory = advice.memory
    if memory:
        yield "", f"In memory: {_period(memory.best_s, memory.best_steps, memory.edge)}."

    set_by_hand = plan.scenario.checkpoint.interval != "optimal"
    storage_differs = set_by_hand and advice.today_s != advice.best_s
    memory_differs = memory and memory.today_s != memory.best_s
    if storage_differs or memory_differs:
        yield "", _today(advice)
    yield "Rules of thumb", _bounds(advice, plan.scenario)


def _period(seconds: float, steps: int | None, edge: Edge) -> str:
    text = show_duration(seconds)
    if steps:
        text += f" ({plural(steps, 'step')})"
    if edge == "low":
        text += ", the shortest that can help"
    elif edge == "high":
        text += ", the longest tried and no optimum"
    return text


def _nearly_as_good(advice: IntervalAdvice) -> str:
    low_s, high_s = advice.within_s
    if low_s and high_s:
        return f"Within 0.1 point: {show_duration(low_s)} to {show_duration(high_s)}."
    if high_s:
        return f"Within 0.1 point: anything to {show_duration(high_s)}."
    if low_s:
        return f"Within 0.1 point: from {show_duration(low_s)} up."
    return "Every interval is within 0.1 point."


def _today(advice: IntervalAdvice) -> str:
    today = show_duration(advice.today_s)
    if advice.memory:
        today += f" and {show_duration(advice.memory.today_s)}"
    if not advice.today_loss:
        return f"Today's {today} is as good, within the noise."
    loss = gain_cell(advice.today_gap.value, advice.today_gap.margin).lstrip("+")
    return f"Today's {today} costs {loss} points."


def _bounds(advice: IntervalAdvice, scenario: Scenario) -> str:
    bounds = advice.bounds
    shortest = show_duration(bounds.cost_side_s)
    longest = show_duration(bounds.risk_side_s)
    proviso = ", without memory" if advice.memory else ""
    if operation.has_stops(scenario):
        proviso += ", not counting stops"
    stalls = f"Stalls under {100 * bounds.max_stall:g}% need {shortest} or more."
    if operation.has_live_replicas(scenario):
        return f"{stalls} The replicas hold the state, so only a full restart loses work."
    sentences = [
        stalls,
        f"Lost work under {100 * bounds.max_lost_work:g}% needs {longest} or less{proviso}.",
    ]
    if not bounds.both_met:
        sentences.append("No interval meets both: cut the stall, the write or the failure rate.")
    return " ".join(sentences)


def _timeout(advice: TimeoutAdvice | None) -> str:
    if not advice:
        return (
            "A short one costs nothing in this model. Measure how often a healthy job pauses, "
            "and for how long, and give that as detection.pauses."
        )
    best = show_duration(advice.best.timeout_s)
    gain = f"{points(advice.gain)} points on today's {show_duration(advice.today.timeout_s)}"
    if advice.edge:
        extreme = "shortest" if advice.edge == "low" else "longest"
        return f"No optimum: none beats the {extreme} tried. {best} gives {gain}."
    return (
        f"{best}: {gain}, with {advice.best.false_alarms_per_day:.2g} false alarms a day. The "
        "decision takes the longest that is as good, and only from pauses that you have measured."
    )


def _spares(advice: SparesAdvice | None, elastic: bool) -> str:
    if not advice:
        return "Taken as unlimited. Give cluster.repair_time to size the pool."
    best, today = advice.best, advice.today
    nodes = plural(best.count, "node" if best.spare_racks is None else "rack")
    text = f"{nodes}: {percent(best.useful_per_paid)} of paid GPU time is useful"
    if today and today != best:
        text += f" ({percent(today.useful_per_paid)} with today's {today.count:,})"
    risk = "going on short of nodes" if elastic else "running out"
    text += f". The chance of {risk} is {percent(best.chance_of_running_out, 0)}."

    if advice.least_count:
        text += f" With under {advice.least_count:,} the job could run out, and then never finish."
    if advice.edge == "low":
        text += " No spare pays for itself."
    elif advice.edge == "high":
        text += " That is the largest pool that was tried, or that your limits allow."
    clearly_more = 1.1 * best.spare_nodes + 1
    if elastic:  # the count for the long run is that of a job that waits
        text += " The pool starts full, so a longer job may need more."
    elif advice.long_run_nodes > clearly_more:
        how_near = "at least" if advice.long_run_is_bound else "about"
        needed = f"{how_near} {advice.long_run_nodes:,}"
        text += f" The pool starts full; a job without end would need {needed}."
    return text


def _notice(plan: Plan) -> Iterator[_Row]:
    advice = plan.evidence.notice
    if not advice:
        return
    ask = f"{show_duration(advice.notice_s)} before the time limit, for a last checkpoint"
    if not advice.today_s:
        gain = gain_cell(advice.gain, advice.margin)
        interval = show_duration(advice.interval_s)
        yield "Notice", f"{ask}: {gain} points, at an interval of {interval}."
    elif advice.today_s < advice.notice_s:
        today = show_duration(advice.today_s)
        yield "Notice", f"{ask}. Today's {today} leaves no room for one that is under way."
    else:
        yield "Notice", f"{ask}. Today's {show_duration(advice.today_s)} is enough too."
    if not advice.sbatch:
        yield "", "That is more than Slurm's --signal can give."


def _retention(plan: Plan) -> Iterator[_Row]:
    advice = plan.retention
    if not advice:
        return
    low, high = advice.keep_ci95
    margin = f" (95%: {low:,} to {high:,})" if low < high else ""
    yield (
        "Keep",
        f"{plural(advice.keep, 'checkpoint')}{margin}, or {show_duration(advice.span_s)} of work, "
        "to undo every corruption in 99% of the runs that have one.",
    )
