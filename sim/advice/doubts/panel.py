"""An interval's goodput across a job's doubts, and the interval that does best there."""

import numpy as np

from sim.advice.doubts import draws
from sim.advice.doubts.forecast import play_draws
from sim.advice.tuning import interval, worse
from sim.advice.tuning.trial import Trial, Tuner
from sim.engine.tally import Floats
from sim.montecarlo import paired
from sim.montecarlo.paired import Estimate
from sim.montecarlo.prepared import Prepared
from sim.montecarlo.runs import Request, Runs
from sim.scenario.schema.scenario import Scenario
from sim.theory import exact

EXACT_DRAWS = 64
SIMULATED_DRAWS = 16


class Panel:
    """Some equally likely versions of one job. Every interval meets the same ones, and faults."""

    def __init__(self, middle: Prepared, jobs: list[Prepared], are_worse: list[bool], tuner: Tuner):
        """`middle` is the stated job for a fixed time. Its intervals are those that are tried."""
        self._middle = middle
        self._versions = list(zip(jobs, are_worse, strict=True))
        self._tuner = tuner
        self._sample, self._runs = interval.search_sample(
            middle, tuner.intervals.steps // len(jobs)
        )
        self._played: dict[tuple[float, float | None], Runs] = {}

    @classmethod
    def of_doubts(
        cls, scenario: Scenario, middle: Prepared, tuner: Tuner, half_worse: bool = False
    ) -> "Panel":
        """Draws of the scenario's ranges and drift. Every other one may be slightly worse too."""
        jobs = draws.drawn(scenario, SIMULATED_DRAWS if tuner.simulates else EXACT_DRAWS)
        if half_worse and len(jobs) == 1:
            jobs *= 2
        return cls(
            middle, jobs, [half_worse and place % 2 == 1 for place in range(len(jobs))], tuner
        )

    def _requests(self, interval_s: float, memory_s: float | None) -> list[Request]:
        requests = []
        for place, (version, is_worse) in enumerate(self._versions):
            job = version
            if self._tuner.simulates:
                own_memory_s = memory_s and memory_s * draws.step_ratio(job, self._middle)
                job = job.lasting(self._sample.duration_s).with_memory_interval(own_memory_s)
            first = self._runs.start + place * len(self._runs)
            runs = range(first, first + len(self._runs))
            request = Request(job, draws.interval_in(job, self._middle, interval_s), runs)
            requests.append(worse.slightly(request) if is_worse else request)
        return requests

    def _runs_at(self, interval_s: float, memory_s: float | None) -> Runs:
        if (interval_s, memory_s) not in self._played:
            requests = self._requests(interval_s, memory_s)
            self._played[interval_s, memory_s] = play_draws(requests, self._tuner.runner)
        return self._played[interval_s, memory_s]

    def goodputs(self, interval_s: float, memory_s: float | None) -> Floats:
        """The goodput of each version, at these storage and memory intervals."""
        if self._tuner.simulates:
            each_run = self._runs_at(interval_s, memory_s).goodputs()
            means: Floats = each_run.reshape(len(self._versions), -1).mean(axis=1)
            return means
        requests = self._requests(interval_s, memory_s)
        return np.array([exact.goodput(each.job.core, each.interval_s) for each in requests])

    def estimate(self, interval_s: float, memory_s: float | None) -> Estimate:
        """The mean of those, ready to be paired with that at other intervals."""
        if self._tuner.simulates:
            return paired.estimate(self._runs_at(interval_s, memory_s))
        return Estimate(float(self.goodputs(interval_s, memory_s).mean()))

    def best_s(self, tuned: Trial) -> float:
        """The storage interval of most mean goodput, given the middle job at its own best."""
        job = tuned.job
        is_one_job = all(version is self._versions[0][0] for version, _ in self._versions)
        if is_one_job or tuned.edge or job.free_checkpoints:
            return tuned.interval_s

        def measure(intervals_s: list[float]) -> list[float]:
            return [self.estimate(each, job.memory_interval_s).goodput for each in intervals_s]

        peak = interval.search(job, measure, tuned.interval_s)
        return tuned.interval_s if peak.edge else peak.value
