"""The rows of what `sacct` and `sacctmgr` print."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from sim.base.errors import InputError
from sim.base.files import BYTE_ORDER_MARK
from sim.fleet.formats.slurm.layout import FREE_TEXT, JOB_ID, Layout
from sim.reading.source import Source

NumberedLines = Iterator[tuple[int, str]]
MAX_FURTHER_LINES = 100  # of one row whose name holds newlines
_JOB_ID = re.compile(JOB_ID)


def rows(
    source: Source, layout: Layout, left_out: Counter[str], export: str
) -> Iterator[tuple[int, list[str]]]:
    """The line number and the fields of each row. Stray lines are counted in `left_out`.

    A row that does not fit raises an InputError, which advises the command `export`.
    """
    ends_in_free_text = layout.names[-1] in FREE_TEXT
    lines = islice(enumerate(source.lines(), 1), layout.header_end, None)
    for number, line in lines:
        starts_with_an_id = line[:1].isdigit()  # as nearly all do, and it is quick to tell
        if not starts_with_an_id and not _is_data(line, layout):
            continue
        if layout.spans:
            fields = _split_fixed_width(line, layout.spans)
        else:
            fields = layout.split_at_delimiters(line)
            if len(fields) == 1 and ends_in_free_text and not _JOB_ID.fullmatch(line):
                left_out["further lines of a name"] += 1
                continue
            if len(fields) != len(layout.names):
                fields = _split_by_shapes(line, lines, layout)
        if not fields:
            raise _misfit(source, layout, number, export)
        yield number, fields


def _is_data(line: str, layout: Layout) -> bool:
    if line.startswith("#") or line.lstrip(BYTE_ORDER_MARK) in layout.header:
        return False
    return bool(line.strip(" \t" + layout.delimiter))


def _split_fixed_width(line: str, spans: list[tuple[int, int]]) -> list[str]:
    """The fields, or none if they overrun. An editor pads by characters, and Slurm by bytes."""
    for encoding, step in (("utf-32-le", 4), ("utf-8", 1)):
        data = line.encode(encoding, "replace")
        gaps = (data[end * step : (end + 1) * step] for _, end in spans)
        if not any(gap.strip(b" \0") for gap in gaps):
            fields = (data[start * step : end * step] for start, end in spans)
            return [field.decode(encoding, "replace").strip() for field in fields]
    return []


def _split_by_shapes(line: str, following: NumberedLines, layout: Layout) -> list[str]:
    """The fields, or none, of a row in which a name holds the delimiter or newlines.

    The row's further lines are taken from `following`.
    """
    fields = layout.split(line)
    if fields:
        return fields
    text = line
    for _, further_line in islice(following, MAX_FURTHER_LINES):
        if layout.split(further_line):
            break  # a whole row, so the one before it was not broken by a newline
        text += "\n" + further_line
        fields = layout.split(text)
        if fields:
            return fields
    return []


def _misfit(source: Source, layout: Layout, line: int, export: str) -> InputError:
    columns = len(layout.names)
    if not layout.names[-1]:
        columns -= 1
    return source.error(
        f"does not fit the {columns} columns: it is cut off, or a name in it hides where they end. "
        f"Mend the line, or export with: {export}",
        line,
    )
