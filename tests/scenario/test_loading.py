import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

import sim
from sim.scenario.loading.load import SHIPPED, build, shipped_names, text_layer
from sim.scenario.schema.editor_schema import json_schema
from tests.helpers import SMALLEST
from tests.strategies import scenarios

BASE = "cluster:\n  gpus: 1024\nfailures:\n  gpu_mtbf: 5y\ncheckpoint:\n  stall: 10s\n"
BOMB = "a: &a [x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{f'*{a}, ' * 9}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load_text(text):
    Path("job.yaml").write_text(text)
    return sim.load("job.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE.replace("10s", "600"), r"job.yaml:6: checkpoint.stall: '600' has no unit.*600s"),
        (BASE.replace("10s", ""), r"job.yaml:6: checkpoint.stall: has no value"),
        (BASE.replace("1024", "true"), r"job.yaml:2: cluster.gpus: 'true' is not a number"),
        (BASE.replace("1024", "[1,024, 16,384]"), r":2: cluster.gpus: takes one value"),
        (BASE.replace("5y", ".nan"), r":4: failures.gpu_mtbf"),
        (BASE.replace("5y", ".inf"), r":4: failures.gpu_mtbf"),
        (BASE.replace("5y", "0"), r":4: failures.gpu_mtbf: must be above 0"),
        (BASE.replace("stall", "stal"), r":6: checkpoint.stal: is not a key. Did you mean stall\?"),
        (BASE + "  stall: 1s\n", r":7: checkpoint.stall: is given twice, first on line 6"),
        (BASE + "  timeout: 1s\n", r":7: .*Did you mean detection.timeout"),
        (BASE + "  persits: null\n", r":7: .*Did you mean persist"),
        (BASE + "  interval: optimum\n", r":7: .*Did you mean optimal"),
        (BASE + "  interval: 500 steps\n", r":7: .*Add job.step_time"),
        (BASE + "restart: 10m\n", r":7: restart: is a section.*reschedule, init, load"),
        (BASE + "job: {duration: 1d, work: 1d}\n", r":7: job.work: .*Keep one"),
        (BASE + "format: 2\nnovelty: 1\n", r":7: format: .*upgrade"),
        (BASE + "---\njob: {}\n", r":8: a second YAML document"),
        (BASE + "\tpersist: 1s\n", r":7: is not valid YAML"),
        (BASE + "description: !!python/name:os.system x\n", r":7: description: YAML tags"),
        (BASE.replace("10s", "0"), r":5: checkpoint.interval: with no stall there is no optimal"),
        (BASE.replace("  gpu_mtbf: 5y\n", ""), r":3: failures: needs a failure rate"),
        (
            BASE.replace("5y", "5y\n  job_mtbf: 1h"),
            r":5: failures.job_mtbf: is a second failure rate",
        ),
        (
            BASE.replace("gpu_mtbf: 5y", "observed: {failures: 3, gpus: 8}"),
            r":4: failures.observed: needs one exposure",
        ),
        (
            BASE.replace("gpu_mtbf: 5y", "trace: {file: no.csv}"),
            r":4: failures.trace.file: there is no file",
        ),
        (
            "extends: 16k_async\ncluster: {gpus: 16,384}",
            r":2: cluster.384: .*a comma ends the value",
        ),
        ("extends: 16k_asnyc", r":1: extends: .*Did you mean 16k_async"),
        ("extends: job.yaml", r":1: extends: .*cycle"),
        ("", r"job.yaml: cluster.gpus: is required"),
        ("just words", r"job.yaml:1: is not a scenario"),
        (BOMB, r"too large"),
        pytest.param("a: " + "[" * 5000, r"too large", id="deep"),
        pytest.param("#" * 1_000_001, r"over 1 MB", id="large"),
    ],
)
def test_bad_input_names_the_place_and_the_mend(text, message):
    with pytest.raises(sim.InputError, match=message):
        load_text(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_windows_files(encoding):
    text = BASE + "description: café\n"
    Path("windows.yaml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert sim.load("windows.yaml").to_dict() == load_text(text).to_dict()


def test_a_later_choice_replaces_an_earlier_one():
    scenario = sim.load(
        "16k_async", {"failures.job_mtbf": "3h", "job.work": "1d", "restart.load": None}
    )
    assert (scenario.failures.observed, scenario.failures.job_mtbf) == (None, 10800)
    assert (scenario.job.duration, scenario.job.work) == (None, 86400)
    assert (scenario.restart.init, scenario.restart.load) == (180, 0)
    assert (
        sim.load("16k_async", {"failures.observed.gpu_time": "9y"}).failures.observed.gpus is None
    )


def test_paths_are_relative_to_the_file_that_holds_them(tmp_path):
    Path("base").mkdir()
    Path("base/faults.csv").write_text("time,node\n5s,0\n")
    Path("base/fleet.yaml").write_text(BASE.replace("gpu_mtbf: 5y", "trace: {file: faults.csv}"))
    assert load_text("extends: base/fleet.yaml").failures.trace.file == str(
        tmp_path / "base/faults.csv"
    )


def test_an_error_in_a_parent_names_the_parent():
    Path("base.yaml").write_text(BASE.replace("10s", "-1s"))
    with pytest.raises(sim.InputError, match=r"base.yaml:6: checkpoint.stall"):
        load_text("extends: base.yaml\ncheckpoint: {persist: 1s}")


def test_anchors_and_empty_sections():
    scenario = load_text(BASE + "detection:\nrestart: {init: &t 3m, load: *t}\n")
    assert (scenario.restart.load, scenario.detection.timeout) == (180, 0)


@given(scenarios)
def test_a_resolved_scenario_reads_back_unchanged(data):
    scenario = sim.load(data)
    assert build([text_layer(json.dumps(scenario.to_dict()), "json")], "scenario") == scenario


@given(st.text("abc:- \n[]{}&*!'\",#%?|>\t\0é", max_size=30), st.integers(0, len(BASE)))
def test_damaged_files_load_or_are_refused(junk, place):
    damaged = BASE[:place] + junk + BASE[place:]
    try:
        outcome = build([text_layer(damaged, "job.yaml")], "job")
    except sim.InputError as error:
        outcome = error
    if isinstance(outcome, sim.InputError):
        assert outcome.source == "job.yaml"
    elif place not in range(16, 22):  # there the junk is part of the count
        assert outcome.cluster.gpus == 1024


@pytest.mark.parametrize("name", shipped_names())
def test_the_schema_accepts_shipped_scenarios(name):
    validator = jsonschema.Draft202012Validator(json_schema())
    assert validator.is_valid(YAML(typ="safe").load(SHIPPED / f"{name}.yaml"))
    assert validator.is_valid(sim.load(name).to_dict())
    assert not validator.is_valid({**SMALLEST, "restart": {"time": "1m"}})


def test_pasted_no_break_spaces():
    assert load_text(BASE.replace(" ", "\xa0")).to_dict() == load_text(BASE).to_dict()


def test_a_missing_key_is_blamed_on_the_file_and_not_on_an_override():
    Path("empty.yaml").touch()
    with pytest.raises(sim.InputError, match=r"empty.yaml: cluster.gpus: is required"):
        sim.load("empty.yaml", {"simulation.runs": 1})
