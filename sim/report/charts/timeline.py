"""Charts of one run over time."""

from matplotlib.figure import Figure

from sim.engine.timeline import Timeline
from sim.report.charts import style
from sim.report.words import PARTS

_MARKS = {"fault": "X", "relapse": "D", "false alarm": "^"}


def close_up(figure: Figure, line: Timeline, window_s: tuple[float, float]) -> None:
    """A lane for each part of the ledger, so that the chart reads without its colours."""
    axes = figure.subplots()
    start_s, end_s = window_s
    unit, size = style.time_unit(end_s - start_s)
    spans = [span for span in line.spans if span.end_s > start_s and span.start_s < end_s]
    lanes = [part for part in PARTS if any(span.part == part for span in spans)]
    for row, part in enumerate(lanes):
        bars = [(span.start_s / size, (span.end_s - span.start_s) / size) for span in spans if span.part == part]
        colour = style.PART_COLOURS[part]
        axes.broken_barh(bars, (row - 0.35, 0.7), facecolor=colour, edgecolor=colour, linewidth=0.5)
    for kind, marker in _MARKS.items():
        if times := [time / size for time, what in line.marks if what == kind and start_s <= time <= end_s]:
            axes.plot(times, [-1] * len(times), marker, color=style.INK, ms=7, label=kind.capitalize())
            axes.vlines(times, -1, len(lanes), color=style.GREY, lw=0.5, zorder=0)
    axes.set_yticks(range(len(lanes)), [PARTS[part] for part in lanes])
    axes.set(xlim=(start_s / size, end_s / size), ylim=(len(lanes) - 0.4, -1.6), title="One run, close up")
    axes.set_xlabel(f"{unit.capitalize()} since the job began")
    axes.grid(visible=False)
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", ncols=3)
