"""The calculator's start and deadline: read as `plan` reads them, and said back to the user."""

from collections.abc import Iterator
from datetime import time

from sim.advice.money.schedule import Schedule, dates_for
from sim.base.errors import InputError
from sim.base.messages import given_as, naming_keys
from sim.report.blocks.dates import with_length
from sim.scenario.schema.scenario import Scenario


def read(start: str | None, deadline: str | None, scenario: Scenario | None) -> Schedule:
    """The dates, held against the scenario if there is one.

    Raises InputError, whose source is "start" or "deadline".
    """
    if scenario and deadline is not None and not scenario.job.work:
        problem = "needs the job's work. Give `job.work`, or a model with its `workload.tokens`."
        raise InputError(naming_keys(problem), given_as("--deadline"))
    return dates_for([scenario] if scenario else [], start, deadline)


def in_words(schedule: Schedule) -> Iterator[str]:
    """The start and the deadline as they were understood, in one paragraph or none."""
    sentences = []
    if start := schedule.start:
        clock = f", {start:%H:%M %Z}".rstrip() if start.time() != time() else ""
        sentences.append(f"The forecast starts on {start.day} {start:%b %Y}{clock}.")
    if schedule.deadline_s is not None:
        sentences.append(f"The deadline is {with_length(schedule, schedule.deadline_s)}.")
    if sentences:
        yield " ".join(sentences)
