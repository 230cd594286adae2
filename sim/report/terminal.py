"""A page in the terminal."""

import io
import math
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.columns import Columns
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text as RichText

from sim.base.messages import COMMAND_LINE
from sim.report.formatting import printable
from sim.report.page import Beside, Block, Brief, Code, Heading, Page, Table, Text

_TONES = {"plain": "", "good": "green", "bad": "bold red", "note": "dim"}
_MANY_COLUMNS = 7  # from here on, columns stand closer, to fit 80 characters


def plain(text: str, style: str = "") -> RichText:
    """Text that Rich shows as it is, with no markup. A message names flags."""
    return RichText(printable(COMMAND_LINE.say(text)), style)


def show(page: Page, console: Console) -> None:
    """Print the page, without its charts, its details and its warnings."""
    console.print(plain(page.title, "bold"))
    after_heading = False
    for block in _flatten(page.blocks):
        if isinstance(block, Table | Beside) and not after_heading:
            console.print()
        match block:
            case Heading(text):
                console.print()
                console.print(plain(text, "bold cyan"))
            case Text(text, tone):
                console.print(plain(text, _TONES[tone]))
            case Code(text):
                console.print(plain(text), soft_wrap=True)
            case Table():
                console.print(_side_by_side([block]))
            case Beside(tables):
                console.print(_side_by_side(tables))
        after_heading = isinstance(block, Heading)


def height(page: Page) -> int:
    """The lines that the page and its warnings take, in a terminal of 80 columns."""
    screen = io.StringIO()
    console = Console(file=screen, width=80)
    show(page, console)
    for warning in page.brief_warnings():
        console.print(plain("Warning:"), plain(warning))
    return sum(max(math.ceil(cell_len(line) / 80), 1) for line in screen.getvalue().splitlines())


def _flatten(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Brief):
            yield from _flatten(block.blocks)
        else:
            yield block


def _side_by_side(tables: Sequence[Table]) -> Columns:
    return Columns(map(_rich_table, tables), padding=(1, 5))


def _rich_table(table: Table) -> RichTable:
    right_padding = 1 if len(table.head) < _MANY_COLUMNS else 0
    shown = RichTable(
        box=None,
        show_header=bool(table.head),
        pad_edge=False,
        padding=(0, right_padding, 0, 1),
        header_style="bold cyan",
    )
    names = table.head or [""] * len(table.rows[0])
    for name in names[: table.labels]:
        shown.add_column(plain(name), justify="left", overflow="fold")
    for name in names[table.labels :]:
        shown.add_column(plain(name), justify="right", overflow="fold")
    for row in table.rows:
        shown.add_row(*map(plain, row))
    for index in table.strong:
        shown.rows[index].style = "bold"
    return shown
