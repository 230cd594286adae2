import sys
from datetime import timedelta
from types import SimpleNamespace as Stub

import pytest

import sim
from sim.advice.settings import frameworks, pasting
from sim.advice.settings.spelling import Wanted
from sim.montecarlo.preparing import prepare
from sim.scenario.schema import framework_names
from sim.scenario.schema.workload import Workload

EVERYTHING = Wanted(77, 100, 240, has_handler=True, keep=8, times_as_many=3, keep_every=2)
COUNTS = [(2, 8), (50, 150)]  # today's, and then enough for a corruption and today's history


class Callback(Stub):
    __eq__ = object.__eq__
    __ne__ = object.__ne__


def model_checkpoint(dirpath=None, **given):
    defaults = {"monitor": None, "save_top_k": 1, "save_last": None}
    return Callback(dirpath=dirpath, **defaults | given)


class OnSignal:
    def set_trainer(self, trainer):
        self.is_armed = trainer.args.enable_jit_checkpoint


@pytest.fixture
def c10d(monkeypatch):
    """Stand-ins for every module that a block imports. Gives PyTorch's, which records calls."""
    calls = []
    module = Stub(calls=calls, _world=Stub(pg_map={"world": 0, "data": 0}))
    module.barrier = lambda: calls.append("barrier")
    distributed = Stub(distributed_c10d=module)
    manager = Stub(Config=lambda: Stub(keep_latest_k=10))
    modules = {
        "torch": Stub(distributed=distributed),
        "torch.distributed": distributed,
        "torch.distributed.distributed_c10d": module,
        "torchtitan.components.checkpointer": Stub(CheckpointManager=manager),
        "lightning.pytorch.callbacks": Stub(ModelCheckpoint=model_checkpoint, LambdaCallback=Stub),
        "transformers": Stub(TrainerCallback=object),
        "transformers.trainer_jit_checkpoint": Stub(JITCheckpointCallback=OnSignal),
    }
    for name, each in modules.items():
        monkeypatch.setitem(sys.modules, name, each)
    return module


def execute(name, **names):
    lines = frameworks.settings(EVERYTHING).texts[name].splitlines()
    exec("\n".join(line for line in lines if not line.startswith("export ")), names)


def in_lightning(*callbacks):
    trainer = Stub(callbacks=list(callbacks), checkpoint_callbacks=list(callbacks))
    execute("Lightning", trainer=trainer)
    return trainer.callbacks


def in_hugging_face(limit=None):
    callbacks = []
    args = Stub(save_total_limit=limit, save_strategy="no", enable_jit_checkpoint=False)
    execute("Hugging Face", trainer=Stub(args=args, add_callback=callbacks.append))
    return args, callbacks


def test_every_framework_that_can_be_named_has_lines():
    assert {each.id for each in frameworks.FRAMEWORKS} == set(framework_names.FRAMEWORKS)
    assert framework_names.parse_framework("Megatron Bridge") == "megatron-bridge"


def test_the_command_lines_are_whole_and_set_no_count():
    texts = frameworks.settings(EVERYTHING).texts
    assert texts["Megatron-LM"].splitlines() == [
        "#SBATCH --signal=TERM@240",
        "export TORCH_ELASTIC_SHUTDOWN_TIMEOUT=240  # torchrun needs PyTorch 2.12+",
        "--save-interval 154 --non-persistent-save-interval 77 --non-persistent-ckpt-type global "
        "--exit-signal-handler --distributed-timeout-seconds-after-init 100",
    ]
    assert texts["torchtitan 0.2"] == (
        "--checkpoint.enable --checkpoint.interval 77 --checkpoint.keep_latest_k 0 "
        "--comm.train_timeout_seconds 100"
    )
    assert texts["MaxText"].endswith("checkpoint_period=77 max_num_checkpoints_to_keep=null")


def test_nothing_unwanted_is_spoken_of():
    pasted = frameworks.settings(Wanted(steps=77))
    everything = " ".join([*pasted.texts.values(), *pasted.notes.values()])
    assert not [word for word in ("timeout", "signal", "keep_") if word in everything]


def test_a_notice_needs_no_step_time_but_a_framework_that_can_use_it():
    pasted = frameworks.settings(Wanted(notice_s=240))
    assert pasted.texts["Megatron-LM"].endswith("\n--exit-signal-handler")
    assert pasted.texts["Lightning"].startswith("#SBATCH --signal=USR1@240 --requeue")
    assert pasted.texts["Hugging Face"].startswith("#SBATCH --signal=TERM@243\n")
    pasted = frameworks.settings(Wanted(steps=77, notice_s=240))
    for each in frameworks.FRAMEWORKS:
        can = each.id not in ("torchtitan", "maxtext")
        assert frameworks.saves_on_notice(each.id) == can == (each.name in pasted.texts)
        assert (f"job.framework: {each.id}" in pasted.notes[each.name]) != can


@pytest.mark.parametrize(("today", "kept"), [*COUNTS, (-1, -1)])
def test_megatron_bridge(today, kept):
    cfg = Stub(checkpoint=Stub(most_recent_k=today), train=Stub(), dist=Stub())
    execute("Megatron Bridge", cfg=cfg)
    assert vars(cfg.checkpoint) == {
        "save_interval": 154,
        "non_persistent_save_interval": 77,
        "non_persistent_ckpt_type": "global",
        "most_recent_k": kept,
    }
    assert cfg.train.exit_signal_handler
    assert cfg.dist.distributed_timeout_seconds_after_init == 100


