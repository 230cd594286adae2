"""The attempts of a run: where each resumed, and how it ended."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import numpy as np

from sim.base.units import MINUTE
from sim.logs.pieces import Piece, stride_of
from sim.logs.rebuild import saves
from sim.logs.rebuild.runs import LoggedRun, Marks
from sim.logs.rebuild.saves import Save
from sim.logs.steps import ENDINGS, Cause, Evidence, Kind, Mark

EndedBy = Literal[
    "fault",
    "time_limit",
    "preemption",
    "cancelled",
    "clean_exit",
    "rollback",
    "unknown",
    "end_of_log",
]
PLANNED: dict[Kind, EndedBy] = {
    Kind.TIME_LIMIT: "time_limit",
    Kind.PREEMPTED: "preemption",
    Kind.CLEAN_EXIT: "clean_exit",
    Kind.CANCELLED: "cancelled",
}
SAME_EVENT_S = 60  # the errors that a stop itself sets off lie this near to it
SAME_LENGTH = 0.02
SHORTEST_LIMIT_S = 10 * MINUTE


@dataclass
class Rebuilt:
    """One attempt that trained. Times are on the log's clock."""

    piece: Piece
    resumed_from: int  # the last step done before it
    resumed_is_stated: bool
    before: list[Mark]  # between the last attempt's steps and its own
    after: list[Mark]  # and between its own and the next one's
    saves: list[Save]
    ended_by: EndedBy = "unknown"
    ending: Mark | None = None
    cause: Cause | None = None
    host: str | None = None
    rank: int | None = None
    evidence: Evidence | None = None
    lost_steps: int = 0
    opening_saves: list[Save] = field(default_factory=list)  # before the run's first line
    failed_starts: list[Mark] = field(default_factory=list)  # endings of stepless attempts after it

    # Filled in once the pace is known.
    step_s: float = 0.0
    start_at: float = 0.0  # of its first step
    end_at: float = 0.0  # of its last known step or save
    last_step: int = 0
    lost_s: float | None = None
    detect_s: float | None = None
    recover_s: float | None = None
    ended_at: datetime | None = None

    @property
    def opened_at(self) -> float | None:
        """When its allocation seems to have begun, if it has one of its own."""
        opened = [mark.time for mark in self.before if mark.kind is Kind.OPENED]
        return opened[-1] if opened else None

    @property
    def is_fault(self) -> bool:
        """An attempt whose end nothing explains counts as a fault too, unless it is the last."""
        return self.ended_by in ("fault", "unknown")


def _resumed_from(
    piece: Piece, before: Sequence[Mark], saved: set[int], stride: int
) -> tuple[int, bool]:
    """The last step done before the piece, and whether the log states it."""
    first = int(piece.steps[0])
    stated = [mark.step for mark in before if mark.kind is Kind.BEGINS and mark.step is not None]
    if stated and first - stride <= stated[-1] <= first:  # else it only gave the first weights
        return min(stated[-1], first - 1), True
    if near := saved.intersection(range(first - min(stride, 10_000), first)):
        return max(near), False
    follows_a_stride = first % stride == 0 and first > 0
    return first - (stride if follows_a_stride else 1), False


def _ending(marks: Sequence[Mark]) -> tuple[EndedBy, Mark | None]:
    """What ended an attempt. A scheduler's signal makes errors too, so near to them it wins."""
    endings = [mark for mark in marks if mark.kind in ENDINGS]
    if not endings:
        return "unknown", None
    first = endings[0]
    near = [mark for mark in endings if mark.time - first.time <= SAME_EVENT_S]
    for kind, ended_by in PLANNED.items():
        for mark in near:
            # Slurm also cancels the rest of a job whose task has failed.
            if mark.kind is kind and (kind is not Kind.CANCELLED or mark is first):
                return ended_by, mark
    hangs = [mark for mark in endings if mark.kind is Kind.HANG]
    return "fault", hangs[0] if hangs else first


def _lives(marks: Sequence[Mark]) -> list[list[Mark]]:
    """The marks between two pieces: those of the earlier attempt, and then of each new start."""
    lives: list[list[Mark]] = [[]]
    for mark in marks:
        has_ended = len(lives) == 1 or any(earlier.kind in ENDINGS for earlier in lives[-1][-50:])
        if mark.kind is Kind.BEGINS and has_ended:
            lives.append([])
        lives[-1].append(mark)
    return lives


def _note_ending(attempt: Rebuilt, is_last: bool) -> None:
    own, *later = _lives(attempt.after)
    attempt.ended_by, attempt.ending = _ending(own)
    if is_last and not attempt.ending:
        attempt.ended_by = "end_of_log"
    endings = [_ending(life) for life in later]
    attempt.failed_starts = [mark for ended_by, mark in endings if mark and ended_by == "fault"]


def _mark_unexplained_limits(attempts: Sequence[Rebuilt]) -> None:
    """Attempts that all end after the same, longest time met a time limit, said or not."""
    lengths_s = np.array([np.ptp(attempt.piece.times) for attempt in attempts])
    longest_s = lengths_s.max()
    longest = [
        attempts[place]
        for place in np.flatnonzero(lengths_s >= longest_s * (1 - SAME_LENGTH)).tolist()
    ]
    is_confirmed = any(attempt.ended_by == "time_limit" for attempt in longest)
    if longest_s >= SHORTEST_LIMIT_S and (len(longest) >= 3 or is_confirmed):
        for attempt in longest:
            if attempt.ended_by == "unknown":
                attempt.ended_by = "time_limit"


def find(
    run: LoggedRun, marks: Marks, timed: bool, bounds_at: tuple[float, float]
) -> list[Rebuilt]:
    """The run's attempts. `bounds_at` keep out the marks of the runs before and after it."""
    pieces = run.pieces
    stride = stride_of(max((piece.steps for piece in pieces), key=len))
    ends_at = [bounds_at[0], *(float(piece.times[-1]) for piece in pieces)]
    starts_at = [*(float(piece.times[0]) for piece in pieces), bounds_at[1]]
    between = [marks.between(*window) for window in zip(ends_at, starts_at, strict=True)]

    attempts = []
    saved: set[int] = set()
    for place, piece in enumerate(pieces):
        before, after = between[place : place + 2]
        own = marks.between(starts_at[place], math.nextafter(ends_at[place + 1], -math.inf))
        own_saves = saves.from_marks(piece, [*own, *_lives(after)[0]], timed)
        resumed_from, is_stated = _resumed_from(piece, before, saved, stride)
        attempt = Rebuilt(piece, resumed_from, is_stated, before, after, own_saves)
        if not place:
            early = [mark for mark in before if mark.step == piece.steps[0]]
            attempt.opening_saves = saves.from_marks(piece, early, timed)
        _note_ending(attempt, is_last=piece is pieces[-1])
        attempts.append(attempt)
        saved.update(save.step for save in own_saves)
    if timed:
        _mark_unexplained_limits(attempts)
    return attempts
