"""A heap of times, earliest first. It is written out because `heapq` does not compile on arrays."""

from sim.engine.state import Due, Run, Table


def has_room(run: Run, size: int, room: int) -> bool:
    """Whether a heap of `size` entries can take another. If not, the run is cut short as void."""
    if size < room:
        return True
    run.overflowed = True
    run.end_at = run.now
    return False


def put(heap: Table[Due], place: int, at: float, tag: int) -> None:
    """Overwrite one entry."""
    entry = heap[place]
    entry.at = at
    entry.tag = tag


def push(heap: Table[Due], size: int, at: float, tag: int) -> int:
    """Add an entry to the `size` that there are, and return the new size."""
    place = size
    while place:
        parent = heap[(place - 1) >> 1]
        if parent.at <= at:
            break
        put(heap, place, parent.at, parent.tag)
        place = (place - 1) >> 1
    put(heap, place, at, tag)
    return size + 1


def replace_first(heap: Table[Due], size: int, at: float, tag: int) -> None:
    """Remove the earliest entry, and add another."""
    place = 0
    child = 1
    while child < size:
        if child + 1 < size:
            child += heap[child + 1].at < heap[child].at  # quicker than a branch
        earlier = heap[child]
        if earlier.at >= at:
            break
        put(heap, place, earlier.at, earlier.tag)
        place = child
        child = 2 * child + 1
    put(heap, place, at, tag)


def pop(heap: Table[Due], size: int) -> int:
    """Remove the earliest of `size` entries, and return the new size."""
    last = heap[size - 1]
    replace_first(heap, size - 1, last.at, last.tag)
    return size - 1
