"""The scenario that a measured run suggests, with the origin of each value."""

import math
from collections.abc import Iterator
from statistics import NormalDist, fmean, median

import numpy as np

from sim.api import scenario_file
from sim.api.measure.facts import MeasureFacts
from sim.api.scenario_file import Setting, borrowed_rate, placeholder
from sim.base.units import HOUR, MINUTE, show_duration
from sim.logs.formats import frameworks as formats
from sim.logs.rebuild import downtime
from sim.logs.rebuild.analysis import Analysis
from sim.logs.rebuild.downtime import FaultCost, of_sort
from sim.logs.steps import Kind
from sim.report.formatting import plural, short

COMMENT_COLUMN = 28
_PREAMBLE = "Each comment gives a value's origin. One marked FILL IN is assumed: put in your own."
LEAST_PAUSES = 5
ENOUGH_PAUSES = 20  # with fewer, the next is the longest yet over 1 time in 20
NEARLY = 0.9
DRIFT = 1.1  # the last step time over the typical one, from which the last is taken

# NeMo is left out: it runs on Lightning, but sets the interval and the timeout in its own ways.
_FRAMEWORK_OF_LOG = {
    formats.MEGATRON.name: "megatron",
    formats.TORCHTITAN.name: "torchtitan",
    formats.MAXTEXT.name: "maxtext",
    formats.HUGGING_FACE.name: "huggingface",
    "trainer_state.json": "huggingface",
}


def _time(seconds: float) -> str:
    if seconds >= 10 * HOUR:
        return f"{seconds / HOUR:.5g}h"
    return f"{seconds:.5g}s" if seconds >= 1e-3 else "0s"


def _spread(lengths_s: list[float]) -> dict[str, str]:
    return _lognormal(*np.quantile(lengths_s, [0.5, 0.9]).tolist())


def _lognormal(median_s: float, p90_s: float) -> dict[str, str]:
    median_s = max(median_s, p90_s / 100, 0.001)
    return {"median": _time(median_s), "p90": _time(max(p90_s, median_s))}


def _average(average: str, count: int, noun: str) -> str:
    return f"from 1 {noun}" if count == 1 else f"the {average} of {plural(count, noun)}"


def exposure(run: Analysis) -> tuple[int, float]:
    """The faults that ended training, and the time for which the job trained."""
    faults = sum(attempt.is_fault for attempt in run.attempts)
    return faults, sum(attempt.end_at - attempt.start_at for attempt in run.attempts)


def _failures(run: Analysis, gpus: int) -> Iterator[Setting]:
    """The log's own faults, however few, come before another fleet's rate."""
    faults, trained_s = exposure(run)
    if not run.books:
        yield from borrowed_rate("a rate needs a log with the times of its steps", 0)
    elif not faults:
        yield from borrowed_rate("the log has no fault", gpus * trained_s)
    else:
        seen = {"failures": faults, "gpus": gpus, "over": _time(trained_s)}
        yield Setting("failures.observed", seen, "faults over training time, without planned stops")


def _a_timeout_explains(run: Analysis, hang_s: float) -> bool:
    """Whether the log states a timeout as short. `plan` pastes ours, so it must be real."""
    endings = [attempt.ending for attempt in run.attempts if attempt.ending]
    timeouts_s = [mark.seconds for mark in endings if mark.kind is Kind.HANG and mark.seconds]
    return bool(timeouts_s) and hang_s >= NEARLY * max(timeouts_s)


def _detection(run: Analysis, cost: FaultCost | None) -> Iterator[Setting]:
    if not cost or not cost.hang_s or not run.books:
        return
    crashes, hangs = (len(of_sort(run.downtimes, sort)) for sort in ("crash", "hang"))
    until_restart = f"from a hang to its restart; {_average('mean', hangs, 'hang')}"
    if crashes:
        crash = {"weight": crashes, "detection": "0s"}
        origin = f"{crashes:,} seen; the time to notice one is in the restart"
        yield Setting("failures.classes.crash", crash, origin)
    if not _a_timeout_explains(run, cost.hang_s):
        hang = {"weight": hangs, "detection": _time(cost.hang_s)}
        yield Setting("failures.classes.hang", hang, until_restart)
        return
    yield Setting(
        "failures.classes.hang", {"weight": hangs}, f"{hangs:,} seen; noticed at the timeout"
    )
    yield Setting("detection.timeout", _time(cost.hang_s), until_restart)

    pauses_s = run.books.pauses_s.tolist()
    if len(pauses_s) >= LEAST_PAUSES and max(pauses_s) < cost.hang_s:
        yield _pauses(pauses_s, exposure(run)[1])


