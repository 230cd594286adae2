"""Which timeout: a long one is slow to notice a hang, and a short one takes pauses for hangs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from sim.advice.tuning.search import Edge, scan_peak
from sim.advice.tuning.trial import Tuner
from sim.base.internal import brief_repr
from sim.base.messages import Message
from sim.base.units import DAY, LONGEST_S, show_duration, to_figures
from sim.montecarlo.prepared import Prepared
from sim.scenario.schema.scenario import Pauses
from sim.scenario.schema.sections import as_lognormal

FIRST_TRIES = 20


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

    def measure(timeout_s: float) -> float:
        variant = _with_timeout(job, timeout_s)
        interval_s = tuner.storage(variant).value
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


def cautions(job: Prepared, advice: TimeoutAdvice | None) -> Iterator[Message]:
    """A healthy rank can wait a step and a stall for another, whatever the pauses given."""
    safe_s = job.stall_s + (job.step_s or 0.0)
    if advice and advice.best.timeout_s < safe_s:
        text = f"the best is under a step and a stall. Use {show_duration(safe_s)} or more."
        yield Message(text, key="detection.timeout")
