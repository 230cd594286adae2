import gzip
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sim
from sim.fleet.formats.slurm.sacct_text import parse_gpus
from sim.fleet.jobs.hostlist import hosts, overlap

NAMES = ["JobID", "JobName", "State", "Start", "End", "Elapsed", "NNodes", "AllocTRES", "NodeList"]
T = "2026-03-01T10:{}:00".format
ROWS = [
    [
        "1",
        "big",
        "NODE_FAIL",
        T("00"),
        T("10"),
        "00:10:00",
        "2",
        "cpu=2,gres/gpu:h100=16,gres/gpu=16",
        "n[01-02]",
    ],
    ["1.batch", "batch", "NODE_FAIL", T("00"), T("10"), "00:10:00", "1", "gres/gpu=8", "n01"],
    [
        "1",
        "big",
        "CANCELLED by 42",
        T("15"),
        T("20"),
        "00:05:00",
        "2",
        "cpu=2,gres/gpu=16",
        "n[01,03]",
    ],
    [
        "2_0",
        "a",
        "NODE_FAIL",
        T("30"),
        T("40"),
        "00:10:00",
        "1",
        "gres/gpu:a100=1,gres/gpu:h100=1",
        "n04",
    ],
    [
        "3+0",
        "b",
        "NODE_FAIL",
        T("35"),
        T("40"),
        "00:05:00",
        "1",
        "gres/gpu=4,gres/gpumem=80G",
        "n04",
    ],
    ["4", "c", "FAILED", T("00"), T("01"), "00:01:00", "1", "gres/gpu=1", "n05"],
    ["5", "cpu", "NODE_FAIL", T("00"), T("50"), "00:50:00", "1", "cpu=1", "n06"],
    ["6", "late", "NODE_FAIL", "None", T("50"), "00:00:00", "1", "", "None assigned"],
    ["7", "on", "RUNNING", T("50"), "Unknown", "00:02:00", "1", "gres/gpu=1", "n05"],
]
EXPECTED = 2, 16 * 600 + 16 * 300 + 2 * 600 + 4 * 300 + 60 + 120


def parsable(rows=ROWS, delimiter="|", end="", names=NAMES):
    return "".join(delimiter.join(row) + end + "\n" for row in ([names] if names else []) + rows)


def fixed(rows=ROWS, width=44):
    def cell(text):
        return (text if len(text) <= width else text[: width - 1] + "+").rjust(width)

    return parsable(
        [["-" * width] * len(NAMES), *([cell(text) for text in row] for row in rows)],
        " ",
        " ",
        list(map(cell, NAMES)),
    )


def as_json(newer):
    def number(value):
        return {"set": True, "infinite": False, "number": value} if newer else value

    def seconds(text):
        return (
            int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())
            if text[0].isdigit()
            else 0
        )

    jobs = []
    for name, _, state, start, end, elapsed, nodes, tres, nodelist in (
        row for row in ROWS if "." not in row[0]
    ):
        entries = [
            (key.partition("/"), count.rstrip("G"))
            for key, _, count in (each.partition("=") for each in tres.split(",") if each)
        ]
        times = {
            "start": number(seconds(start)),
            "end": number(seconds(end)),
            "elapsed": 60 * int(elapsed[3:5]),
        }
        job = {
            "job_id": int(name[0]),
            "state": {"current": [state.split()[0]] if newer else state},
            "time": times,
        }
        job["tres"] = {
            "allocated": [
                {"type": key[0], "name": key[2], "count": int(count)} for key, count in entries
            ]
        }
        job["array"] = {"job_id": 2 * ("_" in name), "task_id": number(0)}
        job["het"] = {"job_id": 3 * ("+" in name), "job_offset": number(0)}
        jobs.append(job | {"nodes": nodelist, "allocation_nodes": int(nodes)})
    return json.dumps(
        {"meta": {"jobs": 1}, "jobs": jobs, "errors": []}, indent=1 if newer else None
    )


def named(name):
    return [[row[0], name, *row[2:]] for row in ROWS]


def outcome(result):
    return result.failures, result.gpu_time_s


