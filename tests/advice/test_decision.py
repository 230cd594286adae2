"""The promise of a plan, held against `run` and against sums by hand."""

from pathlib import Path

import pytest

import sim
from sim.advice.tuning.interval import FIRST_SEARCH_RUN
from sim.theory import exact
from tests.helpers import SMALLEST, bare_plan

DAY = 86_400
SHORT = ("--set=job.duration=10d", "--runs=20")


def plan(base, overrides=None, **options):
    return sim.plan(sim.load(base, overrides), roadmap=False, workers=1, **options)


@pytest.mark.parametrize(
    ("arguments", "changed"),
    [
        (
            ["16k_spares", *SHORT, "--set=assumed=null"],
            {"detection.timeout", "cluster.spare_nodes"},
        ),
        (["2k_shared_cluster", "--runs=10"], {"scheduler.notice", "scheduler.preempt_notice"}),
        (
            ["16k_in_memory", *SHORT, "--set=checkpoint.memory.interval=5m"],
            {"checkpoint.memory.interval"},
        ),
    ],
)
def test_the_written_file_gives_the_promised_goodput(cli, arguments, changed):
    quiet = ("--no-report", "--json", "--engine=compiled")
    result = cli("plan", *arguments, "--no-roadmap", "--write", "tuned.yaml", *quiet).json
    recommended = result["recommended"]
    assert set(recommended["settings"]) == {"checkpoint.interval", *changed}
    assert result["gain"] > 4 * result["gain_stderr"]
    assert cli("run", "tuned.yaml", *quiet).json["simulated"]["goodput"] == recommended["goodput"]


def test_a_written_trace_is_found_from_the_files_own_folder(cli):
    Path("faults.csv").write_text("time_h,node\n31,0\n140,1\n290,0\n420,1\n600,0\n")
    Path("job.yaml").write_text(
        "cluster: {gpus: 16}\nfailures: {trace: {file: faults.csv, over: 30d}}\n"
        "checkpoint: {stall: 1m, interval: 2d}\nsimulation: {runs: 20}\n"
    )
    quiet = ("--no-report", "--json")
    result = cli("plan", "job.yaml", "--no-roadmap", "--write", "new/tuned.yaml", *quiet).json
    assert "file: ../faults.csv" in Path("new/tuned.yaml").read_text()
    simulated = cli("run", "new/tuned.yaml", *quiet).json["simulated"]
    assert simulated["goodput"] == result["recommended"]["goodput"]


def test_write_replaces_no_file_unasked_and_never_an_input(cli):
    text = "extends: 16k_async\n"
    Path("job.yaml").write_text(text)
    command = ("plan", "job.yaml", "--no-roadmap", "--no-report", "--write", "job.yaml")
    assert "exists already" in cli(*command).err
    assert "is an input" in cli(*command, "--overwrite").err
    assert Path("job.yaml").read_text() == text


def test_no_search_meets_the_faults_of_the_saving(monkeypatch):
    from sim.montecarlo import batches

    tried = {}  # the settings that were played, by seed

    def watched(request, *others):
        if request.runs.start < FIRST_SEARCH_RUN:
            job = request.job
            settings = (job.spares, job.detection.timeout, request.interval_s)
            tried.setdefault(job.simulation.seed, set()).add(settings)
        return play(request, *others)

    play = batches.play
    monkeypatch.setattr(batches, "play", watched)
    result = plan("16k_spares", {"job.duration": "5d", "simulation": {"runs": 10, "seed": 7}})
    outcomes = (result.today, result.recommended)
    assert tried[7] == {
        (each.job.spares, each.job.detection.timeout, each.interval_s) for each in outcomes
    }
    assert len(tried[8]) > 20


def test_the_saving_of_an_exact_job_by_hand():
    job = {"checkpoint.interval": "1h", "cluster.gpu_hour_price": 2}
    result = plan("16k_async", job)
    old, new = result.today.goodput, result.recommended.goodput
    core = result.today.job.core
    assert (old, new) == (
        exact.goodput(core, 3600),
        exact.goodput(core, result.recommended.interval_s),
    )
    sooner_s = 54 * DAY * (1 - old / new)  # for the work that the 54 days bring today
    assert result.saving.time_s == pytest.approx(sooner_s)
    assert result.saving.money == pytest.approx(sooner_s / 3600 * 16384 * 2)
    assert (result.gain_stderr, result.saving.money_margin) == (0, 0)


