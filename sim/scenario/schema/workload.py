"""The model and the storage, and the times that follow from them."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from pydantic import WithJsonSchema

from sim.base.errors import quote, suggest
from sim.base.messages import Message, naming_keys
from sim.base.units import parse_number
from sim.scenario.schema.quantities import (
    parse_large_count,
    parse_rate,
    write_large_count,
    write_rate,
)
from sim.scenario.schema.sections import Fact, Section, Setting
from sim.scenario.schema.values import NUMBER, Chance, Kind, read_as, within

# Dense BF16, from the makers' data sheets. The A100 aside, their PCIe and NVL cards are slower.
PEAK_TFLOPS = {
    "a100": 312,
    "h100": 989,
    "h200": 989,
    "gh200": 989,
    "b200": 2250,
    "b300": 2250,
    "gb200": 2500,
    "gb300": 2500,
    "mi300x": 1300,
    "mi325x": 1300,
    "mi355x": 2500,
}
FLOP_PER_PARAMETER_AND_TOKEN = 6  # 2 forward and 4 backward, without attention

_WORDS_BESIDE_A_GPU = re.compile(r"nvidia|amd|instinct|hgx|dgx|sxm\d?|hbm\de?|\d+gb|nvl72")


def _parse_gpu(value: Any) -> str:
    words = re.split(r"[\s_-]+", str(value).strip().lower())
    name = "".join(word for word in words if not _WORDS_BESIDE_A_GPU.fullmatch(word))
    if "nvl72" in words and name in ("b200", "b300"):  # that rack holds the faster Grace parts
        name = f"g{name}"
    if name not in PEAK_TFLOPS:
        # The nearest name would be another GPU, so all are listed.
        problem = f"{quote(value)} is not a GPU whose speed is known. {suggest('', PEAK_TFLOPS)}"
        mend = naming_keys("For another, give `workload.tflops`, or in a file peak_tflops.")
        raise ValueError(Message(problem, " ", mend))
    return name


def _large_count(example: str, least: int) -> Any:
    return read_as(partial(parse_large_count, example=example, least=least), write_large_count)


Parameters = Annotated[int, Kind.LARGE_COUNT, _large_count("405B", least=10_000), NUMBER]
Tokens = Annotated[int, Kind.LARGE_COUNT, _large_count("15.6T", least=10_000), NUMBER]
BatchTokens = Annotated[int, Kind.LARGE_COUNT, _large_count("16M", least=100), NUMBER]
Gpu = Annotated[
    str,
    Kind.GPU,
    read_as(_parse_gpu),
    WithJsonSchema({"type": "string", "examples": list(PEAK_TFLOPS)}),
]
Tflops = Annotated[float, Kind.NUMBER, read_as(within(parse_number, 0.01, 100_000)), NUMBER]
BytesPerParameter = Annotated[float, Kind.NUMBER, read_as(within(parse_number, 0.1, 100)), NUMBER]
Rate = Annotated[
    int,
    Kind.RATE,
    read_as(parse_rate, write_rate),
    WithJsonSchema({"type": "string", "examples": ["200GB/s", "2TB/s"]}),
]


class Workload(Section):
    """The model and its training, from which the work and the step time are derived."""

    parameters: Annotated[Parameters, Fact("Parameters")]
    """The model's parameters, like 405B."""
    active_parameters: Annotated[Parameters | None, Fact("Active parameters")] = None
    """Those that one token uses, in a mixture of experts. Default: all."""
    tokens: Annotated[Tokens | None, Fact("Tokens")] = None
    """Tokens to train on, like 15.6T. Gives `job.work`."""
    batch_tokens: Annotated[BatchTokens | None, Setting("Tokens per batch")] = None
    """Tokens in one step of the whole job. Gives `job.step_time`."""
    gpu: Annotated[Gpu | None, Setting("GPU model")] = None
    """The kind of GPU, for its peak speed."""
    peak_tflops: Annotated[Tflops | None, Fact("Peak TFLOP/s of a GPU")] = None
    """One GPU's peak in TFLOP/s, in place of `gpu`."""
    mfu: Annotated[Chance | None, Fact("Model FLOPs utilisation")] = None
    """The share of the peak that training achieves, like 40%."""
    tflops: Annotated[Tflops | None, Fact("Achieved TFLOP/s of a GPU")] = None
    """The TFLOP/s that one GPU achieves, in place of a peak and `mfu`."""
    bytes_per_parameter: Annotated[BytesPerParameter, Fact("Checkpoint bytes per parameter")] = 14.0
    """A checkpoint's bytes for each parameter, with the optimizer's state."""

    @property
    def peak(self) -> float | None:
        """One GPU's peak in TFLOP/s, however it was given."""
        return PEAK_TFLOPS[self.gpu] if self.gpu else self.peak_tflops

    @property
    def achieved_tflops(self) -> float | None:
        """One GPU's speed in training, however it was given."""
        if self.peak and self.mfu:
            return self.peak * self.mfu
        return self.tflops

    def seconds_for(self, tokens: int | None, gpus: int) -> float | None:
        """The time to train on `tokens`, if they and the speed are known."""
        if not tokens or not self.achieved_tflops:
            return None
        flop = FLOP_PER_PARAMETER_AND_TOKEN * (self.active_parameters or self.parameters) * tokens
        return flop / (gpus * self.achieved_tflops * 1e12)


