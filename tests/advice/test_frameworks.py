import sys
from types import SimpleNamespace

import pytest

from sim.advice.settings import frameworks


def test_the_lines_hold_no_timeout_that_covers_start_up():
    pasted = frameworks.settings(77, 100)
    texts = {name: text for name, text in pasted.texts.items() if name != "torchtitan 0.4"}
    assert texts == {
        "Megatron-LM": "--save-interval 77 --distributed-timeout-seconds-after-init 100",
        "torchtitan 0.2": (
            "--checkpoint.enable --checkpoint.interval 77 --comm.train_timeout_seconds 100"
        ),
        "Lightning": "ModelCheckpoint(every_n_train_steps=77)",
        "Hugging Face": 'save_strategy="steps", save_steps=77',
        "MaxText": "enable_checkpointing=true checkpoint_period=77",
    }
    for name in ("Lightning", "Hugging Face"):
        assert "_set_pg_timeout(timedelta(seconds=100), group)" in pasted.notes[name]


def test_without_a_timeout_none_is_spoken_of():
    pasted = frameworks.settings(77, None)
    assert "timeout" not in " ".join([*pasted.texts.values(), *pasted.notes.values()])


@pytest.mark.parametrize(("before", "after"), [(None, {}), ({"folder": "a"}, {"folder": "a"})])
def test_the_recipe_turns_checkpoints_on_and_keeps_their_other_settings(monkeypatch, before, after):
    module = SimpleNamespace(CheckpointManager=SimpleNamespace(Config=SimpleNamespace))
    monkeypatch.setitem(sys.modules, "torchtitan.components.checkpointer", module)
    checkpointer = before and SimpleNamespace(**before)
    config = SimpleNamespace(checkpointer=checkpointer, comm=SimpleNamespace())
    exec(frameworks.settings(77, 100).texts["torchtitan 0.4"], {"config": config})
    assert vars(config.checkpointer) == after | {"interval": 77}
    assert config.comm.train_timeout_seconds == 100


@pytest.mark.parametrize(("wanted_s", "pasted_s"), [(0, None), (10, 186), (600.2, 601)])
def test_a_timeout_outlasts_a_checkpoint(wanted_s, pasted_s):
    job = SimpleNamespace(step_s=6, stall_s=30, persist_s=120)
    assert frameworks.safe_timeout_s(wanted_s, job) == pasted_s


def test_a_narrow_terminal_breaks_no_line_and_todays_timeout_is_made_safe(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    changes = ["--set=job.step_time=6s", "--set=detection.timeout=30s"]
    arguments = ["plan", "16k_blocking", *changes, "--no-report", "--no-roadmap"]
    settings = cli(*arguments, "--json").json["settings"]
    assert settings["Megatron-LM"].endswith("-after-init 246")
    newest = {framework.id: framework.name for framework in frameworks.FRAMEWORKS}
    for framework, name in newest.items():
        screen = cli(*arguments, "--framework", framework).out
        assert {each for each, text in settings.items() if f"\n{text}\n" in screen} == {name}
