"""What should I set, what should I fix first, when will it finish and what will it cost?"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sim.advice.changes import change as changes
from sim.advice.changes import doubts
from sim.advice.changes.change import Change
from sim.advice.changes.levers import rank
from sim.advice.changes.projects import Project, chosen
from sim.advice.changes.roadmap import Roadmap, as_project, build
from sim.advice.money.finish import Forecast, failures_seen, forecast
from sim.advice.money.saving import Saving
from sim.advice.money.schedule import When, dates_for
from sim.advice.settings import checkpoints, deciding, notice, pasting, retention, spares, timeout
from sim.advice.settings.checkpoints import Bounds
from sim.advice.settings.decision import Outcome, bill_of
from sim.advice.settings.recommendation import Advice
from sim.advice.sizes import size_search
from sim.advice.tuning.curves import around_the_best, teeth
from sim.advice.tuning.interval import expected_work
from sim.advice.tuning.trial import Tuner
from sim.api.options import runner_for
from sim.api.plan.facts import PlanFacts
from sim.api.plan.page import page
from sim.base.arguments import names_arguments, on_command_line
from sim.base.errors import InputError, check_is_a_dict, read
from sim.base.messages import Message
from sim.base.units import parse_probability, show_duration
from sim.montecarlo import cautions
from sim.montecarlo.effort import check_effort
from sim.montecarlo.prepared import Prepared
from sim.montecarlo.preparing import prepare
from sim.montecarlo.runner import Progress
from sim.report.formatting import percent, short
from sim.report.frames import Columns, Row, by_column, spread_cells
from sim.report.page import Page
from sim.report.result import Result
from sim.scenario.loading import python_values
from sim.scenario.loading.load import Loadable, loaded
from sim.scenario.loading.python_values import time_argument
from sim.scenario.loading.variants import varied
from sim.scenario.schema.scenario import Scenario
from sim.scenario.schema.values import positive

TRIES = 60  # about how many variants a plan simulates


def _step(name: str, label: str, goodput: float, gain: float, gain_stderr: float | None) -> Row:
    return dict(id=name, label=label, goodput=goodput, gain=gain, gain_stderr=gain_stderr)


def _saved(saving: Saving | None) -> Row:
    names = ("time_s", "gpu_hours", "money")
    return {f"saved_{name}": getattr(saving, name, None) for name in names}


def _outcome(outcome: Outcome) -> Row:
    return {
        "interval_s": outcome.interval_s,
        **spread_cells("finish", "_s", outcome.finish_s),
        "deadline_chance": outcome.deadline_chance,
        **spread_cells("cost", "", outcome.cost),
    }


def _steps(result: PlanFacts) -> Columns:
    today, recommended = result.today, result.recommended
    first = _step("today", "Today", today.goodput, 0.0, 0.0)
    second = _step(
        "recommended", "Recommended", recommended.goodput, result.gain, result.gain_stderr
    )
    projects = [
        _step(step.id, step.label, step.goodput, step.gain, step.gain_stderr) | _saved(step.saving)
        for step in result.roadmap
    ]
    return by_column(
        [
            first | _saved(None) | _outcome(today),
            second | _saved(result.saving) | _outcome(recommended),
            *projects,
        ]
    )


class PlanResult(PlanFacts, Result):
    """The result of `plan`."""

    @property
    def inputs(self) -> list[Path]:
        """The files that it was made from."""
        return list(self.scenario.files)

    def page(self) -> Page:
        """What the command shows."""
        return page(self)

    def headline(self) -> str:
        """The answer, in a few words."""
        today, recommended = percent(self.today.goodput, 1), percent(self.recommended.goodput, 1)
        return (
            f"{short(self.scenario.name, 40)}: {today} goodput today, {recommended} as recommended"
        )

    def table(self) -> Columns:
        """A row for each step."""
        return _steps(self)


class _Stages:
    """Turns the progress of many small simulations into that of the whole plan."""

    NAMES = ("interval", "other sizes", "settings", "decision", "levers", "roadmap")

    def __init__(self, progress: Progress | None) -> None:
        self.progress = progress
        self.current = self.NAMES[0]

    def begin(self, name: str) -> None:
        self.current = name
        self.tick()

    def tick(self, *_: object) -> None:
        if self.progress:
            done = self.NAMES.index(self.current) + 0.5
            self.progress(f"Planning: {self.current}", done, len(self.NAMES))


def _cautions(job: Prepared, advice: Advice, today: Outcome) -> Iterator[Message]:
    yield from job.cautions
    safe_s = timeout.shortest_safe_s(job)
    if advice.timeout and advice.timeout.best.timeout_s < safe_s:
        text = f"the best is under a step and a stall. Use {show_duration(safe_s)} or more."
        yield Message(text, key="detection.timeout")
    if lost := spares.lost_by_starving(advice.spares):
        text = (
            f"too few spares cost {100 * lost:.1f} points today. The decision and the roadmap "
            "allow for that, but it skews the figures for each setting and lever alone."
        )
        yield Message(text, key="cluster.spare_nodes")
    if job.no_exact and job.simulation.runs == 1 and not job.simulation.precision:
        text = "one run cannot tell a gain from noise, so every lever is tied. Add runs."
        yield Message(text, key="simulation.runs")
    if today.forecast and today.forecast.unfinished:
        yield cautions.unfinished(job, today.forecast.unfinished, len(today.forecast.times_s))


def _bounds(job: Prepared, max_stall: float | str, max_lost_work: float | str) -> Bounds:
    share = positive(parse_probability)
    stall_share = read(share, max_stall, "--max-stall")
    lost_share = read(share, max_lost_work, "--max-lost-work")
    return checkpoints.bounds(job, stall_share, lost_share)


def _levers(given: Mapping[str, Any]) -> dict[str, Any]:
    """The user's levers, with their overrides as a file would write them."""
    check_is_a_dict(given, "levers", '{"quick": {"restart.init": "30s"}}')
    if on_command_line():
        return dict(given)
    return {
        name: python_values.settings(overrides, f"--lever {name}")
        if isinstance(overrides, Mapping)
        else overrides
        for name, overrides in given.items()
    }


