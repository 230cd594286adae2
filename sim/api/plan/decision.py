"""A plan's decision: today against recommended, as a table, sentences and headline figures."""

from collections.abc import Iterator
from typing import NamedTuple

from sim.advice.money import cost
from sim.advice.money.move import Saving
from sim.advice.plan import Plan
from sim.advice.settings import checkpoints
from sim.advice.settings.decision import Outcome
from sim.advice.tuning.trial import Shortage, is_over_too_soon
from sim.advice.tuning.worse import AS_GOOD
from sim.base.messages import Message, scenario_key
from sim.base.units import show_duration, to_figures
from sim.report.blocks import dates
from sim.report.blocks.common import gain_cell
from sim.report.formatting import (
    ABSENT,
    chance,
    percent,
    plural,
    points,
    rough_count,
    rough_duration,
    rough_money,
)
from sim.report.page import Card, Table, Text
from sim.scenario.schema.quantities import show_bytes

_INTERVAL = "checkpoint.interval"
_NAMES = {
    _INTERVAL: "Checkpoint interval",
    "checkpoint.memory.interval": "Memory checkpoint interval",
    "detection.timeout": "Timeout",
    "cluster.spare_nodes": "Spare nodes",
    "cluster.racks.spare": "Spare racks",
    "scheduler.notice": "Notice of the time limit",
}

_TOO_SHORT = "The job is over before a checkpoint would pay. Save as often as you would want to."
_OFTEN_SHORT = 0.05
_NO_BEST = (
    "No fault in this scenario needs a checkpoint in storage, so there is no best interval. "
    "Save as often as you would want to, for what the scenario leaves out."
)


class Setting(NamedTuple):
    """One setting in words, as it is and as it should be."""

    name: str
    today: str
    recommended: str
    key: str | None = None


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
        _INTERVAL: _period(outcome, outcome.interval_s),
        "checkpoint.memory.interval": _period(outcome, job.memory_interval_s or 0.0),
        "detection.timeout": show_duration(job.detection.timeout),
        outcome.scenario.cluster.spares_key: f"{job.spares or 0:,}",
        "scheduler.notice": show_duration(notice_s) if notice_s else "none",
    }


def changes(plan: Plan) -> list[Setting]:
    """The settings that differ between today and the recommendation."""
    recommended = _settings_of(plan.recommended)
    return [
        Setting(_NAMES[key], value, recommended[key], key)
        for key, value in _settings_of(plan.today).items()
        if value != recommended[key]
    ]


def _may_be_short(plan: Plan) -> bool:
    shortages = (plan.today.shortage, plan.recommended.shortage)
    return any(each.chance >= _OFTEN_SHORT for each in shortages if each)


def _shortage(shortage: Shortage) -> str:
    """Like "74% of runs, 34 h"."""
    often = f"{chance(shortage.chance)} of runs"
    return f"{often}, {rough_duration(shortage.mean_s)}" if shortage.mean_s else often


def _figures_of(plan: Plan, outcome: Outcome) -> dict[str, str]:
    currency = plan.scenario.cluster.currency
    figures = {"Goodput": percent(outcome.goodput, 1)}
    cost_name = "Cost of the rest" if plan.scenario.share_done else "Cost, likely"
    if outcome.finish_s:
        figures["Finish, likely"] = dates.with_length(plan.schedule, outcome.finish_s.p50)
        figures["Finish, 9 times in 10"] = dates.with_length(plan.schedule, outcome.finish_s.p90)
    else:
        duration_s = outcome.job.duration_s
        useful_s = outcome.goodput * duration_s
        figures[f"Useful work in {show_duration(duration_s)}"] = show_duration(useful_s)
        cost_name = f"Cost of {show_duration(duration_s)}"
    if outcome.deadline_chance is not None:
        deadline = dates.with_length(plan.schedule, plan.schedule.deadline_s)
        figures[f"Chance of {deadline}"] = chance(outcome.deadline_chance)
    if outcome.shortage and (plan.job.racks or _may_be_short(plan)):
        figures[f"Short of {'racks' if plan.job.racks else 'nodes'}"] = _shortage(outcome.shortage)
    if outcome.bytes_a_day:
        figures["Written a day"] = show_bytes(to_figures(outcome.bytes_a_day, 2))
    if outcome.cost:
        figures[cost_name] = rough_money(outcome.cost.p50, currency, 3)
    return figures


def _further_settings(plan: Plan) -> Iterator[Setting]:
    """Advice that changes no figure."""
    pool = plan.evidence.spares
    if pool and not pool.today:
        yield Setting(
            "Spare nodes", "taken as unlimited", f"{pool.best.spare_nodes:,}, not in the cost"
        )
    if plan.job.racks and plan.today.job.spares == plan.recommended.job.spares:
        yield Setting("Spare racks", f"{plan.job.spares:,}", f"{plan.job.spares:,}")
    if plan.retention:
        yield Setting("Checkpoints to keep", ABSENT, f"{plan.retention.keep:,}")


