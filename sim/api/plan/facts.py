"""What `plan` finds."""

from dataclasses import dataclass, field
from typing import Literal

from sim.advice.changes.levers import Lever
from sim.advice.changes.roadmap import Skipped, Step, Total
from sim.advice.money.finish import Forecast
from sim.advice.money.saving import Saving
from sim.advice.money.schedule import Schedule
from sim.advice.settings.checkpoints import IntervalAdvice, Resized
from sim.advice.settings.decision import Decision, Outcome
from sim.advice.settings.notice import NoticeAdvice
from sim.advice.settings.recommendation import Advice
from sim.advice.settings.retention import RetentionAdvice
from sim.advice.settings.spares import SparesAdvice
from sim.advice.settings.timeout import TimeoutAdvice
from sim.advice.sizes.scaling import Size, SizeAdvice
from sim.advice.tuning.curves import Dot, IntervalCurves
from sim.base.internal import INTERNAL
from sim.base.messages import Message
from sim.montecarlo.statistics import Spread
from sim.scenario.schema.scenario import Scenario


@dataclass(frozen=True, repr=False)
class PlanFacts:
    """A plan. Advice that the scenario gives no ground for is None."""

    scenario: Scenario
    job_mtbf_s: float
    method: Literal["exact", "simulation"]
    no_exact_reason: str | None

    # The decision: every recommendation together, on fresh faults.
    today: Outcome
    recommended: Outcome
    gain: float
    gain_stderr: float | None
    saving: Saving | None
    roadmap: list[Step]
    skipped: list[Skipped]
    quick_recovery: Total | None  # fast attribution with the smallest safe recovery
    start: str | None  # in ISO 8601
    deadline_s: float | None
    retention: RetentionAdvice | None
    settings: dict[str, str] | None  # by framework
    settings_notes: dict[str, str] | None  # by framework
    settings_timeout_s: int | None  # the timeout in the settings

    # The recommended job at other sizes, if its work comes from a workload.
    sizes: list[Size]
    gpus_for_deadline: int | None
    fastest_gpus: int | None

    # Each setting alone, with the others as they are today.
    interval: IntervalAdvice
    resizing: list[Resized]
    timeout_s: float | None
    timeout: TimeoutAdvice | None
    spare_nodes: int | None
    spares: SparesAdvice | None
    notice: NoticeAdvice | None
    levers: list[Lever]

    # Today's job, on the scenario's own seed.
    finish_s: Spread | None
    cost: Spread | None
    deadline_chance: float | None

    warnings: list[Message]
    decision: Decision = field(metadata=INTERNAL, repr=False, compare=False)
    evidence: Advice = field(metadata=INTERNAL, repr=False, compare=False)
    size_advice: SizeAdvice | None = field(metadata=INTERNAL, repr=False)
    schedule: Schedule = field(metadata=INTERNAL, repr=False)
    curves: IntervalCurves = field(metadata=INTERNAL, repr=False, compare=False)
    teeth: list[Dot] = field(metadata=INTERNAL, repr=False, compare=False)
    forecast: Forecast | None = field(metadata=INTERNAL, repr=False, compare=False)
