"""What the user said of the files, and how a message asks for more."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from sim.base.messages import Message, either


@dataclass(frozen=True)
class Options:
    """What the user said of the files."""

    gpus_per_node: int | None = None
    failure_states: Collection[str] | None = None
    fields: list[str] | None = None  # the columns of an export that has no header
    columns: Mapping[str, str] = field(default_factory=dict)  # a table's column names, by role
    unit_s: float | None = None  # of times that are bare numbers
    for_replay: bool = False  # a scenario's trace, for which the user can give no option

    def mend(self, by_option: str, in_the_file: str) -> str:
        """The advice that the user can follow."""
        return in_the_file if self.for_replay else by_option


def column_choice(role: str, name: str) -> Message:
    """How to give the column called `name` a role."""
    return either(f"--column {role}={name}", f"columns={json.dumps({role: name})}")


def any_columns(*roles: str) -> Message:
    """How to give these roles to columns whose names only the user knows."""
    flags = " ".join(f"--column {role}=NAME" for role in roles)
    entries = ", ".join(f'"{role}": NAME' for role in roles)
    return either(flags, f"columns={{{entries}}}")


def states_choice(*states: str) -> Message:
    """How to count these states as failures."""
    listed = ",".join(states)
    return either(f"--failure-states {listed}", f'failure_states="{listed}"')
