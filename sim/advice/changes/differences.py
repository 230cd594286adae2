"""What a lever or a project changes: each input, from what to what."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from sim.base.units import to_figures, write_duration
from sim.montecarlo.preparing import prepare
from sim.scenario.schema.scenario import FaultClass, Scenario

_RETUNED = ("checkpoint.interval", "checkpoint.memory.interval")


class Difference(NamedTuple):
    """One dotted key, with its values as a file has them. None stands for an absent one."""

    key: str
    before: Any
    after: Any


def _leaves(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in section.items():
        if isinstance(value, Mapping) and set(value) != {"median", "p90"}:
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _inputs(scenario: Scenario, written_in: Mapping[str, FaultClass]) -> dict[str, Any]:
    """The failure rate is the job's, however it was given. Of a class, only written keys count."""
    inputs = scenario.model_dump(exclude_none=True)
    inputs["failures"] = {
        "job_mtbf": write_duration(to_figures(prepare(scenario).core.mtbf_s, 6)),
        "classes": {
            name: scenario.classes[name].model_dump(include=_chosen_in(kind))
            for name, kind in written_in.items()
        },
    }
    return dict(_leaves(inputs))


def _chosen_in(kind: FaultClass) -> set[str]:
    return set(kind.model_dump(exclude_none=True)) - {"weight"}


def between(before: Scenario, after: Scenario) -> list[Difference]:
    """The inputs that differ, but for the intervals, which follow from them, and new classes."""
    written = after.failures.classes or {}
    classes = {name: kind for name, kind in written.items() if name in before.classes}
    old, new = _inputs(before, classes), _inputs(after, classes)
    return [
        Difference(key, old.get(key), new.get(key))
        for key in new | old
        if old.get(key) != new.get(key) and key not in _RETUNED
    ]
