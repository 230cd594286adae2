"""Tell a table of jobs from a table of faults, which may share many column names."""

from sim.base.errors import quote
from sim.base.messages import Message, argument
from sim.fleet.formats import job_table, trace_table
from sim.fleet.options import Options, column_choice
from sim.reading.cells import BLANK, YES
from sim.reading.header import Header, bare_name, split_rows
from sim.reading.source import Source

SAMPLE_LINES = 1000
GPU_INDICES = frozenset("01234567")


def is_trace(source: Source, jobs: Header, faults: Header, options: Options) -> bool:
    """Whether the table is a trace, given its header read as that of `jobs` and of `faults`.

    The roles that the user names settle it. Raises InputError if it could be either.
    """
    if options.columns:
        return _names_a_trace(source, options)
    if options.for_replay and "gpus" not in jobs.roles:
        return True  # if it lacks a column, it is refused as a trace
    if not {"time", "node"} <= faults.roles.keys():
        trace_roles = faults.roles.keys() - {"event"}
        return "gpus" not in jobs.roles and len(trace_roles) > len(jobs.roles)
    if "gpus" in jobs.roles:
        return _gpu_is_an_index(source, jobs, faults, options)
    return job_table.missing_role(jobs) is not None


def _names_a_trace(source: Source, options: Options) -> bool:
    trace_roles = [role for role in options.columns if role in trace_table.COLUMNS]
    job_roles = [role for role in options.columns if role in job_table.COLUMNS]
    if trace_roles and job_roles:
        cause = f"{trace_roles[0]} is a role in a trace, and {job_roles[0]} in a job table."
        raise source.error(Message(cause, " Give ", argument("--column"), " the roles of one."))
    return bool(trace_roles)


def _gpu_is_an_index(source: Source, jobs: Header, faults: Header, options: Options) -> bool:
    """Beside a time and a node, a column named gpu may say which GPU, and not how many."""
    name = jobs.names[jobs.roles["gpus"]]
    if bare_name(name) != "gpu":
        return False
    values = _sample(source, jobs, "gpus")
    if any(value.isdecimal() for value in values - GPU_INDICES):
        return False
    if job_table.missing_role(jobs) or _sample(source, jobs, "failed", "state") <= YES:
        return True
    node = faults.names[faults.roles["node"]]
    for_jobs, for_a_trace = column_choice("gpus", name), column_choice("node", node)
    mend = options.mend(
        Message("Give ", for_jobs, " for a job table, or ", for_a_trace, " for a trace."),
        "If this is a trace, remove that column.",
    )
    cause = f"{quote(name)} may be a job's count of GPUs, or the index of a GPU that failed. "
    raise source.error(Message(cause, mend), jobs.line)


def _sample(source: Source, header: Header, *roles: str) -> set[str]:
    """The early values, in capitals, of the first of `roles` that the table has."""
    index = next(header.roles[role] for role in roles if role in header.roles)
    lines = source.first_lines(SAMPLE_LINES)[header.line :]
    rows = split_rows(lines, header.separator)
    values = {row[index].strip() for row in rows if len(row) > index}
    return {value.upper().removesuffix(".0") for value in values if value.lower() not in BLANK}
