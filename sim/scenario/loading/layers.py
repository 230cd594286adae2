"""A layer is one source of settings, a file or an override. Later layers go over earlier ones."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sim.base.errors import InputError
from sim.scenario.loading.yaml_text import KeyPath
from sim.scenario.schema.keys import is_unknown, replaced_by
from sim.scenario.schema.values import steps_in
from sim.scenario.schema.workload import sources


@dataclass(frozen=True)
class Layer:
    """Nested settings, with the place that they came from."""

    data: dict[str, Any]
    source: str | None = None  # the file or the flag, as an error names it
    lines: dict[KeyPath, int] = field(default_factory=dict)
    file: Path | None = None
    text: str = ""  # the YAML that it was read from, for its comments

    @property
    def folder(self) -> Path:
        """The folder that this layer's paths start from."""
        if self.file:
            return self.file.parent
        return Path()

    def depth(self, path: KeyPath) -> int:
        """How many of the leading parts of `path` this layer sets."""
        section: Any = self.data
        for count, part in enumerate(path):
            if not isinstance(section, dict) or part not in section:
                return count
            section = section[part]
        return len(path)


def merge(files: Sequence[Layer], overrides: Sequence[Layer] = ()) -> dict[str, Any]:
    """The settings that are left when each layer has gone over those before it.

    Against derived keys the overrides count as one layer, so that their order does not matter.
    """
    # The required sections start empty, so that an error names the missing key within them.
    settings: dict[str, Any] = {"cluster": {}, "failures": {}, "checkpoint": {}}
    for group in (*([layer] for layer in files), overrides):
        inherited = keys_set_in(settings)
        for layer in group:
            settings = _merge_section(settings, layer.data, (), layer.folder)
        written = {key for layer in group for key in keys_set_in(layer.data)}
        for key in _giving_way(settings, inherited, written):
            section, name = key.split(".")
            del settings[section][name]
    return settings


def keys_set_in(settings: Mapping[str, Any]) -> set[str]:
    """The keys just below the sections, dotted, that `settings` give a value."""
    return {
        f"{section}.{name}"
        for section, values in settings.items()
        if isinstance(values, Mapping)
        for name, value in values.items()
        if value is not None
    }


def _giving_way(settings: dict[str, Any], inherited: set[str], written: set[str]) -> set[str]:
    """The inherited keys in `settings` whose sources the last layer set, added or removed."""
    present = keys_set_in(settings)
    before, after = sources(inherited), sources(present)
    keys = {key for key, needs in after.items() if needs & written or needs != before.get(key)}
    # A duration or a count of steps is no estimate, so only a new amount of work replaces it.
    if "job.work" in after and ("job.work" not in before or "workload.tokens" in written):
        keys.add("job.duration")
    elif "job.work" in present and steps_in(settings["job"]["work"]):
        keys.discard("job.work")
    return keys & (present - written)


def blame(layers: list[Layer], path: KeyPath, problem: str) -> InputError:
    """The error, placed in the last layer that comes nearest to setting `path`.

    A key that no layer comes near is missing from a file, and not from an override.
    """
    nearest = max(layer.depth(path) for layer in layers)
    suspects = [layer for layer in layers if layer.depth(path) == nearest]
    if nearest == 0:
        files = [layer for layer in layers if layer.file or layer.lines]
        suspects = files or suspects
    culprit = suspects[-1]
    return InputError(problem, culprit.source, culprit.lines.get(path[:nearest]), ".".join(path))


def _merge_section(
    earlier: dict[str, Any], later: Mapping[str, Any], section: KeyPath, folder: Path
) -> dict[str, Any]:
    given = {name for name, value in later.items() if value is not None}
    replaced = replaced_by(section, given)
    merged = {name: value for name, value in earlier.items() if name not in replaced}
    for name, value in later.items():
        path = (*section, str(name))
        if _removes(path, value):
            merged.pop(name, None)
        elif isinstance(value, Mapping):
            inherited = merged.get(name)
            if not isinstance(inherited, dict):
                inherited = {}
            merged[name] = _merge_section(inherited, value, path, folder)
        elif path == ("failures", "trace", "file") and isinstance(value, str | Path):
            merged[name] = os.path.abspath(folder / os.path.expanduser(value))
        else:
            merged[name] = value
    return merged


def _removes(path: KeyPath, value: Any) -> bool:
    """Whether this setting leaves its key out of the merged scenario."""
    if value is None:
        return not is_unknown(path)  # A misspelt key stays, for the schema to refuse.
    if path == ("cluster", "spare_nodes"):
        return isinstance(value, str) and value == "unlimited"
    return path == ("extends",)
