"""Rules 1, 8, 9, 16 and 17: when faults, relapses and false alarms come, and what they are."""

import math

from sim.engine import draws
from sim.engine.model import UNRECORDED, Model, RecordedFault
from sim.engine.state import Faults, Run, Tables


def start_replay(model: Model, faults: Faults, tables: Tables, place: int) -> float:
    """When the trace has the first fault, for the run at `place` in its batch."""
    faults.first_row = tables.stretches[place].first
    faults.rows = tables.stretches[place].rows
    return recorded_time(model, faults, tables)


def start_drawing(model: Model, run: Run) -> float:
    """When the first drawn fault comes, from a stationary start."""
    faults = run.faults
    faults.gap_scale_s = model.mtbf_s
    if model.weibull_shape == 1:
        first_at = draw_gap_s(model, run, 0)
    else:  # time 0 falls at a uniform place in a gap that is picked by its length
        power = 1 / model.weibull_shape
        faults.gap_scale_s /= math.gamma(1 + power)
        length = math.pow(draws.gamma(run.key, draws.FIRST_GAP, 1 + power), power)
        first_at = faults.gap_scale_s * length * draws.uniform(run.key, draws.GAP, 0, 0)
    faults.gap_s = draw_gap_s(model, run, 1)
    return first_at


def schedule_next(model: Model, run: Run, tables: Tables) -> None:
    """Move on to the next fault."""
    faults = run.faults
    faults.number += 1
    if model.replays:
        faults.next_at = recorded_time(model, faults, tables)
        return
    faults.next_at += faults.gap_s
    # Gaps are drawn one ahead, so that the processor never waits for a logarithm.
    faults.gap_s = draw_gap_s(model, run, faults.number + 1)


def draw_gap_s(model: Model, run: Run, fault: int) -> float:
    """The time from the fault before number `fault` until that one."""
    gap = draws.exponential(run.key, draws.GAP, fault, 0)
    if model.weibull_shape != 1:
        gap = math.pow(gap, 1 / model.weibull_shape)
    return run.faults.gap_scale_s * gap


def recorded(faults: Faults, tables: Tables, fault: int) -> RecordedFault:
    """The trace's row for fault number `fault`."""
    return tables.trace[faults.first_row + fault % faults.rows]


def recorded_time(model: Model, faults: Faults, tables: Tables) -> float:
    """When the trace has the next fault. Never after the last, unless the trace repeats."""
    if faults.rows == 0 or (faults.number >= faults.rows and model.period_s == 0):
        return math.inf
    repeats = faults.number // faults.rows
    return recorded(faults, tables, faults.number).time_s + repeats * model.period_s


def node_of(model: Model, run: Run, tables: Tables, fault: int) -> int:
    """The node that fault number `fault` hits."""
    if model.replays:
        return recorded(run.faults, tables, fault).node
    return int(draws.uniform(run.key, draws.NODE, fault, 0) * model.nodes)


def kind_of(model: Model, run: Run, tables: Tables, fault: int) -> int:
    """Rule 11: the class of fault number `fault`."""
    if model.replays:
        kind = recorded(run.faults, tables, fault).kind
        if kind != UNRECORDED:
            return kind
    kinds = tables.kinds
    kind = 0
    if kinds[0].cumulative < 1:
        draw = draws.uniform(run.key, draws.CLASS, fault, 0)
        while kinds[kind].cumulative <= draw:
            kind += 1
    return kind


def schedule_false_alarm(model: Model, run: Run) -> None:
    """False alarms keep a clock of their own, which runs only while the job trains."""
    faults = run.faults
    gap = draws.exponential(run.key, draws.FALSE_ALARM, faults.alarms, 0)
    faults.alarm_in_s = model.false_alarm_every_s * gap
    faults.alarms += 1


def relapse_in_s(model: Model, run: Run) -> float:
    """The training time until a bad node stops the job. It is drawn once after each diagnosis."""
    faults = run.faults
    if not faults.relapse_drawn:
        draw = draws.exponential(run.key, draws.RELAPSE, faults.number, run.recovery.attempt)
        faults.relapse_in_s = model.relapse_s * draw
        faults.relapse_drawn = True
    return faults.relapse_in_s


def relapse_detection_s(model: Model, run: Run, tables: Tables) -> float:
    """Rules 11 and 20: the oldest bad node's detection time, or the timeout if it was silent."""
    traits = tables.kinds[run.nodes.oldest_kind]
    if traits.silent:
        return model.timeout_s
    attempt = run.recovery.attempt + 1  # 0 is a fault's own
    sigma = traits.detection_sigma
    spread = draws.lognormal(run.key, draws.DETECTION, run.faults.number, attempt, sigma)
    return traits.detection_s * spread


def count_down(run: Run, trained_s: float) -> None:
    """Bring the next relapse and the next false alarm nearer."""
    faults = run.faults
    faults.relapse_in_s = max(faults.relapse_in_s - trained_s, 0.0)
    faults.alarm_in_s = max(faults.alarm_in_s - trained_s, 0.0)
