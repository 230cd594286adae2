"""The same computation on more GPUs: what it takes for a deadline, and where more stop helping."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sim.scenario.loading.variants import scaled, varied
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


def with_the_work_of(original: Scenario, resized: Scenario, given: Collection[str]) -> Scenario:
    """`resized`, doing the computation of `original` at the same speed a GPU and the same batch.

    A workload sees to that itself, so only written times change, and none of the keys `given`.
    """
    factor = original.cluster.gpus / resized.cluster.gpus
    if factor == 1 or not original.job.work or not resized.job.work:
        return resized
    derived = resized.derived.in_use if resized.derived else ()
    times = {"job.step_time": resized.job.step_time}
    if not resized.work_steps:
        times["job.work"] = resized.job.work
    keys = [key for key, time_s in times.items() if time_s and key not in (*derived, *given)]
    if not keys:
        return resized
    assumed = [key for key in keys if resized.is_assumed(key)]
    changes = {key: scaled(resized, key, factor) for key in keys}
    return varied(resized, {**changes, "assumed": assumed})


def may_hide_unequal_jobs(scenarios: Iterable[Scenario]) -> bool:
    """Whether two have the same written time of work on different numbers of GPUs."""
    sizes = {
        (each.job.work, each.cluster.gpus)
        for each in scenarios
        if each.job.work and not work_is_derived(each)
    }
    return len({work_s for work_s, _ in sizes}) < len(sizes)
