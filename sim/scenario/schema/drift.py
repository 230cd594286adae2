"""How far the coming failure rate may be from the past one.

In a backtest on 14 public fleets, a 90% range from the count's own error held 66% of the time.
With a drift of half to double added to that error, it held 91% of the time.
"""

import math

from sim.scenario.schema.ranges import END

USUAL = 2.0
BORROWED = 3.0  # for another fleet's rate: a guess, from how far the presets lie apart


def sigma(drift: float, failures_seen: int = 0) -> float:
    """The standard deviation of the coming rate's logarithm, whose median is the past rate.

    The rate stays within a factor of `drift`, 9 times in 10. A count of n adds an error of 1/√n.
    """
    counting_error = 1 / math.sqrt(failures_seen) if failures_seen else 0.0
    return math.hypot(math.log(drift) / END, counting_error)
