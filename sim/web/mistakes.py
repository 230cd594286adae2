"""Every mistake in the form at once, each at the field that caused it and in the form's words."""

import re
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from sim.base.errors import InputError
from sim.report.names import in_words
from sim.scenario.schema.keys import field_at
from sim.scenario.schema.scenario import Scenario
from sim.scenario.schema.values import problem_in
from sim.web import groups
from sim.web.fields import BY_KEY, BY_NAME, Typed, changed, value_of
from sim.web.groups import Field
from sim.web.sliders import Slider

_DOTTED_KEY = re.compile(r"\b[a-z_]+(?:\.[a-z_]+)+\b")


class Mistake(NamedTuple):
    """Something to mend, in the field of this name if it has one."""

    field: str | None
    message: str
    line: int | None = None


def without_mistakes(base: Scenario, typed: Typed) -> tuple[Scenario, list[Mistake]]:
    """Set aside one field at fault after another, until the rest make a scenario."""
    typed = dict(typed)
    mistakes: dict[str, Mistake] = {}  # by the field's key

    def note(error: InputError, marked: Slider | Field) -> None:
        follows = any(_concerns(error, key) for key in mistakes)
        if not follows:
            mistakes.setdefault(marked.key, Mistake(marked.name, _worded(error, marked)))

    while True:
        try:
            return changed(base, typed), list(mistakes.values())
        except InputError as error:
            key = _key_of(error)
            if error.problem.startswith("is required") and key in BY_KEY:
                note(error, BY_KEY[key])
                culprit = _last_beside(key, typed)
                if own := _unreadable(BY_NAME[culprit], typed[culprit]):
                    note(own, BY_NAME[culprit])
            else:
                culprit = _culprit(base, typed, key)
                note(error, BY_NAME[culprit])
            del typed[culprit]


def _key_of(error: InputError) -> str:
    return error.key or error.source or ""


def _concerns(error: InputError, key: str) -> bool:
    return key == _key_of(error) or key in _DOTTED_KEY.findall(error.problem)


def _last_beside(key: str, typed: Typed) -> str:
    """The last touched field in the section of `key`, or else of all."""
    section = key.rpartition(".")[0]
    near = [name for name in typed if BY_NAME[name].key.startswith(section)]
    return (near or list(typed))[-1]


def _unreadable(field: Slider | Field, text: str) -> InputError | None:
    """What is wrong with this text alone, which a missing key beside it would hide."""
    schema = field_at(tuple(field.key.split(".")))
    if not schema or field.key in groups.WEIGHTS:
        return None
    try:
        if (value := value_of(field, text)) is not None:
            TypeAdapter(schema.rebuild_annotation()).validate_python(value)
    except ValidationError as error:
        return InputError(problem_in(error.errors()[0]), key=field.key)
    except InputError as error:
        return error
    return None


def _culprit(base: Scenario, typed: Typed, key: str) -> str:
    """The field that sets `key`, or else the last touched of those without which `key` is sound."""
    for name in typed:
        if f"{key}.".startswith(f"{BY_NAME[name].key}."):
            return name
    for name in reversed(typed):
        try:
            changed(base, {other: text for other, text in typed.items() if other != name})
        except InputError as remaining:  # one that misses this field may only hide the other
            if _key_of(remaining) == key or _concerns(remaining, BY_NAME[name].key):
                continue
        return name
    return _last_beside(key, typed)


def with_labels(text: str) -> str:
    """`text` with the form's own labels in place of the keys that have a field."""

    def label(match: re.Match[str]) -> str:
        return f"“{BY_KEY[match[0]].label}”" if match[0] in BY_KEY else match[0]

    return _DOTTED_KEY.sub(label, text)


def _worded(error: InputError, marked: Slider | Field) -> str:
    key = _key_of(error)
    problem = with_labels(error.problem)
    if key == marked.key:
        return f"{marked.label}: {problem}"
    subject = BY_KEY[key].label if key in BY_KEY else f"{in_words(key)} ({key} in the YAML)"
    return f"{subject}: {problem}"
