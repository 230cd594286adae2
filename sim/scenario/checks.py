"""Checks across keys: settings that contradict each other are errors, and those that do nothing are warnings."""

from collections.abc import Iterator
from pathlib import Path

from sim.scenario.schema import Scenario
from sim.scenario.values import Steps

RATES = ("gpu_mtbf", "job_mtbf", "observed", "trace")
Finding = tuple[str, str]  # the key, and what to say of it


def _failure_rate(s: Scenario) -> Iterator[Finding]:
    given = [name for name in RATES if getattr(s.failures, name) is not None]
    if not given:
        yield "failures", f"needs a failure rate. Give one of {', '.join(RATES)}, like gpu_mtbf: 50000h."
    if len(given) > 1:
        yield f"failures.{given[1]}", f"is a second failure rate beside {given[0]}. Keep one."
    if seen := s.failures.observed:
        if [bool(seen.gpus), bool(seen.over)] != [not seen.gpu_time] * 2:
            yield "failures.observed", "needs one exposure. Give both gpus and over, or gpu_time alone."
        if not seen.failures:
            yield "failures.observed.failures", "0 failures give no rate. Write a lower bound as failures.gpu_mtbf."
    if (trace := s.failures.trace) and not Path(trace.file).is_file():
        yield "failures.trace.file", f"there is no file {trace.file}. Give a path from the scenario's folder."


def _checkpoints(s: Scenario) -> Iterator[Finding]:
    interval = s.checkpoint.interval
    if isinstance(interval, Steps) and not s.job.step_time:
        yield "checkpoint.interval", "is in steps, but a step has no length. Add job.step_time, like 6s."
    if isinstance(interval, str) and not s.checkpoint.stall and not (interval == "optimal" and s.checkpoint.persist):
        yield "checkpoint.interval", f"with no stall there is no {interval} interval. Give one, like interval: 10m."


def errors(s: Scenario) -> Iterator[Finding]:
    yield from _failure_rate(s)
    yield from _checkpoints(s)
    if s.job.duration and s.job.work:
        yield "job.work", "is a second end beside job.duration. Keep one."


def warnings(s: Scenario) -> Iterator[Finding]:
    accuracies = [s.attribution.accuracy]
    if s.attribution.relapse and min(accuracies) == 1:
        yield "attribution.relapse", "does nothing while every diagnosis is right. Set attribution.accuracy below 1."
