"""How the report of `fit` opens, for a reader who never ran it."""

from sim.api.fit.facts import FitFacts
from sim.base.units import show_duration
from sim.fleet.estimates import Interval
from sim.report.formatting import plural
from sim.report.page import Card


def between(interval_s: Interval) -> str:
    """A range of times, which may have no upper end."""
    low_s, high_s = interval_s
    if not high_s:
        return f"over {show_duration(low_s)}"
    return f"{show_duration(low_s)} to {show_duration(high_s)}"


def paragraphs(result: FitFacts) -> list[str]:
    """What the records hold, and what that means for a large job."""
    seen = (
        f"This cluster's records hold {plural(result.failures, 'failure')} in "
        f"{show_duration(result.gpu_time_s)} of GPU time."
    )
    likely = between(result.gpu_mtbf_interval_s)
    if not result.gpu_mtbf_s:
        return [
            f"{seen} That gives only a bound: one GPU's mean time between failures is {likely}."
        ]

    rate = (
        f"{seen} So one GPU fails every {show_duration(result.gpu_mtbf_s)} on average, "
        f"with a 95% interval of {likely}."
    )
    if result.steadiness and not result.steadiness.steady:
        rate += " The rate was not steady, so the real doubt is wider than that."
    jobs = [
        f"on {size.gpus:,} GPUs every {show_duration(size.job_mtbf_s)}" for size in result.job_mtbf
    ]
    meaning = f"Any one failure stops a whole job. At this rate a job stops {', '.join(jobs)}."
    if result.size_exponent and not result.size_exponent.may_be(1):
        meaning += " But here the rate does not grow in step with size, so take those as rough."
    return [rate, meaning]


def cards(result: FitFacts) -> list[Card]:
    """The count, and the time between the failures of a GPU and of a node."""
    exposure = f"In {show_duration(result.gpu_time_s)} of GPU time"
    found = [Card("Failures", f"{result.failures:,}", exposure)]
    for name, gpus in {"One GPU": 1, "One node": result.gpus_per_node}.items():
        size = result.rate.at_size(gpus)
        likely = between(size.job_mtbf_interval_s)
        if size.job_mtbf_s:
            mean = show_duration(size.job_mtbf_s)
            found.append(Card(f"{name} fails every", mean, f"95%: {likely}"))
        else:
            found.append(Card(f"{name}'s MTBF", likely, "Only a bound"))
    return found
