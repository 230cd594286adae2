"""The scenario that the calculator's form describes. Nothing in a request can name a file."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from sim.base.errors import InputError, quote, suggest
from sim.scenario.layer import Layer
from sim.scenario.loading.load import build, renamed, shipped_names, text_layer
from sim.scenario.loading.variants import varied
from sim.scenario.schema.scenario import Scenario
from sim.web import limits
from sim.web.fields import BY_NAME, FIELDS
from sim.web.mistakes import Mistake, unreadable, without_mistakes

DEFAULT = "16k_blocking"
YAML = "yaml"  # the name of the field for a user's own keys


class Form(NamedTuple):
    """What a state describes. With mistakes, `scenario` is what is left without them."""

    scenario: Scenario
    base: Scenario  # the shipped scenario and the YAML
    extends: str | None  # what the YAML starts from, in place of the menu's choice
    mistakes: list[Mistake]


def read_form(state: Mapping[str, str]) -> Form:
    """The shipped scenario, then the YAML, then each field that has been set."""
    name = state.get("scenario", DEFAULT)
    mistakes = []
    try:
        base, extends = _base(name, state.get(YAML, ""))
    except InputError as error:
        mistakes.append(_in_the_base(error))
        base, extends = _base(name if name in shipped_names() else DEFAULT, "")
    typed = {name: text for name, text in state.items() if name in BY_NAME}
    scenario, others = without_mistakes(base, typed)
    if mistakes:  # without the YAML, sound values may seem to contradict the rest
        others = unreadable(typed)
    return Form(_truly_named(scenario, base, state), base, extends, mistakes + others)


def _in_the_base(error: InputError) -> Mistake:
    message = f"{error.key}: {error.problem}" if error.key else error.problem
    if error.line:
        message = f"Line {error.line}: {message}"
    return Mistake("scenario" if error.source == "scenario" else YAML, message, error.line)


def _truly_named(scenario: Scenario, base: Scenario, state: Mapping[str, str]) -> Scenario:
    """A shipped name and description are not true of a job that was changed."""
    shipped, _ = _base(base.name, "")
    if scenario.to_dict() == shipped.to_dict():
        return scenario
    changes = [f"{field.label} {state[field.name]}" for field in FIELDS if field.name in state]
    if base.to_dict() != shipped.to_dict():
        changes.append("keys given as YAML")
    description = f"{base.name}, changed: {'; '.join(changes)}."
    if base.description != shipped.description:
        description = base.description
    return renamed(varied(scenario, {"description": description}), f"{base.name}, changed")


@lru_cache(maxsize=32)
def _base(name: str, text: str) -> tuple[Scenario, str | None]:
    """The YAML in `text` over the shipped scenario that it extends, or else over `name`."""
    layer = text_layer(text, YAML)
    parent = layer.data.get("extends") or name
    if parent not in shipped_names():
        mend = suggest(str(parent), shipped_names())
        problem = f"here it takes a shipped name only, and {quote(parent)} is none. {mend}"
        field = "scenario" if parent == name else YAML
        raise InputError(problem, field, _line_of(layer, "extends"), "extends")

    failures = layer.data.get("failures")
    if isinstance(failures, dict) and failures.get("trace") is not None:
        problem = "the calculator reads no files. Replay a trace with goodput-sim run."
        raise InputError(problem, YAML, _line_of(layer, "failures.trace"), "failures.trace")

    extending = Layer(layer.data | {"extends": parent}, YAML, layer.lines)
    scenario = build([extending], parent)
    try:
        limits.check(scenario)
    except InputError as error:
        raise InputError(error.problem, YAML, _line_of(layer, error.key or ""), error.key) from None
    return scenario, layer.data.get("extends") or None


def _line_of(layer: Layer, key: str) -> int | None:
    return layer.lines.get(tuple(key.split(".")))
