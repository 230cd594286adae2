import math

import pytest

from sim.advice.tuning.search import Peak, find_peak
from sim.theory import exact
from tests.helpers import SMALLEST, run


def search(curve, guess=10.0, **options):
    return find_peak(lambda xs: [curve(x) for x in xs], guess, 1.0, 1e5, **options)


@pytest.mark.parametrize("guess", [1, 30, 700, 1e5])
@pytest.mark.parametrize("scale", [1, 1e-6])
def test_it_finds_an_interior_peak_from_any_guess(guess, scale):
    assert search(lambda x: scale * math.exp(-7 / x - x / 70_000), guess) == Peak(700, None)


def test_a_peak_at_a_bound_says_so():
    assert search(lambda x: 1 / x) == Peak(1, "low")
    assert search(lambda x: x / (x + 5)) == Peak(1e5, "high")


@pytest.mark.parametrize("level", [0, 0.5])
def test_a_flat_curve_keeps_the_guess(level):
    assert search(lambda _: level) == Peak(10, None)


@pytest.mark.parametrize(
    "overrides",
    [{}, {"cluster.gpus": 256}, {"cluster.gpus": 131072}, {"checkpoint.persist": "20m"}],
)
def test_the_search_finds_what_exact_knows(overrides):
    huge_pool = {"cluster.spare_nodes": 10**6, "cluster.repair_time": "1d", "simulation.runs": 1}
    result = run("16k_async", huge_pool | overrides, engine="compiled")
    core = result.job.core
    assert (result.analytic.exact, result.verdict, result.analytic.no_exact_reason) == (
        None,
        None,
        "a finite spare pool",
    )
    assert (
        exact.goodput(core, exact.best_interval(core)) - exact.goodput(core, result.interval_s)
        < 1e-4
    )


def test_storage_that_never_pays_gets_a_warning():
    only_bugs = {
        "failures.classes.bug.needs": "in_process",
        "recovery.in_process": {},
        "checkpoint.memory.interval": "1m",
    }
    assert (
        "upper bound"
        in run(SMALLEST, only_bugs | {"simulation.runs": 1}, engine="compiled").warnings[0]
    )


@pytest.mark.parametrize(("spares", "warned"), [(64, True), (128, False)])
def test_a_pool_that_lasts_only_for_this_run_gets_a_warning(spares, warned):
    result = run(
        "16k_spares",
        {"cluster.spare_nodes": spares, "checkpoint.interval": "8m", "simulation.runs": 10},
    )
    assert any("the pool starts full" in warning for warning in result.warnings) == warned


def test_too_few_spares_never_finish():
    starved = {
        "cluster.spare_nodes": 0,
        "job.work": "9d",
        "checkpoint.interval": "8m",
        "simulation.runs": 3,
    }
    assert run("16k_spares", starved).simulated.unfinished == 3
