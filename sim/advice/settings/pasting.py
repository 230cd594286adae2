"""From a decision to the lines that carry it out."""

from sim.advice.settings import checkpoints, frameworks
from sim.advice.settings.decision import Outcome
from sim.advice.settings.frameworks import Pasted
from sim.advice.settings.retention import RetentionAdvice


def lines(
    today: Outcome, recommended: Outcome, retention: RetentionAdvice | None, has_best: bool
) -> Pasted | None:
    """The settings for each framework. They need a step time, and a best interval."""
    job = recommended.job
    steps = checkpoints.in_steps(job, recommended.interval_s)
    if not steps or not has_best:
        return None
    timeout_s = None
    if "detection.timeout" in recommended.settings:
        timeout_s = round(job.detection.timeout)
    keep = retention.keep if retention else None
    return frameworks.settings(steps, timeout_s, keep, recommended.has_notice)
