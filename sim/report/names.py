"""The scenario's keys in words, for charts, tables and forms."""

from sim.report.formatting import short
from sim.scenario.schema.keys import CLASSES, key_at


def in_words(dotted: str) -> str:
    """A key's label, like "Checkpoint stall". What is no key comes back as it is.

    A class of fault goes by the name that the user gave it.
    """
    path = tuple(dotted.split("."))
    if path[:-1] == CLASSES:
        return f"Faults of class {short(path[-1])}"
    key = key_at(path) or key_at(dotted.removesuffix("_s"))  # a time, as Python may give it
    if not key:
        return dotted
    section = short(path[-2]) if path[:-2] == CLASSES else in_words(".".join(path[:-1]))
    return key.label.text.format(section)
