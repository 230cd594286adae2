"""When a job starts and when it is due, from dates or from lengths of time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from dateutil import parser

from sim.base.errors import InputError, quote, read
from sim.base.messages import Message, either, given_as
from sim.base.units import parse_duration
from sim.scenario.loading.python_values import plain
from sim.scenario.schema.scenario import Scenario

When = str | date | timedelta  # a datetime is a date too

_LONGEST_DATE = 60
_EXAMPLE = "Write a date like 2027-03-31, or a length like 60d."
_MEANT_AS_A_LENGTH = re.compile(r"-?\d+([.,:]\d+)?( ?months?|[a-z]*)", re.IGNORECASE)
_TWO_DEFAULTS = (datetime(2000, 1, 1), datetime(2001, 2, 2))  # a part that is left out differs


@dataclass(frozen=True)
class Schedule:
    """`start` is None unless it, or a date, was given."""

    start: datetime | None = None
    deadline_s: float | None = None

    def at(self, seconds: float | None) -> datetime | None:
        """The moment so long after the start, if the calendar has it."""
        if self.start is None or seconds is None:
            return None
        try:
            return self.start + timedelta(seconds=seconds)
        except OverflowError:
            return None


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time())


def _parse_date(text: str) -> datetime:
    year_first = bool(re.match(r"\d{4}", text))
    try:
        readings: set[datetime] = {
            parser.parse(
                text, default=default, dayfirst=day_first and not year_first, ignoretz=True
            )
            for default in _TWO_DEFAULTS
            for day_first in (True, False)
        }
    except (ValueError, OverflowError):
        raise ValueError(f"{quote(text)} is no date and no length. {_EXAMPLE}") from None
    if len(readings) > 1:
        problem = "lacks a year or a day, or could have the day or the month first"
        raise ValueError(f"{quote(text)} {problem}. {_EXAMPLE}")
    return readings.pop()


def _parse(value: When) -> datetime | float:
    """A moment, without any time zone, or else a length in seconds."""
    value = plain(value)
    if value != value:  # NaN, or pandas's NaT, which passes for a datetime
        raise ValueError(f"{quote(value)} is no date and no length. {_EXAMPLE}")
    if isinstance(value, datetime):
        return value.replace(tzinfo=None)
    if isinstance(value, date):
        return _midnight(value)
    text = str(value).strip()
    if text.lower() == "today":
        return _midnight(date.today())
    try:
        return parse_duration(value)
    except ValueError:
        if len(text) > _LONGEST_DATE or _MEANT_AS_A_LENGTH.fullmatch(text):
            raise
    return _parse_date(text)


def schedule(start: When | None, deadline: When | None) -> Schedule:
    """A start's length counts from today, and a deadline's from the start.

    A date without a time is its first moment. Raises InputError for a bad value.
    """
    begins = None if start is None else read(_parse, start, given_as("--start"))
    due = None if deadline is None else read(_parse, deadline, given_as("--deadline"))
    today = _midnight(date.today())
    if isinstance(begins, float):
        begins = Schedule(today).at(begins)
        if not begins:
            raise InputError(f"is past the calendar's end. {_EXAMPLE}", given_as("--start"))
    assert not isinstance(begins, float)
    if not isinstance(due, datetime):
        return Schedule(begins, due)
    begins = begins or today
    if due <= begins:
        problem = f"is not after the start, {begins:%Y-%m-%d}. Give a later date, or another start."
        raise InputError(problem, given_as("--deadline"))
    return Schedule(begins, (due - begins).total_seconds())


def dates_for(scenarios: Sequence[Scenario], start: When | None, deadline: When | None) -> Schedule:
    """Raises InputError for a bad date, or for a deadline on a job that has no work to finish."""
    dates = schedule(start, deadline)
    for scenario in scenarios:
        if deadline is not None and not scenario.job.work:
            problem = Message(
                f"needs the job's work, which {scenario.name} does not give. ",
                "Add a workload, or job.work, like ",
                either("--set job.work=45d", 'sim.load(scenario, {"job.work": "45d"})'),
                ".",
            )
            raise InputError(problem, given_as("--deadline"))
    return dates
