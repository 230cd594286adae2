"""A text log in pages of whole lines, and the lines on a page that tell of a step or a mark."""

import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, count
from operator import methodcaller
from string import ascii_letters, ascii_lowercase, ascii_uppercase
from typing import AnyStr, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.logs.clock import Floats, Steps
from sim.logs.formats.frameworks import FRAMEWORKS, MarkLine, StepLine
from sim.logs.formats.reasons import REASON_LINES
from sim.logs.formats.timestamps import Layout, layout_of
from sim.logs.steps import REASONS

LONGEST_LINE = 2**20  # characters; a longer one is read in parts
STAMP_WITHIN = 400  # characters from the start of its line
PATTERN_WITHIN = 2000  # and for the user's pattern, whose time may grow as the square of this
LINES_OF_OPENING = 2000
LONGEST_COLOUR = 30  # characters of its parameters
PREFIX = 24  # characters before the time of a line; a date that is further on is only mentioned

_COLOUR = re.compile(rf"\x1b\[[0-9;?]{{0,{LONGEST_COLOUR}}}+[A-Za-z]")
_IS_PARAMETER = np.isin(np.arange(256), list(b"0123456789;?"))
_IS_LETTER = np.isin(np.arange(256), list(ascii_letters.encode()))
_NULS = re.compile("\0+")
_NUMERALS = "0123456789.,"
_RANK = re.compile(r"\[rank ?(\d{1,7})\]", re.IGNORECASE)
_TO_SHAPE = bytes.maketrans(
    b"\r123456789" + ascii_uppercase.encode(), b"\n000000000" + ascii_lowercase.encode()
)
_TO_HEX = bytes.maketrans(b"0abcdef", b"aaaaaaa")
_ID = re.compile(rb"aaaaaaaa(?:a{4,}+|(?:-aaaa){3}-a{12})")  # 12 hex digits or more, or a UUID


class _Table:
    """Rows of marks, and the places of those that share each cue."""

    def __init__(self, rows: Sequence[MarkLine]) -> None:
        self.rows = rows
        self.ranks_by_cue: dict[str, list[int]] = defaultdict(list)
        for rank, row in enumerate(rows):
            self.ranks_by_cue[row.cue].append(rank)


_OF_FRAMEWORKS = [row for framework in FRAMEWORKS for row in framework.marks]
_REASONS = _Table([*(row for row in _OF_FRAMEWORKS if row.kind in REASONS), *REASON_LINES])
_PROGRESS = _Table([row for row in _OF_FRAMEWORKS if row.kind not in REASONS])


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
    """The step lines of a page. Only a progress bar has both `totals` and `elapsed_s`."""

    spans: Spans
    steps: Steps
    printed_s: Floats
    totals: Floats | None = None
    elapsed_s: Floats | None = None
    batches: Floats | None = None


class Said(NamedTuple):
    """A line that gives a mark."""

    start: int
    stamp_end: int
    row: MarkLine
    step: int | None
    seconds: float | None
    words: str  # that matched
    host: str | None
    rank: int | None


