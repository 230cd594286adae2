"""The finish and the cost of one computation, against the number of GPUs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from sim.advice.money.schedule import Schedule
from sim.advice.sizes.scaling import Size, SizeAdvice
from sim.base.units import HOUR
from sim.report.charts import style
from sim.report.formatting import rough_money

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def finish_and_cost(
    figure: Figure, advice: SizeAdvice, schedule: Schedule, currency: str | None
) -> None:
    """Draw the finish above the cost, or above the GPU-hours without a price."""
    sizes = [size for size in advice.sizes if size.finish_s]
    upper, lower = figure.subplots(2, 1, sharex=True, height_ratios=(3, 2))
    unit, unit_s = style.time_unit(min(size.time_s for size in sizes))
    _curve(upper, sizes, advice, lambda size: size.time_s / unit_s, labelled=True)
    gpus = [size.gpus for size in sizes]
    perfect = [sizes[0].time_s * gpus[0] / count / unit_s for count in gpus]
    upper.plot(gpus, perfect, ":", color=style.GREY, lw=1.2, label="If goodput did not fall")
    if deadline_s := schedule.deadline_s:
        upper.axhline(deadline_s / unit_s, color=style.RED, ls="--", lw=1.2, label="Deadline")
    upper.set(title="Time to finish", ylabel=unit.capitalize())
    _log_scale(upper)
    if schedule.at(upper.get_ylim()[1] * unit_s):
        upper.yaxis.set_major_formatter(lambda time, _: _date(schedule, time * unit_s))
        upper.set(title="Finish", ylabel="")

    is_priced = all(size.cost for size in sizes)
    if is_priced:
        _curve(lower, sizes, advice, lambda size: size.cost or 0)
        lower.set_title("Cost")
    else:
        _curve(lower, sizes, advice, lambda size: size.gpus * size.time_s / HOUR)
        lower.set_title("GPU-hours")
    unit_of_cost = currency if is_priced else None
    lower.set_ylim(0, 1.1 * lower.get_ylim()[1])
    lower.yaxis.set_major_formatter(
        lambda value, _: rough_money(value, unit_of_cost, 3) if value else "0"
    )
    style.gpu_axis(lower.xaxis, gpus[0], gpus[-1], most=5)
    if len(lower.get_xticks()) < 2:
        lower.set_xticks([gpus[0], gpus[-1]], [f"{gpus[0]:,}", f"{gpus[-1]:,}"])
    style.legend_below(figure, 2)


def _date(schedule: Schedule, seconds: float) -> str:
    moment = schedule.at(seconds)
    [length] = style.time_labels([seconds])
    return f"{moment:%d %b %Y} ({length})" if moment else ""


def _curve(
    axes: Axes,
    sizes: Sequence[Size],
    advice: SizeAdvice,
    height: Callable[[Size], float],
    labelled: bool = False,
) -> None:
    axes.plot([size.gpus for size in sizes], list(map(height, sizes)), ".-", color=style.BLUE)
    marks = [
        (advice.for_deadline, "Fewest GPUs for the deadline", "s", style.RED),
        (advice.diminishing, "Doubling buys little from here", "D", style.ORANGE),
        (advice.fastest, "Earliest finish", "o", style.GREEN),
    ]
    for size, name, marker, colour in marks:
        if size:
            label = name if labelled else None
            axes.plot(size.gpus, height(size), marker, color=colour, ms=7, label=label)


def _log_scale(axes: Axes) -> None:
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    style.ticks_in_each_decade(axes.yaxis, (1, 2, 5) if high < 300 * low else (1,))
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:,.6g}")
    axes.yaxis.set_ticks([], minor=True)
