"""Advice that is followed as it is pasted must do no harm, even if the inputs are a little off."""

import re

import numpy as np
import pytest

import sim
from sim.montecarlo import paired
from tests.helpers import SMALLEST, bare_plan, run

TIME_LIMIT = {
    "cluster": {"gpus": 256},
    "failures": {"gpu_mtbf": "llama3"},
    "scheduler": {"time_limit": "4h", "queue_wait": "10m"},
    "restart": {"init": "5m", "load": "2m"},
    "checkpoint": {"interval": "30m", "stall": "5m"},
    "job": {"work": "14d", "step_time": "6s"},
    "simulation": {"runs": 20},
}
PAUSES = {"every": "1h", "median": "10s", "p90": "40s"}


def random_job(seed):
    """A job whose interval is Young's for an even seed, and six times off for an odd one."""
    generator = np.random.default_rng(seed)

    def between(low, high):
        return round(float(np.exp(generator.uniform(np.log(low), np.log(high)))), 2)

    mtbf_s, stall_s, step_s = between(7200, 200_000), between(20, 200), between(1, 10)
    young_s = (2 * stall_s * mtbf_s) ** 0.5
    interval_s = young_s / 6 if seed % 2 else young_s
    job = {
        "cluster": {"gpus": 64},
        "failures": {
            "observed": {
                "failures": (count := round(between(2, 400))),
                "gpus": 64,
                "over_s": count * mtbf_s,
            }
        },
        "detection": {"timeout_s": between(120, 1800)},
        "restart": {"init_s": between(30, 600), "load_s": between(10, 120)},
        "checkpoint": {"interval": f"{round(interval_s / step_s)} steps", "stall_s": stall_s},
        "job": {"step_time_s": step_s, "duration": "40d"},
        "simulation": {"runs": 40},
    }
    if seed % 4 >= 2:
        job["scheduler"] = {
            "time_limit_s": between(3, 24) * 3600,
            "queue_wait_s": between(60, 1800),
        }
        job["job"]["framework"] = "torchtitan" if seed % 3 == 0 else "megatron"
    if seed % 3 == 1:
        job["detection"]["pauses"] = {"every": "1h", "median": "10s", "p90_s": between(11, 60)}
    if seed % 5 == 0:
        job["workload"] = {"parameters": "70B"}
    if seed % 7 == 0:
        job["recovery"] = {"replace_node": {"time_s": between(30, 120), "success": 0.9}}
    return sim.load(job)


def as_pasted(plan):
    """What the block sets, read from its text alone."""
    name = {"torchtitan": "torchtitan 0.4"}.get(plan.scenario.job.framework, "Megatron-LM")
    text = plan.pasted.texts[name]
    steps = min(map(int, re.findall(r"(?:save-|\.)interval\W+(\d+)", text)))
    settings = {"checkpoint.interval": f"{steps} steps"}
    if timeout := re.search(r"(?:after-init|timeout_seconds)\W+(\d+)", text):
        settings["detection.timeout"] = f"{timeout[1]}s"
    if (signal := re.search(r"--signal=\w+@(\d+)", text)) and "--exit-signal-handler" in text:
        settings["scheduler.notice"] = f"{signal[1]}s"
    return settings


def on_a_worse_job(scenario, settings):
    worse = {f"restart.{name}_s": 1.5 * seconds for name, seconds in scenario.restart}
    worse |= {
        f"recovery.{name}.time_s": 1.5 * rung.time for name, rung in scenario.recovery if rung
    }
    worse |= {
        "job.step_time_s": 1.03 * scenario.job.step_time,
        "simulation": {"seed": 99, "runs": 300},
    }
    return paired.estimate(run(scenario, worse | settings, engine="compiled").runs)


@pytest.mark.parametrize("seed", range(16))
def test_what_is_pasted_is_never_worse_on_a_worse_job_and_mends_a_bad_one(seed):
    plan = bare_plan(random_job(seed))
    gain = paired.gain(
        on_a_worse_job(plan.scenario, as_pasted(plan)), on_a_worse_job(plan.scenario, {})
    )
    assert gain.value >= -0.001 - 4 * gain.stderr
    if seed % 2:
        assert gain.value > 0.01 + 4 * gain.stderr


@pytest.mark.parametrize("gpus", [128, 256])
@pytest.mark.parametrize("notice", [0, "11m"])
def test_an_interval_under_a_time_limit_holds_with_no_handler_and_on_a_worse_job(gpus, notice):
    plan = bare_plan(TIME_LIMIT, {"cluster.gpus": gpus, "scheduler.notice": notice})
    steps = {"checkpoint.interval": plan.recommended.settings["checkpoint.interval"]}
    assert on_a_worse_job(plan.scenario, steps | {"scheduler.notice": 0}).goodput > 0.4
    assert on_a_worse_job(plan.scenario, plan.recommended.settings).goodput > 0.85
    assert plan.interval.within_s[1] <= 2179 * 6  # (4 h - 10.5 min - 5 min) / 1.03, in whole steps


def test_a_job_that_relies_on_its_last_checkpoint_alone_gets_a_periodic_one():
    plan = bare_plan(TIME_LIMIT, {"checkpoint.interval": "7h", "scheduler.notice": "11m"})
    assert plan.recommended.interval_s < 4 * 3600 - 22 * 60


@pytest.mark.parametrize(
    ("framework", "is_counted_on"), [("megatron", True), ("torchtitan", False)]
)
def test_a_notice_is_counted_on_only_where_the_framework_can_use_it(framework, is_counted_on):
    plan = bare_plan("2k_shared_cluster", {"job.framework": framework, "simulation.runs": 20})
    assert ("scheduler.notice" in plan.recommended.settings) == is_counted_on


