"""The times on a log's lines, read many lines at once.

A *shape* is a line with every digit made 0. It is searched once for the places of its time's
fields, and numpy then reads those places in all the lines that share it.
"""

import math
import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.base.units import DAY, HOUR, MINUTE
from sim.logs.clock import Floats, Steps
from sim.reading.timestamps import day_comes_first

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
FIELDS = ("year", "month", "day", "hour", "minute", "second", "part", "east_h", "east_m", "unix")
UNIX_RANGE = (1e9, 4e9)  # the years 2001 to 2096
LEAP_CYCLE = 4

_PART = r"(?:[.,](?P<part>0{1,6})0*+)?"
_CLOCK = rf"(?P<hour>00?):(?P<minute>00):(?P<second>00){_PART}(?: ?(?P<half>[ap])m\b)?"
_ZONE = r"(?: ?(?P<zone>z\b|(?:utc|gmt)\b(?![+-]0)|(?:utc|gmt)?[+-](?=00:?00|00\b(?![:.]))))?"
_OFFSET = r"(?:(?<=[+-])(?P<east_h>00):?(?P<east_m>00)?)?"
_TIME = _CLOCK + _ZONE + _OFFSET
_NAME = rf"\b(?P<name>{'|'.join(MONTHS)})[a-z]{{0,6}}"
_SPELLINGS = [
    re.compile(spelling)
    for spelling in (
        rf"(?P<year>0000)[-/.](?P<month>00?)[-/.](?P<day>00?)(?:[t_]|,? ++|\t){_TIME}",
        rf"(?<!0)(?P<year>0000)(?P<month>00)(?P<day>00)[ t_-]{_TIME}",
        rf"(?<![0.])(?P<day>00?)\.(?P<month>00?)\.(?P<year>0000),? {_TIME}",
        rf"(?<![0/-])(?P<month>00?)(?P<slash>[/-])(?P<day>00?)(?:[/-](?P<year>0000|00))?,? {_TIME}",
        rf"\b[iwef](?P<month>00?)(?P<day>00) {_TIME}",  # glog; NCCL does not pad the month
        rf"(?<![0:])(?P<day>00?)[ /-]{_NAME}[ /-](?P<year>0000)[ :]{_TIME}",
        rf"{_NAME} ++(?P<day>00?),? (?P<year>0000),? {_TIME}",
        rf"(?<=[a-z]{{3}} ){_NAME} ++(?P<day>00?) {_TIME}(?: [a-z]{{3,4}})? (?P<year>0000)\b",
        rf"{_NAME} ++(?P<day>00?) {_TIME}",
    )
]
_AFTER_THE_CLOCK = re.compile(r"[0.,:+ -]*+(?:[a-z]{1,4}\b[0:+ -]*+){0,2}")
_LAST_RESORTS = [
    re.compile(rf"^\W{{0,3}}(?:\w{{1,20}}\]?: ?\[?)?{_CLOCK}"),
    re.compile(
        r"(?:^\W{0,3}|(?:time|timestamp|\bts)\W{1,4})(?P<unix>0{10})\.?(?P<part>0{0,6})(?!0{4})"
    ),
]


class Layout(NamedTuple):
    """Where a shape has its time. `places` has the start and the width of each of the `FIELDS`."""

    start: int = -1  # no time
    named_month: int = 0
    half: int = 0  # of the day: 1 before noon and 2 after, or 0 on a clock of 24 hours
    east: int = 0  # the sign of its zone, or 0 if it has none
    either_order: bool = False  # its day might come before its month
    places: tuple[int, ...] = (0, 0) * len(FIELDS)


def layout_of(shape: str) -> Layout:
    """The layout of the first time in `shape`, or of a later one that alone has split seconds."""
    clock_at = shape.rfind("0:00:00")
    tail = _AFTER_THE_CLOCK.match(shape, clock_at) if clock_at >= 0 else None
    return _layout_of(shape[: tail.end()] if tail else shape)  # so that more lines share it


