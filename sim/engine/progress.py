"""Training as arithmetic: where the job stands after any time, at a cost free of the number of checkpoints."""

import math

from sim.engine.ledger import STALL
from sim.engine.state import Job, Model, Stores


def time_to_checkpoint(m: Model, start: int, target: int) -> float:
    """The time from resuming at checkpoint `start` until the stall of checkpoint `target` ends."""
    count = target - start
    return count * (m.slice_s + m.stall_s) + max(count - 1, 0) * max(m.persist_s - m.slice_s, 0.0)


def time_to_finish(m: Model, start: int) -> float:
    """The time from resuming at checkpoint `start` until the work is done, with no last checkpoint."""
    last = math.ceil(m.work_s / m.slice_s * (1 - 1e-14)) - 1  # rounding must not add a checkpoint at the very end
    return time_to_checkpoint(m, start, last) + (m.work_s - last * m.slice_s)


def train_for(m: Model, j: Job, s: Stores, elapsed: float) -> None:
    """Book a stretch of training: move the work and the newest usable checkpoint on, and count the stalls."""
    done = 0  # checkpoints whose stall has ended
    rest = elapsed - (m.slice_s + m.stall_s)
    if rest < 0:
        rest = elapsed
    else:
        period = max(m.slice_s, m.persist_s) + m.stall_s  # after the first, each waits for the last one's write
        done = math.floor(rest / period)
        rest -= done * period
        done += 1
        j.kept += done if rest >= m.persist_s else done - 1
    work = done * m.slice_s + min(rest, m.slice_s)
    j.work += work
    s.tally[STALL] += elapsed - work
    if j.kept > j.furthest:
        j.furthest = j.kept
        j.setbacks = 0
