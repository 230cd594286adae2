"""Tell what kind of file this is, and read it."""

from sim.fleet import trace
from sim.fleet.source import Source
from sim.fleet.table import find_header


def read_trace(path: str) -> trace.Trace:
    source = Source(path)
    return trace.read_csv(source, find_header(source, trace.COLUMNS))
