"""What each project changes in a scenario, given its figures.

Each function gives overrides, or raises UnfitError. `job` is the scenario, prepared.
"""

from typing import Any

from sim.advice.changes.change import LacksInputError, UnfitError, Values
from sim.advice.changes.what_ifs import fewer_failures
from sim.advice.tuning.trial import Overrides
from sim.base.units import to_figures, write_duration
from sim.montecarlo.prepared import FaultKind, Prepared
from sim.scenario.schema.scenario import FaultClass, Scenario
from sim.scenario.schema.sections import mean_of, written_with_mean

_HAS_IT = "The job has it already."
_NO_DETECTION = "The scenario takes faults as noticed at once. Give detection.timeout to value it."
_NO_DIAGNOSIS = (
    "The scenario takes a diagnosis as instant and always right. "
    "Give attribution.time and attribution.accuracy to value it."
)


def _written(seconds: float) -> str:
    return write_duration(to_figures(seconds, 6))


def _loud(job: Prepared) -> list[FaultKind]:
    return [kind for kind in job.classes if not kind.is_silent]


def _part_of(scenario: Scenario, kind: FaultKind, share: float) -> dict[str, Any]:
    """A class like `kind`, as it is written, with this share of its weight."""
    written = (scenario.failures.classes or {}).get(kind.name, FaultClass())
    return written.model_dump(exclude_none=True) | {"weight": kind.weight * share}


def _unused(name: str, job: Prepared) -> str:
    while any(kind.name == name for kind in job.classes):
        name += "_"
    return name


def asynchronous(_: Scenario, job: Prepared, values: Values) -> Overrides:
    """The write takes as long as it did, in the background."""
    if job.persist_s or job.stall_s <= values["stall"]:
        raise UnfitError(_HAS_IT)
    return {
        "checkpoint.stall": _written(values["stall"]),
        "checkpoint.persist": _written(job.stall_s),
    }


def health_checks(scenario: Scenario, job: Prepared, values: Values) -> Overrides:
    """Faults are noticed by a check, but for the hangs, which take as long as they did."""
    if not any(kind.detection.mean_s for kind in _loud(job)):
        raise LacksInputError(_NO_DETECTION)
    slow = [kind for kind in _loud(job) if kind.detection.mean_s > values["detection"]]
    slow_weight = sum(kind.weight for kind in slow)
    hang_weight = values["hangs"] * sum(kind.weight for kind in _loud(job))
    if slow_weight <= 1.01 * hang_weight:  # the hundredth is for weights that were rounded
        raise UnfitError(_HAS_IT)
    hangs = hang_weight / slow_weight
    classes = {kind.name: _part_of(scenario, kind, 1) for kind in job.classes}
    # A trace's row that names its class would never land in a new one. And a new one would deal
    # the rare silent faults anew, whose noise hides the gain. The mean time serves as well.
    keeps_its_classes = job.replay or any(kind.is_silent for kind in job.classes)
    for kind in slow:
        if keeps_its_classes:
            mean_s = hangs * kind.detection.mean_s + (1 - hangs) * values["detection"]
            classes[kind.name]["detection"] = _written(mean_s)
            continue
        caught = {"detection": _written(values["detection"])}
        classes[kind.name] = _part_of(scenario, kind, 1 - hangs) | caught
        if hangs and kind.weight:
            classes[_unused(f"{kind.name}_hang", job)] = _part_of(scenario, kind, hangs)
    return {"failures.classes": classes}


def attribution(scenario: Scenario, job: Prepared, values: Values) -> Overrides:
    """The diagnosis is quicker, and right more often."""
    overrides: Overrides = {}
    accuracy = values["accuracy"]
    time_s = to_figures(values["time"], 6)
    if job.core.attribution_s > 1.0001 * time_s:  # the margin is for quantiles that were rounded
        overrides["attribution.time"] = written_with_mean(job.attribution.time, time_s)
    if job.attribution.accuracy < accuracy:
        overrides["attribution.accuracy"] = accuracy
    classes = {
        name: {"accuracy": accuracy}
        for name, kind in (scenario.failures.classes or {}).items()
        if kind.accuracy and kind.accuracy < accuracy
    }
    if classes:
        overrides["failures.classes"] = classes
    if overrides:
        return overrides
    if not job.core.attribution_s and job.core.accuracy >= 1:
        raise LacksInputError(_NO_DIAGNOSIS)
    raise UnfitError(_HAS_IT)