@pytest.mark.parametrize("name", ["16k_spares", "131k_elastic"])
def test_no_timeout_is_changed_or_pasted_on_an_assumption(name):
    plan = bare_plan(name, {"job.duration": "5d", "simulation.runs": 10})
    assert "detection.timeout" not in plan.recommended.settings
    assert "timeout" not in (plan.pasted.texts["Megatron-LM"] if plan.pasted else "")


def test_a_shorter_timeout_is_valued_and_left_until_the_pauses_are_known(cli):
    plan = bare_plan("16k_async", {"detection.timeout": "30m"})
    by_hand = [
        bare_plan("16k_async", {"detection.timeout": each}).best.goodput for each in ("30m", "5m")
    ]
    assert (plan.unproven_timeout.timeout_s, plan.recommended.job.detection.timeout) == (300, 1800)
    assert plan.unproven_timeout.gain == pytest.approx(by_hand[1] - by_hand[0], abs=1e-4)
    screen = cli(
        "plan", "16k_async", "--set=detection.timeout=30m", "--no-roadmap", "--no-report"
    ).out
    assert "A timeout of 5 min would gain" in screen


def test_from_measured_pauses_the_timeout_is_the_longest_that_is_as_good():
    plan = bare_plan("16k_async", {"detection.pauses": PAUSES})
    timeout_s, best = plan.recommended.job.detection.timeout, plan.alone.timeout.best
    assert timeout_s > 1.25 * best.timeout_s
    assert plan.recommended.goodput == pytest.approx(best.goodput - 0.001, abs=2e-4)


def test_a_timeout_keeps_clear_of_pauses_that_are_all_alike():
    alike = {"every": "1h", "median": "200s", "p90": "200s"}
    assert (
        bare_plan("16k_async", {"detection.pauses": alike}).recommended.job.detection.timeout == 250
    )


def test_where_no_timeout_is_too_long_the_edge_of_the_search_is_not_taken():
    job = {
        "detection": {"timeout": "20s", "pauses": PAUSES},
        "failures.classes.gpu.detection": "5s",
    }
    plan = bare_plan("16k_async", job)
    assert plan.alone.timeout.edge == "high"
    assert 200 < plan.recommended.job.detection.timeout < plan.alone.timeout.best.timeout_s / 4


def test_of_intervals_that_are_as_good_the_one_that_writes_less():
    plan = bare_plan("llama3_405b", {"simulation.runs": 4})
    assert 120 < plan.recommended.interval_s <= 139
    assert -0.001 <= plan.gain.value < 0
    assert plan.today.bytes_a_day == pytest.approx(5.67e12 * 86400 / 80.9 * 0.893, rel=1e-3)


def test_a_job_that_cannot_run_is_told_so_from_little_work(engine_calls):
    result = sim.plan(sim.load("16k_spares", {"cluster.gpus": 2_000_000}), workers=1)
    assert "faults that are not yet noticed" in result.cannot_run
    assert result.settings is None
    faults = sum(
        len(each.runs) * each.model.duration_s / each.model.mtbf_s for each in engine_calls
    )
    assert faults < 2e7  # one trial of its 200 runs would be half of that


def test_a_job_that_is_over_before_a_checkpoint_pays_has_one_answer():
    short = {"cluster.gpus": 8, "job": {"work": "4h", "step_time": "2s"}}
    result = sim.plan(sim.load("16k_async", short), roadmap=False, workers=1)
    assert (result.interval.best_s, result.interval.best_steps) == (None, None)
    assert "save-interval" not in str(result.settings)


def test_a_short_job_gets_its_own_goodput():
    assert (
        bare_plan("16k_async", {"job": {"work": "1 step", "step_time": "10s"}}).today.goodput > 0.9
    )


def test_warm_spares_are_paid_for():
    def saved(overrides):
        scenario = sim.load("16k_async", {"simulation.runs": 20} | overrides)
        result = sim.plan(scenario, workers=1)
        return result, next(step.saving for step in result.roadmap if step.id == "warm_spares")

    (_, free), (result, paid) = saved({}), saved({"cluster.repair_time": "2d"})
    pool_hours = result.spares.best.spare_nodes * 8 * 54 * 24
    assert free.gpu_hours - paid.gpu_hours == pytest.approx(pool_hours, rel=0.15)  # it ends sooner


def test_unfinished_runs_name_the_cause_that_dominates():
    starved = {"cluster": {"spare_nodes": 0, "repair_time": "9d"}, "job.work": "9d"}
    [*_, warning] = run(
        SMALLEST, starved | {"simulation.runs": 3, "checkpoint.interval": "9m"}
    ).warnings
    assert "waiting for spares. Raise cluster.spare_nodes" in warning


def test_few_checkpoints_in_an_allocation_have_room_for_still_slower_steps():
    plan = bare_plan(TIME_LIMIT, {"job.framework": "torchtitan"})
    slower = plan.recommended.settings | {"job.step_time": "6.3s"}
    assert run(plan.scenario, slower, engine="compiled").simulated.goodput > 0.8


def test_a_longer_interval_holds_at_the_high_end_of_a_borrowed_rate():
    job = {
        "failures.gpu_mtbf": "llama3",
        "cluster.gpus": 4096,
        "checkpoint": {"stall": "2m", "interval": "30m"},
    }
    plan = bare_plan(SMALLEST, job)
    assert plan.interval.best_s > 3000
    failing = sim.load(plan.scenario, {"failures.gpu_mtbf": f"{50800 / 3}h"})
    goodputs = [bare_plan(failing, each).today.goodput for each in ({}, plan.recommended.settings)]
    assert goodputs[1] >= goodputs[0] - 0.001
