"""What a change saves on a given amount of work: time, GPU-hours and money."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sim.advice.money import cost
from sim.base.units import HOUR
from sim.montecarlo import paired
from sim.montecarlo.paired import Estimate
from sim.montecarlo.prepared import Prepared

LEAST_GOODPUT = 0.01  # under this, the time that work takes is no figure to quote


class Rated(NamedTuple):
    """A job and its goodput."""

    job: Prepared
    estimate: Estimate


@dataclass(frozen=True)
class Saving:
    """What `work_s` of useful work takes less. Each margin is half of a 95% interval.

    A margin is 0 if the figure is exact, and None after one run.
    """

    work_s: float
    time_s: float
    time_margin_s: float | None
    gpu_hours: float  # paid for, spares included
    money: float | None  # these two need a price
    money_margin: float | None

    @property
    def costs_more(self) -> bool:
        """Whether the bill grows: in money, or without a price in GPU-hours."""
        return (self.gpu_hours if self.money is None else self.money) < 0


def _paid_gpu_hours(rated: Rated, work_s: float) -> float:
    return work_s / HOUR * rated.job.gpus / cost.useful_per_paid(*rated)


def _sum(figures: Sequence[float | None]) -> float | None:
    return None if None in figures else sum(figure or 0.0 for figure in figures)


def total(savings: Sequence[Saving]) -> Saving:
    """Savings on the same work, added up. So are their margins, which can only overstate them."""
    return Saving(
        work_s=savings[0].work_s,
        time_s=sum(each.time_s for each in savings),
        time_margin_s=_sum([each.time_margin_s for each in savings]),
        gpu_hours=sum(each.gpu_hours for each in savings),
        money=_sum([each.money for each in savings]),
        money_margin=_sum([each.money_margin for each in savings]),
    )


def saving(before: Rated, after: Rated, work_s: float) -> Saving | None:
    """The saving from one to the other, or None if either does hardly any work."""
    old = before.estimate.goodput
    new = after.estimate.goodput
    if min(old, new) < LEAST_GOODPUT:
        return None
    margin = paired.gain(after.estimate, before.estimate).margin
    old_hours = _paid_gpu_hours(before, work_s)
    new_hours = _paid_gpu_hours(after, work_s)

    money = money_margin = None
    old_price = before.job.gpu_hour_price
    new_price = after.job.gpu_hour_price
    if old_price is not None and new_price is not None:
        money = old_hours * old_price - new_hours * new_price
        money_margin = margin and old_hours * old_price * margin / new
    return Saving(
        work_s=work_s,
        time_s=work_s / old - work_s / new,
        time_margin_s=margin and work_s * margin / (old * new),
        gpu_hours=old_hours - new_hours,
        money=money,
        money_margin=money_margin,
    )
