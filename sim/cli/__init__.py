"""The command line: a thin face over the public API. Imports are late, so that `--help` is quick."""

from sim.cli.app import main

__all__ = ["main"]
