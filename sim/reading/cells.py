"""Whole columns of counts and durations. A column tells what a cell cannot: is 1,500 small?"""

import math
import re
from collections.abc import Callable

from sim.base.errors import quote
from sim.base.units import parse_count, parse_duration, parse_number
from sim.reading.table import Column

BLANK = frozenset(["", "-", "none", "null", "unknown", "n/a", "na", "nan", "nat", "#n/a"])
YES = frozenset(["1", "1.0", "1,0", "TRUE", "T", "YES", "Y", "X", "FAILED", "FAIL", "FAILURE"])
NO = frozenset(["0", "0.0", "0,0", "FALSE", "F", "NO", "N", "OK"])
_BARE_NUMBER = re.compile(r"[+-]?[\d.,_]+(e[+-]?\d+)?", re.I)
# A comma, or a point, that cannot be a mark of thousands.
_DECIMAL_COMMA = re.compile(r"\d,(\d{1,2}|\d{4,})(?![\d,.])|(?<![\d,])(0|\d{4,}),\d|\.\d{3},\d")
_DECIMAL_POINT = re.compile(r"\.(?!\d{3}(?!\d))|(?<![\d.])(0|\d{4,})\.|,\d{3}\.")
_POINT_WITHOUT_THOUSANDS = re.compile(r"\.(?!\d{3}(?!\d))")
_GROUPING = re.compile(r"(?<=\d)[ '\u00a0\u202f\u2019](?=\d{3}(?!\d))")
_ZERO_DECIMALS = re.compile(r",0{1,2}$")


def counts(column: Column) -> list[int | None]:
    """Whole numbers, with None for a blank."""
    return column.read(_count)


def durations(column: Column, unit_s: float | None = None) -> list[float]:
    """Seconds, with NaN for a blank. A bare number is in the header's unit, or else in `unit_s`."""
    with_point = _decimal_style(column)
    unit_s = column.unit_s or unit_s

    def parse(cell: str) -> float:
        if cell.lower() in BLANK:
            return math.nan
        text = with_point(cell)
        if not _BARE_NUMBER.fullmatch(text):
            return parse_duration(text)
        number = parse_number(text)
        if number and unit_s is None:
            raise ValueError(f"{quote(cell)} has no unit. {_how_to_give_a_unit(column, text)}")
        return number * (unit_s or 0)

    return column.read(parse)


def single_spaced(name: str) -> str:
    """A name as people read it, who cannot tell one run of spaces from another."""
    return " ".join(name.split())


def _count(cell: str) -> int | None:
    if cell.lower() in BLANK:
        return None
    return parse_count(_ZERO_DECIMALS.sub("", _ungrouped(cell)))


def _how_to_give_a_unit(column: Column, number: str) -> str:
    mend = f"Name the column {column.name}_s or {column.name}_h, or write values like {number}s."
    if 40_000 < parse_number(number) < 60_000:  # the days from 1900 to about now
        mend += " If it is a spreadsheet's date, save it as one."
    if parse_number(number) > 10**9:
        mend += " If it is a time since 1970, write all its digits, or write 2026-01-31T14:05:00."
    return mend


def _decimal_style(column: Column) -> Callable[[str], str]:
    """The function that rewrites this column's numbers with decimal points."""
    distinct = set(column.cells)
    if any(map(_DECIMAL_COMMA.search, distinct)):
        return _from_decimal_comma
    # Semicolons go with decimal commas, so there 1,500 and 1.500 can each be either.
    if column.header.separator == ";" and not any(map(_DECIMAL_POINT.search, distinct)):
        return _from_unknown_mark
    return _ungrouped


def _ungrouped(cell: str) -> str:
    return _GROUPING.sub("", cell)


def _from_decimal_comma(cell: str) -> str:
    if _POINT_WITHOUT_THOUSANDS.search(cell):
        raise ValueError(
            f"{quote(cell)} has a decimal point, but other rows have decimal commas. Use one."
        )
    return _ungrouped(cell).replace(".", "").replace(",", ".")


def _from_unknown_mark(cell: str) -> str:
    if cell.count(",") + cell.count(".") == 1:
        raise ValueError(
            f"the mark in {quote(cell)} may be for decimals or thousands. "
            "Write it like 1.5 or 1500."
        )
    return _ungrouped(cell)
