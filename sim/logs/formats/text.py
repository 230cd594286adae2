"""A text log as a stream. `formats` says what to look for, and `pages` finds it."""

import math
import re
from dataclasses import dataclass

import numpy as np

from sim.base.errors import InputError, quote
from sim.base.messages import Message, argument, given_as
from sim.logs.clock import Floats, Steps
from sim.logs.formats import frameworks
from sim.logs.formats.frameworks import DEEPSPEED, FRAMEWORKS, PLAIN, Framework, StepLine
from sim.logs.formats.pages import LINES_OF_OPENING, Page, Rows, Said, Spans, pages_of
from sim.logs.formats.recorder import Recorder
from sim.logs.formats.timestamps import Calendar, Layout
from sim.logs.steps import Clock, Kind, Stream
from sim.reading.source import Source

GROUPS = ("step", "time", "seconds")
BY_PATTERN = "your pattern"
LONGEST_SAMPLE = 400
PAGES_SAMPLED = 8
FEW_LINES = 3  # with a time and a step, which may be only settings or remarks

_STEP_LINES = [(framework, row) for framework in FRAMEWORKS for row in framework.steps]
_SIGNS = [sign for _, row in _STEP_LINES for sign in row.signs]
_NO_SPANS = Spans(np.zeros(0, np.int64), [], np.zeros(0, np.int64))
_LIKELY_WORDS = re.compile("loss|step|iter|update|batch|epoch", re.IGNORECASE)


def compile_pattern(text: str) -> re.Pattern[str]:
    """The user's expression for a step's line. Raises InputError if it cannot serve as one."""
    example = r"'update (?P<step>\d+)'"
    try:
        pattern = re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        problem = f"is not a regular expression ({error}). Write one like {example}."
        raise InputError(problem, given_as("--pattern")) from None
    if unknown := [name for name in pattern.groupindex if name not in GROUPS]:
        problem = f"has a group named {quote(unknown[0])}. Name only step, time and seconds."
        raise InputError(problem, given_as("--pattern"))
    if "step" not in pattern.groupindex:
        problem = f"has no group named step. Put one around the step's number, like {example}."
        raise InputError(problem, given_as("--pattern"))
    return pattern


def read(source: Source, pattern: re.Pattern[str] | None, day_first: bool | None = None) -> Stream:
    """The steps and the marks in `source`. With no step, the stream has a `sample_line`.

    `pattern` takes the place of the frameworks' step lines. Raises InputError if the file is past
    a limit, or if what the pattern calls a time is none.
    """
    reader = _Reader(source, pattern, day_first)
    for page in pages_of(source.raw_chunks()):
        reader.read(page)
    stream = reader.recorder.finished()
    stream.dates, stream.day_first = reader.calendar.dates, bool(reader.calendar.day_first)
    if not stream.steps:
        stream.framework = PLAIN.name
        stream.sample_line = reader.sample[0]
    return stream


@dataclass
class _Times:
    """The times of a page's lines."""

    opening: Floats
    marks: Floats
    steps: Floats
    lent: Floats