@lru_cache(maxsize=8192)
def _layout_of(shape: str) -> Layout:
    found = []
    if "0:00:00" in shape:
        found = [match for spelling in _SPELLINGS if (match := spelling.search(shape))]
    found = found or [match for spelling in _LAST_RESORTS if (match := spelling.search(shape))]
    if not found:
        return Layout()
    match = min(found, key=lambda match: (not (match["part"] or _zone_of(match)), match.start()))
    groups = match.groupdict()
    places: list[int] = []
    for name in FIELDS:
        places += (match.start(name), len(groups[name])) if groups.get(name) else (0, 0)
    return Layout(
        match.start(),
        MONTHS.index(groups["name"]) + 1 if "name" in groups else 0,
        {"a": 1, "p": 2}.get(groups.get("half") or "", 0),
        _zone_of(match),
        "slash" in groups,
        tuple(places),
    )


def _zone_of(match: re.Match[str]) -> int:
    zone = "+" if "unix" in match.re.groupindex else match.groupdict().get("zone")
    if not zone:
        return 0
    return -1 if zone.endswith("-") else 1


class _Hour(NamedTuple):
    """An hour as a log spells it. What it leaves out is 0."""

    year: int
    month: int
    day: int
    hour: int

    def at(self, near: float, backwards: bool = False) -> float:
        """Its start, or NaN if there is no such hour.

        One with no year or no date is the first from about `near` on, or the last up to it.
        """
        if self.year:
            return self._in(self.year)
        if self.month or self.day:
            year = (datetime(1970, 1, 1) + timedelta(seconds=near)).year
            options = [self._in(year + shift) for shift in range(-LEAP_CYCLE, LEAP_CYCLE + 1)]
            slack_s = 2 * DAY
        else:
            options = [(near // DAY + shift) * DAY + self.hour * HOUR for shift in (-1, 0, 1)]
            slack_s = 3 * HOUR
        if backwards:
            return max((at for at in options if at <= near + slack_s), default=math.nan)
        return min((at for at in options if at >= near - slack_s), default=math.nan)

    def _in(self, year: int) -> float:
        try:
            is_likely = 1970 <= year < 2200
            start = datetime(year, self.month, self.day, self.hour, tzinfo=UTC)
        except ValueError:
            return math.nan
        return start.timestamp() if is_likely else math.nan


def is_day_first(dates: set[tuple[int, int]]) -> bool | None:
    """The day is the number that passes 12, or else the one that counts up. None if neither is."""
    if not dates:
        return None
    firsts, seconds = zip(*dates, strict=True)
    day_first = day_comes_first(max(firsts), max(seconds))
    if day_first is None and np.ptp(firsts) != np.ptp(seconds):
        return bool(np.ptp(firsts) > np.ptp(seconds))
    return day_first


class Calendar:
    """Reads the times of one file, in order. It fills in the years and dates that they leave out.

    Until a line has a year, times are taken to be the last such before `modified_at`. A leap day
    settles the year of its own file only.
    """

    def __init__(self, modified_at: float, day_first: bool | None = None) -> None:
        self.modified_at = modified_at
        self.correction_s = 0.0  # what the last call showed to be missing from all earlier times
        self._last: tuple[_Hour, float] | None = None
        self._knows_year = False
        self.day_first = day_first
        self.dates: set[tuple[int, int]] = set()  # those that may be in either order, as written
        self._east_s = 0.0  # the last zone seen, which goes for the times that state none

    def read(
        self, codes: NDArray[np.uint8], starts: Steps, layouts: list[Layout], which: Steps
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """The time of each span of the text `codes`, or NaN, and whether it states a zone.

        A span begins at one of the `starts`, and `which` says which of the `layouts` it has.
        """
        self.correction_s = 0.0
        times = np.full(len(starts), math.nan)
        table = np.array([(*layout[:-1], *layout.places) for layout in layouts])
        if not len(starts) or (table[:, 0][which] < 0).all():
            return times, np.zeros(len(starts), bool)
        stamped = table[:, 0][which] >= 0
        which_stamped, starts = which[stamped], starts[stamped]
        named_month, half, east, either_order = (each[which_stamped] for each in table.T[1:5])
        year, month, day, hour, minute, second, part, east_h, east_m, unix = (
            _numbers(codes, starts, table[:, column : column + 2], which_stamped)
            for column in range(5, table.shape[1], 2)
        )
        year[(year > 0) & (year < 100)] += 2000
        if half.any():
            hour = np.where(half > 0, hour % 12 + 12 * (half - 1), hour)
        month, day = self._in_order(month + named_month, day, either_order > 0)

        whole_s = np.where((UNIX_RANGE[0] < unix) & (unix < UNIX_RANGE[1]), unix, math.nan)
        spelled = unix == 0
        whole_s[spelled] = self._hours_at([each[spelled] for each in (year, month, day, hour)])
        whole_s += minute * MINUTE + second
        whole_s -= self._zones_s(east * (east_h * HOUR + east_m * MINUTE), east != 0)
        part_widths = table[:, 6 + 2 * FIELDS.index("part")]
        times[stamped] = whole_s + part / (10.0**part_widths)[which_stamped]
        return times, table[:, 3][which] != 0

    def _zones_s(self, east_s: Floats, is_stated: NDArray[np.bool_]) -> Floats:
        if not is_stated.any():
            return np.full(len(east_s), self._east_s)
        places = np.where(is_stated, np.arange(len(east_s)), np.argmax(is_stated))
        filled: Floats = east_s[np.maximum.accumulate(places)]
        self._east_s = float(filled[-1])
        return filled

    def _in_order(self, month: Steps, day: Steps, either: NDArray[np.bool_]) -> tuple[Steps, Steps]:
        """03/02 is in March, unless the dates so far show that the day comes first."""
        pairs = np.unique(100 * month[either] + day[either]).tolist()
        self.dates.update(divmod(pair, 100) for pair in pairs)
        if self.day_first is None:
            self.day_first = is_day_first(self.dates)
        if not self.day_first:
            return month, day
        return np.where(either, day, month), np.where(either, month, day)

    def _hours_at(self, fields: list[Steps]) -> Floats:
        """The start of the hour at each place of the `fields`, which are those of `_Hour`."""
        year, month, day, hour_of_day = fields
        keys = ((year * 100 + month) * 100 + day) * 100 + hour_of_day
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        hours = list(map(_Hour, *(field[firsts].tolist() for field in fields)))
        if hours and not self._knows_year:
            self._find_year(hours)
        starts_at = []
        for hour in hours:
            near = self._last[1] if self._last else self.modified_at
            starts_at.append(hour.at(near, backwards=not self._last))
            if not math.isnan(starts_at[-1]):
                self._last = hour, starts_at[-1]
        return np.repeat(starts_at, np.diff(firsts, append=len(keys)))

    def _find_year(self, hours: list[_Hour]) -> None:
        """Count back from the first of `hours` with a year, or else from a leap day."""
        dated = (hour.at(0) for hour in hours if hour.year)
        known_at = next(filter(math.isfinite, dated), None)
        self._knows_year = known_at is not None
        leap_days = [hour for hour in hours if hour[:3] == (0, 2, 29)]
        if known_at is None and leap_days:
            known_at = leap_days[0].at(self.modified_at, backwards=True)
        if known_at is None or math.isnan(known_at):
            return
        self.modified_at = known_at
        if self._last:
            hour, guessed_at = self._last
            self._last = hour, hour.at(known_at, backwards=True)
            self.correction_s = self._last[1] - guessed_at


def _numbers(codes: NDArray[np.uint8], starts: Steps, places: Steps, which: Steps) -> Steps:
    """The number in each span. `places` has its start and its width in each layout."""
    numbers = np.zeros(len(starts), np.int64)
    if not places[:, 1].any():
        return numbers
    firsts, widths = starts + places[:, 0][which], places[:, 1][which]
    narrowest = widths.min()
    for digit in range(widths.max()):
        longer = numbers * 10 + (codes[digit:].take(firsts, mode="clip") - ord("0"))
        numbers = longer if digit < narrowest else np.where(digit < widths, longer, numbers)
    return numbers
