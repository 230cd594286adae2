"""The scenario: every key, its default and its meaning. Times are seconds once loaded."""

import math
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    Field,
    PrivateAttr,
    WithJsonSchema,
)

from sim.base.errors import quote
from sim.scenario.schema.history import History
from sim.scenario.schema.sections import Lognormal, RepairTime, Section, VaryingTime
from sim.scenario.schema.values import (
    Chance,
    Count,
    Currency,
    Duration,
    Flag,
    Framework,
    GpuMtbf,
    Interval,
    LossOfSpeed,
    Need,
    Period,
    Price,
    Probability,
    Shape,
    Size,
    Span,
    Start,
    Steps,
    Text,
    Weight,
    Work,
    read_as,
)
from sim.scenario.schema.workload import Derived, Storage, Workload

FORMAT = 1


def _parse_format(value: Any) -> int:
    if str(value) != str(FORMAT):
        raise ValueError(
            f"{quote(value)} is not a format that this version reads. Write {FORMAT}, or upgrade."
        )
    return FORMAT


class Cluster(Section):
    """The job's hardware, and its spares."""

    gpus: Size
    """GPUs in the job."""
    gpus_per_node: Size = 8
    """GPUs in a node, the unit that fails and is drained."""
    spare_nodes: Count | None = None
    """The size of the spare pool. Default: unlimited. A number needs `repair_time`."""
    repair_time: RepairTime | None = None
    """Time until a drained node joins the pool: a time, or a `median` and a `p90`."""
    gpu_hour_price: Price | None = None
    """The price of a GPU-hour, in any currency. Spares are paid for too."""
    currency: Currency | None = None
    """The price's currency, like EUR or $. It names sums, and converts none."""


class Observed(Section):
    """A failure rate, as a count of failures in an exposure."""

    failures: Count
    """Failures seen."""
    gpus: Size | None = None
    """GPUs watched; goes with `over`."""
    over: Span | None = None
    """How long they were watched."""
    gpu_time: Span | None = None
    """Total exposure, in place of `gpus` and `over`."""


class TraceFile(Section):
    """Recorded faults, and how to replay them."""

    file: Text
    """A fault trace, relative to the scenario file."""
    nodes: Size | None = None
    """Nodes in the traced fleet, with those that never failed. Default: the job's."""
    over: Span | None = None
    """How long the fleet was watched. Default: up to the trace's last event."""
    start: Start = "recorded"
    """Where in the trace a run starts: `recorded`, or `random`.

    A job of another size always starts at random.
    """
    keep: Chance = 1.0
    """The share of its faults to keep, picked at random in each run."""


class FaultClass(Section):
    """One kind of fault."""

    weight: Weight = 1.0
    """How common it is, relative to the other classes."""
    detection: VaryingTime | None = None
    """Time until it is noticed: a time, or a `median` and a `p90`. Default: `detection.timeout`."""
    accuracy: Chance | None = None
    """Chance of a right diagnosis. Default: `attribution.accuracy`."""
    blast_nodes: Size = 1
    """The size of the aligned block of nodes that one fault hits."""
    needs: Need = "replace_node"
    """The lightest cure. Only `replace_node` makes nodes bad."""
    slowdown: LossOfSpeed | None = None
    """Makes it a straggler: the share of its speed that the job loses until it is noticed."""
    corrupts: Flag | None = None
    """Makes it a silent corruption: once it is noticed, all work since it struck is void."""

    @property
    def is_silent(self) -> bool:
        """Whether the job goes on until the fault is noticed."""
        return bool(self.slowdown or self.corrupts)


class Failures(Section):
    """How often faults come, given in one of four ways, and of what kinds they are."""

    gpu_mtbf: GpuMtbf | None = None
    """Mean time between failures of one GPU, or a preset like `llama3`."""
    job_mtbf: Span | None = None
    """Mean time between failures of the whole job, at this size."""
    observed: Observed | None = None
    """A count of failures and the exposure that gave it."""
    trace: TraceFile | None = None
    """Recorded faults to replay."""
    weibull_shape: Shape | None = None
    """The shape of the gaps between the job's faults. Below 1 they come in bursts."""
    classes: dict[str, FaultClass] | None = None
    """Kinds of fault, by name."""


class Pauses(Lognormal):
    """The pauses of a healthy job: how long they are, and how often they come."""

    every: Span
    """Mean time between the pauses of a healthy job."""


