"""What pages say of the number of GPUs: how many a deadline needs, and where more stop helping."""

from collections.abc import Iterator
from functools import partial

from sim.advice.money.schedule import Schedule
from sim.advice.sizes.scaling import WORTH_A_DOUBLING, SizeAdvice
from sim.report.charts.sizes import finish_and_cost
from sim.report.formatting import percent, plural
from sim.report.page import CHART_WIDTH, Chart

HELD = (
    "Each GPU's speed (MFU), the batch and the restart times are held as GPUs are added, "
    "which flatters large jobs."
)
_WIDE_STEP = 2.5  # between sizes further apart, nothing says where doublings stop helping


def doubling(advice: SizeAdvice) -> str:
    """Where a doubling stops being worth it among these sizes, as a clause."""
    size = advice.diminishing
    share = percent(WORTH_A_DOUBLING, 0)
    if not size:
        most = plural(advice.sizes[-1].gpus, "GPU")
        return f"up to {most} a doubling still saves {share} of the time or more"
    following = advice.sizes[advice.sizes.index(size) + 1]
    where = f"from {plural(size.gpus, 'GPU')}"
    if following.gpus > _WIDE_STEP * size.gpus:
        where = f"on average between {size.gpus:,} and {following.gpus:,} GPUs"
    elif size is advice.sizes[0]:
        where = f"already {where}"
    return f"{where} a doubling saves under {share} of the time"


def chart(advice: SizeAdvice, schedule: Schedule, currency: str | None) -> Iterator[Chart]:
    """The finish and the cost against the size, if two sizes or more finish."""
    if sum(bool(size.finish_s) for size in advice.sizes) < 2:
        return
    draw = partial(finish_and_cost, advice=advice, schedule=schedule, currency=currency)
    caption = "The same computation at each size, on average. More GPUs meet faults more often."
    yield Chart("sizes", caption, draw, (CHART_WIDTH, 5.2))
