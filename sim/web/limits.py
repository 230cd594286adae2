"""The largest scenario that the calculator takes."""

from collections.abc import Iterator
from typing import NamedTuple

from sim.base.errors import InputError
from sim.base.units import DAY
from sim.scenario.schema.scenario import Scenario
from sim.scenario.schema.sections import as_lognormal

MOST_GPUS = 2**22
MOST_NODES = 1024  # that one fault hits
MOST_DAYS = 30  # of a mean wait


class _Limit(NamedTuple):
    key: str
    value: float
    most: int
    wording: str = "{:,}"


def _limits(scenario: Scenario) -> Iterator[_Limit]:
    """What the estimate of the work does not bound: memory, and the cost of a single fault."""
    yield _Limit("cluster.gpus", scenario.cluster.gpus, MOST_GPUS)
    yield _Limit("simulation.runs", scenario.simulation.runs, 10_000)
    yield _Limit("simulation.give_up_after", scenario.simulation.give_up_after, 10_000)
    if scenario.checkpoint.memory:
        yield _Limit("checkpoint.memory.replicas", scenario.checkpoint.memory.replicas, 64)
    yield _Limit("cluster.racks", scenario.block_nodes, MOST_NODES, "{:,} used nodes a rack")
    widest_blast = max(map(scenario.blast_nodes, scenario.classes.values()))
    yield _Limit("failures.classes", widest_blast, MOST_NODES, "a blast of {:,}")
    yield from _operation_limits(scenario)


def _operation_limits(scenario: Scenario) -> Iterator[_Limit]:
    """Faults go on through a wait in the queue, and silent ones pile up until they are noticed."""
    mean_days = "a mean of {:,} days"
    if scenario.scheduler:
        wait_s = as_lognormal(scenario.scheduler.queue_wait).mean_s
        yield _Limit("scheduler.queue_wait", wait_s / DAY, MOST_DAYS, mean_days)
    if drop := scenario.recovery.drop_replica:
        replicas = scenario.cluster.gpus // drop.gpus
        yield _Limit("recovery.drop_replica.gpus", replicas, 2**16, "{:,} replicas")
    silent = {name: kind for name, kind in scenario.classes.items() if kind.is_silent}
    if silent:
        yield _Limit("failures.classes", len(scenario.classes), 64, "{:,} classes with silent ones")
    for name, kind in silent.items():
        unseen_s = as_lognormal(kind.detection or 0.0).mean_s
        yield _Limit(f"failures.classes.{name}.detection", unseen_s / DAY, MOST_DAYS, mean_days)


def check(scenario: Scenario) -> None:
    """Raises InputError, with the key, for the first limit that `scenario` passes."""
    for limit in _limits(scenario):
        if limit.value > limit.most:
            most = limit.wording.format(limit.most)
            problem = f"the calculator takes {most} at most. Use goodput-sim run for more."
            raise InputError(problem, key=limit.key)
