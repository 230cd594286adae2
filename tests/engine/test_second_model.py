"""Random scripted jobs over every rule, against the second-by-second model.

Times are small whole numbers, so that ties are common.
"""

import random

import pytest

from sim.base.ledger import PARTS
from tests.engine.ticks import NEEDS, Ticker, without_chance
from tests.helpers import scripted, seconds

COMPARED = (*PARTS, "faults", "interruptions", "stops", "saved_stops", "checkpoints_needed")
NODES = 8


class Dice(random.Random):
    def time(self, high, low=0):
        return f"{self.randint(low, high)}s"

    def recovery_time(self, high):
        return self.time(high)

    def maybe(self, value, chance=0.5):
        return value if self.random() < chance else None

    def rung(self):
        return {"time": self.recovery_time(12), "success": self.choice([0, 1, 1, 1])}

    def restart(self):
        return {"init": self.recovery_time(20), "load": self.recovery_time(9)}

    def fault_class(self, silent):
        kind = {
            "needs": self.choice([*NEEDS, "replace_node", "replace_node"]),
            "detection": self.maybe(self.time(120 if silent else 9), 0.8),
            "accuracy": self.choice([0.5, 1, 1]),
            "blast_nodes": self.choice([1, 1, 2, 3]),
        }
        if silent:
            kind["slowdown"] = self.maybe(self.choice([0.5, 0.75]))
            kind["corrupts"] = not kind["slowdown"] or self.random() < 0.2
        return kind

    def scheduler(self):
        return {
            "time_limit": self.maybe(self.time(200, 40), 0.7),
            "preempt_every": self.maybe(self.time(200, 40)),
            "notice": self.time(45),
            "preempt_notice": self.maybe(self.time(45)),
            "queue_wait": self.time(40),
        }

    def elastic(self):
        rung = self.rung() | {"back_after": self.time(90), "reloads": self.random() < 0.4}
        if self.random() < 0.5:  # speeds that floats hold exactly, so that ties stay ties
            return rung | {"gpus": 32, "overhead": self.choice([0, 0.5])}
        return rung | {"gpus": self.choice([8, 16]), "overhead": 0.0371913}

    def job(self):
        drop = self.maybe(self.elastic(), 0.4)
        memory = {
            "interval": self.time(9, 3),
            "stall": self.time(2),
            "load": self.time(4),
            "replicas": self.randint(1, 3),
        }
        pool = {"spare_nodes": self.randint(0, 3), "repair_time": self.time(150)}
        silent = self.random() < 0.6
        return {
            "cluster": {"gpus": 8 * NODES, **(self.maybe(pool) or {})},
            "failures.classes": {name: self.fault_class(silent and name > "b") for name in "abcd"},
            "detection.timeout": self.time(9),
            "detection.false_alarm_every": self.maybe(self.time(150, 20), 0.3),
            "attribution": {"time": self.recovery_time(5), "relapse": self.time(30)},
            "restart": self.restart(),
            "recovery": {
                "in_process": self.maybe(self.rung()),
                "replace_node": None if drop else self.maybe(self.rung(), 0.7),
                "drop_replica": drop,
            },
            "scheduler": self.maybe(self.scheduler()),
            "checkpoint": {
                "interval": self.time(40, 9),
                "stall": self.time(6),
                "persist": self.time(self.choice([0, 10, 60])),
                "memory": self.maybe(memory) if not drop or drop["reloads"] else None,
            },
            "job.duration": self.time(500, 400),
        }

    def faults(self):
        seconds = sorted(self.randrange(450) for _ in range(self.randint(2, 14)))
        return [(second, self.randrange(NODES), self.choice("abcd")) for second in seconds]


class VaryingDice(Dice):
    def recovery_time(self, high):
        return self.maybe({"median": self.time(high, 1), "p90": "1m"}, 0.7) or self.time(high)

    def restart(self):
        return {name: self.recovery_time(5) for name in ("reschedule", "init", "load")}


class CrashingDice(Dice):
    def job(self):
        job = super().job()
        at_a_checkpoint = f"{self.randint(1, 4) * int(job['checkpoint']['interval'][:-1])}s"
        return job | {"failures.crash_after": self.maybe(at_a_checkpoint) or self.time(120, 5)}


class RackDice(Dice):
    def fault_class(self, silent):
        return super().fault_class(silent) | {"blast_nodes": self.choice([1, 1, 1, 3, "rack"])}

    def job(self):
        job = super().job()
        drop = job["recovery"]["drop_replica"]
        used = self.choice([size for size in (1, 2, 4) if not drop or 8 * size <= drop["gpus"]])
        racks = {"nodes": used + self.randint(0, 2), "used": used, "spare": self.randint(0, 3)}
        cluster = {"gpus": 8 * NODES, "gpus_per_node": 8, "repair_time": self.time(250)}
        # The engine is given the rate of alarms, and 1 / (1 / 103) is not 103, which breaks a tie.
        alarms = self.maybe(f"{self.choice([32, 64, 128])}s", 0.3)
        return job | {"cluster": cluster | {"racks": racks}, "detection.false_alarm_every": alarms}

    def faults(self):
        return sorted(super().faults() + super().faults())


def test_times_that_vary_by_hand():
    """Attributions take 10 and 30. The first restart, of 20 + 5, is aborted; the next is 60 + 5."""
    job = {
        "attribution.time": {"median": "10s", "p90": "1m"},
        "restart": {"init": {"median": "20s", "p90": "1m"}, "load": "5s"},
        "checkpoint": {"interval": "40s", "stall": 0},
        "job.duration": "200s",
    }
    with without_chance(NODES):
        result = scripted([50, 70], job)
    assert seconds(result) == dict(useful=75, lost_work=10, attribution=40, restart=75)


KINDS = [Dice] * 4 + [VaryingDice] * 2 + [CrashingDice] * 2 + [RackDice] * 2


@pytest.mark.parametrize(("hundred", "kind"), list(enumerate(KINDS)))
def test_against_a_second_by_second_model(hundred, kind):
    for seed in range(100 * hundred, 100 * hundred + 100):
        dice = kind(seed)
        job, faults = dice.job(), dice.faults()
        with without_chance(NODES):
            result = scripted(faults, job)
        expected = Ticker(result.scenario).play(faults)
        names = (*COMPARED, "short_of_racks", "ran_out") if kind is RackDice else COMPARED
        got = {name: result.runs[name][0] for name in names}
        assert got == pytest.approx({name: expected[name] for name in names}, abs=1e-6), seed
