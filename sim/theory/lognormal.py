"""The chance that no fault comes within a lognormal time."""

import math

import numpy as np

_LOWEST = -38  # standard deviations; the normal density underflows below
_TAIL = 9  # standard deviations, beyond which a float sees no weight
_STEP = 0.25


def exposure(faults: float, sigma: float) -> float:
    """−log E[e^(−λX)], for a time X in which `faults` = λ·E[X] are expected.

    It is the trapezoid rule over the normal deviate. The integrand is smooth within π/(2·sigma)
    of the real line, so steps of 1/(4·sigma) leave an error near e^(−4π²), however wide the spread.
    """
    if not sigma or not faults:
        return faults
    step = _STEP / max(sigma, 1)
    # Most of the mean comes from the times near `sigma` deviations above the median.
    deviates = step * np.arange(_LOWEST // step, (sigma + _TAIL) // step)
    weights = np.exp(-(deviates**2) / 2) * (step / math.sqrt(2 * math.pi))
    expected = faults * np.exp(sigma * deviates - sigma**2 / 2)

    # The smaller of the two chances is the one that keeps its digits.
    is_hit = float(weights @ -np.expm1(-expected))
    if is_hit < 0.5:
        return -math.log1p(-is_hit)
    survives = float(weights @ np.exp(-expected))
    return -math.log(survives) if survives else math.inf
