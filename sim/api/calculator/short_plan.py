"""The decision and the roadmap of `plan` alone, for the calculator."""

from contextlib import suppress
from dataclasses import dataclass

from sim.advice.changes import differences, projects, roadmap
from sim.advice.changes.differences import Difference
from sim.advice.changes.roadmap import Skipped, Step, Total
from sim.advice.money.saving import Saving
from sim.advice.money.schedule import Schedule, schedule
from sim.advice.settings import deciding
from sim.advice.settings.decision import Decision, Outcome
from sim.advice.settings.recommendation import Advice
from sim.advice.tuning.trial import Tuner
from sim.api.calculator.budget import QUICK_STEPS, with_runs_for
from sim.base.errors import InputError
from sim.montecarlo.preparing import prepare
from sim.montecarlo.runner import Runner
from sim.scenario.loading.variants import varied
from sim.scenario.schema.scenario import Scenario


@dataclass(frozen=True)
class ShortPlan:
    """The decision and the roadmap, under the names that a `PlanResult` gives them."""

    scenario: Scenario
    job_mtbf_s: float
    decision: Decision
    today: Outcome
    recommended: Outcome
    saving: Saving | None
    evidence: Advice
    roadmap: list[Step]
    skipped: list[Skipped]
    quick_recovery: Total | None
    changed_by: dict[str, list[Difference]]  # by a project's id
    gains_alone: dict[str, float]  # by the key of each setting that the decision changes
    schedule: Schedule
    deadline_s: None = None
    retention: None = None


def _changed_by(scenario: Scenario, steps: list[Step]) -> dict[str, list[Difference]]:
    found = {}
    for step in steps:
        before, scenario = scenario, varied(scenario, step.settings)
        found[step.id] = differences.between(before, scenario)
    return found


def _gains_alone(decision: Decision, duration_s: float, tuner: Tuner) -> dict[str, float]:
    """The goodput that each changed setting gains, with the others as they are today."""
    today = decision.today

    def goodput_with(settings: dict[str, object]) -> float:
        job = prepare(varied(today.scenario, settings)).lasting(duration_s)
        return tuner.estimate(job, tuner.intervals.asked(job).value).goodput

    gains = {}
    without = goodput_with({})
    for key, value in decision.recommended.settings.items():
        if value != today.settings.get(key):
            with suppress(InputError):  # one interval may not fit the other as it is today
                gains[key] = goodput_with({key: value}) - without
    return gains


def planned(scenario: Scenario, runner: Runner) -> ShortPlan | None:
    """The plan, or None without the compiled engine."""
    if runner.engine != "compiled":
        return None
    scenario = with_runs_for(QUICK_STEPS, scenario, prepare(scenario), runner)
    job = prepare(scenario)
    tuner = Tuner.of(job, runner)
    timed = tuner.for_a_fixed_time(job)
    alone = deciding.each_alone(timed, tuner.tune(timed), tuner)
    decided = deciding.together(scenario, job, alone, None, tuner)
    decision = decided.decision
    ahead = roadmap.build(projects.catalogue(scenario), decision, decided.timed, tuner)
    return ShortPlan(
        scenario=scenario,
        job_mtbf_s=job.core.mtbf_s,
        decision=decision,
        today=decision.today,
        recommended=decision.recommended,
        saving=decision.saving,
        evidence=decided.evidence,
        roadmap=ahead.steps,
        skipped=ahead.skipped,
        quick_recovery=ahead.quick_recovery,
        changed_by=_changed_by(decision.recommended.scenario, ahead.steps),
        gains_alone=_gains_alone(decision, decided.timed.duration_s, tuner),
        schedule=schedule(None, None),
    )
