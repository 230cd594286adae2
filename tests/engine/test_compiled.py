"""The compiled engine's cache, and stopping it."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import threading

import numba
import pytest

import sim
from sim.engine import compiled, jit
from tests.helpers import ROOT

SCRIPT = """
import sim
result = sim.run(sim.load("16k_async", {"simulation.runs": 3}), engine="compiled")
print(result.timing.engine, result.simulated.goodput)
"""
SMALL = """
from sim.engine import jit
def double(number):
    return 2 * number
print(jit.compile_once(double, (1,))(1))
"""
FINGERPRINT = """
from sim.engine import compiled
print([cell.cell_contents for cell in compiled._kernel_source().__closure__])
"""


def python(script, folder, **environment):
    environment = {
        key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"
    } | environment
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split(), done.stderr


def test_another_process_finds_the_engine_in_the_cache():
    compiled.kernel()
    (engine, _), said = python(SCRIPT, ROOT)
    assert (engine, said) == ("compiled", "")


def test_the_cache_is_announced_and_kept_outside_a_read_only_install(tmp_path):
    (tmp_path / "small.py").write_text(SMALL)
    (tmp_path / "__pycache__").touch()  # not even root can write into a file
    home = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PYTHONPATH": str(ROOT)}
    first, said = python("import small", tmp_path, **home)
    assert (first, said.count("Compiling")) == (["2"], 1)
    assert python("import small", tmp_path, **home) == (first, "")


def test_with_nowhere_to_cache_it_still_compiles_and_says_how_to_keep_it(tmp_path):
    (tmp_path / "small.py").write_text(SMALL)
    (tmp_path / "__pycache__").touch()
    home = {"XDG_CACHE_HOME": str(tmp_path / "small.py"), "PYTHONPATH": str(ROOT)}
    output, said = python("import small", tmp_path, **home)
    assert output == ["2"]
    assert "NUMBA_CACHE_DIR" in said


def test_the_fingerprint_in_the_kernels_closure_sees_every_rule(tmp_path):
    shutil.copytree(ROOT / "sim", tmp_path / "sim", ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "sim/engine/rules/phases.py").open("a") as rule:
        rule.write("\n")
    [changed], _ = python(FINGERPRINT, tmp_path)
    assert changed.strip("[]").isdigit()
    assert changed != str([cell.cell_contents for cell in compiled._kernel_source().__closure__])


def cached(function, folder, monkeypatch):
    """`function`, compiled as the engine is, with its cache in `folder`."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(folder))
    return jit.compile_once(function, (1,))


def adding(amount):
    def add(number):
        return number + amount

    return add


def test_the_cache_tells_closures_apart(tmp_path, monkeypatch):
    assert [cached(adding(amount), tmp_path, monkeypatch)(1) for amount in (1, 2, 1)] == [2, 3, 2]


def with_a_hole(data):
    """Zeros in the middle. In machine code they would leave the pickle around it whole."""
    middle = len(data) // 2
    return data[:middle] + bytes(64) + data[middle + 64 :]


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: bytes(len(data)), with_a_hole],
    ids=["empty", "cut", "zeroed", "holed"],
)
def test_a_damaged_cache_is_compiled_again_once(tmp_path, monkeypatch, caplog, ending, damage):
    cached(adding(1), tmp_path, monkeypatch)
    [path] = tmp_path.rglob(f"*.{ending}")
    path.write_bytes(damage(path.read_bytes()))
    caplog.clear()
    assert [cached(adding(1), tmp_path, monkeypatch)(1) for _ in range(2)] == [2, 2]
    assert len(caplog.records) == 1


def test_a_full_disk_only_loses_the_cache(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(numba.core.caching.IndexDataCacheFile, "save", full)
    assert cached(adding(1), tmp_path, monkeypatch)(1) == 2


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_stops_one_run_that_would_take_days(workers):
    def interrupt_soon(*_):
        threading.Timer(0.2, signal.pthread_kill, (main_thread, signal.SIGINT)).start()

    main_thread = threading.get_ident()
    endless = sim.load("16k_async", {"job.duration": "1e8y", "simulation.runs": 1})
    with pytest.raises(KeyboardInterrupt):
        sim.run(endless, engine="compiled", workers=workers, force=True, progress=interrupt_soon)
