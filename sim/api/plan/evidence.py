"""The evidence for a plan, which only its report shows."""

import math
from collections.abc import Iterator
from functools import partial

from sim.advice.plan import Plan
from sim.api.plan import charts, decision, recommendations, roadmap
from sim.base.ledger import PARTS
from sim.base.units import show_duration
from sim.report.blocks import dates
from sim.report.blocks.common import lever_table, those_that_matter
from sim.report.charts import goodput
from sim.report.formatting import percent, plural, points, rough_money
from sim.report.page import CHART_WIDTH, Block, Chart, Heading, Table, Text

_LEAST_SHARE = 5e-5  # a smaller one would show as 0.00%
_AS_TODAY = " The other settings are as today, so the decision's interval may differ."


def blocks(plan: Plan) -> Iterator[Block]:
    """Where the time goes, how each setting was chosen, and what goodput is sensitive to."""
    yield Heading("The evidence")
    yield Text(_method(plan))
    if plan.roadmap.steps:
        yield roadmap.chart(plan)
    yield _shares(plan)
    yield from _finish(plan)

    yield Heading("How each setting was chosen")
    yield recommendations.table(plan)
    yield from _interval_charts(plan)
    yield from _other_charts(plan)

    yield Heading("What goodput is most sensitive to")
    yield from _levers(plan)
    if plan.resizing and not plan.sizes:  # which has its own table of sizes
        yield _resizing(plan)


def _method(plan: Plan) -> str:
    if not plan.tuner.simulates:
        sentences = ["The decision's goodput is from the model's exact solution."]
    else:
        runs = plural(plan.today.trial.estimate.runs, "simulated run")
        sentences = [
            f"The decision's goodput is from {runs} of each job, on the same faults, "
            "which are not those that the settings were tuned on."
        ]
        if margin := plan.recommended.trial.margin:
            sentences.append(f"It is good to ±{100 * margin:.2f} points.")
    if plan.scenario.failures.trace:
        sentences.append("Each run enters the trace at a random time.")
    sentences.append(
        "A ± is half of a 95% interval. It covers the simulation's chance alone. A finish, a cost "
        "and a chance also allow for the ranges in the inputs, and for drift in the failure rate."
    )
    return " ".join(sentences)


def _shares(plan: Plan) -> Table:
    outcomes = {"Today": plan.today}
    if decision.changes(plan):
        outcomes["Recommended"] = plan.recommended
    rows = []
    for part in PARTS:
        shares = [outcome.shares.get(part, 0.0) for outcome in outcomes.values()]
        if max(shares) >= _LEAST_SHARE:
            rows.append([PARTS[part].label, *map(percent, shares)])
    return Table(["Where the time goes", *outcomes], rows)


def _finish(plan: Plan) -> Iterator[Block]:
    forecasts = {"Today": plan.today.forecast}
    if decision.changes(plan):
        forecasts["Recommended"] = plan.recommended.forecast
    times_s = {
        name: forecast.times_s
        for name, forecast in forecasts.items()
        if forecast and math.isfinite(forecast.times_s[0])
    }
    if not times_s:
        return
    caption = "Over the doubts in the inputs, and the luck of the faults."
    draw = partial(charts.finish, times_s=times_s, schedule=plan.schedule)
    yield Chart("finish", caption, draw, (CHART_WIDTH, 3.6))
    yield _spread(plan)


def _spread(plan: Plan) -> Table:
    """The recommended job's finish and cost, from a middling run to a very unlucky one."""
    finish_s, cost = plan.recommended.finish_s, plan.recommended.cost
    assert finish_s
    finishes_s = (finish_s.p50, finish_s.p90, finish_s.p99)
    rows = [["Finish", *(dates.with_length(plan.schedule, seconds) for seconds in finishes_s)]]
    if cost:
        currency = plan.scenario.cluster.currency
        rows.append(
            ["Cost", *(rough_money(sum_, currency, 3) for sum_ in (cost.p50, cost.p90, cost.p99))]
        )
    return Table(
        ["At most, as recommended", "Half of the time", "9 times in 10", "99 in 100"], rows
    )


def _interval_charts(plan: Plan) -> Iterator[Block]:
    curves = plan.curves
    caption = "The top is flat, so a round number near the best is as good."
    if curves.jagged:
        caption = "The time limit makes a sawtooth between the points, so they are not joined."
    if recommendations.changes_more_than_checkpoints(plan):
        caption += _AS_TODAY
    yield Chart(
        "interval", caption, partial(goodput.against_interval, curves=curves), (CHART_WIDTH, 4.6)
    )

    if plan.teeth and curves.best:
        caption = (
            "Each tooth is one count of checkpoints in an allocation. All points meet the same "
            "faults, so their differences are surer than their level. Look here before rounding."
        )
        if recommendations.changes_more_than_checkpoints(plan):
            caption += _AS_TODAY
        draw = partial(goodput.sawtooth, dots=plan.teeth, best=curves.best)
        yield Chart("sawtooth", caption, draw, (CHART_WIDTH, 3.6))


def _other_charts(plan: Plan) -> Iterator[Block]:
    evidence = plan.evidence
    if evidence.timeout:
        caption = "The interval is re-optimised at each timeout."
        draw = partial(charts.timeout, advice=evidence.timeout)
        yield Chart("timeout", caption, draw, (CHART_WIDTH, 5.2))
    if evidence.spares and len(evidence.spares.curve) > 1:
        caption = "Simulated, for this job's length, from a full pool."
        if evidence.spares.least_count:
            caption += " The best count lies past the peak, as the failure rate may be higher."
        elastic = bool(plan.scenario.recovery.drop_replica)
        if elastic:
            caption += " Short of spares, the job does not wait: it goes on with fewer replicas."
        draw = partial(charts.spares, advice=evidence.spares, elastic=elastic)
        yield Chart("spares", caption, draw, (CHART_WIDTH, 5.2))


def _levers(plan: Plan) -> Iterator[Block]:
    caption = (
        "A lever is one change alone, at its own best interval, against today's job at its best. "
        "Their gains overlap, and do not add up."
    )
    levers = those_that_matter(plan.levers)
    draw = partial(charts.levers, ranked=levers)
    yield Chart("levers", caption, draw, (CHART_WIDTH, 1.4 + 0.3 * len(levers)))
    yield lever_table(plan.levers, plan.scenario.cluster.currency)


def _resizing(plan: Plan) -> Table:
    head = ["On other GPU counts"]
    intervals = ["Best interval"]
    goodputs = ["Goodput"]
    losses = ["Points if not retuned"]
    for size in plan.resizing:
        head.append(f"{size.gpus:,}")
        interval = show_duration(size.best_s)
        intervals.append(f"{interval} (edge)" if size.edge else interval)
        goodputs.append(percent(size.goodput))
        losses.append(points(-size.loss_from_keeping))
    return Table(head, [intervals, goodputs, losses])
