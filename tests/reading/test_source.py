import pytest

from sim.base.files import read_text
from sim.reading.source import CHUNK, Source

HEADER = "time,node,class\n"
ROW = "1h,gpu01,link\n"
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


def texts(tmp_path, data):
    """What is read of these bytes as a scenario, and as a stream."""
    path = tmp_path / "file"
    path.write_bytes(data)
    return read_text(path, limit_mb=10), "".join(Source(path).chunks())


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@pytest.mark.parametrize("name", ["link", "é", "Größe", "€5 – “µs”", "1\xa0000"])
@pytest.mark.parametrize("rows_before", [0, 200])
@pytest.mark.parametrize("ending", ["", "\n"])
def test_common_encodings_open(tmp_path, encoding, name, rows_before, ending):
    text = f"{HEADER}{ROW * rows_before}2h,gpu02,{name}{ending}"
    assert texts(tmp_path, text.encode(encoding)) == (text, text.replace("\u00a0", " "))


@pytest.mark.parametrize(
    ("encoding", "unit", "bytes_in_first_chunk"),
    [("utf-8", 1, 1), ("utf-8", 1, 2), ("utf-8", 1, 3), ("utf-16-le", 2, 2), ("utf-16-be", 2, 2)],
)
def test_a_character_that_the_first_chunk_cuts(tmp_path, encoding, unit, bytes_in_first_chunk):
    length = (CHUNK - bytes_in_first_chunk) // unit
    text = (HEADER + ROW * (length // len(ROW)))[:length] + "🔥节点\n"
    assert texts(tmp_path, text.encode(encoding)) == (text, text.replace("\u00a0", " "))


def test_utf_8_after_a_first_chunk_of_ascii(tmp_path):
    text = HEADER + ROW * (CHUNK // len(ROW) + 10) + "2h,gpu02,Größe 节点\n"
    assert texts(tmp_path, text.encode()) == (text, text)


def test_names_in_another_encoding_leave_the_rest_readable(tmp_path):
    data = f"{HEADER}{ROW}2h,gpu02,ノード、故障\n{ROW}".encode("shift_jis")
    for text in texts(tmp_path, data):
        assert text.startswith(f"{HEADER}{ROW}2h,gpu02,")
        assert text.endswith(f"\n{ROW}")


@pytest.mark.parametrize("line", ["4034541☃ABC378☃user4☃gpu☃1☃8☃☃FAILED\n", "\x1b[31m1h\x1b[0m\n"])
def test_utf_8_that_looks_like_noise(tmp_path, line):
    text = line * 10
    assert texts(tmp_path, text.encode()) == (text, text)


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@pytest.mark.parametrize(
    "text", ["a: 1", "name: é\n", "# Größe\n", "name: café", "# 5 €\n", "nœud;durée\n1;2\n", "é: 1"]
)
def test_short_files(tmp_path, encoding, text):
    assert texts(tmp_path, text.encode(encoding)) == (text, text.replace("\u00a0", " "))
