"""What we say of a pool in the long run, against runs of centuries."""

import pytest
from scipy import stats

import sim
from sim.theory.pool import waiting_share
from tests.helpers import close, run

CENTURIES = {"job.duration": "40y", "simulation.runs": 8}
SLOW_REPAIRS = {"cluster.repair_time": "195h", "checkpoint.interval": "8m"}


@pytest.mark.parametrize(("spares", "load"), [(0, 0.3), (2, 2), (64, 70), (10**6, 10**6), (9, 1e9)])
def test_with_one_rate_it_is_poissons_law(spares, load):
    assert waiting_share(spares, load, load) == pytest.approx(stats.poisson.sf(spares, load))


@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"cluster.spare_nodes": 75},
        {"cluster.spare_nodes": 90, "attribution.accuracy": 0.5},
        {"cluster.spare_nodes": 100, "detection.false_alarm_every": "4h"},
    ],
)
def test_the_long_run_waiting_of_a_short_job_is_that_of_a_very_long_one(overrides):
    short = SLOW_REPAIRS | overrides | {"job.duration": "5d", "simulation.runs": 4000}
    said = run("16k_spares", short, engine="compiled").simulated.pool.long_run_waiting
    long = run("16k_spares", short | CENTURIES, engine="compiled").runs
    assert close(long["waiting"] / long["wall"], said, slack=0.02)  # the accuracy that we claim


@pytest.mark.parametrize(
    "together",
    [
        {"failures.weibull_shape": 0.6},
        {"failures.classes.rack.blast_nodes": 2, "cluster.spare_nodes": 128},
        {"cluster": {"gpus": 1024, "spare_nodes": 6}, "attribution.accuracy": 0.5},
    ],
)
def test_where_no_formula_agrees_there_is_a_warning_and_no_figure(together):
    short = SLOW_REPAIRS | together | {"job.duration": "3d"}
    result = run("16k_spares", short, engine="compiled")
    assert result.simulated.pool.long_run_waiting is None
    assert [caution.key for caution in result.warnings] == ["cluster.spare_nodes"]


def test_the_spares_for_a_job_without_end():
    short = {"job.duration": "5d", "detection.pauses": None}
    said = sim.plan(
        sim.load("16k_spares", SLOW_REPAIRS | short), roadmap=False
    ).spares.long_run_nodes
    counts = range(said - 12, said + 13, 3)
    endless = sim.load("16k_spares", SLOW_REPAIRS | CENTURIES)
    points = sim.sweep(endless, {"cluster.spare_nodes": counts}).points
    paid = {
        n: point.simulated.goodput / (2048 + n) for n, point in zip(counts, points, strict=True)
    }
    assert abs(max(paid, key=paid.get) - said) <= 3
