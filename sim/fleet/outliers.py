"""Find the few rows that outweigh all the others, and name rows in a message."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sim.fleet.estimates import Floats

Indices = NDArray[np.intp]
Row = TypeVar("Row")

DAY_S = 86_400
YEAR_S = 365.25 * DAY_S
# Databases write a time that is not set as 1970-01-01 in some zone, or as a far year like 9999.
UNSET_BEFORE_S = DAY_S
UNSET_FROM_S = 129 * YEAR_S  # 2099
NAMED_ROWS = 3
MAX_GAPS = 20  # that are tried as the edge of a record
BY_CHANCE = 1e-4  # that evenly spread times leave a gap so wide that it is reported


def name_rows(rows: Sequence[Row], name: Callable[[Row], str]) -> str:
    """The names of the first rows, and the number of the others."""
    names = ", ".join(map(name, rows[:NAMED_ROWS]))
    if len(rows) > NAMED_ROWS:
        return f"{names} and {len(rows) - NAMED_ROWS:,} more"
    return names


def far_above(values: Floats, factor: float) -> Indices:
    """The few values that are over `factor` times all the others, the largest first."""
    positive = np.flatnonzero(values > 0)
    largest = positive[np.argsort(-values[positive])[: _few(len(positive)) + 1]]
    steps = np.flatnonzero(values[largest[:-1]] > factor * values[largest[1:]])
    if not len(steps):
        return largest[:0]
    return largest[: steps[-1] + 1]


def far_apart(firsts_s: Floats, lasts_s: Floats, least_s: float = 0) -> Indices:
    """The few rows without which the span would shrink by most of it, and by over `least_s`.

    Each row has a first and a last time. Rows may be far out at either end, or at both.
    """
    distinct = len(np.unique(firsts_s))
    few = _few(distinct)
    nothing = np.array([], dtype=np.intp)
    if not few:
        return nothing
    # What is left when a few rows are cut from each end is the measure of a long gap.
    inner_first_s = np.sort(firsts_s)[few]
    inner_last_s = np.sort(lasts_s)[-1 - few]
    moments_s = np.unique(np.concatenate([firsts_s, lasts_s]))
    gaps_s = np.diff(moments_s)
    long_gaps = np.flatnonzero(gaps_s > max(inner_last_s - inner_first_s, least_s))
    for gap_s in np.sort(gaps_s[long_gaps])[:MAX_GAPS]:
        cuts = long_gaps[gaps_s[long_gaps] >= gap_s]
        gap_starts_s, gap_ends_s = moments_s[cuts], moments_s[cuts + 1]
        first_s = gap_ends_s[gap_ends_s <= inner_first_s].max(initial=moments_s[0])
        last_s = gap_starts_s[gap_starts_s >= inner_last_s].min(initial=moments_s[-1])
        outside = np.flatnonzero((firsts_s < first_s) | (lasts_s > last_s))
        if len(outside) <= few and last_s > first_s:
            share = (last_s - first_s) / (last_s - first_s + gap_s)
            if share < 0.5 and share ** (distinct - len(outside) - 1) < BY_CHANCE:
                return outside
    return nothing


def _few(count: int) -> int:
    """How many of `count` rows are few: a third of a small file, and 1% of a large one."""
    return max(min(count // 3, 5), count // 100)
