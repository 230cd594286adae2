"""The steps of a job's life. Each closes the phase that was open and opens the next, with the time that it is due.

docs/model.md states the rules, by the numbers used here.
"""

import math

from sim.engine.draws import DIAGNOSIS, FALSE_ALARM, RELAPSE, exponential, run_key, uniform
from sim.engine.faults import fault_node, schedule_fault
from sim.engine.ledger import (
    ATTRIBUTION,
    DETECTION,
    FALSE_ALARMS_ACCOUNT,
    FAULTS,
    FAULTS_ACCOUNT,
    FINISHED,
    LOST_WORK,
    OPENED,
    RELAPSES_ACCOUNT,
    RESTART,
    USEFUL,
    WALL,
)
from sim.engine.nodes import drain_bad, make_bad
from sim.engine.progress import time_to_finish, train_for
from sim.engine.state import CRIES_WOLF, FINISHES, INVESTIGATING, RELAPSES, RESTARTING, TRAINING, Job, Model, Stores


def start(m: Model, j: Job, s: Stores, seed: int, run: int) -> None:
    """Rule 2: train from time 0, on healthy nodes, with nothing to lose."""
    j.key = run_key(seed, run)
    j.end = m.duration_s
    j.account = FAULTS_ACCOUNT
    schedule_fault(m, j, s)
    train(m, j, s)


def book(m: Model, j: Job, s: Stores, now: float) -> None:
    """Close the open phase at `now`, and put its time in the ledger."""
    elapsed = now - j.since
    j.since = now
    if j.phase == TRAINING:
        train_for(m, j, s, elapsed)
        return
    if j.phase == INVESTIGATING:
        detection = min(elapsed, j.detection_s)
        s.tally[j.account + DETECTION] += detection
        s.tally[j.account + ATTRIBUTION] += elapsed - detection
    else:
        s.tally[j.account + RESTART] += elapsed
    kept = j.kept * m.slice_s  # rule 4: all work since the newest usable checkpoint is lost
    s.tally[j.account + LOST_WORK] += j.work - kept
    j.work = kept


def train(m: Model, j: Job, s: Stores) -> None:
    """Rules 8 to 10: train until the work is done, a bad node relapses or a false alarm comes."""
    length = time_to_finish(m, j.kept) if m.work_s < math.inf else math.inf
    j.outcome = FINISHES
    if j.bad:
        relapse = m.relapse_s * exponential(j.key, RELAPSE, j.faults, j.attempt)
        if relapse < length:
            length, j.outcome = relapse, RELAPSES
    if m.false_alarm_every_s < math.inf:
        alarm = m.false_alarm_every_s * exponential(j.key, FALSE_ALARM, j.faults, j.attempt)
        if alarm < length:
            length, j.outcome = alarm, CRIES_WOLF
    j.phase = TRAINING
    j.due = j.since + length


def stop_training(m: Model, j: Job, s: Stores) -> None:
    """Training has reached its due time with no fault."""
    book(m, j, s, j.due)
    if j.outcome == FINISHES:
        s.tally[FINISHED] = 1.0
        j.end = j.due
        return
    if j.outcome == RELAPSES:
        interrupt(m, j, s, RELAPSES_ACCOUNT, m.detection_s)
    else:
        interrupt(m, j, s, FALSE_ALARMS_ACCOUNT, 0.0)
    set_back(m, j, j.since)


def interrupt(m: Model, j: Job, s: Stores, account: int, detection_s: float) -> None:
    """Rule 5: open an interruption, whose costs go to `account`."""
    j.account = account
    s.tally[account + OPENED] += 1.0
    j.detection_s = detection_s
    j.phase = INVESTIGATING
    j.due = j.since + (detection_s + m.attribution_s)


def set_back(m: Model, j: Job, now: float) -> None:
    """Rule 10: a job that makes no headway gives up."""
    j.setbacks += 1
    if j.setbacks >= m.patience:
        j.end = now


def strike(m: Model, j: Job, s: Stores) -> bool:
    """Rules 1, 5 and 7: take every fault of the next instant. Returns whether they open an interruption."""
    now = j.next_fault
    opens = j.phase != INVESTIGATING
    if opens:
        book(m, j, s, now)
    while j.next_fault == now:
        s.tally[FAULTS_ACCOUNT + FAULTS] += 1.0
        make_bad(j, s, fault_node(m, j, s))
        j.faults += 1
        schedule_fault(m, j, s)
        set_back(m, j, now)
    j.attempt = 0
    if opens:
        interrupt(m, j, s, FAULTS_ACCOUNT, m.detection_s)
    return opens


def diagnose(m: Model, j: Job, s: Stores) -> None:
    """Rule 6: a right diagnosis drains every bad node, and a wrong one leaves them in the job."""
    book(m, j, s, j.due)
    if m.accuracy == 1 or uniform(j.key, DIAGNOSIS, j.faults, j.attempt) < m.accuracy:
        drain_bad(j, s)
    j.attempt += 1


def restart(m: Model, j: Job) -> None:
    """Rule 7."""
    j.phase = RESTARTING
    j.due = j.since + m.restart_s


def resume(m: Model, j: Job, s: Stores) -> None:
    """The restart has ended with no fault."""
    book(m, j, s, j.due)
    train(m, j, s)


def finish(m: Model, j: Job, s: Stores) -> None:
    """Rule 10: close the run. Work that a training job has not saved yet counts as useful."""
    book(m, j, s, j.end)
    s.tally[WALL] = j.end
    s.tally[USEFUL] = j.work