def _pauses(lengths_s: list[float], trained_s: float) -> Setting:
    """A timeout must clear the longest pauses, so the spread is wide enough for the longest seen.

    A few do not show how long they get, and are an assumption.
    """
    count, longest_s = len(lengths_s), max(lengths_s)
    median_s, p90_s = np.quantile(lengths_s, [0.5, 0.9]).tolist()
    deviations = NormalDist().inv_cdf
    power = deviations(0.9) / deviations(1 - 0.5 / count)
    p90_s = max(p90_s, median_s * (longest_s / median_s) ** power)
    pauses = {"every": _time(trained_s / count), **_lognormal(median_s, p90_s)}
    origin = f"{count:,} pauses, the longest {show_duration(longest_s)}"
    if count < ENOUGH_PAUSES:
        return placeholder("detection.pauses", pauses, f"only {origin}; measure a longer log")
    return Setting("detection.pauses", pauses, origin)


def _start_up_s(run: Analysis) -> tuple[float, str] | None:
    """The time from an allocation's start to training, where planned stops show it."""
    planned = [each for each in run.downtimes if each.sort == "planned"]
    if known_s := [each.start_up_s for each in planned if each.start_up_s]:
        count = _average("median", len(known_s), "start")
        return median(known_s), f"a log's first line to its first step, with the load; {count}"
    return None


def _restart(run: Analysis, cost: FaultCost | None, limit_s: float) -> Iterator[Setting]:
    """Faults are measured apart from the queue, so beside one they restart in place."""
    planned_s = of_sort(run.downtimes, "planned")
    is_preempted = any(attempt.ended_by == "preemption" for attempt in run.attempts)
    has_queue = bool(planned_s) and (math.isfinite(limit_s) or is_preempted)
    count = len(of_sort(run.downtimes, "crash")) or len(of_sort(run.downtimes, "hang"))
    after_a_fault = f"the downtime after a fault, with the load; {_average('mean', count, 'fault')}"
    if cost and not has_queue:
        full_s, origin = cost.restart_s, after_a_fault
    elif start_up := _start_up_s(run):
        full_s, origin = start_up
    elif planned_s:
        full_s = min([*planned_s, cost.restart_s if cost else math.inf])
        origin = "the shortest downtime, with the load"
    else:
        full_s = min(10 * MINUTE, limit_s / 2)
        origin = "the time from a job's start to its first step; the log has no restart"
        yield placeholder("restart.init", _time(full_s), origin)
        return
    full_s = min(full_s, limit_s / 2)
    yield Setting("restart.init", _time(full_s), origin)
    if not has_queue:
        return
    if cost:
        yield Setting("recovery.replace_node.time", _time(cost.restart_s), after_a_fault)
    waits_s = [max(down_s - full_s, 0.0) for down_s in planned_s]
    if max(waits_s) >= 1:
        wait = _spread(waits_s) if len(waits_s) > 2 else _time(fmean(waits_s))
        origin = f"the rest of the downtime after {plural(len(waits_s), 'planned stop')}"
        yield Setting("scheduler.queue_wait", wait, origin)


def _saved_at_stops(run: Analysis, *endings: str) -> bool:
    """Whether most attempts that ended in these ways lost nothing."""
    pairs = zip(run.attempts, run.attempts[1:], strict=False)
    saved = [
        later.resumed_from >= earlier.last_step
        for earlier, later in pairs
        if earlier.ended_by in endings
    ]
    return 2 * sum(saved) > len(saved)


