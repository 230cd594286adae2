"""The settings to change, found together: each is tuned with those before it applied."""

import math
from dataclasses import dataclass, replace

from sim.advice.doubts.panel import Panel
from sim.advice.settings import checkpoints, frameworks, notice, spares, timeout
from sim.advice.settings.notice import NoticeAdvice
from sim.advice.settings.spares import SparesAdvice
from sim.advice.settings.timeout import TimeoutAdvice
from sim.advice.tuning.trial import Overrides, Trial, Tuner
from sim.base.units import to_figures, write_duration
from sim.montecarlo import paired
from sim.montecarlo.prepared import Prepared
from sim.montecarlo.preparing import prepare
from sim.scenario.loading.variants import varied
from sim.scenario.schema.scenario import Scenario

WORTH_A_CHANGE = 5e-4  # of goodput, or of the useful share of paid time
WORTH_FEWER_SPARES = 2.5e-3  # more, as the best pool on average now and then means a long wait


@dataclass(frozen=True)
class Searches:
    """A job at its best intervals, and the search for each other setting."""

    best: Trial
    timeout: TimeoutAdvice | None
    spares: SparesAdvice | None
    notice: NoticeAdvice | None

    @classmethod
    def each_alone(cls, timed: Prepared, best: Trial, tuner: Tuner) -> "Searches":
        """With the others as they are. `timed` is a job for a fixed time, and `best` that tuned."""
        timing = timeout.advise(timed if best.job.free_checkpoints else best.job, tuner)
        return cls(best, timing, spares.advise(best, tuner), notice.advise(best, tuner))


@dataclass(frozen=True)
class Recommendation:
    """Overrides that give today's job and the recommended one, with their intervals as numbers."""

    today: Overrides
    settings: Overrides
    evidence: Searches  # the last search for each setting


def _written(job: Prepared, interval_s: float) -> str:
    """In whole steps if their length is known, and never finer than a user would type."""
    if steps := checkpoints.in_steps(job, interval_s):
        return f"{steps} steps"
    return write_duration(to_figures(interval_s, 4))


def intervals(job: Prepared, storage_s: float) -> Overrides:
    """The overrides that set this storage interval, and the job's memory interval if it has one."""
    settings = {"checkpoint.interval": _written(job, storage_s)}
    if job.memory:
        settings["checkpoint.memory.interval"] = _written(job, job.memory.interval_s)
    return settings


def _as_they_are(scenario: Scenario, job: Prepared, today_s: float) -> Overrides:
    """Today's intervals as they are written, but for a rule, which becomes its number."""
    written = scenario.to_dict()["checkpoint"]
    settings = {"checkpoint.interval": written["interval"]}
    if isinstance(job.asked_interval, str):
        settings["checkpoint.interval"] = _written(job, today_s)
    if job.memory:
        memory = settings["checkpoint.memory.interval"] = written["memory"]["interval"]
        if today_s == job.memory.interval_s:  # rounding might make storage the more frequent
            settings["checkpoint.interval"] = memory
    return settings


def _spares(advice: SparesAdvice | None) -> Overrides:
    """No pool can match one that is taken as unlimited and free, so that one stays."""
    if not advice or not advice.today:
        return {}
    is_smaller = advice.best.spare_nodes < advice.today.spare_nodes
    least = WORTH_FEWER_SPARES if is_smaller else WORTH_A_CHANGE
    if advice.today.spare_nodes < advice.least_nodes:  # it might never finish
        least = -math.inf
    if advice.best.useful_per_paid - advice.today.useful_per_paid < least:
        return {}
    return {"cluster.spare_nodes": advice.best.spare_nodes}


def _timeout(advice: TimeoutAdvice | None, job: Prepared) -> Overrides:
    """The timeout that is safe to paste, so that the promise holds for what is pasted."""
    if not advice or advice.edge == "low" or advice.gain < WORTH_A_CHANGE:
        return {}
    best_s = advice.best.timeout_s
    safe_s = frameworks.safe_timeout_s(best_s, job)
    if not safe_s or best_s < advice.today.timeout_s <= safe_s:
        return {}
    return {"detection.timeout": write_duration(safe_s)}


def _notice(advice: NoticeAdvice | None, scenario: Scenario) -> Overrides:
    scheduler = scenario.scheduler
    if not advice or not scheduler or not advice.sbatch or advice.today_s >= advice.notice_s:
        return {}
    settings = {"scheduler.notice": write_duration(advice.notice_s)}
    if scheduler.preempt_every and scheduler.preempt_notice is None:  # or it would follow suit
        settings["scheduler.preempt_notice"] = write_duration(scheduler.notice)
    return settings


def _tuned(scenario: Scenario, settings: Overrides, tuner: Tuner) -> Trial:
    return tuner.tune(tuner.for_a_fixed_time(prepare(varied(scenario, settings))))


def _intervals_to_set(
    changed: Scenario, best: Trial, today: Prepared, today_s: float, tuner: Tuner
) -> Overrides:
    """Those that do best across the doubts of the `changed` job, if that is clearly better.

    Where no fault in the model ever needs storage, it would do best never to save. No real job can
    risk that, so today's storage interval then stays.
    """
    job = best.job
    if job.free_checkpoints and not job.memory:
        return {}
    panel = Panel(changed, job, tuner)
    best_s = job.snap(today_s) if best.edge == "high" else panel.best_s(best)
    new = panel.estimate(best_s, job.memory_interval_s)
    gain = paired.gain(new, panel.estimate(today_s, today.memory_interval_s))
    return intervals(job, best_s) if gain.value > max(gain.margin or 0.0, WORTH_A_CHANGE) else {}


def _pool_again(
    scenario: Scenario, job: Prepared, others: Overrides, advice: Searches, tuner: Tuner
) -> SparesAdvice | None:
    """The pool with the `others` applied, as false alarms drain nodes, and safe for any work."""
    pool = advice.spares
    if not pool:
        return None
    best = replace(advice.best, job=replace(advice.best.job, spare_nodes=job.spare_nodes))
    if others and pool.today:
        pool = spares.advise(best, tuner) or pool
    if not job.has_work or job.recovery.drop_replica:  # an elastic job never waits
        return pool
    changed = varied(scenario, others | intervals(best.job, best.interval_s))
    least = spares.least_to_finish(changed, pool.best.spare_nodes, best.interval_s, tuner)
    return spares.advise(best, tuner, least) if least > pool.best.spare_nodes else pool


def recommend(scenario: Scenario, job: Prepared, alone: Searches, tuner: Tuner) -> Recommendation:
    """What to change in `scenario`, starting from each setting's search `alone`.

    `job` is the scenario, prepared. A setting whose best gains next to nothing stays as it is.
    """
    advice = alone
    settings = _spares(advice.spares)
    if spares.lost_by_starving(advice.spares):
        best = _tuned(scenario, settings, tuner)
        advice = Searches(
            best, timeout.advise(best.job, tuner), advice.spares, notice.advise(best, tuner)
        )

    others = _timeout(advice.timeout, job) | _notice(advice.notice, scenario)
    if others:
        advice = replace(advice, best=_tuned(scenario, settings | others, tuner))
    advice = replace(advice, spares=_pool_again(scenario, job, others, advice, tuner))
    settings = _spares(advice.spares)

    today_s = tuner.intervals.asked(job).value
    today = _as_they_are(scenario, job, today_s)
    changes = others | settings
    chosen = _intervals_to_set(varied(scenario, changes), advice.best, job, today_s, tuner)
    return Recommendation(today, today | chosen | changes, advice)
