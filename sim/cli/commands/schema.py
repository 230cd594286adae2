"""`goodput-sim schema`: the formats of files. It prints JSON with or without `--json`."""

import json
from typing import Annotated, get_type_hints

import typer

import sim
from sim.base.errors import InputError, quote, suggest
from sim.cli import options

_WITH_A_RESULT = [name for name in sim.__all__ if name.islower() and name != "load"]
Command = Annotated[str | None, typer.Argument(help=f"One of {', '.join(_WITH_A_RESULT)}.")]


def schema(command: Command = None, as_json: options.Json = False) -> None:
    """Print the JSON Schema of a scenario, or of a command's result."""
    from sim.report.json_schema import of_result
    from sim.scenario.schema.editor_schema import json_schema

    if command is None:
        found = json_schema()
    elif command in _WITH_A_RESULT:
        found = of_result(get_type_hints(getattr(sim, command))["return"])
    else:
        raise InputError(f"{quote(command)} has no result. {suggest(command, _WITH_A_RESULT)}")
    print(json.dumps(found, indent=2))
