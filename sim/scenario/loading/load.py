"""From a name, a file or a dict, through `extends` and overrides, to a checked scenario."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sim.base.errors import InputError, MissingKeyError, quote, suggest
from sim.base.files import read_text
from sim.base.messages import Message, naming_keys
from sim.scenario.checks import job as checks
from sim.scenario.layer import History, KeyPath, Layer
from sim.scenario.loading import python_values, ranges, shared_trace, yaml_text
from sim.scenario.loading.layers import blame, merge, resolve
from sim.scenario.schema.keys import keys_in, unknown_key
from sim.scenario.schema.presets import preset_named
from sim.scenario.schema.scenario import Scenario
from sim.scenario.schema.values import problem_in

Loadable = str | os.PathLike[str] | Mapping[str, Any] | Scenario

_IN_WHEEL = Path(__file__).parents[1] / "shipped"
_IN_CHECKOUT = Path(__file__).parents[3] / "scenarios"
SHIPPED = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_CHECKOUT
MAX_EXTENDS = 20

_LONGEST_FILE_NAME = 255
_MOST_FILES_SUGGESTED = 20
_UNNAMED = "scenario"


def load(source: Loadable, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read a scenario and check it.

    Args:
        source: A shipped name like "16k_async", the path of a YAML file or of a result.json, a
            dict laid out like such a file, or another scenario.
        overrides: Dotted keys with values written as in a file, like {"checkpoint.stall": "30s"}.
            None removes a key. Here and in a dict, a time may also be a `timedelta`, or a number
            of seconds under the key with `_s` added, like {"checkpoint.stall_s": 30}.

    Returns:
        A frozen scenario, with its times in seconds.

    Raises:
        InputError: The source cannot be found or read, a key is unknown or missing, a value is
            bad, or two settings contradict each other. The message names the place and the mend.
    """
    if isinstance(source, Mapping):
        source = python_values.settings(source)
    elif not isinstance(source, str | os.PathLike | Scenario):
        mend = 'Give a name like "16k_async", a path, a dict, or a result\'s .scenario.'
        raise InputError(f"a value of type {type(source).__name__} is not a scenario. {mend}")
    settings = python_values.settings({} if overrides is None else overrides)
    return load_layers(source, [override(key, value) for key, value in settings.items()])


def loaded(source: Loadable) -> Scenario:
    """`source` itself if it is a scenario, and else the scenario that `load` makes of it."""
    return source if isinstance(source, Scenario) else load(source)


def renamed(scenario: Scenario, name: str) -> Scenario:
    """The same scenario under another name."""
    copy = scenario.model_copy()
    copy._name = name
    return copy


def load_layers(source: Loadable, overrides: list[Layer], check_ends: bool = True) -> Scenario:
    """Like `load`, with overrides that know where they came from."""
    if isinstance(source, Scenario):
        written = source.to_dict()
        if "gpus_per_node" not in source.cluster.model_fields_set:  # racks take no default for it
            del written["cluster"]["gpus_per_node"]
        scenario = build([Layer(written, source.name), *overrides], source.name, check_ends)
        scenario._files = source._files
        scenario._history = History((*source.history.layers, *overrides))
        return scenario
    if isinstance(source, Mapping):
        return build([Layer(dict(source)), *overrides], _UNNAMED)
    path = _find(os.fspath(source), Path())
    name = path.stem
    if not name.strip("."):  # The name becomes a report's folder, which ".." cannot be.
        name = _UNNAMED
    return build([_file_layer(path), *overrides], name)


def build(layers: list[Layer], name: str, check_ends: bool = True) -> Scenario:
    """Merge `layers`, with whatever the first one extends, and check the outcome.

    Without `check_ends`, only the middle of each range is checked.
    """
    files, overrides = _with_parents(layers[0]), layers[1:]
    layers = files + overrides
    settings = merge(files, overrides)
    found = tuple(ranges.take_middles(settings, layers))
    try:
        scenario = resolve(settings)
    except ValidationError as error:
        detail = _root_cause(error.errors())
        path = tuple(str(part) for part in detail["loc"])
        kind = MissingKeyError if detail["type"] == "missing" else InputError
        raise blame(layers, path, _explain(detail, path), kind) from None
    for problem in checks.errors(scenario):
        raise blame(layers, tuple(str(problem.key).split(".")), Message(problem))
    scenario._ranges = found
    scenario._preset = preset_named(settings["failures"].get("gpu_mtbf"))
    if check_ends:
        ranges.check_ends(scenario, layers)
    scenario._name = name
    scenario._history = History(tuple(layers))
    scenario._files = tuple(layer.file for layer in layers if layer.file)
    return scenario


