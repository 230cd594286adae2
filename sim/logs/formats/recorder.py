"""Puts a text log's steps and marks into a stream, with what their order alone can tell."""

import math

import numpy as np
from numpy.typing import NDArray

from sim.base.units import HOUR
from sim.logs.clock import Floats, Steps
from sim.logs.formats.pages import Said
from sim.logs.pieces import RANKS_APART_S
from sim.logs.steps import KEPT_WHOLE, REASONS, Clock, Evidence, Kind, Mark, Stream

THINNED_TO = 64  # one in so many regular stamps is kept in a long stream, and ever fewer
PACE_FROM = 200  # gaps
LONGEST_START_UP_S = 6 * HOUR  # an earlier date at the top of a file is not its opening


class Recorder:
    """One file's stream, as it grows."""

    def __init__(self, source: str) -> None:
        self.stream = Stream(source, "", Clock.LOCAL)
        self.opening_at: list[float] = []  # the times on the file's first lines
        self._in_background: int | None = None  # the last step whose save was asynchronous
        self._resumed_from: int | None = None
        self._bar_began_at = math.nan
        self._bar = 0, -1.0  # the total of the training's own bar, and its longest time

    def start_over(self, framework: str) -> None:
        """Drop the steps so far, as better lines have turned up. The marks stay."""
        marks = [mark._replace(after=0) for mark in self.stream.marks]
        self.stream = Stream(self.stream.source, framework, Clock.LOCAL)
        self.stream.marks = marks
        self._bar = 0, -1.0

    def shift(self, seconds: float) -> None:
        """Move every time so far that came from a stamp."""
        if self.stream.clock is not Clock.ELAPSED:
            np.frombuffer(self.stream.times)[:] += seconds
        self.stream.marks = [mark._replace(time=mark.time + seconds) for mark in self.stream.marks]
        self.opening_at = [at + seconds for at in self.opening_at]
        self._bar_began_at += seconds

    def add_steps(self, times: Floats, steps: Steps, printed_s: Floats) -> None:
        """Add the steps between two marks, all at once."""
        stream = self.stream
        if (steps[1:] <= steps[:-1]).any():
            times, steps, printed_s = _without_repeats(times, steps, printed_s)
        if not len(steps):
            return
        first_s = None if math.isnan(printed_s[0]) else float(printed_s[0])
        stream.add_step(float(times[0]), int(steps[0]), first_s)  # it may repeat the stream's last
        room = max(KEPT_WHOLE - len(stream.steps), 0) + 1
        kept = np.ones(len(steps), bool)
        if len(steps) > room:
            one_in = THINNED_TO << len(stream.steps) // KEPT_WHOLE
            kept[room - 1 :] = _tell_something(times[room - 1 :], steps[room - 1 :], one_in)
        kept[0] = False
        stream.extend(times[kept], steps[kept], printed_s[kept & np.isfinite(printed_s)])

    def add_bars(self, times: Floats, steps: Steps, totals: Floats, elapsed_s: Floats) -> None:
        """Add the drawings of progress bars between two marks. The longest running one trains."""
        longest = int(np.argmax(elapsed_s))
        if elapsed_s[longest] > self._bar[1]:
            self._bar = int(totals[longest]), float(elapsed_s[longest])
            self.stream.total_steps = self._bar[0]
        own = (totals == self._bar[0]) & (steps > (self._resumed_from or 0))
        times, steps, elapsed_s = times[own], steps[own], elapsed_s[own]
        if not len(steps):
            return
        if math.isnan(self._bar_began_at) and np.isfinite(times).any():
            self._anchor(float(np.nanmin(times - elapsed_s)))  # a line may be stamped late
        if not self.stream.steps and math.isnan(self._bar_began_at):
            self.stream.clock = Clock.ELAPSED
        is_new = np.diff(steps, prepend=-1) != 0
        times, steps, elapsed_s = times[is_new], steps[is_new], elapsed_s[is_new]
        counts = np.diff(steps, prepend=steps[0])
        paces_s = np.diff(elapsed_s, prepend=0) / np.where(counts > 0, counts, math.nan)
        began_at = 0.0 if self.stream.clock is Clock.ELAPSED else self._bar_began_at
        times = np.where(np.isnan(times), began_at + elapsed_s, times)
        self.add_steps(times, steps, np.where(paces_s > 0, paces_s, math.nan))

    def _anchor(self, began_at: float) -> None:
        """Put the running bar on the wall clock. Earlier ones that had no such time get none."""
        self._bar_began_at = began_at
        if self.stream.clock is Clock.ELAPSED:
            self.stream.clock = Clock.LOCAL
            times = np.frombuffer(self.stream.times)
            begun = [mark.after for mark in self.stream.marks if mark.kind is Kind.BEGINS]
            first = max([0, *begun, *(np.flatnonzero(np.diff(times) < 0) + 1)])
            times[:first] = math.nan
            times[first:] += began_at

    def add_mark(self, said: Said, time: float, line: int) -> None:
        """Add what a line says, unless the lines before it show that it means nothing."""
        kind = self._kind_of(said)
        stream = self.stream
        if kind is Kind.LOADED and self._resumed_from == 0 and self._is_starting():
            return  # the time that it took to find no checkpoint
        if kind is Kind.BEGINS:
            self._begin(said.step, time)
        elif kind is Kind.SAVE_BEGINS and stream.clock is Clock.ELAPSED:
            if stream.steps and said.step == stream.steps[-1] and not math.isnan(time):
                self._anchor(time - stream.times[-1])
        elif kind in (Kind.FAULT, Kind.ERROR) and self._is_in_last_save():
            del stream.marks[-2]
        if said.row.goes_on_writing:
            self._in_background = said.step
        stream.add_mark(
            kind,
            time,
            said.step,
            said.seconds,
            cause=said.row.cause,
            host=said.host,
            rank=said.rank,
            evidence=Evidence(stream.source, line, said.words) if kind in REASONS else None,
            is_stamped=not math.isnan(time),
        )

    def _kind_of(self, said: Said) -> Kind:
        if not said.row.may_block or said.step is None:
            return said.row.kind
        trained_on = bool(self.stream.steps) and self.stream.steps[-1] > said.step
        was_scheduled = self._in_background is not None and self._in_background >= said.step
        return Kind.USABLE if trained_on or was_scheduled else Kind.STALL_ENDS

    def _is_starting(self) -> bool:
        """Whether the last mark began an attempt, which has no step yet."""
        latest = self.stream.marks[-1]
        return latest.kind is Kind.BEGINS and latest.after == len(self.stream.steps)

    def _is_in_last_save(self) -> bool:
        """Whether training is said to be done, but the save after that has not ended."""
        kinds = [mark.kind for mark in self.stream.marks[-2:]]
        return kinds == [Kind.CLEAN_EXIT, Kind.SAVE_BEGINS]

    def _begin(self, step: int | None, time: float) -> None:
        is_the_same_start = bool(self.stream.marks) and self._is_starting()
        if step is not None or not is_the_same_start:
            self._resumed_from = step
        self._in_background = None
        self._bar = 0, -1.0
        if not math.isnan(time) and self.stream.clock is Clock.ELAPSED:
            np.frombuffer(self.stream.times)[:] = math.nan
            self.stream.clock = Clock.LOCAL
        if not (math.isnan(time) and is_the_same_start):
            self._bar_began_at = time

    def finished(self) -> Stream:
        """The stream, with the time at which the file was opened."""
        stream = self.stream
        if stream.clock is Clock.ELAPSED:
            stream.marks = [mark._replace(time=math.nan) for mark in stream.marks]
            return stream
        times = (*stream.times[:100], *(mark.time for mark in stream.marks[:100]))
        first_at = min(filter(math.isfinite, times), default=math.nan)
        near = (at for at in self.opening_at if not abs(first_at - at) > LONGEST_START_UP_S)
        opened_at = float(np.fmin(next(near, math.nan), first_at))
        opens_on_an_end = any(m.kind in REASONS and m.time <= opened_at for m in stream.marks[:100])
        if not (math.isnan(opened_at) or opens_on_an_end):
            stream.marks.insert(0, Mark(Kind.OPENED, opened_at, None, None, 0))
        return stream


