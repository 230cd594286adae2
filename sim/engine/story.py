"""The model of record: a SimPy process of faults that interrupts a SimPy process of the job."""

from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

import simpy

from sim.engine import draws
from sim.engine.model import (
    RUNGS,
    Batch,
    Kind,
    Model,
    RecordedFault,
    Stretch,
    from_records,
    to_records,
)
from sim.engine.rules import phases, strikes
from sim.engine.state import Run, Tables, new_tables
from sim.engine.tally import Account, RungTally, Tallies, Totals

Story = Generator[simpy.Event, None, None]

# SimPy's clock counts whole ticks, whose sums are exact, where `timeout(t - now)` in seconds can
# miss t by a rounding. From a nanosecond on, every float is an even number of ticks. Faults come on
# the odd tick after, so whatever ends at time t ends before a fault at t.
TICKS_A_SECOND = 2.0**83


class Watcher(Protocol):
    """Looks on at a run."""

    def phase(self, run: Run, tables: Tables) -> None:
        """The job is about to wait for its phase to end, or the run is over."""

    def fault(self, run: Run) -> None:
        """A fault is about to strike, or to be noticed."""


@dataclass(slots=True)
class World:
    """All that the two processes share."""

    env: simpy.Environment
    model: Model
    run: Run
    tables: Tables
    watcher: Watcher | None
    never: simpy.Event


def phase_is_due(world: World) -> simpy.Event:
    """The event that ends the open phase."""
    run = world.run
    if world.watcher:
        world.watcher.phase(run, world.tables)
    if run.due_at >= run.end_at or phases.fault_comes_first(run):
        return world.never  # as an interrupted timeout would stay in SimPy's queue
    env = world.env
    delay = int(run.due_at * TICKS_A_SECOND) - env.now
    return env.timeout(delay if delay > 0 else 0)


def life(world: World) -> Story:
    """The job: it spends each phase's time, and the rule that ends a phase begins the next."""
    model, run, tables = world.model, world.run, world.tables
    while True:
        try:
            yield phase_is_due(world)
        except simpy.Interrupt:
            continue  # a fault has struck, and the rules have said what follows from it
        phases.end_phase(model, run, tables)


def faults(world: World, job: simpy.Process) -> Story:
    """Faults come on the wall clock, whatever the job is doing, and each interrupts it."""
    env = world.env
    run = world.run
    while run.strike_at < run.end_at:
        delay = int(run.strike_at * TICKS_A_SECOND) + 1 - env.now
        yield env.timeout(delay)
        if run.strike_at >= run.end_at:
            return  # the job has ended meanwhile
        if world.watcher:
            world.watcher.fault(run)
        strikes.strike(world.model, run, world.tables)
        job.interrupt()


def fresh_tables(batch: Batch, place: int) -> Tables:
    """The tables of the run at `place` in `batch`."""
    trace = batch.trace
    if batch.model.replays:
        first, rows = batch.stretches[place].tolist()
        trace = trace[first : first + rows]
    given = (
        from_records(Kind, batch.kinds),
        from_records(RecordedFault, trace),
        {place: Stretch(0, len(trace))},
        batch.repair_samples_s.tolist(),
    )
    return new_tables(
        batch.model,
        given,
        heap_room=2**62,
        dense=lambda item, size: [item() for _ in range(size)],
        sparse=lambda item, size: defaultdict(item),
    )


def play(batch: Batch, place: int, watcher: Watcher | None = None) -> Tallies:
    """Play the run at `place` in `batch`."""
    model = batch.model
    run = Run()
    tables = fresh_tables(batch, place)
    phases.start(model, run, tables, draws.run_key(batch.seed, batch.runs[place]), place)

    env = simpy.Environment()
    world = World(env, model, run, tables, watcher, never=env.event())
    job = env.process(life(world))
    env.process(faults(world, job))
    env.run()

    phases.finish(model, run, tables)
    if watcher:
        watcher.phase(run, tables)
    rungs = [tables.rungs[rung] for rung in range(RUNGS)]
    accounts = [tables.accounts[cause] for cause in range(len(tables.accounts))]
    return Tallies(
        totals=to_records(Totals, [run.totals]),
        rungs=to_records(RungTally, rungs)[None],
        accounts=to_records(Account, accounts)[None],
    )


def simulate(batch: Batch) -> Tallies:
    """Play every run of `batch`."""
    return Tallies.join([play(batch, place) for place in range(len(batch.runs))])
