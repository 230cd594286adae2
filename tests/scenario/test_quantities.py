import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.scenario.schema.quantities import (
    parse_large_count,
    parse_rate,
    show_bytes,
    write_large_count,
    write_rate,
)


@pytest.mark.parametrize(
    "written",
    [
        "405B",
        "405b",
        "405 B",
        "405 billion",
        "0.405T",
        "405e9",
        405e9,
        "405_000_000_000",
        "405,000,000,000",
    ],
)
def test_the_forms_of_a_count(written):
    assert parse_large_count(written) == 405 * 10**9


def test_decimal_and_binary_multiples():
    assert [parse_large_count(text) for text in ("16M", "16Mi", "4K", "4Ki")] == [
        16e6,
        2**24,
        4000,
        4096,
    ]
    assert [parse_rate(text) for text in ("1.1GB/s", "2 TiB/s", "5kB/sec", "3GBps")] == [
        1.1e9,
        2**41,
        5000,
        3e9,
    ]


@pytest.mark.parametrize(
    ("written", "mend"),
    [
        ("405", "Did you mean 405B"),
        ("405GB", "Use K, M, B or T"),
        ("8x7B", "Use K, M, B or T"),
        ("1,5B", "with a point"),
        ("-7B", "out of range"),
        ("1e999", "out of range"),
        ("12345.6", "not a whole number"),
        (".inf", "not a number"),
        (True, "like 405B"),
    ],
)
def test_bad_counts(written, mend):
    with pytest.raises(ValueError, match=mend):
        parse_large_count(written, least=10_000)


@pytest.mark.parametrize(
    ("written", "mend"),
    [
        (200, "no unit.*200GB/s"),
        ("2e11", "no unit"),
        ("400Gb/s", "is in bits. Write 50GB/s"),
        ("400 Gbps", "is in bits. Write 50GB/s"),
        ("1.6Tbit/s", "is in bits. Write 200GB/s"),
        ("200gb/s", "bits or bytes. Write 25GB/s .* 200GB/s"),
        ("200GB", "a size.*200GB/s"),
        ("200G", "Use MB/s"),
        ("200GB/min", "Use MB/s"),
        ("0GB/s", "out of range"),
        ("fast", "like 200GB/s"),
    ],
)
def test_bad_rates(written, mend):
    with pytest.raises(ValueError, match=mend):
        parse_rate(written)


@given(st.integers(1000, 10**18) | st.integers(1, 10**6).map(lambda number: number * 10**8))
def test_what_is_written_reads_back(number):
    assert parse_rate(write_rate(number)) == number == parse_large_count(write_large_count(number))


def test_they_are_written_as_people_would():
    assert [write_large_count(count) for count in (156 * 10**11, 2**24)] == ["15.6T", 2**24]
    assert [write_rate(rate) for rate in (11 * 10**8, 2**40, 200 * 2**30)] == [
        "1.1GB/s",
        "1TiB/s",
        "200GiB/s",
    ]
    assert [show_bytes(size) for size in (5.67e12, 999.9e9)] == ["5.67 TB", "1 TB"]
