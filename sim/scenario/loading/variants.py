"""The same job with some settings changed, for a sweep or a piece of advice."""

import math
from collections.abc import Mapping
from operator import attrgetter
from typing import Any

from sim.base.units import write_duration
from sim.scenario.loading.load import load_layers, override
from sim.scenario.schema.scenario import Scenario


def varied(scenario: Scenario, settings: Mapping[str, Any], source: str | None = None) -> Scenario:
    """`scenario` with the dotted keys in `settings` changed. An error names `source`.

    Unlike with plain overrides, a change of size holds the failure rate of a GPU. With no source
    the change is our own, and may leave the far end of a range unsound, as a forecast allows.
    """
    held = _holding_gpu_rate(scenario, resized="cluster.gpus" in settings)
    done = scenario.job.done
    if "cluster.gpus" in settings and done and done.unit == "s" and scenario.job.work:
        held["job.done"] = f"{100 * scenario.share_done:.12g}%"  # a time is that of today's GPUs
    changes = [*held.items(), *settings.items()]
    layers = [override(key, value, source) for key, value in changes]
    return load_layers(scenario, layers, check_ends=source is not None)


def scaled(scenario: Scenario, key: str, factor: float) -> str:
    """The time at a dotted key, times `factor`, as a file writes it. A range stays a range."""
    for each in scenario.ranges:
        if each.key == key:
            return each.times(factor).text
    return write_duration(attrgetter(key)(scenario) * factor)


def on_gpus(scenario: Scenario, gpus: int) -> Scenario:
    """`scenario` at another size, with any spare pool in proportion."""
    cluster = scenario.cluster
    changes = {"cluster.gpus": gpus}
    if cluster.spare_nodes:
        spares = math.ceil(cluster.spare_nodes * gpus / cluster.gpus)
        changes["cluster.spare_nodes"] = min(spares, 10**12)
    return varied(scenario, changes)


def _holding_gpu_rate(scenario: Scenario, resized: bool) -> dict[str, Any]:
    """Settings that restate the failure rate so that it does not depend on the job's size."""
    failures = scenario.failures
    held: dict[str, Any] = {}
    if failures.job_mtbf and resized:
        held["failures.gpu_mtbf"] = scaled(scenario, "failures.job_mtbf", scenario.cluster.gpus)
        held["assumed"] = ["failures.gpu_mtbf"] if scenario.is_assumed("failures.job_mtbf") else []
    if failures.trace and not failures.trace.nodes:
        held["failures.trace.nodes"] = scenario.nodes
    if failures.trace and resized:
        # Every other size starts at random, so the trace's own size would stand out.
        held["failures.trace.start"] = "random"
    return held
