"""The recommended job's settings, ready to paste."""

from typing import NamedTuple

from sim.advice.settings import checkpoints, frameworks
from sim.advice.settings.decision import Outcome
from sim.advice.settings.retention import RetentionAdvice


class Settings(NamedTuple):
    """Texts and notes by the framework's name, and the timeout in them."""

    texts: dict[str, str] | None = None
    notes: dict[str, str] | None = None
    timeout_s: int | None = None


def settings(recommended: Outcome, kept: RetentionAdvice | None) -> Settings:
    """There are none without a step time."""
    job = recommended.job
    steps = checkpoints.in_steps(job, recommended.interval_s)
    if not steps:
        return Settings()
    wanted_s = job.detection.timeout
    safe_s = frameworks.safe_timeout_s(wanted_s, job.step_s or 0, job.stall_s, job.persist_s)
    keep = kept.keep if kept else None
    by_name = frameworks.settings(steps, safe_s, keep, signalled=recommended.has_notice)
    texts = {name: pasted.text for name, pasted in by_name.items()}
    notes = {name: pasted.note for name, pasted in by_name.items()}
    return Settings(texts, notes, safe_s)
