"""Rule 21: the free racks in service, as a heap with the one that a block takes next on top.

A rack moves up as its nodes return. So each knows its place, which an entry of `heap` does not.
Without idle nodes, every rack in service is whole and as good as another, so none is sorted.
"""

from sim.engine.model import Model
from sim.engine.state import Run, Tables

# A rack's rank is its nodes in repair, and then its number, in one whole number. The least is best.
RACK_BITS = 32
RACK_MASK = (1 << RACK_BITS) - 1


def rank_of(tables: Tables, rack: int) -> int:
    """The rank that `rack` has now."""
    return tables.racks[rack].away << RACK_BITS | rack


def put(tables: Tables, place: int, rank: int) -> None:
    """Overwrite one entry."""
    tables.free_racks[place] = rank
    tables.racks[rank & RACK_MASK].place = place


def add(run: Run, tables: Tables, rack: int) -> None:
    """Give the last place to `rack`, which has come back into service. `promote` it next."""
    put(tables, run.racks.free, rank_of(tables, rack))
    run.racks.free += 1


def promote(model: Model, tables: Tables, rack: int) -> None:
    """Move `rack` up to its rank, as some of its nodes have returned."""
    if model.rack_nodes == model.block_nodes:
        return
    rank = rank_of(tables, rack)
    place = tables.racks[rack].place
    while place:
        parent = (place - 1) >> 1
        if tables.free_racks[parent] < rank:
            break
        put(tables, place, tables.free_racks[parent])
        place = parent
    put(tables, place, rank)


def has_a_whole_one(run: Run, tables: Tables) -> bool:
    """Whether some free rack has no node in repair."""
    return run.racks.free > 0 and tables.free_racks[0] <= RACK_MASK


def take_best(model: Model, run: Run, tables: Tables) -> int:
    """Remove the rack with the fewest nodes in repair, the lowest on a tie, and return it."""
    ranks = tables.free_racks
    best = ranks[0] & RACK_MASK
    run.racks.free -= 1
    size = run.racks.free
    last = ranks[size]
    if model.rack_nodes == model.block_nodes:
        return last & RACK_MASK
    place = 0
    child = 1
    while child < size:
        if child + 1 < size:
            child += ranks[child + 1] < ranks[child]  # quicker than a branch
        if last < ranks[child]:
            break
        put(tables, place, ranks[child])
        place = child
        child = 2 * child + 1
    put(tables, place, last)
    return best
