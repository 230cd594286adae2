"""One run as a list of spans, for people to look at."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from sim.engine import story
from sim.engine.model import REPLACE_NODE, Batch, Model
from sim.engine.rules import progress, racks
from sim.engine.state import LOADING, SAVING, TRAINING, Due, Run, Tables
from sim.engine.tally import (
    CRASHES_ACCOUNT,
    DOWNTIME,
    FALSE_ALARMS_ACCOUNT,
    FIRST_CLASS_ACCOUNT,
    RELAPSES_ACCOUNT,
)

SHORTEST_SPAN_S = 1e-7  # anything shorter is the dust of rounding
_RUNGS = ("in_process", "replace_node", "full_restart")
_MARKED_CAUSES = {
    RELAPSES_ACCOUNT: "relapse",
    FALSE_ALARMS_ACCOUNT: "false alarm",
    CRASHES_ACCOUNT: "fault",
}


class Span(NamedTuple):
    """A stretch of wall time that lies in one part of the ledger."""

    part: str
    start_s: float
    end_s: float
    step: str = ""  # for a restart: the rung, or the load


@dataclass
class Timeline:
    """The spans of a run, in order, and marks: fault, noticed, relapse, false alarm and stop."""

    spans: list[Span] = field(default_factory=list)
    marks: list[tuple[float, str]] = field(default_factory=list)


class _Snapshot(NamedTuple):
    run: Run
    downtime_s: dict[str, float]  # booked so far, by part


class _Recorder:
    """Keeps the state at the start of each phase, and the marks."""

    def __init__(self) -> None:
        self.snapshots: list[_Snapshot] = []
        self.marks: list[tuple[float, str]] = []
        self.opened = dict.fromkeys(_MARKED_CAUSES, 0.0)
        self.stops = 0.0
        self.faults = 0.0
        self.struck_at = 0.0

    def phase(self, run: Run, tables: Tables) -> None:
        accounts = [tables.accounts[cause] for cause in range(len(tables.accounts))]
        booked = {part: sum(getattr(each, part) for each in accounts) for part in DOWNTIME}
        self.snapshots.append(_Snapshot(deepcopy(run), booked))
        for cause, name in _MARKED_CAUSES.items():
            if accounts[cause].interruptions > self.opened[cause]:
                self.opened[cause] = accounts[cause].interruptions
                self.marks.append((run.now, name))
        faults = sum(account.faults for account in accounts[FIRST_CLASS_ACCOUNT:])
        if faults > self.faults:  # one that misses the job is not counted
            self.faults = faults
            self.marks.append((self.struck_at, "fault"))
        if run.totals.stops > self.stops:
            self.stops = run.totals.stops
            self.marks.append((run.now, "stop"))

    def fault(self, run: Run) -> None:
        self.struck_at = run.strike_at
        if run.strike_at < run.faults.next_at:
            self.marks.append((run.strike_at, "noticed"))


def _training(model: Model, run: Run, end_s: float, survives_s: float) -> Iterator[Span]:
    """The slices and stalls of one stretch. Work beyond `survives_s` is lost sooner or later.

    A slow slice is shown as its work at full speed, and then the slowdown.
    """
    start = run.progress
    checkpoint = start.count
    work_s = progress.work_done(model, start)
    slice_left_s = model.slice_s - start.into_s
    now = run.now
    while now < end_s:
        checkpoint += 1
        computed = min(now + slice_left_s / run.speed, end_s)
        worked = now + (computed - now) * run.speed
        kept = min(now + max(survives_s - work_s, 0.0), worked)
        stalls_end_s = progress.time_to_checkpoint(model, start, checkpoint, run.speed)
        stalled = min(run.now + stalls_end_s, end_s)
        yield Span("useful", now, kept)
        yield Span("lost_work", kept, worked)
        yield Span("slowdown", worked, computed)
        yield Span("checkpoint_stall", computed, stalled)
        now = stalled
        work_s = progress.work_at(model, start, checkpoint)
        slice_left_s = model.slice_s


def _restart_step(model: Model, run: Run) -> str:
    if run.phase != LOADING:
        drops = model.replicas and run.recovery.need == REPLACE_NODE
        return "drop_replica" if drops else _RUNGS[run.recovery.need]
    return "load_from_memory" if run.memory.has_copy else "load_from_storage"


def _downtime(model: Model, before: _Snapshot, after: _Snapshot) -> Iterator[Span]:
    """Whatever the rules booked between two snapshots."""
    now = before.run.now
    for part in DOWNTIME:
        end_s = now + (after.downtime_s[part] - before.downtime_s[part])
        step = _restart_step(model, before.run) if part == "restart" else ""
        yield Span(part, now, end_s, step)
        now = end_s


def record(batch: Batch) -> Timeline:
    """Play the first run of `batch`. Each checkpoint takes time and memory here: keep it short."""
    model = batch.model
    recorder = _Recorder()
    story.play(batch, 0, recorder)
    spans: list[Span] = []

    # Backwards, as only what comes later tells which work survives.
    survives_s = recorder.snapshots[-1].run.totals.useful
    for after, before in pairwise(reversed(recorder.snapshots)):
        if before.run.phase == TRAINING:
            spans += _training(model, before.run, after.run.now, survives_s)
            survives_s = min(survives_s, progress.work_done(model, before.run.progress))
        elif before.run.phase == SAVING:
            spans.append(Span("checkpoint_stall", before.run.now, after.run.now))
        else:
            spans += _downtime(model, before, after)
    shown = [span for span in spans if span.end_s - span.start_s > SHORTEST_SPAN_S]
    return Timeline(sorted(shown, key=lambda span: span.start_s), sorted(recorder.marks))


def _returns_to_service(model: Model, repairs: list[Due]) -> Iterator[float]:
    """When each rack that is out of service is back, if no more of its nodes go to repair."""
    away: Counter[int] = Counter()
    for repair in sorted(repairs, key=attrgetter("at"), reverse=True):
        rack, count = racks.unpack(repair.tag)
        if racks.takes_it_out(model, away[rack], count):
            yield repair.at
        away[rack] += count


class _PoolRecorder:
    """Counts the spares in use at fixed times.

    Spares are taken only as a phase begins, or while none is free.
    """

    def __init__(self, model: Model, times: Sequence[float]) -> None:
        self.model = model
        self.times = list(reversed(times))  # those still to count at, the next one last
        self.returns: list[float] = []
        self.counts: list[int] = []

    def phase(self, run: Run, tables: Tables) -> None:
        while self.times and self.times[-1] <= run.now:
            time = self.times.pop()
            self.counts.append(sum(back_at > time for back_at in self.returns))
        if self.times and self.times[-1] <= min(run.due_at, run.end_at):
            repairs = [tables.repairs[place] for place in range(run.spares.away)]
            if self.model.blocks:
                self.returns = list(_returns_to_service(self.model, repairs))
            else:
                self.returns = [repair.at for repair in repairs]

    def fault(self, run: Run) -> None:
        pass


def spares_in_use(batch: Batch, times: Sequence[float]) -> list[int]:
    """The spare nodes or racks that stand in at each of `times`, in `batch`'s first run."""
    recorder = _PoolRecorder(batch.model, times)
    story.play(batch, 0, recorder)
    return [min(count, batch.model.spares) for count in recorder.counts]
