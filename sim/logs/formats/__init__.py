"""From a log's files to a stream of times and steps."""
