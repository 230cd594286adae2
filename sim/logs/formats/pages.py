"""A text log in pages of whole lines, and the lines on a page that tell of a step or a mark."""

import math
import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from operator import methodcaller
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.logs.clock import Floats, Steps
from sim.logs.formats.frameworks import FRAMEWORKS, LAUNCHERS, MarkLine, StepLine
from sim.logs.formats.timestamps import Layout, layout_of

LONGEST_LINE = 2**20  # characters; a longer one is read in parts
STAMP_WITHIN = 400  # characters from the start of its line
PATTERN_WITHIN = 2000  # and for the user's pattern, whose time may grow as the square of this
LINES_OF_OPENING = 2000
PREFIX = 24  # characters before the time of a line; a date that is further on is only mentioned

_COLOUR = re.compile(r"\x1b\[[\d;?]{0,30}+[A-Za-z]")
_NULS = re.compile("\0+")
_NUMERALS = "0123456789.,"
_TO_SHAPE = bytes.maketrans(b"123456789", b"000000000")
_TO_HEX = bytes.maketrans(b"0abcdef", b"aaaaaaa")
_ID = re.compile(rb"aaaaaaaa(?:a{4,}+|(?:-aaaa){3}-a{12})")  # 12 hex digits or more, or a UUID
_MARK_LINES = [*LAUNCHERS, *(row for framework in FRAMEWORKS for row in framework.marks)]
_RANKS_BY_CUE = {
    cue: [rank for rank, row in enumerate(_MARK_LINES) if row.cue == cue]
    for cue in dict.fromkeys(row.cue for row in _MARK_LINES)
}


class Spans(NamedTuple):
    """Stretches of a page that may each hold a time. `which` gives each one's layout."""

    starts: Steps
    layouts: list[Layout]
    which: Steps

    @property
    def stamp_starts(self) -> Steps:
        """How far into each its time begins, or -1."""
        return np.array([layout.start for layout in self.layouts], np.int64)[self.which]

    def only(self, kept: NDArray[np.bool_]) -> "Spans":
        """Those that `kept` picks."""
        return Spans(self.starts[kept], self.layouts, self.which[kept])


@dataclass
class Rows:
    """The step lines of a page. `totals` and `elapsed_s` are those of a progress bar."""

    spans: Spans
    steps: Steps
    printed_s: Floats
    totals: Floats | None = None
    elapsed_s: Floats | None = None


class Said(NamedTuple):
    """A line that gives a mark."""

    start: int
    stamp_end: int
    row: MarkLine
    step: int | None
    seconds: float | None


