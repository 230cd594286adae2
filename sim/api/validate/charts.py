"""Heat maps of how far Young's and Daly's formulas are from the exact goodput."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from sim.api.validate.facts import Cell
from sim.base.units import show_duration
from sim.report.formatting import points

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FORMULAS = ("young", "daly")
_DARK_ERROR = 0.04  # beyond this, a cell is too dark for black text


def formula_errors(figure: Figure, grid: Sequence[Cell]) -> None:
    """Draw a map over size and stall for each family of models and each formula."""
    families = list(dict.fromkeys(cell.family for cell in grid))
    panels = figure.subplots(len(families), len(_FORMULAS), sharex=True, sharey=True)
    for row, family in zip(panels, families, strict=True):
        cells = [cell for cell in grid if cell.family == family]
        for axes, formula in zip(row, _FORMULAS, strict=True):
            _error_map(axes, cells, formula)
            axes.set_title(f"{formula.capitalize()}, {family}")
    figure.suptitle("Formula minus exact goodput, in points: purple is too low, orange too high")
    figure.supxlabel("GPUs", fontsize=10)
    figure.supylabel("Checkpoint stall", fontsize=10)


def _error_map(axes: Axes, cells: Sequence[Cell], formula: str) -> None:
    sizes = sorted({cell.gpus for cell in cells})
    stalls_s = sorted({cell.stall_s for cell in cells})
    errors = np.zeros((len(stalls_s), len(sizes)))
    for cell in cells:
        row = stalls_s.index(cell.stall_s)
        column = sizes.index(cell.gpus)
        error = cell.gaps[formula]
        errors[row, column] = error
        colour = "white" if abs(error) > _DARK_ERROR else "black"
        axes.text(column, row, points(error, 1), ha="center", va="center", color=colour, fontsize=9)

    columns = range(len(sizes))
    rows = range(len(stalls_s))
    from matplotlib.colors import SymLogNorm  # late, as a page without its report draws nothing

    scale = SymLogNorm(0.01, vmin=-0.4, vmax=0.4)
    axes.pcolormesh(columns, rows, errors, cmap="PuOr_r", norm=scale)
    axes.set_xticks(columns, [f"{size:,}" for size in sizes], fontsize=8)
    axes.set_yticks(rows, map(show_duration, stalls_s))
    axes.grid(visible=False)
