"""What the results of `compare` and `sweep` share."""

from dataclasses import dataclass, field
from typing import Any

from sim.api.designs.ranking import Winner
from sim.api.designs.winners import Designs
from sim.base.internal import INTERNAL


@dataclass(frozen=True)
class Winners:
    """A ranking for scripts. Each list has places from 0: the winner's, and then any ties."""

    goodput: list[int]
    cheapest: list[int]
    fastest: list[int]


@dataclass(frozen=True, repr=False)
class Ranked:
    """The winners among some designs."""

    start: str | None  # in ISO 8601
    deadline_s: float | None
    winners: Winners
    gpus_for_deadline: int | None  # these two need one workload at several speeds
    fastest_gpus: int | None
    designs: Designs = field(metadata=INTERNAL, compare=False)


def _with_ties(winner: Winner | None) -> list[int]:
    return [winner.place, *winner.tied] if winner else []


def ranked(designs: Designs) -> dict[str, Any]:
    """The fields of `Ranked`. There may be no designs at all."""
    winners = Winners([], [], [])
    for_deadline = fastest = None
    if designs.candidates:
        ranking = designs.ranking
        winners = Winners(*map(_with_ties, (ranking.best, ranking.cheapest, ranking.fastest)))
        if ranking.fastest:
            fastest = designs.designs[ranking.fastest.place].gpus
            for_deadline = designs.designs[ranking.on_time[0]].gpus if ranking.on_time else None
    start = designs.schedule.start
    return {
        "start": start.isoformat() if start else None,
        "deadline_s": designs.schedule.deadline_s,
        "winners": winners,
        "gpus_for_deadline": for_deadline,
        "fastest_gpus": fastest,
        "designs": designs,
    }