class Detection(Section):
    """How a fault is noticed, and how often one is seen where there is none."""

    timeout: Duration = 0.0
    """Time from a fault until it is noticed (MTTD)."""
    false_alarm_every: Span | None = None
    """Mean time between false alarms, while the job trains or stalls."""
    pauses: Pauses | None = None
    """Healthy pauses. Each one longer than the timeout is a false alarm."""

    @property
    def false_alarm_rate(self) -> float:
        """False alarms per second of training."""
        rate = 0.0
        if self.pauses:
            rate += self.pauses.chance_above(self.timeout) / self.pauses.every
        if self.false_alarm_every:
            rate += 1 / self.false_alarm_every
        return rate


class Attribution(Section):
    """How the node at fault is found."""

    time: Duration = 0.0
    """Time to decide which node is at fault."""
    accuracy: Chance = 1.0
    """Chance that the diagnosis is right."""
    relapse: Duration = 0.0
    """Mean time until a bad node that stayed in the job stops it again."""


class Restart(Section):
    """The parts of a full restart."""

    reschedule: Duration = 0.0
    """Time to get the nodes allocated again."""
    init: Duration = 0.0
    """Time to start the processes and communicators."""
    load: Duration = 0.0
    """Time to load a checkpoint from storage."""

    @property
    def total_s(self) -> float:
        """The time of a full restart."""
        return self.reschedule + self.init + self.load


class Rung(Section):
    """One way to recover that is lighter than a full restart."""

    time: Duration = 0.0
    """Time that it takes, without the load of a checkpoint."""
    success: Probability = 1.0
    """Chance that it works. If not, the next rung is tried."""


class DropReplica(Rung):
    """An elastic job's rung: take out the data-parallel replica that was hit, and go on."""

    gpus: Size
    """GPUs in one replica."""
    back_after: Duration = 0.0
    """Time from the start of the rung until the replica is back."""
    overhead: LossOfSpeed = 0.0
    """The share of its speed that the job always loses, for being elastic."""
    reloads: Flag = False
    """Whether the job restarts smaller from a checkpoint, as in torchrun, and not as in torchft."""


class Recovery(Section):
    """The rungs to try before a full restart, lightest first."""

    in_process: Rung | None = None
    """Restart inside the running processes."""
    replace_node: Rung | None = None
    """Swap nodes, and keep the rest of the job up."""
    drop_replica: DropReplica | None = None
    """Go on without the replica that was hit, in place of `replace_node`."""


class Scheduler(Section):
    """The allocations that the job runs in, and the queue between them."""

    time_limit: Span | None = None
    """The longest that an allocation lasts."""
    preempt_every: Span | None = None
    """Mean time from an allocation's start until the whole job is preempted."""
    notice: Duration = 0.0
    """Warning of the time limit. If it covers the stall and the write, the job saves and stops."""
    preempt_notice: Duration | None = None
    """Warning of a preemption. Default: `notice`."""
    queue_wait: VaryingTime = 0.0
    """The wait for an allocation, before each full restart: a time, or a `median` and a `p90`."""

    @property
    def preempt_notice_s(self) -> float:
        """The warning of a preemption, given or not."""
        return self.notice if self.preempt_notice is None else self.preempt_notice


class Memory(Section):
    """Checkpoints in the nodes' memory."""

    interval: Period
    """Work between memory checkpoints: a time, or `10 steps`."""
    stall: Duration = 0.0
    """Time that training stops for each."""
    load: Duration = 0.0
    """Time to restore from a peer's memory."""
    replicas: Size = 2
    """Nodes in each aligned group that hold each other's copies."""


class Checkpoint(Section):
    """How often work is saved, and what that costs."""

    interval: Interval = "optimal"
    """Work between checkpoints, without the stall.

    A time, `500 steps`, `optimal`, `young` or `daly`.
    """
    stall: Duration
    """Time that training stops for each checkpoint."""
    persist: Duration = 0.0
    """The background write: time from the end of the stall until the checkpoint is usable."""
    memory: Memory | None = None
    """A second, quicker tier of checkpoints, in the nodes' memory."""

    def fits_in(self, notice_s: float) -> bool:
        """Whether a notice this long counts: a last checkpoint fits in it, to a microsecond."""
        return notice_s > 0 and notice_s >= self.stall + self.persist - 1e-6


