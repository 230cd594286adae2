import pytest

import sim
from sim.scenario.loading.variants import varied
from tests.helpers import SMALLEST


def test_a_change_of_size_holds_the_per_gpu_rate():
    doubled = varied(sim.load(SMALLEST), {"cluster.gpus": 64})
    assert doubled.failures.gpu_mtbf == 32 * 3 * 3600


def test_a_derived_time_out_of_range_is_bad_input_and_no_crash():
    scenario = sim.load(SMALLEST, {"failures.job_mtbf": "1e8y"})
    with pytest.raises(sim.InputError, match="out of range"):
        varied(scenario, {"cluster.gpus": 64})
