"""The JSON keys that programs rely on, and a snapshot of seeded results."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from ruamel.yaml import YAML

import sim
from tests.helpers import ROOT

RELEASED = ROOT / "tests/released"
KEYS = YAML(typ="safe").load(RELEASED / "json_keys.yaml")
RESULTS = YAML(typ="safe").load(RELEASED / "seeded_results.yaml")
PLACES = {"RELEASED": str(RELEASED), "EXAMPLE": str(ROOT / "docs/synthetic_sacct.txt")}


def json_of(cli, command):
    words = command.split()
    for name, place in PLACES.items():
        words = [word.replace(name, place) for word in words]
    if words[0] not in ("calc", "list"):
        words.append("--no-report")
    return cli(*words, "--json").json


def walk(value, path=()):
    """Every part of a JSON value, with the keys and indexes that lead to it."""
    yield path, value
    if isinstance(value, list):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from walk(item, (*path, key))


@pytest.mark.parametrize("command", KEYS)
def test_every_json_key(cli, command):
    paths = [path for path, _ in walk(json_of(cli, command))]
    printed = {"/".join("*" if isinstance(key, int) else key for key in path) for path in paths}
    assert set(KEYS[command]) - printed == set()


@pytest.mark.parametrize("command", RESULTS)
def test_seeded_results(cli, command):
    printed = {"/".join(map(str, path)): value for path, value in walk(json_of(cli, command))}
    expected = RESULTS[command]
    assert {key: printed[key] for key in expected} == pytest.approx(expected, rel=1e-8, abs=1e-10)


def test_the_keys_of_a_missing_point():
    class Broken(ThreadPoolExecutor):
        def submit(self, *_):
            return super().submit(divmod, 1, 0)

    with Broken() as executor:
        result = sim.sweep(sim.load("16k_async"), {"cluster.gpus": [8]}, executor=executor)
    assert {"settings", "reason"} <= set(result.to_dict()["missing"][0])
