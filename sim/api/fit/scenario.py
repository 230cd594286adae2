"""A commented scenario from a fit."""

import json
import math
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sim.api.fit import stops as fleet_stops
from sim.api.fit.facts import FitFacts
from sim.base.units import HOUR, MINUTE, show_duration
from sim.fleet.jobs.stops import QueueWait, Stops
from sim.fleet.traces.outages import Repairs, TraceFacts
from sim.report.formatting import printable, short
from sim.scenario.checks.job import MAX_CLASSES

SHORTEST_ALLOCATION_S = 11 * MINUTE  # the placeholders' restart, and one checkpoint
MOST_EXCESS = 2  # the factor by which a lognormal's mean may exceed the mean that was seen
Z_90 = 1.281552  # standard deviations from a normal's median to its p90

_PREAMBLE = (
    "# The failure rate is measured. "
    "Each line marked FILL IN is a placeholder, to replace with your own value."
)


def text(result: FitFacts, folder: Path) -> str:
    """The scenario's YAML, for a file in `folder`."""
    description = short("Fitted to " + ", ".join(result.files), 200)
    lines = [
        _PREAMBLE,
        "format: 1",
        f"description: {_quoted(description)}",
        *_cluster(result),
        *_failures(result, folder),
        *_scheduler(result.scheduler),
        *_placeholders(),
    ]
    return "\n".join(lines) + "\n"


def _cluster(result: FitFacts) -> Iterator[str]:
    size = "the whole fleet" if result.trace else "the largest job seen"
    origin = "FILL IN: assumed" if result.gpus_per_node_assumed else "as given"
    yield "cluster:"
    yield _noted(f"gpus: {min(result.gpus, 10**9)}", f"FILL IN: this is {size}")
    yield _noted(f"gpus_per_node: {result.gpus_per_node}", origin)
    if result.trace and result.trace.repairs:
        yield from _repairs(result.trace.repairs)


def _repairs(repairs: Repairs) -> Iterator[str]:
    if repairs.median_s:
        time = f"{{median: {_time(repairs.median_s, 4)}, p90: {_time(repairs.p90_s, 4)}}}"
    else:
        time = _time(repairs.mean_s, 4)
    yield _noted(f"repair_time: {time}", f"measured; the mean is {show_duration(repairs.mean_s)}")
    yield _noted(f"# spare_nodes: {repairs.down_p99}", "FILL IN, or let plan size the pool")


def _failures(result: FitFacts, folder: Path) -> Iterator[str]:
    yield "failures:"
    yield from _rate(result)
    if result.trace:
        yield from _bursts(result, result.trace, folder)
        yield from _classes(result.trace.classes)


def _rate(result: FitFacts) -> Iterator[str]:
    low_s, high_s = result.gpu_mtbf_interval_s
    if not result.failures:
        note = "no failure was seen, so this is only the lower bound"
        yield _noted(f"gpu_mtbf: {_time(low_s, 6)}", note)
        return
    interval = f"95%: {show_duration(low_s)} to {show_duration(high_s)}"
    gpu_time = _time(result.gpu_time_s, 12)
    yield f"  # One GPU's MTBF is {show_duration(result.gpu_mtbf_s)} ({interval})."
    yield f"  observed: {{failures: {result.failures}, gpu_time: {gpu_time}}}"


def _bursts(result: FitFacts, trace: TraceFacts, folder: Path) -> Iterator[str]:
    """The settings, commented out, that model faults which come in bursts."""
    if result.weibull_shape and result.weibull_shape_interval:
        _, highest_shape = result.weibull_shape_interval
        if highest_shape < 1:
            yield _noted(f"# weibull_shape: {max(result.weibull_shape, 0.1):.2f}", "measured")
    if trace.repairs and trace.repairs.bursty:
        first_file = next(iter(result.files))
        path = printable(os.path.relpath(first_file, folder))
        yield (
            "  # Faults came in bursts, so this rate undersizes spares. "
            "To size them, put this in place of observed:"
        )
        yield f"  # trace: {{file: {_quoted(path)}, nodes: {trace.nodes}}}"


def _classes(outages: dict[str, int]) -> Iterator[str]:
    """The classes with their weights. Those past a scenario's limit become one."""
    if not outages:
        return
    weights = Counter[str]()
    for name, count in outages.items():
        label = short(name, 60)
        if label not in weights and len(weights) >= MAX_CLASSES - 1:
            label = "(other classes)"
        weights[label] += count
    yield _noted("classes:", "measured counts. FILL IN: each may have its own detection and needs")
    for label, weight in weights.items():
        yield f"    {_quoted(label)}: {{weight: {weight}}}"


