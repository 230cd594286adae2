"""Observed lengths of time as a scenario writes them: one time, a range, or a tail."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, median, stdev

import numpy as np
import scipy  # whose submodules load on first use

from sim.base.units import HOUR

ENOUGH_FOR_A_MEAN = 10  # observations; fewer give a range
ENOUGH_FOR_A_TAIL = 5
DOUBT_OF_ONE = 2.0  # the factor either side of a single observation
MOST_DOUBT = 3.0
LEAST_DOUBT = 1.05  # within this factor, a range or a tail is not worth writing


def time(seconds: float) -> str:
    """One length, to five figures."""
    if seconds >= 10 * HOUR:
        return f"{seconds / HOUR:.5g}h"
    return f"{seconds:.5g}s" if seconds >= 1e-3 else "0s"


def spread(lengths_s: list[float]) -> dict[str, str]:
    """A lognormal with their median and their p90."""
    return lognormal(*np.quantile(lengths_s, [0.5, 0.9]).tolist())


def lognormal(median_s: float, p90_s: float) -> dict[str, str]:
    """The nearest to these two that a scenario accepts."""
    median_s = max(median_s, p90_s / 100, 0.001)
    return {"median": time(median_s), "p90": time(max(p90_s, median_s))}


def doubt_of(lengths_s: Sequence[float]) -> float:
    """The factor within which their true mean lies, 9 times in 10. It is 1 if they are many."""
    count, mean_s = len(lengths_s), fmean(lengths_s)
    if count >= ENOUGH_FOR_A_MEAN or mean_s < 1:
        return 1.0
    if count == 1:
        return DOUBT_OF_ONE
    error = stdev(lengths_s) / mean_s / math.sqrt(count)
    return min(math.exp(scipy.special.stdtrit(count - 1, 0.95) * error), MOST_DOUBT)


def mean(lengths_s: Sequence[float]) -> str:
    """Their mean, as the middle of a range if they are few."""
    mean_s, doubt = fmean(lengths_s), doubt_of(lengths_s)
    if doubt < LEAST_DOUBT:
        return time(mean_s)
    return f"{time(mean_s / doubt)} to {time(mean_s * doubt)}"


def with_a_tail(lengths_s: Sequence[float]) -> str | dict[str, str]:
    """A lognormal with their median and their mean, if enough of them show a tail."""
    median_s, mean_s = median(lengths_s), fmean(lengths_s)
    if len(lengths_s) < ENOUGH_FOR_A_TAIL or not 1 <= LEAST_DOUBT * median_s < mean_s:
        return mean(lengths_s)
    sigma = math.sqrt(2 * math.log(mean_s / median_s))
    return lognormal(median_s, median_s * math.exp(NormalDist().inv_cdf(0.9) * sigma))