class _Reader:
    """Reads one file, page by page, by the best step line that it has shown so far."""

    def __init__(
        self, source: Source, pattern: re.Pattern[str] | None, day_first: bool | None
    ) -> None:
        self.pattern = pattern
        self.recorder = Recorder(source.name)
        self.calendar = Calendar(source.modified_at, day_first)
        self.sample = 0, ""  # a line's number and its text
        self.pages = 0
        self.lines = 0  # on the earlier pages
        self.batch = math.nan
        self.first_text = ""
        self.framework = PLAIN
        self.row: StepLine | None = None
        self.candidates = _STEP_LINES
        self.signs: set[str] = set()

    def read(self, page: Page) -> None:
        if not self.pages and page.begins_in_a_time():
            page = Page(page.original[len(page.original.splitlines()[0]) :])
        opening = _NO_SPANS if self.first_text else page.opening()
        self.first_text = self.first_text or page.original.lower()
        rows = self._by_pattern(page, self.pattern) if self.pattern else self._by_table(page)
        said = [each for each in page.marks() if self._applies(each)]
        lent = None
        if rows and not self.pattern and (rows.spans.stamp_starts < 0).any():
            lent = page.steps(DEEPSPEED.steps[0])
        marks = page.spans([each.start for each in said], [each.stamp_end for each in said])
        spans = [opening, marks, *(each.spans if each else _NO_SPANS for each in (rows, lent))]
        times = self._times(page, spans)

        self.recorder.opening_at += filter(math.isfinite, times.opening.tolist())
        if rows and lent:
            _borrow(rows, times.steps, lent, times.lent)
        if rows and rows.elapsed_s is None:
            self._note_the_job(rows)
        self._record(page, rows, said, times)
        self.pages += 1
        if not self.recorder.stream.steps and self.pages <= PAGES_SAMPLED:
            lines = page.original.split("\n")[:LINES_OF_OPENING]
            self.sample = _likeliest([self.sample, *enumerate(lines, self.lines + 1)])
        self.lines += len(page.newlines)

    def _by_pattern(self, page: Page, pattern: re.Pattern[str]) -> Rows | None:
        rows = page.steps_by(pattern)
        stream = self.recorder.stream
        stream.framework = BY_PATTERN
        if rows and rows.elapsed_s is not None and not stream.steps:
            if np.isnan(rows.elapsed_s).all():
                line = self.lines + 1 + int(page.newlines.searchsorted(rows.spans.starts[0]))
                problem = (
                    f"finds no time in its group time, on line {line} of {stream.source}. "
                    "Put it around all of one, like 2026-03-02 10:15:07, or leave it out."
                )
                raise InputError(problem, given_as("--pattern"))
            stream.clock = Clock.ELAPSED
        return rows

    def _by_table(self, page: Page) -> Rows | None:
        self.signs.update(sign for sign in _SIGNS if sign in page.outline)
        place, rows = self._best(page)
        if rows and self.candidates[place][1] is not self.row:
            self._adopt(place, page)
        return rows

    def _best(self, page: Page) -> tuple[int, Rows | None]:
        """The first candidate with lines on the page. A few loose ones yield to many of a later."""
        doubtful: tuple[int, Rows | None] = 0, None
        for place, (_, row) in enumerate(self.candidates):
            if row.signs and self.signs.isdisjoint(row.signs):
                continue
            rows = page.steps(row)
            if row is self.row:
                return place, rows
            if not rows:
                continue
            if len(rows.steps) > FEW_LINES or not (row.is_loose or doubtful[1]):
                return place, rows
            doubtful = doubtful if doubtful[1] else (place, rows)
        return doubtful

    def _adopt(self, place: int, page: Page) -> None:
        """Read the candidate at `place` from now on, and look only for better ones."""
        self.framework, self.row = self.candidates[place]
        self.candidates = [
            (framework, row)
            for framework, row in self.candidates[: place + 1]
            if framework is self.framework or _gives_way(self.framework, self.row)
        ]
        self.recorder.start_over(self.framework.name)
        settings = self.first_text + page.original.lower()
        stream = self.recorder.stream
        stream.interval_steps = frameworks.setting_in(settings, self.framework.interval)
        stream.total_steps = frameworks.setting_in(settings, self.framework.total)

    def _note_the_job(self, rows: Rows) -> None:
        """Note its total and its batch size. Raises InputError if two totals take turns."""
        stream = self.recorder.stream
        totals = np.zeros(0) if rows.totals is None else rows.totals[rows.totals > 0]
        if np.count_nonzero(np.diff(totals)) > max(FEW_LINES, len(totals) / 5):
            problem = Message(
                f"has the lines of two jobs in turn, one of {totals.min():,.0f} steps and one of "
                f"{totals.max():,.0f}. Give each its own file, or choose one's lines with ",
                argument("--pattern"),
                ".",
            )
            raise InputError(problem, stream.source)
        if len(totals):
            stream.total_steps = int(totals[-1])
        if rows.batches is not None:
            changes = abs(np.diff(rows.batches, prepend=self.batch)) > 0
            stream.batch_changes += rows.steps[changes].tolist()
            self.batch = rows.batches[-1]

    def _applies(self, said: Said) -> bool:
        """A framework that times its own saves is not contradicted by a loose 'saved'."""
        if said.row.kind not in (Kind.STALL_ENDS, Kind.USABLE) or said.row not in PLAIN.marks:
            return True
        return not _tells_of(self.framework, said.row.kind)

    def _times(self, page: Page, groups: list[Spans]) -> _Times:
        """The times of all the `groups` of spans, which the calendar reads in the page's order."""
        layouts: list[Layout] = []
        numbers = []
        for spans in groups:
            numbers.append(spans.which + len(layouts))
            layouts += spans.layouts
        starts = np.concatenate([spans.starts for spans in groups])
        order = np.argsort(starts, kind="stable")
        times, zoned = np.empty(len(starts)), np.empty(len(starts), bool)
        times[order], zoned[order] = self.calendar.read(
            page.codes, starts[order], layouts, np.concatenate(numbers)[order]
        )
        if self.calendar.correction_s:
            self.recorder.shift(self.calendar.correction_s)

        ends = np.cumsum([len(spans.starts) for spans in groups])[:-1]
        stream = self.recorder.stream
        if not stream.steps and stream.clock is not Clock.ELAPSED:
            of_steps = np.isfinite(times) & (np.arange(len(times)) >= ends[1])
            deciding = zoned[of_steps if of_steps.any() else np.isfinite(times)]
            if len(deciding):
                stream.clock = Clock.UNIX if deciding.mean() > 0.5 else Clock.LOCAL
        return _Times(*np.split(times, ends))

    def _record(self, page: Page, rows: Rows | None, said: list[Said], times: _Times) -> None:
        """Pass on the steps and the marks, in the order of their lines."""
        starts = (rows.spans if rows else _NO_SPANS).starts
        mark_starts = [each.start for each in said]
        befores: Steps = np.searchsorted(starts, mark_starts, "left")
        afters: Steps = np.searchsorted(starts, mark_starts, "right")
        if not (self.row and self.row.is_loose):
            befores = afters  # the mark is glued to a step's line, and does not merely name a step
        first = 0
        for each, time, before, after in zip(said, times.marks, befores, afters, strict=True):
            self._record_steps(rows, times.steps, slice(first, before))
            line = self.lines + 1 + int(page.newlines.searchsorted(each.start))
            self.recorder.add_mark(each, float(time), line)
            first = after
        self._record_steps(rows, times.steps, slice(first, len(starts)))

    def _record_steps(self, rows: Rows | None, times: Floats, part: slice) -> None:
        if not rows or part.start >= part.stop:
            return
        steps = rows.steps[part]
        if rows.totals is not None and rows.elapsed_s is not None:
            self.recorder.add_bars(times[part], steps, rows.totals[part], rows.elapsed_s[part])
        elif rows.elapsed_s is not None and self.recorder.stream.clock is Clock.ELAPSED:
            self.recorder.add_steps(rows.elapsed_s[part], steps, rows.printed_s[part])
        else:
            self.recorder.add_steps(times[part], steps, rows.printed_s[part])


