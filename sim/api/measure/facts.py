"""What `measure` finds."""

from dataclasses import dataclass, field
from pathlib import Path

from sim.api.measure.self_check import SelfCheck
from sim.api.scenario_file import Setting
from sim.base.internal import INTERNAL
from sim.logs.rebuild.attempts import EndedBy
from sim.scenario.schema.scenario import Scenario


@dataclass(frozen=True)
class Attempt:
    """One start of the job. Times count from the start of the run's first step.

    One that died before its first step has no steps, and a log with no clock gives no times.
    """

    first_step: int | None  # that was logged
    last_step: int | None
    start_s: float | None
    end_s: float | None
    ended_by: EndedBy
    resumed_from: int | None = None
    down_s: float | None = None  # until the next attempt that trained
    is_outage: bool = False  # that downtime is in the goodput, and not in the restart cost


@dataclass(frozen=True)
class Observed:
    """How many observations a figure rests on, and the 10th and 90th percentiles of those."""

    count: int
    p10: float | None = None
    p90: float | None = None


@dataclass(frozen=True)
class Pauses:
    """The pauses of the healthy job that stand out from its steps, other than its saves."""

    count: int
    every_s: float | None
    median_s: float | None
    longest_s: float | None


@dataclass(frozen=True, repr=False)
class MeasureFacts:
    """A run, as its logs show it. What the log cannot show is None, and `unknown` says why."""

    files: dict[str, str]  # the framework or the format of each
    attempts: list[Attempt]
    wall_s: float | None
    goodput: float | None
    shares: dict[str, float] | None
    redone_steps: int
    log_every_steps: int  # so a few more steps were redone than any line shows
    step_time_s: float | None
    interval_steps: int | None
    stall_s: float | None
    persist_s: float | None
    restart_s: float | None  # the median downtime, without outages
    load_s: float | None
    time_limit_s: float | None
    pauses: Pauses | None
    observations: dict[str, Observed]  # by the name of the figure
    unknown: dict[str, str]  # by the name of the figure: why, and what to switch on
    faults: int
    planned_stops: dict[str, int]
    self_check: SelfCheck | None
    runs: int  # that the logs hold
    run: int  # the one measured, counting from 1
    scenario: Scenario | None  # with `gpus`
    warnings: list[str]
    settings: list[Setting] = field(metadata=INTERNAL, repr=False)  # those of `scenario`
    paths: list[str] = field(metadata=INTERNAL, repr=False)  # every file that was read
    progress: list[list[tuple[float, int]]] = field(metadata=INTERNAL, repr=False)  # by attempt
    folder: Path = field(default_factory=Path.cwd, metadata=INTERNAL, compare=False)  # of `paths`
