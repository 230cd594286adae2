import gzip
import random
import subprocess
import sys

import pytest

import sim
from sim.reading.source import CHUNK

TRACE = b"time,node\n1h,a\n"
JOBS = b"gpus,duration,failed\n8,1h,1\n"
SACCT = b"JobID|State|Start|End|ElapsedRaw|NNodes|AllocTRES\n"
# The start of a file, what it then repeats, for how many megabytes, and the limit to be named.
HUGE = [
    (TRACE, b"\n", 300, "1,100,000 lines"),
    (TRACE, b"2h,b\n", 29, "1,100,000 lines"),
    (JOBS, b"8,1h,0\n", 40, "5,000,000 lines"),
    (JOBS, b"#\n,,\n", 9, "1,100,000 blank lines or comments"),
    (SACCT, b"\n", 15, "1,100,000 blank lines or comments"),
    (b"[]", b" ", 300, "64 MB with no whole job"),
]
UNDER_A_CAP = """
import resource, sys
import sim
from sim.fleet.formats.files import read_trace

resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
resource.setrlimit(resource.RLIMIT_DATA, (700 * 2**20, 700 * 2**20))
for path in sys.argv[1:]:
    for reader in (sim.fit, read_trace) if path.endswith(("0", "1")) else (sim.fit,):
        try:
            reader(path)
        except sim.InputError as error:
            print(error)
"""


def test_huge_files_are_refused_within_a_cap_on_memory_and_time(tmp_path, monkeypatch):
    paths = [tmp_path / str(index) for index in range(len(HUGE))]
    for path, (start, unit, megabytes, _) in zip(paths, HUGE, strict=True):
        megabyte = gzip.compress(unit * (10**6 // len(unit)), compresslevel=1)
        path.write_bytes(gzip.compress(start) + megabyte * megabytes)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread reserves memory
    command = [sys.executable, "-c", UNDER_A_CAP, *paths]
    messages = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    expected = [HUGE[0], HUGE[0], HUGE[1], *HUGE[1:]]
    for message, (*_, limit) in zip(messages.splitlines(), expected, strict=True):
        assert limit in message


def test_progress_goes_up_in_steps_to_the_packed_size(tmp_path):
    notes = random.Random(0).randbytes(2 * CHUNK).hex("\n", 5000).split()
    text = "gpus,duration,failed,note\n" + "".join(f"8,1h,1,{note}\n" for note in notes)
    path = tmp_path / "jobs.gz"
    path.write_bytes(gzip.compress(text.encode(), compresslevel=1))
    shares = []
    sim.fit(path, progress=lambda _, done, total: shares.append(done / total))
    assert shares == sorted(shares)
    assert shares[0] < 0.4
    assert shares[-1] == 1


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("function", [sim.fit, sim.measure])
def test_one_limit_on_the_unpacked_size(tmp_path, monkeypatch, function, pack):
    monkeypatch.setattr("sim.reading.source.MAX_BYTES", 1000)
    path = tmp_path / "file"
    path.write_bytes(pack(JOBS + b"8,1h,0\n" * 200))
    with pytest.raises(sim.InputError, match="GB, unpacked"):
        function(path)
