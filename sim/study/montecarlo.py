"""Many runs of a job, in batches, after a check that they will end in reasonable time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from sim.engine import ledger, process
from sim.engine.ledger import Floats
from sim.errors import InputError
from sim.scenario.units import show_duration
from sim.study.runner import Runner
from sim.study.setup import Setup

COLUMNS = ("wall", *ledger.PARTS, "faults", "interruptions", "finished")

# A step is a fault, a relapse or a false alarm. These round figures size batches and estimates, and touch no result.
STEPS_PER_S = {"simpy": 8e4}
STEPS_OF_SETUP = 5
BATCH_S, BATCH_RUNS = 0.1, 4096
LIMIT_S = 900


@dataclass(frozen=True)
class Runs:
    """A row of `COLUMNS` for each run, and the sum of their tallies."""

    table: Floats
    tally: Floats

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> Floats:
        return self.table[:, COLUMNS.index(column)]


@dataclass(frozen=True)
class Request:
    setup: Setup
    interval_s: float
    runs: range


def join(parts: Sequence[Runs]) -> Runs:
    return Runs(np.concatenate([part.table for part in parts]), np.sum([part.tally for part in parts], axis=0))


def _batch(request: Request) -> Runs:
    setup = request.setup
    model, blank, rows = setup.model(request.interval_s), setup.stores(), []
    for run in request.runs:
        stores = blank.afresh()
        process.simulate(model, stores, setup.scenario.simulation.seed, run)
        rows.append(stores.tally)
    tallies = np.array(rows)
    counts = ledger.accounts(tallies)[:, :, [ledger.FAULTS, ledger.OPENED]].sum(axis=1)
    columns = [tallies[:, ledger.WALL], ledger.ledgers(tallies), counts, tallies[:, ledger.FINISHED]]
    return Runs(np.column_stack(columns), tallies.sum(axis=0))


def step_rate(setup: Setup) -> float:
    """Steps per second of wall time, or somewhat more."""
    core = setup.core
    least_s = core.attribution_s + min([core.restart_s, *(rung.time for _, rung in setup.scenario.recovery if rung)])

    def capped(rate: float, cycle_s: float) -> float:
        return min(rate, 1 / cycle_s) if cycle_s else rate

    weights = [(kind.weight, kind.accuracy or 1) for kind in setup.classes.values()]
    wrong = sum(weight * (1 / accuracy - 1) for weight, accuracy in weights) / sum(weight for weight, _ in weights)
    return (
        1 / core.mtbf_s + capped(wrong / core.mtbf_s, least_s + core.relapse_s) + capped(core.false_alarm_rate, least_s)
    )


def _step_cost(setup: Setup) -> float:
    """The work of a step, in ordinary steps. A blast touches each of its nodes."""
    kinds, nodes = setup.classes.values(), setup.scenario.nodes
    return 1 + sum(kind.weight * min(kind.blast_nodes - 1, nodes) for kind in kinds) / sum(k.weight for k in kinds) / 10


def _steps_per_run(request: Request) -> float:
    setup, rate = request.setup, step_rate(request.setup)
    if math.isinf(setup.work_s):
        return STEPS_OF_SETUP + rate * setup.duration_s
    # How long the work takes is the question itself, so a short pilot run estimates it.
    patience = setup.scenario.simulation.give_up_after
    if rate * setup.work_s < 1 or setup.core.accuracy < 1e-4:
        return STEPS_OF_SETUP + min(patience, 1 / setup.core.accuracy)
    pilot = _batch(Request(replace(setup, work_s=math.inf, duration_s=500 / rate), request.interval_s, range(1)))
    goodput = pilot["useful"][0] / pilot["wall"][0]
    stuck = goodput * pilot["wall"][0] < request.interval_s < setup.work_s and request.interval_s * rate > 0.1
    return STEPS_OF_SETUP + (patience if stuck or not goodput else float(rate * setup.work_s / goodput))


def check_effort(requests: Sequence[Request], runner: Runner) -> list[float]:
    """The expected seconds that one run of each request takes. Refuses a total of hours, unless forced."""
    steps = [_steps_per_run(request) * _step_cost(request.setup) for request in requests]
    runs = sum(len(request.runs) for request in requests)
    total = sum(each * len(request.runs) for each, request in zip(steps, requests, strict=True))
    seconds = total / STEPS_PER_S[runner.engine] / min(runner.workers, runs)
    if seconds > LIMIT_S and not runner.force:
        setup = requests[steps.index(max(steps))].setup
        raise InputError(
            f"this would take about {show_duration(seconds)}: {total:.2g} faults and alarms over {runs:,} runs, "
            f"with a job MTBF of {show_duration(setup.core.mtbf_s)}. Check the failure rate and the size, "
            "ask for fewer runs or a shorter job, or insist with --force.",
            setup.scenario.name,
        )
    return [each / STEPS_PER_S[runner.engine] for each in steps]


def simulate(requests: Sequence[Request], runner: Runner, label: str = "Simulating") -> list[Runs]:
    """The runs of each request. Batches do not depend on the workers, so neither does the order of any sum."""
    batches = []
    for request, seconds in zip(requests, check_effort(requests, runner), strict=True):
        size = int(min(max(BATCH_S / seconds, 1), BATCH_RUNS))
        batches.append(
            [replace(request, runs=request.runs[at : at + size]) for at in range(0, len(request.runs), size)]
        )
    results = runner.map(label, _batch, [(batch,) for own in batches for batch in own])
    return [join(list(islice(results, len(own)))) for own in batches]
