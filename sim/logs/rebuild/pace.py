"""How long a step takes, all through a run. It may drift, as with a batch-size ramp."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from sim.logs.clock import Floats

WINDOW = 21  # gaps, of which the median is the step time there
COARSE = 20  # a clock is too coarse for gaps of under so many of its ticks


@dataclass(frozen=True)
class Gaps:
    """Each stretch between two stamps of one attempt, through the whole run."""

    seconds: Floats
    steps: Floats
    is_plain: NDArray[np.bool_]  # it has no save
    tick_s: float  # of the clock


@dataclass(frozen=True)
class Pace:
    """The time of a step: the typical one, and that in each gap."""

    step_s: float
    count: int  # of the figures that it rests on
    local_s: Floats


def _weighted_median(values: Floats, weights: Floats) -> float:
    if np.ptp(weights) == 0:
        return float(np.median(values))
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _pooled(gaps: Gaps, places: NDArray[np.intp]) -> tuple[Floats, Floats, NDArray[np.intp]]:
    """The seconds, the steps and the middles of groups of gaps that are long enough to time."""
    seconds = gaps.seconds[places]
    steps = gaps.steps[places]
    usual_s = float(np.minimum(seconds, np.quantile(seconds, 0.9) + gaps.tick_s).mean())
    size = min(int(np.ceil(COARSE * gaps.tick_s / max(usual_s, 1e-3))), len(places))
    if size <= 1:
        return seconds, steps, places
    firsts = np.arange(0, len(places) - size + 1, size)
    whole = slice(firsts[-1] + size)
    sums = [np.add.reduceat(values[whole], firsts) for values in (seconds, steps)]
    return sums[0], sums[1], places[firsts + size // 2]


def find(gaps: Gaps, printed_s: Sequence[float]) -> Pace | None:
    """The pace, from the gaps with no save; or from the printed times where those tell too little.

    None if there is neither.
    """
    places = np.flatnonzero(gaps.is_plain)
    too_coarse = len(places) and gaps.seconds[places].mean() < COARSE * gaps.tick_s
    if len(printed_s) and (not len(places) or (too_coarse and _steady(printed_s))):
        step_s = float(np.median(printed_s))
        return Pace(step_s, len(printed_s), np.full(len(gaps.steps), step_s))
    if not len(places):
        places = np.arange(len(gaps.steps))
    if not len(places):
        return None

    seconds, steps, middles = _pooled(gaps, places)
    paces_s = seconds / steps
    step_s = _weighted_median(paces_s, steps)
    if len(paces_s) < WINDOW:
        return Pace(step_s, len(places), np.full(len(gaps.steps), step_s))
    smooth_s = scipy.ndimage.median_filter(paces_s, WINDOW, mode="mirror")
    return Pace(step_s, len(places), np.interp(np.arange(len(gaps.steps)), middles, smooth_s))


def _steady(printed_s: Sequence[float]) -> bool:
    low_s, high_s = np.quantile(printed_s, [0.2, 0.8])
    return bool(high_s < 1.1 * low_s)
