"""The long-run share of time that a job waits for racks, if nodes fail alone and independently.

A `load` is the rate of faults in one block, times the mean repair time. Recovery takes no time, and
the shape of the repair time does not matter.
"""

import math

import numpy as np

from sim.theory.pool import MOST_TERMS


def odds_out_of_service(idle: int, load: float) -> float:
    """The time that a rack with `idle` spare nodes is out of service, over the time that it is in.

    That is E / (1 − E), where E is Erlang's loss formula for `idle` + 1 servers.
    """
    if not load:
        return 0.0
    in_repair = idle + 1 - np.arange(min(idle + 1, MOST_TERMS))
    log_weights = np.cumsum(np.log(in_repair / load))  # of ever fewer in repair, over being out
    return math.exp(-np.logaddexp.reduce(log_weights))


def waiting_with_no_spare_rack(blocks: int, idle: int, load: float) -> float:
    """Each block has only its own rack, so the racks are independent: 1 − (1 − E)^blocks."""
    return -math.expm1(-blocks * math.log1p(odds_out_of_service(idle, load)))


def waiting_with_no_idle_node(blocks: int, spares: int, load: float) -> float:
    """Each fault takes a rack out, and the job waits while more than `spares` are out.

    With j out, P(j + 1) / P(j) = load · min(blocks, blocks + spares − j) / (j + 1).
    """
    out = np.arange(blocks + spares)
    ratios = load * np.minimum(blocks, blocks + spares - out) / (out + 1)
    log_weights = np.append(0.0, np.cumsum(np.log(ratios)))
    weights = np.exp(log_weights - log_weights.max())
    return float(weights[spares + 1 :].sum() / weights.sum())
