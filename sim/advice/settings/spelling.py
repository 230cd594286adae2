"""A plan's settings, as each training framework spells them.

Each line is checked against the source of megatron-core 0.21, megatron-bridge 0.8, torchtitan 0.2
to 0.4, Lightning 2.6, Transformers 5.27 and MaxText 0.2.

A user's own count of checkpoints to keep is unknown, so no line sets one that could be lower.
Python multiplies the count that it finds. A command line cannot read it, and so lifts the limit.
Where the user says how much can be stored, the count is all that fits.
"""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Wanted:
    """What the lines must bring about. Whatever is None stays as it is."""

    steps: int | None = None  # between checkpoints
    timeout_s: int | None = None  # from the end of the first step
    notice_s: int | None = None  # of the time limit
    has_handler: bool = False  # the job saves on a notice today
    keep: int | None = None  # the checkpoints that undo a corruption
    times_as_many: int = 1  # saves as today, rounded up
    room_for: int | None = None  # the checkpoints that can stay, beside one that is being written
    keep_every: int = 1  # keeping one save in so many leaves no wider gap than today's

    @property
    def keeps_more(self) -> bool:
        """Whether today's count of checkpoints may be too few."""
        return self.times_as_many > 1 or bool(self.keep)

    def raised(self, count: str, spare: int = 0) -> str:
        """Python for the count to keep, from Python for today's. `spare` of them may not count."""
        scaled = f"{self.times_as_many} * {count}" if self.times_as_many > 1 else count
        return f"max({scaled}, {self.keep + spare})" if self.keep else scaled


def megatron(wanted: Wanted) -> Iterator[str]:
    """The saves between the lasting ones are non-persistent: they replace only each other.

    --save-retain-interval would delete the checkpoint that the job resumes from.
    """
    flags = []
    if wanted.steps:
        flags.append(f"--save-interval {wanted.steps * wanted.keep_every}")
    if wanted.steps and wanted.keep_every > 1:
        flags.append(f"--non-persistent-save-interval {wanted.steps}")
        flags.append("--non-persistent-ckpt-type global")
    if wanted.notice_s:
        flags.append("--exit-signal-handler")
    if wanted.timeout_s:
        flags.append(f"--distributed-timeout-seconds-after-init {wanted.timeout_s}")
    yield " ".join(flags)


def megatron_bridge(wanted: Wanted) -> Iterator[str]:
    """As for Megatron-LM. A `most_recent_k` of -1 keeps all."""
    if wanted.steps:
        yield f"cfg.checkpoint.save_interval = {wanted.steps * wanted.keep_every}"
    if wanted.steps and wanted.keep_every > 1:
        yield f"cfg.checkpoint.non_persistent_save_interval = {wanted.steps}"
        yield 'cfg.checkpoint.non_persistent_ckpt_type = "global"'
    if wanted.room_for:
        yield f"cfg.checkpoint.most_recent_k = {wanted.room_for}"
    elif wanted.keeps_more:
        yield "if (kept := cfg.checkpoint.most_recent_k) > 0:"
        yield f"    cfg.checkpoint.most_recent_k = {wanted.raised('kept')}"
    if wanted.notice_s:  # the data loader's workers get the signal too
        yield "cfg.train.exit_signal_handler = cfg.train.exit_signal_handler_for_dataloader = True"
    if wanted.timeout_s:
        yield f"cfg.dist.distributed_timeout_seconds_after_init = {wanted.timeout_s}"


def torchtitan_0_2(wanted: Wanted) -> Iterator[str]:
    """A `keep_latest_k` of 0 keeps all."""
    flags = []
    if wanted.steps:
        flags.append(f"--checkpoint.enable --checkpoint.interval {wanted.steps}")
    if wanted.room_for or wanted.keeps_more:
        flags.append(
            f"--checkpoint.keep_latest_k {max(wanted.room_for, 2) if wanted.room_for else 0}"
        )
    if wanted.timeout_s:
        flags.append(f"--comm.train_timeout_seconds {wanted.timeout_s}")
    yield " ".join(flags)


def _torchtitan_recipe(wanted: Wanted, section: str, spare: int) -> Iterator[str]:
    if wanted.steps:
        yield f"{section}.interval = {wanted.steps}"
    if wanted.room_for:  # it refuses 1
        yield f"{section}.keep_latest_k = {max(wanted.room_for, 2)}"
    elif wanted.keeps_more:
        yield f"if kept := {section}.keep_latest_k:"
        yield f"    {section}.keep_latest_k = {wanted.raised('kept', spare)}"
    if wanted.timeout_s:
        yield f"config.comm.train_timeout_seconds = {wanted.timeout_s}"


