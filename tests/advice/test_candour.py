"""A plan must do no harm, and claim no more than its figures bear out."""

import csv

import pytest
from matplotlib.figure import Figure

import sim
from sim.advice.changes.projects import catalogue
from sim.advice.settings import decision
from sim.advice.settings.recommendation import Recommendation
from sim.advice.tuning.trial import Tuner
from sim.api.designs import sweep_page as sweep
from sim.api.designs.sweep_charts import curves
from sim.montecarlo.preparing import prepare
from sim.report.blocks import assumptions
from tests.helpers import SMALLEST, run, warned_of

WORKLOAD = {
    "cluster": {"gpus": 64},
    "failures": {"gpu_mtbf": "llama3"},
    "workload": {"parameters": "7B", "tokens": "20B", "tflops": 400},
    "storage": {"write": "1GB/s"},
    "simulation": {"runs": 4},
}
POOL = {"cluster.spare_nodes": 8, "cluster.repair_time": "1h", "job.work": "1d"}


def planned(overrides, *wanted, **options):
    scenario = sim.load(SMALLEST, {"simulation.runs": 20} | overrides)
    others = {project.id: False for project in catalogue(scenario) if project.id not in wanted}
    return sim.plan(scenario, projects=others, workers=1, **options)


def decided(overrides, change, deadline_s, runner):
    scenario = sim.load(SMALLEST, {"simulation.runs": 20} | overrides)
    today = {"checkpoint.interval": "8m"}
    advice = Recommendation(today, today | change, None)
    return decision.decide(scenario, advice, deadline_s, Tuner.of(prepare(scenario), runner))


def test_advice_that_loses_on_fresh_faults_is_withdrawn(runner):
    today, recommended = decided({}, {"checkpoint.interval": "3h"}, None, runner)
    assert recommended is today


@pytest.mark.parametrize(("deadline_h", "spares"), [(24, 8), (48, 1)])
def test_a_late_job_keeps_its_spares(runner, deadline_h, spares):
    _, recommended = decided(POOL, {"cluster.spare_nodes": 1}, deadline_h * 3600, runner)
    assert recommended.job.spares == spares


@pytest.mark.parametrize(
    ("deadline", "ending"),
    [("24h", "deadline is missed"), ("25.05h", "deadline is at risk"), ("2d", "goodput")],
)
def test_the_title_says_when_a_deadline_is_in_doubt(deadline, ending):
    assert planned({"job.work": "1d"}, deadline=deadline).page().title.endswith(ending)


def test_a_lever_that_adds_to_the_bill_comes_last_and_is_marked():
    levers = {
        "dear": {"failures.job_mtbf": "30h", "cluster.gpu_hour_price": 4},
        "free": {"checkpoint.stall": "8s"},
    }
    result = planned({"cluster.gpu_hour_price": 2}, levers=levers)
    assert [step.id for step in result.roadmap] == ["free", "dear"]
    assert "A negative saving (2)" in result._repr_html_()
    assert "dear, adds to the bill" in result._repr_html_()


def test_what_the_scenario_leaves_out_is_not_called_done():
    result = planned({"restart.init": "10m"}, "attribution", "health_checks", "warm_spares")
    reasons = {skipped.id: skipped.reason for skipped in result.skipped}
    assert "Give attribution.time" in reasons["attribution"]
    assert "Give detection.timeout" in reasons["health_checks"]
    assert "leaves attribution out" in result._repr_html_()
    assert "restart.load" in warned_of(result)


def test_a_presets_source_is_shown():
    sources = [source for *_, source in assumptions.table(sim.load(WORKLOAD)).rows]
    assert "The preset llama3: 419 in 54 days, arXiv 2407.21783" in sources


def test_unfinished_runs_name_the_workload_that_gave_the_work():
    hopeless = {"failures.job_mtbf": "1m", "restart.init": "1h", "simulation.give_up_after": 10}
    keys = warned_of(run(WORKLOAD, hopeless))
    assert "workload" in keys
    assert "job.work" not in keys


@pytest.mark.parametrize(
    ("key", "values", "head", "numbers", "label"),
    [
        ("storage.write", ["2TB/s", "1GB/s"], "storage.write_bytes_per_s", [2e12, 1e9], "2 TB/s"),
        ("workload.parameters", ["70B", "7B"], "workload.parameters", [7e10, 7e9], "70B"),
    ],
)
def test_swept_rates_and_counts_are_numbers(key, values, head, numbers, label):
    result = sim.sweep(sim.load(WORKLOAD), {key: values}, workers=1)
    rows = csv.DictReader("".join(sweep.page(result).files["points.csv"]).splitlines())
    assert [float(row[head]) for row in rows] == numbers
    figure = Figure()
    curves(figure, result.points, result.axes)
    [axes] = figure.axes
    assert list(axes.lines[0].get_xdata()) == sorted(numbers)
    assert axes.xaxis.get_major_formatter()(numbers[0]) == label


def test_advice_that_is_withdrawn_is_not_pasted(cli, monkeypatch):
    from sim.advice.settings import recommendation

    command = ("plan", "2k_shared_cluster", "--runs=4", "--no-roadmap", "--no-report")
    monkeypatch.setattr(recommendation, "_notice", lambda *_: {})
    outcome = cli(*command)
    assert "--save-interval" in outcome.out
    assert "SIGTERM" not in outcome.out + outcome.err
    assert "#SBATCH" not in outcome.out + outcome.err


@pytest.mark.parametrize(("interval", "shown"), [("30m", "30 min"), ("optimal", "none")])
def test_a_job_is_never_told_to_stop_saving(cli, interval, shown):
    settings = {
        "cluster.gpus": 16384,
        "recovery.drop_replica": "{gpus: 512, success: 1}",
        "checkpoint.interval": interval,
        "job.duration": "10d",
    }
    flags = [f"--set={key}={value}" for key, value in settings.items()]
    screen = cli("plan", "131k_elastic", *flags, "--runs=4", "--no-roadmap", "--no-report").out
    assert screen.splitlines()[0].endswith("goodput, and no best interval")
    assert f"Checkpoint interval {shown}" in " ".join(screen.split())
