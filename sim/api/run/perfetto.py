"""A timeline in Chrome's trace event format, which Perfetto opens."""

import json

from sim.engine.timeline import Span, Timeline

_Event = dict[str, object]

_JOB_TRACK = {"pid": 1, "tid": 1}
_FAULT_TRACK = {"pid": 1, "tid": 2}
_STOP_TRACK = {"pid": 1, "tid": 3}


def trace_json(timeline: Timeline, name: str) -> str:
    """One process called `name`, with a track for the job's spans and one for what struck it.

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
