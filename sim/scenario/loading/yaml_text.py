"""YAML as plain nested dicts of text, with the line of every key.

Scalars stay text, so YAML's own guesses (dates, octal, booleans) never apply: the schema's parsers
decide.
"""

import io
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from sim.base.errors import InputError
from sim.scenario.layer import KeyPath

MAX_VALUES = 5000
MAX_DEPTH = 10

_HARMLESS_TAGS = (":str", ":int", ":float", ":map")
_NULLS = ("~", "null", "Null", "NULL")
_MERGE_KEY = "<<"


def parse(text: str, source: str) -> tuple[Any, dict[KeyPath, int]]:
    """The value that `text` holds, and the line of each key in it. An error names `source`."""
    reader = _Reader(with_plain_spaces(text), source)
    try:
        return reader.document(), reader.lines
    except (YAMLError, AssertionError) as error:  # ruamel asserts on an unknown %YAML version
        raise _syntax_error(error, text, source) from None


def dump(data: dict[str, Any]) -> str:
    """`data` as the text of a YAML file."""
    writer = YAML(pure=True)
    writer.width = 120
    text = io.StringIO()
    writer.dump(data, text)
    return text.getvalue()


def with_plain_spaces(text: str) -> str:
    """Text pasted from a web page has no-break spaces in its indents and after its colons."""
    return re.sub(r"(?m)(^|:)[ \xa0]+", lambda spaces: spaces[0].replace("\xa0", " "), text)


def _syntax_error(error: Exception, text: str, source: str) -> InputError:
    if mark := getattr(error, "problem_mark", None):
        lines_before = mark.line
    else:
        lines_before = text.count("\n", 0, getattr(error, "position", 0))
    cause = getattr(error, "problem", None) or str(error).splitlines()[0]
    mend = (
        "Indent with spaces, put a space after each colon, close each bracket, "
        "and quote text that holds ': '."
    )
    return InputError(f"is not valid YAML ({cause}). {mend}", source, lines_before + 1)


def _scalar(event: events.ScalarEvent) -> Any:
    """Nothing after a key is an empty section. Only a written null removes an inherited value."""
    is_quoted = bool(event.style)
    if is_quoted:
        return event.value
    if event.value == "":
        return {}
    if event.value in _NULLS:
        return None
    return event.value


class _Anchored(NamedTuple):
    value: Any
    size: int  # the count of values in it


class _Reader:
    """Builds values from parser events.

    An alias counts at its full size, which stops an alias bomb early.
    """

    def __init__(self, text: str, source: str) -> None:
        self.lines: dict[KeyPath, int] = {}
        self._events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self._source = source
        self._anchors: dict[str, _Anchored] = {}
        self._size = 0

    def document(self) -> Any:
        """The value of the one document that is not empty."""
        found: Any = {}
        for event in self._events:
            if not isinstance(event, events.NodeEvent):
                continue
            value = self._value(event, (), depth=0)
            if value == {}:
                continue
            if found != {}:
                problem = "a second YAML document starts here. Keep one scenario a file."
                raise self._error(problem, event, ())
            found = value
        return found

    def _value(self, event: Any, path: KeyPath, depth: int) -> Any:
        """The value that starts with `event`."""
        if isinstance(event, events.AliasEvent):
            return self._alias(event, path, depth)
        size_before = self._size
        self._count(1, event, path, depth)
        if event.tag and not str(event.tag).endswith(_HARMLESS_TAGS):
            problem = "YAML tags are not read. Remove the word that starts with '!'."
            raise self._error(problem, event, path)
        if isinstance(event, events.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, events.SequenceStartEvent):
            value = [self._value(item, path, depth + 1) for item in self._children()]
        else:
            value = self._mapping(path, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(value, self._size - size_before)
        return value

    def _alias(self, event: Any, path: KeyPath, depth: int) -> Any:
        if event.anchor not in self._anchors:
            problem = f"*{event.anchor} is not defined above. Write the value out."
            raise self._error(problem, event, path)
        anchored = self._anchors[event.anchor]
        self._count(anchored.size, event, path, depth)
        return anchored.value

    def _mapping(self, path: KeyPath, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        has_merge_key = False
        for event in self._children():
            if not isinstance(event, events.ScalarEvent):
                raise self._error("a key must be a plain word. Write key: value.", event, path)
            name = event.value
            key = (*path, name)
            if name in mapping:
                problem = f"is given twice, first on line {self.lines[key]}. Keep one."
                raise self._error(problem, event, key)
            if name == _MERGE_KEY and not event.style:
                has_merge_key = True
            self.lines[key] = event.start_mark.line + 1
            mapping[name] = self._value(next(self._events), key, depth)
        if has_merge_key and isinstance(mapping[_MERGE_KEY], dict):
            inherited: dict[str, Any] = mapping.pop(_MERGE_KEY)
            return inherited | mapping
        return mapping

    def _children(self) -> Iterator[Any]:
        """The event that starts each item of the open list, or each key of the open mapping."""
        for event in self._events:
            if isinstance(event, events.CollectionEndEvent):
                return
            yield event

    def _count(self, size: int, event: Any, path: KeyPath, depth: int) -> None:
        """Count `size` more values, and refuse a text that has grown past the limits."""
        self._size += size
        if self._size > MAX_VALUES or depth > MAX_DEPTH:
            limits = f"over {MAX_VALUES:,} values, aliases included, or {MAX_DEPTH} levels"
            problem = f"is too large for a scenario ({limits}). Write the values out plainly."
            raise self._error(problem, event, path[:1])

    def _error(self, problem: str, event: Any, path: KeyPath) -> InputError:
        line = event.start_mark.line + 1
        return InputError(problem, self._source, line, ".".join(path) or None)
