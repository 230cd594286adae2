"""`goodput-sim calc`: the best interval from a few numbers."""

from typing import Annotated

from typer import Option

import sim
from sim.cli import options
from sim.scenario.schema.presets import PRESETS

Gpus = Annotated[str, Option(metavar="N", help="GPUs in the job.")]
GpuMtbf = Annotated[
    str, Option(metavar="TIME", help=f"One GPU's MTBF, or a preset: {', '.join(PRESETS)}.")
]
Stall = Annotated[
    str | None,
    Option(metavar="TIME", help="Time that training stops for a checkpoint. Default: 2m."),
]
RestartCost = Annotated[
    str, Option(metavar="TIME", help="From a fault until training resumes, detection included.")
]
Interval = Annotated[str, Option(metavar="TIME", help="Your own checkpoint interval.")]
Parameters = Annotated[str | None, Option(metavar="N", help="The model's size, like 405B.")]
ActiveParameters = Annotated[
    str | None, Option(metavar="N", help="Those that each token uses, in a mixture of experts.")
]
Tokens = Annotated[str | None, Option(metavar="N", help="Tokens to train on, like 15.6T.")]
Gpu = Annotated[str | None, Option(metavar="NAME", help="The kind of GPU, like h100.")]
Mfu = Annotated[
    str | None, Option(metavar="SHARE", help="The share of its peak achieved, like 40%.")
]
Tflops = Annotated[
    str | None, Option(metavar="N", help="One GPU's achieved TFLOP/s, in place of --gpu and --mfu.")
]
StorageWrite = Annotated[
    str | None,
    Option(metavar="RATE", help="The job's write rate, like 200GB/s, in place of --stall."),
]


def calc(
    gpus: Gpus = "16384",
    gpu_mtbf: GpuMtbf = "llama3",
    stall: Stall = None,
    restart_cost: RestartCost = "20m",
    interval: Interval = "optimal",
    parameters: Parameters = None,
    active_parameters: ActiveParameters = None,
    tokens: Tokens = None,
    gpu: Gpu = None,
    mfu: Mfu = None,
    tflops: Tflops = None,
    storage_write: StorageWrite = None,
    as_json: options.Json = False,
) -> None:
    """The back of the envelope, with no file and no simulation."""
    from sim.cli.output import deliver

    result = sim.calc(
        gpus=gpus,
        gpu_mtbf=gpu_mtbf,
        stall=stall,
        restart_cost=restart_cost,
        interval=interval,
        parameters=parameters,
        active_parameters=active_parameters,
        tokens=tokens,
        gpu=gpu,
        mfu=mfu,
        tflops=tflops,
        storage_write=storage_write,
    )
    deliver(result, as_json, folder=None)
