"""The parts into which a job's wall time is split. Every second falls in exactly one."""

PARTS = (
    "useful",
    "checkpoint_stall",
    "lost_work",
    "detection",
    "attribution",
    "waiting",
    "restart",
    "queued",
    "slowdown",
)
