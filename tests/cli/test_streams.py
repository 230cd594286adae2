import os
import shlex
import subprocess
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import pytest

import sim

pytestmark = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
ROOT = Path(sim.__file__).parents[1]
RUN = "run 16k_async --runs 3 --workers 1 --out o"


def shell(folder, command, stdout=subprocess.PIPE):
    return subprocess.run(
        ["sh", "-c", f"{shlex.quote(sys.executable)} -m sim {command}"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.fixture
def unread_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


def test_a_reader_that_has_gone_costs_no_report(tmp_path, unread_pipe):
    outcome = shell(tmp_path, RUN, unread_pipe)
    assert (outcome.returncode, outcome.stderr) == (0, "")
    assert (tmp_path / "o/report.html").exists()


def test_full_streams_cost_neither_the_report_nor_the_scenario(tmp_path):
    records = shlex.quote(str(ROOT / "docs/synthetic_sacct.txt"))
    outcome = shell(tmp_path, f"fit {records} --write f.yaml --out o --json >/dev/full 2>&1")
    assert outcome.returncode == 4
    assert (tmp_path / "o/report.html").exists()
    assert (tmp_path / "f.yaml").exists()


@pytest.mark.parametrize("command", ["--help >/dev/full", "schema >/dev/full", "list >&-"])
def test_lost_output_is_one_line_and_a_status(tmp_path, command):
    outcome = shell(tmp_path, command)
    [line] = outcome.stderr.splitlines()
    assert line.startswith("Error: standard output cannot be written to")
    assert outcome.returncode == 4


@pytest.mark.parametrize(
    ("command", "status"),
    [("--help", 0), ("--version 2>&-", 0), ("nonsense 2>&-", 2), ("nonsense 2>/dev/full", 2)],
)
def test_the_status_is_the_commands_own(tmp_path, unread_pipe, command, status):
    outcome = shell(tmp_path, command, unread_pipe)
    assert (outcome.returncode, outcome.stderr) == (status, "")


def test_a_failed_validation_exits_1_though_it_cannot_print(cli, monkeypatch):
    failed = replace(sim.validate(runs=2, engine="compiled", workers=1), passed=False)
    monkeypatch.setattr(sim, "validate", lambda **_: failed, raising=False)
    with open("/dev/full", "w") as full, redirect_stdout(full):
        outcome = cli("validate", "--json", "--no-report")
    assert outcome.status == 1
    assert "standard output cannot be written to" in outcome.err
