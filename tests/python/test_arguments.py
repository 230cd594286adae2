import ast
import inspect
import re

import pytest
from typer.main import get_command

import sim
from sim.cli.app import app
from tests.helpers import ROOT, SMALLEST

FLAGS = {
    flag
    for command in get_command(app).commands.values()
    for parameter in command.params
    for flag in parameter.opts
}
MENTIONS = ("argument", "either", "given_as")
SACCT = ROOT / "docs/synthetic_sacct.txt"
LOG = ROOT / "docs/synthetic_train.log"
WORK = SMALLEST | {"job": {"work": "1d"}}
ENDLESS = SMALLEST | {"job": {"duration": "90000y"}}


def our_flags(text):
    return FLAGS.intersection(re.findall(r"(?<!sacct )(?<![\w-])--[\w-]+", text))


def test_a_flag_is_named_only_by_a_mention():
    """Or a caller in Python would be told of it."""
    left = set()
    for path in (ROOT / "sim").rglob("*.py"):
        if {"cli", "web", "base", "calc", "options.py"}.isdisjoint(path.relative_to(ROOT).parts):
            nodes = list(ast.walk(ast.parse(path.read_text())))
            allowed = {node.value for node in nodes if isinstance(node, ast.Expr)}
            for node in nodes:
                if isinstance(node, ast.Call) and getattr(node.func, "id", "") in MENTIONS:
                    allowed |= set(ast.walk(node.args[0]))
            for node in nodes:
                if isinstance(node, ast.Constant) and node not in allowed:
                    left |= {(path.name, flag) for flag in our_flags(str(node.value))}
    assert left == set()


@pytest.mark.parametrize(
    ("function", "given", "named", "message"),
    [
        ("run", [ENDLESS], {}, "insist with force=True."),
        ("run", [5], {}, "type int is not a scenario"),
        ("calc", [], {"gpu_mtbf": 5}, "gpu_mtbf: '5' has no unit"),
        ("calc", [], {"restart_cost": 5}, "add _s to the name: restart_cost_s."),
        ("calc", [], {"stall": "1s", "stall_s": 1}, "stall: is given twice"),
        ("calc", [], {"parameters": "7B"}, "Add tokens= for the finish time, or storage_write="),
        ("plan", [SMALLEST], {"deadline": "9d"}, 'sim.load(scenario, {"job.work": "45d"}).'),
        ("plan", [WORK], {"deadline": 9}, "deadline_s."),
        ("plan", [WORK], {"deadline": "9d", "deadline_s": 9}, "deadline: is given twice"),
        ("plan", [WORK], {"start": "soon"}, "start: 'soon'"),
        ("plan", [WORK], {"max_stall": 5}, "max_stall: '5'"),
        ("plan", [WORK], {"levers": {"a b": {"restart.init": 5}}}, "levers['a b']: restart.init:"),
        ("plan", [WORK], {"levers": {"a": 5}}, '{"quick": {"restart.init": "30s"}}'),
        ("plan", [WORK], {"levers": {"health_checks": {"restart.init": 0}}}, "with projects=."),
        ("plan", [WORK], {"projects": {"health_checks": 5}}, "or False"),
        ("plan", [WORK], {"projects": {"health_checks": {"detection": 5}}}, "detection_s."),
        ("compare", [[WORK]], {}, '["16k_blocking", "16k_async"]'),
        ("compare", [[WORK, {}]], {}, "scenarios[1]: cluster.gpus: is required"),
        ("compare", [[WORK, SMALLEST]], {"deadline_s": 9}, "deadline: needs the job's work"),
        ("sweep", [WORK, {}], {}, 'vary={"checkpoint.stall": "1s..2m/9log"}.'),
        ("sweep", [WORK, {"restart.init": [5]}], {}, "vary: restart.init: '5' has no unit"),
        ("sweep", [WORK, {"restart.init_s": "1..9/3"}], {}, "takes a list of numbers"),
        ("sweep", [WORK, {"restart.init": "1s", "restart.init_s": [1]}], {}, "given twice"),
        ("fit", [SACCT], {"columns": {"gpu": "a"}}, "columns: 'gpu' is no role"),
        ("fit", [SACCT], {"columns": "gpus=a"}, "columns: takes a dict"),
        ("plan", [WORK], {"levers": ["a"]}, "levers: takes a dict"),
        ("plan", [WORK], {"projects": ["a"]}, "projects: takes a dict"),
        ("fit", [SACCT], {"over": 5}, "over_s."),
        ("fit", [SACCT], {"time_unit": "x"}, "time_unit: 'x'"),
        ("measure", [SACCT], {}, "like pattern=r'^(?P<time>"),
        ("measure", [LOG], {"run": 9}, "run: "),
        ("validate", [], {"workers": 0}, "workers: '0'"),
    ],
)
def test_an_error_names_arguments(function, given, named, message):
    with pytest.raises(sim.InputError) as caught:
        getattr(sim, function)(*given, **named)
    assert message in str(caught.value)
    assert our_flags(repr(caught.value)) == set()


def test_a_warning_names_what_its_reader_can_give(cli, tmp_path):
    (tmp_path / "jobs.csv").write_text("GPU count,nodes,duration,failed\n8,16,1h,1\n8,16,1h,0\n")
    [*_, in_json] = cli("fit", "jobs.csv", "--nodes=4", "--json", "--no-report").json["warnings"]
    warnings = sim.fit("jobs.csv", nodes=4).warnings
    assert in_json.startswith("--nodes and --over are for traces")
    assert warnings[-1].startswith("nodes= and over= are for traces")
    assert 'give columns={"gpus": "GPU count"}.' in warnings[0]


@pytest.mark.parametrize("name", ["--over", "tried --force again"])
def test_a_users_own_name_stays(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(sim.InputError, match=f"^{name}: "):
        sim.fit(name)
    idle = SMALLEST | {"attribution": {"relapse": "1m"}, "simulation": {"runs": 1}}
    result = sim.compare({name: idle, "other": idle}, engine="simpy", workers=1)
    assert result.warnings[0].startswith(f"{name}: ")


@pytest.mark.parametrize("name", [name for name in sim.__all__ if name.islower()])
def test_a_function_documents_its_arguments_and_errors(name):
    function = getattr(sim, name)
    entries = re.findall(r"^    ([\w, ]+): ", inspect.getdoc(function), re.M)
    assert {*inspect.signature(function).parameters, "InputError"} <= {
        word for entry in entries for word in entry.split(", ")
    }
