"""Warnings about inputs that make a plan look surer, or better, than it is."""

from collections.abc import Iterator

from sim.advice.changes.roadmap import Roadmap
from sim.advice.money.finish import failures_seen
from sim.base.messages import Message
from sim.fleet.estimates import exponential
from sim.scenario.schema.scenario import Scenario

FEW_FAILURES = 30  # under this, the rate's 95% interval spans over a factor of two
_RELOADING = ("warm_spares", "in_process")  # projects whose times leave out the load


def cautions(scenario: Scenario, roadmap: Roadmap) -> Iterator[Message]:
    """A rate from a few failures, and a restart that seems to load nothing."""
    seen = failures_seen(scenario)
    if 0 < seen < FEW_FAILURES:
        low, high = exponential(seen, gpu_time_s=seen).gpu_mtbf_interval_s
        text = (
            f"with only {seen} seen, the true time between faults may be {low:.2g} to {high:.2g} "
            "times this one (95%). The goodput and the savings do not allow for that."
        )
        yield Message(text, key="failures.observed")
    if not scenario.restart.load and any(step.id in _RELOADING for step in roadmap.steps):
        text = (
            "is 0, so the roadmap's quicker restarts load no checkpoint, which flatters them. "
            "Give the load apart from the rest of the restart."
        )
        yield Message(text, key="restart.load")
