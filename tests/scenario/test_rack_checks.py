import re

import pytest

import sim
from sim.scenario.checks import job as checks
from tests.helpers import SMALLEST, scripted

RACKS = {
    "cluster.gpus": 256,
    "cluster.gpus_per_node": 4,
    "cluster.racks": {"nodes": 18, "used": 16},
    "cluster.repair_time": "2d",
}
BLAST = "failures.classes.power.blast_nodes"
REPLICA = "recovery.drop_replica.gpus"


def on_racks(changes):
    return {key: value for key, value in (RACKS | changes).items() if value is not None}


@pytest.mark.parametrize(
    ("changes", "key", "mend"),
    [
        ({"cluster.gpus": 288}, "cluster.gpus", "Write 256 or 320"),
        ({"cluster.gpus": 8}, "cluster.gpus", "Write 64,"),
        ({REPLICA: 32}, REPLICA, "Write 64,"),
        ({"cluster.racks.used": 64}, "cluster.racks.used", "Write 18 or less"),
        ({"cluster.spare_nodes": 0}, "cluster.racks", "spare_nodes: null removes"),
        ({"cluster.repair_time": None}, "cluster.racks", "needs cluster.repair_time.*like 2d"),
        ({"cluster.gpus_per_node": None}, "cluster.racks", "needs cluster.gpus_per_node.*like 4"),
        ({BLAST: "racks"}, BLAST, "like 16, or rack"),
        ({"cluster.racks": None, BLAST: "rack"}, BLAST, "Add cluster.racks"),
    ],
)
def test_an_error_names_the_key_and_the_mend(changes, key, mend):
    with pytest.raises(sim.InputError, match=f"{re.escape(key)}: .*{mend}"):
        sim.load(SMALLEST, on_racks(changes))


def test_a_trace_gives_the_repair_time_only_if_it_has_repairs():
    job = {"cluster": {"gpus_per_node": 8, "racks": {"nodes": 2}}, "job.duration": "100s"}
    job["checkpoint.interval"] = "1m"
    assert scripted([(10, 0, "", 40)], job).runs["waiting"][0] == 30
    with pytest.raises(sim.InputError, match=r"cluster\.racks: needs cluster\.repair_time"):
        scripted([10], job)


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({BLAST: "rack", "failures.classes.power.needs": "in_process"}, BLAST),
        (
            {
                "cluster.gpus": 64,
                "checkpoint.memory.interval": "1m",
                "recovery.replace_node.time": 0,
            },
            "checkpoint.memory",
        ),
    ],
)
def test_a_setting_that_does_nothing_is_warned_of(changes, key):
    assert [each.key for each in checks.warnings(sim.load(SMALLEST, on_racks(changes)))] == [key]
