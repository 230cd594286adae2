import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

import sim
from sim.fleet.formats.files import read_trace

JOBS = [["gpus", "duration", "failed"], [8, "1h", 1]]
FAULTS = [["time", "node", "repaired"], [date(2026, 2, 1), 3], [datetime(2026, 2, 1, 6), 0]]


@pytest.fixture
def save(tmp_path):
    def call(**sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            if title == "hidden":
                sheet.sheet_state = "hidden"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return str(tmp_path / "book.xlsx")

    return call


@pytest.mark.parametrize(
    ("name", "cell", "hours"),
    [
        ("Duration", time(1, 30), 1.5),
        ("Duration", timedelta(hours=30), 30),
        ("Duration", datetime(1900, 1, 1, 6), 30),
        ("Runtime (hours)", 1.125, 1.125),
    ],
)
def test_cells_of_each_type(save, name, cell, hours):
    rows = [["May"], [], [None, "note", "GPUs", name, "Failed"], [None, '"a\tb\n', 8.0, cell, True]]
    result = sim.fit(save(jobs=rows))
    assert (result.failures, result.gpu_time_s) == (1, 8 * hours * 3600)


def test_a_trace_on_two_sheets(save):
    path = save(february=FAULTS, march=[FAULTS[0], [date(2026, 3, 1), 1]])
    assert (read_trace(path).times_s() / 3600).tolist() == [0, 6, 28 * 24]


def test_notes_and_hidden_sheets_are_passed_over(save):
    result = sim.fit(save(notes=[["GPUs", "by month"]], may=JOBS, june=JOBS, hidden=JOBS))
    assert (result.failures, result.gpu_time_s) == (2, 16 * 3600)
    assert "taken to be 'may' and 'june'" in result.warnings[0]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"may": [*JOBS, [], [8, 5, 0]]}, "sheet 'may':4: duration: '5' has no unit"),
        ({"jobs": JOBS, "faults": FAULTS}, "different kinds"),
        ({}, "no visible sheet"),
    ],
)
def test_refusals(save, sheets, message):
    with pytest.raises(sim.InputError, match=message):
        sim.fit(save(**sheets))


def test_a_workbook_is_limited_by_its_unpacked_size(save, monkeypatch):
    monkeypatch.setattr("sim.reading.workbook.MAX_WORKBOOK", 30 * 10**6)
    path = save(jobs=JOBS)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 40 * 10**6)
    with pytest.raises(sim.InputError, match="unpacks to over 30 MB"):
        sim.fit(path)
