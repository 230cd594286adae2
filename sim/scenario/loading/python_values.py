"""Values as Python holds them, turned into what a file would say, and back into numbers.

A file writes a unit in the value, as in `stall: 30s`. Python may write it in the key instead, as in
`{"stall_s": 30}`.
"""

import math
import numbers
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from sim.base.errors import InputError, check_is_a_dict, quote
from sim.base.units import magnitude, parse_duration, write_duration
from sim.scenario.schema.keys import key_at, kind_of
from sim.scenario.schema.values import Kind, Steps

SECONDS = "_s"
_STEPS = "_steps"
_RATE = "_bytes_per_s"
_WRITERS: dict[str, Callable[[float], str]] = {  # of a number with its unit, by the ending of a key
    _RATE: lambda number: f"{number / 1000}KB/s",
    SECONDS: write_duration,
    _STEPS: lambda number: f"{number} steps",
}
_SPARES = "cluster.spare_nodes"


def plain(value: Any) -> Any:
    """`value` without the types of NumPy and pandas, and with a length of time as text."""
    numpy = sys.modules.get("numpy")  # whoever holds one of its values has imported it
    if isinstance(value, timedelta):
        return write_duration(value.total_seconds())
    if not numpy or not hasattr(value, "dtype"):
        return value
    if getattr(value, "ndim", 0):
        return [plain(item) for item in numpy.asarray(value)]
    value = numpy.asarray(value)[()]
    if isinstance(value, numpy.timedelta64):
        has_no_length = numpy.datetime_data(value.dtype)[0] in ("Y", "M", "generic")
        if has_no_length or numpy.isnat(value):
            return str(value)  # for the parser to judge
        return write_duration(float(value / numpy.timedelta64(1, "s")))
    if isinstance(value, numpy.datetime64):
        return str(value)
    if isinstance(value, numpy.floating):
        return float(str(value))  # a float32's 0.1 stays 0.1
    return value.item() if isinstance(value, numpy.generic) else value


def with_unit(value: Any, name: str, ending: str = SECONDS, source: str | None = None) -> Any:
    """The number that was given as `name` + `ending`, as text with its unit. None stays None.

    Raises InputError for any other value.
    """
    number = plain(value)
    is_a_time = ending == SECONDS and isinstance(number, str) and not isinstance(value, str)
    if number is None or is_a_time:
        return number
    is_a_number = isinstance(number, numbers.Real) and not isinstance(number, bool)
    if not is_a_number or not 0 <= number < sys.float_info.max:
        mend = f"Give one, or write the unit in the value and name it {name}."
        problem = f"{quote(number)} is not a number of 0 or more. {mend}"
        raise InputError(problem, source, key=name + ending)
    return _WRITERS[ending](float(number))


def _time(value: Any, key: str, source: str | None = None) -> Any:
    """A time made plain. A bare number comes only from Python, so its error offers the `_s`."""
    time = plain(value)
    if type(time) in (int, float) and 0 < time < math.inf:
        try:
            parse_duration(time)
        except ValueError as error:
            mend = f"Or give seconds, and add _s to the name: {key.rpartition('.')[2]}_s."
            raise InputError(f"{error} {mend}", source, key=key) from None
    return time


def given_twice(name: str, other: str, source: str | None = None) -> InputError:
    """The error for a value that has come under two names."""
    return InputError(f"is given twice, as {name} and as {other}. Keep one.", source, key=name)


def time_argument(name: str, value: Any, seconds: Any, default: str | None = None) -> Any:
    """The argument `name` or its twin in seconds, whichever was given. Both raise InputError."""
    if seconds is None:
        return default if value is None else _time(value, name)
    if value is not None:
        raise given_twice(name, name + SECONDS)
    return with_unit(seconds, name)


@lru_cache(maxsize=256)
def _read(key: str, text: str) -> Any:
    """What the dotted `key` makes of `text`, or None if it is no key or takes no such value."""
    known = key_at(key)
    try:
        return known and known.adapter.validate_python(text)
    except ValidationError:
        return None


def _split(key: str) -> tuple[str, str]:
    """The dotted `key` as a scenario's key and the ending that gives its unit, if it has one."""
    for ending, write in _WRITERS.items():
        stem = key.removesuffix(ending)
        if stem != key and not isinstance(_read(stem, write(1000)), str | None):
            return stem, ending
    return key, ""


def _written(key: str, ending: str, value: Any, source: str | None) -> Any:
    if ending:
        return with_unit(value, key, ending, source)
    if kind_of(key) is Kind.TIME:
        return _time(value, key, source)
    value = plain(value)
    is_endless = isinstance(value, float) and value == math.inf
    return "unlimited" if key == _SPARES and is_endless else value


def settings(given: Mapping[str, Any], source: str | None = None) -> dict[str, Any]:
    """Nested or dotted settings as a file would write them. An error names `source`."""
    spellings: dict[str, str] = {}

    def section(values: Mapping[str, Any], prefix: str) -> dict[str, Any]:
        written = {}
        for name, value in values.items():
            spelt = f"{prefix}{name}"
            key, ending = _split(spelt)
            if spellings.setdefault(key, spelt) != spelt:
                raise given_twice(spellings[key], spelt, source)
            if isinstance(value, Mapping) and not ending:
                written[str(name)] = section(value, f"{key}.")
            else:
                written[str(name).removesuffix(ending)] = _written(key, ending, value, source)
        return written

    check_is_a_dict(given, source or "overrides", '{"cluster.gpus": 4096}')
    return section(given, "")


def axes(vary: Mapping[str, Any]) -> dict[str, Any]:
    """A sweep's keys, each with a list of values as a file would write them, or with its text."""
    check_is_a_dict(vary, "vary", '{"cluster.gpus": [1024, 4096]}')
    written: dict[str, Any] = {}
    spellings: dict[str, str] = {}
    for name, values in vary.items():
        key, ending = _split(str(name))
        if spellings.setdefault(key, name) != name:
            raise given_twice(spellings[key], name, "vary")
        is_several = isinstance(values, Iterable) and getattr(values, "ndim", None) != 0
        if is_several and not isinstance(values, str):
            written[key] = [settings({name: value}, "vary")[key] for value in values]
        elif ending:
            problem = f"takes a list of numbers. For a range as text, name it {key}."
            raise InputError(problem, "vary", key=name)
        else:
            written[key] = plain(values)
    return written


def _as_number(key: str, value: Any) -> tuple[str, Any]:
    """A written value as the ending of its key and a number; or no ending, and the value."""
    if key == _SPARES and value in (None, "unlimited"):
        return "", math.inf
    read = _read(key, value) if isinstance(value, str) else None
    if isinstance(read, Steps):
        return _STEPS, read.count
    if isinstance(read, str | None):
        return "", value
    if kind_of(key) is Kind.RATE:
        return _RATE, read
    if time := magnitude(value):
        return SECONDS, float(time[0])
    return "", read


def as_columns(key: str, values: Sequence[Any]) -> dict[str, list[Any]]:
    """A swept key's written `values` as numbers, under the name by which `axes` takes them back.

    Values of several kinds, like 30m and optimal, give a column for each unit, with NaN in its
    gaps, and one with the values as written.
    """
    read = [_as_number(key, value) for value in values]
    endings = dict.fromkeys(ending for ending, _ in read)
    columns = {
        key + wanted: [number if ending == wanted else math.nan for ending, number in read]
        for wanted in endings
    }
    if len(endings) != 1:
        columns[key] = list(values)
    return columns
