"""The program: its commands, and how it ends."""

import atexit
import gc
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import redirect_stderr, redirect_stdout
from typing import Annotated, TextIO, cast

import typer

from sim import __version__
from sim.base.errors import InputError
from sim.base.messages import COMMAND_LINE
from sim.cli.commands.calc import calc
from sim.cli.commands.compare import compare
from sim.cli.commands.fit import fit
from sim.cli.commands.list import list_scenarios
from sim.cli.commands.measure import measure
from sim.cli.commands.plan import plan
from sim.cli.commands.run import run
from sim.cli.commands.schema import schema
from sim.cli.commands.serve import serve
from sim.cli.commands.sweep import sweep
from sim.cli.commands.validate import validate
from sim.cli.status import Status
from sim.cli.streams import guarded_errors, guarded_output

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"goodput-sim {__version__}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_print_version, help="Show the version.")
]


@app.callback(epilog="Example: goodput-sim run 16k_async")
def _program(version: Version = False) -> None:
    """How much of a large GPU training job's time is useful, and what to fix first."""


def _add(name: str, command: Callable[..., None], example: str) -> None:
    app.command(name, epilog=f"Example: goodput-sim {name} {example}")(command)


_add("run", run, "16k_async --set cluster.gpus=4096")
_add("calc", calc, "--gpus 4096 --stall 30s --restart-cost 15m --interval 1h")
_add("plan", plan, "16k_spares --set job.work=45d --deadline 55d")
_add("compare", compare, "16k_blocking 16k_async 16k_in_memory")
_add("sweep", sweep, "16k_async --vary checkpoint.stall=1s..2m/8log")
_add("fit", fit, "sacct.txt --write my_fleet.yaml")
_add("measure", measure, "slurm-*.out --gpus 4096 --write job.yaml")
_add("serve", serve, "--port 8080")
_add("validate", validate, "--seed 7")
_add("list", list_scenarios, "--json")
_add("schema", schema, "> scenario.schema.json")


def main(arguments: list[str] | None = None) -> None:
    """Run the command in `arguments`, or else in `sys.argv`, and exit with a `Status`.

    The command runs to its end even if it cannot print, and its own failure decides the status.
    """
    if arguments is None:
        _collect_garbage_seldom()
    output = guarded_output(sys.stdout)
    errors = guarded_errors(sys.stderr)
    with redirect_stdout(cast(TextIO, output)), redirect_stderr(cast(TextIO, errors)):
        status = _status_of(arguments)
        if output.failure:
            cause = output.failure.strerror
            _say_error(f"standard output cannot be written to ({cause}). Send it elsewhere.")
    if not status and (output.failure or errors.failure):
        status = Status.OUTPUT_FAILED
    sys.exit(status)


def _collect_garbage_seldom() -> None:
    """Imports make many objects that last, and searching those takes a sixth of a short command."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _status_of(arguments: list[str] | None) -> int | str | None:
    """Run the command, and give what it would exit with."""
    try:
        app(arguments, prog_name="goodput-sim")
    except InputError as error:
        _say_error(error.worded(COMMAND_LINE))
        return Status.BAD_INPUT
    except BrokenExecutor:
        _say_error("a worker died, perhaps for lack of memory. Try fewer --workers.")
        return Status.WORKER_FAILED
    except SystemExit as stop:
        if stop.code == Status.INTERRUPTED:
            print("Interrupted.", file=sys.stderr)
        return stop.code
    return 0


def _say_error(message: str) -> None:
    from sim.cli.output import say

    say("Error", message, "bold red")
