"""A job that is under way: what is done, what was measured, and a crash that repeats."""

from datetime import datetime, timedelta

import pytest

import sim
from tests.helpers import SMALLEST, bare_plan, warned_of

DAY = 86_400
FEW = {"simulation.runs": 10}
LEAKING = {
    "cluster": {"gpus": 512},
    "failures": {"job_mtbf": "100d", "crash_after": "220 steps"},
    "restart": {"init": "3m"},
    "checkpoint": {"interval": "100 steps", "stall": "20s"},
    "job": {"step_time": "12s", "duration": "5d"},
    "simulation": {"runs": 10},
}


@pytest.mark.parametrize("done", ["25%", "0.25", "10d", "100_000 steps", "1T tokens"])
def test_what_is_done_may_be_counted_in_any_unit(done):
    workload = {"parameters": "7B", "tokens": "4T", "tflops": 400}
    job = {
        "job": {"work": "400000 steps", "step_time": "8.64s", "done": done},
        "workload": workload,
    }
    scenario = sim.load(SMALLEST, job)
    assert scenario.work_left_s == pytest.approx(30 * DAY)
    assert sim.load(scenario.to_dict()).work_left_s == scenario.work_left_s


@pytest.mark.parametrize(
    ("done", "message"),
    [
        ("100%", "nothing is left"),
        ("5 steps", "a step has no length"),
        ("1T tokens", "workload.tokens"),
        ("40", "like 40%"),
    ],
)
def test_a_bad_amount_is_refused(done, message):
    with pytest.raises(sim.InputError, match=f"job.done: .*{message}"):
        sim.load(SMALLEST, {"job": {"work": "1d", "done": done}})


def test_the_forecast_is_of_what_is_left_from_now():
    under_way = sim.load("16k_async", FEW | {"job": {"work": "10d", "done": "60%"}})
    began = datetime.now() - timedelta(days=7)
    result = sim.plan(under_way, start=began, deadline="12d", roadmap=False, workers=1)
    assert abs(datetime.fromisoformat(result.start) - datetime.now()) < timedelta(minutes=10)
    assert result.deadline_s == pytest.approx(5 * DAY, abs=120)
    rest = bare_plan("16k_async", FEW | {"job.work": "4d"}).today.finish_s
    assert result.today.finish_s.p50 == pytest.approx(rest.p50)
    assert result.warnings == []


def test_another_size_has_the_same_share_left():
    scenario = sim.load("llama3_405b", {"job.done": "30d", "simulation.runs": 2})
    small, large = sim.sweep(scenario, {"cluster.gpus": [16384, 32768]}, workers=1).points
    works_s = [each.simulated.finish_s.mean * each.simulated.goodput for each in (small, large)]
    assert works_s[0] == pytest.approx(2 * works_s[1])


def test_the_pool_of_a_job_under_way_is_not_taken_as_full():
    def spares(job):
        return bare_plan(
            "16k_spares", FEW | {"job": job, "detection.pauses": None}
        ).alone.spares.best.spare_nodes

    assert spares({"work": "30d", "done": "90%"}) > 1.5 * spares({"work": "3d"})


@pytest.mark.parametrize(("useful", "is_far"), [(0.84, False), (0.7, True)])
def test_a_measured_goodput_that_luck_cannot_explain_is_named(useful, is_far):
    measured = {
        "over": "10d",
        "useful": useful,
        "down": 0.96 - useful,
        "lost_work": 0.02,
        "checkpoint_stall": 0.02,
    }
    plan = bare_plan("16k_async", {"measured": measured})
    assert ("measured" in warned_of(plan)) == is_far
    assert ("differ most in downtime: 26.0%" in " ".join(plan.warnings)) == is_far


def test_a_repeating_crash_sets_the_interval_and_is_the_first_project():
    result = sim.plan(LEAKING, workers=1)
    assert result.today.goodput == pytest.approx(2400 / (2640 + 40 + 180), abs=0.005)
    assert result.recommended.settings["checkpoint.interval"] == "213 steps"  # 3% before it
    assert result.recommended.goodput == pytest.approx(2556 / (2640 + 20 + 180), abs=0.005)
    assert result.roadmap[0].id == "repeating_crash"
    assert result.roadmap[0].goodput > 0.99
    assert "crashes every 44 min" in result.page().summary[0]
