"""Numbers and names as every page spells them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from sim.base.ledger import PARTS
from sim.base.units import magnitude, show_duration, to_figures

# Only a scheduler, elastic replicas or stragglers bring these. Their CSV columns come last.
OPERATION_PARTS = ("queued", "slowdown")
CORE_PARTS = tuple(part for part in PARTS if part not in OPERATION_PARTS)
RESTART_STEPS = {
    "in_process": "In-process restart",
    "replace_node": "Node replacement",
    "drop_replica": "Replica dropped",
    "full_restart": "Full restart",
    "load_from_memory": "Load from memory",
    "load_from_storage": "Load from storage",
}
LOSSES = {
    "detect": "Detect",
    "recover": "Recover",
    "lost_work": "Lost work",
    "misattribution": "Misattribution",
    "false_alarms": "False alarms",
}

ABSENT = "–"  # in place of a figure that does not exist

_UNPRINTABLE_CATEGORIES = ("Cc", "Cf", "Cs", "Cn")  # control, format, surrogate, unassigned
_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_ROWS_A_PIECE = 10_000


def percent(fraction: float | None, digits: int = 2) -> str:
    """A fraction as a percentage."""
    if fraction is None:
        return ABSENT
    return f"{100 * fraction:.{digits}f}%"


def points(fraction: float | None, digits: int = 2) -> str:
    """A difference in goodput, in percentage points, with its sign unless it rounds to zero."""
    if fraction is None:
        return ABSENT
    signed = f"{100 * fraction:+.{digits}f}"
    if float(signed) == 0:
        return signed.lstrip("+-")
    return signed


def amount(count: float) -> str:
    """A mean count: whole if it is large, and to two figures if not."""
    if count >= 10:
        return f"{count:,.0f}"
    return f"{count:.2g}"


def _in_currency(figures: str, is_negative: bool, currency: str | None) -> str:
    """A currency's sign goes before the figures, and its name after them."""
    sign = "-" if is_negative else ""
    if currency and currency[-1].isalpha():
        return f"{sign}{figures} {currency}"
    return sign + (currency or "") + figures


def money(value: float | None, currency: str | None = None, decimals: int = 2) -> str:
    """A sum to four figures, or a small one to `decimals`."""
    if value is None:
        return ABSENT
    size = abs(value)
    figures = f"{size:.{decimals}f}" if size < 100 else f"{to_figures(size, 4):,.0f}"
    return _in_currency(figures, round(value, decimals) < 0, currency)


def rough_count(number: float, figures: int = 2) -> str:
    """A number to a few figures, like 3.5M, 820,000 or 12."""
    rounded = to_figures(number, figures)
    for size, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if abs(rounded) >= size:
            return f"{rounded / size:,g}{letter}"
    return f"{rounded:,.0f}" if abs(rounded) >= 1 else f"{rounded:.2f}"


def rough_money(value: float | None, currency: str | None, figures: int = 2) -> str:
    """A sum to as few figures as a forecast can support, like $3.5M."""
    if value is None:
        return ABSENT
    return _in_currency(rough_count(abs(value), figures), round(value, 2) < 0, currency)


def rough_duration(seconds: float) -> str:
    """A time, or a difference of two, to two figures of its unit."""
    return ("-" if seconds < 0 else "") + show_duration(abs(seconds), figures=2)


def chance(share: float) -> str:
    """A share of runs, in whole percents, which never makes a thing certain."""
    if share > 0.99:
        return "over 99%"
    return "under 1%" if share < 0.01 else percent(share, 0)


def listed(names: Iterable[str], conjunction: str = "and") -> str:
    """One name or more in a sentence, like "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def plural(count: int, noun: str) -> str:
    """A count with its noun, like "1 run" or "2,000 runs"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot steer a terminal."""
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character != "\n" and unicodedata.category(character) in _UNPRINTABLE_CATEGORIES:
        return ascii(character).strip("'")
    return character


def short(name: str, limit: int = 32) -> str:
    """A user's name for something, on one line of at most `limit` characters."""
    one_line = printable(" ".join(name.split()))
    if len(one_line) <= limit:
        return one_line
    return one_line[: limit - 1] + "…"


def setting(value: object) -> str:
    """The value of a swept key."""
    if value is None:
        return "null"
    match magnitude(value):
        case (seconds, "s"):
            return show_duration(seconds)
        case (number, "count" | "number"):
            return f"{number:,.10g}"
    return short(str(value))


def csv_lines(head: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """CSV in pieces, so that a large file is never whole in memory.

    Text that a spreadsheet would take for a formula gets a leading apostrophe.
    """
    remaining = iter(rows)
    piece: list[Sequence[object]] = [head]
    while piece:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerows(map(_inert, row) for row in piece)
        yield text.getvalue()
        piece = list(islice(remaining, _ROWS_A_PIECE))


def _inert(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA_START.match(cell):
        return "'" + cell
    return cell
