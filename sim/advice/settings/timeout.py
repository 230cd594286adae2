"""Which timeout: a long one is slow to notice a hang, and a short one takes pauses for hangs."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from sim.advice.settings import frameworks
from sim.advice.tuning.interval import ROUGH_STEPS, Intervals
from sim.advice.tuning.search import Edge, scan_peak
from sim.advice.tuning.trial import Trial, Tuner
from sim.advice.tuning.worse import AS_GOOD
from sim.base.internal import brief_repr
from sim.base.units import DAY, LONGEST_S, to_figures
from sim.montecarlo.prepared import Prepared
from sim.scenario.schema.scenario import Pauses
from sim.scenario.schema.sections import as_lognormal

FIRST_TRIES = 20
HEADROOM = 1.25  # over the best timeout, so that it holds if the pauses are a little longer
MOST_STRETCH = 4  # times the best: a longer one is not sought
USUAL_SHORT_S = 300  # to show what a shorter timeout is worth, where the pauses are unknown


@dataclass(frozen=True)
class TimeoutPoint:
    """The job with one timeout, at the interval that is then best."""

    timeout_s: float
    false_alarms_per_day: float  # of training
    interval_s: float
    goodput: float


@dataclass(frozen=True)
class TimeoutAdvice:
    """The best timeout, today's, and every one that was tried."""

    best: TimeoutPoint
    edge: Edge
    today: TimeoutPoint
    curve: list[TimeoutPoint]

    __repr__ = brief_repr

    @property
    def gain(self) -> float:
        """The goodput that the best timeout gains on today's."""
        return self.best.goodput - self.today.goodput


def _with_timeout(job: Prepared, timeout_s: float) -> Prepared:
    classes = tuple(
        replace(kind, detection=as_lognormal(timeout_s)) if kind.waits_for_timeout else kind
        for kind in job.classes
    )
    detection = job.detection.model_copy(update={"timeout": timeout_s})
    return replace(job, classes=classes, detection=detection)


def _band_of_stops(job: Prepared) -> int:
    """Jobs that are interrupted about as often share a band, and one interval suits them all."""
    return round(math.log(1 + job.core.false_alarm_rate * job.core.mtbf_s, 1.5))


def _first_tries(pauses: Pauses) -> set[float]:
    low_s = max(min(pauses.median / 10, 1), 1e-3)
    # Hardly one pause in a billion is longer than this.
    longest_s = 2 * pauses.median * math.exp(min(6 * pauses.sigma, 30))
    high_s = min(max(longest_s, 1), LONGEST_S / 2)
    rounded = {to_figures(value, 3) for value in np.geomspace(low_s, high_s, FIRST_TRIES)}
    return rounded | {pauses.median}


def advise(job: Prepared, tuner: Tuner) -> TimeoutAdvice | None:
    """The advice on the timeout, or None without the pauses that give it an optimum."""
    pauses = job.detection.pauses
    if not pauses or not pauses.median:
        return None
    tried: dict[float, TimeoutPoint] = {}
    close_enough = 1.03 if tuner.simulates else 1.002

    rough = replace(tuner, intervals=Intervals(tuner.runner, ROUGH_STEPS))
    found_s = {_band_of_stops(job): tuner.storage(job).value}

    def interval_for(variant: Prepared) -> float:
        if not tuner.simulates:
            return tuner.storage(variant).value
        band = _band_of_stops(variant)
        if band not in found_s:
            found_s[band] = rough.storage(variant).value
        return found_s[band]

    def measure(timeout_s: float) -> float:
        variant = _with_timeout(job, timeout_s)
        interval_s = interval_for(variant)
        goodput = tuner.trial(variant, interval_s).goodput
        alarms_a_day = variant.core.false_alarm_rate * DAY
        tried[timeout_s] = TimeoutPoint(timeout_s, alarms_a_day, interval_s, goodput)
        return goodput

    def between(low_s: float, high_s: float) -> float:
        if high_s / low_s < close_enough:
            return low_s
        return to_figures(math.sqrt(low_s * high_s), 4)

    today_s = job.detection.timeout
    peak = scan_peak(measure, sorted(_first_tries(pauses) | {today_s}), between)
    curve = [tried[timeout_s] for timeout_s in sorted(tried)]
    return TimeoutAdvice(tried[peak.value], peak.edge, tried[today_s], curve)


@dataclass(frozen=True)
class NewTimeout:
    """A timeout that is clearly better than today's."""

    timeout_s: float
    gain: float


def _safe_s(advice: TimeoutAdvice) -> float:
    """The longest timeout that is as good as the best, and well clear of any cliff below it.

    Where the curve only rises, no timeout is best. The first that is as good then stands for it.
    """
    floor = advice.best.goodput - AS_GOOD
    if advice.edge == "high":
        return MOST_STRETCH * next(
            point.timeout_s for point in advice.curve if point.goodput >= floor
        )
    best_s = advice.best.timeout_s
    longest_s = best_s
    for shorter, longer in pairwise(point for point in advice.curve if point.timeout_s >= best_s):
        drop = shorter.goodput - longer.goodput
        share = min((shorter.goodput - floor) / drop, 1) if drop > 0 else 1
        longest_s = shorter.timeout_s + share * (longer.timeout_s - shorter.timeout_s)
        if longer.goodput < floor:
            break
    return min(max(longest_s, HEADROOM * best_s), MOST_STRETCH * best_s)


def worth_setting(best: Trial, advice: TimeoutAdvice | None, tuner: Tuner) -> NewTimeout | None:
    """A timeout in whole seconds that outlasts a checkpoint, if it clearly gains on today's.

    Where the pauses say nothing of how short it may be, a usual short one is valued.
    """
    job = best.job
    today_s = job.detection.timeout
    has_a_best = advice and advice.edge != "low"
    wanted_s = _safe_s(advice) if advice and has_a_best else min(USUAL_SHORT_S, today_s / 2)
    timeout_s = frameworks.safe_timeout_s(wanted_s, job)
    limit_s = job.allocations.time_limit_s if job.allocations else math.inf
    if not timeout_s or timeout_s > limit_s / 10:
        return None
    gain = tuner.trial(_with_timeout(job, timeout_s), best.interval_s).gain_over(best)
    return NewTimeout(timeout_s, gain.value) if gain.value > AS_GOOD + (gain.margin or 0) else None
