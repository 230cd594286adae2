import pytest

import sim
from tests.helpers import ROOT, SMALLEST

JOB = SMALLEST | {"job": {"duration": "2d"}, "simulation": {"runs": 4}}
QUICK = {"workers": 1, "engine": "simpy"}
CALLS = {
    "run": lambda: sim.run(JOB, **QUICK),
    "calc": lambda: sim.calc(),
    "plan": lambda: sim.plan(JOB | {"restart": {"init": "9m"}}, workers=1),
    "compare": lambda: sim.compare(
        {"<b>$x^$": JOB, "slow": JOB | {"checkpoint": {"stall": "1m"}}}, **QUICK
    ),
    "sweep": lambda: sim.sweep(JOB, {"checkpoint.stall": "10s,1m"}, **QUICK),
    "fit": lambda: sim.fit(ROOT / "docs/synthetic_sacct.txt"),
    "measure": lambda: sim.measure(ROOT / "docs/synthetic_train.log"),
    "validate": lambda: sim.validate(runs=2, workers=1, engine="compiled"),
}


class Results(dict):
    def __missing__(self, name):
        return self.setdefault(name, CALLS[name]())


@pytest.fixture(scope="session")
def results():
    """One small result of each function, made on first use."""
    return Results()


@pytest.fixture(params=CALLS)
def result(request, results):
    return results[request.param]


@pytest.fixture
def job():
    return JOB
