import os
import signal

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
