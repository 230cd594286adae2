"""The training frameworks that a scenario can name."""

import re
from typing import Any

from sim.base.errors import quote, suggest

FRAMEWORKS = ("megatron", "megatron-bridge", "torchtitan", "lightning", "huggingface", "maxtext")


_FRAMEWORK_NAMES = {
    "megatronlm": "megatron",
    "megatronbridge": "megatron-bridge",
    "pytorchlightning": "lightning",
    "transformers": "huggingface",
    "hf": "huggingface",
}


def parse_framework(value: Any) -> str:
    """One of `FRAMEWORKS`, from that or from the name that its makers use."""
    name = re.sub(r"[\s_-]", "", str(value).lower())
    name = _FRAMEWORK_NAMES.get(name, name)
    if name not in FRAMEWORKS:
        problem = f"{quote(value)} is not a framework whose settings are known."
        raise ValueError(f"{problem} {suggest(name, FRAMEWORKS)}")
    return name
