"""`goodput-sim schema`: the scenario format, for editors. It is JSON with or without `--json`."""

import json

from sim.cli import options


def schema(as_json: options.Json = False) -> None:
    """Print the JSON Schema of a scenario, for completion in editors."""
    from sim.scenario.schema.editor_schema import json_schema

    print(json.dumps(json_schema(), indent=2))
