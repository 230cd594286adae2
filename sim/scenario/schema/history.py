"""The layers that a scenario was made from, kept so that a report can name each value's source."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sim.scenario.loading.layers import Layer


@dataclass(frozen=True)
class History:
    """The layers, the most basic first. They have no part in whether two scenarios are equal."""

    layers: tuple["Layer", ...] = field(default=(), compare=False)
