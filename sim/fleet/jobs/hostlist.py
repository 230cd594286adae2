"""Slurm's host lists, like gpu[01-04,07],big1, in a form in which two are quick to intersect."""

import math
import re
from collections.abc import Iterator
from itertools import product

# A name is its text before its last number, its text after that, and the number. Names that differ
# only within a block of numbers share a key, (before, after, block), and have a bit each.
Hosts = dict[tuple[str, str, int], int]
_Run = tuple[str, str, int, int]  # the text before and after, and the first and last number

BLOCK = 1000
MAX_PARTS = 10_000  # keys of one list, and names that one item may expand to
_ITEM = re.compile(r"(?:[^,\[\s]++|\[[^\[\]]*+\])++")
_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
_LAST_RANGE = re.compile(r"(.*?)(\d{0,9})\[([^\[\]]*)\]([^\d\[]*)")
_LAST_NUMBER = re.compile(r"(.*?)(\d{0,18})(\D*)")
_SPAN = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?")


def hosts(nodelist: str) -> Hosts:
    """The hosts in a list. There are none if it is cut off, or is a note like `None assigned`."""
    found: Hosts = {}
    if nodelist.endswith("+") or nodelist.startswith(("None", "(")):
        return found
    for item in _ITEM.findall(nodelist):
        for run in _runs(item):
            _add(found, run)
    return found


def overlap(some: Hosts, others: Hosts) -> bool:
    """Whether any host is in both."""
    return any(bits & others.get(key, 0) for key, bits in some.items())


def include(into: Hosts, more: Hosts) -> None:
    """Add the hosts of `more` to `into`."""
    for key, bits in more.items():
        into[key] = into.get(key, 0) | bits


def _runs(item: str) -> Iterator[_Run]:
    """The runs of consecutive names in an item. A range that ends the name is never expanded."""
    ranged = _LAST_RANGE.fullmatch(item)
    if ranged:
        before, leading_digits, spans, after = ranged.groups()
        for stem in _expand(before):
            for first, last in _spans(spans):
                yield stem, after, int(leading_digits + first), int(leading_digits + last)
        return
    for name in _expand(item):
        plain = _LAST_NUMBER.fullmatch(name[:255])
        if plain:
            before, digits, after = plain.groups()
            number = int(digits or 0)
            yield before, after, number, number


def _add(found: Hosts, run: _Run) -> None:
    before, after, first, last = run
    blocks = range(first // BLOCK, last // BLOCK + 1)
    room = max(MAX_PARTS - len(found), 0)
    for block in blocks[:room]:
        lowest_bit = max(first - block * BLOCK, 0)
        highest_bit = min(last - block * BLOCK, BLOCK - 1)
        bits = max((2 << highest_bit) - (1 << lowest_bit), 0)
        key = (before, after, block)
        found[key] = found.get(key, 0) | bits


def _spans(text: str) -> list[tuple[str, str]]:
    """The first and last number of each span in `01-04,07`, as they are written."""
    return [(first, last or first) for first, last in _SPAN.findall(text)]


def _expand(text: str) -> list[str]:
    """Every name that `text` stands for, or none if they are too many."""
    if "[" not in text:
        return [text]
    choices: list[list[str]] = []
    for index, part in enumerate(_BRACKETS.split(text)):
        is_in_brackets = index % 2 == 1
        if not is_in_brackets:
            choices.append([part])
            continue
        spans = [(range(int(first), int(last) + 1), len(first)) for first, last in _spans(part)]
        count = sum(len(numbers) for numbers, _ in spans)
        if count * math.prod(map(len, choices)) > MAX_PARTS:
            return []
        choices.append([str(number).zfill(width) for numbers, width in spans for number in numbers])
    return ["".join(parts) for parts in product(*choices)]
