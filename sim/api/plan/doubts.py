"""A plan's forecast as a picture, and the inputs that it is least sure of."""

from collections.abc import Iterator
from functools import partial

from sim.advice.doubts.ranking import Doubt
from sim.advice.plan import Plan
from sim.api.plan import forecast_charts
from sim.report.blocks import assumptions, dates
from sim.report.formatting import percent, rough_duration, short
from sim.report.page import CHART_WIDTH, Chart, Text

LEAST_SWING = 0.002  # of the time that work takes: a doubt that moves it less is worth no word
MOST_BARS = 10

_FIT = "goodput-sim fit reads it from recent records of your fleet"
_MEASURE = "goodput-sim measure reads it from a run's logs"
_AGAIN = "As it drifts, run goodput-sim measure on your logs each week"
_HOW_TO_MEASURE = {  # by the start of the key
    "failures": _FIT,
    "cluster": _FIT,
    "scheduler": _FIT,
    "workload": "Time a few hundred steps at full size",
    "job.work": "Time a few hundred steps at full size",
    "storage": "Time one checkpoint and one load at full size",
    "attribution": "Go through your last incidents",
    "recovery": "Kill a rank in a trial run, and time the recovery",
    "": _MEASURE,
}


def _that_matter(plan: Plan) -> list[Doubt]:
    return [doubt for doubt in plan.doubts if doubt.swing >= LEAST_SWING]


def first(plan: Plan) -> Iterator[str]:
    """The input to measure first, how far it moves the answer, and how to measure it."""
    for doubt in _that_matter(plan)[:1]:
        low, high = sorted([doubt.goodput_low, doubt.goodput_high])
        decimals = 0 if high - low > 0.02 else 1
        effect = f"puts goodput between {percent(low, decimals)} and {percent(high, decimals)}"
        if doubt.finish_low_s and doubt.finish_high_s:
            ends_s = sorted([doubt.finish_low_s, doubt.finish_high_s])
            early, late = (dates.when(plan.schedule, end_s) for end_s in ends_s)
            effect = f"puts the finish between {early} and {late}"
            if early == late:
                effect = f"moves the finish by {rough_duration(ends_s[1] - ends_s[0])}"
        how = next(how for start, how in _HOW_TO_MEASURE.items() if doubt.key.startswith(start))
        if doubt.range in plan.scenario.ranges:
            yield f"Measure {short(doubt.key, 60)} first: it {effect}. {how}."
        elif plan.scenario.is_assumed("failures"):
            yield f"Measure your own failure rate first: it {effect}. {how}."
        else:
            yield f"Watch the failure rate: it {effect}. {_AGAIN}."


def notes(plan: Plan) -> Iterator[Text]:
    """What a reader must know before quoting a date or a sum."""
    yield from map(Text, first(plan))
    yield from assumptions.in_a_line([plan.scenario])


def charts(plan: Plan) -> Iterator[Chart]:
    """The work done against the date, and then the doubts as bars."""
    caption = (
        "With the recommended settings, and over the doubts in the inputs. "
        "Each outcome is drawn at its own mean pace."
    )
    draw = partial(forecast_charts.progress, plan=plan)
    yield Chart("forecast", caption, draw, (CHART_WIDTH, 3.8))
    if doubts := _that_matter(plan)[:MOST_BARS]:
        caption = "Each input at both ends of its 90% range. The black line is the middle job."
        draw = partial(forecast_charts.doubts, doubts=doubts, plan=plan)
        yield Chart("doubts", caption, draw, (CHART_WIDTH, 1.5 + 0.5 * len(doubts)))
