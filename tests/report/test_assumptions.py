from pathlib import Path

import pytest

import sim
from sim.base.messages import given_as
from sim.report import html
from sim.report.blocks import assumptions
from sim.report.page import Page
from sim.scenario.loading.load import load_layers, override, shipped_names

JOB = """\
# About the whole file.
cluster:
  gpus: 4096   # source: the order form
  spare_nodes: 0
  repair_time: 1d
failures:
  # Source: From the pager,
  # which Ann ignores
  # source: last spring.
  gpu_mtbf: 5y
  # weibull_shape: 0.7   # measured
  classes:
    "link #2": {weight: 3, needs: in_process}
restart:   # source: timed by <b>hand</b>
  init: 3m
  load: 2m   # source: the storage team
checkpoint:
  stall: 30s   # our vendor lies
"""


def rows(scenario):
    return {name: (value, source) for name, value, source in assumptions.table(scenario).rows}


@pytest.fixture
def job(tmp_path):
    path = tmp_path / "job.yaml"
    path.write_text(JOB)
    return path


@pytest.mark.parametrize("saved", [JOB, "\ufeff" + JOB.replace("\n", "\r\n")])
def test_a_source_is_the_comment_beside_above_or_on_the_section(job, saved):
    job.write_bytes(saved.encode())
    assert rows(sim.load(job)) == {
        "GPUs": ("4,096", "the order form [job]"),
        "GPUs per node": ("8", "Default"),
        "Spare nodes": ("0", "No source given"),
        "Repair time": ("24 h", "No source given"),
        "Time between one GPU's failures": ("5 y", "From the pager, last spring. [job]"),
        "Faults of class link #2": ("weight 3, cure: in-process restart", "No source given"),
        "Attribution accuracy": ("100%", "Default"),
        "Start-up time": ("3 min", "timed by <b>hand</b> [job]"),
        "Checkpoint load time": ("2 min", "the storage team [job]"),
        "Checkpoint interval": ("The best", "Found by the model"),
        "Checkpoint stall": ("30 s", "No source given"),
    }


def test_an_overridden_value_never_has_the_comment_of_the_old_one(job):
    child = job.with_name("child.yaml")
    child.write_text("extends: job\nrestart: {load: 9m}\n")
    flagged = load_layers(child, [override("cluster.gpus", 64, given_as("--set"))])
    found = rows(sim.load(flagged, {"failures.gpu_mtbf": "3y"}))
    assert found["GPUs"] == ("64", "Given with --set")
    assert found["Checkpoint load time"] == ("9 min", "No source given")
    assert found["Time between one GPU's failures"] == ("3 y", "No source given")
    assert found["Start-up time"] == ("3 min", "timed by <b>hand</b> [job]")


def test_a_removed_value_is_a_default_again():
    scenario = sim.load("16k_async", {"attribution": None})
    assert rows(scenario)["Attribution accuracy"] == ("100%", "Default")


def test_a_derived_value_says_so_until_it_is_given():
    assert rows(sim.load("llama3_405b"))["Checkpoint stall"][1].startswith("Derived")
    given = load_layers("llama3_405b", [override("checkpoint.stall", "7s", given_as("--set"))])
    assert rows(given)["Checkpoint stall"] == ("7 s", "Given with --set")


@pytest.mark.parametrize("name", shipped_names())
def test_a_shipped_scenario_is_in_words_and_names_no_folder(name):
    table = assumptions.table(sim.load(name))
    assert [row for row in table.rows if not row[0][0].isupper() or "_" in row[1]] == []
    assert str(Path(sim.__file__).parents[1]) not in str(table.rows)


def test_a_comment_stays_text(job):
    document = html.document(Page("", assumptions.blocks(sim.load(job))))
    assert "timed by &lt;b&gt;hand&lt;/b&gt;" in document


def test_sources_do_not_make_scenarios_differ(job):
    assert sim.load(job, {"cluster.gpus": 4096}) == sim.load(job)
