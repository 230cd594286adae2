"""A result's JSON Schema, from its dataclasses.

An object is described by its docstring, and a key by the comment on its line.
"""

import inspect
import re
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from sim.base.internal import INTERNAL
from sim.base.messages import Message
from sim.report.result import FORMAT
from sim.scenario.loading.shared_trace import DIGEST_KEY
from sim.scenario.schema.scenario import Scenario

_PLAIN: dict[Any, dict[str, Any]] = {
    Any: {},
    NoneType: {"type": "null"},
    str: {"type": "string"},
    Message: {"type": "string"},
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": ["number", "null"]},  # JSON has no infinity
    Scenario: {"type": "object", "description": "A scenario, written as in a file."},
}
_COMMENTED_KEY = re.compile(r"^    (\w+): .*  # (.+)$", re.MULTILINE)


def _of_record(record: Any) -> dict[str, Any]:
    classes: list[Any] = [each for each in record.__mro__ if is_dataclass(each)]
    sources = map(inspect.getsource, classes)
    comments = dict(_COMMENTED_KEY.findall("".join(sources)))
    types = get_type_hints(record)
    keys = {}
    for field in fields(record):
        if field.metadata != INTERNAL:
            comment = comments.get(field.name, "").replace("None", "null")
            keys[field.name] = ({"title": comment} if comment else {}) | _of(types[field.name])
    description = " ".join(record.__doc__.split()).replace("None", "null")
    return {"description": description, "type": "object", "properties": keys, "required": [*keys]}


def _of(annotation: Any) -> dict[str, Any]:
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return {"anyOf": list(map(_of, inner))}
    if origin is Literal:
        return {"enum": list(inner)}
    if origin is dict:
        return {"type": "object", "additionalProperties": _of(inner[1])}
    if origin in (list, tuple):
        return {"type": "array", "items": _of(inner[0])}
    if is_dataclass(annotation):
        return _of_record(annotation)
    return _PLAIN[annotation]


def of_result(result: type) -> dict[str, Any]:
    """The schema of what this kind of result prints."""
    schema = _of_record(result)
    schema["properties"]["format"] = {"const": FORMAT}
    if "scenario" in schema["properties"]:
        schema["properties"][DIGEST_KEY] = {"title": "the checksum of a trace", "type": "string"}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
