"""Ranges and assumptions, as a scenario holds them."""

import pytest

import sim
from sim.scenario.loading import ranges
from sim.scenario.loading.variants import varied
from sim.scenario.schema.keys import key_at, keys
from sim.scenario.schema.ranges import END
from sim.scenario.schema.sections import Fact
from sim.scenario.schema.values import Kind
from tests.helpers import SMALLEST


def test_a_key_holds_the_middle_and_the_range_is_written_back():
    given = {
        "restart.init": "2m TO 8m",
        "workload.mfu": "20% to 80%",
        "storage.write": "1GB/s to 4GB/s",
    }
    scenario = sim.load("llama3_405b", given)
    assert (scenario.restart.init, scenario.workload.mfu, scenario.storage.write) == (240, 0.5, 2e9)
    assert scenario.to_dict()["restart"]["init"] == "2m to 8m"
    assert sim.load(scenario.to_dict()).ranges == scenario.ranges


@pytest.mark.parametrize(
    ("key", "low", "high"),
    [
        ("workload.mfu", "35%", "45%"),
        ("workload.tokens", "10T", "20T"),
        ("storage.staging", "1GB/s", "2GB/s"),
        ("job.work", "100 steps", "300 steps"),
        ("cluster.repair_time", "1d", "3d"),
        ("failures.classes.gpu.blast_nodes", "2", "8"),
        ("cluster.gpu_hour_price", "$2", "$3"),
    ],
)
def test_an_end_is_the_job_with_that_value_written(key, low, high):
    scenario = sim.load("llama3_405b", {key: f"{low} to {high}"})
    [doubt] = scenario.ranges
    for deviate, end in ((-END, low), (END, high)):
        drawn, written = ranges.at(scenario, {doubt: deviate}), sim.load("llama3_405b", {key: end})
        assert (drawn.model_dump(), drawn.derived) == (written.model_dump(), written.derived)


def test_every_fact_that_is_a_number_takes_a_range():
    ends = {Kind.TIME: "1s to 2s", Kind.SHARE: "10% to 20%", Kind.RATE: "1GB/s to 2GB/s"}
    ends |= {Kind.LARGE_COUNT: "1B to 2B"} | dict.fromkeys(
        [Kind.COUNT, Kind.PRICE, Kind.NUMBER], "1 to 2"
    )
    facts = [path for path in keys() if isinstance(key_at(path).label, Fact)]
    numbers = [path for path in facts if key_at(path).kind in ends]
    assert len(numbers) > 40
    assert [path for path in numbers if not ranges.range_in(path, ends[key_at(path).kind])] == []


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("restart.init", "15m to 2m", "runs backwards. Write 2m to 15m"),
        ("restart.init", "2m-15m", "write LOW to HIGH"),
        ("restart.init", ["2m", "15m"], "write LOW to HIGH"),
        ("restart.init", "0 to 2m", "starts at 0"),
        ("restart.init", "2 to 15m", "'2' has no unit"),
        ("restart.init", "2m to 45%", "'45%'"),
        ("restart.init", "1m to 2m to 3m", "more than two ends"),
        ("job.work", "100 steps to 3d", "mixes steps with a time"),
        ("attribution.accuracy", "80% to 100%", "like 99%"),
        ("checkpoint.interval", "5m to 1h", "is a setting"),
        ("cluster.gpus", "8 to 16", "is a setting"),
        ("detection.pauses.median", "10s to 1m", "at its end of 1m, detection.pauses.p90 is below"),
        ("failures.drift", "0.5", "out of range"),
        ("assumed", ["restart.int"], "Did you mean restart.init?"),
    ],
)
def test_a_mistake_names_its_key_and_its_mend(key, value, message):
    with pytest.raises(sim.InputError) as caught:
        sim.load("16k_spares", {key: value})
    assert caught.value.key == key
    assert message in str(caught.value)


def test_text_is_no_range():
    assert sim.load(SMALLEST, {"description": "from a to b"}).ranges == ()


def test_an_inherited_assumption_lasts_until_it_is_set():
    scenario = sim.load({"extends": "16k_async", "restart": {"init": "4m"}})
    assert scenario.is_assumed("restart.load")
    assert not scenario.is_assumed("restart.init")
    assert sim.load(scenario.to_dict()).assumed == scenario.assumed
    assert not sim.load(scenario, {"restart.load": "2m"}).is_assumed("restart.load")
    assert not sim.load(scenario, {"failures.gpu_mtbf": "5y"}).is_assumed("failures")
    assert sim.load(scenario, {"assumed": None}).assumed == ()


def test_a_preset_is_assumed():
    assert sim.load(SMALLEST, {"failures.gpu_mtbf": "Meta"}).assumed == ("failures.gpu_mtbf",)


def test_another_size_keeps_the_doubt_in_the_rate():
    scenario = sim.load(SMALLEST, {"failures.job_mtbf": "1h to 3h", "assumed": ["failures"]})
    resized = varied(scenario, {"cluster.gpus": 64}).to_dict()
    assert (resized["failures"], resized["assumed"]) == (
        {"gpu_mtbf": "32h to 4d"},
        ["failures.gpu_mtbf"],
    )
