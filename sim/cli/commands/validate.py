"""`goodput-sim validate`: hold the simulation against theory and published figures."""

from typer import Exit

import sim
from sim.cli import options
from sim.cli.status import Status


def validate(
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
    """Can I trust this program? Exits 1 if a check fails."""
    from sim.cli.output import deliver, progress_bar, report_folder

    with progress_bar() as progress:
        result = sim.validate(
            runs=options.count(runs, "--runs"),
            seed=options.count(seed, "--seed") or 0,
            precision=precision,
            progress=progress,
            **options.execution(engine, workers, force),
        )
    folder = report_folder(out, no_report, "validate")
    deliver(result, as_json, folder)
    if not result.passed:
        raise Exit(Status.CHECK_FAILED)
