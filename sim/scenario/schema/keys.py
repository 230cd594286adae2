"""Which keys a scenario has, which of them replace each other, and what to say of a wrong one."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache
from itertools import combinations
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from sim.base.errors import suggest
from sim.scenario.loading.yaml_text import KeyPath
from sim.scenario.schema.scenario import Scenario

RATES = ("gpu_mtbf", "job_mtbf", "observed", "trace")

_CLASSES = ("failures", "classes")  # the one section whose keys the user names
_ANY_NAME = "*"

# The sections that offer a choice. Each option is the keys that go together.
_CHOICES: dict[KeyPath, list[tuple[str, ...]]] = {
    ("failures",): [(rate,) for rate in RATES],
    ("failures", "observed"): [("gpus", "over"), ("gpu_time",)],
    ("job",): [("duration",), ("work",)],
    ("workload",): [("gpu", "mfu"), ("peak_tflops", "mfu"), ("tflops",)],
}


def keys() -> Iterator[KeyPath]:
    """Every key of a scenario, with * for a name that the user chooses."""
    return iter(_all_fields())


def field_at(path: KeyPath) -> FieldInfo | None:
    """The schema's field for the key at `path`, if there is such a key."""
    return _all_fields().get(_pattern(path))


def keys_in(section: KeyPath) -> list[str] | None:
    """The keys of `section`, or None where the user chooses the names."""
    if section == _CLASSES:
        return None
    pattern = _pattern(section)
    names = [key[-1] for key in keys() if key[:-1] == pattern]
    if not section:
        names.append("extends")
    return names


def is_unknown(path: KeyPath) -> bool:
    """Whether the last part of `path` is a name that its section cannot have."""
    known = keys_in(path[:-1])
    return known is not None and path[-1] not in known


def unknown_key(path: KeyPath) -> str:
    """What to say of a key that the schema does not have."""
    name = path[-1]
    if re.match(r"\d", name):
        return (
            "is not a key. Inside { } a comma ends the value: "
            "write 16384 or 16_384, or put it in quotes."
        )
    if "." in name:
        return "is not a key. In a file, nest the parts, like cluster: {gpus: 4096}."
    elsewhere = [".".join(key) for key in keys() if key[-1] == name]
    siblings = keys_in(path[:-1])
    if elsewhere:
        misspelt = get_close_matches(name, siblings or [], n=1, cutoff=0.85)
        return f"is not a key here. Did you mean {' or '.join(misspelt + elsewhere)}?"
    if siblings:
        return f"is not a key. {suggest(name, siblings)}"
    dotted_keys = [".".join(key) for key in keys()]
    return f"is not a key. {suggest('.'.join(path), dotted_keys)}"


def replaced_by(section: KeyPath, names: set[str]) -> set[str]:
    """The keys of `section` that give way when `names` are set in it."""
    options = _CHOICES.get(section, [])
    offered = {name for option in options for name in option}
    replaced: set[str] = set()
    for chosen in names & offered:
        partners = {name for option in options if chosen in option for name in option}
        replaced |= offered - partners
    return replaced


def rivals(dotted_keys: Iterable[str]) -> tuple[str, str] | None:
    """Two of these keys, if any, of which the later would replace the earlier."""
    for earlier, later in combinations(dotted_keys, 2):
        for section in _CHOICES:
            replaced = replaced_by(section, _names_set_in(section, later))
            if replaced & _names_set_in(section, earlier):
                return earlier, later
    return None


def _names_set_in(section: KeyPath, dotted_key: str) -> set[str]:
    """The key of `section` that `dotted_key` is or lies under. It is empty if there is none."""
    path = tuple(dotted_key.split("."))
    depth = len(section)
    if path[:depth] != section:
        return set()
    return set(path[depth : depth + 1])


@cache
def _all_fields() -> dict[KeyPath, FieldInfo]:
    return dict(_fields(Scenario, ()))


def _fields(section: type[BaseModel], path: KeyPath) -> Iterator[tuple[KeyPath, FieldInfo]]:
    for name, field in section.model_fields.items():
        key = (*path, name)
        yield key, field
        if key == _CLASSES:
            key = (*key, _ANY_NAME)
        if inner := _section_of(field.annotation):
            yield from _fields(inner, key)


def _section_of(annotation: Any) -> type[BaseModel] | None:
    """The section that a field of this type holds, if any."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    for argument in get_args(annotation):
        if section := _section_of(argument):
            return section
    return None


def _pattern(path: KeyPath) -> KeyPath:
    """`path` as `keys` spells it."""
    depth = len(_CLASSES)
    if path[:depth] == _CLASSES and len(path) > depth:
        return (*_CLASSES, _ANY_NAME, *path[depth + 1 :])
    return path
