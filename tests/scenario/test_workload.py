import pytest
from hypothesis import given
from hypothesis import settings as search

import sim
from sim.report.blocks import derived
from sim.scenario.checks import job as checks
from sim.scenario.loading import axes as ranges
from sim.scenario.loading.variants import varied
from tests.helpers import SMALLEST
from tests.strategies import workload_changes

# 6 × 10B × 1T / (1,000 × 500 TFLOP/s) is 120,000 s, and the checkpoint has 140 GB.
MODEL = {
    "cluster": {"gpus": 1000},
    "failures": {"gpu_mtbf": "llama3"},
    "workload": {
        "parameters": "10B",
        "tokens": "1T",
        "batch_tokens": "50M",
        "peak_tflops": 1000,
        "mfu": "50%",
    },
    "storage": {"write": "2GB/s", "read": "7GB/s"},
}
DERIVED = {"work": 120_000, "step": 6, "stall": 70, "persist": 0, "load": 20}
STAGED = {"storage.staging": "0.1GB/s"}
MEASURED = {
    "job": {"work": "1h", "step_time": "1s"},
    "checkpoint": {"stall": "2s", "persist": "3s"},
    "restart.load": "4s",
}


def times(scenario):
    job, checkpoint = scenario.job, scenario.checkpoint
    found = (
        job.work,
        job.step_time,
        checkpoint.stall,
        checkpoint.persist,
        scenario.restart.total_s,
    )
    return dict(zip(DERIVED, found, strict=True))


@pytest.mark.parametrize(
    ("settings", "changed"),
    [
        ({}, {}),
        (STAGED, {"stall": 1.4, "persist": 70}),
        (STAGED | {"checkpoint.stall": "5s"}, {"stall": 5, "persist": 70}),
        ({"checkpoint.stall": "5s"} | STAGED, {"stall": 5, "persist": 70}),
        ({"storage.read": None}, {"load": 70}),
        ({"workload.bytes_per_parameter": 7}, {"stall": 35, "load": 10}),
        ({"workload.active_parameters": "1B"}, {"work": 12_000, "step": 0.6}),
        ({"workload.tflops": 250}, {"work": 240_000, "step": 12}),
        ({"workload.gpu": "GB200"}, {"work": 48_000, "step": 2.4}),
        ({"workload.tokens": None}, {"work": None}),
        ({"job.duration": "1d"}, {"work": None}),
        ({"job.work": "1_000 steps"}, {"work": 6000}),
    ],
)
def test_the_derived_times(settings, changed):
    assert times(sim.load(MODEL, settings)) == pytest.approx(DERIVED | changed)


def test_another_size_derives_them_anew():
    doubled = varied(sim.load(MODEL, STAGED), {"cluster.gpus": 2000})
    assert times(doubled) == pytest.approx(
        {"work": 60_000, "step": 3, "stall": 0.7, "persist": 70, "load": 20}
    )


@pytest.mark.parametrize(
    ("earlier", "later", "derived_anew"),
    [
        ({}, {"cluster.gpus": 2000}, ""),
        ({}, {"workload.mfu": "45%"}, "job.work job.step_time"),
        ({}, {"workload.mfu": "50%"}, "job.work job.step_time"),
        ({}, {"workload.tokens": "2T"}, "job.work"),
        ({}, {"storage.read": "1GB/s"}, "restart.load"),
        ({}, {"storage.write": "1GB/s"}, "checkpoint.stall checkpoint.persist"),
        ({}, STAGED, "checkpoint.stall checkpoint.persist"),
        (STAGED, {"storage.staging": None}, "checkpoint.stall checkpoint.persist"),
        (STAGED, {"storage.staging": "1GB/s"}, "checkpoint.stall"),
        (STAGED, {"storage.write": "1GB/s"}, "checkpoint.persist"),
        (
            STAGED,
            {"workload.bytes_per_parameter": 12},
            "checkpoint.stall checkpoint.persist restart.load",
        ),
        ({"job.work": "9 steps"}, {"workload.mfu": "45%"}, "job.step_time"),
        ({"job.work": "9 steps"}, {"workload.tokens": "2T"}, "job.work"),
        ({"job.duration": "1d"}, {"workload.mfu": "45%"}, "job.step_time"),
        ({"job.duration": "1d"}, {"workload.tokens": "2T"}, "job.work"),
    ],
)
def test_an_inherited_key_gives_way_only_to_what_it_is_derived_from(earlier, later, derived_anew):
    measured = sim.load(MODEL, MEASURED | earlier)
    assert measured.derived.in_use == ()
    assert varied(measured, later).derived.in_use == tuple(derived_anew.split())


def test_a_file_wins_over_its_own_workload_and_its_parent_does_not():
    scenario = sim.load(MODEL | {"extends": "16k_async", "restart": {"load": "1s"}})
    assert times(scenario) == pytest.approx(DERIVED | {"load": 361})
    assert (scenario.job.duration, scenario.derived.load_s) == (None, 20)


def test_llama_3_takes_an_mfu_for_its_gpu():
    at_40 = sim.load("llama3_405b", {"workload.mfu": "40%"})
    assert at_40.job.step_time == pytest.approx(6.2208 * 400 / (0.4 * 989))


@search(max_examples=30)
@given(workload_changes)
def test_it_loads_back_equal(settings):
    scenario = sim.load({"extends": "llama3_405b"}, settings)
    again = sim.load(scenario.to_dict())
    assert (again.to_dict(), again.derived, times(again)) == (
        scenario.to_dict(),
        scenario.derived,
        times(scenario),
    )


