"""The values that a field takes, so that it tells one limit to any value outside them.

A key's parser, the parser that it builds on and the calculator each have limits of their own.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from sim.base.errors import quote
from sim.base.units import DAY, LONGEST_S, SHORTEST_S, as_decimal, unit_seconds
from sim.scenario.loading.ranges import BETWEEN_ENDS
from sim.web import limits

_NEGATIVE = re.compile(r"\s*-[\d.]")
_NUMBER_AND_UNIT = re.compile(r"(?P<number>[+\d.][\d.,_]*(?:e[+-]?\d+)?) ?(?P<unit>\D*)")


class Bounds(NamedTuple):
    """The sizes that fit, and the same in words."""

    words: str
    size_of: Callable[[float, str], float | None]  # a number with a unit; None for a wrong unit
    fit: Callable[[float], bool]

    def check(self, text: str) -> None:
        """Raises ValueError for a value, or an end of a range, that is out of bounds.

        What is no such value at all is left to the key's parser, which knows the mend.
        """
        if any(map(self._is_outside, BETWEEN_ENDS.split(text.strip()))):
            raise ValueError(f"{quote(text)} is out of range. Write {self.words}.")

    def _is_outside(self, text: str) -> bool:
        written = _NUMBER_AND_UNIT.fullmatch(text.strip().lower())
        if not written:
            return bool(_NEGATIVE.match(text))
        try:
            number = float(as_decimal(written["number"], example=""))
        except ValueError:
            return False
        size = self.size_of(number, written["unit"]) if number else 0.0
        return size is not None and not self.fit(size)


def _plain(number: float, unit: str) -> float | None:
    return None if unit else number


def _seconds(number: float, unit: str) -> float | None:
    unit_s = unit_seconds(unit)
    return number * unit_s if unit_s else None


def _share(number: float, unit: str) -> float | None:
    if unit == "%":
        return number / 100
    lacks_its_sign = 1 < number <= 100
    return None if unit or lacks_its_sign else number


def _count_to(most: int) -> Bounds:
    return Bounds(f"a whole number from 1 to {most:,}", _plain, lambda count: 1 <= count <= most)


GPUS = _count_to(limits.MOST_GPUS)
NODES = _count_to(limits.MOST_NODES)
FLEET = _count_to(10**9)
FACTOR = Bounds("a number from 1 to 100", _plain, lambda factor: 1 <= factor <= 100)
SPAN = Bounds(
    "a time from a microsecond to 1e9 years",
    _seconds,
    lambda seconds: SHORTEST_S <= seconds <= LONGEST_S,
)
TIME = Bounds(f"0, or {SPAN.words}", _seconds, lambda seconds: not seconds or SPAN.fit(seconds))
WAIT = Bounds(
    f"0, or a time from a microsecond to {limits.MOST_DAYS} days",
    _seconds,
    lambda seconds: TIME.fit(seconds) and seconds <= limits.MOST_DAYS * DAY,
)
CHANCE = Bounds("a share above 0%, up to 100%", _share, lambda share: 0 < share <= 1)
LOSS = Bounds(
    "the share of the speed that is lost, from 0% to under 100%", _share, lambda share: share < 1
)
MINORITY = Bounds("a share from 0% to 49%", _share, lambda share: share <= 0.49)
