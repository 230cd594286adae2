"""How many spares give the most useful work for each GPU-hour paid, the spares' own included."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from sim.advice.doubts.forecast import Forecast, forecast
from sim.advice.money import cost
from sim.advice.tuning.search import Edge, scan_peak
from sim.advice.tuning.trial import Shortage, Trial, Tuner
from sim.base.internal import INTERNAL, brief_repr
from sim.base.messages import Message
from sim.montecarlo import breakdown, paired
from sim.montecarlo.prepared import ENDLESS_POOL, Prepared
from sim.scenario.checks.limits import most_spares
from sim.scenario.loading.variants import varied
from sim.scenario.schema.scenario import Scenario

FIRST_TRIES = 13
CLIFF_TRIES = 9
_SHARES_OF_RUNS = (0.5, 0.75, 0.9, 0.97, 1)  # that the pools tried for a piece of work last in
STARVED = 0.01  # of goodput: a pool that loses more skews the search for other settings


@dataclass(frozen=True)
class SparesPoint:
    """The job with one size of pool."""

    spare_nodes: int  # with racks, those in the spare ones
    spare_racks: int | None
    goodput: float
    useful_per_paid: float  # useful GPU-hours for each that is paid for
    chance_of_running_out: float  # the share of runs that were ever short
    waiting_s: float  # in all, in a run that does run out

    @property
    def count(self) -> int:
        """Its spare racks, or else its spare nodes."""
        return self.spare_nodes if self.spare_racks is None else self.spare_racks


@dataclass(frozen=True)
class SparesAdvice:
    """The best pool, today's, and every one that was tried."""

    best: SparesPoint
    edge: Edge
    least_count: int = field(metadata=INTERNAL)  # under this, the work might never be finished
    today: SparesPoint | None
    long_run_nodes: int  # the best count for a job without end, by the Poisson law
    curve: list[SparesPoint]
    long_run_is_bound: bool  # nodes are drained together, so that count is only the least

    __repr__ = brief_repr


def lost_by_starving(advice: SparesAdvice | None) -> float:
    """The goodput that today's pool loses against the best, if that is much; and else 0."""
    if not advice or not advice.today:
        return 0.0
    lost = advice.best.goodput - advice.today.goodput
    return lost if lost > STARVED else 0.0


def _long_run_nodes(job: Prepared, in_repair: float) -> int:
    most = min(in_repair + 8 * in_repair**0.5 + 8, 1e15)
    counts = np.unique(np.linspace(0, most, 5000).round())
    not_waiting = scipy.special.pdtr(counts, in_repair)
    paid_gpus = job.gpus + counts * job.gpus_per_node
    return int(counts[np.argmax(not_waiting / paid_gpus)])


def least_to_finish(scenario: Scenario, best_count: int, interval_s: float, tuner: Tuner) -> int:
    """The pool of `best_count` or more for which the work costs least, on average over the doubts.

    A job that runs out of spares waits, drains more nodes as it waits, and may never finish. Runs
    of a fixed length at one rate hide that.
    """

    def with_pool(count: int) -> Forecast:
        changes = {scenario.cluster.spares_key: count, "limits.gpus": None}
        return forecast(varied(scenario, changes), interval_s, tuner.runner)

    needed = np.quantile(with_pool(ENDLESS_POOL).most_in_repair, _SHARES_OF_RUNS, method="higher")
    tried = [best_count, scenario.cluster.spares or 0, *(int(most) + 1 for most in needed)]
    counts = sorted({int(min(max(count, best_count), most_spares(scenario))) for count in tried})
    chosen, least_gpu_s = best_count, math.inf
    for count in reversed(counts):
        gpu_s = with_pool(count).mean_gpu_s
        if gpu_s > least_gpu_s:
            break
        chosen, least_gpu_s = count, gpu_s
    return chosen


def advise(best: Trial, tuner: Tuner, least: int = 0) -> SparesAdvice | None:
    """The best pool of `least` spares or more, or None if nothing says how long a repair takes."""
    job = best.job
    if not job.mean_repair_s:
        return None
    tried: dict[int, SparesPoint] = {}

    def measure(value: float) -> float:
        count = int(value)
        variant = replace(job, spares=count)
        runs = tuner.runs(variant, best.interval_s)
        estimate = paired.estimate(runs)
        goodput = estimate.goodput
        useful_per_paid = cost.useful_per_paid(variant, estimate)
        nodes, racks = (count * job.racks.nodes, count) if job.racks else (count, None)
        short = Shortage.of(runs)
        tried[count] = SparesPoint(
            nodes, racks, goodput, useful_per_paid, short.chance, short.mean_s
        )
        return useful_per_paid

    plenty = tuner.runs(replace(job, spares=ENDLESS_POOL), best.interval_s)
    most = int(plenty["most_in_repair"].max()) + 1  # a larger pool is never used, and only costs
    least = min(least, job.most_spares)
    most = min(most, job.most_spares)
    grid = set(np.linspace(least, max(most, least), FIRST_TRIES).round().tolist())
    if job.spares is not None and job.spares >= least:
        grid.add(job.spares)
    elif job.spares is not None:
        measure(job.spares)
    for count in set(np.linspace(0, least, CLIFF_TRIES).round().tolist()) - grid:
        measure(count)  # for the chart alone
    peak = scan_peak(measure, sorted(grid), lambda low, high: (low + high) // 2)
    long_run_nodes = tried[int(peak.value)].spare_nodes  # for racks there is no such law
    if not job.racks:
        long_run_nodes = _long_run_nodes(job, breakdown.in_repair(job, plenty))
    edge = None if least else peak.edge
    return SparesAdvice(
        best=tried[int(peak.value)],
        edge="high" if peak.value >= job.most_spares else edge,
        least_count=least,
        today=None if job.spares is None else tried[job.spares],
        long_run_nodes=long_run_nodes,
        curve=[tried[count] for count in sorted(tried)],
        long_run_is_bound=bool(job.racks) or not breakdown.drains_come_alone(job, long_run_nodes),
    )


def cautions(advice: SparesAdvice | None) -> Iterator[Message]:
    """A warning if today's pool is so small that it skews the other searches."""
    if advice and (lost := lost_by_starving(advice)):
        text = (
            f"too few spares cost {100 * lost:.1f} points today. The decision and the roadmap "
            "allow for that, but it skews the figures for each setting and lever alone."
        )
        yield Message(
            text, key="cluster.spare_nodes" if advice.best.spare_racks is None else "cluster.racks"
        )
