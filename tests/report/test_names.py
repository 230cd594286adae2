import pytest

from sim.report.names import in_words
from sim.scenario.schema.keys import key_at, keys, kind_of
from sim.scenario.schema.sections import Fact, Setting
from sim.scenario.schema.values import Kind


def test_every_key_has_a_name_of_its_own_in_words():
    dotted = [".".join(path).replace("*", "hang") for path in keys()]
    names = [in_words(key) for key in dotted]
    assert [name for name in names if "." in name or "_" in name or name[0].islower()] == []
    assert len(set(names)) == len(dotted)


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("checkpoint.stall", "Checkpoint stall"),
        ("checkpoint.stall_s", "Checkpoint stall"),
        ("scheduler.queue_wait.p90", "Queue wait, 90th percentile"),
        ("failures.classes.NVLink_down.weight", "Weight of NVLink_down faults"),
        ("failures.classes.{0}.detection.median", "Detection time of {0} faults, median"),
        ("failures.classes.median", "Faults of class median"),
        ("storage.write", "Storage write rate"),
        ("no.such.median", "no.such.median"),
    ],
)
def test_names(key, name):
    assert in_words(key) == name


def test_every_input_knows_its_kind_and_whether_it_is_a_fact():
    inputs = [key for key in map(key_at, keys()) if isinstance(key.label, Fact | Setting)]
    assert all(key.kind for key in inputs)
    assert isinstance(key_at("detection.timeout").label, Setting)
    assert isinstance(key_at("failures.classes.hang.detection.p90").label, Fact)
    kinds = [kind_of(key) for key in ("cluster.repair_time", "workload.mfu", "storage.read", "job")]
    assert kinds == [Kind.TIME, Kind.SHARE, Kind.RATE, None]
