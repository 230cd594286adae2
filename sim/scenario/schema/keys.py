"""Which keys a scenario has, which of them replace each other, and what to say of a wrong one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property
from inspect import isclass
from itertools import combinations
from typing import Any, get_args

from pydantic import TypeAdapter

from sim.base.errors import suggest
from sim.scenario.layer import KeyPath
from sim.scenario.schema.scenario import Scenario
from sim.scenario.schema.sections import Label, Section
from sim.scenario.schema.values import Kind

MTBF_KEYS = ("failures.gpu_mtbf", "failures.job_mtbf")  # to set one replaces the other
RATES = ("gpu_mtbf", "job_mtbf", "observed", "trace")

GPU_MTBF = ("failures", "gpu_mtbf")
CLASSES = ("failures", "classes")  # the one section whose keys the user names
_ANY_NAME = "*"

# The sections that offer a choice. Each option is the keys that go together.
_CHOICES: dict[KeyPath, list[tuple[str, ...]]] = {
    ("failures",): [(rate,) for rate in RATES],
    ("failures", "observed"): [("gpus", "over"), ("gpu_time",)],
    ("job",): [("duration",), ("work",)],
    ("workload",): [("gpu", "mfu"), ("peak_tflops", "mfu"), ("tflops",)],
}


@dataclass(frozen=True)
class Key:
    """What the schema's field says of one key."""

    annotation: Any
    label: Label
    kind: Kind | None  # None for a section

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        """What reads one value of this key alone, and writes it back."""
        return TypeAdapter(self.annotation)


def keys() -> Iterator[KeyPath]:
    """Every key of a scenario, with * for a name that the user chooses."""
    return iter(_all_keys())


def key_at(path: KeyPath | str) -> Key | None:
    """The key at `path`, which may be dotted, if there is one."""
    parts = tuple(path.split(".")) if isinstance(path, str) else path
    return _all_keys().get(_pattern(parts))


def kind_of(path: KeyPath | str) -> Kind | None:
    """What the key at `path` measures. None for a section, and for what is no key."""
    key = key_at(path)
    return key.kind if key else None


def as_numbers(dotted: str, values: Sequence[object]) -> list[int] | None:
    """A key's rates in bytes a second, or its large counts. None for any other key, or a null."""
    key = key_at(dotted)
    if not key or key.kind not in (Kind.RATE, Kind.LARGE_COUNT) or None in values:
        return None
    return [key.adapter.validate_python(value) for value in values]


def keys_in(section: KeyPath) -> list[str] | None:
    """The keys of `section`, or None where the user chooses the names."""
    if section == CLASSES:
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
def _all_keys() -> dict[KeyPath, Key]:
    return dict(_keys_of(Scenario, ()))


def _keys_of(section: type[Section], above: KeyPath) -> Iterator[tuple[KeyPath, Key]]:
    for name, field in section.model_fields.items():
        path = (*above, name)
        annotation = field.rebuild_annotation()
        parts = list(_parts_of(annotation))
        [label] = [part for part in parts if isinstance(part, Label)]
        kind = next((part for part in parts if isinstance(part, Kind)), None)
        yield path, Key(annotation, label, kind)
        for part in parts:
            if isclass(part) and not get_args(part) and issubclass(part, Section):
                yield from _keys_of(part, (*path, _ANY_NAME) if path == CLASSES else path)


def _parts_of(annotation: Any) -> Iterator[Any]:
    """A type, and each type and mark within it."""
    yield annotation
    for argument in get_args(annotation):
        yield from _parts_of(argument)


def _pattern(path: KeyPath) -> KeyPath:
    """`path` as `keys` spells it."""
    depth = len(CLASSES)
    if path[:depth] == CLASSES and len(path) > depth:
        return (*CLASSES, _ANY_NAME, *path[depth + 1 :])
    return path