@pytest.mark.parametrize(
    "content",
    [
        *(parsable(delimiter=delimiter) for delimiter in ("|", "☃", "\t", ",", ";", "|||", "^|^")),
        parsable(end="|"),
        parsable([[f'"{cell}"' for cell in row] for row in ROWS], ","),
        parsable([[f'"{cell}"' for cell in row] for row in ROWS]),
        parsable([[*row[:5], f"{60 * int(row[5][3:5])}.0", *row[6:]] for row in ROWS]).replace(
            "Elapsed", "ElapsedRaw"
        ),
        parsable(named("a|b|COMPLETED")),
        parsable(named("two\nlines\n\n|more")),
        parsable(ROWS[:4]) + parsable(ROWS[2:]),
        "sacct: a warning\n" + parsable().replace("\n", "\r\n"),
        parsable().encode("utf-16"),
        gzip.compress(parsable().encode(), mtime=0),
        fixed(),
        fixed(named("é|☃")),
        fixed().replace("CANCELLED by 42", "     CANCELLED+"),
        as_json(False),
        as_json(True),
    ],
    ids=lambda content: "",
)
def test_every_form_gives_the_same_result(fit, content):
    result = fit(content)
    assert (outcome(result), result.merged_failures, result.warnings) == (EXPECTED, 1, [])


def test_every_row_is_accounted_for(fit):
    result = fit(parsable())
    assert (result.rows_used, result.rows_left_out) == (
        6,
        {"job steps": 1, "never started": 1, "without GPUs": 1},
    )


@pytest.mark.parametrize(("delimiter", "end"), [("|", ""), ("|", "|"), ("☃", "")])
def test_no_header(fit, delimiter, end):
    assert (
        outcome(fit(parsable(delimiter=delimiter, end=end, names=None), fields=",".join(NAMES)))
        == EXPECTED
    )


def test_an_attempt_in_two_exports_counts_once_with_its_later_outcome(fit):
    earlier = [["1", "big", "RUNNING", T("00"), "Unknown", "00:04:00", *ROWS[0][6:]]]
    assert outcome(fit(parsable(earlier), parsable(), as_json(True))) == EXPECTED


def test_failure_states(fit):
    assert {name: rate.failures for name, rate in fit(parsable()).by_states.items()} == {
        "NODE_FAIL": 2,
        "NODE_FAIL,FAILED": 3,
    }
    assert fit(parsable(), failure_states="node_fail, failed").failures == 3
    assert fit(fixed().replace(" FAILED", "OUT_OF+"), failure_states="OUT_OF_MEMORY").failures == 1


def test_failures_at_one_time_on_other_nodes_stay_apart(fit):
    assert fit(parsable([ROWS[3], [*ROWS[4][:-1], "n09"]])).failures == 2
    both_on_two = [
        [*row[:-1], "n[04-05]", node] for row, node in ((ROWS[3], "n04"), (ROWS[4], "n05"))
    ]
    assert fit(parsable(both_on_two, names=[*NAMES, "FailedNode"])).failures == 2


def test_no_repeated_id_gets_a_warning(fit):
    assert "-D" in fit(parsable(ROWS[2:])).warnings[0]


def test_elapsed_is_preferred_to_local_times(fit):
    assert fit(parsable([[*ROWS[5][:4], "2026-03-01T11:01:00", *ROWS[5][5:]]])).gpu_time_s == 60


def test_without_any_gpu_entry_nodes_count(fit):
    with pytest.raises(sim.InputError, match="gpus_per_node="):
        fit(parsable([ROWS[6]]))
    assert outcome(fit(parsable([ROWS[6]]), gpus_per_node=4)) == (1, 4 * 3000)
    assert outcome(fit(parsable([ROWS[6]]), parsable(), gpus_per_node=4)) == EXPECTED
    assert outcome(fit(parsable([ROWS[6]]), parsable())) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (fixed(width=20), r":3: .*is cut off. Export with: TZ=UTC sacct"),
        (
            "JobID|JobName|AllocCPUS|State\n1|a|4|COMPLETED\n",
            r":1: has no column Elapsed.*TZ=UTC sacct",
        ),
        (parsable(names=None), r":1: has no header.*fields="),
        (parsable([ROWS[0], ROWS[2][:2], *ROWS[3:]]), r":3: does not fit the 9 columns"),
        (parsable(named("a\n9|b")), r":2: does not fit"),  # its second line could be a row
        (parsable()[:-30], r":10: does not fit"),
        (parsable().replace(T("15"), "soon"), r":4: 'soon' is not a date"),
        (parsable().replace("00:05:00", "INVALID"), r":4: 'INVALID' is not an elapsed time"),
        (as_json(True)[:3000], r":\d+: is not valid JSON"),
        ('{"jobs": [{"job_id": 1}]}', r":1: this job has no 'time'"),
        ('{"jobs": []}', "has no jobs"),
        ("sacct: a warning\n" + as_json(True), "other text before its JSON"),
        ("[[" + "9" * 5000 + "]]", "thousands of digits"),
        ("[" * 100_000, "nests thousands of levels"),
        (parsable(ROWS[:1]) + "x" * 1_100_000, r":3: is over 1,000,000 characters"),
        (gzip.compress(parsable().encode() + b"\n" * 10**7, mtime=0), "blank lines"),
        (gzip.compress(parsable().encode(), mtime=0)[:-20], "damaged or cut-off gzip"),
    ],
    ids=lambda value: "",
)
def test_refusals(fit, content, message):
    with pytest.raises(sim.InputError, match=message):
        fit(content)


