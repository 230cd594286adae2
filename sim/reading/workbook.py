"""The sheets of an .xlsx workbook, as tab-separated text with a line a row."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from sim.base.errors import InputError
from sim.base.units import DAY
from sim.reading.source import MAX_WORKBOOK, NOT_TEXT, Source

MAX_CELLS = 50 * 10**6  # of a sheet, with the empty ones to the left of others
ROWS_IN_A_CHUNK = 1000
_BREAK = re.compile(r"[\t\r\n]")


def sheets(source: Source) -> dict[str, Source]:
    """Each visible sheet that is not empty, by its title. A formula gives its saved value.

    Raises InputError if the archive is no workbook, is damaged or is past a limit.
    """
    import openpyxl

    file = io.BytesIO(source.archive)
    with _reading(source):
        size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        if size > MAX_WORKBOOK:
            raise source.error(f"unpacks to over {MAX_WORKBOOK // 10**6} MB. Save it as CSV.")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    found = {}
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        text = _chunks(source, sheet)
        head = next(text, "")
        if head.strip():
            found[sheet.title] = source.part(sheet.title, head, text)
    return found


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    """A damaged workbook makes openpyxl raise errors of any kind, and an odd style a warning."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception:
        raise source.error(NOT_TEXT) from None


def _chunks(source: Source, sheet: Any) -> Iterator[str]:
    lines = _lines(source, sheet)
    while True:
        with _reading(source):
            chunk = "".join(islice(lines, ROWS_IN_A_CHUNK))
        if not chunk:
            return
        yield chunk


def _lines(source: Source, sheet: Any) -> Iterator[str]:
    """Each row, as wide as the widest so far, since a workbook does not store empty cells."""
    sheet.reset_dimensions()  # some programs save wrong ones, which would cut rows off
    width = 0
    cell_count = 0
    for row in sheet.iter_rows(values_only=True):
        line = "\t".join(map(_text, row)).rstrip("\t")
        tabs = line.count("\t")
        width = max(width, tabs)
        cell_count += max(len(row), width)
        if cell_count > MAX_CELLS:
            raise source.error(f"has a sheet of over {MAX_CELLS:,} cells. Save it as CSV.")
        yield line + "\t" * (width - tabs) + "\n"


def _text(value: object) -> str:
    """A cell as it would be typed."""
    if value is None:
        return ""
    if isinstance(value, timedelta):
        return f"{value.total_seconds()}s"
    if isinstance(value, datetime):
        return _moment_or_length(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = _BREAK.sub(" ", str(value)).strip()
    if text.startswith('"'):
        return '"' + text.replace('"', '""') + '"'
    return text


def _moment_or_length(value: datetime) -> str:
    """A length of over a day, in a cell formatted as a time of day, comes as a date in 1900."""
    from openpyxl.utils.datetime import to_excel

    if value.year == 1900:
        return f"{to_excel(value) * DAY:.3f}s"
    return value.isoformat()
