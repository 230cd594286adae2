import gzip

import pytest

import sim
from sim.fleet.formats import read_trace


@pytest.fixture
def read(tmp_path):
    def call(content):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_trace(str(tmp_path / "t.csv"))

    return call


@pytest.mark.parametrize(
    "content",
    [
        "time,node\n0s,1\n90m,0\n",
        "time,node\n90m,0\n0,1",
        "Faults of May\n\nNode;Time (hours)\r\n1;0\r\n;\r\n0;1,5\r\n",
        "# a comment\ntime_s\tnode\n0\t1\n# another\n5400\t0\n",
        'time,node,class\n"2026-01-01 23:00:00",1\n2026-01-02T01:30:00+01:00,0,"a, b"\n',
        "time,node\n12/01/2026 23:00,1\n13/01/2026 00:30,0\n",
        "time,node\n1/12/2026 11:00 PM,1\n1/13/2026 12:30 AM,0\n",
        "time,node\n1767225600,1\n1767231000,0\n",
        "time,node\n0s,gpu10\n90m,gpu9\n",
        "time,node\n0s,1\n90m,0\n".encode("utf-16"),
        gzip.compress(b"time,node\r0s,1\r90m,0\r", mtime=0),
    ],
)
def test_the_same_trace_in_many_forms(read, content):
    trace = read(content)
    assert (trace.times_s().tolist(), trace.positions(2, "").tolist()) == ([0, 5400], [1, 0])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("time,node\n5s,0\n245,0\n", r"t.csv:3: time: '245' has no unit"),
        ("time,node\n01/02/2026 10:00,0\n", r":2: time: .*day or the month first"),
        ("time_h;node\n1,500;0\n", r":2: time_h: .*decimals or thousands"),
        ("time,node\n5s,0,extra\n", r":2: has 3 fields"),
        ("time,node\n5s\n", r":2: has 1 field"),
        ("time,node\n5s,\n", r":2: a fault needs a time and a node"),
        ('time,node\n5s,"a\n6s,b\n7s,c\n', r":2: has a quote that swallows"),
        ("time,node,repaired\n9s,0,5s\n", r":2: repaired: is before the fault"),
        ("time,place\n5s,0\n", r":1: has no column node"),
        ("time,node\n5s,2\n", r":2: node: '2' is outside a fleet of 2"),
        ("", "is empty"),
        (b"PK\3\4 a spreadsheet", "is not text"),
    ],
)
def test_bad_traces(read, content, message):
    with pytest.raises(sim.InputError, match=message):
        read(content).positions(2, "")
