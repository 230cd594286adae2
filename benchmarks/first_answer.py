"""The wait for a first answer from a fresh clone."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.measure import report

REPOSITORY = Path(__file__).parents[1]
CACHES = ("PIP_CACHE_DIR", "NUMBA_CACHE_DIR", "MPLCONFIGDIR")
FROM_OUTER_MAKE = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "ARGS", "SCENARIO")


def first_answer() -> None:
    """Report `make sim` and then `make plan`, in a clone of the last commit with empty caches."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        clone = Path(scratch, "clone")
        subprocess.run(["git", "clone", "--quiet", REPOSITORY, clone], check=True)

        environment = dict(os.environ)
        for name in FROM_OUTER_MAKE:
            environment.pop(name, None)
        for name in CACHES:
            environment[name] = str(Path(scratch, name))

        sim_s = _seconds_of(["make", "sim"], clone, environment)
        plan_s = _seconds_of(["make", "plan", "SCENARIO=16k_spares"], clone, environment)
    report("The first make sim", sim_s, "s")
    report("The first make plan after it, which compiles the engine", plan_s, "s")


def _seconds_of(command: list[str], folder: Path, environment: dict[str, str]) -> float:
    """The wall time until `command` has ended and closed its output."""
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    return time.perf_counter() - started
