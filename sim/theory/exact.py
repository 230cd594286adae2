"""The long-run goodput of the core rules, with preemptions and a queue, by renewal-reward.

docs/model.md has the symbols.

Cut time at each interruption. Long-run goodput is the mean work kept in a cycle over the cycle's
mean length.

Work kept. Take a stretch of training that ends at hazard h. Its first checkpoint is usable at
τ + δ + L, and each later one P = max(τ, L) + δ after that. Each is worth τ if the stretch lasts
that long, so the mean is a geometric sum:

    W(h) = τ·e^(−h(τ+δ+L)) / (1 − e^(−hP))

On healthy nodes h₀ = λ + f. With a bad node h₁ = h₀ + 1/r.

Which stretch. A restart survives with chance s = e^(−λR), and lasts (1 − s)/λ on average. Let c be
the long-run chance that no node is bad after a diagnosis. It is p after any interruption but one
kind: a false alarm among healthy nodes, where it is higher by (1 − p)·e^(−λA), the case in which no
fault joins. That kind has the share s·c·f/h₀, so

    c = p / (1 − (1 − p)·e^(−λA)·s·f/h₀)

The ratio. A cycle trains for T = s·(c/h₀ + (1 − c)/h₁) on average. A share f·T of interruptions are
false alarms, which skip detection:

    goodput = s·(c·W(h₀) + (1 − c)·W(h₁)) / (D·(1 − f·T) + A + (1 − s)/λ + T)

With D = A = L = f = 0 and p = 1 this is Daly's formula. With δ = L = 0 there is no best interval.

Preemptions without notice, and the queue. Cut time at stops too. Their rate μ is added to h₀ and
h₁, and to λ in s and in a restart's mean length U = (1 − s)/(λ + μ). Each cycle queues once, for a
mean of Q. A share μ·(U + T) of cycles end in a stop, which has no detection and no diagnosis; call
the rest g:

    goodput = s·(c·W(h₀) + (1 − c)·W(h₁)) / (D·(g − f·T) + A·g + Q + U + T)

A stop leaves bad nodes where they are, so c = b/(a + b) balances the chances that a cycle turns
healthy nodes bad, and back:

    a = (1 − p)·(λ·(U + s/h₀) + (1 − e^(−λA))·s·f/h₀)
    b = p·(1 − μ·(U + s/h₁))

Times that vary. Where A is a length it is the mean, and each e^(−λX) becomes E[e^(−λX)]. For R that
is the product over its parts. At the same mean a wider spread raises s, as a fault cuts a long
restart short and the next is drawn anew.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sim.theory.core import Core

_GRID_POINTS = 25


class _Stretch(NamedTuple):
    """One kind of training stretch."""

    chance: float  # of this kind, given that the restart succeeds
    hazard: float  # h, the rate of whatever ends it

    def ends_within(self, seconds: float) -> float:
        """1 − e^(−h·seconds), the chance that it lasts no longer."""
        return -math.expm1(-self.hazard * seconds)


def _restart_survival(job: Core) -> float:
    """s, the chance that nothing aborts a restart."""
    return math.exp(-job.restart_exposure)


def _restarting_s(job: Core) -> float:
    """The mean length of a restart, aborted or not."""
    return -math.expm1(-job.restart_exposure) / job.restart_hazard


def _period(job: Core, interval_s: float) -> float:
    """P, the time between checkpoints. Each waits for the background write of the last."""
    return max(interval_s, job.persist_s) + job.stall_s


def _stretches(job: Core) -> list[_Stretch]:
    """Training on healthy nodes, and with a bad one. With r = 0 the latter has no length."""
    healthy_hazard = job.restart_hazard + job.false_alarm_rate
    bad_hazard = healthy_hazard + 1 / job.relapse_s if job.relapse_s else math.inf
    survival = _restart_survival(job)

    # Only a diagnosis changes whether a node is bad, and a preemption has none. Among healthy nodes
    # a false alarm's does no harm, unless a fault joins it.
    fault_joins = -math.expm1(-job.attribution_exposure)
    healthy_s = survival / healthy_hazard
    meets_fault = (_restarting_s(job) + healthy_s) / job.mtbf_s
    meets_fault += healthy_s * job.false_alarm_rate * fault_joins
    diagnosed_while_bad = 1 - job.preempt_rate * (_restarting_s(job) + survival / bad_hazard)
    goes_bad = (1 - job.accuracy) * meets_fault
    heals = job.accuracy * max(diagnosed_while_bad, 1e-16)
    healthy_chance = heals / (heals + goes_bad) if goes_bad else 1.0

    stretches = [_Stretch(healthy_chance, healthy_hazard)]
    if job.relapse_s and healthy_chance < 1:
        stretches.append(_Stretch(1 - healthy_chance, bad_hazard))
    return stretches


def _log_terms(job: Core, interval_s: float) -> list[float]:
    """The log of chance·W(hazard) for each kind of stretch."""
    period_s = _period(job, interval_s)
    first_usable_s = interval_s + job.stall_s + job.persist_s
    return [
        math.log(stretch.chance * interval_s)
        - stretch.hazard * first_usable_s
        - math.log(stretch.ends_within(period_s))
        for stretch in _stretches(job)
    ]


def _log_kept(job: Core, interval_s: float) -> float:
    """The log of the work that a stretch keeps, which is all that depends on the interval."""
    terms = _log_terms(job, interval_s)
    largest = max(terms)
    return largest + math.log(sum(math.exp(term - largest) for term in terms))


def _computing_s(job: Core, interval_s: float, stretch: _Stretch) -> float:
    """The mean time that this kind of stretch computes, kept or not, weighted by its chance."""
    in_one_interval_s = stretch.chance * stretch.ends_within(interval_s) / stretch.hazard
    reaches_second = math.exp(-stretch.hazard * (interval_s + job.stall_s))
    intervals_begun = 1 + reaches_second / stretch.ends_within(_period(job, interval_s))
    return in_one_interval_s * intervals_begun


def shares(job: Core, interval_s: float) -> dict[str, float]:
    """The long-run share of wall time in each part of the ledger.

    Each is the part's mean time per interruption or stop, over the sum of those means.
    """
    survival = _restart_survival(job)
    stretches = _stretches(job)
    training_s = survival * sum(stretch.chance / stretch.hazard for stretch in stretches)
    computing_s = survival * sum(_computing_s(job, interval_s, stretch) for stretch in stretches)
    useful_s = survival * math.exp(_log_kept(job, interval_s))
    false_alarm_share = job.false_alarm_rate * training_s  # these need no detection
    diagnosed_share = 1 - job.preempt_rate * (_restarting_s(job) + training_s)  # all but stops
    seconds = {
        "useful": useful_s,
        "checkpoint_stall": max(0.0, training_s - computing_s),
        "lost_work": max(0.0, computing_s - useful_s),
        "detection": job.detection_s * max(diagnosed_share - false_alarm_share, 0.0),
        "attribution": job.attribution_s * max(diagnosed_share, 0.0),
        "waiting": 0.0,
        "restart": _restarting_s(job),
        "queued": job.queue_s,
        "slowdown": 0.0,
    }
    total_s = sum(seconds.values())
    return {part: part_s / total_s for part, part_s in seconds.items()}


def goodput(job: Core, interval_s: float) -> float:
    """The long-run share of wall time that is useful work."""
    return shares(job, interval_s)["useful"]


@lru_cache(maxsize=256)
def best_interval(job: Core) -> float | None:
    """The interval of most goodput. There is none when checkpoints are free (δ = L = 0).

    The search is on the log of the kept work, so it works where goodput itself underflows to 0.
    It bisects on the slope, which also lands exactly on the corner at τ = L.
    """
    if not job.stall_s and not job.persist_s:
        return None
    low_s, high_s = _around_highest_peak(job)
    middle_s = (low_s + high_s) / 2
    while low_s < middle_s < high_s:
        if _rises(job, middle_s):
            low_s = middle_s
        else:
            high_s = middle_s
        middle_s = (low_s + high_s) / 2
    return low_s


def _around_highest_peak(job: Core) -> tuple[float, float]:
    """Two intervals with the best between them.

    Each term rises up to min(1/h, max(L, a share of √(δ/h))), and falls beyond 1/h. Their sum can
    have two peaks, so a grid finds the right one.
    """
    mean_lengths_s = [1 / stretch.hazard for stretch in _stretches(job)]
    shortest_s = min(mean_lengths_s)
    rises_until_s = min(shortest_s, max(job.persist_s, math.sqrt(job.stall_s * shortest_s)))
    falls_from_s = max(mean_lengths_s)
    grid: list[float] = np.geomspace(rises_until_s / 2, 2 * falls_from_s, _GRID_POINTS).tolist()
    inner_points = range(1, _GRID_POINTS - 1)
    best = max(inner_points, key=lambda index: _log_kept(job, grid[index]))
    return grid[best - 1], grid[best + 1]


def _rises(job: Core, interval_s: float) -> bool:
    """Whether goodput grows with the interval here.

    d log W/dτ is 1/τ − h up to L, and 1/τ − h/(1 − e^(−hP)) above.
    """
    terms = _log_terms(job, interval_s)
    largest = max(terms)
    slope = 0.0
    for term, stretch in zip(terms, _stretches(job), strict=True):
        decay = stretch.hazard
        if interval_s > job.persist_s:
            decay /= stretch.ends_within(_period(job, interval_s))
        slope += math.exp(term - largest) * (1 / interval_s - decay)
    return slope > 0
