"""The files in the folders that a user names."""

import os
import re
from collections.abc import Iterable, Iterator

from sim.base.errors import InputError
from sim.reading.source import PathLike, name_of

DEEPEST = 12  # folders below one that is named
MOST_ENTRIES = 200_000  # in those folders, of any kind


def identity(path: PathLike) -> object:
    """What all the names and links of one file share."""
    if path == "-" or not os.path.exists(path):
        return path
    status = os.stat(path)
    return status.st_dev, status.st_ino


def common(paths: Iterable[PathLike]) -> str:
    """The deepest folder that holds all these files and folders. Pipes are in none."""
    whole = [os.path.abspath(path) for path in paths if path != "-"]
    folders = [path for path in whole if os.path.isdir(path)]
    folders += [os.path.dirname(path) for path in whole if os.path.isfile(path)]
    return os.path.commonpath(folders or [os.sep])


def name_from(folder: str, path: PathLike) -> str:
    """What a report calls a file in `folder`. The folders above that are the user's own affair."""
    if path == "-" or not os.path.isfile(path):
        return name_of(os.path.basename(path))
    return os.path.relpath(path, folder)


def within(folder: str, passed_over: re.Pattern[str]) -> Iterator[str]:
    """The regular files in `folder` and below, but for names that match `passed_over`.

    Hidden folders and links to folders are not followed.
    """
    entries = 0
    for parent, folders, names in os.walk(folder):
        entries += len(folders) + len(names)
        if entries > MOST_ENTRIES:
            raise InputError(f"has over {MOST_ENTRIES:,} files. Name the logs in it.", folder)
        is_deepest = parent.removeprefix(folder.rstrip(os.sep)).count(os.sep) >= DEEPEST
        folders[:] = [] if is_deepest else sorted(name for name in folders if name[0] != ".")
        paths = (os.path.join(parent, name) for name in names if not passed_over.search(name))
        yield from filter(os.path.isfile, sorted(paths, key=_by_number))


def _by_number(path: str) -> str:
    """Sorts slurm-99.out before slurm-100.out, as logs with no clock go by their order."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)
