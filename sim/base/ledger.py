"""The parts into which a job's wall time is split. Every second falls in exactly one."""

from typing import NamedTuple


class Part(NamedTuple):
    """How pages and charts show one part."""

    label: str
    phrase: str  # follows "The largest loss comes from"
    colour: str  # black, grey, or one of Okabe and Ito's, which colour-blind readers can tell apart


PARTS = {
    "useful": Part("Useful work", "useful work", "#009E73"),
    "checkpoint_stall": Part("Checkpoint stalls", "pausing to take checkpoints", "#56B4E9"),
    "lost_work": Part("Lost work", "work that has to be done again", "#D55E00"),
    "detection": Part("Detection", "faults that are not yet noticed", "#E69F00"),
    "attribution": Part("Attribution", "finding the node at fault", "#F0E442"),
    "waiting": Part("Waiting for spares", "waiting for spares", "#777777"),
    "restart": Part("Restart", "restarting", "#0072B2"),
    "queued": Part("Queued", "waiting in the queue", "#1b1f24"),
    "slowdown": Part("Slowdown", "running below full speed", "#CC79A7"),
}
