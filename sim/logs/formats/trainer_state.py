"""Hugging Face's trainer_state.json. It has steps and the interval, and no time."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

from sim.logs.steps import Clock, Stream, is_step
from sim.reading.json_items import MAX_ITEM
from sim.reading.source import Source

FORMAT = "trainer_state.json"
_OPENING = re.compile(r'\s*\{\s*"')
_OWN_KEY = re.compile(r'"log_history"\s*:\s*\[')


def is_state(source: Source) -> bool:
    """Whether it is a JSON object with a Trainer's history."""
    return bool(_OPENING.match(source.head) and _OWN_KEY.search(source.head))


def read(source: Source) -> Stream:
    """The steps that survived: a resume reloads the saved history, so lost ones are not in it."""
    state = _parsed(source)
    stream = Stream(source.name, FORMAT, Clock.UNIX)
    history = state.get("log_history")
    rows = history if isinstance(history, list) else []
    last_step = state.get("global_step")
    logged = [row.get("step") for row in rows if isinstance(row, dict)]
    for step in sorted(filter(is_step, [*logged, last_step])):
        stream.add_step(math.nan, int(step))

    # The setting has its default even where saves go by epochs, and then the last save belies it.
    interval = state.get("save_steps")
    if is_step(interval) and interval and is_step(last_step):
        fits = last_step % interval == 0 or last_step == state.get("max_steps")
        stream.interval_steps = int(interval) if fits else None
    return stream


def _parsed(source: Source) -> Any:
    """The whole state. A loss may be NaN, which `json` reads and ijson does not."""
    text = ""
    for chunk in source.chunks():
        text += chunk
        if len(text) > MAX_ITEM:
            raise source.error(f"is over {MAX_ITEM // 10**6} MB. Give the run's log in its place.")
    try:
        return json.JSONDecoder().raw_decode(text.lstrip())[0]
    except (ValueError, RecursionError) as error:
        problem = "is not valid JSON, or is cut off. Copy it again."
        raise source.error(problem, getattr(error, "lineno", None)) from None


def without_repeats(streams: Sequence[Stream]) -> list[Stream]:
    """`streams`, less the states that tell nothing new, as every checkpoint holds one.

    Beside a log with steps, the states only lend their interval, if they agree on it.
    """
    states = [stream for stream in streams if stream.framework == FORMAT]
    logs = [stream for stream in streams if stream.framework != FORMAT]
    intervals = {state.interval_steps for state in states}
    if any(log.steps for log in logs):
        interval = intervals.pop() if len(intervals) == 1 else None
        for log in logs:
            log.interval_steps = log.interval_steps or interval
        return logs

    kept: list[Stream] = []
    for state in sorted(states, key=lambda state: state.steps[-1:], reverse=True):
        history = state.steps[:-1]  # its own last step need not be one that is logged
        if not any(later.steps[: len(history)] == history for later in kept):
            kept.append(state)
    return logs + kept
