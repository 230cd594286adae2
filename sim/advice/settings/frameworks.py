"""A plan's settings, as each training framework spells them.

Each line is checked against the source of megatron-core 0.21, torchtitan 0.2 and 0.4,
Lightning 2.6, Transformers 5.27, MaxText 0.2 and PyTorch 2.13.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from sim.montecarlo.prepared import Prepared


@dataclass(frozen=True)
class Framework:
    """How one framework is set. Its texts are templates of `steps`, `seconds` and `keep`."""

    id: str  # as in job.framework, which its versions share
    name: str
    interval: tuple[str, ...]  # with whatever turns checkpoints on
    note: str  # where the settings go, and what would defeat them
    timeout: tuple[str, ...] = ()  # only one that starts to apply after the first step
    timeout_note: str = ""
    keep: tuple[str, ...] = ()  # how many checkpoints
    keep_note: str = ""
    signal_note: str = "It takes no checkpoint on SIGTERM, which only ends it: add a handler first."
    separator: str = " "


class Pasted(NamedTuple):
    """What to paste and what to know about it, by the framework's name, and the timeout in it."""

    texts: dict[str, str]
    notes: dict[str, str]
    timeout_s: int | None


LEAST_KEPT = 2  # torchtitan refuses 1, as the newest may be half written

_SHORTEN_LATER = (
    "covers start-up too, so leave it long. After the first step and a barrier, have every rank "
    "call torch.distributed.distributed_c10d._set_pg_timeout(timedelta(seconds={seconds}), group) "
    "for each of its process groups. PyTorch keeps that call private."
)

FRAMEWORKS = (
    Framework(
        id="megatron",
        name="Megatron-LM",
        interval=("--save-interval {steps}",),
        note="Needs --save. Any --save-retain-interval must be a multiple of {steps}.",
        timeout=("--distributed-timeout-seconds-after-init {seconds}",),
        keep_note="It keeps every checkpoint, unless --save-retain-interval is set.",
        signal_note="For a last checkpoint on SIGTERM, add --exit-signal-handler.",
    ),
    Framework(
        id="torchtitan",
        name="torchtitan 0.2",
        interval=("--checkpoint.enable", "--checkpoint.interval {steps}"),
        note="On the command line.",
        timeout=("--comm.train_timeout_seconds {seconds}",),
        timeout_note="A resumed job keeps comm.init_timeout_seconds throughout.",
        keep=("--checkpoint.keep_latest_k {keep}",),
    ),
    Framework(
        id="torchtitan",
        name="torchtitan 0.4",
        interval=(
            "from torchtitan.components.checkpointer import CheckpointManager",
            "config.checkpointer = config.checkpointer or CheckpointManager.Config()",
            "config.checkpointer.interval = {steps}",
        ),
        note="In your recipe's function, before it returns config.",
        timeout=("config.comm.train_timeout_seconds = {seconds}",),
        keep=("config.checkpointer.keep_latest_k = {keep}",),
        separator="\n",
    ),
    Framework(
        id="lightning",
        name="Lightning",
        interval=("ModelCheckpoint(every_n_train_steps={steps})",),
        note="Add it to the Trainer's callbacks. With no monitor, it keeps the latest checkpoint.",
        timeout_note=f"The strategy's timeout {_SHORTEN_LATER}",
        keep_note="To undo a corruption, pass save_top_k=-1, and delete all but the last {keep}.",
        signal_note="It saves and requeues on SIGUSR1, so write USR1 for TERM in the #SBATCH line.",
    ),
    Framework(
        id="huggingface",
        name="Hugging Face",
        interval=('save_strategy="steps"', "save_steps={steps}"),
        note=(
            "In TrainingArguments. A resumed job takes save_steps from its checkpoint's "
            "trainer_state.json, so change it there too. With load_best_model_at_end, evaluate "
            "by steps, with eval_steps a divisor of {steps}."
        ),
        timeout_note=f"ddp_timeout {_SHORTEN_LATER}",
        keep=("save_total_limit={keep}",),
        keep_note="With load_best_model_at_end, the best one counts too, so keep one more.",
        signal_note="For a last checkpoint on SIGTERM, add enable_jit_checkpoint=True.",
        separator=", ",
    ),
    Framework(
        id="maxtext",
        name="MaxText",
        interval=("enable_checkpointing=true", "checkpoint_period={steps}"),
        note="On the command line. enable_continuous_checkpointing overrides the period.",
        timeout_note="It has no such timeout.",
        keep=("max_num_checkpoints_to_keep={keep}",),
        signal_note="enable_autocheckpoint=true saves on JAX's preemption notice: try it first.",
    ),
)


def safe_timeout_s(wanted_s: float, job: Prepared) -> int | None:
    """The timeout to paste, in whole seconds: `wanted_s`, or more if a checkpoint needs it.

    A healthy rank can wait for another through a step and a stall, and through the background
    write too when a save blocks on it, as a job's last does. The stall counts twice, as some take
    longer than the mean. None if no timeout is wanted.
    """
    if not wanted_s:
        return None
    checkpoint_s = (job.step_s or 0) + 2 * job.stall_s + job.persist_s
    return math.ceil(max(wanted_s, checkpoint_s))


def settings(
    steps: int, timeout_s: int | None, keep: int | None = None, signalled: bool = False
) -> Pasted:
    """What to paste, by the framework's name. No timeout in it applies to start-up.

    `keep` is a number of checkpoints, and `signalled` says that Slurm will warn of the time limit.
    """
    values = {"steps": steps, "seconds": timeout_s, "keep": keep and max(keep, LEAST_KEPT)}
    pasted = Pasted({}, {}, timeout_s)
    for framework in FRAMEWORKS:
        lines = list(framework.interval)
        notes = [framework.note]
        if timeout_s:
            lines += framework.timeout
            notes.append(framework.timeout_note)
        if keep:
            lines += framework.keep
            notes.append(framework.keep_note)
        if signalled:
            notes.append(framework.signal_note)
        pasted.texts[framework.name] = framework.separator.join(lines).format(**values)
        pasted.notes[framework.name] = " ".join(filter(None, notes)).format(**values)
    return pasted


def saves_on_notice(framework: str | None) -> bool:
    """Whether pasted lines alone can make it save on Slurm's signal. None is the default one."""
    return framework not in ("torchtitan", "maxtext")
