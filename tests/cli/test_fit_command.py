import gzip
import io
import re
from pathlib import Path

import pytest

import sim
from benchmarks import synthetic
from tests.helpers import ROOT

EXAMPLE = ROOT / "docs/synthetic_sacct.txt"
ODD = ['<img src=x onerror="1">', "$\\frac{$ [/red]", "a: b # c\x1b[2J", "=1+1", "<<", "节点"]


def test_the_example_is_what_its_generator_makes_and_covers_its_true_rate():
    assert EXAMPLE.read_text() == "".join(synthetic.lines(300))
    low, high = sim.fit(EXAMPLE).gpu_mtbf_interval_s
    assert low < 40_000 * 3600 < high


def test_gzip_on_standard_input(cli, monkeypatch):
    monkeypatch.setattr(
        "sys.stdin",
        io.TextIOWrapper(io.BufferedReader(io.BytesIO(gzip.compress(EXAMPLE.read_bytes())))),
    )
    assert (
        cli("fit", "-", "--json", "--no-report").json["gpu_mtbf_s"] == sim.fit(EXAMPLE).gpu_mtbf_s
    )


@pytest.mark.parametrize(("failed", "mtbf_h"), [(1, 100), (0, 50800)])
def test_the_written_scenario_runs_with_the_fitted_rate(cli, failed, mtbf_h):
    Path("jobs.csv").write_text(f"gpus,duration,failed\n10,10h,{failed}\n")
    assert cli("fit", "jobs.csv", "--write", "fleet.yaml").status == 0
    assert "FILL IN" in Path("fleet.yaml").read_text()
    assert cli("run", "fleet.yaml", "--runs", 2, "--json", "--no-report").json[
        "job_mtbf_s"
    ] == pytest.approx(mtbf_h * 360)


def test_nothing_is_overwritten_unasked_and_an_input_never(cli):
    Path("jobs.csv").write_text(jobs := "gpus,duration,failed\n10,10h,1\n")
    Path("mine.yaml").write_text("mine")
    assert "--overwrite" in cli("fit", "jobs.csv", "--write", "mine.yaml").err
    assert "is an input" in cli("fit", "jobs.csv", "--write", "jobs.csv", "--overwrite").err
    assert (Path("mine.yaml").read_text(), Path("jobs.csv").read_text()) == ("mine", jobs)
    assert cli("fit", "jobs.csv", "--write", "mine.yaml", "--overwrite", "--no-report").status == 0
    assert sim.load("mine.yaml").failures.observed.failures == 1


def test_names_from_a_file_stay_text(cli):
    quoted = ['"' + name.replace('"', '""') + '"' for name in ODD]
    rows = [
        f"{day}d,{quoted[day % 6]},{quoted[day % 6]},{day * 24 + day}h\n" for day in range(1, 31)
    ]
    Path("t.csv").write_text("time,node,class,repaired\n" + "".join(rows))
    fitted = cli("fit", "t.csv", "--nodes", 50, "--write", "fleet.yaml")
    scenario = sim.load("fleet.yaml")
    assert (
        len(scenario.classes),
        ODD[0] in scenario.classes,
        scenario.cluster.repair_time.median,
    ) == (
        6,
        True,
        15.5 * 3600,
    )
    replayed = cli(
        "run",
        "fleet.yaml",
        "--set",
        "failures.trace={file: t.csv, nodes: 60}",
        "--runs",
        3,
        "--engine",
        "compiled",
    )
    for outcome, folder in ((fitted, "fit"), (replayed, "fleet")):
        assert (outcome.status, "\x1b" in outcome.out) == (0, False)
        assert not re.search("<img|\x1b", Path(f"reports/{folder}/report.html").read_text())
    assert Path("reports/fleet/bursts.png").exists()
    assert {path.stem for path in Path("reports/fit").glob("*.png")} == {
        "survival",
        "over_time",
        "repairs",
        "classes",
        "nodes",
    }


def test_stops_are_shown_and_the_scenario_that_has_them_runs(cli):
    Path("jobs.csv").write_text("gpus,duration,state\n8,4h,TIMEOUT\n8,2h,PREEMPTED\n")
    states = "--failure-states", "NODE_FAIL"
    page = cli("fit", "jobs.csv", *states, "--write", "fleet.yaml", "--no-report").out
    assert "1 timeout and 1 preemption" in page
    assert "Every 6 h." in page
    assert "time_limit: 4h" in Path("fleet.yaml").read_text()
    assert cli("run", "fleet.yaml", "--engine", "compiled", "--runs", 2, "--no-report").status == 0


@pytest.mark.parametrize("failed", [0, 1])
def test_what_the_records_do_not_show_is_listed_as_assumed(cli, failed):
    Path("jobs.csv").write_text(f"gpus,duration,failed\n10,10h,{failed}\n")
    cli("fit", "jobs.csv", "--gpus-per-node", 2, "--write", "fleet.yaml", "--no-report")
    assert set(sim.load("fleet.yaml").assumed) == {
        "cluster.gpus",
        "detection.timeout",
        "restart.init",
        "checkpoint.interval",
        "checkpoint.stall",
        "checkpoint.persist",
        "job.duration",
        *([] if failed else ["failures.gpu_mtbf"]),
    }


@pytest.mark.parametrize("state", ["FAILED", "CANCELLED"])
def test_no_scenario_is_written_until_the_states_are_chosen(cli, state):
    Path("jobs.csv").write_text(f"gpus,duration,state\n8,10h,{state}\n8,10h,COMPLETED\n")
    arguments = "fit", "jobs.csv", "--write", "fleet.yaml", "--no-report"
    refused = cli(*arguments)
    assert (refused.status, "--failure-states" in refused.err) == (2, True)
    assert not Path("fleet.yaml").exists()
    assert cli(*arguments, "--failure-states", state).status == 0
    assert sim.load("fleet.yaml").failures.observed.failures == 1


@pytest.mark.parametrize("space", [" ", "\u00a0"])
def test_spaces_in_a_header_do_not_matter(tmp_path, space):
    header = "Job Id|State|Elapsed Raw|N Nodes|Alloc Tres|Node List".replace(" ", space)
    path = tmp_path / "sacct.txt"
    path.write_text(f"{header}\n1|NODE_FAIL|100|4|cpu=4,gres/gpu=16|gpu[1-4]\n")
    assert sim.fit(path, gpus_per_node=8).gpu_mtbf_s == 1600


def test_spaces_make_no_new_class(tmp_path):
    path = tmp_path / "faults.csv"
    path.write_text(
        "time,node,class\n1d,a,GPU\u00a0 memory\n2d,b,GPU memory\n3d,c,GPU\u00a0memory\n"
    )
    assert sim.fit(path, nodes=8).trace.classes == {"GPU memory": 3}
