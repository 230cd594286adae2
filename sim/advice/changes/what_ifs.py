"""The change that each lever stands for, as overrides of a scenario."""

from collections.abc import Iterator, Mapping
from typing import Any

from sim.advice.changes.change import Change
from sim.advice.doubts.draws import drift_of, is_borrowed
from sim.advice.settings import notice
from sim.advice.tuning.trial import Overrides
from sim.base.units import SHORTEST_S, write_duration
from sim.montecarlo.prepared import Prepared
from sim.scenario.loading.variants import scaled
from sim.scenario.schema.keys import MTBF_KEYS
from sim.scenario.schema.scenario import FaultClass, Scenario
from sim.scenario.schema.sections import Lognormal

_EXPOSURES = ("failures.observed.over", "failures.observed.gpu_time")
_STALLS = ("checkpoint.stall", "checkpoint.memory.stall")
# Pauses shrink with the timeout, so that a quicker detection brings no new false alarms.
_DETECTION = ("detection.timeout", "detection.pauses.median", "detection.pauses.p90")
_RECOVERY = (
    "attribution.time",
    "restart.reschedule",
    "restart.init",
    "restart.load",
    "checkpoint.memory.load",
    "recovery.in_process.time",
    "recovery.replace_node.time",
    "recovery.drop_replica.time",
)
_RUNGS = {
    "in_process": "In-process restarts",
    "replace_node": "Node swaps",
    "drop_replica": "Replica drops",
}


def value_at(section: Any, key: str) -> Any:
    """The value of a dotted key, or None if it is absent."""
    for name in key.split("."):
        section = getattr(section, name, None)
    return section


def _divided_time(time: float | Lognormal, divisor: int) -> Any:
    if isinstance(time, Lognormal):
        quantiles_s = {"median": time.median, "p90": time.p90}
        return {name: _divided_time(value, divisor) for name, value in quantiles_s.items()}
    return write_duration(max(time / divisor, SHORTEST_S))


def _divided(scenario: Scenario, keys: tuple[str, ...], divisor: int) -> Overrides:
    times = {key: value_at(scenario, key) for key in keys}
    return {key: _divided_time(time, divisor) for key, time in times.items() if time}


def _quicker_classes(classes: Mapping[str, FaultClass], divisor: int) -> Overrides:
    quicker = {
        name: {"detection": _divided_time(kind.detection, divisor)}
        for name, kind in classes.items()
        if kind.detection
    }
    return {"failures.classes": quicker} if quicker else {}


def _quicker_detection(scenario: Scenario, divisor: int) -> Overrides:
    """Of the faults that stop the job. Silent ones have levers of their own."""
    written = scenario.failures.classes or {}
    loud = {name: kind for name, kind in written.items() if not kind.is_silent}
    return _divided(scenario, _DETECTION, divisor) | _quicker_classes(loud, divisor)


def fewer_failures(scenario: Scenario, job: Prepared, kept: float) -> Overrides:
    """Overrides that leave this share of the faults, and the doubt in their rate as it is."""
    if trace := scenario.failures.trace:
        return {"failures.trace.keep": trace.keep * kept}
    key = next(key for key in (*MTBF_KEYS, *_EXPOSURES) if value_at(scenario, key))
    overrides: Overrides = {key: scaled(scenario, key, 1 / kept)}
    if is_borrowed(scenario):  # it is no surer for being changed
        overrides["failures.drift"] = drift_of(scenario)
    return overrides


def _perfect_attribution(scenario: Scenario) -> Overrides:
    overrides: Overrides = {"attribution.accuracy": 1}
    if classes := scenario.failures.classes:
        overrides["failures.classes"] = {name: {"accuracy": 1} for name in classes}
    return overrides


def standard(scenario: Scenario, job: Prepared) -> Iterator[Change]:
    """The five changes that every job is offered. `job` is `scenario`, prepared."""
    for divisor in (2, 10):
        overrides = _divided(scenario, _STALLS, divisor)
        yield Change.of(f"stall/{divisor}", f"Stall ÷ {divisor}", overrides)
    for divisor in (2, 5):
        overrides = _quicker_detection(scenario, divisor) | _divided(scenario, _RECOVERY, divisor)
        yield Change.of(f"restart_cost/{divisor}", f"Restart cost ÷ {divisor}", overrides)
    yield Change.of("failures/2", "Failures ÷ 2", fewer_failures(scenario, job, kept=1 / 2))


def applicable(scenario: Scenario, job: Prepared) -> Iterator[Change]:
    """The standard changes, and the others that have something to change in this scenario."""
    yield from standard(scenario, job)
    if overrides := _quicker_detection(scenario, 10):
        yield Change.of("detection/10", "Detection ÷ 10", overrides)
    if any(kind.accuracy != 1 for kind in job.classes):
        yield Change.of(
            "perfect_attribution", "Perfect attribution", _perfect_attribution(scenario)
        )
    if job.detection.false_alarm_rate:
        overrides = {"detection": {"false_alarm_every": None, "pauses": None}}
        yield Change.of("no_false_alarms", "No false alarms", overrides)
    if overrides := _divided(scenario, ("checkpoint.persist",), 10):
        yield Change.of("persist/10", "Background write ÷ 10", overrides)
    for name, rung in job.recovery:
        if rung and rung.success < 1:
            yield Change.of(
                f"sure_{name}", f"{_RUNGS[name]} never fail", {f"recovery.{name}.success": 1}
            )
    yield from _for_the_scheduler(scenario, job)
    yield from _for_silent_faults(scenario)


def _for_the_scheduler(scenario: Scenario, job: Prepared) -> Iterator[Change]:
    if overrides := _divided(scenario, ("scheduler.queue_wait",), 2):
        yield Change.of("queue/2", "Queue wait ÷ 2", overrides)
    if overrides := notice.for_every_stop(job):
        yield Change.of("last_checkpoint", "A last checkpoint", overrides)


def _for_silent_faults(scenario: Scenario) -> Iterator[Change]:
    stragglers = {name: kind for name, kind in scenario.classes.items() if kind.slowdown}
    if overrides := _quicker_classes(stragglers, 10):
        yield Change.of("straggler_detection/10", "Straggler detection ÷ 10", overrides)
    corruptions = {name: kind for name, kind in scenario.classes.items() if kind.corrupts}
    if overrides := _quicker_classes(corruptions, 10):
        yield Change.of("corruption_detection/10", "Corruption detection ÷ 10", overrides)
