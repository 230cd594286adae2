"""The same computation on more GPUs: what it takes for a deadline, and where more stop helping."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sim.base.messages import Message
from sim.base.units import show_duration
from sim.scenario.schema.scenario import Scenario

WORTH_A_DOUBLING = 0.25  # the least share of the time that it must save; a perfect one saves half


@dataclass(frozen=True)
class Size:
    """The job on so many GPUs. Its finish and cost are the middle job's, if that ever ends."""

    gpus: int
    goodput: float
    finish_s: float | None
    cost: float | None  # with a price
    interval_s: float

    @property
    def time_s(self) -> float:
        """The finish, as a number that can be ranked."""
        return self.finish_s or math.inf


@dataclass(frozen=True)
class SizeAdvice:
    """One job at several sizes."""

    sizes: list[Size]  # from the smallest
    for_deadline: Size | None  # the smallest that meets it, if there is one and any does
    fastest: Size | None  # None if no size finishes
    diminishing: Size | None  # the smallest from which a doubling is not worth it


def work_is_derived(scenario: Scenario) -> bool:
    """Whether the job's work comes from its workload, and so shrinks as GPUs are added."""
    in_use = scenario.derived.in_use if scenario.derived else ()
    return "job.work" in in_use or bool(scenario.work_steps and "job.step_time" in in_use)


def saved_by_a_doubling(smaller: Size, larger: Size) -> float:
    """The share of the time that twice the GPUs save, at the rate between these two sizes."""
    if not smaller.finish_s or not larger.finish_s:
        return -math.inf
    doublings = math.log2(larger.gpus / smaller.gpus)
    growth = math.log(larger.finish_s / smaller.finish_s) / doublings
    return -math.expm1(min(growth, 100))


def diminishing(sizes: Sequence[Size]) -> Size | None:
    """The first of these rising sizes from which the step to the next is not worth it."""
    for smaller, larger in pairwise(sizes):
        if smaller.finish_s and saved_by_a_doubling(smaller, larger) < WORTH_A_DOUBLING:
            return smaller
    return None


def fastest(sizes: Sequence[Size]) -> Size | None:
    """The size of the earliest finish, if any finishes."""
    finishing = [size for size in sizes if size.finish_s]
    return min(finishing, key=lambda size: size.time_s, default=None)


def unscaled_work(scenario: Scenario, references: Iterable[Scenario]) -> list[Message]:
    """A caution if one of `references` has the same `job.work` on another number of GPUs."""
    work_s = scenario.job.work
    gpus = scenario.cluster.gpus
    if not work_s or work_is_derived(scenario):
        return []
    for reference in references:
        other_gpus = reference.cluster.gpus
        if reference.job.work != work_s or other_gpus == gpus:
            continue
        scaled = show_duration(work_s * other_gpus / gpus).replace(",", "")
        text = (
            f"the work is held equal in time, {show_duration(work_s)} on both {other_gpus:,} and "
            f"{gpus:,} GPUs, so the smaller job computes less and their finish times and costs do "
            f"not compare. For the same computation on {gpus:,} GPUs, set job.work to {scaled} "
            "if speed is in proportion to GPUs, or else from your measured speed."
        )
        # Under job.work it would hide that key's other cautions, as a sweep shows one for each key.
        return [Message(text, key="job")]
    return []
