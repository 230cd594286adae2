"""The scenario: every key, its default and its meaning. Times are seconds once loaded."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, WithJsonSchema

from sim.errors import quote
from sim.scenario.values import Chance, Count, Duration, Interval, Price, Size, Span, Steps, Text, read_as

FORMAT = 1


def _parse_format(value: Any) -> int:
    if str(value) != str(FORMAT):
        raise ValueError(f"{quote(value)} is not a format that this version reads. Write {FORMAT}, or upgrade.")
    return FORMAT


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


class Cluster(Section):
    gpus: Size
    """GPUs in the job."""
    gpus_per_node: Size = 8
    """GPUs in a node, the unit that fails and is drained."""
    gpu_hour_price: Price | None = None
    """The price of a GPU-hour, in any currency. Spares are paid for too."""


class Observed(Section):
    failures: Count
    """Failures seen."""
    gpus: Size | None = None
    """GPUs watched; goes with `over`."""
    over: Span | None = None
    """How long they were watched."""
    gpu_time: Span | None = None
    """Total exposure, in place of `gpus` and `over`."""


class TraceFile(Section):
    file: Text
    """A fault trace, relative to the scenario file."""
    nodes: Size | None = None
    """Nodes in the traced fleet, with those that never failed. Default: the job's."""
    over: Span | None = None
    """How long the fleet was watched. Default: up to the trace's last event."""


class Failures(Section):
    gpu_mtbf: Span | None = None
    """Mean time between failures of one GPU."""
    job_mtbf: Span | None = None
    """Mean time between failures of the whole job, at this size."""
    observed: Observed | None = None
    """A count of failures and the exposure that gave it."""
    trace: TraceFile | None = None
    """Recorded faults to replay."""


class Detection(Section):
    timeout: Duration = 0.0
    """Time from a fault until it is noticed (MTTD)."""
    false_alarm_every: Span | None = None
    """Mean time between false alarms, while the job trains or stalls."""


class Attribution(Section):
    time: Duration = 0.0
    """Time to decide which node is at fault."""
    accuracy: Chance = 1.0
    """Chance that the diagnosis is right."""
    relapse: Duration = 0.0
    """Mean time until a bad node that stayed in the job stops it again."""


class Restart(Section):
    reschedule: Duration = 0.0
    """Time to get the nodes allocated again."""
    init: Duration = 0.0
    """Time to start the processes and communicators."""
    load: Duration = 0.0
    """Time to load a checkpoint from storage."""

    @property
    def total_s(self) -> float:
        return self.reschedule + self.init + self.load


class Checkpoint(Section):
    interval: Interval = "optimal"
    """Work between checkpoints, without the stall: a time, `500 steps`, `optimal`, `young` or `daly`."""
    stall: Duration
    """Time that training stops for each checkpoint."""
    persist: Duration = 0.0
    """The background write: time from the end of the stall until the checkpoint is usable."""


class Job(Section):
    duration: Span | None = None
    """Wall time to simulate. Default: 30d, or the trace's length."""
    work: Span | None = None
    """Useful time that the job needs, in place of `duration`."""
    step_time: Span | None = None
    """Time of one training step."""


class Simulation(Section):
    runs: Size = 200
    """Number of runs."""
    seed: Count = 0
    """The seed, which fixes the result."""
    give_up_after: Size = 1000
    """With `job.work`, a run stops unfinished after this many faults and alarms in a row with no new work kept."""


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
    checkpoint: Checkpoint
    job: Job = Field(default_factory=Job)
    simulation: Simulation = Field(default_factory=Simulation)

    _name: str = PrivateAttr("scenario")
    _files: tuple[Path, ...] = PrivateAttr(())

    @property
    def name(self) -> str:
        """The shipped name, or the file's name without its ending."""
        return self._name

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that it was read from, and its trace."""
        return (*self._files, Path(self.failures.trace.file)) if self.failures.trace else self._files

    @property
    def nodes(self) -> int:
        return -(-self.cluster.gpus // self.cluster.gpus_per_node)

    def seconds(self, period: float | Steps) -> float:
        """An interval in seconds, whether it was written as a time or in steps."""
        return period.count * (self.job.step_time or 0) if isinstance(period, Steps) else period

    def to_dict(self) -> dict[str, Any]:
        """The scenario as a user would write it. `sim.load` reads it back unchanged."""
        return {key: value for key, value in self.model_dump(exclude_none=True).items() if value not in ({}, "")}


def json_schema() -> dict[str, Any]:
    """The JSON Schema for editors. No key is required and any may be null, as a file may extend another."""
    schema = Scenario.model_json_schema()
    schema["properties"]["extends"] = {"type": "string", "description": "A shipped name, or a path from this file."}
    for part in (schema, *schema["$defs"].values()):
        part.pop("required", None)
        for key, value in part["properties"].items():
            about = {"description": value.pop("description")} if "description" in value else {}
            options = [option for option in value.get("anyOf", [value]) if option != {"type": "null"}]
            part["properties"][key] = about | {"anyOf": [*options, {"type": "null"}]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