def shipped_names() -> list[str]:
    """The shipped scenarios, smallest job first, and then those named after a model."""
    names = [path.stem for path in SHIPPED.glob("*.yaml")]
    return sorted(names, key=lambda name: (not name[0].isdigit(), name.find("k_"), name))


def text_layer(text: str, source: str, file: Path | None = None) -> Layer:
    """The layer that YAML or JSON `text` holds. Of a result.json, that is its scenario."""
    data, lines = yaml_text.parse(text, source)
    if not isinstance(data, dict):
        problem = "is not a scenario. Write keys and values, like cluster: {gpus: 4096}."
        raise InputError(problem, source, line=1)
    is_result = isinstance(data.get("scenario"), dict) and "cluster" not in data
    if is_result:
        if file:
            shared_trace.locate(data, file.parent)
        data = data["scenario"]
        lines = {path[1:]: line for path, line in lines.items() if path[0] == "scenario"}
    return Layer(data, source, lines, file, text)


def override(key: str, value: Any, source: str | None = None) -> Layer:
    """The layer that sets the dotted `key`."""
    if key == "extends":
        raise InputError("cannot be overridden. Name that scenario instead.", source, key=key)
    for part in reversed(key.split(".")):
        value = {part: value}
    return Layer(value, source)


def parse_setting(text: str, flag: str, example: str = "cluster.gpus=4096") -> tuple[str, Any]:
    """The key and the value of `key.path=value`, with the value written as in YAML."""
    key, equals, written = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"{quote(text)} is not key=value. Write it like {example}.", flag)
    try:
        value, _ = yaml_text.parse(written, flag)
    except InputError as error:
        raise InputError(error.problem, flag, key=key) from None
    return key.strip(), value


def _file_layer(path: Path) -> Layer:
    return text_layer(read_text(path, limit_mb=1), str(path), path.resolve())


def _find(name: str, folder: Path) -> Path:
    """The shipped scenario called `name`, or else the file, whose ending may be left out."""
    if name in shipped_names():
        return SHIPPED / f"{name}.yaml"
    path = folder / os.path.expanduser(name)
    for candidate in (f"{path}", f"{path}.yaml", f"{path}.yml"):
        if os.path.exists(candidate) and not os.path.isdir(candidate):
            return Path(candidate)
    known = shipped_names()
    if len(name) < _LONGEST_FILE_NAME:
        nearby = [str(Path(name).parent / file.name) for file in path.parent.glob("*.y*ml")]
        known += nearby[:_MOST_FILES_SUGGESTED]
    raise InputError(f"{quote(name)} is no shipped scenario and no file. {suggest(name, known)}")


def _with_parents(layer: Layer) -> list[Layer]:
    """`layer` and those that it extends, the most basic first."""
    chain = [layer]
    while chain[0].data.get("extends") is not None:
        child = chain[0]
        try:
            path = _parent_file(chain)
        except InputError as error:
            line = child.lines.get(("extends",))
            raise InputError(error.problem, child.source, line, "extends") from None
        chain.insert(0, _file_layer(path))
    return chain


def _parent_file(chain: list[Layer]) -> Path:
    """The file that the first layer of `chain` extends."""
    child = chain[0]
    name = child.data["extends"]
    if not isinstance(name, str):
        raise InputError("takes one shipped name or path. Write it like extends: 16k_async.")
    path = _find(name, child.folder)
    is_cycle = path.resolve() in [layer.file for layer in chain]
    if is_cycle or len(chain) > MAX_EXTENDS:
        raise InputError(
            f"{quote(name)} makes a cycle, or a chain of over {MAX_EXTENDS} files. Remove a link."
        )
    return path


def _root_cause(details: list[ErrorDetails]) -> ErrorDetails:
    """A newer format explains unknown keys, and a misspelt key explains a missing one."""
    wrong_format = [detail for detail in details if detail["loc"] == ("format",)]
    unknown_keys = [detail for detail in details if detail["type"] == "extra_forbidden"]
    return (wrong_format or unknown_keys or details)[0]


def _explain(detail: ErrorDetails, path: KeyPath) -> str:
    """One of Pydantic's errors, as a cause and a mend."""
    if detail["type"] == "extra_forbidden":
        return unknown_key(path)
    if detail["type"] == "missing" and path == ("checkpoint", "stall"):
        return naming_keys(
            "is required. Add it, or `workload.parameters` and `storage.write` to derive it from."
        )
    if detail["type"] == "missing":
        return "is required. Add it."
    if detail["type"] in ("model_type", "dict_type"):
        names = keys_in(path) or ["a name for each class"]
        return f"is a section, not a value. Give its keys: {', '.join(names)}."
    return problem_in(detail)
