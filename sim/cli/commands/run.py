"""`goodput-sim run`: simulate one scenario."""

import sim
from sim.cli import options


def run(
    name: options.ScenarioName,
    settings: options.Settings = None,
    runs: options.Runs = None,
    seed: options.Seed = None,
    precision: options.Precision = None,
    engine: options.Engine = "simpy",
    workers: options.Workers = None,
    force: options.Force = False,
    as_json: options.Json = False,
    out: options.Out = None,
    no_report: options.NoReport = False,
) -> None:
    """What goodput will I get, and do Young and Daly hold?"""
    from sim.cli.output import deliver, progress_bar, report_folder

    scenario = options.load_scenario(name, settings, runs=runs, seed=seed, precision=precision)
    execution = options.execution(engine, workers, force)
    folder = report_folder(out, no_report, scenario.name)
    with progress_bar() as progress:
        result = sim.run(scenario, detail=folder is not None, progress=progress, **execution)
    deliver(result, as_json, folder)
