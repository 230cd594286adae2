"""The best value of one positive setting, where each try is a simulation."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from sim.base.units import to_figures

Edge = Literal["low", "high"] | None
Measure = Callable[[list[float]], list[float]]  # the score of each value, on the same faults


@dataclass(frozen=True)
class Peak:
    """The best value found."""

    value: float
    edge: Edge = None  # the bound that it lies at, if it is no interior optimum


def scan_peak(
    measure: Callable[[float], float],
    grid: Sequence[float],
    between: Callable[[float, float], float],
) -> Peak:
    """The best of `grid`, refined by halving the gaps beside the best so far.

    It assumes no shape, so it finds a cliff. `between` gives a value between two others, or one of
    the two once they are close enough. Of equals the lowest wins.
    """
    scores = {value: measure(value) for value in grid}
    while True:
        values = sorted(scores)
        best = max(values, key=lambda value: round(scores[value], 12))
        place = values.index(best)
        beside = values[max(place - 1, 0) : place + 2]
        untried = {between(low, high) for low, high in pairwise(beside)} - scores.keys()
        if not untried:
            break
        scores |= {value: measure(value) for value in sorted(untried)}
    if best == values[0]:
        return Peak(best, "low")
    if scores[values[-1]] >= scores[best] - 1e-12:
        return Peak(best, "high")
    return Peak(best)


def _vertex(values: Sequence[float], scores: Sequence[float]) -> float | None:
    """The top of log y = c − a/x − b·x: a cost that falls with x against one that rises with it.

    A fit through all the nearby tries is much less noisy than the best of them.
    """
    if len(values) < 3 or min(scores) <= 0 or max(scores) - min(scores) < 1e-10:
        return None
    scaled = np.array(values) / values[0]
    terms = np.column_stack([np.ones_like(scaled), -1 / scaled, -scaled])
    _, falling, rising = np.linalg.lstsq(terms, np.log(scores))[0]
    if falling <= 0 or rising <= 0:
        return None
    top = values[0] * math.sqrt(falling / rising)
    return min(max(top, values[0]), values[-1])


class _Tries:
    """The values tried so far between two bounds, with their scores."""

    def __init__(
        self,
        measure: Measure,
        guess: float,
        low: float,
        high: float,
        snap: Callable[[float], float],
    ) -> None:
        self.measure = measure
        self.guess = guess
        self.snap = snap
        self.low = snap(low)
        self.high = snap(max(high, low))
        self.scores: dict[float, float] = {}

    def clamp(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def add(self, centre: float, factors: Iterable[float]) -> bool:
        """Try these multiples of `centre`. Returns whether any was new."""
        wanted = {self.snap(self.clamp(centre * factor)) for factor in factors}
        untried = sorted(wanted - self.scores.keys())
        if untried:
            self.scores.update(zip(untried, self.measure(untried), strict=True))
        return bool(untried)

    def best(self) -> float:
        """Of equals, the nearest to the guess wins."""

        def merit(value: float) -> tuple[float, float]:
            return round(self.scores[value], 10), -abs(math.log(value / self.guess))

        return max(self.scores, key=merit)

    def widen(self) -> bool:
        """Try further out, if the best so far is the lowest or the highest. Returns if it could."""
        best = self.best()
        if best == min(self.scores):
            return self.add(best, (1 / 4, 1 / 2))
        if best == max(self.scores):
            return self.add(best, (2, 4))
        return False

    def peak(self, value: float) -> Peak:
        if value <= self.low:
            return Peak(value, "low")
        if value >= self.high:
            return Peak(value, "high")
        return Peak(value)


def find_peak(
    measure: Measure,
    guess: float,
    low: float,
    high: float,
    snap: Callable[[float], float] = lambda value: value,
) -> Peak:
    """The top of a smooth curve with one peak, between `low` and `high`.

    It walks from `guess` by factors of two until the best try has a worse one on each side, and
    then fits around it. `snap` rounds a value to one that can be set.
    """
    tries = _Tries(measure, guess, low, high, snap)
    tries.add(guess, (1 / 4, 1 / 2, 1, 2, 4))
    while tries.widen():
        pass
    centre = tries.best()
    tries.add(centre, (1 / 2, 2**-0.5, 2**0.5, 2))
    near = sorted(value for value in tries.scores if centre / 2.2 <= value <= centre * 2.2)
    top = _vertex(near, [tries.scores[value] for value in near]) or tries.best()
    if top not in (tries.low, tries.high):
        rounded = to_figures(top, 3)  # so that both engines arrive at the same value
        top = tries.clamp(snap(rounded))
    return tries.peak(top)
