"""Where each of a scenario's values came from, and what its file's comments say of it.

Reports are forwarded, so of a user's comments only the lines that start with `source:` are read.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ruamel.yaml import YAML, events

from sim.scenario.layer import KeyPath, Layer
from sim.scenario.loading.layers import merge
from sim.scenario.loading.load import SHIPPED
from sim.scenario.loading.yaml_text import with_plain_spaces
from sim.scenario.schema.keys import keys

_SOURCE = re.compile(r"source\s*:\s*(.*)", re.I)


class Origin(NamedTuple):
    """The last layer that set a key, and the comment on the key there, which may be empty."""

    layer: Layer
    comment: str


def origins(layers: Sequence[Layer], paths: Iterable[KeyPath]) -> dict[KeyPath, Origin]:
    """The origin of each of `paths` that `layers` give a value. The others have their default."""
    merged = Layer(merge([], layers))
    latest_first = [(layer, _Comments(layer)) for layer in reversed(layers)]
    found = {}
    for path in paths:
        if merged.depth(path) < len(path):
            continue
        for layer, comments in latest_first:
            if layer.depth(path) == len(path):
                found[path] = Origin(layer, comments.on(path))
                break
    return found


class _Line(NamedTuple):
    indent: int
    has_yaml: bool
    comment: str


class _Comments:
    """The comments of one layer's text."""

    def __init__(self, layer: Layer) -> None:
        self._line_of = layer.lines
        self._lines = _lines(with_plain_spaces(layer.text))
        self._is_shipped = bool(layer.file and layer.file.parent == SHIPPED.resolve())

    def on(self, path: KeyPath) -> str:
        """The comment above and beside the key, or else that of the nearest section around it."""
        for depth in range(len(path), 0, -1):
            number = self._line_of.get(path[:depth])
            if not number or number > len(self._lines):
                continue
            parts = [*self._above(number - 1), self._lines[number - 1].comment]
            if comment := " ".join(self._public(parts)).strip():
                return comment
        return ""

    def _public(self, comments: list[str]) -> list[str]:
        if self._is_shipped:
            return comments
        return [found[1] for found in map(_SOURCE.match, comments) if found]

    def _above(self, index: int) -> list[str]:
        """The comment lines just above a line, back to any setting that is commented out.

        Those that open the file speak of the whole file, and so of no one key.
        """
        found: list[str] = []
        for line in reversed(self._lines[:index]):
            is_apart = line.has_yaml or not line.comment or line.indent != self._lines[index].indent
            if is_apart or _is_a_setting(line.comment):
                return found
            found.insert(0, line.comment)
        return []


def _is_a_setting(comment: str) -> bool:
    name, colon, _ = comment.partition(":")
    return bool(colon) and any(name == key[-1] for key in keys())


def _lines(text: str) -> list[_Line]:
    """Each line of `text`. The parser finds the values, so that a # within one is no comment."""
    masked = list(text)
    for event in YAML(typ="safe", pure=True).parse(text):
        if isinstance(event, events.ScalarEvent):
            span = slice(event.start_mark.index, event.end_mark.index)
            masked[span] = re.sub(r"[^\r\n]", "x", text[span])
    lines = []
    for line in re.split(r"\r\n?|\n", "".join(masked)):
        yaml, _, comment = line.partition("#")
        indent = len(line) - len(line.lstrip())
        lines.append(_Line(indent, bool(yaml.strip()), comment.lstrip("#").strip()))
    return lines
