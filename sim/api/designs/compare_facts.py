"""What `compare` finds."""

from dataclasses import dataclass, field

from sim.advice.money.schedule import Schedule
from sim.api.designs.ranking import Design, Ranking, Winners
from sim.base.internal import INTERNAL, brief_repr
from sim.base.messages import Message
from sim.montecarlo.paired import Gain
from sim.scenario.schema.scenario import Scenario


@dataclass(frozen=True)
class Entry(Design):
    """One design of a comparison."""

    name: str
    scenario: Scenario
    gain: float  # over the first
    gain_stderr: float | None
    over_first: Gain = field(metadata=INTERNAL, repr=False)

    __repr__ = brief_repr


@dataclass(frozen=True, repr=False)
class CompareFacts:
    """Some designs, each held against the first."""

    scenarios: list[Entry]
    warnings: list[Message]
    start: str | None  # in ISO 8601
    deadline_s: float | None
    winners: Winners
    gpus_for_deadline: int | None  # these two need one workload at several speeds
    fastest_gpus: int | None
    ranking: Ranking = field(metadata=INTERNAL, repr=False)
    schedule: Schedule = field(metadata=INTERNAL, repr=False)

    @property
    def best(self) -> Entry:
        """The design of most goodput."""
        return self.scenarios[self.ranking.best.place]
