"""What a trace says of its nodes: outages, repairs, classes, and the nodes that keep failing."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
import scipy

from sim.fleet.estimates import Floats
from sim.fleet.traces.period import Period
from sim.fleet.traces.trace import Trace

WORST_NODES = 10
LEMON_CHANCE = 0.05  # that a fleet of equal nodes seems to have one


@dataclass(frozen=True)
class Outages:
    """The spells in which nodes were down. Each field has an item an outage."""

    times_s: Floats  # from the start of the record
    down_s: Floats  # within the record; 0 where the repair is not recorded
    nodes: list[str]
    kinds: list[str]


@dataclass(frozen=True)
class Repairs:
    """How long repairs took, and how many were under way at once."""

    median_s: float
    p90_s: float
    mean_s: float
    down_p99: int  # nodes down at once, for all but 1% of the time
    down_p99_if_independent: int

    @property
    def bursty(self) -> bool:
        """Whether clearly more nodes were down at once than independent faults would explain."""
        return self.down_p99 > 1.2 * self.down_p99_if_independent + 1


@dataclass(frozen=True)
class TraceFacts:
    """What a trace shows beyond a rate. A lemon is a node that fails more than chance allows."""

    nodes: int
    span_s: float
    repairs: Repairs | None
    classes: dict[str, int]  # with their outages, the commonest first
    worst_nodes: dict[str, int]  # up to ten, with their outages
    lemon_from: int  # outages that chance would give to any node in under one fleet in twenty
    lemons: int

    def class_shares(self) -> dict[str, float]:
        """Each class's share of the outages, the commonest first."""
        total = sum(self.classes.values())
        return {name: count / total for name, count in self.classes.items()}


def outages(period: Period) -> Outages:
    """The outages that began in `period`. A fault on a node that is down is no new one."""
    starts_s: list[float] = []
    ends_s: list[float] = []
    nodes = []
    kinds = []
    latest: dict[str, int] = {}  # the index of each node's last outage
    down_until_s = _down_at_start(period)
    for fault in period.trace.faults:
        start_s = fault.time_s - period.start_s
        if start_s < down_until_s.get(fault.node, 0):
            continue
        end_s = start_s
        if not math.isnan(fault.repaired_s):
            end_s = min(fault.repaired_s - period.start_s, period.span_s)
        last = latest.get(fault.node)
        if last is not None and (start_s < ends_s[last] or start_s == starts_s[last]):
            ends_s[last] = max(ends_s[last], end_s)
        else:
            latest[fault.node] = len(starts_s)
            starts_s.append(start_s)
            ends_s.append(end_s)
            nodes.append(fault.node)
            kinds.append(fault.kind)
    times_s = np.array(starts_s)
    return Outages(times_s, np.array(ends_s) - times_s, nodes, kinds)


def carried_over_s(period: Period) -> Floats:
    """For how much of `period` each node that was down before it stayed down."""
    return np.array(list(_down_at_start(period).values()), dtype=np.float64)


def _down_at_start(period: Period) -> dict[str, float]:
    by_repair = sorted(period.carried_over, key=lambda fault: fault.repaired_s)
    return {
        fault.node: min(fault.repaired_s - period.start_s, period.span_s) for fault in by_repair
    }


def describe(trace: Trace, down: Outages, nodes: int, span_s: float) -> TraceFacts:
    """The facts of a trace with the outages `down`, in a fleet of `nodes` watched for `span_s`."""
    by_node = Counter(down.nodes)
    worst = by_node.most_common(WORST_NODES)
    lemon_from = _lemon_threshold(len(down.nodes), nodes)
    return TraceFacts(
        nodes=nodes,
        span_s=span_s,
        repairs=_repairs(trace.ended_repairs_s(), down, span_s),
        classes=_classes(down.kinds),
        worst_nodes={node: count for node, count in worst if count > 1},
        lemon_from=lemon_from,
        lemons=sum(count >= lemon_from for count in by_node.values()),
    )


def _lemon_threshold(outage_count: int, nodes: int) -> int:
    if not outage_count:
        return 1
    most_by_chance = scipy.stats.poisson.isf(LEMON_CHANCE / nodes, outage_count / nodes)
    return int(most_by_chance) + 1


def _classes(kinds: list[str]) -> dict[str, int]:
    if not any(kinds):
        return {}
    return dict(Counter(kind or "(none)" for kind in kinds).most_common())


def _repairs(lengths_s: Floats, down: Outages, span_s: float) -> Repairs | None:
    if not lengths_s.any():
        return None
    median_s, p90_s = np.quantile(lengths_s, [0.5, 0.9]).tolist()
    mean_down = down.down_s.sum() / span_s
    return Repairs(
        median_s=median_s,
        p90_s=p90_s,
        mean_s=float(lengths_s.mean()),
        down_p99=_down_p99(down, span_s),
        down_p99_if_independent=int(scipy.stats.poisson.ppf(0.99, mean_down)),
    )


def _down_p99(down: Outages, span_s: float) -> int:
    """The number of nodes down at once that is exceeded for only 1% of the time."""
    count = len(down.times_s)
    moments_s = np.concatenate([[0], down.times_s, down.times_s + down.down_s])
    changes = np.repeat([0, 1, -1], [1, count, count])
    order = np.argsort(moments_s, kind="stable")
    nodes_down = np.cumsum(changes[order])
    lasts_s = np.diff(moments_s[order], append=span_s)
    time_with_at_most_s = np.cumsum(np.bincount(nodes_down, lasts_s))
    return int(np.searchsorted(time_with_at_most_s, 0.99 * span_s))
