"""The settings to change, found together: each is tuned with those before it applied."""

import math
from dataclasses import dataclass, replace

from sim.advice.settings import checkpoints, frameworks, holding, notice, spares, timeout
from sim.advice.settings.holding import Choice, Held
from sim.advice.settings.notice import NoticeAdvice
from sim.advice.settings.spares import SparesAdvice
from sim.advice.settings.timeout import NewTimeout, TimeoutAdvice
from sim.advice.tuning.trial import Overrides, Trial, Tuner
from sim.advice.tuning.worse import AS_GOOD
from sim.base.units import to_figures, write_duration
from sim.montecarlo import paired
from sim.montecarlo.prepared import Prepared
from sim.montecarlo.preparing import prepare
from sim.scenario.loading.variants import varied
from sim.scenario.schema.scenario import Scenario

WORTH_FEWER_SPARES = 2.5e-3  # as the best pool on average now and then means a long wait


def _from_its_start(scenario: Scenario, best: Trial) -> Trial:
    """The job over its whole length. Only at its start was the spare pool full."""
    return replace(best, job=best.job.lasting(best.job.duration_s / (1 - scenario.share_done)))


@dataclass(frozen=True)
class Searches:
    """A job at its best intervals, and the search for each other setting."""

    best: Trial
    timeout: TimeoutAdvice | None
    spares: SparesAdvice | None
    notice: NoticeAdvice | None

    @classmethod
    def each_alone(
        cls, scenario: Scenario, timed: Prepared, best: Trial, tuner: Tuner
    ) -> "Searches":
        """With the others as they are. `timed` is a job for a fixed time, and `best` that tuned."""
        timing = timeout.advise(timed if best.job.free_checkpoints else best.job, tuner)
        return cls(
            best,
            timing,
            spares.advise(_from_its_start(scenario, best), tuner),
            notice.advise(best, tuner),
        )


@dataclass(frozen=True)
class Recommendation:
    """Overrides that give today's job and the recommended one, with their intervals as numbers."""

    today: Overrides
    settings: Overrides
    evidence: Searches  # the last search for each setting
    unproven_timeout: NewTimeout | None = None  # a shorter one, if the pauses allow it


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


def _spares(advice: SparesAdvice | None, scenario: Scenario) -> Overrides:
    """No pool can match one that is taken as unlimited and free, so that one stays."""
    if not advice or not advice.today:
        return {}
    is_smaller = advice.best.count < advice.today.count
    least = WORTH_FEWER_SPARES if is_smaller else AS_GOOD
    if advice.today.count < advice.least_count:  # it might never finish
        least = -math.inf
    if advice.best.useful_per_paid - advice.today.useful_per_paid < least:
        return {}
    return {scenario.cluster.spares_key: advice.best.count}


def _timeout(
    scenario: Scenario, advice: Searches, tuner: Tuner
) -> tuple[Overrides, NewTimeout | None]:
    """A timeout to set, from the user's own pauses; or else a shorter one to measure them for."""
    new = timeout.worth_setting(advice.best, advice.timeout, tuner)
    if not new or not frameworks.takes_a_timeout(scenario.job.framework):
        return {}, None
    has_a_best = advice.timeout and advice.timeout.edge != "low"
    if has_a_best and not scenario.is_assumed("detection.pauses"):
        return {"detection.timeout": write_duration(new.timeout_s)}, None
    return {}, new if new.timeout_s < scenario.detection.timeout else None


def _notice(advice: NoticeAdvice | None, scenario: Scenario) -> Overrides:
    scheduler = scenario.scheduler
    if not advice or not scheduler or not advice.sbatch or advice.today_s >= advice.notice_s:
        return {}
    if not frameworks.saves_on_notice(scenario.job.framework):
        return {}
    settings = {"scheduler.notice": write_duration(advice.notice_s)}
    if scheduler.preempt_every and scheduler.preempt_notice is None:  # or it would follow suit
        settings["scheduler.preempt_notice"] = write_duration(scheduler.notice)
    return settings


def _tuned(scenario: Scenario, settings: Overrides, tuner: Tuner) -> Trial:
    return tuner.tune(tuner.for_a_fixed_time(prepare(varied(scenario, settings))))


def _pool_again(
    scenario: Scenario, job: Prepared, others: Overrides, advice: Searches, tuner: Tuner
) -> SparesAdvice | None:
    """The pool with the `others` applied, as false alarms drain nodes, and safe for any work."""
    pool = advice.spares
    if not pool:
        return None
    best = replace(advice.best, job=replace(advice.best.job, spares=job.spares))
    best = _from_its_start(scenario, best)
    if others and pool.today:
        pool = spares.advise(best, tuner) or pool
    if not job.has_work or job.recovery.drop_replica:  # an elastic job never waits
        return pool
    changed = varied(scenario, others | intervals(best.job, best.interval_s) | {"job.done": None})
    least = spares.least_to_finish(changed, pool.best.count, best.interval_s, tuner)
    return spares.advise(best, tuner, least) if least > pool.best.count else pool


def recommend(scenario: Scenario, job: Prepared, alone: Searches, tuner: Tuner) -> Recommendation:
    """What to change in `scenario`, starting from each setting's search `alone`.

    `job` is the scenario, prepared. A setting whose best gains next to nothing stays as it is.
    """
    advice = alone
    settings = _spares(advice.spares, scenario)
    if spares.lost_by_starving(advice.spares):
        best = _tuned(scenario, settings, tuner)
        advice = Searches(
            best, timeout.advise(best.job, tuner), advice.spares, notice.advise(best, tuner)
        )

    others, unproven = _timeout(scenario, advice, tuner)
    if others:
        advice = replace(advice, best=_tuned(scenario, settings | others, tuner))
    today = Choice(tuner.intervals.asked(job).value, job.memory_interval_s)

    def held_with(changes: Overrides, best: Trial) -> Held:
        return holding.intervals(varied(scenario, changes), best, today, tuner)

    held = held_with(settings | others, advice.best)
    if warned := _notice(advice.notice, scenario):
        best = _tuned(scenario, settings | others | warned, tuner)
        with_notice = held_with(settings | others | warned, best)
        gain = paired.gain(with_notice.estimate, held.estimate)
        lengthens_one = bool(advice.notice and advice.notice.today_s)
        if lengthens_one or gain.value > AS_GOOD + (gain.margin or 0):
            others, held, advice = others | warned, with_notice, replace(advice, best=best)
    advice = replace(advice, spares=_pool_again(scenario, job, others, advice, tuner))

    as_today = _as_they_are(scenario, job, today.storage_s)
    chosen = {}
    if held.choice != today:
        chosen = intervals(job.with_memory_interval(held.choice.memory_s), held.choice.storage_s)
    changes = chosen | others | _spares(advice.spares, scenario)
    return Recommendation(as_today, as_today | changes, advice, unproven)