def _without_repeats(
    times: Floats, steps: Steps, lengths_s: Floats
) -> tuple[Floats, Steps, Floats]:
    """Without the stamps that another rank has just given. A later one may lend its time."""
    order = np.argsort(steps, kind="stable")
    is_near = abs(np.diff(times[order])) < RANKS_APART_S
    kept = np.ones(len(steps), bool)
    kept[order[1:]] = (np.diff(steps[order]) != 0) | ~is_near
    times, steps, lengths_s = times[kept], steps[kept], lengths_s[kept]
    firsts = np.flatnonzero(np.diff(steps, prepend=-1))
    return np.fmin.reduceat(times, firsts), steps[firsts], lengths_s[firsts]


def _tell_something(times: Floats, steps: Steps, one_in: int) -> NDArray[np.bool_]:
    """The stamps on both sides of each gap that breaks the pace, and a few of the others."""
    counts, gaps_s = np.diff(steps), np.diff(times)
    usual = (counts > 0) & np.isfinite(gaps_s)
    pace_s = np.median((gaps_s[usual] / counts[usual])[:PACE_FROM]) if usual.any() else 0.0
    rounding_s = 0.0 if np.any(times[:PACE_FROM] % 1 > 0) else 1.0
    is_odd = (counts <= 0) | (abs(gaps_s - counts * pace_s) > counts * pace_s / 2 + rounding_s)
    kept = np.zeros(len(steps), bool)
    kept[::one_in] = True
    kept[:-1] |= is_odd
    kept[1:] |= is_odd
    kept[-1] = True
    return kept
