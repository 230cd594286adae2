"""Estimates under right censoring: an attempt that ended without a fault is still exposure."""

import math
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from sim.base.units import DAY
from sim.scenario.schema.drift import sigma
from sim.scenario.schema.ranges import END

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Interval = tuple[float, float | None]  # 95%; None for no upper end
Z = 1.959964  # standard errors to each side of a 95% interval
LEAST_FAILURES = 3  # for a second parameter
LOWEST_SHAPE, HIGHEST_SHAPE = 0.02, 50
LOWEST_EXPONENT, HIGHEST_EXPONENT = -5, 5


@dataclass(frozen=True)
class AtSize:
    """The mean time between failures of a job on `gpus`. It is None if nothing failed."""

    gpus: int
    job_mtbf_s: float | None
    job_mtbf_interval_s: Interval


@dataclass(frozen=True)
class Rate:
    """Failures in some GPU time, and one GPU's mean time between them (None if there were none)."""

    failures: int
    gpu_time_s: float
    gpu_mtbf_s: float | None
    gpu_mtbf_interval_s: Interval

    def at_size(self, gpus: int) -> AtSize:
        """What this rate means for a job on `gpus`."""
        return AtSize(gpus, *self.job_mtbf_s(gpus))

    def job_mtbf_s(self, gpus: float) -> tuple[float | None, Interval]:
        """The MTBF of a job on `gpus`, and its interval."""
        low_s, high_s = self.gpu_mtbf_interval_s
        if self.gpu_mtbf_s is None or high_s is None:
            return None, (low_s / gpus, None)
        return self.gpu_mtbf_s / gpus, (low_s / gpus, high_s / gpus)

    def coming_mtbf_range_s(self, drift: float, gpus: int = 1) -> tuple[float, float] | None:
        """Where the MTBF of a job on `gpus` will be, 9 times in 10. None if nothing failed."""
        if self.gpu_mtbf_s is None:
            return None
        factor = math.exp(END * sigma(drift, self.failures))
        return self.gpu_mtbf_s / gpus / factor, self.gpu_mtbf_s / gpus * factor

    def per_1000_node_days(self, gpus_per_node: int) -> float:
        """The rate in the unit that fleets are compared in."""
        node_days = self.gpu_time_s / gpus_per_node / DAY
        return 1000 * self.failures / node_days

    def per_1000_node_days_interval(self, gpus_per_node: int) -> tuple[float, float]:
        """The 95% interval of `per_1000_node_days`."""
        gpu_time_s = 1000 * gpus_per_node * DAY
        low_s, high_s = self.gpu_mtbf_interval_s
        return gpu_time_s / (high_s or math.inf), gpu_time_s / low_s


@dataclass(frozen=True)
class Parameter:
    """An estimate, and its 95% interval."""

    value: float
    interval: tuple[float, float]

    def may_be(self, value: float) -> bool:
        """Whether `value` is within the interval."""
        low, high = self.interval
        return low <= value <= high


@dataclass(frozen=True)
class Survival:
    """The Kaplan-Meier curve: the share still without a fault after each of `times`."""

    times: Floats  # in GPU-seconds
    share: Floats
    stderr: Floats
    mean: float  # of the exponential fitted to the same lengths

    def band(self) -> tuple[Floats, Floats]:
        """The lower and upper end of each share's 95% interval."""
        margin = Z * self.stderr
        return np.maximum(self.share - margin, 0), np.minimum(self.share + margin, 1)

    def exponential_share(self, times: Floats) -> Floats:
        """The share that the fitted exponential leaves without a fault after each of `times`."""
        return np.exp(-times / (self.mean or 1))


def exponential(failures: int, gpu_time_s: float) -> Rate:
    """T/d, with Garwood's exact interval [2T/χ²(0.975, 2d + 2), 2T/χ²(0.025, 2d)]."""
    low_s = gpu_time_s / float(scipy.special.gammaincinv(failures + 1, 0.975))
    if not failures:
        return Rate(failures, gpu_time_s, None, (low_s, None))
    high_s = gpu_time_s / float(scipy.special.gammaincinv(failures, 0.025))
    return Rate(failures, gpu_time_s, gpu_time_s / failures, (low_s, high_s))


