"""`goodput-sim compare`: several scenarios on the same faults."""

from typing import Annotated

from typer import Argument

import sim
from sim.cli import options

ScenarioNames = Annotated[
    list[str],
    Argument(metavar="SCENARIO...", help="Shipped names or paths. The first is the base."),
]


def compare(
    names: ScenarioNames,
    settings: options.Settings = None,
    start: options.Start = None,
    deadline: options.Deadline = None,
    currency: options.Currency = None,
    runs: options.Runs = None,
    seed: options.Seed = None,
    precision: options.Precision = None,
    engine: options.Engine = "compiled",
    workers: options.Workers = None,
    force: options.Force = False,
    as_json: options.Json = False,
    out: options.Out = None,
    no_report: options.NoReport = False,
) -> None:
    """Which design is better, and by how much?"""
    from sim.cli.output import deliver, progress_bar, report_folder

    flags = {"runs": runs, "seed": seed, "precision": precision, "currency": currency}
    scenarios = [options.load_scenario(name, settings, **flags) for name in names]
    execution = options.execution(engine, workers, force)
    with progress_bar() as progress:
        result = sim.compare(
            scenarios, start=start, deadline=deadline, progress=progress, **execution
        )
    folder = report_folder(out, no_report, "compare")
    deliver(result, as_json, folder)