def in_process(scenario: Scenario, job: Prepared, values: Values) -> Overrides:
    """The lightest rung. Unless a class needs only that, part of each is taken as software."""
    if job.recovery.in_process:
        raise UnfitError(_HAS_IT)
    rung = {"time": _written(values["time"]), "success": values["success"]}
    if any(kind.needs == "in_process" for kind in job.classes):
        return {"recovery.in_process": rung}
    share = values["software"]
    classes = {kind.name: _part_of(scenario, kind, 1) for kind in job.classes}
    for kind in _loud(job):
        hits_one_node = kind.blast_nodes == 1 and not kind.hits_rack
        if kind.weight and kind.needs == "replace_node" and hits_one_node:
            classes[kind.name] = _part_of(scenario, kind, 1 - share)
            software = _part_of(scenario, kind, share) | {"needs": "in_process"}
            classes[_unused(f"{kind.name}_software", job)] = software
    return {"recovery.in_process": rung, "failures.classes": classes}


def warm_spares(_: Scenario, job: Prepared, values: Values) -> Overrides:
    """The rung that swaps a node."""
    if job.recovery.replace_node:
        raise UnfitError(_HAS_IT)
    if job.recovery.drop_replica:
        raise UnfitError("The job drops a replica instead.")
    rung = {"time": _written(values["time"]), "success": values["success"]}
    return {"recovery.replace_node": rung}


def peer_memory(scenario: Scenario, job: Prepared, values: Values) -> Overrides:
    """The memory tier."""
    drop = job.recovery.drop_replica
    if job.memory:
        raise UnfitError(_HAS_IT)
    if drop and not drop.reloads:
        raise UnfitError("The job's replicas hold its state already.")
    if not (drop or job.recovery.replace_node):
        raise UnfitError("It needs node replacement, as a full restart drops the copy.")
    interval = scenario.to_dict()["checkpoint"]["interval"]  # only where the search begins
    memory = {
        "interval": interval,
        "stall": _written(values["stall"]),
        "load": write_duration(min(values["load"], mean_of(job.restart.load))),
    }
    return {"checkpoint.memory": memory}


def elastic(_: Scenario, job: Prepared, values: Values) -> Overrides:
    """The rung that drops a replica, in place of node replacement and the memory tier."""
    if job.recovery.drop_replica:
        raise UnfitError(_HAS_IT)
    wanted = values["replicas"]
    nearby = range(2, 4 * int(wanted))
    block = job.gpus_per_node * (job.racks.block if job.racks else 1)
    counts = [count for count in nearby if job.gpus % (count * block) == 0]
    if not counts:
        raise UnfitError(f"The job's nodes do not divide into about {wanted:g} replicas.")
    count = min(counts, key=lambda count: max(count / wanted, wanted / count))
    rung = {
        "gpus": job.gpus // count,
        "time": _written(values["time"]),
        "back_after": _written(values["time"] + values["absence"]),
        "success": values["success"],
        "overhead": values["overhead"],
    }
    return {"recovery.replace_node": None, "checkpoint.memory": None, "recovery.drop_replica": rung}


def repeat_offenders(scenario: Scenario, job: Prepared, values: Values) -> Overrides:
    """Fewer faults of every class."""
    return fewer_failures(scenario, job, kept=1 - values["fewer"])


def silent_faults(_: Scenario, job: Prepared, values: Values) -> Overrides:
    """Stragglers and corruptions are noticed sooner."""
    silent = [kind for kind in job.classes if kind.is_silent]
    if not silent:
        raise UnfitError("The scenario has no silent faults.")
    classes = {}
    for kind in silent:
        detection_s = values["corruption" if kind.corrupts else "straggler"]
        if kind.detection.mean_s > detection_s:
            classes[kind.name] = {"detection": _written(detection_s)}
    if not classes:
        raise UnfitError(_HAS_IT)
    return {"failures.classes": classes}
