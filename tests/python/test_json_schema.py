"""What each command prints, held against its schema."""

import jsonschema
import pytest

from sim.report.json_schema import of_result


def test_a_result_has_just_the_keys_of_its_schema(result):
    schema, printed = of_result(type(result)), result.to_dict()
    jsonschema.validate(printed, schema)
    assert set(printed) == set(schema["properties"]) - {"trace_sha256"}


def test_a_wrong_type_fails(results):
    printed = results["run"].to_dict()
    printed["simulated"]["shares"]["useful"] = "most"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(printed, of_result(type(results["run"])))


def test_the_command_gives_meanings(cli):
    keys = cli("schema", "plan").json["properties"]
    assert keys["gain"]["title"] == "in goodput, from today to recommended"
    assert keys["today"]["description"] == "What a job gets with one set of settings."
    assert "plan" in cli("schema", "plna").err
