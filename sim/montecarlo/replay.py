"""Rule 17: a scenario's trace as the faults of each run, literal or scaled to another size."""

import os
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from sim.base.errors import InputError
from sim.base.messages import Message, either
from sim.base.units import show_duration
from sim.engine.model import UNRECORDED, RecordedFault, Records, Stretch, dtype_of
from sim.engine.tally import Floats
from sim.fleet.formats.files import read_trace
from sim.fleet.traces import period
from sim.fleet.traces.trace import Trace
from sim.scenario.schema.scenario import Scenario, TraceFile

MAX_NEW_CLASSES = 40  # a reason in free text can make every row a class of its own
MAX_ROWS = 10**7  # of a scaled trace, which each run holds
KEPT_ROWS = 200_000  # a batch's faults are kept for the next candidate, up to this many


@dataclass(frozen=True, eq=False)
class Recording:
    """A trace as the engine reads it."""

    faults: Records  # of RecordedFault
    fleet: int  # nodes
    span_s: float  # up to its last event
    new_classes: list[str]  # those that the scenario does not define
    doubts: list[str]  # about how it was read

    @cached_property
    def repairs_s(self) -> Floats:
        """The length of each repair that is recorded."""
        lengths_s: Floats = self.faults["repair_s"]
        return lengths_s.compress(lengths_s != UNRECORDED)

    @cached_property
    def failed_nodes(self) -> tuple[int, NDArray[np.intp]]:
        """How many nodes failed, and which of those each fault hit."""
        nodes, index = np.unique(self.faults["node"], return_inverse=True)
        return len(nodes), index


