import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.base.units import (
    parse_count,
    parse_duration,
    parse_probability,
    show_duration,
    write_duration,
)

DURATIONS = {
    600: ["600s", "10m", "10 min", "10 Minutes", "PT10M", "00:10:00", " 10\u00a0m "],
    5400: ["1h30m", "1h 30m", "1.5h", "1 hour, 30 minutes", "PT1H30M"],
    0.5: ["500ms", ".5s"],
    1_209_600: ["2w", "P2W"],
    183_034_080: ["5.8y", "5.8 years"],
    93_784: ["1-02:03:04", "1 day, 2:03:04", "P1DT2H3M4S"],
    3_456_000: ["40-00:00:00"],
    323_848_800: ["3,748.25 days"],
    182_880_000: ["50_800h", "5.08e4 h"],
    0: ["0", 0, "0s"],
}


@pytest.mark.parametrize(
    ("text", "expected"), [(text, value) for value, texts in DURATIONS.items() for text in texts]
)
def test_durations(text, expected):
    assert parse_duration(text) == expected


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        *((bare, "no unit") for bare in ("600", 600, 1.5)),
        *((text, "ambiguous") for text in ("1:30", "3 months", "1,5h", "0,500h")),
        ("1.2.3s", "not a number"),
        ("10M", "minutes or months"),
        ("P3M", "months"),
        ("10m 1h", "repeat or rise"),
        ("1h30", "not a duration"),
        ("-5s", "negative"),
        ("1e999s", "out of range"),
        ("10 parsecs", "not a unit"),
        *((odd, "not a duration") for odd in (float("nan"), float("inf"), "true")),
        (True, "does not fit"),
        ([1, 2], "not a list"),
    ],
)
def test_refused_durations(value, cause):
    with pytest.raises(ValueError, match=cause):
        parse_duration(value)


@pytest.mark.parametrize("value", [16384, "16384", "16_384", "16,384", "1.6384e4", 16384.0])
def test_counts(value):
    assert parse_count(value) == 16384


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("16k", "16,000 or 16,384"),
        ("1.5", "whole"),
        ("16.000", "whole"),
        ("-1", "range"),
        (True, "fit"),
        (".inf", "number"),
    ],
)
def test_refused_counts(value, cause):
    with pytest.raises(ValueError, match=cause):
        parse_count(value)


def test_probabilities():
    assert parse_probability("90%") == parse_probability("0.9") == parse_probability("90 %") == 0.9
    with pytest.raises(ValueError, match=r"Write 90% or 0\.9"):
        parse_probability("90")


@given(st.floats(1e-6, 1e15))
def test_a_written_duration_reads_back_exactly(seconds):
    assert parse_duration(write_duration(seconds)) == seconds


def test_durations_for_people():
    assert [show_duration(each) for each in (0.2, 465.2, 11135, 54 * 86400, None)] == [
        "0.2 s",
        "7.75 min",
        "3.09 h",
        "54 d",
        "–",
    ]
