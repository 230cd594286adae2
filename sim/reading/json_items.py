"""The items of a large JSON list, one at a time.

A month of `sacct --json` is gigabytes, too much to parse whole.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from sim.base.errors import InputError
from sim.reading.source import Source

Item = tuple[int, Any]  # the line on which a value starts, and the value
MAX_ITEM = 64 * 10**6  # characters; a job with 10,000 steps takes about 30 million
MAX_IDLE_MARKS = 100_000  # brackets, commas and colons with no item among them
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


def items(source: Source) -> Iterator[Item]:
    """Each item of the top-level list, or of an object's `jobs`. Any other object is one item.

    Several documents may follow each other. Raises InputError where the JSON is not valid.
    """
    cursor = _Cursor(source)
    while opener := cursor.peek():
        if opener == "[":
            yield from _list_items(cursor)
        else:
            yield from _object_items(cursor)


def _list_items(cursor: "_Cursor") -> Iterator[Item]:
    for _ in cursor.members("[", "]"):
        yield cursor.line, cursor.value()
        cursor.idle_marks = 0


def _object_items(cursor: "_Cursor") -> Iterator[Item]:
    line = cursor.line
    members = {}
    has_jobs = False
    for _ in cursor.members("{", "}"):
        key = str(cursor.value())
        cursor.take(":")
        if key == "jobs":
            has_jobs = True
            yield from _list_items(cursor)
        else:
            members[key] = cursor.value()
    if not has_jobs:
        yield line, members
        cursor.idle_marks = 0


class _Cursor:
    """A place in a stream of JSON. It holds only the text that it is reading."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.chunks = source.chunks()
        self.text = ""
        self.position = 0
        self.line = 1
        self.idle_marks = 0  # since the last item

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        skipped = 0
        while True:
            spaces = _SPACE.match(self.text, self.position)
            if spaces:
                skipped += spaces.end() - self.position
                self._move_to(spaces.end())
            if skipped > MAX_ITEM:
                raise self.source.error(f"has over {MAX_ITEM // 10**6} MB of blanks. Remove them.")
            if self.position < len(self.text) or not self._read_more():
                return self.text[self.position : self.position + 1]

    def take(self, expected: str) -> str:
        """Pass the next character, which must be one of `expected`, and return it."""
        found = self.peek()
        if not found:
            raise self._invalid("it is cut off", self.line)
        if found not in expected:
            raise self._invalid(f"expected {' or '.join(expected)}", self.line)
        self.idle_marks += 1
        if self.idle_marks > MAX_IDLE_MARKS:
            problem = f"has over {MAX_IDLE_MARKS:,} marks of JSON with no job or event among them."
            raise self.source.error(f"{problem} Check the file.", self.line)
        self.position += 1
        return found

    def value(self) -> Any:
        """Pass the next value, and return it."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.position)
            except RecursionError:
                problem = "nests hundreds of levels deep, as no export does. Check the file."
                raise self.source.error(problem, self.line) from None
            except json.JSONDecodeError as error:
                self._read_more_or_refuse(error.msg, error.pos)
            except ValueError:
                self._read_more_or_refuse("a number is too long", self.position)
            else:
                # A number at the very end may go on in the next chunk.
                if end < len(self.text) or not self._read_more():
                    self._move_to(end)
                    return value

    def members(self, opener: str, closer: str) -> Iterator[None]:
        """Stop before each member of a list or an object, for the caller to read it."""
        self.take(opener)
        if self.peek() == closer:
            self.take(closer)
            return
        while True:
            self.peek()
            yield
            if self.take("," + closer) == closer:
                return

    def _line_at(self, position: int) -> int:
        return self.line + self.text.count("\n", self.position, position)

    def _move_to(self, position: int) -> None:
        self.line = self._line_at(position)
        self.position = position

    def _read_more(self) -> bool:
        """At least double what is held, so that retrying a long value stays linear.

        Returns whether there was any more.
        """
        held = self.text[self.position :]
        more = []
        added = 0
        for chunk in self.chunks:
            more.append(chunk)
            added += len(chunk)
            if added > len(held):
                break
        if added:
            self.text = "".join([held, *more])
            self.position = 0
        return added > 0

    def _read_more_or_refuse(self, cause: str, position: int) -> None:
        """A value that does not parse at `position` may only lack its end."""
        line = self._line_at(position)
        if len(self.text) - self.position > MAX_ITEM:
            problem = f"has a broken value, or one over {MAX_ITEM // 10**6} MB. Export it again."
            raise self.source.error(problem, line) from None
        if not self._read_more():
            raise self._invalid(cause, line) from None

    def _invalid(self, cause: str, line: int) -> InputError:
        return self.source.error(f"is not valid JSON ({cause}). Export it again.", line)
