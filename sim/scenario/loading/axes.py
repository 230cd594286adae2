"""The values of a swept key, from a list or a range, and the points of a grid of such keys."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from sim.base.errors import InputError, problem_of, quote
from sim.base.messages import Message, either, given_as
from sim.base.units import magnitude, to_figures, write_duration
from sim.scenario.loading.ranges import range_in
from sim.scenario.schema.keys import key_at, kind_of, rivals, unknown_key
from sim.scenario.schema.values import Kind, problem_in

MAX_POINTS = 20_000

_VARY = given_as("--vary")
_RANGE = re.compile(
    r"(?P<first>.+?)\.\.(?P<last>.+?)/\s*(?P<count>\d[\d_]*(?:e\+?\d+)?)\s*(?P<log>log)?",
    re.IGNORECASE,
)
_LEADING_ZERO = re.compile(r"0\d(?![\d:]*:)")  # the 024 of 1,024, but not a clock's 00:10:00
_WORDS = {"null": None, "unlimited": "unlimited"}


def values(key: str, given: str | Iterable[Any]) -> list[Any]:
    """The distinct values in a list, in text like a,b,c, or in a range like 1m..2h/20log.

    Each is checked as a value of the dotted `key`, and comes back as a scenario would write it.
    """
    known = key_at(key)
    if not known:
        raise InputError(unknown_key(tuple(key.split("."))), _VARY, key=key)
    key_type = known.adapter
    try:
        items = _items(key, key_type, given)
        doubts = [range_in(tuple(key.split(".")), item) for item in items]
        pairs = zip(doubts, items, strict=True)
        written = [doubt.text if doubt else _as_written(key_type, item) for doubt, item in pairs]
    except ValueError as error:
        raise InputError(problem_of(error), _VARY, key=key) from None
    distinct = {repr(value): value for value in written}  # A section is a dict, and has no hash.
    return list(distinct.values())


def points(axes: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    """Every combination of the keys' values, with the last key changing fastest."""
    if not axes:
        example = either(
            "--vary checkpoint.stall=1s..2m/9log", 'vary={"checkpoint.stall": "1s..2m/9log"}'
        )
        raise InputError(Message("a sweep needs something to vary. Add one like ", example, "."))
    if pair := rivals(axes):
        earlier, later = pair
        problem = f"would replace {earlier} at every point. Vary one of the two."
        raise InputError(problem, _VARY, key=later)
    count = math.prod(len(axis) for axis in axes.values())
    if count > MAX_POINTS:
        problem = f"the grid has {count:,} points, and the most is {MAX_POINTS:,}."
        raise InputError(f"{problem} Use fewer values.", _VARY)
    return [dict(zip(axes, combination, strict=True)) for combination in product(*axes.values())]


def _items(key: str, key_type: TypeAdapter[Any], given: str | Iterable[Any]) -> list[Any]:
    if isinstance(given, str):
        return list(_items_in_text(key, key_type, given))
    if not isinstance(given, Iterable):
        raise ValueError("takes several values. Give a list, or a range like 1m..2h/20log.")
    items = list(given)
    if not items:
        raise ValueError("has no values. Give at least one.")
    return items


def _items_in_text(key: str, key_type: TypeAdapter[Any], text: str) -> Iterator[Any]:
    """The items between the commas, with each range spelt out."""
    is_path = kind_of(key) is Kind.FILE
    for padded in text.split(","):
        item = padded.strip()
        if _LEADING_ZERO.match(item):
            raise ValueError(
                f"{quote(item)} starts with 0, and here a comma always separates. "
                "Write 1024 or 1_024."
            )
        if written_range := _RANGE.fullmatch(item):
            yield from _spell_out(key_type, written_range)
        elif ".." in item and not is_path:
            raise ValueError(
                f"{quote(item)} is not a range. "
                "Write FROM..TO/COUNT, like 1m..2h/20 or 1m..2h/20log."
            )
        else:
            yield item


def _spell_out(key_type: TypeAdapter[Any], written_range: re.Match[str]) -> list[Any]:
    """The values of a range. Those between its ends are whole, or else have six figures."""
    first, last, kind = _ends(key_type, written_range)
    wanted = float(written_range["count"].replace("_", ""))  # int() refuses thousands of digits
    if not 2 <= wanted <= MAX_POINTS:
        raise ValueError(
            f"a range takes 2 to {MAX_POINTS:,} values, the limit on a sweep's points. "
            "Change the count after the slash."
        )
    count = int(wanted)
    if not written_range["log"]:
        between = np.linspace(first, last, count).tolist()[1:-1]
    elif first and last:
        between = np.geomspace(first, last, count).tolist()[1:-1]
    else:
        raise ValueError("a logarithmic range cannot touch 0. Move that end, or drop 'log'.")

    if kind == "count":
        return [round(number) for number in (first, *between, last)]
    if kind == "steps":
        return [f"{round(number)} steps" for number in (first, *between, last)]
    rounded = [to_figures(number, 6) for number in between]
    if kind == "with a multiple":
        whole = [round(number) for number in (first, *rounded, last)]
        return [key_type.dump_python(number) for number in whole]
    if kind == "s":
        return [write_duration(seconds) for seconds in (first, *rounded, last)]
    return [first, *rounded, last]


def _ends(key_type: TypeAdapter[Any], written_range: re.Match[str]) -> tuple[float, float, str]:
    """A range's first and last number, and their kind as `magnitude` names it.

    Rates like 2TB/s and counts like 405B are of the kind "with a multiple".
    """
    ends = [_as_written(key_type, written_range[name].strip()) for name in ("first", "last")]
    start, end = map(magnitude, ends)
    if not (start and end) and not any(value in _WORDS.values() for value in ends):
        low, high = map(key_type.validate_python, ends)
        if type(low) is type(high) is int:
            return low, high, "with a multiple"
    if start and end:
        first, first_kind = start
        last, last_kind = end
        if first_kind == last_kind:
            return first, last, first_kind
    raise ValueError("a range needs two ends of one kind. Write it like 1m..2h/20.")


def _as_written(key_type: TypeAdapter[Any], value: Any) -> Any:
    """`value` in the form in which a resolved scenario would have it."""
    if isinstance(value, str) and value in _WORDS:
        return _WORDS[value]
    try:
        parsed = key_type.validate_python(value)
    except ValidationError as error:
        detail = error.errors()[0]
        if detail["type"] == "value_error":
            raise ValueError(problem_in(detail)) from None
        raise ValueError("is a section. Vary one of its keys.") from None
    return key_type.dump_python(parsed, exclude_none=True)
