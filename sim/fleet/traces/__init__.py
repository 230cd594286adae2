"""What a trace of faults says of failures, exposure and repairs."""
