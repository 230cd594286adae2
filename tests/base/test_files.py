import os
import signal
import subprocess
import sys

import pytest

from sim.base.files import write_files


def test_a_write_that_fails_midway_changes_nothing(tmp_path):
    def broken():
        yield "half"
        raise KeyboardInterrupt

    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_files(tmp_path, {"a": "new", "b": broken()})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_ctrl_c_waits_while_files_move_into_place(tmp_path, monkeypatch):
    replace = os.replace
    monkeypatch.setattr(
        os, "replace", lambda *paths: (replace(*paths), signal.raise_signal(signal.SIGINT))
    )
    with pytest.raises(KeyboardInterrupt):
        write_files(tmp_path, {"a": "new", "b": "new"})
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


def test_what_a_killed_command_left_is_cleared(tmp_path):
    script = (
        "import os, pathlib, sys; from sim.base.files import write_files;"
        "write_files(pathlib.Path(sys.argv[1]), {'a': (os.kill(os.getpid(), 9) for _ in 'x')})"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=False)
    assert len(list(tmp_path.glob(".writing-*"))) == 1
    (tmp_path / ".writing-notes").mkdir()
    write_files(tmp_path, {"b": "new"})
    assert sorted(path.name for path in tmp_path.iterdir()) == [".writing-notes", "b"]


def test_a_write_in_progress_is_not_cleared(tmp_path):
    def slow():
        yield "first "
        write_files(tmp_path, {"b": "other"})
        yield "second"

    write_files(tmp_path, {"a": slow()})
    found = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert found == {"a": "first second", "b": "other"}
