"""When faults arrive and what they hit, drawn or replayed."""

import math

from sim.engine.draws import GAP, NODE, exponential, uniform
from sim.engine.state import Job, Model, Stores


def schedule_fault(m: Model, j: Job, s: Stores) -> None:
    """Move `next_fault` on to the time of fault number `j.faults`."""
    if m.replays:
        j.next_fault = s.fault_time[j.faults] if j.faults < len(s.fault_time) else math.inf
    else:
        j.next_fault += m.mtbf_s * exponential(j.key, GAP, j.faults, 0)


def fault_node(m: Model, j: Job, s: Stores) -> int:
    if m.replays:
        return s.fault_node[j.faults]
    return int(uniform(j.key, NODE, j.faults, 0) * m.nodes)
