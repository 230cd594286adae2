"""Which nodes are bad, and draining them."""

from sim.engine.state import Job, Stores

BAD = 2**62


def make_bad(j: Job, s: Stores, node: int) -> None:
    if s.marks[node] != BAD:
        s.marks[node] = BAD
        s.bad_nodes[j.bad] = node
        j.bad += 1


def drain_bad(j: Job, s: Stores) -> None:
    while j.bad:
        j.bad -= 1
        s.marks[s.bad_nodes[j.bad]] = 0
