"""Reading `LOW to HIGH` at any key, and the job at one place in its ranges."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from sim.base.errors import InputError, quote
from sim.base.messages import Message
from sim.scenario.checks import job as checks
from sim.scenario.layer import KeyPath, Layer
from sim.scenario.loading.layers import blame, with_values
from sim.scenario.schema.keys import Key, key_at
from sim.scenario.schema.ranges import END, Range
from sim.scenario.schema.scenario import Scenario
from sim.scenario.schema.sections import Fact, Lognormal
from sim.scenario.schema.values import Kind, Steps, problem_in

BETWEEN_ENDS = re.compile(r"\sto\s", re.IGNORECASE)
_MEANT_AS_A_RANGE = re.compile(
    r"[\d.]+ ?[a-df-z%/]*\s*(-|–|\.\.)\s*[\d.]+ ?[a-z%/]+", re.IGNORECASE
)
_NO_NUMBERS = (None, Kind.WORD, Kind.FILE, Kind.GPU)


def _read(key: Key, written: Any) -> Any:
    try:
        return key.adapter.validate_python(written)
    except ValidationError as error:
        raise ValueError(problem_in(error.errors()[0])) from None


def _number(value: Any) -> float:
    if isinstance(value, Steps):
        return value.count
    return float(value.median if isinstance(value, Lognormal) else value)


def _ends_in(written: object) -> list[str]:
    """Raises ValueError for what is meant as a range, and is spelt another way."""
    is_a_pair = isinstance(written, list) and len(written) == 2
    if is_a_pair or _MEANT_AS_A_RANGE.fullmatch(str(written)[:100]):
        raise ValueError(f"{quote(written)} is not one value. For a range, write LOW to HIGH.")
    return [end.strip() for end in BETWEEN_ENDS.split(written)] if isinstance(written, str) else []


def range_in(path: KeyPath, written: object) -> Range | None:
    """The range that `written` is at this key, if it is one. Raises ValueError for a bad one."""
    key = key_at(path)
    ends = [] if not key or key.kind in _NO_NUMBERS else _ends_in(written)
    if not key or len(ends) < 2:
        return None
    if not isinstance(key.label, Fact):
        raise ValueError("is a setting, which takes no range. Write one value, or sweep over it.")
    if len(ends) > 2:
        raise ValueError(f"{quote(written)} has more than two ends. Write LOW to HIGH.")

    assert key.kind
    first, second = (_read(key, end) for end in ends)
    if isinstance(first, str) or isinstance(second, str):
        raise ValueError(f"{quote(written)} has a word at one end. Write it alone, or two numbers.")
    if isinstance(first, Steps) != isinstance(second, Steps):
        raise ValueError(f"{quote(written)} mixes steps with a time. Write both ends alike.")
    low, high = _number(first), _number(second)
    if low > high:
        raise ValueError(f"{quote(written)} runs backwards. Write {ends[1]} to {ends[0]}.")
    if not low:
        raise ValueError(f"{quote(written)} starts at 0. Write the least that is likely, above 0.")
    if key.kind is Kind.SHARE and high == 1:
        raise ValueError(f"{quote(written)} ends at 100%. Write the most that is likely, like 99%.")
    return Range(path, key.kind, low, high, isinstance(first, Steps))


def take_middles(
    settings: dict[str, Any], layers: list[Layer], above: KeyPath = ()
) -> Iterator[Range]:
    """Give each range in `settings`, and put its middle in its place. Raises InputError."""
    for name, value in settings.items():
        path = (*above, str(name))
        if isinstance(value, dict):
            yield from take_middles(value, layers, path)
            continue
        try:
            found = range_in(path, value)
        except ValueError as error:
            raise blame(layers, path, error.args[0]) from None
        if found:
            settings[name] = found.written(found.at(0))
            yield found


def at(scenario: Scenario, deviates: Mapping[Range, float]) -> Scenario:
    """The job with each of these ranges so many standard deviations above its middle.

    It has no ranges of its own. Raises InputError if those values make no sound scenario.
    """
    values = {}
    for each, deviate in deviates.items():
        key = key_at(each.path)
        assert key
        try:
            values[each.path] = _read(key, each.written(each.at(deviate)))
        except ValueError as error:
            raise InputError(error.args[0], key=each.key) from None
    changed = with_values(scenario, values)
    for problem in checks.errors(changed):
        raise InputError(Message(problem), key=problem.key)
    return changed


def check_ends(scenario: Scenario, layers: list[Layer]) -> None:
    """Raises InputError if either end of a range breaks a check, with the others at the middle."""
    for each in scenario.ranges:
        for deviate, end in ((-END, each.low), (END, each.high)):
            try:
                at(scenario, {each: deviate})
            except InputError as error:
                broken = Message(error.problem, key=error.key)
                where = f"at its end of {each.written(end)}, {broken.key} "
                raise blame(
                    layers, each.path, Message(where, broken, " Or narrow the range.")
                ) from None
