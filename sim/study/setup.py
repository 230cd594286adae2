"""From a scenario to the numbers that theory and engine take."""

import math
import os
from dataclasses import dataclass
from functools import lru_cache

from sim.engine import ledger
from sim.engine.state import Model, Stores
from sim.errors import InputError
from sim.fleet.formats import read_trace
from sim.fleet.trace import Trace
from sim.scenario import checks
from sim.scenario.schema import Scenario
from sim.scenario.units import DAY, show_duration
from sim.theory.core import Core

DEFAULT_DURATION_S = 30.0 * DAY


@dataclass(frozen=True)
class Setup:
    """A scenario with its failure rate worked out and its trace read."""

    scenario: Scenario
    core: Core
    no_exact: str | None  # the feature that the exact solution does not cover
    duration_s: float  # one of these two is infinite
    work_s: float
    replay: tuple[list[float], list[int]] | None
    warnings: tuple[str, ...]

    @property
    def length_s(self) -> float:
        """The duration or the work."""
        return min(self.duration_s, self.work_s)

    def model(self, interval_s: float) -> Model:
        s = self.scenario
        if self.length_s / interval_s > 1e13:
            problem = f"gives over 1e13 checkpoints in {show_duration(self.length_s)}. Lengthen it, or shorten the job."
            raise InputError(problem, s.name, key="checkpoint.interval")
        return Model(
            nodes=s.nodes,
            mtbf_s=self.core.mtbf_s,
            slice_s=interval_s,
            stall_s=s.checkpoint.stall,
            persist_s=s.checkpoint.persist,
            detection_s=s.detection.timeout,
            attribution_s=s.attribution.time,
            accuracy=s.attribution.accuracy,
            relapse_s=s.attribution.relapse,
            false_alarm_every_s=s.detection.false_alarm_every or math.inf,
            restart_s=s.restart.total_s,
            duration_s=self.duration_s,
            work_s=self.work_s,
            patience=s.simulation.give_up_after if s.job.work else 2**62,
            replays=self.replay is not None,
        )

    def stores(self) -> Stores:
        return Stores([0.0] * ledger.width(1), *(self.replay or ()))


@lru_cache(maxsize=4)
def _cached_trace(path: str, version: tuple[int, int]) -> Trace:
    return read_trace(path)


def _job_mtbf_s(s: Scenario) -> float:
    if seen := s.failures.observed:
        return (seen.gpu_time or (seen.gpus or 0) * (seen.over or 0)) / seen.failures / s.cluster.gpus
    return s.failures.job_mtbf or (s.failures.gpu_mtbf or 0) / s.cluster.gpus


def prepare(s: Scenario) -> Setup:
    warnings = [f"{key}: {text}" for key, text in checks.warnings(s)]
    mtbf_s, default_s, replay = _job_mtbf_s(s), DEFAULT_DURATION_S, None
    if given := s.failures.trace:
        status = os.stat(given.file)
        trace = _cached_trace(given.file, (status.st_mtime_ns, status.st_size))
        if (given.nodes or s.nodes) != s.nodes:
            raise InputError("must equal the job's nodes. Change one of them.", s.name, key="failures.trace.nodes")
        replay = trace.times_s().tolist(), trace.positions(s.nodes, "Raise failures.trace.nodes.").tolist()
        default_s = given.over or trace.span_s or s.job.duration or s.job.work or DEFAULT_DURATION_S
        mtbf_s = default_s / max(len(trace.faults), 1)
        if (s.job.duration or s.job.work or 0) > 2 * default_s:
            warnings.append(f"failures.trace: it ends at {show_duration(default_s)}, and has no faults after that.")
    core = Core(
        mtbf_s=mtbf_s,
        stall_s=s.checkpoint.stall,
        persist_s=s.checkpoint.persist,
        detection_s=s.detection.timeout,
        attribution_s=s.attribution.time,
        restart_s=s.restart.total_s,
        accuracy=s.attribution.accuracy,
        relapse_s=s.attribution.relapse,
        false_alarm_rate=1 / (s.detection.false_alarm_every or math.inf),
    )
    duration_s = math.inf if s.job.work else s.job.duration or default_s
    no_exact = "a fault trace" if replay else None
    return Setup(s, core, no_exact, duration_s, s.job.work or math.inf, replay, tuple(warnings))
