"""The page of `measure`."""

from collections.abc import Iterator, Sequence
from functools import partial

from sim.api.measure import charts, scenario
from sim.api.measure.facts import Attempt, MeasureFacts, Observed
from sim.api.measure.self_check import SelfCheck
from sim.base.messages import Message, either
from sim.base.units import show_duration
from sim.report.blocks import assumptions
from sim.report.formatting import ABSENT, percent, plural, short
from sim.report.page import Block, Card, Chart, Code, Detail, Folded, Heading, Page, Table, Text
from sim.scenario.loading.load import build, text_layer

ATTEMPTS_ON_SCREEN = 8
_LEAST_SHARE = 1e-9  # a smaller one is rounding
PARTS = {
    "useful": "Useful work",
    "checkpoint_stall": "Checkpoint stalls",
    "lost_work": "Redone work",
    "down": "Downtime",
    "slowdown": "Slowdown",
    "other": "Other pauses",
}
ENDINGS = {
    "fault": "fault",
    "time_limit": "time limit",
    "preemption": "preemption",
    "cancelled": "cancellation",
    "clean_exit": "clean exit",
    "unknown": "no cause logged",
    "end_of_log": "end of the log",
}
FIGURES = {
    "step_time_s": "Step time",
    "interval_steps": "Interval",
    "stall_s": "Stall",
    "persist_s": "Background write",
    "restart_s": "Restart cost",
    "load_s": "Checkpoint load",
    "time_limit_s": "Time limit",
}


def page(result: MeasureFacts) -> Page:
    """The goodput and its parts, the attempts, each figure with its support, and the self-check."""
    blocks = [
        Detail([Heading("What the logs show")]),
        _overview(result),
        *_ledger(result),
        *_chart(result),
        *_attempts(result),
        *_figures(result),
        *_self_check(result),
        *_unknown(result),
        Detail(list(_inputs(result))),
    ]
    summary = list(_summary(result))
    cards = list(_cards(result))
    return Page(_headline(result), blocks, result.warnings, summary=summary, cards=cards)


def _summary(result: MeasureFacts) -> Iterator[str]:
    if not result.shares or not result.wall_s:
        yield (
            "These logs of a training job do not tell its goodput, the share of its time that "
            "was useful work. What they do tell is below, with how to get the rest."
        )
        return
    yield (
        f"By its own logs, this training job ran for {show_duration(result.wall_s)} and met "
        f"{plural(result.faults, 'fault')}. Of that time {percent(result.goodput, 1)} was useful "
        "work: that share is its goodput."
    )
    losses = {part: result.shares[part] for part in PARTS if part != "useful"}
    largest = max(losses, key=losses.__getitem__)
    if losses[largest] > _LEAST_SHARE:
        yield (
            f"The largest loss was {PARTS[largest].lower()}: "
            f"{show_duration(losses[largest] * result.wall_s)}, "
            f"or {percent(losses[largest], 1)} of the time."
        )


def _cards(result: MeasureFacts) -> Iterator[Card]:
    if result.goodput is not None:
        yield Card("Goodput", percent(result.goodput, 1), f"Over {show_duration(result.wall_s)}")
    for name in ("step_time_s", "stall_s", "restart_s"):
        if (seconds := getattr(result, name)) is not None:
            seen = plural(result.observations[name].count, "observation")
            yield Card(FIGURES[name], show_duration(seconds), f"From {seen}")


def _headline(result: MeasureFacts) -> str:
    if result.goodput is not None:
        return f"Goodput was {percent(result.goodput, 1)} over {show_duration(result.wall_s)}"
    if result.step_time_s:
        return f"A step takes {show_duration(result.step_time_s)}, and the goodput is unknown"
    return "The goodput and the step time are unknown"


def _overview(result: MeasureFacts) -> Text:
    formats = ", ".join(sorted(set(result.files.values())))
    sentences = [f"{plural(len(result.files), 'file')} ({formats})."]
    if result.runs > 1:
        sentences.append(f"Run {result.run:,} of {result.runs:,}.")
    if len(result.attempts) == 1:
        (only,) = result.attempts
        sentences.append(f"One attempt, steps {_steps(only)}. Ended by: {ENDINGS[only.ended_by]}.")
        return Text(" ".join(sentences))

    planned = [plural(count, ENDINGS[name]) for name, count in result.planned_stops.items()]
    stops = ", ".join([plural(result.faults, "fault"), *planned])
    sentences.append(f"{plural(len(result.attempts), 'attempt')}: {stops}.")
    if stepless := sum(attempt.last_step is None for attempt in result.attempts):
        sentences.append(f"Apart from those faults, {stepless:,} failed before any step.")
    if result.redone_steps:
        at_least = "At least " if result.log_every_steps > 1 else ""
        sentences.append(f"{at_least}{plural(result.redone_steps, 'step')} redone.")
    return Text(" ".join(sentences))


