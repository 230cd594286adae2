"""What pages say of a scheduler, elastic replicas and silent faults, where a job has them."""

from collections.abc import Iterator

from sim.montecarlo.prepared import Prepared
from sim.montecarlo.statistics import Simulated
from sim.report.formatting import amount, listed
from sim.report.page import Text
from sim.scenario.schema.scenario import Scenario


def has_stops(scenario: Scenario) -> bool:
    """Whether a time limit or a preemption can end the job's allocation."""
    scheduler = scenario.scheduler
    return bool(scheduler and (scheduler.time_limit or scheduler.preempt_every))


def has_live_replicas(scenario: Scenario) -> bool:
    """Whether the other replicas hold the state, so that dropping one loses no work."""
    drop = scenario.recovery.drop_replica
    return bool(drop and not drop.reloads)


def can_slow(scenario: Scenario) -> bool:
    """Whether the job can compute below its full speed."""
    has_stragglers = any(kind.slowdown for kind in scenario.classes.values())
    return bool(scenario.recovery.drop_replica) or has_stragglers


def beyond_the_formulas(job: Prepared) -> Iterator[Text]:
    """The features of this job that Young and Daly leave out."""
    if features := [each.beyond_daly for each in job.features if each.beyond_daly]:
        yield Text(f"Young and Daly know nothing of {listed(features, 'or')}.")


def not_in_a_loss(scenarios: list[Scenario]) -> str:
    """What these jobs lose that the loss per fault leaves out, as a list in words."""
    names = ["checkpoint stalls"]
    if any(map(has_stops, scenarios)):
        names.append("the cost of stops")
    if any(map(can_slow, scenarios)):
        names.append("slowdown")
    return listed(names, "and")


def beyond_the_loss(scenarios: list[Scenario]) -> Iterator[Text]:
    """A note on the loss per fault, if stops or slowdown make it only a part of the story."""
    if any(has_stops(scenario) or can_slow(scenario) for scenario in scenarios):
        yield Text(f"The loss per fault leaves out {not_in_a_loss(scenarios)}.", "note")


def stops(scenario: Scenario, simulated: Simulated) -> Iterator[Text]:
    """How often an allocation ended, and how often the job had saved first."""
    if has_stops(scenario):
        saved = amount(simulated.saved_stops)
        yield Text(f"Stops: {amount(simulated.stops)} a run, {saved} after a last checkpoint.")


def corruptions(simulated: Simulated) -> Iterator[Text]:
    """The checkpoints that undoing corruptions took, and the corruptions that were never undone."""
    needed = simulated.checkpoints_needed
    if not needed:
        return
    yield Text(
        f"Checkpoints needed to undo corruptions: p50 {needed.p50:,.0f}, "
        f"p90 {needed.p90:,.0f}, p99 {needed.p99:,.0f}."
    )
    yield Text(
        f"Corruptions still unnoticed at the end: {amount(simulated.unnoticed_corruptions or 0)} "
        "a run. They cost nothing here, and the model knows when each noticed one struck, "
        "so the cost of corruption is a lower bound."
    )
