"""What the rules read and change. Times are seconds on the run's wall clock."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

# Phases. Detection and attribution are one phase, as nothing can happen between them.
TRAINING, INVESTIGATING, RESTARTING = range(3)
# How a stretch of training ends, if no fault comes first.
FINISHES, RELAPSES, CRIES_WOLF = range(3)


@dataclass(frozen=True, slots=True)
class Model:
    """The constants of a job."""

    nodes: int
    mtbf_s: float  # of the whole job
    slice_s: float  # work between checkpoints
    stall_s: float
    persist_s: float
    detection_s: float
    attribution_s: float
    accuracy: float
    relapse_s: float
    false_alarm_every_s: float  # infinite for none
    restart_s: float
    duration_s: float  # one of these two is infinite
    work_s: float
    patience: int  # setbacks in a row after which a run gives up
    replays: bool  # faults come from a trace


@dataclass(slots=True)
class Job:
    """The changing state of one run. Every field is set by `rules.start`."""

    key: int = 0
    end: float = math.inf  # nothing happens at or after this time
    phase: int = TRAINING
    since: float = 0.0  # when the phase began
    due: float = 0.0  # when it ends, if no fault comes first
    outcome: int = FINISHES
    detection_s: float = 0.0  # of the open interruption
    account: int = 0  # where in the tally its costs go
    next_fault: float = 0.0
    faults: int = 0
    attempt: int = 0  # diagnoses since the last fault
    work: float = 0.0  # done and not lost so far
    kept: int = 0  # the checkpoint that a restart resumes from, counted in slices of work
    furthest: int = 0  # the largest `kept` so far
    setbacks: int = 0  # faults and alarms since `furthest` rose
    bad: int = 0  # bad nodes in the job


@dataclass(slots=True)
class Stores:
    """The tables of one run. Those indexed by node are sparse, so that a run's set-up is free of the job's size."""

    tally: Any  # laid out in `ledger`
    fault_time: Sequence[float] = ()  # a trace's columns
    fault_node: Sequence[int] = ()
    marks: Any = field(default_factory=lambda: defaultdict(int))  # by node: see `nodes`
    bad_nodes: Any = field(default_factory=dict)  # oldest first
