"""Dates and times, alone and in columns. A column tells what a cell cannot: is 1/2 in January?"""

import math
import re
from collections.abc import Iterable
from datetime import datetime
from functools import partial

from sim.base.errors import quote
from sim.reading.cells import BLANK, durations
from sim.reading.header import bare_name
from sim.reading.table import Column

MONTHS = 12
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d"  # 2026-01-31
    r"|\d\d?[-/.]\d\d?[-/.]\d{2}(\d\d)?(?![\d.a-z])"  # 31/01/26
    r"|.*[a-z]{3}[ ,.-].*\d{4}",  # 31 Jan 2026
    re.I,
)
_NUMERIC_DATE = re.compile(r"(?P<first>\d{1,4})(?P<mark>[-/.])(?P<second>\d\d?)[-/.]\d")
_UNIX_TIME = re.compile(r"[1-4]\d{9}(?P<fraction>(\d{3}){0,3})([.,]\d+)?")  # in s, ms, µs or ns
_COMPACT_DATE = re.compile(
    r"(?P<date>20\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01]))"  # 20260131
    r"([T _-]?(?P<time>[0-2]\d:?[0-5]\d(:?[0-5]\d)?(Z|[+-][\d:]{2,5})?)|\.0)?"
)
_LATEST_START_S = 10**9  # 32 years; a record that starts later counts from 1970
_NAME_OF_DATES = re.compile(r"date$|^day$")
_START_OF_1970 = datetime(1970, 1, 1)


class TimestampError(ValueError):
    """A cell that is no clear time. `cause` says why, for a caller that knows a better mend."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. Write times like 2026-01-31T14:05:00.")
        self.cause = cause


def parse_timestamp(cell: str, day_first: bool | None = None) -> float:
    """Seconds since 1970, with NaN for a blank. A time with no zone is taken as UTC.

    `day_first` says how to read 1/2/2026. Raises TimestampError if the cell is no time, or if it
    needs `day_first` and that is None.
    """
    moment = _iso_moment(cell)
    if moment is None:
        if cell.lower() in BLANK:
            return math.nan
        unix_time = _UNIX_TIME.fullmatch(cell)
        if unix_time:
            per_second = _per_second(unix_time)
            return float(cell.replace(",", ".")) / per_second
        moment = _spelled_moment(cell, day_first)
    if moment.tzinfo:
        return moment.timestamp()
    return (moment - _START_OF_1970).total_seconds()


def holds_timestamps(column: Column) -> bool:
    """Whether the column's first value is a date, and not a duration from some start."""
    values = (cell for cell in column.cells if cell.lower() not in BLANK)
    first = next(values, "")
    if _DATE.match(first):
        return True
    if unix_time := _UNIX_TIME.fullmatch(first):
        return column.unit_s in (None, 1, 1 / _per_second(unix_time))
    if column.unit_s or not _COMPACT_DATE.fullmatch(first):
        return False
    return all(map(_COMPACT_DATE.fullmatch, values))


def times(columns: list[Column], unit_s: float | None) -> list[list[float]]:
    """Each column in seconds: since 1970 if the first holds timestamps, and else from a start."""
    first = columns[0]
    if holds_timestamps(first):
        day_first = order_of_dates(cell for column in columns for cell in column.cells)
        parse = partial(parse_timestamp, day_first=day_first)
        return [column.read(parse) for column in columns]
    _check_dates_are_not_apart(first)
    seconds = [durations(column, first.unit_s or unit_s) for column in columns]
    if min(filter(math.isfinite, seconds[0]), default=0) > _LATEST_START_S:
        problem = "looks like times since 1970. Write all their digits, or 2026-01-31T14:05:00."
        raise first.source.error(problem, first.lines[0], first.name)
    return seconds


def _per_second(unix_time: re.Match[str]) -> float:
    return 10.0 ** len(unix_time["fraction"])


def _check_dates_are_not_apart(column: Column) -> None:
    """Times of day, with their dates in another column, would pass for durations."""
    if not any(":" in cell for cell in column.cells[:9]):
        return
    for name in column.header.names:
        if name != column.name and _NAME_OF_DATES.search(bare_name(name)):
            problem = (
                f"has times of day, and the dates are in {quote(name)}. Join the two in one column."
            )
            raise column.source.error(problem, column.header.line, column.name)


def day_comes_first(first: int, second: int, mark: str = "/") -> bool | None:
    """What a date's first two numbers and the mark between them tell of their order, if any."""
    if first > MONTHS or mark == ".":
        return True
    return False if second > MONTHS else None


def order_of_dates(cells: Iterable[str]) -> bool | None:
    """Whether the day comes first, by the first of `cells` that tells. None if none does."""
    for date in map(_NUMERIC_DATE.match, (cell for cell in cells if not cell[:4].isdigit())):
        if date and len(date["first"]) <= 2:
            day_first = day_comes_first(int(date["first"]), int(date["second"]), date["mark"])
            if day_first is not None:
                return day_first
    return None


def _iso_moment(cell: str) -> datetime | None:
    if cell[4:5] != "-":
        compact = _COMPACT_DATE.fullmatch(cell)
        if not compact:
            return None
        cell = f"{compact['date']}T{compact['time'] or '00'}"
    try:
        return datetime.fromisoformat(cell.removesuffix(" UTC"))
    except ValueError:
        return None


def _spelled_moment(cell: str, day_first: bool | None) -> datetime:
    from dateutil import parser

    day_first, month = _order_and_month(cell, day_first)
    not_a_date = TimestampError(f"{quote(cell)} is not a date and time")
    if not _DATE.match(cell):
        raise not_a_date
    try:
        moment: datetime = parser.parse(cell, dayfirst=day_first, tzinfos=_zone_offset)
    except (ValueError, OverflowError):
        raise not_a_date from None
    if month is not None and moment.month != month:  # dateutil took it for the day
        raise not_a_date
    return moment


def _order_and_month(cell: str, day_first: bool | None) -> tuple[bool, int | None]:
    """Whether the date starts with its day, and its month if that is written as a number."""
    date = _NUMERIC_DATE.match(cell)
    if not date:
        return False, None
    first, second = int(date["first"]), int(date["second"])
    starts_with_year = len(date["first"]) == 4
    if starts_with_year:
        return False, second
    if day_first or date["mark"] == ".":
        return True, second
    if day_first is None and first != second:
        raise TimestampError(f"{quote(cell)} may have the day or the month first")
    return False, first


def _zone_offset(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("a name like CST stands for several zones")
    return offset