def test_json_that_spans_many_chunks(fit, monkeypatch):
    monkeypatch.setattr("sim.reading.source.CHUNK", 307)
    assert outcome(fit(as_json(True) + as_json(False))) == EXPECTED


@pytest.mark.parametrize(
    ("resources", "gpus"),
    [("gres/gpumem=5G,gres/gpuutil=90", 0), ("gres/gpu:1g.5gb=2", 2), ("gres/gpu=2K", 2048)],
)
def test_gpu_entries(resources, gpus):
    assert parse_gpus(resources) == gpus


@pytest.mark.parametrize(
    "export",
    [
        "JobID|State|Start|ElapsedRaw|AllocTRES\n1|FAILED|x. Write y|60|gres/gpu=8\n",
        "NodeName|TimeStart|State\ngpu1|x. Write y|DOWN\n",
    ],
)
def test_a_bad_time_is_quoted_whole_and_the_mend_is_to_export_again(fit, export):
    with pytest.raises(sim.InputError) as refusal:
        fit(export)
    assert refusal.value.line == 2
    assert "'x. Write y' is not a date and time. Export with: " in refusal.value.problem


@pytest.mark.parametrize(
    ("a", "b", "shared"),
    [
        ("r[1-2]n[09-10],big", "r2n10", True),
        ("r[1-2]n[09-10],big", "big", True),
        ("r[1-2]n[09-10],big", "r3n10,r2n11,big2", False),
        ("gpu1[01-04]", "gpu[099-101]", True),
        ("r[1-2]n5-ib", "r2n[4-6]-ib", True),
        ("n[0990-2010]", "n1500", True),
        ("n[0990-2010]", "n[0001-0989,2011]", False),
        ("n[01-0+", "n01", False),
        ("None assigned", "None assigned", False),
    ],
)
def test_host_lists(a, b, shared):
    assert overlap(hosts(a), hosts(b)) == overlap(hosts(b), hosts(a)) == shared


def test_jobs_that_end_seconds_apart_share_a_failure_if_both_were_running(fit):
    late = [*ROWS[4][:4], "2026-03-01T10:40:02", *ROWS[4][5:]]
    assert fit(parsable([ROWS[3], late])).failures == 1
    assert fit(parsable([ROWS[3], [*late[:3], "2026-03-01T10:40:01", *late[4:]]])).failures == 2


@settings(max_examples=300)
@given(st.lists(st.text('ab |\n"#,é-[', max_size=8), min_size=len(ROWS), max_size=len(ROWS)))
def test_any_job_name_is_recovered(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "names.txt"
    path.write_text(
        parsable([[row[0], name, *row[2:]] for row, name in zip(ROWS, names, strict=True)])
    )
    assert outcome(sim.fit(path)) == EXPECTED


@settings(max_examples=500)
@given(
    st.sampled_from([parsable(), fixed(), as_json(False)]),
    st.floats(0, 1),
    st.integers(0, 40),
    st.text(max_size=4),
)
def test_damage_gives_a_result_or_an_error_that_names_the_file(
    tmp_path_factory, content, place, cut, junk
):
    path, at = tmp_path_factory.getbasetemp() / "damaged.txt", int(place * len(content))
    path.write_text(content[:at] + junk + content[at + cut :])
    try:
        told = sim.fit(path).files
    except sim.InputError as error:
        told = [error.source]
    assert list(told) == [path.name]