def _gives_way(framework: Framework, row: StepLine) -> bool:
    """Whether another framework's lines may yet be better: a bar can be that of a download."""
    return not framework.is_host or bool(row.signs)


def _tells_of(framework: Framework, kind: Kind) -> bool:
    return framework.is_host and any(row.kind is kind for row in framework.marks)


def _borrow(rows: Rows, times: Floats, lent: Rows, lent_times: Floats) -> None:
    """Give each step with no time that of the nearest `lent` line, if that is of the same step."""
    following = np.searchsorted(lent.spans.starts, rows.spans.starts)
    for nearest in (following - 1, following):
        places = nearest.clip(0, len(lent.steps) - 1)
        borrows = np.isnan(times) & (lent.steps[places] == rows.steps)
        times[borrows] = lent_times[places[borrows]]


def _likeliest(lines: list[tuple[int, str]]) -> tuple[int, str]:
    """The numbered line that most looks as if it told of a step: one of an often repeated kind."""
    by_shape: dict[str, dict[str, int]] = {}
    for number, whole in lines:
        if line := whole[:LONGEST_SAMPLE].strip():
            by_shape.setdefault(re.sub(r"[\d ]+", "0", line), {}).setdefault(line, number)

    def promise(alike: dict[str, int]) -> tuple[bool, bool, int]:
        first = next(iter(alike))
        return any(map(str.isdigit, first)), bool(_LIKELY_WORDS.search(first)), len(alike)

    line, number = next(iter(max(by_shape.values(), key=promise, default={"": 0}).items()))
    return number, line
