"""A stream's times, made fit to subtract: no gaps in them, and no jump for summer time."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sim.base.units import HOUR
from sim.logs.steps import ENDINGS, Clock, Kind, Mark, Stream

Floats = NDArray[np.float64]
Steps = NDArray[np.int64]

NEAR_AN_HOUR_S = 300
MONTHS_OF_CHANGE = (3, 4, 9, 10, 11)
SUNDAY = 6


@dataclass
class Timed:
    """A stream whose stamps and marks all have a time."""

    stream: Stream
    times: Floats
    steps: Steps
    marks: list[Mark]


def has_clock(stream: Stream) -> bool:
    """Whether two of its steps have a time, and its times can span a restart."""
    times = np.frombuffer(stream.times)
    times = times[np.isfinite(times)]
    if stream.clock is Clock.ELAPSED and (np.diff(times) < 0).any():
        return False
    return len(times) >= min(2, len(stream.steps)) and 2 * len(times) >= len(stream.steps)


def typical_step_s(times: Floats, steps: Steps) -> float:
    """A rough time of a step, which stalls and restarts do not move. It is 0 without two steps."""
    counts = np.diff(steps)
    rising = counts > 0
    if not rising.any():
        return 0.0
    paces_s = np.sort(np.diff(times)[rising] / counts[rising])
    middle_s = float(np.median(paces_s))
    if middle_s > 0:
        return middle_s
    return max(float(paces_s[: max(len(paces_s) * 9 // 10, 1)].mean()), 0.0)  # whole seconds


def in_place_of_a_clock(streams: Sequence[Stream]) -> list[Timed]:
    """The streams one after another, on a made-up clock that only keeps their order."""
    timed = []
    now = 0.0
    for stream in streams:
        steps = np.frombuffer(stream.steps, np.int64)
        gaps = np.maximum(np.diff(steps, prepend=steps[:1]), 1).astype(float)
        pause = 10 * float(gaps.max(initial=1)) + 10
        gaps[np.diff(steps, prepend=steps[:1]) < 0] = pause
        for mark in stream.marks:
            if (mark.kind in ENDINGS or mark.kind is Kind.BEGINS) and mark.after < len(gaps):
                gaps[mark.after] = pause
        times = now + pause + np.cumsum(gaps)
        marks = [mark._replace(time=math.nan) for mark in stream.marks]
        timed.append(Timed(stream, times, steps, _with_times(marks, times, now + pause / 2)))
        now = float(times.max(initial=now + pause))
    return timed


def on_one_clock(streams: Sequence[Stream]) -> list[Timed]:
    """The streams with their own times, less any change of summer time."""
    changes: list[tuple[float, float]] = []  # the local time just before, and the jump
    timed = []
    for stream in sorted(streams, key=_first_time):
        times = np.frombuffer(stream.times).copy()
        steps = np.frombuffer(stream.steps, np.int64)
        shifts_s = np.zeros(len(times) + 1)  # for what comes after so many stamps
        if stream.clock is Clock.LOCAL:
            shifts_s += sum(jump_s for at, jump_s in changes if _first_time(stream) > at + jump_s)
            for place, jump_s in _jumps(times, steps):
                shifts_s[place + 1 :] += jump_s
                if all(abs(times[place] - at) > 2 * HOUR for at, _ in changes):
                    changes.append((float(times[place]), jump_s))
        times -= np.append(shifts_s[:1], shifts_s[1:-1])[: len(times)]
        marks = [_shifted(mark, times, shifts_s) for mark in stream.marks]
        marks = _with_times(marks, _filled(times), math.nan)
        known = np.isfinite(times)
        timed.append(Timed(stream, times[known], steps[known], marks))
    return timed


def _first_time(stream: Stream) -> float:
    times = (*stream.times[:100], *(mark.time for mark in stream.marks[:100]))
    return min(filter(math.isfinite, times), default=math.inf)


def _jumps(times: Floats, steps: Steps) -> list[tuple[int, float]]:
    """The stamps after which the clock was set an hour forward or back."""
    gaps_s = np.diff(times)
    known = np.isfinite(times)
    surplus_s = gaps_s - np.diff(steps) * typical_step_s(times[known], steps[known])
    back = (gaps_s < -NEAR_AN_HOUR_S) | (abs(surplus_s + HOUR) < NEAR_AN_HOUR_S)
    back &= gaps_s > -HOUR - NEAR_AN_HOUR_S
    forward = (abs(surplus_s - HOUR) < NEAR_AN_HOUR_S) & (np.diff(steps) > 0)
    return [
        (place, float(-HOUR if back[place] else HOUR))
        for place in np.flatnonzero(back | forward).tolist()
        if _is_a_night_of_change(times[place], times[place + 1])
    ]


def _is_a_night_of_change(*local_times: float) -> bool:
    moments = map(time.gmtime, local_times)
    return any(
        moment.tm_wday == SUNDAY and moment.tm_hour < 5 and moment.tm_mon in MONTHS_OF_CHANGE
        for moment in moments
    )


def _shifted(mark: Mark, times: Floats, shifts_s: Floats) -> Mark:
    """A mark in the very gap of a change takes the shift that keeps it nearest the last stamp."""
    if not mark.after:
        return mark._replace(time=mark.time - shifts_s[0])
    last_at = times[mark.after - 1]
    options = mark.time - shifts_s[mark.after - 1 : mark.after + 1]
    return mark._replace(time=float(min(options, key=lambda option: abs(option - last_at))))


def _filled(times: Floats) -> Floats:
    """`times`, with the last known one in place of each NaN."""
    latest = np.maximum.accumulate(np.where(np.isfinite(times), np.arange(len(times)), 0))
    filled: Floats = times[latest]
    return filled


def _with_times(marks: Sequence[Mark], times: Floats, start_at: float) -> list[Mark]:
    """Each mark at its own time or else just after what came before it, and in its own gap."""
    placed: list[Mark] = []
    for mark in marks:
        before_at = float(times[mark.after - 1]) if mark.after else start_at
        next_at = float(times[mark.after]) if mark.after < len(times) else math.inf
        at = mark.time
        if math.isnan(at):
            in_this_gap = placed and placed[-1].after == mark.after
            at = placed[-1].time if in_this_gap else before_at
        if math.isnan(at):
            at = next_at
        if 0 <= before_at - at <= 1:
            at = math.nextafter(before_at, math.inf)
        elif 0 <= at - next_at <= 1:
            at = math.nextafter(next_at, -math.inf)
        if math.isfinite(at):
            placed.append(mark._replace(time=at))
    return placed