def table(plan: Plan) -> Table:
    """The outcome and the settings. With nothing to change it has one column of figures."""
    today = _figures_of(plan, plan.today)
    recommended = _figures_of(plan, plan.recommended)
    rows = [Setting(name, value, recommended[name]) for name, value in today.items()]
    changed = changes(plan)
    if not any(setting.key == _INTERVAL for setting in changed):
        interval = _period(plan.today, plan.today.interval_s)
        rows.append(Setting(_NAMES[_INTERVAL], interval, interval))
    stressed = range(len(rows), len(rows) + len(changed))
    rows += [*changed, *_further_settings(plan)]
    if not changed:
        return Table([], [[row.name, row.recommended] for row in rows])
    cells = [[row.name, row.today, row.recommended] for row in rows]
    return Table(["", "Today", "Recommended"], cells, strong=stressed)


def saved(saving: Saving, currency: str | None) -> str:
    """A saving in words: "2 d sooner, for $1,000 less"."""
    sooner = f"{rough_duration(abs(saving.time_s))} {'sooner' if saving.time_s >= 0 else 'later'}"
    if saving.money is None:
        hours = rough_count(abs(saving.gpu_hours))
        return f"{sooner}, in {hours} {'fewer' if saving.gpu_hours >= 0 else 'more'} GPU-hours"
    amount = rough_money(abs(saving.money), currency)
    return f"{sooner}, for {amount} {'less' if saving.money >= 0 else 'more'}"


def is_only_safer(plan: Plan) -> bool:
    """Whether the changes gain no goodput and save no GPU-hours, if the inputs are right."""
    is_cheaper = plan.gain.value < 0 and plan.saving and plan.saving.gpu_hours > 0
    return plan.gain.value < AS_GOOD and not is_cheaper


def why_safer(plan: Plan) -> str:
    """The reason for such changes, as a clause."""
    before, after = plan.today.bytes_a_day, plan.recommended.bytes_a_day
    if before and after and after < 0.9 * before:
        return f"it is as good, and writes {percent(1 - after / before, 0)} less"
    return "it holds up better if the inputs are off"


def saving_sentence(plan: Plan) -> str:
    """What the changes are worth together."""
    if not changes(plan):
        if plan.split:
            return "At this size, no change of settings gains enough to matter."
        if plan.cannot_run:
            return "No checkpoint interval and no number of spares can mend that."
        if is_over_too_soon(plan.job):
            return _TOO_SHORT
        if plan.evidence.best.edge == "high":
            return _NO_BEST
        if plan.scenario.checkpoint.interval != "optimal":
            return "No change of settings gains enough to matter."
        return "That is the best interval, and no other setting is worth changing."
    if is_only_safer(plan):
        return f"That is the safer choice: {why_safer(plan)}."
    if not plan.saving:
        return f"That is {points(plan.gain.value, 1)} points."
    work = "The job" if plan.today.finish_s else "The same work"
    return f"{work} is then done {saved(plan.saving, plan.scenario.cluster.currency)}."


def margins(plan: Plan) -> Iterator[Text]:
    """The gain and the saving with their margins, if they were simulated."""
    gain, saving = plan.gain, plan.saving
    if not gain.margin:
        return
    text = f"The gain is {gain_cell(gain.value, gain.margin)} points."
    if saving:
        text += f" The time saved is good to ±{rough_duration(saving.time_margin_s or 0)}"
        if saving.money_margin:
            currency = plan.scenario.cluster.currency
            text += f", and the money to ±{rough_money(saving.money_margin, currency)}"
        text += "."
    yield Text(text, "note")


def caveats(plan: Plan) -> Iterator[Text]:
    """What to know beside the table."""
    if plan.cannot_run:
        yield Text(plan.cannot_run, "bad")
    elif plan.job.free_checkpoints:
        yield Text("Storage checkpoints are free here, so the shorter the interval the better.")


def repeating_crash(plan: Plan) -> Iterator[Text]:
    """A known bug, which no setting mends."""
    if crash_s := plan.job.crash_after_s:
        yield Text(
            f"It also crashes every {show_duration(crash_s)} of work. Fix that bug first.", "bad"
        )


def split(plan: Plan) -> Iterator[Text]:
    """The size and the spares that make more of the fleet."""
    better = plan.split
    if not better or not better.finish_s:
        return
    spares = plural(better.spares, "spare rack" if plan.job.racks else "spare node")
    outcome = dates.ends(plan.schedule, better.finish_s.p50)
    if better.cost:
        outcome += f", for {rough_money(better.cost.p50, plan.scenario.cluster.currency, 3)}"
    if better.deadline_chance is not None:
        outcome += f" ({chance(better.deadline_chance)} on time)"
    job = f"{plural(better.gpus, 'GPU')} and {spares}"
    rest = f", a job of {job} would finish {outcome}."
    yield Text(Message("Within ", scenario_key("limits.gpus"), rest), "good")


