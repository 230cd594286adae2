"""A trace from the JSON in which the InfiniteHBD fault trace is published."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from sim.base.units import DAY
from sim.fleet.traces.trace import MAX_LINES, Fault, Trace, in_order
from sim.reading.cells import single_spaced
from sim.reading.json_items import Item
from sim.reading.source import Source

MAX_DAYS = 1e9
_IS_END = {"fault_start": False, "fault_end": True}


class _Event(NamedTuple):
    """The start or the end of a fault."""

    fault: Fault
    is_end: bool
    fault_type: str  # in full, where the fault keeps only its class


def read(source: Source, items: Iterable[Item]) -> Trace:
    """Events with times in days. A fault's end is the next `fault_end` of its type on its node."""
    events = [_event(source, line, item) for line, item in islice(items, MAX_LINES + 1)]
    if len(events) > MAX_LINES:
        raise source.error(f"has over {MAX_LINES:,} events, the most for a trace. Export fewer.")
    events.sort(key=lambda event: (event.fault.time_s, event.is_end))

    faults: list[Fault] = []
    open_faults: dict[tuple[str, str], deque[int]] = defaultdict(deque)  # indices into `faults`
    stray_ends = []  # their lines
    for fault, is_end, fault_type in events:
        still_open = open_faults[fault.node, fault_type]
        if not is_end:
            still_open.append(len(faults))
            faults.append(fault)
        elif still_open:
            oldest = still_open.popleft()
            faults[oldest] = faults[oldest]._replace(repaired_s=fault.time_s)
        else:
            stray_ends.append(fault.line)
    source.warn(
        "a fault_end has no fault_start of its node and type, and is left out. "
        "If its fault began within the trace, spell both alike, or that fault never ends.",
        sorted(stray_ends),
    )
    left_out = +Counter({"ends of faults that began before the trace": len(stray_ends)})
    return in_order(faults, dated=False, left_out=left_out)


def _event(source: Source, line: int, item: Any) -> _Event:
    try:
        time_s = _seconds(item["event_time"])
        fault_type = item.get("fault_type") or {}
        kind = single_spaced(str(fault_type.get("Class", "")))
        node = "" if item["node_id"] is None else str(item["node_id"]).strip()
        fault = Fault(time_s, node, kind, math.inf, source.name, line)
        is_end = _IS_END[item["event_type"].strip().lower()]
        parts = (f"{key}={str(value).strip()}".casefold() for key, value in fault_type.items())
        return _Event(fault, is_end, str(sorted(parts)))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        needs = "node_id, event_time in days, and an event_type of fault_start or fault_end"
        raise source.error(f"this event needs {needs}. Mend it.", line) from None


def _seconds(days: Any) -> float:
    if isinstance(days, bool) or not 0 <= float(days) < MAX_DAYS:
        raise ValueError("not a number of days")
    return float(days) * DAY
