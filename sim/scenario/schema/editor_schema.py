"""A scenario's keys as JSON Schema, for completion in editors."""

from typing import Any

from sim.scenario.schema.scenario import Scenario
from sim.scenario.schema.values import TIME_JSON

_VARYING_TIMES = ("#/$defs/RepairTime", "#/$defs/Lognormal")  # Pydantic knows them only as sections


def json_schema() -> dict[str, Any]:
    """The JSON Schema for editors.

    No key is required and any may be null, as a file may extend another.
    """
    schema = Scenario.model_json_schema()
    schema["properties"]["extends"] = {
        "type": "string",
        "description": "A shipped name, or a path from this file.",
    }
    for section in (schema, *schema["$defs"].values()):
        section.pop("required", None)
        for key, rules in section["properties"].items():
            section["properties"][key] = _nullable(rules)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _nullable(rules: dict[str, Any]) -> dict[str, Any]:
    """The JSON Schema of one key, with null among the forms that its value may take."""
    null = {"type": "null"}
    nullable: dict[str, Any] = {}
    if "description" in rules:
        nullable["description"] = rules.pop("description")
    forms = [form for form in rules.get("anyOf", [rules]) if form != null]
    if any(form.get("$ref") in _VARYING_TIMES for form in forms):
        forms.append(TIME_JSON)
    nullable["anyOf"] = [*forms, null]
    return nullable
