"""`goodput-sim list`: the shipped scenarios."""

import json

from sim.cli import options


def list_scenarios(as_json: options.Json = False) -> None:
    """Show the shipped scenarios."""
    from rich.console import Console

    from sim.report import terminal
    from sim.report.page import Page, Table
    from sim.scenario.loading.load import load, shipped_names

    rows = [(name, load(name).description) for name in shipped_names()]
    if as_json:
        scenarios = [{"name": name, "description": description} for name, description in rows]
        print(json.dumps({"format": 1, "scenarios": scenarios}, indent=2))
    else:
        title = "Run one by name, or start a file of your own with 'extends: NAME'."
        table = Table(["Name", "What it is"], rows, labels=2)
        terminal.show(Page(title, [table]), Console())