class Storage(Section):
    """Where checkpoints go, from which the stall, the write and the load are derived."""

    write: Annotated[Rate, Fact("Storage write rate")]
    """The rate at which the whole job writes, like 200GB/s."""
    read: Annotated[Rate | None, Fact("Storage read rate")] = None
    """The rate at which the whole job reads. Default: `write`."""
    staging: Annotated[Rate | None, Fact("Staging rate of a GPU")] = None
    """The rate at which one GPU copies to its host. With it, the write is in the background."""


@dataclass(frozen=True)
class Derived:
    """What a workload gives at one size. A time is None where something that it needs is absent."""

    work_s: float | None
    step_time_s: float | None
    checkpoint_bytes: float
    stall_s: float | None
    persist_s: float | None
    load_s: float | None
    in_use: tuple[str, ...] = ()  # the dotted keys that took these times, as none was written

    @property
    def times_s(self) -> dict[str, float]:
        """Each time that could be derived, in use or not, by its dotted key."""
        times_s = {
            "job.work": self.work_s,
            "job.step_time": self.step_time_s,
            "checkpoint.stall": self.stall_s,
            "checkpoint.persist": self.persist_s,
            "restart.load": self.load_s,
        }
        return {key: seconds for key, seconds in times_s.items() if seconds is not None}


def derive(workload: Workload, storage: Storage | None, gpus: int) -> Derived:
    """The times of this workload on `gpus` GPUs."""
    size = workload.parameters * workload.bytes_per_parameter
    stall_s = persist_s = load_s = None
    if storage:
        stall_s, persist_s = size / storage.write, 0.0
        if storage.staging:
            stall_s, persist_s = size / (gpus * storage.staging), size / storage.write
        load_s = size / (storage.read or storage.write)
    return Derived(
        work_s=workload.seconds_for(workload.tokens, gpus),
        step_time_s=workload.seconds_for(workload.batch_tokens, gpus),
        checkpoint_bytes=size,
        stall_s=stall_s,
        persist_s=persist_s,
        load_s=load_s,
    )


def sources(given: set[str]) -> dict[str, set[str]]:
    """Each key that `derive` gives with these dotted keys, and those of them that it depends on."""
    if "workload.parameters" not in given:
        return {}

    def first_of(*keys: str) -> str:
        return next((key for key in keys if key in given), keys[-1])

    found = {}
    speed = {"workload.mfu", "workload.gpu", "workload.peak_tflops"}
    if "workload.tflops" in given:
        speed = {"workload.tflops"}
    compute = speed | {first_of("workload.active_parameters", "workload.parameters")}
    if "workload.tokens" in given:
        found["job.work"] = compute | {"workload.tokens"}
    if "workload.batch_tokens" in given:
        found["job.step_time"] = compute | {"workload.batch_tokens"}
    if "storage.write" in given:
        size = {"workload.parameters", "workload.bytes_per_parameter"}
        written = size if "storage.staging" in given else set()
        found["checkpoint.stall"] = size | {first_of("storage.staging", "storage.write")}
        found["checkpoint.persist"] = written | {"storage.write"}
        found["restart.load"] = size | {first_of("storage.read", "storage.write")}
    return {key: needs & given for key, needs in found.items()}
