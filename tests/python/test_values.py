from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import sim
from sim.advice.money.schedule import schedule
from sim.scenario.loading import axes as ranges
from sim.scenario.loading import python_values

QUICK = {"workers": 1, "engine": "simpy"}
TIMES = [timedelta(seconds=90), np.timedelta64(90 * 10**9, "ns"), pd.Timedelta("90s")]
NUMBERS = [90, 90.0, np.int32(90), np.float32(90), np.array(90.0)]


@pytest.mark.parametrize(
    ("name", "value"),
    [*(("stall", time) for time in TIMES), *(("stall_s", each) for each in NUMBERS + TIMES)],
)
def test_every_form_of_a_time(job, name, value):
    expected = sim.load(job, {"checkpoint.stall": "90s"})
    assert sim.load(job, {f"checkpoint.{name}": value}) == expected
    assert sim.load(job, {"checkpoint": {name: value}}) == expected
    assert sim.load(job | {"checkpoint": {name: value}}) == expected
    assert python_values.axes({f"checkpoint.{name}": [value]}) == {"checkpoint.stall": ["90s"]}
    assert sim.calc(**{name: value}).scenario.checkpoint.stall == 90


def test_seconds_come_back_to_the_last_digit(results, job):
    plan = results["plan"]
    best_s = plan.interval.best_s
    assert sim.load(job, {"checkpoint.interval_s": best_s}).checkpoint.interval == best_s
    recommended = sim.load(plan.scenario, plan.recommended.settings)
    assert recommended.checkpoint == plan.recommended.scenario.checkpoint


def test_numpy_scalars_and_times_deep_in_a_scenario(job):
    given = {
        "cluster": {"gpus": np.int64(64), "repair_time": {"median_s": 60, "p90": TIMES[1]}},
        "attribution.accuracy": np.float32(0.9),
        "failures.classes.nccl_s": {"detection_s": 0, "corrupts": np.False_},
    }
    written = {
        "cluster": {"gpus": 64, "repair_time": {"median": "1m", "p90": "90s"}},
        "attribution.accuracy": 0.9,
        "failures.classes.nccl_s": {"detection": 0, "corrupts": False},
    }
    assert sim.load(job, given) == sim.load(job, written)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"checkpoint.stall": 30}, "has no unit.*stall_s"),
        ({"checkpoint.stall": np.float64(30)}, "has no unit.*stall_s"),
        ({"checkpoint.stall": np.timedelta64(30)}, "is not a unit"),
        ({"checkpoint.stall": np.timedelta64(1, "M")}, "months differ"),
        ({"checkpoint.stall": pd.NaT}, "does not fit"),
        ({"checkpoint.stall": timedelta(seconds=-1)}, "is negative"),
        ({"checkpoint.stall": np.arange(3)}, "takes one value"),
        ({"checkpoint.stall": "1s", "checkpoint.stall_s": 1}, "given twice"),
        ({"checkpoint.stall": "1s", "checkpoint": {"stall_s": 1}}, "given twice"),
        *(
            ({"checkpoint.stall_s": value}, "stall_s: .* is not a number of 0 or more")
            for value in ("30m", True, -1, np.nan, np.inf, 10**400)
        ),
        ({"cluster.gpus_s": 8}, "gpus_s: is not a key"),
        ({"description_s": 8}, "description_s: is not a key"),
        (["cluster.gpus"], "overrides: takes a dict"),
    ],
)
def test_what_is_refused(job, overrides, message):
    with pytest.raises(sim.InputError, match=message):
        sim.load(job, overrides)


def test_files_and_flags_take_only_text(cli, tmp_path):
    (tmp_path / "job.yaml").write_text("extends: 16k_async\ncheckpoint: {stall: 30}")
    with pytest.raises(sim.InputError, match=r"30m or 30h\.$"):
        sim.load("job.yaml")
    assert cli("calc", "--stall=30").err.endswith("30m or 30h.\n")
    assert cli("plan", "16k_async", "--lever=a={restart.init_s: 1}").status == 2


@pytest.mark.parametrize(
    ("key", "text", "name", "numbers"),
    [
        ("checkpoint.stall", "0.5s,1h", "checkpoint.stall_s", [0.5, 3600]),
        ("cluster.repair_time", "1m", "cluster.repair_time_s", [60]),
        ("checkpoint.interval", "5 steps", "checkpoint.interval_steps", [5]),
        ("cluster.gpus", "8,16", "cluster.gpus", [8, 16]),
        ("cluster.spare_nodes", "4,unlimited", "cluster.spare_nodes", [4, np.inf]),
        ("attribution.accuracy", "90%", "attribution.accuracy", [0.9]),
        ("workload.parameters", "405B", "workload.parameters", [405e9]),
        ("storage.write", "2GB/s", "storage.write_bytes_per_s", [2e9]),
        ("workload.gpu", "h100", "workload.gpu", ["h100"]),
        ("checkpoint.interval", "1h,young", "checkpoint.interval", ["1h", "young"]),
    ],
)
def test_a_swept_column_feeds_back(key, text, name, numbers):
    written = ranges.values(key, text)
    column = pd.DataFrame(python_values.as_columns(key, written))[name]
    assert list(column) == numbers
    assert ranges.values(key, python_values.axes({name: column})[key]) == written


def test_a_sweep_takes_arrays_ranges_and_columns(results, job):
    first = results["sweep"]
    column = first.to_frame()["checkpoint.stall_s"]
    for vary in (
        {"checkpoint.stall_s": column},
        {"checkpoint.stall_s": range(10, 61, 50)},
        {"checkpoint.stall": pd.to_timedelta(column, unit="s")},
        {"checkpoint.stall": np.array([10, 60], "timedelta64[s]")},
    ):
        assert sim.sweep(job, vary, **QUICK).to_dict()["points"] == first.to_dict()["points"]


def test_levers_projects_and_a_deadline(job):
    def planned(**arguments):
        work = sim.load(job, {"job.work": "1d", "restart.init": "9m", "detection.timeout": "5m"})
        return sim.plan(work, workers=1, **arguments).to_dict()

    assert planned(
        levers={"quick": {"restart.init_s": np.int64(30)}},
        projects={
            "health_checks": {"detection_s": 10},
            "async_checkpoints": {"stall": TIMES[1] / 90},
        },
        deadline_s=172_800,
    ) == planned(
        levers={"quick": {"restart.init": "30s"}},
        projects={"health_checks": {"detection": "10s"}, "async_checkpoints": {"stall": "1s"}},
        deadline="2d",
    )


def test_dates_of_numpy_and_pandas():
    dates = schedule(np.datetime64("2027-01-01T00:00", "ns"), pd.Timestamp("2027-01-02"))
    assert dates.deadline_s == 86_400
    with pytest.raises(sim.InputError, match="no date"):
        schedule(None, pd.NaT)


def test_a_name_a_path_a_dict_and_a_scenario_are_alike(tmp_path):
    short = {"extends": "16k_async", "simulation": {"runs": 2}}
    (tmp_path / "job.yaml").write_text(str(short))
    designs = [short, tmp_path / "job.yaml", sim.load(short), "1k_coreweave"]
    table = sim.compare(iter(designs), workers=1).to_frame()
    assert list(table.name) == ["scenario (1)", "job", "scenario (3)", "1k_coreweave"]
    assert list(table.gain == 0) == [True, True, True, False]


@pytest.mark.parametrize("one", ["16k_async", {"extends": "16k_async", "job": {}}, 5])
def test_one_scenario_is_no_comparison(one):
    with pytest.raises(sim.InputError, match=r"^scenarios: takes several.*Give a list"):
        sim.compare(one)
