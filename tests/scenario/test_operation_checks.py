import re

import jsonschema
import pytest
from ruamel.yaml import YAML

import sim
from sim.scenario.checks import job as checks
from sim.scenario.schema.editor_schema import json_schema

SLOWDOWN = "failures.classes.slow.slowdown"
REPLICA = "recovery.drop_replica.gpus"
BAD = [
    ("2k_shared_cluster", "scheduler.time_limit", "5m", "after a restart.*Raise it"),
    ("131k_elastic", REPLICA, "8000", "does not divide.*128,000 or 136,000"),
    ("131k_elastic", REPLICA, "12", "Write a multiple of 8"),
    ("131k_elastic", REPLICA, "131072", "Write half of cluster.gpus or less"),
    ("131k_elastic", "checkpoint.memory.interval", "1m", "Remove it, or set .*reloads: true"),
    ("131k_elastic", "recovery.replace_node.time", "1m", "replace_node: null removes"),
    ("131k_elastic", "recovery.drop_replica.overhead", "100%", "like 30%"),
    ("16k_async", SLOWDOWN, "100%", "no speed at all.*like 30%"),
    ("16k_async", SLOWDOWN, "1", "no speed at all.*like 30%"),
    ("16k_async", SLOWDOWN, "150%", "share of the speed that is lost"),
    ("16k_async", SLOWDOWN, "30", "Write 30% or 0.3"),
    ("1k_spot", "scheduler.queue_wait.p90", "1m", "below the median.*swap the two"),
    ("16k_silent_faults", "failures.classes.corruption.detection.p90", "1m", "swap the two"),
]


@pytest.mark.parametrize(("name", "key", "value", "mend"), BAD)
@pytest.mark.parametrize(("command", "flag"), [("run", "--set"), ("sweep", "--vary")])
def test_an_error_names_the_key_and_the_mend(cli, command, flag, name, key, value, mend):
    outcome = cli(command, name, flag, f"{key}={value}", "--no-report")
    said = " ".join(outcome.err.split())
    assert outcome.status == 2
    assert ".".join(key.split(".")[:2]) in said
    assert re.search(mend, said)


@pytest.mark.parametrize(
    ("scheduler", "key", "mend"),
    [
        ({"time_limit": "4h", "notice": "5s"}, "notice", "Get a longer notice"),
        ({"preempt_every": "4h", "preempt_notice": "5s"}, "preempt_notice", "Get a longer notice"),
        ({"notice": "5m"}, "notice", "Give scheduler.time_limit"),
        ({"time_limit": "4h", "notice": "4h"}, "notice", "Shorten it"),
        ({"time_limit": "30m"}, "time_limit", "shorten checkpoint.interval"),
        ({"queue_wait": "1h"}, "queue_wait", "add recovery.replace_node"),
    ],
)
def test_a_warning_names_the_key_and_the_mend(scheduler, key, mend):
    scenario = sim.load("16k_async", {"scheduler": scheduler, "checkpoint.interval": "1h"})
    assert mend in {each.key: each for each in checks.warnings(scenario)}[f"scheduler.{key}"]


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ("scheduler: {queue_wait: 1h}", True),
        ("scheduler: {queue_wait: {median: 1h, p90: 2h}}", True),
        ("failures: {classes: {a: {slowdown: 30%, detection: {median: 1h, p90: 2h}}}}", True),
        ("failures: {classes: {a: {slowdown: 0.3, corrupts: true, detection: 1h}}}", True),
        ("recovery: {drop_replica: {gpus: 8, overhead: 0, reloads: true}}", True),
        ("failures: {classes: {a: {slowdown: 99.5%}}}", True),
        ("failures: {classes: {a: {slowdown: '0.3'}}}", True),
        ("failures: {classes: {a: {slowdown: 30}}}", False),
        ("failures: {classes: {a: {slowdown: 1}}}", False),
        ("failures: {classes: {a: {slowdown: 150%}}}", False),
        ("scheduler: {time_limit: 24}", False),
        ("scheduler: {queue_wait: {mean: 1h}}", False),
    ],
)
def test_what_an_editor_accepts(text, is_valid):
    validator = jsonschema.Draft202012Validator(json_schema())
    assert validator.is_valid(YAML(typ="safe").load(text)) == is_valid