def _scheduler(stops: Stops | None) -> Iterator[str]:
    if not stops:
        return
    lines = [*_time_limit(stops), *_preemption(stops), *_queue_wait(stops.queue_wait)]
    if not lines:
        return
    has_a_setting = any(not line.lstrip().startswith("#") for line in lines)
    yield "scheduler:" if has_a_setting else "# scheduler:"
    yield from lines
    if stops.queue_wait and stops.queue_wait.mean_s:
        yield "# FILL IN: each fault now costs a queue wait. If your job restarts in place, add:"
        yield "# recovery: {replace_node: {time: 10m}}"


def _time_limit(stops: Stops) -> Iterator[str]:
    if limit := stops.time_limit:
        yield from _comments(fleet_stops.time_limit_origin(limit))
        yield _stop(f"time_limit: {_whole_time(limit.limit_s)}", limit.limit_s, limit.applies)
        yield _noted("# notice: 5m", "FILL IN, if the job saves on a signal before the limit")


def _preemption(stops: Stops) -> Iterator[str]:
    if preemption := stops.preemption:
        yield from _comments(fleet_stops.preemption_origin(preemption))
        setting = f"preempt_every: {_time(preemption.every_s, 4)}"
        yield _stop(setting, preemption.every_s, preemption.applies)
        yield _noted("# preempt_notice: 2m", "FILL IN, if the job saves in a grace time")


def _stop(setting: str, length_s: float, applies: bool) -> str:
    """The setting, commented out if it is not this job's or would leave it no time to train."""
    if not applies:
        return _noted(f"# {setting}", "FILL IN, if it holds for your job")
    if length_s <= SHORTEST_ALLOCATION_S:
        return _noted(f"# {setting}", "FILL IN: too short for the restart and checkpoint below")
    return _noted(setting, "measured")


def _queue_wait(wait: QueueWait | None) -> Iterator[str]:
    if not wait or not wait.mean_s:
        return
    yield from _comments(
        [fleet_stops.queue_wait_figures(wait), *fleet_stops.queue_wait_origin(wait)]
    )
    if _is_like_a_lognormal(wait):
        spread = f"{{median: {_time(wait.median_s, 4)}, p90: {_time(wait.p90_s, 4)}}}"
        yield _noted(f"queue_wait: {spread}", "measured")
    else:
        note = "the measured mean, as no lognormal fits these waits"
        yield _noted(f"queue_wait: {_time(wait.mean_s, 4)}", note)


def _is_like_a_lognormal(wait: QueueWait) -> bool:
    """Where many jobs start at once and others wait for hours, its tail would be years long."""
    if not wait.median_s:
        return False
    sigma = math.log(wait.p90_s / wait.median_s) / Z_90
    log_mean = math.log(wait.median_s) + sigma**2 / 2
    return log_mean <= math.log(MOST_EXCESS * wait.mean_s)


def _comments(sentences: list[str]) -> list[str]:
    return [f"  # {sentence}" for sentence in sentences]


def _placeholders() -> list[str]:
    """The sections that a fit cannot measure."""
    return [
        "detection:",
        _noted(
            "timeout: 10m",
            "FILL IN: from a fault until it is noticed; this is PyTorch's default for NCCL",
        ),
        "restart:",
        _noted("init: 10m", "FILL IN: from then until the first step"),
        "checkpoint:",
        "  interval: optimal",
        _noted("stall: 1m", "FILL IN: time that training stops for a checkpoint"),
        _noted("persist: 0", "FILL IN: the background write, if any"),
        "job:",
        _noted("duration: 30d", "FILL IN, or replace with work: 30d"),
    ]


def _noted(setting: str, note: str) -> str:
    return f"  {setting:<21} # {note}"


def _quoted(name: str) -> str:
    """A user's text as a YAML string. JSON's quoting is valid YAML."""
    return json.dumps(name, ensure_ascii=False)


def _whole_time(seconds: float) -> str:
    if seconds % HOUR:
        return f"{seconds / MINUTE:.8g}m"
    return f"{seconds / HOUR:.0f}h"


def _time(seconds: float, digits: int) -> str:
    if seconds >= HOUR:
        return f"{seconds / HOUR:.{digits}g}h"
    return f"{max(seconds, 1e-6):.{digits}g}s"
