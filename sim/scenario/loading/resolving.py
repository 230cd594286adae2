"""From merged settings to a scenario whose ordinary keys hold the derived times, in seconds."""

from dataclasses import replace
from typing import Any

from sim.scenario.loading.layers import keys_set_in
from sim.scenario.schema.scenario import Scenario
from sim.scenario.schema.values import Steps
from sim.scenario.schema.workload import derive


def resolve(settings: dict[str, Any]) -> Scenario:
    """The scenario of `settings`, not yet checked across keys. Raises Pydantic's errors."""
    scenario = Scenario.model_validate(_with_room_for_a_stall(settings))
    return _with_work_in_seconds(_with_derived(scenario, keys_set_in(settings)))


def _with_room_for_a_stall(settings: dict[str, Any]) -> dict[str, Any]:
    """The stall is required, unless a storage is there to derive it from."""
    checkpoint = settings.get("checkpoint", {})
    if "storage" not in settings or not isinstance(checkpoint, dict):
        return settings
    return settings | {"checkpoint": {"stall": 0} | checkpoint}


def _with_time(scenario: Scenario, key: str, seconds: float) -> Scenario:
    section, name = key.split(".")
    changed = getattr(scenario, section).model_copy(update={name: seconds})
    return scenario.model_copy(update={section: changed})


def _with_derived(scenario: Scenario, written: set[str]) -> Scenario:
    if not scenario.workload:
        return scenario
    derived = derive(scenario.workload, scenario.storage, scenario.cluster.gpus)
    if "job.duration" in written:
        written = written | {"job.work"}
    in_use = tuple(key for key in derived.times_s if key not in written)
    for key in in_use:
        scenario = _with_time(scenario, key, derived.times_s[key])
    scenario._derived = replace(derived, in_use=in_use)
    return scenario


def _with_work_in_seconds(scenario: Scenario) -> Scenario:
    work: object = scenario.job.work
    if not isinstance(work, Steps):
        return scenario
    scenario = _with_time(scenario, "job.work", scenario.seconds(work))
    scenario._work_steps = work.count
    return scenario
