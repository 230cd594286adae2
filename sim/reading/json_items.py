"""The items of a large JSON list, one at a time.

A month of `sacct --json` is gigabytes, too much to parse whole.
"""

import re
from collections.abc import Iterator
from typing import Any

import ijson
import numpy as np

from sim.base.errors import InputError
from sim.reading.source import Source

Item = tuple[int, Any]  # the line on which a value ends, and the value
MAX_ITEM = 64 * 10**6  # bytes; a job with 10,000 steps takes about 30 million
MAX_DEPTH = 5000  # ijson's memory grows with its square
MAX_DIGITS = 2000  # ijson crashes on an integer of over 4,300, which two chunks may share
_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_JOBS = re.compile(r'"jobs"\s*:\s*\[')
_LEVELS = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


def items(source: Source) -> Iterator[Item]:
    """Each item of the top-level list, or of an object's `jobs`. Any other object is one item.

    Several documents of one kind may follow each other. A number with a fraction is a Decimal, as
    ijson's floats come with a limit on integers that Slurm's "no value" passes. Raises InputError
    where the JSON is not valid, after the items before that place.
    """
    found = ijson.sendable_list()
    parser = ijson.items_coro(found, _prefix(source.head), multiple_values=True)
    first_line = line = 1
    size = depth = 0  # since the last item, to within a chunk
    try:
        for data in map(str.encode, filter(None, source.chunks())):
            depths = depth + _LEVELS[np.frombuffer(data, np.uint8)].cumsum()
            size, depth = size + len(data), depths[-1]
            _check_limits(source, data, size, depths.max(), line)
            for line, text in enumerate(data.splitlines(keepends=True), first_line):
                parser.send(text)
                if found:
                    yield from ((line, item) for item in found)
                    found.clear()
                    size = depth = 0
            first_line += data.count(b"\n")
        parser.close()
    except InputError:
        raise
    except (ijson.JSONError, ValueError, ArithmeticError):
        yield from ((line, item) for item in found)
        raise source.error("is not valid JSON, or is cut off. Export it again.", line) from None


def _prefix(head: str) -> str:
    if head.lstrip().startswith("["):
        return "item"
    return "jobs.item" if _JOBS.search(head) else ""


def _check_limits(source: Source, data: bytes, size: int, depth: int, line: int) -> None:
    if size > MAX_ITEM:
        problem = f"has over {MAX_ITEM // 10**6} MB with no whole job or event. Export it again."
        raise source.error(problem, line)
    if b"0" * MAX_DIGITS in data.translate(_AS_ZEROS):
        raise source.error("has a number with thousands of digits. Export it again.", line)
    if depth > MAX_DEPTH:
        raise source.error("nests thousands of levels deep, as no export does. Check it.", line)