def test_the_saving_on_a_piece_of_work_is_that_of_the_middle_job():
    result = bare_plan("1k_spot", {"checkpoint.interval": "6h", "simulation.runs": 100})
    today, recommended = (
        sim.run(each.scenario, engine="compiled") for each in (result.today, result.recommended)
    )
    sooner_s = today.simulated.finish_s.mean - recommended.simulated.finish_s.mean
    assert result.saving.time_s == pytest.approx(sooner_s)
    assert result.saving.money == pytest.approx(today.cost.mean - recommended.cost.mean)
    assert result.saving.money > 4 * result.saving.money_margin > 0


@pytest.mark.parametrize("interval", ["optimal", "8m"])
def test_a_setting_that_is_as_good_stays(interval):
    result = plan("16k_async", {"checkpoint.interval": interval})
    assert result.recommended.settings == result.today.settings
    assert (result.gain, result.saving.time_s) == (0, 0)


def test_the_promise_is_for_the_timeout_that_is_pasted():
    pauses = {"every": "1h", "median": "9s", "p90": "9s"}
    result = plan("16k_blocking", {"job.step_time": "6s", "detection.pauses": pauses})
    assert (result.timeout.best.timeout_s, result.settings_timeout_s) == (9, 246)
    assert result.recommended.scenario.detection.timeout == 246


def test_a_starved_pool_is_mended_before_the_timeout_is_chosen():
    short = {"job.duration": "10d", "simulation.runs": 20, "assumed": None}
    starved = bare_plan("16k_spares", short | {"cluster.spare_nodes": 2})
    mended = bare_plan(
        "16k_spares", short | {"cluster.spare_nodes": starved.alone.spares.best.spare_nodes}
    )
    longer_s, shorter_s = (each.alone.timeout.best.timeout_s for each in (starved, mended))
    assert longer_s > 1.2 * shorter_s  # as each false alarm drains a node
    assert starved.recommended.job.detection == mended.recommended.job.detection


def test_a_pool_that_is_taken_as_free_is_not_given_a_price():
    result = plan(SMALLEST, {"cluster.repair_time": "1d", "simulation.runs": 20})
    assert result.spares.best.spare_nodes > 0
    assert "cluster.spare_nodes" not in result.recommended.settings


def test_dates_and_a_currency_on_the_screen(cli):
    job = ("--set=job.work=10d", "--set=cluster.gpu_hour_price=2", "--set=checkpoint.interval=3h")
    job += ("--set=failures.drift=1",)
    dates = ("--start=2027-01-04", "--deadline=17 Jan 2027", "--currency=€", "--runs=10")
    command = ("plan", "16k_async", *job, *dates, "--no-roadmap", "--no-report")
    result = cli(*command, "--json").json
    assert (result["start"], result["deadline_s"]) == ("2027-01-04T00:00:00", 14 * DAY)
    assert (result["today"]["deadline_chance"], result["recommended"]["deadline_chance"]) == (0, 1)
    [row] = [line for line in cli(*command).out.splitlines() if line.startswith("Finish, likely")]
    assert "15 Jan 2027 (11.8 d)" in row  # 10 d at 84.75%
    assert "€9.2" in cli(*command).out  # that long on 16,384 GPUs at 2 an hour


@pytest.mark.parametrize("today", [8, 26, 64])
def test_the_pool_for_a_piece_of_work_is_one_that_finishes_it(today):
    job = {"job.work": "5d", "cluster.spare_nodes": today, "detection.pauses": None}
    result = plan("16k_spares", job | {"simulation.runs": 100})
    assert result.spares.best.chance_of_running_out >= 0.01  # the best on average is too few
    assert result.spares.best.spare_nodes < result.recommended.job.spares < 100
    assert result.recommended.finish_s.p50 == pytest.approx(5 * DAY / 0.8475, rel=0.005)
    assert result.recommended.finish_s.p99 < 10 * DAY
