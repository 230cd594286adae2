"""Job records and fault traces in, failure rates out."""
