"""A second model of the rules, that shares no code or short cut with the engine.

It moves a second at a time, or less where something happens sooner. Chance is scripted, as in
`without_chance`: a relapse, a false alarm or a preemption comes after exactly its mean time, and an
unsure diagnosis is wrong just once after a fault. A time that varies is its median times each of
`FACTORS` in turn.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from unittest import mock

from sim.engine import draws

NEEDS = ["in_process", "replace_node", "full_restart"]
TRAINING = ("useful", "checkpoint_stall")
DUST = 1e-9
FACTORS = (1, 3, 2)


def without_chance(nodes):
    """While this holds, the SimPy engine's draws are those that `Ticker` assumes."""

    def uniform(key, purpose, index, attempt):
        if purpose == draws.WRONG_NODE:
            return ((attempt >> 32) + 0.5) / nodes  # the first healthy node
        return 0.99 if purpose == draws.DIAGNOSIS and attempt == 0 else 0.01

    turns = defaultdict(dict)

    def lognormal(key, purpose, index, attempt, sigma):
        """An engine that uses a draw twice gets the same factor twice."""
        if not sigma:
            return 1.0
        seen = turns[key, purpose]
        return FACTORS[seen.setdefault((index, attempt), len(seen)) % len(FACTORS)]

    return mock.patch.multiple(
        draws, uniform=uniform, exponential=lambda *_: 1.0, lognormal=lognormal
    )


@dataclass
class Unnoticed:
    noticed_at: float
    node: int
    kind: object
    good_checkpoints: int


