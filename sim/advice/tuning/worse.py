"""The job, slightly worse than it was stated. Advice has to hold on that one too."""

from dataclasses import replace

from sim.montecarlo.prepared import Prepared
from sim.montecarlo.runs import Request
from sim.scenario.schema.sections import Lognormal

AS_GOOD = 0.001  # of goodput: two settings this near are as good, and the safer one is taken
SLOWER_STEPS = 1.03
LONGER_RESTARTS = 1.5


def _longer(time: float | Lognormal) -> float | Lognormal:
    if isinstance(time, Lognormal):
        return time.model_copy(update={name: _longer(seconds) for name, seconds in time})
    return time * LONGER_RESTARTS


def _job(job: Prepared) -> Prepared:
    restart = job.restart.model_copy(update={name: _longer(time) for name, time in job.restart})
    rungs = {
        name: rung.model_copy(update={"time": _longer(rung.time)})
        for name, rung in job.recovery
        if rung
    }
    slower = job.with_memory_interval((job.memory_interval_s or 0) * SLOWER_STEPS)
    return replace(slower, restart=restart, recovery=job.recovery.model_copy(update=rungs))


def slightly(request: Request) -> Request:
    """The same runs with slower steps and longer restarts. Intervals are pasted as steps."""
    return Request(_job(request.job), request.interval_s * SLOWER_STEPS, request.runs)
