"""Large counts like 405B and rates like 200GB/s, as people write them.

Each parser refuses whatever is ambiguous, with a ValueError that gives the cause and the mend.
"""

import re
from decimal import Decimal

from sim.base.errors import quote
from sim.base.units import as_decimal, as_text, to_figures

_MULTIPLES = {"T": 10**12, "B": 10**9, "M": 10**6, "K": 10**3}
_COUNT_SUFFIXES = {
    "": 1,
    **{suffix.lower(): multiple for suffix, multiple in _MULTIPLES.items()},
    "ki": 2**10,
    "mi": 2**20,
    "gi": 2**30,
    "ti": 2**40,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}
_DECIMAL_BYTES = {"PB": 10**15, "TB": 10**12, "GB": 10**9, "MB": 10**6, "KB": 10**3}
_BYTES = _DECIMAL_BYTES | {"PiB": 2**50, "TiB": 2**40, "GiB": 2**30, "MiB": 2**20, "KiB": 2**10}
_BYTES_IN_ANY_CASE = {unit.upper(): size for unit, size in _BYTES.items()}


_LARGEST = 10**18
_SLOWEST = 10**3  # bytes a second
_NUMBER_AND_UNIT = re.compile(r"(?P<number>[-+\d.,_]+(?:[eE][+-]?\d+)?) ?(?P<unit>.*)")
_RATE_UNIT = re.compile(
    r"(?P<prefix>[kmgtp]i?)(?P<base>b|bits?|bytes?)(?P<per> ?/ ?s(?:ec(?:ond)?)?|ps)?",
    re.IGNORECASE,
)


def _number_and_unit(text: str, example: str) -> tuple[Decimal, str]:
    parts = _NUMBER_AND_UNIT.fullmatch(text)
    if not parts:
        raise ValueError(f"{quote(text)} is not a number. Write a value like {example}.")
    return as_decimal(parts["number"], example), parts["unit"]


def parse_large_count(value: object, example: str = "405B", least: int = 1) -> int:
    """A whole number from 405B, 15.6T, 405e9, 405_000_000_000 or 16Mi.

    Without a suffix, one below `least` is taken to have lost it.
    """
    text = as_text(value, example)
    number, suffix = _number_and_unit(text, example)
    if suffix.lower() not in _COUNT_SUFFIXES:
        raise ValueError(
            f"{quote(suffix)} in {quote(text)} is not a multiple. "
            f"Use K, M, B or T, like {example}, or Ki or Mi for powers of 1,024."
        )
    if not suffix and 0 < number < least:
        likely = text + example.lstrip("0123456789.")
        raise ValueError(f"{quote(text)} is too few. Did you mean {likely}? Add K, M, B or T.")
    count = number * _COUNT_SUFFIXES[suffix.lower()]
    if not least <= count <= _LARGEST:
        raise ValueError(f"{quote(text)} is out of range. Write a count from {least:,} to 1e18.")
    if count != count.to_integral_value():
        raise ValueError(f"{quote(text)} is not a whole number. Write it like {example}.")
    return int(count)


def write_large_count(count: int) -> str | int:
    """What reads back to exactly `count`, with a suffix where that is shorter."""
    for suffix, multiple in _MULTIPLES.items():
        if count >= multiple >= 10**6 and count % (multiple // 1000) == 0:
            return f"{Decimal(count) / multiple:f}{suffix}"
    return count


def parse_rate(value: object) -> int:
    """Whole bytes a second, from 200GB/s or 1.5 TiB/s. Bits are refused."""
    example = "200GB/s"
    text = as_text(value, example)
    number, written_unit = _number_and_unit(text, example)
    if not written_unit:
        raise ValueError(
            f"{quote(text)} has no unit. Which one? Write {text}MB/s, {text}GB/s or {text}TB/s."
        )
    rate = number * _bytes_a_second(number, written_unit, text)
    if not _SLOWEST <= rate <= _LARGEST:
        raise ValueError(f"{quote(text)} is out of range. Write a rate from 1KB/s to 1000PB/s.")
    return round(rate)


def _bytes_a_second(number: Decimal, written_unit: str, text: str) -> int:
    """The size of a rate's unit. The mends restate `number`, and errors quote `text`."""
    unit = _RATE_UNIT.fullmatch(written_unit)
    if not unit:
        raise ValueError(
            f"{quote(written_unit)} in {quote(text)} is not a unit of bytes a second. "
            "Use MB/s, GB/s or TB/s, or MiB/s, GiB/s or TiB/s."
        )
    size = _BYTES_IN_ANY_CASE[unit["prefix"].upper() + "B"]
    if_bytes = f"{number:f}{unit['prefix'].capitalize()}B/s"
    if unit["base"] == "b" or unit["base"].lower().startswith("bit"):
        if_bits = f"{float(number) * size / 8e9:.12g}GB/s"
        is_lower_case = unit["base"] == "b" and unit["prefix"].islower()
        cause = "may be bits or bytes" if is_lower_case else "is in bits"
        raise ValueError(
            f"{quote(text)} {cause}. Write {if_bits} if you mean bits, or {if_bytes} for bytes."
        )
    if not unit["per"]:
        raise ValueError(f"{quote(text)} is a size, and not a rate. Write {if_bytes}.")
    return size


def _decimal_unit(size: float) -> tuple[str, int]:
    fitting = ((name, unit) for name, unit in _DECIMAL_BYTES.items() if size >= unit)
    return next(fitting, ("KB", 1000))


def write_rate(rate: int) -> str:
    """Text that reads back to exactly `rate`, in a binary unit if only that keeps it short."""
    for name, unit in _BYTES.items():
        if unit <= rate < 1024 * unit and 1000 * rate % unit == 0:
            return f"{Decimal(rate) / unit:f}{name}/s"
    name, unit = _decimal_unit(rate)
    return f"{Decimal(rate) / unit:f}{name}/s"


def parse_bytes(value: object) -> int:
    """Whole bytes, from 2PB or 1.5 TiB."""
    text = as_text(value, "2PB")
    number, unit = _number_and_unit(text, "2PB")
    size = number * _BYTES_IN_ANY_CASE.get(unit.upper(), 0)
    is_in_bits = unit.endswith("b") and not unit.islower()
    if is_in_bits or not _SLOWEST <= size <= _LARGEST:
        raise ValueError(f"{quote(text)} is not a size in bytes. Write it like 500TB or 2PiB.")
    return round(size)


def write_bytes(size: int) -> str:
    """Text that reads back to exactly `size`."""
    return write_rate(size).removesuffix("/s")


def show_bytes(size: float) -> str:
    """A size for people, to three figures."""
    rounded = to_figures(size, 3)
    name, unit = _decimal_unit(rounded)
    return f"{rounded / unit:,g} {name}"
