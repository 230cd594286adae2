"""A sweep's points as a Slurm job array, through submitit."""

import math
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sim.cli.output import say
from sim.errors import InputError

CLUSTER = "slurm"


@contextmanager
def job_array(partition: str | None, time_s: float) -> Iterator[Any]:
    """An executor. Its files go under the working directory, which the nodes must see, and stay if a task is lost."""
    try:
        import submitit
    except ImportError:
        raise InputError("needs submitit. Install the extra 'slurm': pip install '.[slurm]'", "--slurm") from None
    if CLUSTER == "slurm" and not shutil.which("sbatch"):
        raise InputError("there is no sbatch here. Run this on a login node, or leave the flag out.", "--slurm")
    folder = Path(tempfile.mkdtemp(prefix="goodput-sim-slurm-", dir="."))
    executor = submitit.AutoExecutor(folder, cluster=CLUSTER)
    executor.update_parameters(name="goodput-sim", timeout_min=math.ceil(time_s / 60), slurm_partition=partition)
    try:
        yield executor
    except submitit.core.utils.FailedJobError as error:
        raise InputError(f"Slurm refused the array ({error}). Check --partition and --time.", "--slurm") from None
    finally:
        if len(list(folder.glob("*_result.pkl"))) == len(list(folder.glob("*_submitted.pkl"))):
            shutil.rmtree(folder, ignore_errors=True)
        else:
            say("Slurm's logs", str(folder), "bold")
