"""Commands that simulate."""

import typer

import sim
from sim.cli.options import (
    Force,
    Json,
    NoReport,
    Out,
    Runs,
    ScenarioName,
    Seed,
    Settings,
    Workers,
    count,
    load_scenario,
)


def run(
    name: ScenarioName,
    settings: Settings = None,
    runs: Runs = None,
    seed: Seed = None,
    workers: Workers = None,
    force: Force = False,
    as_json: Json = False,
    out: Out = None,
    no_report: NoReport = False,
) -> None:
    """What goodput will I get, where does the rest go, and do Young and Daly hold?"""
    from sim.cli.output import deliver, progress_bar, report_folder
    from sim.report.pages.run import page
    from sim.study.exhibits import exhibits
    from sim.study.runner import Runner

    scenario = load_scenario(name, settings, runs=runs, seed=seed)
    folder, cores = report_folder(out, no_report, scenario.name), count(workers, "--workers")
    with progress_bar() as progress:
        result = sim.run(scenario, workers=cores, force=force, progress=progress)
        with Runner(cores, force=True, progress=progress) as runner:  # about as much work as was just allowed
            extra = exhibits(result, runner) if folder else None
    deliver(result, page(result, extra), as_json, folder, scenario.files)


def validate(
    runs: Runs = None,
    seed: Seed = None,
    workers: Workers = None,
    force: Force = False,
    as_json: Json = False,
    out: Out = None,
    no_report: NoReport = False,
) -> None:
    """Can I trust this program? Holds it against theory and published figures; exits 1 if they disagree."""
    from sim.cli.output import deliver, progress_bar, report_folder
    from sim.report.pages.validate import page

    with progress_bar() as progress:
        result = sim.validate(
            runs=count(runs, "--runs"),
            seed=count(seed, "--seed") or 0,
            workers=count(workers, "--workers"),
            force=force,
            progress=progress,
        )
    deliver(result, page(result), as_json, report_folder(out, no_report, "validate"))
    if not result.passed:
        raise typer.Exit(1)
