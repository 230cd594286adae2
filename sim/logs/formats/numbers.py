"""Whether a value from a structured log can be what its field says."""

from typing import TypeGuard

LAST_STEP = 10**15
LONGEST_S = 10**10  # three centuries


def is_step(value: object) -> TypeGuard[float]:
    """Whether it is a whole number from 0 up. JSON may write one as 200.0."""
    return isinstance(value, int | float) and 0 <= value <= LAST_STEP and value % 1 == 0


def is_seconds(value: object) -> TypeGuard[float]:
    """Whether it is a length of time, or a time since 1970."""
    return isinstance(value, int | float) and 0 <= value <= LONGEST_S