def _ledger(result: MeasureFacts) -> Iterator[Block]:
    if not result.shares or not result.wall_s:
        return
    shares = {part: result.shares[part] for part in PARTS if result.shares[part] > _LEAST_SHARE}
    rows = [
        [PARTS[part], percent(share, 1), show_duration(share * result.wall_s)]
        for part, share in shares.items()
    ]
    head = ["Where the time went", "Share", "Time"]
    yield Table(head, rows, strong=[0], bars=list(shares.values()))


def _chart(result: MeasureFacts) -> Iterator[Block]:
    if result.progress:
        caption = "Where a line starts below the end of the last one, steps were done again."
        yield Chart("steps", caption, partial(charts.progress, result=result))


def _attempts(result: MeasureFacts) -> Iterator[Block]:
    numbered = list(enumerate(result.attempts, 1))
    if len(numbered) > 1:
        yield _attempt_table(numbered[:ATTEMPTS_ON_SCREEN])
    if rest := numbered[ATTEMPTS_ON_SCREEN:]:
        data = either("--json", "to_frame()")
        yield Text(
            Message("The report and ", data, f" have {plural(len(rest), 'more attempt')}."), "note"
        )
        yield Detail([_attempt_table(rest)])


def _attempt_table(numbered: Sequence[tuple[int, Attempt]]) -> Table:
    rows = []
    for number, attempt in numbered:
        down = _time(attempt.down_s)
        if attempt.is_outage:
            down = f"outage, {down}"
        times = [_time(attempt.start_s), _time(attempt.end_s), down]
        rows.append([f"{number:,}", _steps(attempt), ENDINGS[attempt.ended_by], *times])
    return Table(["Attempt", "Steps", "Ended by", "From", "To", "Then down"], rows, labels=3)


def _steps(attempt: Attempt) -> str:
    if attempt.last_step is None:
        return "none"
    return f"{attempt.first_step:,} to {attempt.last_step:,}"


def _time(seconds: float | None) -> str:
    return ABSENT if seconds is None else show_duration(seconds)


def _figures(result: MeasureFacts) -> Iterator[Block]:
    rows = []
    for name, label in FIGURES.items():
        value = getattr(result, name)
        if value is None:
            continue
        shown = plural(value, "step") if name == "interval_steps" else show_duration(value)
        observed = result.observations[name]
        rows.append([label, shown, _scatter(observed), f"{observed.count:,}"])
    pauses = result.pauses
    if pauses and pauses.count:
        scatter = f"up to {show_duration(pauses.longest_s)}"
        rows.append(["Healthy pause", show_duration(pauses.median_s), scatter, f"{pauses.count:,}"])
    if rows:
        yield Table(["Measured", "Typical", "p10 to p90", "Observations"], rows)


def _scatter(observed: Observed) -> str:
    if observed.count < 2 or observed.p10 is None:
        return ""
    return f"{show_duration(observed.p10)} to {show_duration(observed.p90)}"


def _unknown(result: MeasureFacts) -> Iterator[Block]:
    labels = {"goodput": "Goodput", "self_check": "Self-check", **FIGURES}
    rows = [[labels[name], why] for name, why in result.unknown.items()]
    if rows:
        yield Table(["Unknown", "Why, and how to get it"], rows, labels=2)


def _self_check(result: MeasureFacts) -> Iterator[Block]:
    check = result.self_check
    if not check or not result.shares:
        return
    yield Heading("Self-check")
    yield _verdict(check, result.shares)
    rows = [
        [label, percent(result.shares[part], 1), percent(check.shares[part], 1)]
        for part, label in PARTS.items()
    ]
    yield Detail([Table(["", "Measured", "Replayed"], rows, strong=[0])])


def _verdict(check: SelfCheck, measured: dict[str, float]) -> Text:
    low, high = (percent(edge, 1) for edge in check.range)
    replay = f"Replayed in the simulator, the run gets {low} to {high}."
    own = f"The measured {percent(measured['useful'], 1)}"
    part = check.differs_most
    if check.agrees or part is None:
        return Text(f"{replay} {own} is within that.", "good")
    shares = f"{percent(measured[part], 1)} measured, {percent(check.shares[part], 1)} replayed"
    difference = f"The largest difference is in {PARTS[part].lower()}: {shares}."
    return Text(f"{replay} {own} is outside that. {difference}", "bad")


def _settings(result: MeasureFacts) -> Table:
    """The inputs of the scenario that --write would save."""
    return assumptions.table(build([text_layer(scenario.text(result), "logs")], "logs"))


def _inputs(result: MeasureFacts) -> Iterator[Block]:
    if result.settings:
        yield Heading("Assumptions and their sources")
        yield _settings(result)
        yield Folded("The scenario as YAML, to plan with", [Code(scenario.text(result))])
    rows = [[short(name, 200), framework] for name, framework in result.files.items()]
    yield Heading("The logs")
    yield Table(["File", "Read as"], rows, labels=2)