class Page:
    """Some whole lines. A place is the same in their `original` and in its `codes`.

    With every digit made 0, thousands of lines share one *shape*. Only the `outline`, which has
    each shape once, is searched, and numpy then reads the numbers of all the lines together.
    """

    def __init__(self, original: str) -> None:
        self._coloured = original
        encoded = _without_colours(original.encode("ascii", "replace"))
        self._plain = encoded.decode("ascii")
        self.codes = np.frombuffer(encoded, np.uint8)
        self._zeroed = encoded.translate(_TO_SHAPE)
        shapes, shape_of_line = _distinct(self._zeroed.split(b"\n"))
        crossed = _without_ids(b"\n".join(shapes)).decode("ascii")
        self._shapes, merged = _distinct(crossed.split("\n"))
        self._shape_of_line = merged[shape_of_line]
        self.outline = "\n".join(self._shapes)
        self._lengths = np.array([len(shape) + 1 for shape in self._shapes])
        self._shape_starts = np.cumsum(self._lengths) - self._lengths
        line_lengths = self._lengths[self._shape_of_line]
        self._line_starts = np.cumsum(line_lengths) - line_lengths
        ends = self._line_starts[1:] - 1
        self.newlines = ends[self.codes[ends] == ord("\n")]  # a bar's return starts no new line

    @cached_property
    def original(self) -> str:
        """Its text, without colours. Most pages never need it."""
        return _COLOUR.sub("", self._coloured)

    def spans(self, starts: Sequence[int], ends: Sequence[int]) -> Spans:
        """The stretches from `starts` to `ends`."""
        bounds = zip(starts, ends, strict=True)
        shapes, which = _distinct([self._zeroed[start:end][:STAMP_WITHIN] for start, end in bounds])
        layouts = [layout_of(shape.decode()) for shape in shapes]
        return Spans(np.array(starts, np.int64), layouts, which)

    def begins_in_a_time(self) -> bool:
        """Whether its first line is the end of one like the others, cut within its date."""
        first = self._shapes[0]
        wholes = [shape for shape in self._shapes[1:] if shape.endswith(first)]
        if not wholes or layout_of(first).start < 0:
            return False
        return layout_of(first).places[1::2] != layout_of(wholes[0]).places[1::2]

    def opening(self) -> Spans:
        """The first lines that begin with a time."""
        starts = self._line_starts[: LINES_OF_OPENING + 1].tolist()
        spans = self.spans(starts[:-1], [start - 1 for start in starts[1:]])
        places = spans.stamp_starts
        is_named = [self._plain.endswith("datetime: ", 0, end) for end in spans.starts + places]
        return spans.only((places >= 0) & ((places <= PREFIX) | is_named))

    def marks(self) -> list[Said]:
        """What its lines say besides steps. A line gives at most one reason and one other mark."""
        said = [*self._marks(_REASONS), *self._marks(_PROGRESS)]
        return sorted(said, key=lambda each: each.start)

    def _marks(self, table: _Table) -> list[Said]:
        """Of the rows that fit a line, the first is taken."""
        best: dict[int, tuple[int, re.Match[str]]] = {}
        for cue, ranks in table.ranks_by_cue.items():
            lines = list(_lines_with(cue, self.outline))
            if not lines:
                continue
            together = "\n".join([self.outline[start:end] for start, end in lines])
            ends = list(accumulate(end - start + 1 for start, end in lines))
            for rank in ranks:
                pattern = table.rows[rank].pattern
                for place in {bisect(ends, hit.start()) for hit in pattern.finditer(together)}:
                    start, end = lines[place]
                    match = pattern.search(self.outline, start, end)
                    if match and (start not in best or rank < best[start][0]):
                        best[start] = rank, match
        found = list(best.values())
        starts, which = self._lines_like(np.searchsorted(self._shape_starts, list(best)))
        return [
            self._said(start, table.rows[found[number][0]], found[number][1])
            for start, number in zip(starts.tolist(), which.tolist(), strict=True)
        ]

    def _said(self, start: int, row: MarkLine, match: re.Match[str]) -> Said:
        """The line at `start`, whose shape gave `match`."""
        shift = start - match.pos
        groups = {
            name: self._plain[match.start(name) + shift : match.end(name) + shift]
            for name, shape in match.groupdict().items()
            if shape
        }
        step, seconds = row.step, None
        if _is_a_count(groups.get("step")):
            step = int(groups["step"].replace(",", "")) + row.step_offset
        if "seconds" in groups:
            seconds = float(groups["seconds"]) * row.unit_s
        stamp_end = match.endpos if row.stamp_follows else match.start()
        words = self._plain[match.start() + shift : match.end() + shift].strip()
        rank = groups.get("rank")
        if row.cause and (prefix := _RANK.search(self._plain, start, match.start() + shift)):
            rank = rank or prefix[1]
        number = None if rank is None else int(rank)
        return Said(start, stamp_end + shift, row, step, seconds, words, groups.get("host"), number)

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
            name: _numbers(self.codes, bounds[:, 0][which] + shifts, np.diff(bounds)[:, 0][which])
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
            numbers.get("batch"),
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
        for line in self.original.replace("\r", "\n").split("\n"):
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
        end = max(text.rfind("\n"), text.rfind("\r")) + 1
        text, unfinished = text[:end], text[end:]
        if len(unfinished) > LONGEST_LINE:
            text, unfinished = text + _closed(unfinished), ""
        if text:
            yield Page(text)
    if unfinished:
        yield Page(_closed(unfinished))


def _closed(cut_text: str) -> str:
    return cut_text.rstrip(_NUMERALS) + "\r"


def _without_colours(encoded: bytes) -> bytes:
    """What `_COLOUR` would leave. All the codes are followed at once, a character at a time."""
    if b"\x1b" not in encoded:
        return encoded
    codes = np.frombuffer(encoded, np.uint8).copy()
    starts = np.flatnonzero(codes[:-1] == 0x1B)
    starts = starts[codes[starts + 1] == ord("[")]
    for length in range(3, LONGEST_COLOUR + 4):
        last = codes.take(starts + length - 1, mode="clip")
        codes[starts[_IS_LETTER[last], None] + np.arange(length)] = 0xFF  # which is not ASCII
        starts = starts[_IS_PARAMETER[last]]
        if not len(starts):
            break
    return codes.tobytes().replace(b"\xff", b"")


def _without_ids(zeroed: bytes) -> bytearray:
    """The text with each hexadecimal id crossed out, so that lines with one share a shape."""
    crossed = bytearray(zeroed)
    for match in _ID.finditer(zeroed.translate(_TO_HEX)):
        start, end = match.span()
        if not zeroed[start:end].isdigit():  # which may be a time
            crossed[start:end] = b"x" * (end - start)
    return crossed


def _distinct(texts: list[AnyStr]) -> tuple[list[AnyStr], Steps]:
    """The different `texts`, and the place of each text among them."""
    places: dict[AnyStr, int] = defaultdict(count().__next__)
    which = np.fromiter(map(places.__getitem__, texts), np.int64, len(texts))
    return list(places), which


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
    narrowest = widths.min() if len(widths) else 0
    for place in range(widths.max(initial=0)):
        characters = codes[place:].take(starts, mode="clip")
        if place >= narrowest:
            characters = characters * (place < widths)
        is_digit = (characters >= ord("0")) & (characters <= ord("9"))
        np.multiply(numbers, 10, out=numbers, where=is_digit)
        numbers += (characters - ord("0")) * is_digit
        np.multiply(divisors, 10, out=divisors, where=is_digit & is_past_the_point)
        if is_digit.all():
            continue
        is_past_the_point |= characters == ord(".")
        numbers[(characters | 32) == ord("k")] *= 1000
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
