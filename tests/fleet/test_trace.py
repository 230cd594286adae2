import gzip
import json

import pytest

import sim
from sim.fleet.formats.files import read_trace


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
        ("date,time,node\n2026-01-01,10:00:00,0\n", r":1: time: has times of day"),
        ("time,node\n5s,n[1-8]\n", r":2: node: .*several nodes"),
        ("time,place\n5s,0\n", r":1: has no column node"),
        ("time,node\n5s,2\n", r":2: node: '2' is outside a fleet of 2"),
        ("", "is empty"),
        (b"PK\3\4 a spreadsheet", "is not text"),
    ],
)
def test_bad_traces(read, content, message):
    with pytest.raises(sim.InputError, match=message):
        read(content).positions(2, "")


EVENTS = """\
NodeName|TimeStart|TimeEnd|State|Reason|User
|2025-01-01T00:00:00|Unknown||Cluster Registered TRES|
n1|2026-01-01T00:00:00|2026-01-01T01:00:00|DRAIN|Xid|79 [root@2026-01-01T00:00:00]|root(0)
n1|2026-01-01T01:00:00|2026-01-01T02:00:00|DOWN*|Not responding|slurm(64)
n2|2026-01-01T03:00:00|2026-01-01T04:00:00|MAINT+DOWN|upgrade|root(0)
n2|2026-01-01T05:00:00|Unknown|DOWN|ECC|root(0)
n1|2026-01-01T09:00:00|2026-01-01T10:00:00|DOWN|ECC|root(0)
"""


def infinitehbd(*events):
    keys = "node_id", "event_time", "event_type", "fault_type"
    return json.dumps(
        [
            dict(zip(keys, (node, day, f"fault_{edge}", {"Class": kind}), strict=True))
            for node, day, edge, kind in events
        ]
    )


def test_sacctmgr_events(read, fit):
    trace = read(EVENTS)
    assert [(fault.node, fault.kind) for fault in trace.faults] == [
        ("n1", "Xid|79"),
        ("n2", "ECC"),
        ("n1", "ECC"),
    ]
    assert (trace.repairs_s() / 3600).tolist() == [2, float("inf"), 1]
    result = fit(EVENTS, nodes=3, gpus_per_node=1)
    assert (result.failures, result.gpu_time_s / 3600, sum(result.rows_left_out.values())) == (
        3,
        3 * 10 - 2 - 5 - 1,
        3,
    )


def test_infinitehbd_json(read, fit):
    events = [
        ("a", 1, "start", "GPU"),
        ("a", 2, "start", "NIC"),
        ("a", 3, "end", "NIC"),
        ("a", 4, "end", "GPU"),
    ]
    content = infinitehbd(*events, ("b", 10, "end", "GPU"), ("b", 10, "start", "GPU"))
    assert (read(content).repairs_s() / 86400).tolist() == [3, 1, 0]
    result = fit(content, nodes=2)
    assert (result.failures, result.gpu_time_s / 86400, result.trace.classes) == (
        2,
        8 * (2 * 10 - 3),
        {"GPU": 2},
    )
    assert fit(content, nodes=2, over="20d").gpu_time_s / 86400 == 8 * (2 * 20 - 3)


def test_an_end_finds_its_start_in_any_letter_case_or_is_named(read, fit):
    start = ("a", 1, "start", "GPU")
    assert read(infinitehbd(start, ("a", 2, "END", "gpu "))).repairs_s().tolist() == [86400]
    result = fit(infinitehbd(start, ("a", 2, "end", "GUP")), nodes=2)
    assert "line 1: a fault_end has no fault_start" in result.warnings[0]


def test_a_node_that_fails_again_and_again(fit):
    rows = [f"{day}d,{'lemon' if day % 4 == 0 else day}\n" for day in range(1, 41)]
    trace = fit("time,node\n" + "".join(rows), nodes=100).trace
    assert (trace.lemons, trace.worst_nodes, trace.repairs) == (1, {"lemon": 10}, None)


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        ([EVENTS], {}, "shows 2 nodes that failed.*nodes="),
        ([EVENTS], {"nodes": 9, "over": "1h"}, "over="),
        ([EVENTS, "time,node\n1h,a\n"], {"nodes": 9}, "mix timestamps"),
        ([EVENTS, "gpus,duration,failed\n8,1h,0\n"], {"nodes": 9}, "some are jobs"),
        ([infinitehbd(("a", "soon", "start", ""))], {"nodes": 9}, ":1: this event needs"),
    ],
)
def test_traces_that_cannot_be_fitted(fit, contents, options, message):
    with pytest.raises(sim.InputError, match=message):
        fit(*contents, **options)


EVENT_HEADER = "NodeName|TimeStart|TimeEnd|State|Reason\n"
DRAIN = "n{}|2026-01-01T00:00:00|2026-01-02T00:00:00|DRAIN|{}\n"


@pytest.mark.parametrize(
    ("content", "mend"),
    [
        ("when_seen,node\n1h,a\n", "in the file's header"),
        ("a,b\n1,2\n", "in the file's header"),
        ("start,end,state\n1h,2h,FAILED\n", "in the file's header"),
        ("gpus,duration\n8,1h\n", "holds jobs"),
        ("12|NODE_FAIL|01:00:00\n", "holds jobs"),
        ("time,node,gpu,duration,failed\n1h,a,1,1h,0\n", "remove that column"),
        ("time,node,event\n1h,a,odd\n", "Remove any rows"),
        (EVENT_HEADER + DRAIN.format(1, "maintenance"), "change its reason"),
        (
            EVENT_HEADER + "".join(DRAIN.format(node, "why") for node in range(5)),
            "remove those lines.",
        ),
    ],
)
def test_a_replay_names_a_mend_in_the_file_and_no_option_of_fit(read, content, mend):
    try:
        said = " ".join(read(content).doubts)
    except sim.InputError as error:
        said = error.problem
    assert mend in said
    assert "--" not in said.replace("fit --write", "")
