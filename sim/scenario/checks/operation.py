"""Checks across keys, for the scheduler, elastic jobs and silent faults."""

from collections.abc import Iterator

from sim.base.messages import Message, naming_keys
from sim.base.units import show_duration
from sim.scenario.schema.scenario import DropReplica, Scenario, Scheduler
from sim.scenario.schema.sections import mean_of


def finding(key: str, template: str) -> Message:
    """What to say of `key`. Other keys stand in backquotes."""
    return naming_keys(template, key)


def errors(scenario: Scenario) -> Iterator[Message]:
    """The settings that contradict each other."""
    scheduler = scenario.scheduler
    restart_s = scenario.restart.typical_s
    if scheduler and scheduler.time_limit and scheduler.time_limit <= restart_s:
        takes = show_duration(restart_s) + (" as a rule" if scenario.restart.varies else "")
        mend = "Raise it, or shorten the times under restart."
        if scenario.derived and "restart.load" in scenario.derived.in_use:
            load = show_duration(mean_of(scenario.restart.load))
            mend += f" Its load of {load} needs a higher `storage.read`."
        yield finding(
            "scheduler.time_limit",
            f"leaves no time after a restart, which takes {takes}. {mend}",
        )
    if drop := scenario.recovery.drop_replica:
        yield from _replica_size(scenario, drop)
        yield from _beside_replicas(scenario, drop)


def warnings(scenario: Scenario) -> Iterator[Message]:
    """The settings that do nothing, or that only cost time."""
    if scheduler := scenario.scheduler:
        yield from _notices(scenario, scheduler)
        yield from _allocations(scenario, scheduler)
    for name, fault_class in scenario.classes.items():
        if fault_class.is_silent and not fault_class.detection:
            yield finding(
                f"failures.classes.{name}.detection",
                "is 0, so this silent fault is noticed at once. Give the time that it goes unseen.",
            )


def _replica_size(scenario: Scenario, drop: DropReplica) -> Iterator[Message]:
    key = "recovery.drop_replica.gpus"
    gpus = scenario.cluster.gpus
    per_node = scenario.cluster.gpus_per_node
    if drop.gpus % per_node:
        yield finding(key, f"is not a whole number of nodes. Write a multiple of {per_node:,}.")
    elif 2 * drop.gpus > gpus:
        yield finding(
            key,
            f"leaves a job of {gpus:,} GPUs under two replicas, so none could go on. "
            "Write half of `cluster.gpus` or less, or remove the rung.",
        )
    elif gpus % drop.gpus:
        whole = gpus // drop.gpus * drop.gpus
        yield finding(
            key,
            f"does not divide the job's {gpus:,} GPUs. Write a size that does, or make "
            f"`cluster.gpus` {whole:,} or {whole + drop.gpus:,}.",
        )


def _beside_replicas(scenario: Scenario, drop: DropReplica) -> Iterator[Message]:
    if scenario.recovery.replace_node:
        yield finding(
            "recovery.drop_replica",
            "takes the place of `recovery.replace_node`. "
            "Keep one: replace_node: null removes that.",
        )
    if scenario.checkpoint.memory and not drop.reloads:
        yield finding(
            "checkpoint.memory",
            "is never loaded while the other replicas hold the state. "
            "Remove it, or set `recovery.drop_replica.reloads`: true.",
        )


def _notices(scenario: Scenario, scheduler: Scheduler) -> Iterator[Message]:
    checkpoint = scenario.checkpoint
    notices_s = {}
    if scheduler.time_limit or (scheduler.preempt_every and scheduler.preempt_notice is None):
        notices_s["scheduler.notice"] = scheduler.notice
    elif scheduler.notice:
        yield finding(
            "scheduler.notice", "warns of nothing. Give `scheduler.time_limit`, or remove it."
        )
    if scheduler.preempt_every:
        notices_s["scheduler.preempt_notice"] = scheduler.preempt_notice or 0.0
    elif scheduler.preempt_notice:
        mend = "Give `scheduler.preempt_every`, or remove it."
        yield finding("scheduler.preempt_notice", f"warns of nothing. {mend}")

    needed = show_duration(checkpoint.stall + checkpoint.persist)
    for key, notice_s in notices_s.items():
        if notice_s and not checkpoint.fits_in(notice_s):
            yield finding(
                key,
                f"{show_duration(notice_s)} is too short for a last checkpoint, whose stall and "
                f"write take {needed}. Get a longer notice, or write checkpoints more quickly.",
            )


def _allocations(scenario: Scenario, scheduler: Scheduler) -> Iterator[Message]:
    if scheduler.queue_wait and not any(rung for _, rung in scenario.recovery):
        yield finding(
            "scheduler.queue_wait",
            "follows every fault too, as each full restart gives up the allocation. "
            "If your job restarts in place, add `recovery.replace_node`.",
        )
    if not scheduler.time_limit:
        return
    checkpoint = scenario.checkpoint
    training_s = scheduler.time_limit - scenario.restart.typical_s
    if scheduler.notice >= training_s:
        yield finding(
            "scheduler.notice",
            f"comes before a restart is over, as an allocation then has {show_duration(training_s)}"
            " left. Shorten it, or raise `scheduler.time_limit`.",
        )
    elif not checkpoint.fits_in(scheduler.notice):
        interval = checkpoint.interval
        interval_s = 0.0 if isinstance(interval, str) else scenario.seconds(interval)
        if interval_s + checkpoint.stall + checkpoint.persist > training_s:
            yield finding(
                "scheduler.time_limit",
                "ends each allocation before its first checkpoint is usable, so no work is kept. "
                "Raise it, shorten `checkpoint.interval`, or give a `scheduler.notice`.",
            )
