"""Numbers and names as every page spells them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from sim.base.units import magnitude, show_duration, to_figures

PARTS = {
    "useful": "Useful work",
    "checkpoint_stall": "Checkpoint stalls",
    "lost_work": "Lost work",
    "detection": "Detection",
    "attribution": "Attribution",
    "waiting": "Waiting for nodes",
    "restart": "Restart",
    "queued": "Queued",
    "slowdown": "Slowdown",
}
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


def money(value: float | None, currency: str | None = None, decimals: int = 2) -> str:
    """A sum to four figures, or a small one to `decimals`. A sign goes before it, a name after."""
    if value is None:
        return ABSENT
    size = abs(value)
    figures = f"{size:.{decimals}f}" if size < 100 else f"{to_figures(size, 4):,.0f}"
    sign = "-" if round(value, decimals) < 0 else ""
    if not currency:
        return sign + figures
    if currency[-1].isalpha():
        return f"{sign}{figures} {currency}"
    return sign + currency + figures


def gpu_hours(hours: float) -> str:
    """A number of GPU-hours, to three figures."""
    return f"{to_figures(hours, 3):,.0f}"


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
