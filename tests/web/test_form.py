"""What the form's fields make of a scenario, with no server."""

import pytest

import sim
from sim.scenario.loading.yaml_text import dump
from sim.web import fields, form, groups, sliders


def scenario_of(**state):
    read = form.read_form(state)
    assert read.mistakes == []
    return read.scenario


def shown(**state):
    scenario = scenario_of(**state)
    return sliders.fields_of(scenario) | groups.fields_of(scenario)


def download(**state):
    return dump(scenario_of(**state).to_dict())


@pytest.mark.parametrize("field", groups.FIELDS + groups.DATES, ids=lambda field: field.name)
def test_none_changes_nothing_where_there_is_no_value(field):
    assert scenario_of(**{field.name: "None"}).to_dict() == sim.load(form.DEFAULT).to_dict()


@pytest.mark.parametrize(
    ("state", "removed"),
    [
        ({"scenario": "131k_elastic", "replica": "none", "drop": "1m"}, ["recovery.drop_replica"]),
        ({"scenario": "8k_nvl72", "rack_nodes": "none"}, ["cluster.racks"]),
        ({"scenario": "8k_nvl72", "fleet": "none"}, ["limits"]),
        ({"scenario": "8k_nvl72", "parameters": "none", "stall": "1m"}, ["workload", "storage"]),
        ({"scenario": "8k_nvl72", "write": "none", "stall": "1m"}, ["storage"]),
        ({"scenario": "16k_silent_faults", "slowdown": "none"}, [groups.STRAGGLER]),
        ({"scenario": "16k_silent_faults", "corruptions": "none"}, [groups.CORRUPTION]),
        ({"scenario": "2k_shared_cluster", "time_limit": "none"}, ["scheduler.time_limit"]),
    ],
    ids=str,
)
def test_none_removes_a_value_and_what_cannot_be_without_it(state, removed):
    before, after = sim.load(state["scenario"]).to_dict(), scenario_of(**state).to_dict()
    assert all(groups.written_at(before, key) for key in removed)
    assert not any(groups.written_at(after, key) for key in removed)


def test_what_is_left_after_none_keeps_its_meaning():
    assert scenario_of(scenario="8k_nvl72", rack_nodes="none").classes["rack"].blast_nodes == 16
    before = shown(scenario="16k_silent_faults")["corruptions"]
    assert shown(scenario="16k_silent_faults", stragglers="none")["corruptions"] == before
    bare = scenario_of(scenario="16k_async", persist="none", detection="none", restart="none")
    assert (bare.checkpoint.persist, bare.detection.timeout, bare.restart.total_s) == (0, 0, 0)


OUTSIDE = {
    "gpus gpus_per_node multiple replica": ["-8", "0", "5,000,000", "1e10", "1e30"],
    "rack_nodes rack_used": ["-8", "0", "2000", "1e10"],
    "fleet": ["-8", "0", "1e10", "1e30"],
    "spares rack_spares price": ["-8", "1e30"],
    "parameters tokens": ["-8B", "0", "1e30"],
    "write staging": ["-8GB/s", "0GB/s", "1e30GB/s"],
    "stored written": ["-8TB", "0TB", "1e30TB"],
    "mtbf interval work time_limit preemptions": ["-1h30m", "0", "0s", "1e-9s", "1e10y"],
    "stall persist detection restart notice repair drop back": ["-1m", "1e-9s", "1s to 1e10y"],
    "queue straggler_detection corruption_detection": ["-1m", "31d", "1e10y", "1h to 40d"],
    "accuracy mfu": ["-5%", "0%", "0", "101%", "500"],
    "overhead slowdown": ["-5%", "100%", "1", "150%"],
    "stragglers corruptions": ["-5%", "50%", "0.9", "150%"],
    "drift": ["-1", "0.5", "101", "1e30"],
}


def test_each_field_tells_one_limit_to_any_value_outside_it():
    outside = {name: texts for names, texts in OUTSIDE.items() for name in names.split()}
    assert set(fields.BY_NAME) - set(outside) == {"gpu", "currency"}
    for name, texts in outside.items():
        told = set()
        for text in texts:
            [mistake] = form.read_form({name: text}).mistakes
            assert mistake.field == name
            told.add(mistake.message.replace(repr(text), ""))
        assert len(told) == 1, told


def test_a_value_that_is_off_leaves_its_box_empty():
    boxes = shown(time_limit="24h", replica="512")
    assert [boxes[name]["text"] for name in ("queue", "notice", "drop", "overhead")] == [""] * 4
    assert shown(scenario="8k_nvl72", rack_spares="0")["rack_spares"]["text"] == "0"


def test_a_download_that_is_pasted_back_is_the_same_job_under_any_start():
    pasted = scenario_of(scenario="8k_nvl72", yaml=download(scenario="16k_async"))
    assert (pasted.name, pasted.to_dict()) == ("16k_async", sim.load("16k_async").to_dict())


def test_no_name_or_description_outlives_its_job():
    pasted = download(scenario="16k_async")
    own = download(gpus="4096") + "description: Ours, on 4,096 GPUs\n"
    assert form.read_form({"yaml": own}).about == "Ours, on 4,096 GPUs"
    for state in (
        {"gpus": "64"},
        {"yaml": "cluster: {gpus: 64}"},
        {"yaml": pasted, "gpus": "64"},
        {"yaml": pasted.replace("gpus: 16384", "gpus: 64")},
        {"yaml": own, "gpus": "64"},
    ):
        scenario, _, about, *_ = form.read_form(state)
        assert (scenario.cluster.gpus, scenario.name, scenario.description) == (64, "Your job", "")
        assert about.startswith("Your own job")


def test_a_fact_takes_a_range_and_a_setting_does_not():
    scenario = scenario_of(stall="10s to 40s", restart="5m to 20m")
    assert (scenario.checkpoint.stall, scenario.restart.total_s) == (20, 600)
    [mistake] = form.read_form({"interval": "5m to 1h"}).mistakes
    assert mistake.field == "interval"
    assert "takes no range" in mistake.message


@pytest.mark.parametrize(
    ("name", "text"), [("stall", "10s to 40s"), ("mfu", "35% to 45%"), ("accuracy", "80% to 95%")]
)
def test_a_range_is_shown_as_it_is_typed(name, text):
    assert shown(scenario="llama3_405b", **{name: text})[name]["text"] == text


@pytest.mark.parametrize(
    ("yaml", "slider"),
    [
        ("checkpoint: {stall: 10s to 40s}", "stall"),
        ("restart: {reschedule: 1m to 9m}", "restart"),
        ("failures: {job_mtbf: 2h to 8h}", "mtbf"),
    ],
)
def test_a_slider_is_locked_over_a_range_that_it_would_replace(yaml, slider):
    assert [name for name, box in shown(yaml=yaml).items() if box.get("locked")] == [slider]


def test_racks_take_the_place_of_spare_nodes():
    racks = {"gpus_per_node": "4", "rack_nodes": "18", "rack_used": "16", "rack_spares": "2"}
    cluster = scenario_of(scenario="16k_spares", **racks).cluster
    assert (cluster.spare_nodes, cluster.paid_gpus) == (None, (256 + 2) * 72)


def test_a_dollar_sign_in_the_price_names_the_currency():
    assert scenario_of(price="$2.50").cluster.currency == "$"
    assert scenario_of(price="$2.50", currency="CAD").cluster.currency == "CAD"