def lifted(plan: Plan) -> Iterator[Text]:
    """What lifting each limit that binds would be worth."""
    for each in plan.lifted:
        worth = []
        if each.gain > AS_GOOD:
            is_larger = each.paid_gpus > plan.recommended.job.paid_gpus
            change = f"{each.paid_gpus:,} GPUs in all" if is_larger else "saving more often"
            worth.append(f"{change} would gain {100 * each.gain:.1f} points")
            if each.saving:
                worth[0] += f" ({saved(each.saving, plan.scenario.cluster.currency)})"
        if fleet := each.fleet_for_deadline:
            worth.append(f"a fleet of {plural(fleet, 'GPU')} would meet the deadline")
        yield Text(Message("Without ", scenario_key(each.key), f", {', and '.join(worth)}."))


def unproven_timeout(plan: Plan) -> Iterator[Text]:
    """What a shorter timeout would be worth, and what to measure before taking it."""
    if new := plan.unproven_timeout:
        worth = (
            f"A timeout of {show_duration(new.timeout_s)} would gain {100 * new.gain:.1f} points"
        )
        yield Text(f"{worth}. Before you set it, measure a healthy job's pauses: detection.pauses.")


def _ending(plan: Plan, outcome: Outcome) -> str:
    """When the job ends and what it costs, as the end of a sentence."""
    currency = plan.scenario.cluster.currency
    if outcome.cost and outcome.cost.p50 and not outcome.finish_s:
        total = outcome.cost.p50
        wasted = total * (1 - cost.useful_per_paid(outcome.job, outcome.trial.estimate))
        return (
            f"Its {show_duration(outcome.job.duration_s)} cost {rough_money(total, currency, 3)}, "
            f"of which {rough_money(wasted, currency)} buys no progress."
        )
    if not outcome.finish_s:
        return ""
    if outcome.finish_s.p50 is None:
        return "It is unlikely ever to finish."
    word = "on" if plan.schedule.at(outcome.finish_s.p50) else "in"
    text = f"It should finish {word} {dates.with_length(plan.schedule, outcome.finish_s.p50)}"
    if outcome.cost:
        text += f" and cost {rough_money(outcome.cost.p50, currency, 3)}"
    if outcome.deadline_chance is not None:
        text += f", and its chance of meeting the deadline is {chance(outcome.deadline_chance)}"
    return f"{text}."


def summary(plan: Plan) -> list[str]:
    """Two paragraphs: what happens today, and what to change."""
    today = plan.today
    gpus = plural(plan.scenario.cluster.gpus, "GPU")
    mtbf = show_duration(plan.job.core.mtbf_s)
    paragraphs = [
        f"This training job runs on {gpus}, and meets a fault every {mtbf} on average. "
        f"Today {percent(today.goodput, 1)} of its time is useful work: that share is its "
        f"goodput. {_ending(plan, today)}".strip()
    ]
    paragraphs[0] += "".join(f" {note.text}" for note in repeating_crash(plan))
    changed = changes(plan)
    if not changed:
        interval = _period(today, today.interval_s)
        advice = "" if interval == "none" else f"Checkpoint every {interval}. "
        keep = advice + saving_sentence(plan)
        return [*paragraphs, keep, *(each.text for each in split(plan))]
    listed = ", and ".join(
        f"the {setting.name.lower()} from {setting.today} to {setting.recommended}"
        for setting in changed
    )
    recommended = plan.recommended
    sentences = [
        f"Change {listed}.",
        f"Goodput is then {percent(recommended.goodput, 1)}.",
        saving_sentence(plan),
    ]
    if recommended.finish_s:
        sentences.append(_ending(plan, recommended))
    return [*paragraphs, " ".join(sentences), *(each.text for each in split(plan))]


def cards(plan: Plan) -> Iterator[Card]:
    """The recommended job's headline figures, each with today's under it if that differs."""
    currency = plan.scenario.cluster.currency
    today, recommended = plan.today, plan.recommended

    def card(label: str, new: str, old: str) -> Card:
        return Card(label, new, f"Today: {old}" if old != new else "")

    yield card("Goodput", percent(recommended.goodput, 1), percent(today.goodput, 1))
    if today.finish_s and recommended.finish_s:
        likely_s = (recommended.finish_s.p50, today.finish_s.p50)
        yield card("Likely finish", *(dates.when(plan.schedule, seconds) for seconds in likely_s))
        late_s = (recommended.finish_s.p90, today.finish_s.p90)
        yield card("9 times in 10 by", *(dates.when(plan.schedule, seconds) for seconds in late_s))
    if today.deadline_chance is not None:
        chances = (recommended.deadline_chance or 0, today.deadline_chance)
        yield card("Chance of the deadline", *map(chance, chances))
    if today.cost and recommended.cost:
        costs = (recommended.cost.p50, today.cost.p50)
        yield card("Cost", *(rough_money(each, currency, 3) for each in costs))
    saving = plan.saving
    if saving and changes(plan) and not is_only_safer(plan):
        sooner = rough_duration(abs(saving.time_s))
        value = sooner if saving.money is None else rough_money(saving.money, currency)
        if saving.money is not None or saving.time_s > 0:
            yield Card("Saving", value, "From the settings alone")