class Racks:
    """Rule 21, with a list of return times for each rack."""

    def __init__(self, scenario):
        racks = scenario.cluster.racks
        self.size, self.used = racks.nodes, racks.used or racks.nodes
        self.rack_of = list(range(scenario.nodes // self.used))
        self.repairs = [[] for _ in range(len(self.rack_of) + racks.spare)]

    def nodes_of(self, block):
        return set(range(block * self.used, (block + 1) * self.used))

    def repair(self, node, whole_rack, back_at):
        rack = self.rack_of[node // self.used]
        if rack is not None:
            left = self.size - len(self.repairs[rack])
            self.repairs[rack] += [back_at] * (left if whole_rack else min(left, 1))

    def move(self, now):
        """Returns the nodes of the blocks that left their racks."""
        self.repairs = [[back for back in rack if back > now] for rack in self.repairs]
        away = [len(rack) for rack in self.repairs]
        serving = {rack for rack, count in enumerate(away) if self.size - count >= self.used}
        left = set()
        for block, rack in enumerate(self.rack_of):
            if rack is not None and rack not in serving:
                self.rack_of[block] = None
                left |= self.nodes_of(block)
        for block, rack in enumerate(self.rack_of):
            free = sorted(serving - set(self.rack_of))
            if rack is None and free:
                self.rack_of[block] = min(free, key=away.__getitem__)
        return left


class Ticker:
    """The job is a generator of (part, seconds), where "useful" asks for seconds of work."""

    def __init__(self, scenario):
        self.scenario = scenario
        self.memory = scenario.checkpoint.memory
        self.scheduler = scenario.scheduler
        self.drop = scenario.recovery.drop_replica
        self.live = bool(self.drop and not self.drop.reloads)
        self.ledger, self.counts, self.now = Counter(), Counter(), 0
        self.turns = Counter()

        self.work, self.origin, self.computed = 0, 0, 0
        self.stored, self.write, self.copy = [0], None, None
        self.bad, self.spoilt, self.repairs = set(), set(), []
        self.hit_by = {}  # the class that made each node bad, oldest first
        self.racks = Racks(scenario) if scenario.cluster.racks else None
        self.need, self.fresh_fault, self.relapse_in = 0, True, 0
        self.alarm_in = scenario.detection.false_alarm_every or math.inf
        self.out_until, self.last_drained, self.unnoticed = [], set(), []
        self.ends_at = self.notice_at = math.inf
        self.allocate()
        self.begin(self.train())

    def begin(self, story):
        self.story = story
        self.doing, self.left = None, 0
        self.move_on()

    def move_on(self):
        self.land()
        while self.left <= DUST:
            self.doing, self.left = next(self.story)
            self.land()

    # Training

    def train(self):
        self.need = 0
        checkpoint = self.scenario.checkpoint
        step = self.memory.interval if self.memory else checkpoint.interval
        every = max(int(checkpoint.interval / step + 0.5), 1)
        while True:
            slices = math.floor((self.work - self.origin + DUST) / step) + 1
            to_checkpoint = self.origin + slices * step - self.work
            to_crash = (self.scenario.failures.crash_after or math.inf) - self.computed
            if to_crash <= to_checkpoint + DUST:
                yield "useful", to_crash
                yield from self.crash()
            yield "useful", to_checkpoint
            if self.memory:
                yield "checkpoint_stall", self.memory.stall
                self.copy, self.spoilt = self.work, set(self.bad)
            if slices % every == 0:
                if self.write:
                    yield "checkpoint_stall", self.write[0] - self.now
                yield "checkpoint_stall", checkpoint.stall
                self.write = self.now + checkpoint.persist, self.work

    def crash(self):
        self.counts.update(["faults", "interruptions"])
        self.need, self.write = 2, None
        self.roll_back()
        yield from self.recover(0, 1)

    @property
    def oldest(self):
        return next(kind for node, kind in self.hit_by.items() if node in self.bad)

    def move_blocks(self):
        if self.racks:
            left = self.racks.move(self.now)
            self.spoilt |= left
            self.bad = self.bad - left
            self.counts["ran_out"] |= bool(self.short())

    def land(self):
        self.move_blocks()
        if self.write and self.write[0] <= self.now + DUST:
            self.stored.append(self.write[1])
            self.write = None

    def go_back_to(self, work):
        self.ledger["lost_work"] += self.work - work
        self.ledger["useful"] -= self.work - work
        self.work = work

    def go_back_to_storage(self):
        self.copy, self.origin = None, self.stored[-1]
        self.go_back_to(self.origin)

    def roll_back(self):
        if self.live:
            return
        size, nodes = self.memory.replicas if self.memory else 1, self.scenario.nodes
        groups = [set(range(first, min(first + size, nodes))) for first in range(0, nodes, size)]
        if self.racks:
            used = self.racks.used
            groups = [
                set(range(first + place, min(first + size * used, nodes), used))
                for first in range(0, nodes, size * used)
                for place in range(used)
            ]
        if self.copy is None or any(group <= self.spoilt for group in groups):
            self.go_back_to_storage()
        else:
            self.go_back_to(self.copy)

    def replicas_in(self):
        size = self.drop.gpus // self.scenario.cluster.gpus_per_node
        out = sum(back > self.now for back in self.out_until)
        return max(self.scenario.nodes // size - out - math.ceil(self.short(out) / size), 0)

    def short(self, excused=0):
        if self.racks:
            return self.racks.rack_of.count(None) * self.racks.used
        if self.scenario.cluster.spare_nodes is None:
            return 0
        away = sum(back > self.now for back in self.repairs)
        return max(away - self.scenario.cluster.spare_nodes - excused, 0)

    def speed(self):
        speed = 1 - max([0, *(fault.kind.slowdown or 0 for fault in self.unnoticed)])
        if self.drop:
            share = self.replicas_in() * self.drop.gpus / self.scenario.cluster.gpus
            speed *= share * (1 - self.drop.overhead)
        return speed

    # Recovery

    def spend(self, name, time):
        if isinstance(time, float):
            return time
        self.turns[name] += 1
        return time.median * FACTORS[(self.turns[name] - 1) % len(FACTORS)]

    def drain(self, nodes, kind=None):
        if self.scenario.cluster.repair_time:
            back_at = self.now + self.scenario.cluster.repair_time.median
            self.repairs += [back_at] * len(nodes)
        for node in nodes if self.racks else ():
            cause = self.hit_by[node] if node in self.bad else kind
            self.racks.repair(node, cause and cause.blast_nodes == "rack", back_at)
        self.spoilt |= nodes
        self.bad = self.bad - nodes
        self.need = max(self.need, min(len(nodes), 1))
        self.move_blocks()

    def diagnose(self, accuracy):
        accuracy = self.oldest.accuracy if self.bad else accuracy
        if accuracy == 1 or (accuracy and not self.fresh_fault):
            self.last_drained = self.bad
        else:
            self.last_drained = set(sorted(set(range(self.scenario.nodes)) - self.bad)[:1])
        self.drain(self.last_drained)
        self.fresh_fault, self.relapse_in = False, self.scenario.attribution.relapse
        self.roll_back()

    def wait_for_nodes(self, part):
        while self.short() and not self.drop:
            yield part, min(back for back in self.repairs if back > self.now) - self.now

    def recover(self, detection, accuracy):
        yield "detection", detection
        yield "attribution", self.spend("attribution", self.scenario.attribution.time)
        self.diagnose(accuracy)
        yield from self.wait_for_nodes("waiting")
        recovery = self.scenario.recovery
        rungs = [recovery.in_process, recovery.replace_node or self.drop]
        while self.need < 2:
            rung = rungs[self.need]
            if rung and (rung is not self.drop or self.drop_replicas()):
                yield "restart", self.spend("rung", rung.time)
                if rung.success:
                    yield from self.load()
                    yield from self.train()
            self.need += 1
        yield from self.restart_in_full()

    def drop_replicas(self):
        size = self.drop.gpus // self.scenario.cluster.gpus_per_node
        count = len({node // size for node in self.last_drained}) or 1
        self.out_until += [self.now + self.drop.back_after] * count
        return self.replicas_in()

    def load(self):
        if not self.live:
            time = self.scenario.restart.load if self.copy is None else self.memory.load
            yield "restart", self.spend("load", time)
            self.spoilt = set(self.bad)

    def restart_in_full(self):
        self.need, self.write, self.out_until, self.computed = 2, None, [], 0
        self.go_back_to_storage()
        if self.scheduler:
            self.ends_at = self.notice_at = math.inf
            yield "queued", self.scheduler.queue_wait
            yield from self.wait_for_nodes("queued")
            self.allocate()
        yield "restart", sum(self.spend(name, time) for name, time in self.scenario.restart)
        yield from self.train()

    def interrupt(self, detection, accuracy):
        self.counts["interruptions"] += 1
        self.write = None
        self.roll_back()
        self.begin(self.recover(detection, accuracy))

    # Allocations

    def allocate(self):
        if not self.scheduler:
            return
        scheduler, checkpoint = self.scheduler, self.scenario.checkpoint
        second = scheduler.notice if scheduler.preempt_notice is None else scheduler.preempt_notice
        ends = [(scheduler.time_limit, scheduler.notice), (scheduler.preempt_every, second)]
        ends = [(end, notice) for end, notice in ends if end]
        length = min([math.inf, *(end for end, _ in ends)])
        least = max(checkpoint.stall + checkpoint.persist, DUST)
        notices = [end - notice for end, notice in ends if notice >= least]
        self.ends_at = self.now + length
        self.notice_at = self.now + min([math.inf, *(at for at in notices if 0 <= at < length)])

    def save_and_stop(self):
        self.write = None
        yield "checkpoint_stall", self.scenario.checkpoint.stall + self.scenario.checkpoint.persist
        self.stored.append(self.work)
        self.counts.update(["stops", "saved_stops"])
        yield from self.restart_in_full()

    def stop(self):
        self.counts["stops"] += 1
        self.ends_at, self.need = math.inf, 2
        if self.doing not in ("detection", "attribution", "waiting"):
            self.begin(self.restart_in_full())

    # Faults

    def notice_corruption(self, fault):
        needed = len(self.stored) - fault.good_checkpoints + 1
        self.counts["checkpoints_needed"] = max(self.counts["checkpoints_needed"], needed)
        del self.stored[fault.good_checkpoints :]
        for other in self.unnoticed:
            other.good_checkpoints = min(other.good_checkpoints, len(self.stored))
        self.write, self.need = None, 2 if self.live else self.need
        self.go_back_to_storage()

    def hit(self, node, kind):
        self.need = max(self.need, NEEDS.index(kind.needs))
        if kind.needs != "replace_node":
            return
        blast = self.racks.used if kind.blast_nodes == "rack" else kind.blast_nodes
        first = node - node % blast
        block = set(range(first, min(first + blast, self.scenario.nodes)))
        self.spoilt |= block
        if self.doing in ("waiting", "queued"):
            self.drain(block - self.bad, kind)
        else:
            still_bad = {node: kind for node, kind in self.hit_by.items() if node in self.bad}
            self.hit_by = still_bad | dict.fromkeys(block - self.bad, kind)
            self.bad |= block

    def strike(self, faults):
        openers = []
        for _, node, name in faults:
            self.fresh_fault = True
            kind = self.scenario.classes[name]
            has_no_rack = self.racks and self.racks.rack_of[node // self.racks.used] is None
            if self.doing == "queued" or has_no_rack:
                continue
            self.counts["faults"] += 1
            if kind.is_silent:
                noticed_at = self.now + kind.detection
                self.unnoticed.append(Unnoticed(noticed_at, node, kind, len(self.stored)))
            else:
                self.hit(node, kind)
                openers.append((kind.detection, kind.accuracy))
        for fault in [each for each in self.unnoticed if each.noticed_at <= self.now]:
            self.unnoticed.remove(fault)
            if fault.kind.corrupts:
                self.notice_corruption(fault)
            self.hit(fault.node, fault.kind)
            openers.append((0, fault.kind.accuracy))
        if openers and self.doing in (*TRAINING, "restart"):
            self.interrupt(*min(openers, key=lambda opener: opener[0]))
        elif openers:
            self.roll_back()

    # The clock

    def settle(self):
        """All that is due now but for faults, in the order of ties."""
        while True:
            self.move_on()
            training = self.doing in TRAINING
            if self.notice_at <= self.now:
                self.notice_at = math.inf
                if training:
                    self.begin(self.save_and_stop())
            elif self.ends_at <= self.now:
                self.stop()
            elif training and self.bad and self.relapse_in <= DUST:
                timeout = self.scenario.detection.timeout
                self.interrupt(timeout if self.oldest.is_silent else self.oldest.detection, None)
            elif training and self.alarm_in <= DUST:
                self.alarm_in = self.scenario.detection.false_alarm_every
                self.interrupt(0, 0)
            else:
                return

    def tick(self):
        """Faults come at whole seconds. All else may fall between two, after a slow crash."""
        due = [
            math.floor(self.now) + 1,
            self.ends_at,
            self.notice_at,
            *self.out_until,
            *self.repairs,
        ]
        if self.doing in TRAINING:
            due += [self.now + self.relapse_in, self.now + self.alarm_in]
        next_at = min(at for at in due if at > self.now)
        speed = self.speed() if self.doing == "useful" else 1
        seconds = min(next_at - self.now, self.left / speed if speed else 1)
        self.left -= seconds * speed
        self.ledger[self.doing] += seconds * speed
        self.ledger["slowdown"] += seconds * (1 - speed)
        if self.racks and self.short():
            self.ledger["short_of_racks"] += seconds
        if self.doing == "useful":
            self.work += seconds * speed
            self.computed += seconds * speed
        if self.doing in TRAINING:
            self.relapse_in -= seconds
            self.alarm_in -= seconds
        self.now += seconds
        if abs(self.now - round(self.now)) < DUST:
            self.now = round(self.now)

    def play(self, faults):
        """The ledger and the counts, for faults given as (second, node, class)."""
        while self.now < self.scenario.job.duration:
            self.settle()
            self.strike([fault for fault in faults if fault[0] == self.now])
            self.settle()
            self.tick()
        return self.ledger + self.counts
