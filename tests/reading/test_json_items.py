import pytest

import sim
from sim.reading.json_items import items
from sim.reading.source import Source


def read(tmp_path, text):
    path = tmp_path / "file"
    path.write_text(text)
    return items(Source(path))


@pytest.mark.parametrize("chunk", [15, 2**20])
@pytest.mark.parametrize("form", ["[\n%s,\n%s]", '{"jobs": [\n%s,\n%s], "x": [1]}', "\n%s\n%s"])
def test_each_item_comes_with_its_line(tmp_path, monkeypatch, form, chunk):
    monkeypatch.setattr("sim.reading.source.CHUNK", chunk)
    text = form % ('{"a": 1.5}', f'{{"a": {2**64 - 2}}}')
    assert list(read(tmp_path, text)) == [(2, {"a": 1.5}), (3, {"a": 2**64 - 2})]


@pytest.mark.parametrize("rest", ['{"a": ', "oops]", "1e99999999999999999999]"])
def test_the_items_before_a_break_are_read(tmp_path, rest):
    found = read(tmp_path, '[\n{"a": 1}, ' + rest)
    assert next(found) == (2, {"a": 1})
    with pytest.raises(sim.InputError, match=":2: is not valid JSON"):
        next(found)
