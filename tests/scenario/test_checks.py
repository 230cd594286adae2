import pytest

import sim
from sim.scenario.checks import job as checks
from tests.helpers import SMALLEST


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"cluster.spare_nodes": 4}, "cluster.spare_nodes: needs cluster.repair_time"),
        (
            {"cluster.repair_time": {"median": "2d", "p90": "1d"}},
            "cluster.repair_time.p90: is below the median",
        ),
        ({"cluster.repair_time": {"median": "2d"}}, "cluster.repair_time.p90: is required"),
        ({"restart.init": {"median": "2m", "p90": 0}}, "restart.init.p90: is below the median"),
        ({"restart.load": {"median": "2m"}}, "restart.load.p90: is required"),
        (
            {"attribution.time": {"median": 0, "p90": "1m"}},
            "attribution.time.median: must be above",
        ),
        (
            {"recovery.in_process.time": {"median": "0.001s", "p90": "30d"}},
            "recovery.in_process.time.p90: is so far above the median",
        ),
        ({"cluster.repair_time": "2"}, "cluster.repair_time: '2' has no unit"),
        (
            {"checkpoint": {"interval": "1m", "memory": {"interval": "2m"}}},
            "checkpoint.memory.interval: is above",
        ),
        ({"checkpoint.memory.interval": "5 steps"}, "checkpoint.memory.interval: .*job.step_time"),
        (
            {"detection.pauses": {"every": "1h", "median": "1s", "p90": "2s"}},
            "detection.pauses: needs detection.timeout",
        ),
        ({"failures.classes.a.weight": 0}, "failures.classes: has no class with a weight"),
        (
            {"failures.classes.a.needs": "replace"},
            "failures.classes.a.needs: .*Did you mean replace_node",
        ),
        ({"failures.classes.a.wieght": 1}, "failures.classes.a.wieght: .*Did you mean weight"),
        ({"failures.classes.a": 5}, "failures.classes.a: is a section"),
        ({"failures.weibull_shape": 0}, "failures.weibull_shape: .*out of range"),
        ({"attribution.accuracy": 0}, "attribution.accuracy: must be above 0"),
    ],
)
def test_contradictions(overrides, message):
    with pytest.raises(sim.InputError, match=message):
        sim.load(SMALLEST, overrides)


@pytest.mark.parametrize(
    ("overrides", "key"),
    [
        ({"checkpoint.memory.interval": "1m"}, "checkpoint.memory"),
        (
            {"checkpoint.memory": {"interval": "1m", "replicas": 1}, "recovery.replace_node": {}},
            "checkpoint.memory.replicas",
        ),
        ({"recovery.in_process": {}}, "recovery.in_process"),
        ({"recovery.replace_node.time": "1m"}, "recovery.replace_node.time"),
        ({"recovery.replace_node.success": 0}, "recovery.replace_node.success"),
        ({"attribution.relapse": "1m"}, "attribution.relapse"),
        (
            {"failures.classes.a": {"needs": "in_process", "blast_nodes": 2}},
            "failures.classes.a.blast_nodes",
        ),
    ],
)
def test_settings_that_do_nothing(overrides, key):
    warnings = checks.warnings(sim.load(SMALLEST, overrides))
    assert [warning.key for warning in warnings] == [key]


def test_a_repair_time_alone_gets_no_warning_as_plan_sizes_the_pool_by_it():
    assert list(checks.warnings(sim.load(SMALLEST, {"cluster.repair_time": "1d"}))) == []


def test_unlimited_spares_undo_an_inherited_pool():
    assert sim.load("16k_spares", {"cluster.spare_nodes": "unlimited"}).cluster.spare_nodes is None
