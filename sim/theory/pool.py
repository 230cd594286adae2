"""The long-run share of time that a job waits for nodes, if they fail alone and independently.

It agrees with very long runs to about two points, and is a limit that is neared from below. It is
not used with blasts, bursts, a trace, a scheduler, racks, or many wrong diagnoses on a small pool.
"""

import math

import numpy as np

MOST_TERMS = 10**6


def waiting_share(spares: int, at_work: float, while_waiting: float) -> float:
    """The share of time with more than `spares` nodes in repair.

    `at_work` is the mean repair time times the rate of drains while the job has its nodes, and
    `while_waiting` the same while it waits. That is less, as a waiting job makes no wrong diagnosis
    and has no false alarm. The chance of n in repair is then proportional to a₁·a₂·…·aₙ / n!, with
    aₖ the first of the two up to k = spares + 1 and the second beyond, whatever the shape of the
    repair time. Where the two are equal, it is Poisson's law.
    """
    if not at_work:
        return 0.0
    most = max(at_work, while_waiting)
    reach = 10 * math.sqrt(most) + 30  # no weight lies further out than this
    if spares > most + reach:
        return 0.0
    if spares < min(at_work, while_waiting) - reach:
        return 1.0

    # From the pool's size outwards, which keeps the terms few.
    reach = min(2 * reach + abs(at_work - while_waiting), MOST_TERMS)
    counts = np.arange(max(spares - reach, 0) // 1, spares + reach) + 1
    loads = np.where(counts <= spares + 1, at_work, max(while_waiting, 1e-300))
    log_weights = np.append(0.0, np.cumsum(np.log(loads / counts)))
    weights = np.exp(log_weights - log_weights.max())
    return float(weights[1:][counts > spares].sum() / weights.sum())