def test_work_in_steps_stays_in_steps():
    scenario = sim.load(SMALLEST, {"job": {"work": "650_000 steps", "step_time": "2s"}})
    assert (scenario.job.work, scenario.derived) == (1_300_000, None)
    assert scenario.to_dict()["job"]["work"] == "650000 steps"
    assert varied(scenario, {"job.step_time": "1s"}).job.work == 650_000


def test_a_preset_as_the_failure_rate():
    assert sim.load(MODEL).failures.gpu_mtbf == 50_800 * 3600


@pytest.mark.parametrize("name", ["H100", "h100 sxm", "NVIDIA H100 80GB HBM3", "H100-SXM5-80GB"])
def test_the_names_of_a_gpu(name):
    assert sim.load(MODEL, {"workload.gpu": name}).workload.peak == 989


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"workload": None}, "storage: .*Add workload.parameters"),
        ({"storage": None}, "checkpoint.stall: is required.*storage.write"),
        ({"storage.write": None}, "storage.write: is required"),
        ({"workload.parameters": 405}, "workload.parameters: .*405B"),
        ({"workload.tokens": 15.6}, "workload.tokens: .*15.6T"),
        ({"workload.mfu": 40}, "workload.mfu: .*40%"),
        ({"workload.gpu": "h100 pcie"}, "workload.gpu: .*a100, h100.*peak_tflops"),
        ({"workload.active_parameters": "11B"}, "active_parameters: is above the model's 10B"),
        ({"workload.batch_tokens": "2T"}, "batch_tokens: is above the 1T"),
        ({"workload.mfu": None}, "workload.peak_tflops: .*Add workload.mfu"),
        ({"workload.peak_tflops": None}, "workload.mfu: .*Add workload.gpu"),
        ({"workload": {"mfu": None, "peak_tflops": None}}, "tokens: needs a GPU's speed"),
        ({"workload": {"mfu": 0.4, "tflops": 400}}, "workload.tflops: is a second speed"),
        ({"workload": {"gpu": "h100", "peak_tflops": 9}}, "peak_tflops: is a second peak"),
        ({"workload": {"gpu": "a100", "tflops": 400}}, "tflops: is above the GPU's peak of 312"),
        ({"storage.staging": "1PB/s"}, "storage.staging: makes checkpoint.stall under a micro"),
        ({"scheduler.time_limit": "10s"}, "time_limit: .*load of 20 s .*storage.read"),
        ({"workload.batch_tokens": None, "job.work": "9 steps"}, "job.work: .*batch_tokens"),
        ({"job.work": "9e18 steps"}, "job.work: comes to over"),
        ({"failures.gpu_mtbf": "lama3"}, "Did you mean llama3"),
        ({"cluster.gpu": "h100"}, "gpus or workload.gpu"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(sim.InputError, match=message):
        sim.load(MODEL, settings)


@pytest.mark.parametrize(
    ("settings", "keys"),
    [
        ({}, ""),
        ({"job.work": "1d"}, "job.work"),
        ({"job.work": "9 steps"}, ""),
        ({"job.work": "9 steps", "job.step_time": "6s"}, "job.work"),
        ({"job.duration": "1d"}, "job.duration"),
        ({"job.step_time": "6s"}, ""),
        ({"checkpoint.stall": "5s"}, "checkpoint.stall"),
        ({"checkpoint.stall": "2m"}, ""),
        (STAGED | {"checkpoint.stall": "1s"}, ""),
        (MEASURED, "job.work storage"),
    ],
)
def test_a_written_key_that_hides_more_than_it_seems_to(settings, keys):
    assert [warning.key for warning in checks.warnings(sim.load(MODEL, settings))] == keys.split()


def test_a_measured_step_is_answered_with_the_speed_that_matches_it():
    [text] = checks.warnings(sim.load(MODEL, {"job.step_time": "7.5s"}))
    assert "set workload.tflops to 400, in place" in text
    assert sim.load(MODEL, {"workload.tflops": 400}).job.step_time == 7.5


def test_ranges_of_rates_and_counts():
    assert ranges.values("storage.write", "100GB/s..10TB/s/3log") == ["100GB/s", "1TB/s", "10TB/s"]
    assert ranges.values("workload.tokens", "1T..2T/3") == ["1T", "1.5T", "2T"]
    assert ranges.values("job.work", "10 steps..30 steps/3")[1] == "20 steps"


def test_the_note_names_only_what_is_in_use():
    [note] = derived.blocks(sim.load(MODEL, {"checkpoint.stall": "5s", "job.work": "1d"}))
    assert "step 6 s; checkpoint 140 GB, load 20 s. These are estimates" in note.text
    assert "stall" not in note.text
    assert derived.blocks(sim.load(MODEL, MEASURED)) == derived.blocks(sim.load(SMALLEST)) == []


def test_a_run_is_that_of_the_same_times_written_out():
    written = {
        "job.work": "120000s",
        "job.step_time": "6s",
        "checkpoint.stall": "70s",
        "restart.load": "20s",
        "workload": None,
        "storage": None,
    }
    few = {"simulation.runs": 3}
    of_workload, by_hand = (
        sim.run(sim.load(MODEL, settings)).to_dict() for settings in (few, few | written)
    )
    assert of_workload["simulated"] == by_hand["simulated"]
    assert (of_workload["derived"]["checkpoint_bytes"], by_hand["derived"]) == (140e9, None)
