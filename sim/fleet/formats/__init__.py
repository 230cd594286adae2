"""From a fleet's files to job records or a trace of faults."""