def _projects(scenario: Scenario, given: Mapping[str, Any], own: Sequence[Change]) -> list[Project]:
    check_is_a_dict(given, "projects", '{"health_checks": {"detection": "10s"}}')
    projects = chosen(scenario, given)
    for project in projects:
        if any(change.id == project.id for change in own):
            problem = "is the name of a project. Choose another, or set its figures with --project."
            raise InputError(problem, "--lever", key=project.id)
    return projects + [as_project(change) for change in own]


def _forecast(scenario: Scenario, job: Prepared, tuner: Tuner) -> Forecast | None:
    if not job.has_work:
        return None
    interval_s = tuner.intervals.asked(job).value
    return forecast(job, interval_s, failures_seen(scenario), tuner.runner)


@names_arguments
def plan(
    scenario: Loadable,
    *,
    levers: Mapping[str, Mapping[str, Any]] | None = None,
    projects: Mapping[str, Mapping[str, Any] | bool] | None = None,
    roadmap: bool = True,
    start: When | None = None,
    deadline: When | None = None,
    deadline_s: float | None = None,
    max_stall: float | str = 0.05,
    max_lost_work: float | str = 0.05,
    engine: str = "compiled",
    workers: int | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> PlanResult:
    """Recommend settings, say what they save together, and order the projects that gain more.

    Args:
        scenario: A shipped name, a path, a dict or a `Scenario`: whatever `sim.load` takes.
        levers: Your own, as names with overrides: `{"quick": {"restart.init": "30s"}}`.
        projects: Your figures for the roadmap's projects, or False to leave one out:
            `{"health_checks": {"detection": "10s"}, "elastic_replicas": False}`.
        roadmap: False leaves the roadmap out, which is quicker.
        start: When the job starts: a date, "today", or a length from today.
        deadline: A date, or a length from the start, like "60d". It needs the job's work.
        deadline_s: That length in seconds, in place of `deadline`.
        max_stall: The share of time behind the interval's lower rule of thumb.
        max_lost_work: The share of time behind its upper one.
        engine, workers, force, progress: As in `run`.

    Returns:
        The plan. Its `recommended.scenario` is the job with every recommendation applied.

    Raises:
        InputError: An argument, the scenario or its trace is bad, or the work would take too long.
    """
    general = scenario = loaded(scenario)
    deadline = time_argument("deadline", deadline, deadline_s)
    if scenario.failures.trace:  # advice from one stretch of one history would be tuned to its luck
        general = varied(scenario, {"failures.trace.start": "random"})
    job = prepare(general)
    built_in = list(changes.applicable(general, job))
    own = changes.own(general, _levers(levers or {}), built_in)
    candidates = _projects(general, projects or {}, own)
    limits = _bounds(job, max_stall, max_lost_work)
    dates = dates_for([general], start, deadline)

    stages = _Stages(progress)
    with runner_for(engine, workers, force, stages.tick) as runner:
        tuner = Tuner.of(job, runner)
        if tuner.simulates or job.mean_repair_s:
            check_effort(expected_work(job.lasting(job.length_s)) * TRIES, runner)
        timed = tuner.for_a_fixed_time(job)
        if tuner.simulates and job.has_work:  # the work may take far longer than its own length
            check_effort(expected_work(timed) * TRIES, runner)
        best = tuner.tune(timed)
        interval = checkpoints.advise(timed, best, limits, tuner)
        curves = around_the_best(best, interval.today_s, tuner)
        close_dots = teeth(best, tuner)
        interval = checkpoints.on_one_tooth(interval, close_dots)

        stages.begin("other sizes")
        resizing = checkpoints.resize(general, best, tuner) if interval.best_s else []

        stages.begin("settings")
        alone = deciding.each_alone(timed, best, tuner)
        timing = alone.timeout
        on_found = partial(stages.begin, "decision")
        decided = deciding.together(general, job, alone, dates.deadline_s, tuner, on_found)
        evidence, decision, tuned = decided.evidence, decided.decision, decided.timed
        recommended = decision.recommended
        kept = retention.advise(tuned, recommended.interval_s, runner)
        scaled = size_search.advise(recommended.scenario, dates.deadline_s, tuner)
        outlook = _forecast(general, job, tuner)
        priced = outlook or bill_of(job, interval.today_s, interval.today, tuner)

        stages.begin("levers")
        ranked = rank([*built_in, *own], general, best, tuner)

        stages.begin("roadmap")
        ahead = build(candidates, decision, tuned, tuner) if roadmap else Roadmap([], [])

    warnings = [*_cautions(job, alone, decision.today), *job.ends_too_soon(interval.best_s or 0)]
    warnings += [*retention.cautions(job, kept), *doubts.cautions(scenario, ahead)]
    if recommended.has_notice:
        warnings += notice.cautions(evidence.notice)
    pasted = pasting.Settings()
    if interval.edge != "high":
        pasted = pasting.settings(recommended, kept)
    return PlanResult(
        scenario=scenario,
        job_mtbf_s=job.core.mtbf_s,
        method="simulation" if tuner.simulates else "exact",
        no_exact_reason=job.no_exact,
        today=decision.today,
        recommended=recommended,
        gain=decision.gain.value,
        gain_stderr=decision.gain.stderr,
        saving=decision.saving,
        roadmap=ahead.steps,
        skipped=ahead.skipped,
        quick_recovery=ahead.quick_recovery,
        start=dates.start.isoformat() if dates.start else None,
        deadline_s=dates.deadline_s,
        retention=kept,
        settings=pasted.texts,
        settings_notes=pasted.notes,
        settings_timeout_s=pasted.timeout_s,
        sizes=scaled.sizes if scaled else [],
        gpus_for_deadline=scaled.for_deadline.gpus if scaled and scaled.for_deadline else None,
        fastest_gpus=scaled.fastest.gpus if scaled and scaled.fastest else None,
        size_advice=scaled,
        interval=interval,
        resizing=resizing,
        timeout_s=timing.best.timeout_s if timing else None,
        timeout=timing,
        spare_nodes=alone.spares.best.spare_nodes if alone.spares else None,
        spares=alone.spares,
        notice=alone.notice,
        levers=ranked,
        finish_s=outlook.finish_s if outlook else None,
        cost=priced.cost if priced else None,
        deadline_chance=outlook.chance_by(dates.deadline_s) if outlook else None,
        warnings=warnings,
        decision=decision,
        evidence=evidence,
        schedule=dates,
        curves=curves,
        teeth=close_dots,
        forecast=outlook,
    )
