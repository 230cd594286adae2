"""How a result keeps its bulk out of sight: fields that are in no JSON, and a short repr."""

from dataclasses import fields
from typing import Any

INTERNAL = {"json": False}  # as a dataclass field's metadata: only reports use it, and it is no API

_LONGEST_TEXT = 70


def brief_repr(record: Any) -> str:
    """A `__repr__` for a large dataclass: its numbers and short values, and the other names."""
    shown, others = [], []
    for field in fields(record):
        value = getattr(record, field.name)
        if field.metadata == INTERNAL or value is None:
            continue
        if isinstance(value, float):
            shown.append(f"{field.name}={value:.6g}")
        elif isinstance(value, int | str | dict) and len(repr(value)) <= _LONGEST_TEXT:
            shown.append(f"{field.name}={value!r}")
        else:
            others.append(field.name)
    rest = f"; also {', '.join(others)}" if others else ""
    return f"<{type(record).__name__} {', '.join(shown)}{rest}>"
