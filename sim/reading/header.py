"""Find a table's header and separator, by the roles that its columns fill."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sim.base.units import unit_seconds
from sim.reading.source import MAX_LINE, Source

if TYPE_CHECKING:
    from _csv import Reader

Aliases = Mapping[str, Sequence[str]]  # the column names that fill each role, the likeliest first
SEPARATORS = ",;\t| "
TITLE_LINES = 50  # a header is looked for in this many lines
_VALUE = re.compile(r"\d[\d.,:/+ TZ-]*(ms|[smhdwy])?")
_CAMEL_CASE_GAP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Header:
    """The line that names a table's columns."""

    line: int
    separator: str
    names: list[str]
    roles: dict[str, int]  # the index of the column that fills each role


def find_header(source: Source, aliases: Aliases, chosen: Mapping[str, str]) -> Header:
    """The early line and the separator that fill the most roles, which may be none.

    `chosen` names columns outright, by role. The other roles are looked up in `aliases`.
    """
    candidates = []
    for number, line in enumerate(source.first_lines(TITLE_LINES), 1):
        for separator in SEPARATORS:
            names = _names(line, separator)
            candidates.append(Header(number, separator, names, _roles(names, aliases, chosen)))
    return max(candidates, key=_merit)


def squeezed(name: str) -> str:
    """A column's name in lower case, and without its spaces."""
    return "".join(name.lower().split())


def bare_name(name: str) -> str:
    """A column's name in lower-case letters, less its unit: `runtime` for `Run time in hours`."""
    words = _words(name)
    if len(words) > 1 and unit_seconds(words[-1]):
        words.pop()
        if len(words) > 1 and words[-1] == "in":
            words.pop()
    return "".join(words)


def unit_in_name(name: str) -> float | None:
    """The seconds in the unit that a column's name ends with, as in `duration_h`, if any."""
    words = _words(name)
    if not words:
        return None
    return unit_seconds(words[-1])


def split_rows(lines: Iterable[str], separator: str) -> "Reader":
    """The cells of each row in `lines`, quoted as in CSV."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _words(name: str) -> list[str]:
    return _WORD.findall(_CAMEL_CASE_GAP.sub(" ", name).lower())


def _names(line: str, separator: str) -> list[str]:
    """The names in a line. A row of values has none, lest a value like "gpu" pass for one."""
    cells = next(split_rows([line.strip(" ")], separator), [])
    names = [cell.strip() for cell in cells]
    if any(map(_VALUE.fullmatch, names)):
        return []
    return names


def _roles(names: list[str], aliases: Aliases, chosen: Mapping[str, str]) -> dict[str, int]:
    lower_names = [squeezed(name) for name in names]
    bare_names = [bare_name(name) for name in names]
    roles = {}
    for role, name in chosen.items():
        if squeezed(name) in lower_names:
            roles[role] = lower_names.index(squeezed(name))
    for role, options in aliases.items():
        found = [bare_names.index(option) for option in options if option in bare_names]
        free = [index for index in found if index not in roles.values()]
        if free and role not in chosen:
            roles[role] = free[0]
    return roles


def _merit(header: Header) -> tuple[bool, int, int]:
    """Any prose splits on spaces, so a space wins only where nothing else finds two roles."""
    filled = len(header.roles)
    if header.separator == " ":
        return False, filled, 0
    return filled > 1, filled, len(header.names)
