"""The calculator's folded groups of fields, and what each shows for a scenario."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sim.base.errors import InputError, MissingKeyError, read
from sim.base.units import DAY, HOUR, parse_probability, to_figures
from sim.report.names import in_words
from sim.scenario.schema.keys import kind_of
from sim.scenario.schema.scenario import Scenario
from sim.scenario.schema.values import Kind, within


class Field(NamedTuple):
    """A box for text, which sets one key of the scenario. With stops it has a slider too."""

    name: str
    key: str
    hint: str
    stops: Sequence[str] = ()  # the value at each position, so that the browser needs no arithmetic
    own_label: str = ""  # where the box takes something other than its key does

    @property
    def label(self) -> str:
        """What the form calls it."""
        return self.own_label or in_words(self.key)


class Group(NamedTuple):
    """Fields that stay folded until they are wanted."""

    title: str
    fields: list[Field]


_DROP = "recovery.drop_replica"
_STRAGGLER = "failures.classes.straggler"
_CORRUPTION = "failures.classes.corruption"
WEIGHTS = (f"{_STRAGGLER}.weight", f"{_CORRUPTION}.weight")
parse_share = within(parse_probability, 0, 0.49)  # of the faults, which the form makes a weight

# fmt: off
GROUPS = [
    Group("Model and storage", [
        Field("parameters", "workload.parameters", "The model's size, like 70B."),
        Field("tokens", "workload.tokens", "To train on, like 15T. They give the work."),
        Field("gpu", "workload.gpu", "Like a100, h100 or b200."),
        Field("mfu", "workload.mfu",
              "MFU: the share of the GPU's peak speed that training achieves, like 40%."),
        Field("write", "storage.write",
              "Of the whole job, like 200GB/s. It gives the stall, the write and the load."),
        Field("staging", "storage.staging",
              "From one GPU to its host, like 1GB/s. With it the write is in the background."),
    ]),
    Group("Price and work", [
        Field("price", "cluster.gpu_hour_price", "Like 2.50."),
        Field("work", "job.work", "The time that it would take with no loss, like 45d."),
    ]),
    Group("Scheduler", [
        Field("time_limit", "scheduler.time_limit",
              "The longest that an allocation lasts, like 24h."),
        Field("notice", "scheduler.notice",
              "The warning before a stop, for a last checkpoint, like 5m."),
        Field("preemptions", "scheduler.preempt_every",
              "The mean time until the whole job is evicted, like 3d."),
        Field("queue", "scheduler.queue_wait",
              "Before each full restart, like 40m or {median: 40m, p90: 3h}."),
    ]),
    Group("Spares", [
        Field("spares", "cluster.spare_nodes",
              "They replace faulty ones, and are paid for. Like 64, or unlimited."),
        Field("repair", "cluster.repair_time", "Until a faulty node is a spare again, like 2d."),
    ]),
    Group("Elastic replicas", [
        Field("replica", f"{_DROP}.gpus",
              "A replica that is hit drops out, and the others go on. It must divide the GPUs."),
        Field("drop", f"{_DROP}.time", "For the others, like 90s."),
        Field("back", f"{_DROP}.back_after", "Until it rejoins, like 10m."),
        Field("overhead", f"{_DROP}.overhead", "Speed lost for good, like 3%."),
    ]),
    Group("Silent faults", [
        Field("stragglers", f"{_STRAGGLER}.weight",
              "The share of the MTBF's faults that only slow the job, like 10%.",
              own_label="Stragglers"),
        Field("slowdown", f"{_STRAGGLER}.slowdown", "Speed lost to one, like 25%."),
        Field("straggler_detection", f"{_STRAGGLER}.detection", "Like 40m."),
        Field("corruptions", f"{_CORRUPTION}.weight",
              "The share that void all work until they are found, like 1%.",
              own_label="Corruptions"),
        Field("corruption_detection", f"{_CORRUPTION}.detection", "Like 2h."),
    ]),
]
# fmt: on
FIELDS = [field for group in GROUPS for field in group.fields]


def completed(base: Scenario, settings: Mapping[str, Any]) -> dict[str, Any]:
    """`settings` with what follows from them in `base`, and with shares of faults as weights."""
    changed = dict(settings)
    if f"{_DROP}.gpus" in settings:
        changed["recovery.replace_node"] = None
    if any(key.startswith((_STRAGGLER, _CORRUPTION)) for key in settings):
        changed |= _silent_classes(base, settings)
    return changed


def _silent_classes(base: Scenario, settings: Mapping[str, Any]) -> dict[str, Any]:
    added: dict[str, Any] = {}
    if not base.failures.classes:
        added["failures.classes.crash.weight"] = 1
    for section in (_STRAGGLER, _CORRUPTION):
        is_new = section.rpartition(".")[2] not in base.classes
        if not is_new or not any(key.startswith(section) for key in settings):
            continue
        for field in FIELDS:
            if field.key.startswith(section) and settings.get(field.key) is None:
                raise MissingKeyError("is required. Add it.", key=field.key)
        if section == _CORRUPTION:
            added[f"{section}.corrupts"] = True
    return added | _weights(base, settings)


def _weights(base: Scenario, settings: Mapping[str, Any]) -> dict[str, float]:
    """The weights that give each silent class its share. One that was not typed keeps its own."""
    today = {key: share for key in WEIGHTS if (share := _share_of(base, key)) is not None}
    typed = [key for key in WEIGHTS if key in settings]
    if not typed:
        return {}
    shares = today | {key: read(parse_share, settings[key] or 0, key) for key in typed}
    others = _total_weight(base) * (1 - sum(today.values()))
    left = 1 - sum(shares.values())
    if others <= 0 or left <= 0:
        raise InputError("leaves no share for the other faults. Lower it.", key=typed[-1])
    return {key: to_figures(others * share / left, 6) for key, share in shares.items()}


def _total_weight(scenario: Scenario) -> float:
    return sum(kind.weight for kind in scenario.classes.values())


def _share_of(scenario: Scenario, key: str) -> float | None:
    kind = scenario.classes.get(key.split(".")[2])
    return kind.weight / _total_weight(scenario) if kind else None


def fields_of(scenario: Scenario) -> dict[str, dict[str, Any]]:
    """Each field's text for this scenario, by the field's name."""
    written = scenario.to_dict()
    shown = {field.name: {"text": _text(scenario, written, field)} for field in FIELDS}
    if scenario.derived and "job.work" in scenario.derived.in_use and scenario.job.work:
        shown["work"] = {"text": _rounded(scenario.job.work), "derived": "Derived from the model."}
    return shown


def _rounded(seconds: float) -> str:
    """A long time in days or hours, to four digits."""
    unit, unit_s = ("d", DAY) if seconds >= DAY else ("h", HOUR)
    return f"{to_figures(seconds / unit_s, 4):g}{unit}"


def _text(scenario: Scenario, written: Any, field: Field) -> str:
    if field.key in WEIGHTS:
        share = _share_of(scenario, field.key)
        return "" if share is None else f"{100 * share:.3g}%"
    for part in field.key.split("."):
        written = (written or {}).get(part)
    if written is None:
        return ""
    if isinstance(written, dict):
        return "{" + ", ".join(f"{name}: {value}" for name, value in written.items()) + "}"
    return f"{100 * written:.6g}%" if kind_of(field.key) is Kind.SHARE else str(written)
