"""Rule 19: how many of an elastic job's replicas are in."""

import math

from sim.engine.model import UNLIMITED, Model
from sim.engine.rules import heap
from sim.engine.state import Run, Tables


def note_drained(model: Model, run: Run, tables: Tables, node: int) -> None:
    """Count the replica of a node that the diagnosis drains, unless it has been counted."""
    replica = node // model.replica_nodes
    if tables.replica_marks[replica] != run.elastic.diagnosis:
        tables.replica_marks[replica] = run.elastic.diagnosis
        run.elastic.hit += 1


def drop_replicas(model: Model, run: Run, tables: Tables) -> None:
    """Take out the replicas that the last diagnosis hit, and at least one."""
    elastic = run.elastic
    count = max(elastic.hit, 1)
    if heap.has_room(run, elastic.absences, tables.heap_room):
        back_at = run.now + model.back_after_s
        elastic.absences = heap.push(tables.absences, elastic.absences, back_at, count)
        elastic.out += count


def end_absences(run: Run) -> None:
    """A full restart takes every dropped replica back."""
    run.elastic.absences = 0
    run.elastic.out = 0


def take_back(run: Run, tables: Tables) -> None:
    """Forget the replicas and the nodes that have come back by now."""
    elastic = run.elastic
    while elastic.absences and tables.absences[0].at <= run.now:
        elastic.out -= tables.absences[0].tag
        elastic.absences = heap.pop(tables.absences, elastic.absences)
    spares = run.spares
    while spares.away and tables.repairs[0].at <= run.now:
        spares.away = heap.pop(tables.repairs, spares.away)


def nodes_short(model: Model, run: Run) -> int:
    """The nodes in repair that neither a spare nor a dropped replica accounts for.

    With racks, they are all the nodes of the blocks that have none.
    """
    if model.blocks:
        return run.racks.homeless * model.block_nodes
    if model.spares == UNLIMITED:
        return 0
    return max(run.spares.away - model.spares - run.elastic.out, 0)


def replicas_in(model: Model, run: Run, tables: Tables) -> int:
    """The replicas that train now. An operator packs missing nodes into as few as can be."""
    take_back(run, tables)
    packed = math.ceil(nodes_short(model, run) / model.replica_nodes)
    return max(model.replicas - run.elastic.out - packed, 0)


def next_return_at(model: Model, run: Run, tables: Tables) -> float:
    """When `replicas_in`, which has just been asked, may next change with no fault."""
    return_at = math.inf
    if run.elastic.absences:
        return_at = tables.absences[0].at
    if nodes_short(model, run):
        return_at = min(return_at, tables.repairs[0].at)
    return return_at
