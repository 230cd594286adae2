"""An interval's goodput across a job's doubts, and the interval that does best there."""

import numpy as np

from sim.advice.doubts import draws
from sim.advice.doubts.forecast import play_draws
from sim.advice.tuning import interval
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
    """Some equally likely draws of one job. Every interval meets the same draws and faults."""

    def __init__(self, scenario: Scenario, middle: Prepared, tuner: Tuner) -> None:
        """`middle` is the scenario's job for a fixed time."""
        self._tuner = tuner
        self._middle = middle
        self._runs_at: dict[tuple[float, float | None], Runs] = {}
        self._jobs = draws.drawn(scenario, SIMULATED_DRAWS if tuner.simulates else EXACT_DRAWS)
        steps = tuner.intervals.steps // len(self._jobs)
        self._sample, self._runs = interval.search_sample(middle, steps)

    def _request(self, place: int, interval_s: float, memory_s: float | None) -> Request:
        job = self._jobs[place].lasting(self._sample.duration_s)
        if memory_s and job.step_s and self._middle.step_s:
            memory_s *= job.step_s / self._middle.step_s
        job = job.with_memory_interval(memory_s)
        first = self._runs.start + place * len(self._runs)
        runs = range(first, first + len(self._runs))
        return Request(job, draws.interval_in(job, self._middle, interval_s), runs)

    def _played(self, interval_s: float, memory_s: float | None) -> Runs:
        if (interval_s, memory_s) not in self._runs_at:
            places = range(len(self._jobs))
            requests = [self._request(place, interval_s, memory_s) for place in places]
            self._runs_at[interval_s, memory_s] = play_draws(requests, self._tuner.runner)
        return self._runs_at[interval_s, memory_s]

    def goodputs(self, interval_s: float, memory_s: float | None) -> Floats:
        """The goodput of each draw, at these intervals of the middle job."""
        if self._tuner.simulates:
            each_run = self._played(interval_s, memory_s).goodputs()
            means: Floats = each_run.reshape(len(self._jobs), -1).mean(axis=1)
            return means
        own_s = (draws.interval_in(job, self._middle, interval_s) for job in self._jobs)
        return np.array(list(map(exact.goodput, (job.core for job in self._jobs), own_s)))

    def estimate(self, interval_s: float, memory_s: float | None) -> Estimate:
        """The mean of those, ready to be paired with that at other intervals."""
        if self._tuner.simulates:
            return paired.estimate(self._played(interval_s, memory_s))
        return Estimate(float(self.goodputs(interval_s, memory_s).mean()))

    def best_s(self, tuned: Trial) -> float:
        """The storage interval of most mean goodput, given the middle job at its own best."""
        job = tuned.job
        if len(self._jobs) == 1 or tuned.edge or job.free_checkpoints:
            return tuned.interval_s

        def measure(intervals_s: list[float]) -> list[float]:
            return [self.estimate(each, job.memory_interval_s).goodput for each in intervals_s]

        peak = interval.search(job, measure, tuned.interval_s)
        return tuned.interval_s if peak.edge else peak.value
