"""From a job at its best intervals to the decision: what `plan` and the calculator share."""

from collections.abc import Callable
from typing import NamedTuple

from sim.advice.settings import notice, spares, timeout
from sim.advice.settings.decision import Decision, decide
from sim.advice.settings.recommendation import Advice, recommend
from sim.advice.tuning.trial import Tuned, Tuner
from sim.montecarlo.prepared import Prepared
from sim.scenario.schema.scenario import Scenario


class Decided(NamedTuple):
    """The decision, and the searches behind it."""

    evidence: Advice  # the last search for each setting
    decision: Decision

    @property
    def timed(self) -> Prepared:
        """The recommended job for a fixed time, from which a roadmap starts."""
        return self.decision.recommended.job.lasting(self.evidence.best.job.duration_s)


def each_alone(timed: Prepared, best: Tuned, tuner: Tuner) -> Advice:
    """The search for each setting. `timed` is the job for a fixed time, and `best` that tuned."""
    timing = timeout.advise(timed if best.job.free_checkpoints else best.job, tuner)
    return Advice(best, timing, spares.advise(best, tuner), notice.advise(best, tuner))


def together(
    scenario: Scenario,
    job: Prepared,
    alone: Advice,
    deadline_s: float | None,
    tuner: Tuner,
    on_found: Callable[[], None] = lambda: None,
) -> Decided:
    """Find the settings together, call `on_found`, and check them on fresh faults."""
    found = recommend(scenario, job, alone, tuner)
    on_found()
    return Decided(found.evidence, decide(scenario, found, deadline_s, tuner))
