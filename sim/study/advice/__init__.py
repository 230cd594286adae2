"""The parts of a plan, one question each."""
