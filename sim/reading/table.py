"""The columns of a table, as spreadsheets and scripts save them."""

import csv
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from sim.base.errors import quote
from sim.base.files import BYTE_ORDER_MARK
from sim.reading.header import Header, split_rows, unit_in_name
from sim.reading.source import Source

T = TypeVar("T")
MAX_SHARED_CELLS = 100_000  # equal cells share one string, until there are this many kinds
_TOTALS = frozenset(["total", "totals", "grand total", "sum"])


@dataclass(frozen=True)
class Column:
    """The cells of one column, and the line of each."""

    source: Source
    name: str
    cells: list[str]
    lines: Sequence[int]
    header: Header

    @property
    def unit_s(self) -> float | None:
        """The seconds in the unit that the column's name ends with, if any."""
        return unit_in_name(self.name)

    def read(self, parse: Callable[[str], T]) -> list[T]:
        """`parse` of every cell. Its ValueError becomes an InputError with the line and column."""
        parsed: dict[str, T] = {}
        for cell, line in zip(self.cells, self.lines, strict=True):
            if cell not in parsed:
                try:
                    parsed[cell] = parse(cell)
                except ValueError as error:
                    raise self.source.error(error.args[0], line, self.name) from None
        return [parsed[cell] for cell in self.cells]


def read_columns(source: Source, header: Header, optional: Sequence[str] = ()) -> dict[str, Column]:
    """The column of each role. Blank rows, comments and repeats of the header are not rows.

    A row may end early, if it leaves out only `optional` roles and unused columns. Any other row
    that does not fit the header raises InputError.
    """
    _check_names_differ(source, header)
    least_width = 1 + max(index for role, index in header.roles.items() if role not in optional)
    cells: dict[int, list[str]] = {index: [] for index in header.roles.values()}
    lines = array("l")
    shared: dict[str, str] = {}
    for line, row in _rows(source, header):
        if len(row) != len(header.names):
            row = _to_full_width(source, header, line, row, least_width)
        lines.append(line)
        for index, column in cells.items():
            cell = row[index]
            if len(shared) < MAX_SHARED_CELLS:
                cell = shared.setdefault(cell, cell)
            column.append(cell)
    return {
        role: Column(source, header.names[index], cells[index], lines, header)
        for role, index in header.roles.items()
    }


def _check_names_differ(source: Source, header: Header) -> None:
    lower_names = [name.lower() for name in header.names]
    for index in header.roles.values():
        if lower_names.count(lower_names[index]) > 1:
            problem = "is the name of two columns. Rename one."
            raise source.error(problem, header.line, header.names[index])


def _rows(source: Source, header: Header) -> Iterator[tuple[int, list[str]]]:
    """The first line and the cells of each row of data."""
    body = islice(source.lines(), header.line, None)
    reader = split_rows((line.strip(" ") + "\n" for line in body), header.separator)
    last_line = header.line
    try:
        for cells in reader:
            line = last_line + 1
            last_line = header.line + reader.line_num
            if not cells:
                continue
            row = [cell.strip() for cell in cells]
            if not _is_data(row, header.names):
                continue
            if _is_totals(row):
                problem = "is a row of totals, which would count everything twice. Remove it."
                raise source.error(problem, line)
            if last_line > line and _swallows_rows(row, header):
                problem = "has a quote that swallows the next rows. Close or remove it."
                raise source.error(problem, line)
            yield line, row
    except csv.Error as error:
        problem = f"is not valid CSV ({error}). Check its quotes."
        raise source.error(problem, last_line + 1) from None


def _is_data(row: list[str], names: list[str]) -> bool:
    if not any(row):
        return False
    is_comment = row[0].startswith("#") and len(row) != len(names)
    is_header = row[0].lstrip(BYTE_ORDER_MARK) == names[0] and row[1:] == names[1:]
    return not (is_comment or is_header)


def _is_totals(row: list[str]) -> bool:
    label = next(filter(None, row))
    return label.lower().rstrip(":") in _TOTALS


def _swallows_rows(row: list[str], header: Header) -> bool:
    """Whether a cell of several lines holds a whole row's worth of separators."""
    separators = len(header.names) - 1
    return any("\n" in cell and cell.count(header.separator) >= separators for cell in row)


def _to_full_width(
    source: Source, header: Header, line: int, row: list[str], least_width: int
) -> list[str]:
    """`row`, with blanks for the cells that it may leave out."""
    width = len(header.names)
    if any(row[width:]) or len(row) < least_width:
        fields = "field" if len(row) == 1 else "fields"
        raise source.error(
            f"has {len(row)} {fields} where the header has {width}. "
            f"Put quotes around a value that holds {quote(header.separator)}, or remove the line.",
            line,
        )
    return row + [""] * (width - len(row))