def weibull_shape(lengths: Floats, failed: Flags) -> Parameter | None:
    """The shape of a Weibull fit to `lengths`, or None if the data cannot tell it.

    It is found by maximum likelihood with the scale profiled out, and has Wald's interval on its
    logarithm.
    """
    has_length = lengths > 0
    logs = np.log(lengths[has_length])
    failed_logs = logs[failed[has_length]]
    if len(failed_logs) < LEAST_FAILURES:
        return None
    failed_mean = float(failed_logs.mean())

    def score(shape: float) -> float:
        mean, _ = _tilted_moments(logs, 1.0, shape)
        return 1 / shape + failed_mean - mean

    if not score(LOWEST_SHAPE) > 0 > score(HIGHEST_SHAPE):
        return None  # as when every failure is at the longest time
    shape = float(scipy.optimize.brentq(score, LOWEST_SHAPE, HIGHEST_SHAPE, rtol=1e-9))
    _, variance = _tilted_moments(logs, 1.0, shape)
    information = len(failed_logs) * (1 / shape**2 + variance)
    factor = math.exp(Z / shape / math.sqrt(information))
    return Parameter(shape, (shape / factor, shape * factor))


def size_exponent(gpus: Floats, elapsed_s: Floats, failed: Flags) -> Parameter | None:
    """b in "a job's failure rate grows as GPUs^b", or None if the data cannot tell it.

    It is found by Poisson regression. The model takes it to be 1.
    """
    has_length = elapsed_s > 0
    sizes, size_index = np.unique(gpus[has_length], return_inverse=True)
    if failed.sum() < LEAST_FAILURES or len(sizes) < 2:
        return None
    logs = np.log(sizes)
    time_at_size_s = np.bincount(size_index, elapsed_s[has_length]).astype(float)
    failed_mean = float(np.log(gpus[failed]).mean())

    def score(exponent: float) -> float:
        mean, _ = _tilted_moments(logs, time_at_size_s, exponent)
        return failed_mean - mean

    if not (score(LOWEST_EXPONENT) > 1e-6 and score(HIGHEST_EXPONENT) < -1e-6):
        return None  # as when only the largest jobs failed
    exponent = float(scipy.optimize.brentq(score, LOWEST_EXPONENT, HIGHEST_EXPONENT))
    _, variance = _tilted_moments(logs, time_at_size_s, exponent)
    margin = Z / math.sqrt(failed.sum() * variance)
    return Parameter(exponent, (exponent - margin, exponent + margin))


def kaplan_meier(lengths: Floats, failed: Flags) -> tuple[Floats, Floats, Floats]:
    """The times of failures, the share that survives each, and Greenwood's standard error."""
    times, failures = np.unique(lengths[failed], return_counts=True)
    ended_before = np.searchsorted(np.sort(lengths), times)
    at_risk = (len(lengths) - ended_before).astype(float)
    share = np.cumprod(1 - failures / at_risk)
    survivors = np.maximum(at_risk - failures, 1)
    relative_variance = np.cumsum(failures / (at_risk * survivors))
    return times, share, share * np.sqrt(relative_variance)


def survival(lengths: Floats, failed: Flags) -> Survival | None:
    """The curve of survival over `lengths`, or None if nothing failed."""
    if not failed.any():
        return None
    times, share, stderr = kaplan_meier(lengths, failed)
    return Survival(times, share, stderr, mean=float(lengths.sum() / failed.sum()))


def _tilted_moments(logs: Floats, weights: Floats | float, power: float) -> tuple[float, float]:
    """The mean and the variance of `logs`, weighted by weights·e^(power·logs)."""
    exponents = power * logs
    tilted = weights * np.exp(exponents - exponents.max())
    mean = float(np.average(logs, weights=tilted))
    variance = float(np.average((logs - mean) ** 2, weights=tilted))
    return mean, variance
