"""Errors and warnings carry their facts, and each front end words them.

The same sentence names `--nodes` in a terminal and `nodes=` in Python, and a form calls a key by
its label. So a message keeps such mentions apart from its other words:

    Message("needs the fleet's size. Give ", argument("--nodes"), ".")

Join messages with `Message`, and never in an f-string, which would keep only Python's wording.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

_PLURAL_IN_PYTHON = ("--column", "--lever", "--project")


class Mention(NamedTuple):
    """Something that the user can give, as each front end spells it."""

    command: str
    python: str
    key: str | None = None  # if it is a scenario's key


class Message(str):
    """Words for the user. As a string it is worded for Python.

    Attributes:
        words: Its text and its mentions, in order.
        key: The scenario key that it is about, or None.
        place: The design or the file that it is about, or None.
    """

    words: tuple[str | Mention, ...]
    key: str | None
    place: str | None

    def __new__(
        cls, *words: str | Mention, key: str | None = None, place: str | None = None
    ) -> Self:
        """A message among `words` gives its own words, without its key and its place."""
        flat = tuple(part for word in words for part in getattr(word, "words", [word]))
        message = super().__new__(cls, PYTHON.sentence(flat, key, place))
        message.words = flat
        message.key = key
        message.place = place
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str | Mention, ...], dict[str, str | None]]:
        return self.words, {"key": self.key, "place": self.place}

    def at(self, place: str) -> "Message":
        """The same message, said of `place`."""
        return Message(self, key=self.key, place=place)


@dataclass(frozen=True)
class Voice:
    """How one front end spells a mention, and the key that a message is about."""

    mention: Callable[[Mention], str]
    subject: Callable[[str], str] = str

    def sentence(self, words: tuple[str | Mention, ...], key: str | None, place: str | None) -> str:
        """The place, the key and the words, parted by colons."""
        text = "".join(self.mention(word) if isinstance(word, Mention) else word for word in words)
        return ": ".join(filter(None, (place, key and self.subject(key), text)))

    def say(self, text: str) -> str:
        """A message in this voice. Any other text stays as it is."""
        if isinstance(text, Message):
            return self.sentence(text.words, text.key, text.place)
        return text


COMMAND_LINE = Voice(lambda mention: mention.command)
PYTHON = Voice(lambda mention: mention.python)


def either(with_flags: str, for_python: str) -> Message:
    """Something that is written one way in a command, and another in Python."""
    return Message(Mention(with_flags, for_python))


def _argument_name(flag: str) -> str:
    name = flag.removeprefix("--").replace("-", "_")
    return f"{name}s" if flag in _PLURAL_IN_PYTHON else name


def argument(flag: str) -> Message:
    """A flag in a sentence: `--gpus-per-node`, or `gpus_per_node=` in Python."""
    return either(flag, f"{_argument_name(flag)}=")


def given_as(flag: str, entry: str | None = None) -> Message:
    """A flag as the place of an error: `--lever quick`, or `levers['quick']` in Python."""
    if entry is None:
        return either(flag, _argument_name(flag))
    return either(f"{flag} {entry}", f"{_argument_name(flag)}[{entry!r}]")


def scenario_key(key: str) -> Message:
    """A dotted key in a sentence, which a form calls by its label."""
    return Message(Mention(key, key, key))


def naming_keys(template: str, key: str | None = None) -> Message:
    """The message of a sentence of ours, in which each `dotted.key` in backquotes is a mention.

    No text of the user's belongs in `template`.
    """
    pieces = enumerate(template.split("`"))
    return Message(*(scenario_key(text) if index % 2 else text for index, text in pieces), key=key)


def keys_named(text: str) -> set[str]:
    """The scenario keys that a message mentions."""
    return {word.key for word in Message(text).words if isinstance(word, Mention) and word.key}
