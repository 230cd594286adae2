"""A record of node faults, from any reader."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.base.errors import InputError, quote
from sim.fleet.outliers import name_rows

MAX_LINES = 1_100_000  # or events; a full sheet of a workbook has 1,048,576 rows
_WHOLE_NUMBER = re.compile(r"\d{1,18}(\.0+)?", re.A)
_SEVERAL_NODES = re.compile(r"\[\d[\d,-]*\]|,")


class Fault(NamedTuple):
    """One fault of one node, and the place in a file that records it."""

    time_s: float
    node: str
    kind: str  # empty if not recorded
    repaired_s: float  # NaN if not recorded, and infinite if the node is still down
    source: str
    line: int

    def error(self, problem: str, column: str | None = None) -> InputError:
        """An error that names this fault's line, for the caller to raise."""
        return InputError(problem, self.source, self.line, column)


@dataclass(frozen=True)
class Trace:
    """Faults in order of time."""

    faults: Sequence[Fault]
    dated: bool  # whether times count from 1970, and not from the start of the record
    left_out: Counter[str]  # rows, by reason
    doubts: Sequence[str] = ()  # warnings about how it was read

    @property
    def start_s(self) -> float:
        """When the record starts. A dated one starts with its first fault."""
        if self.dated and self.faults:
            return self.faults[0].time_s
        return 0.0

    @property
    def span_s(self) -> float:
        """From the start to the last event, a fault or a repair."""
        events_s = (time for fault in self.faults for time in (fault.time_s, fault.repaired_s))
        return max(filter(math.isfinite, events_s), default=0.0) - self.start_s

    def times_s(self) -> NDArray[np.float64]:
        """The time of each fault, from the start of the record."""
        return np.array([fault.time_s for fault in self.faults], dtype=np.float64) - self.start_s

    def repairs_s(self) -> NDArray[np.float64]:
        """The length of each repair: NaN if it is not recorded, infinite if it has not ended."""
        lengths_s = [fault.repaired_s - fault.time_s for fault in self.faults]
        return np.array(lengths_s, dtype=np.float64)

    def ended_repairs_s(self) -> NDArray[np.float64]:
        """The lengths of the repairs whose end is recorded."""
        lengths_s = self.repairs_s()
        return lengths_s[np.isfinite(lengths_s)]

    def positions(self, nodes: int, mend: str) -> NDArray[np.int64]:
        """The position of each fault's node in a fleet of `nodes`.

        Whole numbers are positions, and names go in natural order. If the fleet is too small,
        raises an InputError that ends with `mend`.
        """
        position_of = _positions({fault.node for fault in self.faults})
        for fault in self.faults:
            if position_of[fault.node] >= nodes:
                needed = max(position_of.values()) + 1
                raise fault.error(
                    f"{quote(fault.node)} is outside a fleet of {nodes:,}: "
                    f"the trace needs {needed:,} nodes, as positions count from 0. {mend}",
                    "node",
                )
        return np.array([position_of[fault.node] for fault in self.faults], dtype=np.int64)


def in_order(faults: Sequence[Fault], dated: bool, left_out: Counter[str] | None = None) -> Trace:
    """The trace of these faults. Raises InputError for one that is incomplete or impossible."""
    for fault in faults:
        _check(fault)
    by_time = sorted(faults, key=lambda fault: fault.time_s)
    return Trace(by_time, dated, left_out or Counter())


def joined(traces: Sequence[Trace]) -> Trace | None:
    """All their faults as one trace. None if some have timestamps and others do not."""
    if len({trace.dated for trace in traces if trace.faults}) > 1:
        return None
    faults = [fault for trace in traces for fault in trace.faults]
    left_out = sum((trace.left_out for trace in traces), Counter[str]())
    return in_order(faults, any(trace.dated for trace in traces), left_out)


def _check(fault: Fault) -> None:
    if math.isnan(fault.time_s) or not fault.node:
        raise fault.error("a fault needs a time and a node. Fill both in.")
    if _SEVERAL_NODES.search(fault.node):
        raise fault.error(f"{quote(fault.node)} lists several nodes. Give each a row.", "node")
    if fault.repaired_s < fault.time_s:
        problem = "is before the fault. Give the time at which the repair ended, not its length."
        raise fault.error(problem, "repaired")


def _positions(names: set[str]) -> dict[str, int]:
    if all(map(_WHOLE_NUMBER.fullmatch, names)):
        return {name: int(name.partition(".")[0]) for name in names}
    return {name: index for index, name in enumerate(sorted(names, key=_natural_order))}


def _natural_order(name: str) -> tuple[list[str], str]:
    """A key by which gpu2 sorts before gpu10."""
    parts = re.split(r"(\d+)", name)
    parts[1::2] = [digits.zfill(40) for digits in parts[1::2]]
    return parts, name


def name_faults(faults: Sequence[Fault]) -> str:
    """The file, line and node of the first faults, and the number of the others."""
    return name_rows(faults, lambda fault: f"{fault.source}:{fault.line} ({quote(fault.node)})")
