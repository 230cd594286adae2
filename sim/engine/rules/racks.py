"""Rule 21: the nodes of each rack that are in repair, and which block sits in which rack.

A return takes no event unless the job is short. `catch_up` plays those that are due, each at its
own time, before anything else happens. A run sets up only the racks and blocks that it touches.
"""

from sim.engine.model import Model
from sim.engine.rules import free_racks, heap
from sim.engine.rules.free_racks import RACK_BITS, RACK_MASK
from sim.engine.state import Run, Tables

NO_RACK = -1


def rack_of(run: Run, tables: Tables, block: int) -> int:
    """The rack that `block` sits in, or NO_RACK. It starts in the one of its own number."""
    entry = tables.blocks[block]
    return entry.rack if entry.stamp == run.racks.stamp else block


def seat(run: Run, tables: Tables, block: int, rack: int) -> None:
    """Note where `block` is now."""
    entry = tables.blocks[block]
    entry.stamp = run.racks.stamp
    entry.rack = rack


def is_in_service(model: Model, away: int) -> bool:
    """Whether a rack with `away` nodes in repair can hold a block."""
    return model.rack_nodes - away >= model.block_nodes


def takes_it_out(model: Model, away: int, count: int) -> bool:
    """Whether `count` more nodes in repair put a rack that has `away` out of service."""
    return is_in_service(model, away) and not is_in_service(model, away + count)


def unpack(tag: int) -> tuple[int, int]:
    """The rack of an entry in the heap of repairs, and the count of its nodes that share it."""
    return tag & RACK_MASK, tag >> RACK_BITS


def nodes_left(model: Model, run: Run, tables: Tables, block: int) -> int:
    """The nodes of the block's rack that are not in repair. It is 0 if the block has no rack."""
    rack = rack_of(run, tables, block)
    if rack == NO_RACK:
        return 0
    entry = tables.racks[rack]
    return model.rack_nodes - (entry.away if entry.stamp == run.racks.stamp else 0)


def send_to_repair(
    model: Model, run: Run, tables: Tables, block: int, count: int, now: float, repair_s: float
) -> None:
    """`count` of the nodes that the block's rack has left go to repair.

    If that takes the rack out of service, the block is listed as leaving.
    """
    back_at = now + repair_s
    if back_at <= now or not heap.has_room(run, run.spares.away, tables.heap_room):
        return
    racks = run.racks
    rack = rack_of(run, tables, block)
    entry = tables.racks[rack]
    if entry.stamp != racks.stamp:
        entry.stamp = racks.stamp
        entry.away = 0
        entry.is_taken = True
    run.spares.away = heap.push(tables.repairs, run.spares.away, back_at, count << RACK_BITS | rack)
    if takes_it_out(model, entry.away, count):
        racks.out += 1
        run.totals.most_in_repair = max(run.totals.most_in_repair, racks.out)
        tables.leaving[racks.leaving] = block
        racks.leaving += 1
    entry.away += count


def vacate(run: Run, tables: Tables, now: float) -> int:
    """One of the blocks that are leaving gives up its rack. Returns that block."""
    racks = run.racks
    racks.leaving -= 1
    block = tables.leaving[racks.leaving]
    tables.racks[rack_of(run, tables, block)].is_taken = False
    seat(run, tables, block, NO_RACK)
    if not racks.homeless:
        racks.short_since = now
    racks.homeless = heap.push(tables.homeless, racks.homeless, float(block), block)
    return block


def take_rack(model: Model, run: Run, tables: Tables) -> int:
    """The best free rack in service, or NO_RACK. An unopened spare is whole, and last on a tie."""
    racks = run.racks
    if racks.opened < model.spares and not free_racks.has_a_whole_one(run, tables):
        racks.opened += 1
        return model.blocks + racks.opened - 1
    if not racks.free:
        return NO_RACK
    rack = free_racks.take_best(model, run, tables)
    tables.racks[rack].is_taken = True
    return rack


def house(model: Model, run: Run, tables: Tables, now: float) -> None:
    """The blocks without a rack take free ones, lowest first. With any left, the job is short."""
    racks = run.racks
    while racks.homeless:
        rack = take_rack(model, run, tables)
        if rack == NO_RACK:
            run.totals.ran_out = 1.0
            if not model.replicas:
                run.spares.ready_at = tables.repairs[0].at
            return
        seat(run, tables, tables.homeless[0].tag, rack)
        racks.homeless = heap.pop(tables.homeless, racks.homeless)
    run.totals.short_of_racks += now - racks.short_since
    run.spares.ready_at = now


def take_back(model: Model, run: Run, tables: Tables) -> None:
    """The earliest repair ends, and its nodes return to their rack."""
    rack, count = unpack(tables.repairs[0].tag)
    run.spares.away = heap.pop(tables.repairs, run.spares.away)
    entry = tables.racks[rack]
    was_in_service = is_in_service(model, entry.away)
    entry.away -= count
    if entry.is_taken or not is_in_service(model, entry.away):
        return
    if not was_in_service:
        run.racks.out -= 1
        free_racks.add(run, tables, rack)
    free_racks.promote(model, tables, rack)


def catch_up(model: Model, run: Run, tables: Tables, now: float) -> None:
    """Play the returns up to `now`. Blocks move once all those of one instant are in."""
    repairs = tables.repairs
    while run.spares.away and repairs[0].at <= now:
        back_at = repairs[0].at
        take_back(model, run, tables)
        is_last = not run.spares.away or repairs[0].at > back_at
        if is_last and run.racks.homeless:
            house(model, run, tables, back_at)


def finish(model: Model, run: Run, tables: Tables) -> None:
    """Book a shortage that lasts until the run's end."""
    catch_up(model, run, tables, run.end_at)
    if run.racks.homeless:
        run.totals.short_of_racks += run.end_at - run.racks.short_since
