"""What each training framework can do, and the whole block to paste for it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sim.advice.settings import notice, spelling
from sim.advice.settings.spelling import Wanted
from sim.base.messages import Message, either
from sim.montecarlo.prepared import Prepared


@dataclass(frozen=True)
class Framework:
    """How one framework is set."""

    id: str  # as in job.framework, which its versions share
    name: str
    spell: Callable[[Wanted], Iterator[str]]
    place: str  # where its lines go
    interval_note: str = ""
    timeout_note: str = "Raise the timeout if a rank can wait longer."
    keep_note: str = ""  # a template of `count`: the number to keep, in words
    signal: Literal["TERM", "USR1"] | None = None  # on which it saves
    signal_lag_s: int = 0  # that it waits before that save


class Pasted(NamedTuple):
    """What to paste and what to know about it, by the framework's name, and the timeout in it.

    A framework that has nothing to paste, or cannot follow the plan, has no text.
    """

    texts: dict[str, str]
    notes: dict[str, str]
    timeout_s: int | None


_IN_A_RECIPE = "In your recipe's function, before it returns config."
_KEEPS_ALL = "This keeps every checkpoint. To bound the storage, keep {count}."
_NO_HANDLER = "It cannot save on the notice that this plan counts on: plan again with "

FRAMEWORKS = (
    Framework(
        "megatron",
        "Megatron-LM",
        spelling.megatron,
        "After your other flags, with --save.",
        interval_note="Any --save-retain-interval must be a multiple of --save-interval.",
        signal="TERM",
    ),
    Framework(
        "megatron-bridge",
        "Megatron Bridge",
        spelling.megatron_bridge,
        "Before pretrain(cfg, ...), with checkpoint.save set.",
        interval_note="Any save_retain_interval must be a multiple of save_interval.",
        signal="TERM",
    ),
    Framework(
        "torchtitan",
        "torchtitan 0.2",
        spelling.torchtitan_0_2,
        "On the command line.",
        timeout_note="A resumed job keeps comm.init_timeout_seconds throughout.",
        keep_note=_KEEPS_ALL,
    ),
    Framework("torchtitan", "torchtitan 0.3", spelling.torchtitan_0_3, _IN_A_RECIPE),
    Framework("torchtitan", "torchtitan 0.4", spelling.torchtitan_0_4, _IN_A_RECIPE),
    Framework("lightning", "Lightning", spelling.lightning, "Before trainer.fit().", signal="USR1"),
    Framework(
        "huggingface",
        "Hugging Face",
        spelling.hugging_face,
        "Before trainer.train().",
        interval_note="With load_best_model_at_end, evaluate at the steps that it saves.",
        keep_note="Without a save_total_limit, it keeps every checkpoint.",
        signal="TERM",
        signal_lag_s=3,
    ),
    Framework(
        "maxtext",
        "MaxText",
        spelling.maxtext,
        "On the command line.",
        interval_note="enable_continuous_checkpointing overrides the period.",
        timeout_note="It has no such timeout, and does not get that gain.",
        keep_note=_KEEPS_ALL,
    ),
)


def versions(framework: str | None) -> list[Framework]:
    """The versions of a framework, from the oldest. None is the default one."""
    return [each for each in FRAMEWORKS if each.id == (framework or FRAMEWORKS[0].id)]


def saves_on_notice(framework: str | None) -> bool:
    """Whether pasted lines alone can make it save on Slurm's signal. None is the default one."""
    return all(each.signal for each in versions(framework))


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


def _batch_script(framework: Framework, notice_s: int | None) -> Iterator[str]:
    """The lines that bring the signal to the ranks, and give them the time to save."""
    if not notice_s or not framework.signal:
        return
    line = notice.sbatch(notice_s + framework.signal_lag_s, framework.signal)
    if framework.signal == "USR1":  # the handler requeues the job
        yield f"{line} --requeue  # srun must start the ranks: USR1 ends torchrun"
    else:  # unlike --shutdown-timeout, the variable is no error to an older torchrun
        yield line
        yield f"export TORCH_ELASTIC_SHUTDOWN_TIMEOUT={notice_s}  # torchrun needs PyTorch 2.12+"


def _notes(framework: Framework, wanted: Wanted) -> Iterator[str]:
    yield framework.place
    if wanted.notice_s and framework.signal:
        yield "The shell lines go atop a batch script that uses srun."
    elif wanted.notice_s:
        yield f"Your own handler needs the signal {wanted.notice_s} s before the limit."
    if wanted.steps:
        yield framework.interval_note
    if wanted.keeps_more and not wanted.room_for:
        least = f", and at least {wanted.keep}" if wanted.keep else ""
        yield framework.keep_note.format(count=f"{wanted.times_as_many} × today's count{least}")
    if wanted.timeout_s:
        yield framework.timeout_note


def settings(wanted: Wanted) -> Pasted:
    """The whole block for each framework. No timeout in it applies to start-up."""
    pasted = Pasted({}, {}, wanted.timeout_s)
    for framework in FRAMEWORKS:
        if wanted.notice_s and not framework.signal and not wanted.has_handler:
            choice = either(f"--framework {framework.id}", f"job.framework: {framework.id}")
            pasted.notes[framework.name] = Message(_NO_HANDLER, choice, ".")
            continue
        lines = [*_batch_script(framework, wanted.notice_s), *framework.spell(wanted)]
        if text := "\n".join(filter(None, lines)):
            pasted.texts[framework.name] = text
            pasted.notes[framework.name] = " ".join(filter(None, _notes(framework, wanted)))
    return pasted


def takes_a_timeout(framework: str | None) -> bool:
    """Whether it has a collective timeout to set. JAX has none."""
    return framework != "maxtext"
