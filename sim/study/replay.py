"""Rule 17: a scenario's trace as the faults of a run."""

import os
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.engine.ledger import Floats
from sim.errors import InputError
from sim.fleet.formats import read_trace
from sim.fleet.trace import Trace
from sim.scenario.schema import Scenario, TraceFile

MAX_NEW_CLASSES = 40  # a reason in free text can make every row a class of its own


class Faults(NamedTuple):
    """The columns that the engine reads."""

    time_s: Floats
    node: NDArray[np.int64]
    kind: NDArray[np.int64]  # negative to draw one
    repair_s: Floats  # likewise


NO_FAULTS = Faults(np.zeros(0), np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))


@dataclass(frozen=True)
class Replay:
    faults: Faults
    span_s: float  # 0 if the trace does not show it
    new_classes: list[str]  # those that the scenario does not define

    @property
    def repairs_s(self) -> Floats:
        return self.faults.repair_s[self.faults.repair_s >= 0]


@lru_cache(maxsize=4)
def _read(path: str, version: tuple[int, int]) -> Trace:
    return read_trace(path)


def load_replay(s: Scenario, given: TraceFile) -> Replay:
    status = os.stat(given.file)
    trace = _read(given.file, (status.st_mtime_ns, status.st_size))
    if (given.nodes or s.nodes) != s.nodes:
        raise InputError("must equal the job's nodes. Change one of them.", s.name, key="failures.trace.nodes")

    known = list(s.classes)
    unknown = Counter(fault.kind for fault in trace.faults if fault.kind and fault.kind not in known)
    new = [name for name, _ in unknown.most_common(MAX_NEW_CLASSES)]
    new += ["(other classes)"] if len(unknown) > len(new) else []
    index = {name: place for place, name in enumerate(known + new)} | {"": -1}
    kinds = np.array([index.get(fault.kind, len(known + new) - 1) for fault in trace.faults], dtype=np.int64)

    nodes = trace.positions(s.nodes, "Raise failures.trace.nodes.")
    repairs_s = np.nan_to_num(trace.repairs_s(), nan=-1, posinf=-1)
    return Replay(Faults(trace.times_s(), nodes, kinds, repairs_s), given.over or trace.span_s, new)