class Page:
    """Some whole lines. A place is the same in their `original` and in its lower-case `text`.

    With every digit made 0, thousands of lines share one *shape*. Only the `outline`, which has
    each shape once, is searched, and numpy then reads the numbers of all the lines together.
    """

    def __init__(self, original: str) -> None:
        self.original = _COLOUR.sub("", original) if "\x1b" in original else original
        lowered = self.original.encode("ascii", "replace").lower()
        self.text = lowered.decode("ascii")
        self.codes = np.frombuffer(lowered, np.uint8)
        self._zeroed = _without_ids(lowered.translate(_TO_SHAPE)).decode("ascii")
        self._shapes, self._shape_of_line = _distinct(self._zeroed.split("\n"))
        self.outline = "\n".join(self._shapes)
        self._lengths = np.array([len(shape) + 1 for shape in self._shapes])
        self._shape_starts = np.cumsum(self._lengths) - self._lengths
        line_lengths = self._lengths[self._shape_of_line]
        self._line_starts = np.cumsum(line_lengths) - line_lengths

    def spans(self, starts: Sequence[int], ends: Sequence[int]) -> Spans:
        """The stretches from `starts` to `ends`."""
        bounds = zip(starts, ends, strict=True)
        shapes, which = _distinct([self._zeroed[start:end][:STAMP_WITHIN] for start, end in bounds])
        return Spans(np.array(starts, np.int64), list(map(layout_of, shapes)), which)

    def opening(self) -> Spans:
        """The first lines that begin with a time."""
        starts = self._line_starts[: LINES_OF_OPENING + 1].tolist()
        spans = self.spans(starts[:-1], [start - 1 for start in starts[1:]])
        places = spans.stamp_starts
        is_named = [self.text.endswith("datetime: ", 0, end) for end in spans.starts + places]
        return spans.only((places >= 0) & ((places <= PREFIX) | is_named))

    def marks(self) -> list[Said]:
        """What its lines say besides steps. Of the rows that fit a line, the first is taken."""
        best: dict[int, tuple[int, re.Match[str]]] = {}
        for cue, ranks in _RANKS_BY_CUE.items():
            lines = list(_lines_with(cue, self.outline))
            together = "\n".join([self.outline[start:end] for start, end in lines])
            ends = list(accumulate(end - start + 1 for start, end in lines))
            for rank in ranks:
                pattern = _MARK_LINES[rank].pattern
                for place in {bisect(ends, hit.start()) for hit in pattern.finditer(together)}:
                    start, end = lines[place]
                    match = pattern.search(self.outline, start, end)
                    if match and (start not in best or rank < best[start][0]):
                        best[start] = rank, match
        found = list(best.values())
        starts, which = self._lines_like(np.searchsorted(self._shape_starts, list(best)))
        return [
            self._said(start, _MARK_LINES[found[number][0]], found[number][1])
            for start, number in zip(starts.tolist(), which.tolist(), strict=True)
        ]

    def _said(self, start: int, row: MarkLine, match: re.Match[str]) -> Said:
        """The line at `start`, whose shape gave `match`."""
        shift = start - match.pos
        groups = {
            name: self.text[match.start(name) + shift : match.end(name) + shift]
            for name, shape in match.groupdict().items()
            if shape
        }
        step, seconds = row.step, None
        if _is_a_count(groups.get("step")):
            step = int(groups["step"].replace(",", "")) + row.step_offset
        if "seconds" in groups:
            seconds = float(groups["seconds"]) * row.unit_s
        stamp_end = match.endpos if row.stamp_follows else match.start()
        return Said(start, stamp_end + shift, row, step, seconds)

    def _lines_like(self, shapes: Steps) -> tuple[Steps, Steps]:
        """The start of each line with one of these shapes, and that one's place among them."""
        places = np.full(len(self._shapes), -1)
        places[shapes] = np.arange(len(shapes))
        which = places[self._shape_of_line]
        return self._line_starts[which >= 0], which[which >= 0]

    def steps(self, row: StepLine) -> Rows | None:
        """The lines that fit `row`, if there are any."""
        matches = list(row.pattern.finditer(self.outline)) if row.cue in self.outline else []
        if not matches:
            return None
        places = {name: _places(matches, name) for name in row.pattern.groupindex}
        shapes = np.searchsorted(self._shape_starts, places["step"][:, 0], "right") - 1
        firsts = self._shape_starts[shapes]
        heads, head_of = self._stretches(firsts, places["step"][:, 0])
        fits = np.array([not (row.unless and row.unless.search(head)) for head in heads])[head_of]
        spans = Spans(firsts, list(map(layout_of, heads)), head_of)
        if row.needs_stamp:
            if (spans.stamp_starts[fits] < 0).all():  # it may follow the step, as in JSON
                wholes, whole_of = self._stretches(firsts, firsts + self._lengths[shapes] - 1)
                spans = Spans(firsts, list(map(layout_of, wholes)), whole_of)
            fits &= spans.stamp_starts >= 0

        starts, which = self._lines_like(shapes)
        starts, which = starts[fits[which]], which[fits[which]]
        shifts = starts - firsts[which]
        numbers = {
            name: _numbers(self.codes, bounds[which, 0] + shifts, np.diff(bounds)[which, 0])
            for name, bounds in places.items()
        }
        counts = numbers["step"] >= row.first_step
        if not counts.any():
            return None
        numbers = {name: values[counts] for name, values in numbers.items()}
        return Rows(
            Spans(starts, spans.layouts, spans.which[which]).only(counts),
            numbers["step"].astype(np.int64),
            numbers.get("seconds", np.full(counts.sum(), math.nan)) * row.unit_s,
            numbers.get("total"),
            numbers.get("elapsed"),
        )

    def _stretches(self, starts: Steps, ends: Steps) -> tuple[list[str], Steps]:
        """The different texts between these places of the outline, and which one each has."""
        bounds = zip(starts.tolist(), np.minimum(ends, starts + STAMP_WITHIN).tolist(), strict=True)
        return _distinct([self.outline[start:end] for start, end in bounds])

    def steps_by(self, pattern: re.Pattern[str]) -> Rows | None:
        """The lines that fit the user's pattern, if any do. A plain small `time` is elapsed."""
        matches, starts, ends = [], [], []
        has_time = "time" in pattern.groupindex
        line_start = 0
        for line in self.original.split("\n"):
            match = pattern.search(line[:PATTERN_WITHIN])
            if match and _is_a_count(match["step"]):
                first, last = match.span("time") if has_time else (0, len(line))
                matches.append(match)
                starts.append(line_start + max(first, 0))
                ends.append(line_start + max(last, 0))
            line_start += len(line) + 1
        if not matches:
            return None
        steps = np.array([int(match["step"].replace(",", "")) for match in matches])
        rows = Rows(self.spans(starts, ends), steps, _lengths_s(matches))
        if has_time and (rows.spans.stamp_starts < 0).all():
            rows.elapsed_s = np.array([_elapsed_s(match["time"] or "") for match in matches])
        return rows