@dataclass(frozen=True)
class Replay:
    """Faults that come from a recording."""

    recording: Recording
    mtbf_s: float  # of the whole job
    span_s: float  # how long the fleet was watched; 0 if nothing shows that
    nodes: int  # of the job
    keep: float  # the share of the faults
    rotates: bool  # each run starts at a random time in it, and wraps around

    @property
    def scaled(self) -> bool:
        """Whether the job has another size than the traced fleet."""
        return self.nodes != self.recording.fleet

    @property
    def copies(self) -> int:
        """How many copies of the fleet it takes to cover the job."""
        return -(-self.nodes // self.recording.fleet)

    @property
    def varies(self) -> bool:
        """Whether each run has faults of its own."""
        return self.rotates or self.keep < 1

    @property
    def rows_a_run(self) -> int:
        """The most rows that have to be made anew for each run."""
        return self.copies * len(self.recording.faults) if self.varies else 0

    def faults_of(self, seed: int, run: int, duration_s: float) -> Records:
        """The faults of one run, in order.

        Copies of the fleet stand side by side, each rotated in time, and the job has a random part
        of the last one's nodes.
        """
        whole = self.recording.faults
        fleet = self.recording.fleet
        count, index = self.recording.failed_nodes
        rng = np.random.default_rng([seed, run])
        shuffled = rng.choice(fleet, count, replace=False)[index]
        shifts_s = rng.random((self.copies, 1)) * self.span_s

        times_s = whole["time_s"][None]
        if self.rotates:
            times_s = (times_s + shifts_s) % self.span_s
        nodes = whole["node"] + np.arange(self.copies)[:, None] * fleet
        if self.nodes % fleet:
            nodes[-1] = (self.copies - 1) * fleet + shuffled
        met = (nodes < self.nodes) & (times_s < duration_s)
        if self.keep < 1:
            met &= rng.random(times_s.shape) < self.keep

        times_s = times_s[met]
        order = times_s.argsort(kind="stable")
        faults: Records = whole.take(met.nonzero()[1][order])
        faults["time_s"] = times_s[order]
        faults["node"] = nodes[met][order]
        return faults

    def for_runs(self, seed: int, runs: range, duration_s: float) -> tuple[Records, Records]:
        """The faults of all these runs, and the stretch of them that is each run's own."""
        if not self.varies:
            stretches = np.zeros(len(runs), dtype_of(Stretch))
            stretches["rows"] = len(self.recording.faults)
            return self.recording.faults, stretches
        if self.rows_a_run * len(runs) <= KEPT_ROWS:
            return _kept_rows(self, seed, runs, duration_s)
        return _rows(self, seed, runs, duration_s)


def scripted(times_s: list[float], nodes: int, span_s: float) -> Replay:
    """Faults at just these times, in order, on the first node and of no recorded class."""
    faults = np.zeros(len(times_s), dtype_of(RecordedFault))
    faults["time_s"] = times_s
    faults["kind"] = UNRECORDED
    faults["repair_s"] = UNRECORDED
    recording = Recording(faults, nodes, span_s, new_classes=[], doubts=[])
    return Replay(recording, span_s / max(len(faults), 1), span_s, nodes, keep=1, rotates=False)


def _rows(replay: Replay, seed: int, runs: range, duration_s: float) -> tuple[Records, Records]:
    own = [replay.faults_of(seed, run, duration_s) for run in runs]
    stretches = np.zeros(len(runs), dtype_of(Stretch))
    stretches["rows"] = [len(faults) for faults in own]
    stretches["first"] = stretches["rows"].cumsum() - stretches["rows"]
    joined = np.concatenate([faults.view(np.uint8) for faults in own])  # as bytes, which is quicker
    return joined.view(dtype_of(RecordedFault)), stretches


_kept_rows = lru_cache(maxsize=16)(_rows)  # a search meets the same faults again and again


@lru_cache(maxsize=4)
def _read(path: str, version: tuple[int, int]) -> Trace:
    return read_trace(path)


@lru_cache(maxsize=8)
def _recording(
    path: str, version: tuple[int, int], fleet: int, known: tuple[str, ...], over_s: float | None
) -> Recording:
    trace = period.for_replay(_read(path, version), over_s)
    names = [fault.kind for fault in trace.faults]
    unknown = Counter(name for name in names if name and name not in known)
    new = [name for name, _ in unknown.most_common(MAX_NEW_CLASSES)]
    if len(unknown) > len(new):
        new.append("(rarer classes)")
    places = {name: place for place, name in enumerate([*known, *new])} | {"": UNRECORDED}
    rarer = len(known) + len(new) - 1

    faults = np.zeros(len(names), dtype_of(RecordedFault))
    faults["time_s"] = trace.times_s()
    faults["node"] = trace.positions(fleet, "Give the fleet's size as failures.trace.nodes.")
    faults["kind"] = [places.get(name, rarer) for name in names]
    faults["repair_s"] = np.nan_to_num(trace.repairs_s(), nan=UNRECORDED, posinf=UNRECORDED)
    return Recording(faults, fleet, trace.span_s, new, list(trace.doubts))


def load_replay(scenario: Scenario, given: TraceFile, length_s: float) -> Replay:
    """Read the trace. `length_s` stands in for a span that it does not show, in the MTBF.

    Raises InputError if the trace is bad, or cannot be scaled to the job.
    """
    status = os.stat(given.file)
    version = status.st_mtime_ns, status.st_size
    fleet = given.nodes or scenario.nodes
    recording = _recording(given.file, version, fleet, tuple(scenario.classes), given.over)
    span_s = given.over or recording.span_s
    fleet_mtbf_s = (span_s or length_s) / max(len(recording.faults), 1)
    replay = Replay(
        recording=recording,
        mtbf_s=fleet_mtbf_s * fleet / scenario.nodes / given.keep,
        span_s=span_s,
        nodes=scenario.nodes,
        keep=given.keep,
        rotates=fleet != scenario.nodes or given.start == "random",
    )

    last_s = float(recording.faults["time_s"].max(initial=0))
    if span_s < last_s or (replay.rotates and not span_s):
        problem = (
            "must say how long the fleet was watched. "
            f"Write a time past its last fault, at {show_duration(last_s)}."
        )
        raise InputError(problem, scenario.name, key="failures.trace.over")
    if replay.copies * len(recording.faults) > MAX_ROWS:
        problem = Message(
            f"would take {replay.copies:,} copies of the trace for this job. ",
            "Use its rate instead: ",
            either("fit --write", '{"failures.gpu_mtbf_s": sim.fit(file).gpu_mtbf_s}'),
            ".",
        )
        raise InputError(problem, scenario.name, key="failures.trace")
    return replay
