"""Rule 13: whether the checkpoint in memory survives.

A node has lost its part of the copy if it is bad, or was drained in the current epoch. A new copy
starts a new epoch, and so clears every drained node in one step.
"""

from sim.engine.model import Model
from sim.engine.state import Memory, Run, Tables


def newest_checkpoint(run: Run) -> int:
    """The checkpoint that a restart would resume from: the copy, or else the one in storage."""
    if run.memory.has_copy:
        return run.memory.copied
    return run.progress.saved


def renew_copy(memory: Memory, checkpoint: int) -> None:
    """The copy has just been taken or loaded. A group whose nodes are all bad cannot hold it."""
    memory.epoch += 1
    memory.copied = checkpoint
    memory.has_copy = not memory.bad_group


def check_group(model: Model, memory: Memory, tables: Tables, node: int) -> None:
    """`node` has just gone bad or been drained. If it was its group's last, the copy is gone."""
    step = model.block_nodes  # rule 21: a group has a node at one place in each of its blocks
    if model.blocks:
        first = node - node // step % model.copies * step
        other = min(first + model.copies * step, model.nodes + node % step)
    else:
        first = node - node % model.copies
        other = min(first + model.copies, model.nodes)
    all_bad = True
    # From the top, as a blast marks from the bottom: most calls then end at once.
    while other > first:
        other -= step
        if not tables.is_bad[other]:
            if tables.drained_in[other] < memory.epoch:
                return
            all_bad = False
    memory.bad_group = memory.bad_group or all_bad
    memory.has_copy = False


def lose_block(model: Model, run: Run, tables: Tables, first: int, beyond: int) -> None:
    """Rule 21: the nodes of a block that has left its rack count as drained, and none is bad."""
    for node in range(first, beyond):
        tables.drained_in[node] = run.memory.epoch
        check_group(model, run.memory, tables, node)
    if run.memory.bad_group:
        run.memory.bad_group = False
        for index in range(run.nodes.bad):
            check_group(model, run.memory, tables, tables.bad_nodes[index].node)
