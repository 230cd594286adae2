"""A report names a trace without the user's folders, and finds it again by its content."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sim.scenario.schema.scenario import Scenario

DIGEST_KEY = "trace_sha256"  # beside the scenario in a result.json
DEEPEST = 3  # folders below the working one, in which a trace is looked for


def to_share(scenario: Scenario) -> dict[str, Any]:
    """As `to_dict`, but a trace has its path within the scenario's folder, or else its name."""
    written = scenario.to_dict()
    if trace := written["failures"].get("trace"):
        path = Path(trace["file"])
        folders = [layer.folder for layer in scenario.history.layers if layer.file]
        is_within = folders and path.is_relative_to(folders[-1])
        trace["file"] = str(path.relative_to(folders[-1])) if is_within else path.name
    return written


def digest(path: Path) -> str | None:
    """The SHA-256 of a file, or None if there is none that can be read."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def locate(result: dict[str, Any], folder: Path) -> None:
    """Give the trace in a result from `folder` its whole path, if the very same file is near."""
    match result:
        case {"scenario": {"failures": {"trace": {"file": str(name)} as trace}}}:
            if wanted := result.get(DIGEST_KEY):
                same = (path for path in _places(name, folder) if digest(path) == wanted)
                trace["file"] = str(next(same, name))


def _places(name: str, folder: Path) -> Iterator[Path]:
    """Beside and above the result, and then in and below the working folder."""
    for each in (folder, *folder.parents, Path.cwd()):
        yield each / name
    for depth in range(1, DEEPEST + 1):
        for each in Path.cwd().glob("*/" * depth):
            yield each / name
