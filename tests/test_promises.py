"""A scenario that a release read or wrote opens in every later one."""

import pytest
from ruamel.yaml import YAML

import sim
from tests.helpers import ROOT


@pytest.mark.parametrize(
    "choice",
    [
        {},
        {"failures": {"gpu_mtbf": "5y"}, "job": {"duration": "54d", "step_time": "6s"}},
        {
            "failures": {"job_mtbf": "3h"},
            "cluster": {"gpus": 8, "gpus_per_node": 8, "repair_time": "2d"},
        },
        {"failures": {"observed": {"failures": 12, "gpu_time": "44979d"}}},
        {
            "failures": {
                "trace": {
                    "file": __file__,
                    "nodes": 400,
                    "over": "349d",
                    "keep": 0.5,
                    "start": "random",
                }
            }
        },
    ],
)
def test_format_1_opens_whole(choice):
    data = YAML(typ="safe").load(ROOT / "tests/released/format_1.yaml") | choice
    assert sim.load(data).to_dict() == data


def test_a_workload_opens_with_its_derived_times():
    scenario = sim.load(ROOT / "tests/released/workload.yaml")
    step_s = 6 * 10e9 * 4e6 / (1024 * 989e12 * 0.4)
    assert scenario.job.work == pytest.approx(1000 * step_s)
    assert (scenario.checkpoint.persist, scenario.restart.load) == (12, 6)
    assert (scenario.scheduler.preempt_notice, scenario.recovery.drop_replica.gpus) == (30, 256)
    assert sim.load(scenario.to_dict()).to_dict() == scenario.to_dict()


def test_racks_ranges_and_limits_open_whole():
    scenario = sim.load(ROOT / "tests/released/racks_and_ranges.yaml")
    assert (scenario.cluster.paid_gpus, scenario.limits.stored) == (18 * 72, 10e12)
    assert (scenario.restart.init, scenario.share_done) == pytest.approx((240, 0.4))
    assert scenario.to_dict()["restart"]["init"] == "2m to 8m"
    assert sim.load(scenario.to_dict()).to_dict() == scenario.to_dict()
