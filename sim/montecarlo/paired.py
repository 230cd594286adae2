"""Differences between policies that met the same faults, whose errors largely cancel."""

import math
from dataclasses import dataclass

from sim.engine.tally import Floats
from sim.montecarlo import statistics
from sim.montecarlo.runs import Runs

KEPT_RUNS = 5000  # enough to know the correlation, and little to hold for each of many points
_ROUNDING = 1e-12  # of a figure, or of a variance: what is smaller comes from the arithmetic


@dataclass(frozen=True)
class Estimate:
    """A goodput, with what it takes to pair it with another. An exact one has no runs."""

    goodput: float
    runs: int = 0
    stderr: float | None = 0.0
    residuals: Floats | None = None
    queued: float = 0.0  # the share of wall time that is not paid for


@dataclass(frozen=True)
class Gain:
    """One goodput minus another. Its errors are 0 if both are exact, and None after one run."""

    value: float
    stderr: float | None
    margin: float | None  # half of its 95% interval


NO_GAIN = Gain(0.0, 0.0, 0.0)


def estimate(runs: Runs) -> Estimate:
    """The goodput of `runs`, ready to be paired."""
    residuals = statistics.residuals(runs)[:KEPT_RUNS].copy()
    queued = statistics.share(runs, "queued")
    return Estimate(statistics.goodput(runs), len(runs), statistics.stderr(runs), residuals, queued)


def _correlation(new: Estimate, old: Estimate) -> float:
    """That of the two goodputs, which share only the runs of the smaller sample."""
    if new.residuals is None or old.residuals is None:
        return 0.0
    common = min(len(new.residuals), len(old.residuals))
    first = new.residuals[:common] - new.residuals[:common].mean()
    second = old.residuals[:common] - old.residuals[:common].mean()
    scale = math.sqrt(float(first @ first) * float(second @ second))
    overlap = math.sqrt(min(new.runs, old.runs) / max(new.runs, old.runs))
    return float(first @ second) / (scale or 1) * overlap


def gain(new: Estimate, old: Estimate) -> Gain:
    """`new` minus `old`. The two may have different numbers of runs."""
    rounding = _ROUNDING * max(abs(new.goodput), abs(old.goodput))
    value = new.goodput - old.goodput
    if abs(value) <= rounding:
        value = 0.0
    if new.stderr is None or old.stderr is None:
        return Gain(value, None, None)
    covariance = _correlation(new, old) * new.stderr * old.stderr
    unpaired = new.stderr**2 + old.stderr**2
    error = math.sqrt(max(unpaired - 2 * covariance, 0.0))
    if error <= max(rounding, math.sqrt(_ROUNDING * unpaired)):
        return Gain(value, 0.0, 0.0)
    runs = min(each.runs for each in (new, old) if each.runs)
    return Gain(value, error, statistics.half_width(error, runs))


def margin(estimate: Estimate) -> float | None:
    """Half of a goodput's own 95% interval. It is 0 if that is exact, and None after one run."""
    return gain(estimate, Estimate(0.0)).margin
