"""A trace from a table: a time and a node in each row, and perhaps a class and a repair."""

import math
from collections import Counter
from itertools import compress, repeat

from sim.base.messages import Message
from sim.fleet.formats import fault_logs
from sim.fleet.formats.job_table import OTHER_SCHEDULERS
from sim.fleet.options import Options, any_columns
from sim.fleet.traces.trace import MAX_LINES, Fault, Trace, in_order
from sim.reading import timestamps
from sim.reading.cells import single_spaced
from sim.reading.header import Aliases, Header
from sim.reading.source import Source
from sim.reading.table import read_columns

_NAMES = {
    "time": "time timestamp faulttime eventtime failedat datetime date start starttime",
    "node": "node nodename nodeid host hostname",
    "class": "class faultclass faulttype cause category",
    "repaired": "repaired repairedat end endtime",
    "event": "event eventtype eventname failed failure isfailure isfault action status state "
    "level severity type kind",
}
COLUMNS: Aliases = {role: names.split() for role, names in _NAMES.items()}


def read(source: Source, header: Header, options: Options) -> Trace:
    """The table's faults. Raises InputError for a missing column or a bad cell."""
    _check_needed_roles(source, header, options)
    source.limit_lines(MAX_LINES, "trace")
    unit_s = options.unit_s
    columns = read_columns(source, header, optional=("class", "repaired", "event"))
    time_column = columns["time"]
    nodes = columns["node"].cells
    if "repaired" in columns:
        times_s, repaired_s = timestamps.times([time_column, columns["repaired"]], unit_s)
    else:
        [times_s] = timestamps.times([time_column], unit_s)
        repaired_s = [math.nan] * len(nodes)
    kinds = columns["class"].read(single_spaced) if "class" in columns else [""] * len(nodes)
    faults = map(Fault, times_s, nodes, kinds, repaired_s, repeat(source.name), time_column.lines)
    is_fault = [True] * len(nodes)
    if "event" in columns:
        is_fault = fault_logs.are_faults(columns["event"], options)
    left_out = +Counter({"other events": is_fault.count(False)})
    dated = timestamps.holds_timestamps(time_column)
    return in_order(list(compress(faults, is_fault)), dated, left_out)


def _check_needed_roles(source: Source, header: Header, options: Options) -> None:
    for role in ("time", "node"):
        if role not in header.roles:
            mend = options.mend(
                Message("Name it with ", any_columns(role), ". ", OTHER_SCHEDULERS),
                "Write those names in the file's header.",
            )
            cause = (
                f"has no column {role}. A trace starts with a header like "
                "time,node,class,repaired; the last two are optional. "
            )
            raise source.error(Message(cause, mend), header.line)
