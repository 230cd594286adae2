"""Tables built a column at a time, so that a terminal can do without some."""

from collections.abc import Collection, Iterable, Sequence

from rich.cells import cell_len

from sim.report.page import Table

Columns = dict[str, Sequence[str]]  # the cells under each head
SCREEN = 80
_MANY_COLUMNS = 7  # from here on the terminal parts them by one space, and not two


def table(
    columns: Columns,
    places: Iterable[int] | None = None,
    stressed: Collection[int] = (),
    labels: int = 1,
) -> Table:
    """The rows at `places`, or all of them."""
    cells = list(columns.values())
    shown = list(range(len(cells[0])) if places is None else places)
    rows = [[column[place] for column in cells] for place in shown]
    strong = [row for row, place in enumerate(shown) if place in stressed]
    return Table(list(columns), rows, strong, labels)


def _width(columns: Columns) -> int:
    widths = [max(map(cell_len, [*head.split("\n"), *cells])) for head, cells in columns.items()]
    gap = 2 if len(widths) < _MANY_COLUMNS else 1
    return sum(widths) + gap * (len(widths) - 1)


def fitted(columns: Columns, spare: Sequence[str]) -> Columns:
    """`columns` without as many of the `spare` ones, in their order, as it takes to fit."""
    kept = dict(columns)
    for head in spare:
        if _width(kept) > SCREEN:
            kept.pop(head, None)
    return kept
