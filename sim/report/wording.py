"""Help for a reader who never ran a command: the terms of a report."""

import re
from typing import NamedTuple


class Term(NamedTuple):
    """A word of the trade, and the pattern that finds it in a report."""

    name: str
    pattern: str
    meaning: str


TERMS = (
    Term(
        "Goodput",
        "goodput",
        "The share of the time on the clock that goes to training which is kept.",
    ),
    Term(
        "Point",
        "points?",
        "One percent of the time on the clock. From 80% goodput to 82% is 2 points.",
    ),
    Term(
        "Checkpoint",
        "checkpoints?",
        "A saved copy of the training. A fault loses the work done since the last one.",
    ),
    Term("Stall", "stalls?", "The time that training stops for, to take a checkpoint."),
    Term("Attribution", "attribution", "Finding which machine, or node, caused a fault."),
    Term(
        "MTBF",
        "MTBF",
        "Mean time between failures. A job on twice the GPUs has half the MTBF.",
    ),
    Term("p50, p90, p99", "p(50|90|99)", "Half, 9 in 10, and 99 in 100 are at most this."),
    Term(
        "Young",
        "Young",
        "The usual rule of thumb for how often to checkpoint, and for the goodput (1974).",
    ),
    Term(
        "Daly",
        "Daly",
        "A finer formula than Young's, which allows for faults during a restart (2006).",
    ),
    Term(
        "Exact",
        "exact",
        "The simulated model solved by formula, where it can be. It is exact for the model, "
        "and only as good as the inputs.",
    ),
)


def terms_in(html: str) -> list[Term]:
    """The terms that the text of `html` uses."""
    text = re.sub(r"<[^>]*>", " ", html)
    return [term for term in TERMS if re.search(rf"\b{term.pattern}\b", text, re.IGNORECASE)]


def unbroken(text: str) -> str:
    """`text`, such that no line ends between a time's number and its unit."""
    return re.sub(r"(?<=\d) (?=(s|min|h|d|y)\b)", "\N{NO-BREAK SPACE}", text)