def torchtitan_0_3(wanted: Wanted) -> Iterator[str]:
    """0.2's settings, in a recipe, where today's count can be read."""
    if wanted.steps:
        yield "config.checkpoint.enable = True"
    yield from _torchtitan_recipe(wanted, "config.checkpoint", spare=0)


def torchtitan_0_4(wanted: Wanted) -> Iterator[str]:
    """It deletes down to one under its count before each save."""
    if wanted.steps or wanted.keeps_more or wanted.room_for:
        yield "from torchtitan.components.checkpointer import CheckpointManager"
        yield "config.checkpointer = config.checkpointer or CheckpointManager.Config()"
    yield from _torchtitan_recipe(wanted, "config.checkpointer", spare=1)


def _shorten_timeout(seconds: int) -> Iterator[str]:
    """A function that acts on its first call. `set_timeout` is the private call's later name."""
    yield "import datetime, functools, torch.distributed.distributed_c10d as c10d"
    yield "@functools.cache"
    yield "def shorten_timeout():"
    yield "    c10d.barrier()"
    yield '    set_timeout = getattr(c10d, "set_timeout", None) or c10d._set_pg_timeout'
    yield "    for group in c10d._world.pg_map:"
    yield f"        set_timeout(datetime.timedelta(seconds={seconds}), group)"


def lightning(wanted: Wanted) -> Iterator[str]:
    """A new callback deletes only its own files. One that keeps the best by a metric stays."""
    if wanted.steps:
        yield "from lightning.pytorch.callbacks import ModelCheckpoint"
        yield 'periodic = [c for c in trainer.checkpoint_callbacks if c.monitor in (None, "step")]'
        yield "old = (periodic or trainer.checkpoint_callbacks or [ModelCheckpoint()])[0]"
        as_many = f"{wanted.raised('(old.save_top_k or 1)')} if old.save_top_k >= 0 else -1"
        yield f"kept = {wanted.room_for or as_many}"
        yield "trainer.callbacks = [c for c in trainer.callbacks if c not in periodic[:1]]"
        yield 'trainer.callbacks += [ModelCheckpoint(old.dirpath, monitor="step", mode="max",'
        yield f"    every_n_train_steps={wanted.steps}, save_top_k=kept, save_last=old.save_last)]"
    if wanted.timeout_s:
        yield from _shorten_timeout(wanted.timeout_s)
        yield "from lightning.pytorch.callbacks import LambdaCallback"
        yield "after_a_step = LambdaCallback(on_train_batch_end=lambda *_: shorten_timeout())"
        yield "trainer.callbacks += [after_a_step]"


def hugging_face(wanted: Wanted) -> Iterator[str]:
    """A resumed job takes `save_steps` from its checkpoint, so a callback sets it afterwards."""
    if wanted.room_for:
        yield f"trainer.args.save_total_limit = {wanted.room_for}"
    elif wanted.keeps_more:  # the best one is never deleted, and counts
        yield "if (kept := trainer.args.save_total_limit or 0) > 0:"
        yield f"    trainer.args.save_total_limit = {wanted.raised('kept', spare=1)}"
    if wanted.notice_s:
        yield "from transformers.trainer_jit_checkpoint import JITCheckpointCallback"
        yield "trainer.args.enable_jit_checkpoint = True"
        yield "trainer.add_callback(on_signal := JITCheckpointCallback())"
        yield "on_signal.set_trainer(trainer)"
    if not wanted.steps and not wanted.timeout_s:
        return
    if wanted.timeout_s:
        yield from _shorten_timeout(wanted.timeout_s)
    yield "from transformers import TrainerCallback"
    yield "class Planned(TrainerCallback):"
    if wanted.steps:
        yield "    def on_train_begin(self, args, state, control, **_):"
        yield f'        args.save_strategy, state.save_steps = "steps", {wanted.steps}'
    if wanted.timeout_s:
        yield "    def on_step_end(self, args, state, control, **_):"
        yield "        shorten_timeout()"
    yield "trainer.add_callback(Planned())"


def maxtext(wanted: Wanted) -> Iterator[str]:
    """It keeps all by default."""
    flags = []
    if wanted.steps:
        flags.append(f"enable_checkpointing=true checkpoint_period={wanted.steps}")
    if wanted.room_for or wanted.keeps_more:
        flags.append(f"max_num_checkpoints_to_keep={wanted.room_for or 'null'}")
    yield " ".join(flags)
