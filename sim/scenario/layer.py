"""A layer is one source of settings, a file or an override, as plain data."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

KeyPath = tuple[str, ...]


@dataclass(frozen=True)
class Layer:
    """Nested settings, with the place that they came from."""

    data: dict[str, Any]
    source: str | None = None  # the file's name, or a Message for a flag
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


@dataclass(frozen=True)
class History:
    """The layers, the most basic first. They have no part in whether two scenarios are equal."""

    layers: tuple[Layer, ...] = field(default=(), compare=False)
