"""Random scenarios against what must always hold."""

from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given, settings

import sim
from sim.base.ledger import PARTS
from sim.engine import compiled, story, timeline
from sim.engine.state import new_tables
from sim.montecarlo.inputs import batch_of
from sim.montecarlo.preparing import prepare
from tests.helpers import run
from tests.strategies import scenarios


def batch(data, runs):
    job = prepare(sim.load(data))
    return batch_of(job, job.asked_interval, range(runs))


class Bounded:
    """A table that refuses an index outside it. Compiled code would use other memory instead."""

    def __init__(self, items, size):
        self.items, self.size = items, size

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        assert 0 <= index < self.size
        return self.items[index]

    def __setitem__(self, index, item):
        assert 0 <= index < self.size
        self.items[index] = item


def bounded_tables(model, given, heap_room, dense, sparse):
    kinds, trace, stretches, samples_s = given
    kinds, trace, samples_s = (Bounded(each, len(each)) for each in (kinds, trace, samples_s))

    def blank(item, size):
        return Bounded(sparse(item, size), size)

    return new_tables(model, (kinds, trace, stretches, samples_s), heap_room, blank, blank)


@settings(max_examples=200)
@given(scenarios)
def test_the_ledger_matches_the_end_the_losses_and_the_timeline(data):
    result = run(data)  # which raises unless the parts add up, and none is negative
    runs, scenario = result.runs, result.scenario
    if scenario.job.work:
        assert runs["useful"][runs["finished"] == 1] == pytest.approx(scenario.job.work)
    else:
        assert set(runs["wall"]) == {scenario.job.duration}
    if racks := scenario.cluster.racks:
        assert np.array_equal(runs["ran_out"], runs["most_in_repair"] > racks.spare)
        if not scenario.recovery.drop_replica:
            beyond_waiting_s = runs["short_of_racks"] - runs["waiting"]
            assert np.all((beyond_waiting_s > -1e-6) & (beyond_waiting_s < runs["queued"] + 1e-6))
    if result.simulated.faults:
        lost_s = runs["wall"].sum() - runs["useful"].sum() - runs["checkpoint_stall"].sum()
        lost_s -= runs["slowdown"].sum() + runs.total.stops.cost_s
        per_fault_s = sum(result.simulated.loss_per_fault_s.values())
        assert per_fault_s * runs["faults"].sum() == pytest.approx(lost_s, abs=1e-5)

    # The timeline walks through every checkpoint, where the ledger takes arithmetic short cuts.
    walked = Counter()
    for span in timeline.record(batch(data, 1)).spans:
        walked[span.part] += span.end_s - span.start_s
    booked = {part: runs[part][0] for part in PARTS}
    assert {part: walked[part] for part in PARTS} == pytest.approx(booked, abs=1e-4)


@settings(max_examples=300)
@given(scenarios)
@example(  # each crash comes at the same work, to within a rounding, which is no headway
    {
        "cluster": {"gpus": 64, "spare_nodes": 0, "repair_time": "3s"},
        "failures": {"job_mtbf": "200s", "weibull_shape": 3, "crash_after": "100s"},
        "checkpoint": {"interval": "100s", "stall": 0},
        "job": {"work": "101s"},
        "simulation": {"give_up_after": 60},
        "recovery": {"drop_replica": {"time": 0, "gpus": 8}},
    }
)
def test_both_engines_give_the_same_tally_and_stay_within_their_tables(data):
    runs = batch(data, 4)
    with patch.object(story, "new_tables", bounded_tables):
        slow = story.simulate(runs)
    quick = compiled.simulate(runs)
    slack = 1e-9 * slow.per_run("wall").max()
    for name in ("totals", "rungs", "accounts"):
        ours, theirs = (getattr(each, name).view(np.float64) for each in (slow, quick))
        assert abs(ours - theirs).max() <= slack


@pytest.mark.parametrize("wrong", [{"useful": -1}, {"useful": 1e6, "checkpoint_stall": -1e6}])
def test_a_ledger_that_does_not_add_up_or_has_a_negative_part_is_caught(wrong):
    tallies = story.simulate(batch(sim.load("16k_async", {"checkpoint.interval": "8m"}), 1))
    for part, seconds in wrong.items():
        tallies.totals[part] += seconds
    with pytest.raises(AssertionError, match="does not add up"):
        tallies.ledgers()


def test_a_heap_that_fills_is_made_larger(monkeypatch):
    runs = batch(sim.load("16k_spares", {"checkpoint.interval": "8m"}), 3)
    roomy = compiled.simulate(runs)
    monkeypatch.setattr(compiled, "FIRST_HEAP_ROOM", 1)
    assert roomy.per_run("most_in_repair").min() > 16
    assert compiled.simulate(runs).total() == roomy.total()
