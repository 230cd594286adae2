"""The one error that bad input raises, and the helpers that word it."""

import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

from sim.base.messages import PYTHON, Message, Voice

Parsed = TypeVar("Parsed")

_LONGEST_QUOTE = 60
_LONGEST_NAME = 100  # matching takes quadratic time, so a longer name is cut


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the mend.

    Attributes:
        problem: The cause and the mend, without the place.
        source: The file or the flag that held the input, or None.
        line: The line in that file, counted from 1, or None.
        key: The scenario key or the column, or None.
    """

    def __init__(
        self,
        problem: str,
        source: str | None = None,
        line: int | None = None,
        key: str | None = None,
    ):
        super().__init__(problem, source, line, key)
        self.problem = problem
        self.source = source
        self.line = line
        self.key = key

    def __str__(self) -> str:
        return self.worded(PYTHON)

    def worded(self, voice: Voice) -> str:
        """The whole message, as one front end says it."""
        place = self.source and voice.say(self.source)
        if place and self.line:
            place = f"{place}:{self.line}"
        return voice.say(Message(self.problem, key=self.key, place=place))


class MissingKeyError(InputError):
    """The scenario's `key` is required, and was left out."""


def problem_of(error: ValueError) -> str:
    """What a parser said, with its mentions if it has any."""
    return next((said for said in error.args if isinstance(said, Message)), str(error))


def read(parse: Callable[[Any], Parsed], value: object, name: str) -> Parsed:
    """Return `parse(value)`, or raise an InputError that names the flag or argument `name`."""
    try:
        return parse(value)
    except ValueError as error:
        raise InputError(problem_of(error), name) from None


def check_is_a_dict(value: object, name: str, example: str) -> None:
    """Raise an InputError that names the argument `name`, unless `value` is a mapping."""
    if not isinstance(value, Mapping):
        raise InputError(f"takes a dict. Write it like {example}.", name)


def how_to_install(extra: str) -> str:
    """The mend for a missing extra. Its line works in any folder, as the project is installed."""
    line = shlex.join([sys.executable, "-m", "pip", "install", f"goodput-sim[{extra}]"])
    return f"Install the extra '{extra}': {line}"


def quote(value: object, longest: int = _LONGEST_QUOTE) -> str:
    """A user's value for a message: quoted, short, and with control characters escaped."""
    text = str(value)
    if len(text) > longest:
        text = text[: longest - 3] + "..."
    return repr(text)


def suggest(name: str, known: Iterable[str]) -> str:
    """The mend for a misspelt name: the nearest known one, or else all of them."""
    names = list(known)
    nearest = get_close_matches(name.lower()[:_LONGEST_NAME], names, n=1)
    if nearest:
        return f"Did you mean {nearest[0]}?"
    return f"Choose from {', '.join(names)}."
