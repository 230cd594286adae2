"""Whether a simulation agrees with the exact solution."""

import math
from typing import Literal

import scipy

from sim.montecarlo import statistics
from sim.montecarlo.prepared import Prepared
from sim.montecarlo.runs import Runs
from sim.theory.core import Core
from sim.theory.exact import shares

Verdict = Literal["agrees", "disagrees"]
STANDARD_ERRORS = 4
MOST_ALLOWED = 0.1  # a check that allows more would pass a wrong simulator too


def _tails_s(core: Core, interval_s: float) -> float:
    """What spreads add to the attribution or the restart that a moment picked at random falls in.

    That is variance over mean, times the chance of falling in one. A fault cuts a restart short.
    """
    if core == core.with_constant_times():
        return 0.0
    share_of = shares(core, interval_s)
    attribution_s = core.attribution_s * math.expm1(core.attribution_sigma**2)
    longer = sum(part.share**2 * math.expm1(part.sigma**2) for part in core.restart_parts)
    restart_s = min(core.restart_s * longer, 2 * core.mtbf_s)
    return share_of["attribution"] * attribution_s + share_of["restart"] * restart_s


def edge_effect(job: Prepared, interval_s: float, runs: Runs) -> float:
    """About the most by which a finite run differs from the long run: (τ+δ+L+C)/(p·duration).

    C includes the wait in the queue that a moment picked at random falls in, which is a long one,
    and the tails of recovery.
    """
    core = job.core
    cycle_s = interval_s + core.stall_s + core.persist_s + core.restart_cost_s
    cycle_s += _tails_s(core, interval_s)
    if job.allocations:
        cycle_s += core.queue_s * math.exp(min(job.allocations.queue.sigma**2, 100))
    return cycle_s / (core.accuracy * float(runs["wall"].mean()))


def errors_allowed(runs: int) -> float:
    """Four standard errors, widened by Student's t where few runs make the error itself unsure."""
    confidence = scipy.special.ndtr(STANDARD_ERRORS)
    return float(scipy.special.stdtrit(runs - 1, confidence))


def tolerance(job: Prepared, interval_s: float, runs: Runs) -> float | None:
    """How far a right simulation may be from the long run: four standard errors and the edge.

    One run has no tolerance.
    """
    error = statistics.stderr(runs)
    if error is None:
        return None
    return errors_allowed(len(runs)) * error + edge_effect(job, interval_s, runs)


def judge(simulated: float, exact: float, allowed: float) -> Verdict | None:
    """The verdict on two goodputs that may be `allowed` apart. Too easy a pass is none."""
    if abs(simulated - exact) > allowed:
        return "disagrees"
    return "agrees" if allowed <= MOST_ALLOWED else None
