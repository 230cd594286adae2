import pytest

from sim.report.names import in_words
from sim.scenario.schema.keys import keys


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
