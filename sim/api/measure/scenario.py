"""A commented scenario from a measured run."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby

from sim.api.measure.facts import MeasureFacts
from sim.api.measure.settings import Setting
from sim.report.formatting import plural, short

COMMENT_COLUMN = 28
_PREAMBLE = "# Each comment gives a value's origin. One marked FILL IN is assumed: put in your own."


def text(result: MeasureFacts) -> str:
    """The scenario's YAML. The result must have been measured with `gpus`."""
    first, *others = result.files
    description = f"Measured from {short(first, 150)}"
    if others:
        description += f" and {plural(len(others), 'more file')}"
    lines = [
        _PREAMBLE,
        "format: 1",
        f"description: {json.dumps(description, ensure_ascii=False)}",  # JSON's quoting is YAML's
        *_lines(result.settings, depth=0),
    ]
    return "\n".join(lines) + "\n"


def _lines(settings: Sequence[Setting], depth: int) -> Iterator[str]:
    """The settings, whose keys agree before `depth`, by section in the order that those come."""

    def name_of(setting: Setting) -> str:
        return setting.key.split(".")[depth]

    order = list(dict.fromkeys(map(name_of, settings)))
    in_order = sorted(settings, key=lambda setting: order.index(name_of(setting)))
    for name, group in groupby(in_order, name_of):
        members = list(group)
        opening = f"{'  ' * depth}{name}:"
        if members[0].key.count(".") > depth:
            yield opening
            yield from _lines(members, depth + 1)
        else:
            yield _noted(opening, members[0])


def _noted(opening: str, setting: Setting) -> str:
    line = f"{opening} {_value(setting.value)}"
    note = f"FILL IN: {setting.origin}" if setting.assumed else setting.origin
    return f"{line:<{COMMENT_COLUMN}} # {note}"


def _value(value: object) -> str:
    """Counts, times and keywords, none of which needs quotes."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_value(item)}" for key, item in value.items()) + "}"
    return str(value)
