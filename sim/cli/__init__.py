"""The command line: flags in, a page out. Imports are late, so that `--help` is quick."""

from sim.cli.app import main

__all__ = ["main"]