@pytest.mark.parametrize(("today", "in_0_3", "in_0_4"), [(2, 8, 9), (50, 150, 150), (0, 0, 0)])
def test_torchtitan(c10d, today, in_0_3, in_0_4):
    config = Stub(checkpoint=Stub(keep_latest_k=today), checkpointer=Stub(keep_latest_k=today))
    config.comm = Stub()
    execute("torchtitan 0.3", config=config)
    execute("torchtitan 0.4", config=config)
    assert vars(config.checkpoint) == {"enable": True, "interval": 77, "keep_latest_k": in_0_3}
    assert vars(config.checkpointer) == {"interval": 77, "keep_latest_k": in_0_4}
    assert config.comm.train_timeout_seconds == 100


def test_torchtitan_turns_checkpoints_on(c10d):
    config = Stub(checkpointer=None, comm=Stub())
    execute("torchtitan 0.4", config=config)
    assert vars(config.checkpointer) == {"interval": 77, "keep_latest_k": 30}


@pytest.mark.parametrize(("today", "kept"), [*COUNTS, (-1, -1)])
def test_lightning_replaces_the_periodic_callback_and_leaves_the_best(c10d, today, kept):
    best = model_checkpoint(monitor="loss")
    periodic = model_checkpoint("folder", save_top_k=today, save_last=True)
    left, new, _ = in_lightning(best, periodic)
    assert left is best
    assert (new.dirpath, new.save_last, new.monitor, new.mode) == ("folder", True, "step", "max")
    assert (new.every_n_train_steps, new.save_top_k) == (77, kept)


@pytest.mark.parametrize(("today", "kept"), [(2, 9), (50, 150), (None, None)])
def test_hugging_face_saves_on_a_signal_and_overrides_a_resumed_interval(c10d, today, kept):
    args, (on_signal, planned) = in_hugging_face(today)
    resumed = Stub(save_steps=500)
    planned.on_train_begin(args, resumed, None, model=None)
    assert (args.save_strategy, resumed.save_steps, args.save_total_limit) == ("steps", 77, kept)
    assert on_signal.is_armed


@pytest.mark.parametrize("call", ["set_timeout", "_set_pg_timeout"])
@pytest.mark.parametrize("name", ["Lightning", "Hugging Face"])
def test_the_timeout_is_shortened_once_after_the_first_step(c10d, call, name):
    setattr(c10d, call, lambda *arguments: c10d.calls.append(arguments))
    if name == "Lightning":
        end_step = in_lightning()[-1].on_train_batch_end
    else:
        end_step = in_hugging_face()[1][-1].on_step_end
    assert not c10d.calls
    end_step(None, None, None)
    end_step(None, None, None)
    timeout = timedelta(seconds=100)
    assert c10d.calls == ["barrier", (timeout, "world"), (timeout, "data")]


@pytest.mark.parametrize(
    ("written", "today_s", "lasting", "count"),
    [
        ("35m", 2100, 300, "4 * kept"),
        ("30m", 1800, 300, "3 * kept"),
        ("5m", 300, 100, None),
        ("optimal", 2100, 100, None),
    ],
)
def test_history_follows_todays_interval_if_that_is_a_habit(written, today_s, lasting, count):
    scenario = sim.load("16k_blocking", {"job.step_time": "6s", "checkpoint.interval": written})
    shared = {"job": prepare(scenario), "settings": {}, "has_notice": False, "bytes_a_day": None}
    today, recommended = Stub(interval_s=today_s, **shared), Stub(interval_s=600, **shared)
    texts = pasting.lines(scenario, today, recommended, None, True).texts
    assert texts["Megatron-LM"].split()[:2] == ["--save-interval", str(lasting)]
    assert texts["torchtitan 0.4"].endswith(count or "interval = 100")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("B200 NVL72", "gb200"),
        ("GB300 NVL72", "gb300"),
        ("HGX B300", "b300"),
        ("GH200", "gh200"),
        ("AMD Instinct MI325X", "mi325x"),
        ("MI355X", "mi355x"),
    ],
)
def test_gpus_are_read_as_their_makers_write_them(written, read):
    assert Workload(parameters="405B", gpu=written).gpu == read


@pytest.mark.parametrize(("wanted_s", "pasted_s"), [(0, None), (10, 186), (600.2, 601)])
def test_a_timeout_outlasts_a_checkpoint(wanted_s, pasted_s):
    job = Stub(step_s=6, stall_s=30, persist_s=120)
    assert frameworks.safe_timeout_s(wanted_s, job) == pasted_s


def test_a_narrow_terminal_breaks_no_line(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    arguments = ["plan", "16k_blocking", "--set=job.step_time=6s", "--no-report", "--no-roadmap"]
    settings = cli(*arguments, "--json").json["settings"]
    for framework in framework_names.FRAMEWORKS:
        name = frameworks.versions(framework)[-1].name
        screen = cli(*arguments, "--framework", framework).out
        assert {each for each, text in settings.items() if f"\n{text}\n" in screen} == {name}