class Job(Section):
    """When the job ends, and how long its steps are."""

    duration: Span | None = None
    """Wall time to simulate. Default: 30d, or the trace's length."""
    work: Work | None = None
    """Useful time that the job needs, or `650_000 steps`, in place of `duration`."""
    step_time: Span | None = None
    """Time of one training step."""
    framework: Framework | None = None
    """The framework whose settings `plan` shows."""


class Simulation(Section):
    """How many runs to make, and from which seed."""

    runs: Size = 200
    """Number of runs."""
    seed: Count = 0
    """The seed, which fixes the result."""
    precision: Chance | None = None
    """Add runs until the half-width of the 95% interval is this small.

    0.01% is 0.01 points of goodput.
    """
    give_up_after: Size = 1000
    """With `job.work`, a run stops unfinished after this many faults, alarms and stops in a row.

    The count starts again whenever new work is kept.
    """


class Scenario(Section):
    """A training job, its cluster and its recovery. Make one with `sim.load`."""

    format: Annotated[int, read_as(_parse_format), WithJsonSchema({"const": FORMAT})] = FORMAT
    """The version of this file format."""
    description: Text = ""
    """Free text."""
    cluster: Cluster
    failures: Failures
    detection: Detection = Field(default_factory=Detection)
    attribution: Attribution = Field(default_factory=Attribution)
    restart: Restart = Field(default_factory=Restart)
    recovery: Recovery = Field(default_factory=Recovery)
    scheduler: Scheduler | None = None
    workload: Workload | None = None
    storage: Storage | None = None
    checkpoint: Checkpoint
    job: Job = Field(default_factory=Job)
    simulation: Simulation = Field(default_factory=Simulation)

    _history: History = PrivateAttr(History())
    _name: str = PrivateAttr("scenario")
    _files: tuple[Path, ...] = PrivateAttr(())
    _derived: Derived | None = PrivateAttr(None)
    _work_steps: int | None = PrivateAttr(None)

    def __repr__(self) -> str:
        return f"<Scenario {quote(self.name)} on {self.cluster.gpus:,} GPUs; to_dict() has it all>"

    __str__ = __repr__

    @property
    def history(self) -> History:
        """The files and the overrides that it was made from."""
        return self._history

    @property
    def name(self) -> str:
        """The shipped name, or the file's name without its ending."""
        return self._name

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that it was read from, and its trace."""
        if self.failures.trace:
            return (*self._files, Path(self.failures.trace.file))
        return self._files

    @property
    def derived(self) -> Derived | None:
        """What the workload gives, if there is one. The times in use are in their own keys too."""
        return self._derived

    @property
    def work_steps(self) -> int | None:
        """The count, if `job.work` was written in steps. That key holds their seconds."""
        return self._work_steps

    @property
    def nodes(self) -> int:
        """The job's nodes. The last may be partly used."""
        return math.ceil(self.cluster.gpus / self.cluster.gpus_per_node)

    def completed(self, kind: FaultClass) -> FaultClass:
        """`kind`, with the scenario's detection time and accuracy where it has none of its own."""
        defaults = {"detection": self.detection.timeout, "accuracy": self.attribution.accuracy}
        missing = {key: value for key, value in defaults.items() if getattr(kind, key) is None}
        return kind.model_copy(update=missing)

    @property
    def classes(self) -> dict[str, FaultClass]:
        """Every class, completed. A scenario that names none has one."""
        written = self.failures.classes or {"fault": FaultClass()}
        return {name: self.completed(kind) for name, kind in written.items()}

    @property
    def paid_gpus(self) -> int:
        """The job's GPUs and those of a finite spare pool."""
        spare_nodes = self.cluster.spare_nodes or 0
        return self.cluster.gpus + spare_nodes * self.cluster.gpus_per_node

    def seconds(self, period: float | Steps) -> float:
        """An interval in seconds, whether it was written as a time or in steps."""
        if isinstance(period, Steps):
            return period.count * (self.job.step_time or 0)
        return period

    def to_dict(self) -> dict[str, Any]:
        """The scenario as a user would write it. `sim.load` reads it back unchanged.

        Derived keys are left out, so that they are derived anew.
        """
        written = self.model_dump(exclude_none=True)
        for key in self.derived.in_use if self.derived else ():
            section, name = key.split(".")
            del written[section][name]
        if self.work_steps:
            written["job"]["work"] = f"{self.work_steps} steps"
        return {key: value for key, value in written.items() if value not in ({}, "")}
