"""Messages are written for the command line. For a caller in Python, flags become arguments.

A public function is marked `@names_arguments`, which rewords its errors and its warnings. So a
message simply names a flag. `either` is for the few whose two forms differ in more than that.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import wraps
from pathlib import PurePath
from typing import Any, Literal, ParamSpec, TypeVar

from sim.base.errors import InputError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Caller = Literal["command line", "python"]

# Any other flag in a message is Slurm's or a framework's.
_SAME_NAME = (
    "deadline failure-states fields gpu gpu-mtbf gpus gpus-per-node interval max-lost-work "
    "max-stall mfu nodes over parameters pattern restart-cost run stall start storage-write "
    "tflops time-unit tokens vary"
)
_NAMES = {f"--{flag}": flag.replace("-", "_") for flag in _SAME_NAME.split()}
_NAMES |= {f"--{flag}": f"{flag}s" for flag in ("column", "lever", "project")}

# What stands for each form of a flag in a sentence. The first that matches is used.
_FORMS = {
    r"--force": "force=True",
    r"fit --write": '{"failures.gpu_mtbf_s": sim.fit(file).gpu_mtbf_s}',
    r"--set ([\w.]+)=(\w+)": r'sim.load(scenario, {"\1": "\2"})',
    r"--vary ([\w.]+)=(\S*\w)": r'vary={"\1": "\2"}',
    r"--column (\w+)=NAME --column (\w+)=NAME": r'columns={"\1": NAME, "\2": NAME}',
    r"--column (\w+)=NAME": r'columns={"\1": NAME}',
    r"--failure-states ([A-Z_,]*[A-Z])": r'failure_states="\1"',
    r"--pattern ('[^']*')": r"pattern=r\1",
    **{flag: f"{name}=" for flag, name in _NAMES.items()},
}
_ANY_FORM = rf"(?<!\S)(?P<flag>{'|'.join(_FORMS)})(?![\w-])"
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_BARE_TIME = re.compile(r"has no unit\. Which one\? Write \S+s, \S+m or \S+h\.$")

_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


@contextmanager
def called_from(caller: Caller) -> Iterator[None]:
    """Say whom the messages in this block are for."""
    token = _caller.set(caller)
    try:
        yield
    finally:
        _caller.reset(token)


def on_command_line() -> bool:
    """Whether a command is running."""
    return _caller.get() == "command line"


def either(with_flags: str, for_python: str) -> str:
    """The wording that suits the caller."""
    return for_python if _caller.get() == "python" else with_flags


def column_choice(role: str, name: str) -> str:
    """How to give the column called `name` a role. No pattern could tell where a name ends."""
    return either(f"--column {role}={name}", f"columns={json.dumps({role: name})}")


def in_python(text: str, own: Collection[str] = ()) -> str:
    """`text` with arguments for our flags. What is in quotes stays, as do `own` texts."""

    def reworded(found: re.Match[str]) -> str:
        for form, argument in _FORMS.items() if found["flag"] else ():
            if parts := re.fullmatch(form, found["flag"]):
                return parts.expand(argument)
        return found[0]

    if "--" not in text:
        return text
    kept = map(re.escape, sorted(own, key=len, reverse=True))
    return re.sub("|".join([*kept, _QUOTED, _ANY_FORM]), reworded, text)


def _own_texts(value: object) -> Iterator[str]:
    """The texts, paths and names in an argument that could be taken for one of our flags."""
    if isinstance(value, str | os.PathLike):
        yield from (text for text in (str(value), PurePath(value).stem) if "--" in text)
    elif isinstance(value, Mapping):
        yield from _own_texts(list(value.items()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _own_texts(item)
    elif isinstance(name := getattr(value, "name", None), str):  # of a scenario
        yield from _own_texts(name)


def _reword_error(error: InputError, own: Collection[str]) -> None:
    error.problem = in_python(error.problem, own)
    flag, _, entry = (error.source or "").partition(" ")
    if flag in _NAMES and error.source not in own:
        error.source = _NAMES[flag] + (f"[{entry!r}]" if entry else "")
    name = (error.key or error.source or "start").rpartition(".")[2]
    if _BARE_TIME.search(error.problem) and not error.line and name != "start":
        error.problem += f" Or give seconds, and add _s to the name: {name}_s."
    error.args = (error.problem, error.source, error.line, error.key)


def _reworded(record: Any, own: Collection[str]) -> Any:
    """A result with its warnings reworded, and those of a sweep's points."""
    changes: dict[str, Any] = {}
    if warnings := getattr(record, "warnings", None):
        changes["warnings"] = [in_python(warning, own) for warning in warnings]
    if reason := getattr(record, "reason", None):
        changes["reason"] = in_python(reason, own)
    for name in ("points", "missing"):
        if parts := getattr(record, name, None):
            changes[name] = [_reworded(part, own) for part in parts]
    return replace(record, **changes) if changes else record


def names_arguments(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a public function's errors and warnings name arguments, unless a command calls it."""

    @wraps(function)
    def for_python(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        if _caller.get():
            return function(*arguments, **named)
        own = set(_own_texts([arguments, named]))
        try:
            with called_from("python"):
                result: Result = _reworded(function(*arguments, **named), own)
        except InputError as error:
            _reword_error(error, own)
            raise
        return result

    return for_python
