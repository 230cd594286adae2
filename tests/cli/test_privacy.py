import gzip
from pathlib import Path

import pytest

from tests.helpers import ROOT

pytestmark = pytest.mark.usefixtures("blank_charts")

JOB = """\
cluster: {gpus: 64}  # secret terms
failures:
  trace: {file: data/faults.csv, over: 10d}
checkpoint: {stall: 30s, interval: 1h}  # source: the storage team
job: {duration: 5d}
"""
FAULTS = "time,node,class,repaired\n1d,a,gpu,2d\n3d,b,gpu,4d\n"


@pytest.fixture
def home(cli):
    folder = Path("secret/project").absolute()
    (folder / "data").mkdir(parents=True)
    (folder / "job.yaml").write_text(JOB)
    (folder / "data/faults.csv").write_text(FAULTS)
    return folder


def told(cli, *arguments):
    """All the text of a command's report."""
    outcome = cli(*arguments, "--out", "out")
    assert outcome.status == 0, outcome.err
    return "".join(path.read_text() for path in Path("out").iterdir() if path.suffix != ".png")


@pytest.mark.parametrize(
    "command",
    ["run", "plan --no-roadmap", "sweep --vary checkpoint.stall=1s,2s", "compare 1k_spot"],
)
def test_a_report_has_no_private_comment_and_no_folder(cli, home, command):
    text = told(cli, *command.split(), home / "job.yaml", "--runs", 4, "--workers", 1)
    assert "secret" not in text
    assert "the storage team" in text


def test_a_result_finds_its_own_trace_and_not_a_namesake(cli, home):
    first = cli("run", home / "job.yaml", "--runs", 2, "--out", "out", "--json").json
    assert first["scenario"]["failures"]["trace"]["file"] == "data/faults.csv"
    Path("data").mkdir()
    Path("data/faults.csv").write_text(FAULTS + "4d,c,gpu,5d\n")
    again = cli("run", "out/result.json", "--json", "--no-report").json
    assert again["simulated"] == first["simulated"]


def test_logs_are_named_from_their_common_folder(cli, home):
    (home / "data/train.log").write_bytes((ROOT / "docs/synthetic_train.log").read_bytes())
    (home / "cut.log.gz").write_bytes(gzip.compress(b"step 1")[:10] + b"\xff" * 9)
    text = told(cli, "measure", home, "--gpus", 64, "--write", "job.yaml")
    assert "secret" not in text + Path("job.yaml").read_text()
    assert '"data/train.log"' in text
    assert "left out cut.log.gz" in text


def test_records_are_named_from_their_common_folder(cli, home):
    text = told(cli, "fit", home / "data/faults.csv", "--nodes", 8, "--write", "job.yaml")
    assert "secret" not in text + Path("job.yaml").read_text()
    assert '"faults.csv"' in text


@pytest.mark.parametrize("name", ["report.html", "result.json", "runs.csv"])
def test_a_report_replaces_no_file_of_the_users(cli, home, name):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    outcome = cli("run", home / "job.yaml", "--runs", 2, "--out", "out")
    assert (outcome.status, f"{name}: is not from an earlier report" in outcome.err) == (2, True)
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {name: "mine"}
