"""`measure` on large text logs. LOG_MB in the environment sets their size, which is a gigabyte."""

import os
import random
import tempfile
import time
from pathlib import Path

from benchmarks.measure import command, report, report_time

START_AT = 1_777_600_000
SAVE_EVERY = 2000
FAULT_EVERY = 50_500
MEGATRON = (
    " [{stamp}.{part:06d}] iteration {step:8d}/99000000 | consumed samples: {step:12d} | elapsed "
    "time per iteration (ms): 1000.2 | learning rate: 3.000000E-04 | global batch size:  1024 | "
    "lm loss: {loss:.6E} | loss scale: 1.0 | grad norm: 0.412 | number of nan iterations:   0 |\n"
)
PLAIN = "{stamp},{part:03d} INFO step {step} | loss {loss:.4f}\n"
NOISE = (
    "node{node}:4242:4250 [3] NCCL INFO Channel 07/0 : 11[3] -> 12[4] via P2P/CUMEM/read\n"
    "[rank{node}]:W0501 10:00:00.000000 4242 torch/_dynamo/convert_frame.py:906] recompiling\n"
    "\x1b[33m[rank{node}]: UserWarning: the training loader took a step back; see the docs\x1b[0m\n"
)
KINDS = {
    "Megatron's steps": (MEGATRON, 0),
    "short plain steps": (PLAIN, 0),
    "mostly noise": (PLAIN, 30),
}


def lines(template, noise):
    """A run without end, of a step a second, with saves and faults."""
    draw = random.Random(1)
    filler = "".join(NOISE.format(node=node) for node in range(noise))
    now, step, done = START_AT, 0, 0
    while True:
        now, step, done = now + 1, step + 1, done + 1
        stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(now))
        part = draw.randrange(20)
        yield template.format(stamp=stamp, part=part, step=step, loss=draw.uniform(1, 12)) + filler
        if step % SAVE_EVERY == 0:
            yield f"{stamp},100 INFO Saving a checkpoint at step {step}\n"
            now += 10
        if done % FAULT_EVERY == 0:
            yield f"{stamp},500 ERROR failed (exitcode: -9) local_rank: 0\n"
            now, step = now + 300, step - step % SAVE_EVERY


def write(path, megabytes, template, noise):
    """Write a log of this size."""
    left = megabytes * 10**6
    with path.open("w") as file:
        for text in lines(template, noise):
            left -= file.write(text)
            if left <= 0:
                return


def measuring():
    """Each kind of log at full size, and at a tenth of it."""
    megabytes = int(os.environ.get("LOG_MB", "1000"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "train.log")
        for name, kind in KINDS.items():
            write(path, megabytes / 10, *kind)
            tenth_s, _ = command("measure", str(path))
            write(path, megabytes, *kind)
            seconds, peak = command("measure", str(path))
            report_time(f"measure on {megabytes:,} MB of {name}", seconds, "s", at_most=60)
            report("Its peak memory", peak, "MB", at_most=300)
            report("Its time over that for a tenth", seconds / tenth_s, "times", at_most=12)