def pages_of(chunks: Iterable[str]) -> Iterator[Page]:
    """The text in pages that end with a newline. A number that a cut may have split is left out."""
    unfinished = ""
    for chunk in chunks:
        text = unfinished + chunk
        if "\0" in text:  # what a machine that died leaves in place of the last writes
            *cut, rest = _NULS.split(text)
            text = "".join(map(_closed, cut)) + rest
        end = text.rfind("\n") + 1
        text, unfinished = text[:end], text[end:]
        if len(unfinished) > LONGEST_LINE:
            text, unfinished = text + _closed(unfinished), ""
        if text:
            yield Page(text)
    if unfinished:
        yield Page(_closed(unfinished))


def _closed(cut_text: str) -> str:
    return cut_text.rstrip(_NUMERALS) + "\n"


def _without_ids(zeroed: bytes) -> bytearray:
    """The text with each hexadecimal id crossed out, so that lines with one share a shape."""
    crossed = bytearray(zeroed)
    for match in _ID.finditer(zeroed.translate(_TO_HEX)):
        start, end = match.span()
        if not zeroed[start:end].isdigit():  # which may be a time
            crossed[start:end] = b"x" * (end - start)
    return crossed


def _distinct(texts: list[str]) -> tuple[list[str], Steps]:
    """The different `texts`, and the place of each text among them."""
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    return list(places), np.fromiter(map(places.get, texts), np.int64, len(texts))


def _lines_with(cue: str, text: str) -> Iterator[tuple[int, int]]:
    """The start and the end of each line that holds `cue`."""
    place = text.find(cue)
    while place >= 0:
        end = text.find("\n", place)
        end = len(text) if end < 0 else end
        yield text.rfind("\n", 0, place) + 1, end
        place = text.find(cue, end)


def _places(matches: Sequence[re.Match[str]], group: str) -> Steps:
    """A row for each match, with the start and the end of its `group`."""
    bounds = chain.from_iterable(map(methodcaller("span", group), matches))
    return np.fromiter(bounds, np.int64, 2 * len(matches)).reshape(-1, 2)


def _numbers(codes: NDArray[np.uint8], starts: Steps, widths: Steps) -> Floats:
    """Numbers like 1,200, 4.5, 1.25k and 13:20, the last in seconds. One of no width is NaN."""
    numbers, earlier_s = np.zeros(len(starts)), np.zeros(len(starts))
    divisors = np.ones(len(starts))
    is_past_the_point = np.zeros(len(starts), bool)
    for place in range(widths.max(initial=0)):
        characters = np.where(place < widths, codes.take(starts + place, mode="clip"), 0)
        is_digit = (characters >= ord("0")) & (characters <= ord("9"))
        numbers = np.where(is_digit, numbers * 10 + (characters - ord("0")), numbers)
        divisors[is_digit & is_past_the_point] *= 10
        is_past_the_point |= characters == ord(".")
        numbers[characters == ord("k")] *= 1000
        is_colon = characters == ord(":")
        earlier_s[is_colon] = 60 * (earlier_s[is_colon] + numbers[is_colon])
        numbers[is_colon] = 0
    return np.where(widths > 0, earlier_s + numbers / divisors, math.nan)


def _is_a_count(text: str | None) -> bool:
    digits = (text or "").replace(",", "").strip()
    return digits.isdecimal() and len(digits) <= 15


def _lengths_s(matches: Sequence[re.Match[str]]) -> Floats:
    if "seconds" not in matches[0].re.groupindex:
        return np.full(len(matches), math.nan)
    return np.array([_number(match["seconds"] or "") for match in matches])


def _number(text: str) -> float:
    """A length of time, or NaN if `text` is none."""
    try:
        number = float(text)
    except ValueError:
        return math.nan
    return number if 0 <= number < 1e9 else math.nan


def _elapsed_s(text: str) -> float:
    """The seconds in 12.5, 13:20 or 1:13:20."""
    seconds = 0.0
    for part in text.split(":"):
        seconds = 60 * seconds + _number(part)
    return seconds