def _scheduler(run: Analysis, limit: tuple[float, int] | None) -> Iterator[Setting]:
    # A little over what it takes, so that rounding cannot make it too short.
    notice = _time(1.001 * (fmean(run.stalls_s or [MINUTE]) + (_write(run)[0] or 0.0)) + 0.01)
    took_one = "the job saved as it stopped; this leaves just enough time for that"
    if limit:
        origin = f"the length of {plural(limit[1], 'allocation')} that ended as planned"
        yield Setting("scheduler.time_limit", _time(limit[0]), origin)
    warned = bool(limit) and _saved_at_stops(run, "time_limit", "clean_exit")
    if warned:
        yield placeholder("scheduler.notice", notice, took_one)
    preemptions = sum(attempt.ended_by == "preemption" for attempt in run.attempts)
    if not preemptions or not run.books:
        return
    origin = f"training time over {plural(preemptions, 'preemption')}"
    yield Setting("scheduler.preempt_every", _time(exposure(run)[1] / preemptions), origin)
    if _saved_at_stops(run, "preemption"):
        yield placeholder("scheduler.preempt_notice", notice, took_one)
    elif warned:
        yield Setting("scheduler.preempt_notice", "0s", "preemptions lost work")


def _write(run: Analysis) -> tuple[float | None, str]:
    if writes_s := run.writes_s:
        return median(writes_s), _average("median", len(writes_s), "background write")
    low_s, high_s = run.write_bounds_s() if run.books else (0.0, math.inf)
    if not low_s:
        return None, "the background write is not logged; 0s is right for blocking saves"
    if math.isinf(high_s):
        return (
            low_s,
            "the background write is not logged; restarts show that it takes at least this",
        )
    bounds = f"{show_duration(low_s)} to {show_duration(high_s)}"
    return (low_s + high_s) / 2, f"the background write is not logged; restarts put it at {bounds}"


def _checkpoint(run: Analysis) -> Iterator[Setting]:
    if run.interval and run.step_s:
        steps, count = run.interval
        yield Setting(
            "checkpoint.interval", f"{steps} steps", f"from {plural(count, 'observation')}"
        )
    else:
        origin = "the time between saves, like 30m; the log does not show it"
        yield placeholder("checkpoint.interval", "optimal", origin)
    if stalls_s := run.stalls_s:
        origin = _average("mean", len(stalls_s), "save")
        yield Setting("checkpoint.stall", _time(max(fmean(stalls_s), 0.001)), origin)
    else:
        origin = "how long a save stops training; the log does not show it"
        yield placeholder("checkpoint.stall", "1m", origin)
    write_s, origin = _write(run)
    setting = Setting if run.writes_s else placeholder
    yield setting("checkpoint.persist", _time(write_s or 0.0), origin)


def _job(run: Analysis) -> Iterator[Setting]:
    if run.step_s:
        step_s, origin = run.step_s, "the median step"
        local_s = run.books.pace.local_s if run.books else ()
        last_s = float(np.median(local_s[-100:])) if len(local_s) else step_s
        if not 1 / DRIFT < last_s / step_s < DRIFT:
            step_s, origin = last_s, f"the latest pace; the median is {show_duration(step_s)}"
        yield Setting("job.step_time", _time(max(step_s, 0.001)), origin)
    origin = "how long your job will run; for a fixed amount of training, rename it to work"
    yield placeholder("job.duration", "30d", origin)


def _framework(run: Analysis) -> Iterator[Setting]:
    """Only where the logs that tell of one agree."""
    logs = {stream.framework for stream in run.streams}
    frameworks = {_FRAMEWORK_OF_LOG[log] for log in logs if log in _FRAMEWORK_OF_LOG}
    if len(frameworks) == 1:
        origin = "from the log's format; plan shows this framework's settings"
        yield Setting("job.framework", frameworks.pop(), origin)


def suggest(run: Analysis, gpus: int) -> list[Setting]:
    """Every setting of the scenario."""
    cost = downtime.fault_cost(run.downtimes, run.period_s)
    limit = downtime.time_limit_s(run.attempts) if run.books else None
    return [
        Setting("cluster.gpus", gpus, "as given"),
        *_failures(run, gpus),
        *_detection(run, cost),
        *_restart(run, cost, limit[0] if limit else math.inf),
        *_scheduler(run, limit),
        *_checkpoint(run),
        *_job(run),
        *_framework(run),
    ]


def text(result: MeasureFacts) -> str:
    """The scenario's YAML. The result must have been measured with `gpus`."""
    first, *others = result.files
    description = f"Measured from {short(first, 150)}"
    if others:
        description += f" and {plural(len(others), 'more file')}"
    return scenario_file.text(_PREAMBLE, description, result.settings, COMMENT_COLUMN)
