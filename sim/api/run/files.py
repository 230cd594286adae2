"""The data files beside the report of `run`: a row for each run, and a timeline."""

import json
from collections.abc import Iterable, Iterator

from sim.api.run.detail import RunDetail
from sim.api.run.facts import RunFacts
from sim.engine.timeline import Span, Timeline
from sim.report.formatting import CORE_PARTS, OPERATION_PARTS, csv_lines

_Event = dict[str, object]

_JOB_TRACK = {"pid": 1, "tid": 1}
_FAULT_TRACK = {"pid": 1, "tid": 2}
_STOP_TRACK = {"pid": 1, "tid": 3}
_OPERATION_COUNTS = ("stops", "saved_stops", "checkpoints_needed")


def data_files(result: RunFacts, detail: RunDetail) -> dict[str, str | Iterable[str]]:
    """The data files that go beside the report, by name."""
    return {
        "runs.csv": _runs_csv(result),
        "timeline.json": _trace_json(detail.timeline, result.scenario.name),
    }


def _runs_csv(result: RunFacts) -> Iterator[str]:
    runs = result.runs
    times = ["wall", *CORE_PARTS]
    counts = ["faults", "interruptions"]
    if result.scenario.job.work:
        counts.append("finished")

    columns: dict[str, Iterable[float]] = {
        "run": range(result.simulated.runs),
        "goodput": map(float, runs.goodputs()),
    }
    columns |= {f"{name}_s": map(float, runs[name]) for name in times}
    columns |= {name: map(int, runs[name]) for name in counts}
    columns |= {f"{name}_s": map(float, runs[name]) for name in OPERATION_PARTS}
    columns |= {name: map(int, runs[name]) for name in _OPERATION_COUNTS}
    return csv_lines(list(columns), zip(*columns.values(), strict=True))


def _trace_json(timeline: Timeline, name: str) -> str:
    """A timeline in Chrome's trace event format, which Perfetto opens.

    It has one process called `name`, with a track for the job's spans and one for what struck it.
    Stops, which are no faults, have a third.
    """
    events: list[_Event] = [
        {"ph": "M", "name": "process_name", "args": {"name": name}, **_JOB_TRACK},
        {"ph": "M", "name": "thread_name", "args": {"name": "job"}, **_JOB_TRACK},
        {"ph": "M", "name": "thread_name", "args": {"name": "faults and alarms"}, **_FAULT_TRACK},
    ]
    if any(kind == "stop" for _, kind in timeline.marks):
        events.append({"ph": "M", "name": "thread_name", "args": {"name": "stops"}, **_STOP_TRACK})
    events += [_span_event(span) for span in timeline.spans]
    events += [_mark_event(time_s, kind) for time_s, kind in timeline.marks]
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ms"}, separators=(",", ":"))


def _microseconds(seconds: float) -> int:
    """A whole number, so that a span ends exactly where the next begins."""
    return round(seconds * 1e6)


def _span_event(span: Span) -> _Event:
    start = _microseconds(span.start_s)
    end = _microseconds(span.end_s)
    name = span.step or span.part
    return {
        "ph": "X",
        "name": name,
        "cat": span.part,
        "ts": start,
        "dur": end - start,
        **_JOB_TRACK,
    }


def _mark_event(time_s: float, kind: str) -> _Event:
    track = _STOP_TRACK if kind == "stop" else _FAULT_TRACK
    return {"ph": "i", "s": "t", "name": kind, "ts": _microseconds(time_s), **track}
