"""What to know when jobs of different sizes are held side by side."""

from collections.abc import Iterable

from sim.advice.sizes.scaling import work_is_derived
from sim.base.messages import Message
from sim.base.units import show_duration
from sim.scenario.schema.scenario import Scenario


def unscaled_work(scenario: Scenario, references: Iterable[Scenario]) -> list[Message]:
    """A caution if one of `references` has the same `job.work` on another number of GPUs."""
    work_s = scenario.job.work
    gpus = scenario.cluster.gpus
    if not work_s or work_is_derived(scenario):
        return []
    for reference in references:
        other_gpus = reference.cluster.gpus
        if reference.job.work != work_s or other_gpus == gpus:
            continue
        scaled = show_duration(work_s * other_gpus / gpus).replace(",", "")
        text = (
            f"the work is held equal in time, {show_duration(work_s)} on both {other_gpus:,} and "
            f"{gpus:,} GPUs, so the smaller job computes less and their finish times and costs do "
            f"not compare. For the same computation on {gpus:,} GPUs, set job.work to {scaled} "
            "if speed is in proportion to GPUs, or else from your measured speed."
        )
        # Under job.work it would hide that key's other cautions, as a sweep shows one for each key.
        return [Message(text, key="job")]
    return []
