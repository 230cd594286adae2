"""Training logs in, a run's real ledger out.

Each reader in `formats` turns a file into a `steps.Stream`. From there on nothing knows of any
framework: `clock` mends the times, `pieces` cuts at restarts, and `rebuild` tells runs apart, says
how each attempt ended, and books every second.

`rebuild.analysis.analyse(streams, run, name, timezone=, since=, until=)` gives an `Analysis`.
`timezone` is the `tzinfo` of stamps that state none. `since` and `until` are datetimes, on the
log's own clock if they are naive; steps outside them are left out of every figure.

    attempts      a `Rebuilt` for each attempt that trained
    total_steps   the job's, where the log states them
    books         `seconds` by each of `ledger.MEASURED_PARTS`, with `slowdown`
    date_of(t)    a time of a mark or an attempt as a datetime, which is naive if no zone is known

On each attempt, what the log cannot show is None:

    ended_by      see `EndedBy`; `is_fault` is true of "fault" and "unknown"
    cause         of a fault; see `steps.Cause`
    host, rank    only where the log blames them
    evidence      the `file`, the `line` and the `words` that matched
    ended_at      the date of the line that tells of its end, or else of its last step
    failed_starts a `Mark` for each launch after it that died before a step
    detect_s      from its last known step until the job was seen to be down
    recover_s     the rest of the downtime, or all of it with no `detect_s`
    lost_steps    its steps that were thrown away, which took `lost_s`
"""
