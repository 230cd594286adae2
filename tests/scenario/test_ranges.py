import pytest

import sim
from sim.scenario.loading import axes as ranges


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("cluster.gpus", "1024, 16_384,1e3", [1024, 16384, 1000]),
        ("cluster.gpus", "1024..16384/5log", [1024, 2048, 4096, 8192, 16384]),
        ("cluster.spare_nodes", "0..2/5,unlimited", [0, 1, 2, "unlimited"]),
        ("checkpoint.stall", "0..1m/3", ["0s", "30s", "1m"]),
        ("checkpoint.stall", "00:00:30,1.5m..2.5m/2", ["30s", "90s", "150s"]),
        (
            "checkpoint.interval",
            "young,100 steps..300 steps/3",
            ["young", "100 steps", "200 steps", "300 steps"],
        ),
        ("attribution.accuracy", "50%..1/3", [0.5, 0.75, 1]),
        ("cluster.repair_time", "1d..3d/3", ["1d", "2d", "3d"]),
        ("failures.classes.gpu.needs", "in_process,null", ["in_process", None]),
        ("recovery.in_process", [{"time": "60s"}, None], [{"time": "1m", "success": 1}, None]),
    ],
)
def test_values(key, text, expected):
    assert ranges.values(key, text) == expected


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        ("cluster.gpus", "1,024", "a comma always separates"),
        ("cluster.gpus", "1,,2", "has no value"),
        ("cluster.gpu", "1,2", "Did you mean gpus"),
        ("clustr.size", "1,2", "Did you mean cluster"),
        ("checkpoint.stall", "1m..2h", "FROM..TO/COUNT"),
        ("checkpoint.stall", "0..2h/5log", "cannot touch 0"),
        ("checkpoint.stall", "1..2h/5", "no unit"),
        ("checkpoint.stall", "1m..2h/999999", "2 to 20,000"),
        ("checkpoint.interval", "young..1h/3", "two ends of one kind"),
        ("restart", "1m,2m", "is a section"),
    ],
)
def test_bad_values(key, text, message):
    with pytest.raises(sim.InputError, match=f"^vary: {key}: .*{message}"):
        ranges.values(key, text)


def test_the_last_key_changes_fastest():
    points = ranges.points({"cluster.gpus": [8, 16], "checkpoint.stall": ["1s", "2s"]})
    assert [tuple(point.values()) for point in points] == [
        (8, "1s"),
        (8, "2s"),
        (16, "1s"),
        (16, "2s"),
    ]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("job.duration", "job.work"),
        ("failures.gpu_mtbf", "failures.observed.gpus"),
        ("failures.observed.gpu_time", "failures.observed.over"),
    ],
)
def test_keys_that_replace_each_other_make_no_grid(earlier, later):
    with pytest.raises(sim.InputError, match=f"{later}: would replace {earlier}"):
        ranges.points({earlier: [1], later: [1]})


@pytest.mark.parametrize("count", ["20001", "1000000000", "1e9", "1_000_000log", "9" * 5000])
def test_a_count_of_any_length_names_the_limit(count):
    with pytest.raises(sim.InputError, match="20,000 values, the limit on a sweep's points"):
        ranges.values("checkpoint.interval", f"1m..2h/{count}")
