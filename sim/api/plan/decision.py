"""A plan's decision: today against recommended, as a table, sentences and headline figures."""

from collections.abc import Iterator
from typing import NamedTuple

from sim.advice.money.saving import Saving
from sim.advice.settings import checkpoints
from sim.advice.settings.decision import Outcome
from sim.api.calculator.short_plan import ShortPlan
from sim.api.plan.facts import PlanFacts
from sim.base.units import show_duration, to_figures
from sim.report.blocks import dates
from sim.report.blocks.common import gain_cell
from sim.report.formatting import ABSENT, gpu_hours, money, percent, plural
from sim.report.page import Card, Table

Plan = PlanFacts | ShortPlan
KEYS = {
    "Checkpoint interval": "checkpoint.interval",
    "Memory checkpoint interval": "checkpoint.memory.interval",
    "Timeout": "detection.timeout",
    "Spare nodes": "cluster.spare_nodes",
    "Notice of the time limit": "scheduler.notice",
}

_NO_BEST = (
    "No fault in this scenario needs a checkpoint in storage, so there is no best interval. "
    "Save as often as you would want to, for what the scenario leaves out."
)


class Setting(NamedTuple):
    """One setting in words, as it is and as it should be."""

    name: str
    today: str
    recommended: str


def _period(outcome: Outcome, seconds: float) -> str:
    if seconds >= outcome.job.length_s:
        return "none"
    shown = show_duration(seconds)
    if steps := checkpoints.in_steps(outcome.job, seconds):
        return f"{shown} ({plural(steps, 'step')})"
    return shown


def _settings_of(outcome: Outcome) -> dict[str, str]:
    job = outcome.job
    scheduler = outcome.scenario.scheduler
    notice_s = scheduler.notice if scheduler else 0.0
    return {
        "Checkpoint interval": _period(outcome, outcome.interval_s),
        "Memory checkpoint interval": _period(outcome, job.memory_interval_s or 0.0),
        "Timeout": show_duration(job.detection.timeout),
        "Spare nodes": f"{job.spare_nodes or 0:,}",
        "Notice of the time limit": show_duration(notice_s) if notice_s else "none",
    }


def changes(result: Plan) -> list[Setting]:
    """The settings that differ between today and the recommendation."""
    recommended = _settings_of(result.recommended)
    return [
        Setting(name, value, recommended[name])
        for name, value in _settings_of(result.today).items()
        if value != recommended[name]
    ]


def chance(share: float) -> str:
    """A share of runs, which never makes a thing certain."""
    if share > 0.999:
        return "over 99.9%"
    return "under 0.1%" if share < 0.001 else percent(share, 1)


def _figures_of(result: Plan, outcome: Outcome) -> dict[str, str]:
    currency = result.scenario.cluster.currency
    figures = {"Goodput": percent(outcome.goodput)}
    cost_name = "Cost"
    if outcome.finish_s:
        figures["Finish, on average"] = dates.with_length(result.schedule, outcome.finish_s.mean)
        figures["Finish, 9 runs in 10"] = dates.with_length(result.schedule, outcome.finish_s.p90)
    else:
        duration_s = outcome.job.duration_s
        useful_s = outcome.goodput * duration_s
        figures[f"Useful work in {show_duration(duration_s)}"] = show_duration(useful_s)
        cost_name = f"Cost of {show_duration(duration_s)}"
    if outcome.deadline_chance is not None:
        deadline = dates.with_length(result.schedule, result.deadline_s)
        figures[f"Done before {deadline}"] = chance(outcome.deadline_chance)
    if outcome.cost:
        figures[cost_name] = money(outcome.cost.mean, currency)
    return figures


def _further_settings(result: Plan) -> Iterator[Setting]:
    """Advice that changes no figure."""
    pool = result.evidence.spares
    if pool and not pool.today:
        yield Setting(
            "Spare nodes", "taken as unlimited", f"{pool.best.spare_nodes:,}, not in the cost"
        )
    if result.retention:
        yield Setting("Checkpoints to keep", ABSENT, f"{result.retention.keep:,}")


def table(result: Plan) -> Table:
    """The outcome and the settings. With nothing to change it has one column of figures."""
    today = _figures_of(result, result.today)
    recommended = _figures_of(result, result.recommended)
    rows = [Setting(name, value, recommended[name]) for name, value in today.items()]
    changed = changes(result)
    if not any(setting.name == "Checkpoint interval" for setting in changed):
        interval = _period(result.today, result.today.interval_s)
        rows.append(Setting("Checkpoint interval", interval, interval))
    stressed = range(len(rows), len(rows) + len(changed))
    rows += [*changed, *_further_settings(result)]
    if not changed:
        return Table([], [[row.name, row.recommended] for row in rows])
    return Table(["", "Today", "Recommended"], rows, strong=stressed)


def _with_margin(shown: str, margin: float | None, margin_shown: str) -> str:
    return f"{shown} (±{margin_shown})" if margin else shown


