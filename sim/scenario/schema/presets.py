"""Failure rates to start from. Each is one fleet's or a round guess: measure your own."""

from typing import NamedTuple

from sim.base.errors import quote, suggest


class Preset(NamedTuple):
    """The mean time between failures of one GPU, and where the figure comes from."""

    gpu_mtbf: str
    source: str


PRESETS = {
    "pessimistic": Preset("26280h", "3 years, an assumption"),
    "meta": Preset("29538h", "6.50 per 1,000 node-days, arXiv 2410.21680 (second hand)"),
    "llama3": Preset("50800h", "419 in 54 days, arXiv 2407.21783"),
    "optimistic": Preset("87600h", "10 years, an assumption"),
    "coreweave": Preset("3748.25d", "the vendor's 2025 report (second hand)"),
}


def preset_named(given: object) -> str | None:
    """The name of the preset that `given` names, if it names one."""
    name = str(given).strip().lower()
    return name if name in PRESETS else None


def preset_or_time(given: object) -> object:
    """The time of the preset that `given` names, or else `given`, unless it is another word."""
    name = str(given).strip().lower()
    if name in PRESETS:
        return PRESETS[name].gpu_mtbf
    is_a_word = isinstance(given, str) and name[:3].isalpha()  # PT10M starts with two letters
    if is_a_word:
        raise ValueError(f"{quote(given)} is no time and no preset. {suggest(name, PRESETS)}")
    return given
