"""The checkpoint interval that a scenario asks for, in seconds."""

from sim.study.runner import Runner
from sim.study.setup import Setup
from sim.theory import daly, exact, young

_FORMULAS = {"young": young.best_interval, "daly": daly.best_interval, "optimal": exact.best_interval}


def resolve(setup: Setup, runner: Runner) -> float:
    asked = setup.scenario.checkpoint.interval
    if not isinstance(asked, str):
        return setup.scenario.seconds(asked)
    interval_s = _FORMULAS[asked](setup.core)
    assert interval_s, "loading refuses a scenario that has none"
    return interval_s