def _two_figures(value: float | None) -> float:
    return to_figures(value or 0, 2)


def saved(saving: Saving, currency: str | None) -> str:
    """A saving in words, with its margins: "2 d sooner, for $1,000 less"."""
    time_margin = show_duration(saving.time_margin_s)
    time = _with_margin(show_duration(abs(saving.time_s)), saving.time_margin_s, time_margin)
    sooner = f"{time} {'sooner' if saving.time_s >= 0 else 'later'}"
    if saving.money is None:
        hours = gpu_hours(abs(saving.gpu_hours))
        return f"{sooner}, in {hours} {'fewer' if saving.gpu_hours >= 0 else 'more'} GPU-hours"
    money_margin = money(_two_figures(saving.money_margin), currency)
    amount = _with_margin(money(abs(saving.money), currency), saving.money_margin, money_margin)
    return f"{sooner}, for {amount} {'less' if saving.money >= 0 else 'more'}"


def _the_work(result: Plan) -> str:
    """What a saving is a saving on."""
    if result.today.finish_s:
        return "the job"
    return f"today's {show_duration(result.today.work_s)} of useful work"


def saving_sentence(result: Plan) -> str:
    """What the changes are worth together."""
    if not changes(result):
        if result.evidence.best.interval.edge == "high":
            return _NO_BEST
        if result.scenario.checkpoint.interval != "optimal":
            return "No change of settings gains enough to matter."
        return "That is the best interval, and no other setting is worth changing."
    gain = result.decision.gain
    text = f"That is {gain_cell(gain.value, gain.margin)} points"
    if not result.saving:
        return f"{text}."
    worth = saved(result.saving, result.scenario.cluster.currency)
    return f"{text}: {_the_work(result)} is done {worth}."


def _ending(result: Plan, outcome: Outcome) -> str:
    """When the job ends and what it costs, as the end of a sentence."""
    currency = result.scenario.cluster.currency
    if outcome.bill:
        bill = outcome.bill
        return (
            f"Its {show_duration(bill.duration_s)} cost {money(bill.total, currency)}, of which "
            f"{money(bill.not_useful, currency)} buys no progress."
        )
    if not outcome.finish_s:
        return ""
    if outcome.finish_s.mean is None:
        return "It may never finish."
    word = "on" if result.schedule.at(outcome.finish_s.mean) else "in"
    text = f"It should finish {word} {dates.with_length(result.schedule, outcome.finish_s.mean)}"
    if outcome.cost:
        text += f" and cost {money(outcome.cost.mean, currency)}"
    if outcome.deadline_chance is not None:
        text += f", and its chance of meeting the deadline is {chance(outcome.deadline_chance)}"
    return f"{text}."


def summary(result: Plan) -> list[str]:
    """Two paragraphs: what happens today, and what to change."""
    today = result.today
    gpus = plural(result.scenario.cluster.gpus, "GPU")
    paragraphs = [
        f"This training job runs on {gpus}, and meets a fault every "
        f"{show_duration(result.job_mtbf_s)} on average. Today {percent(today.goodput, 1)} of its "
        f"time is useful work: that share is its goodput. {_ending(result, today)}".strip()
    ]
    changed = changes(result)
    if not changed:
        interval = _period(today, today.interval_s)
        advice = "" if interval == "none" else f"Checkpoint every {interval}. "
        keep = advice + saving_sentence(result)
        return [*paragraphs, keep]
    listed = ", and ".join(
        f"the {setting.name.lower()} from {setting.today} to {setting.recommended}"
        for setting in changed
    )
    recommended = result.recommended
    sentences = [
        f"Change {listed}.",
        f"Goodput is then {percent(recommended.goodput, 1)}.",
        saving_sentence(result),
    ]
    if recommended.finish_s:
        sentences.append(_ending(result, recommended))
    return [*paragraphs, " ".join(sentences)]


def cards(result: Plan) -> Iterator[Card]:
    """The recommended job's headline figures, each with today's under it if that differs."""
    currency = result.scenario.cluster.currency
    today, recommended = result.today, result.recommended

    def card(label: str, new: str, old: str) -> Card:
        return Card(label, new, f"Today: {old}" if old != new else "")

    yield card("Goodput", percent(recommended.goodput, 1), percent(today.goodput, 1))
    if today.finish_s and recommended.finish_s:
        means_s = (recommended.finish_s.mean, today.finish_s.mean)
        yield card("Finish", *(dates.when(result.schedule, mean_s) for mean_s in means_s))
    if today.cost and recommended.cost:
        yield card("Cost", money(recommended.cost.mean, currency), money(today.cost.mean, currency))
    saving = result.saving
    if saving and changes(result):
        sooner = show_duration(abs(saving.time_s))
        value = sooner if saving.money is None else money(saving.money, currency)
        if saving.money is not None or saving.time_s > 0:
            yield Card("Saving", value, "From the settings alone")
