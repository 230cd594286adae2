"""The files and folders that a user names, as streams. A file's content tells its format."""

import codecs
import gzip
import io
import math
import os
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sim.base.errors import InputError
from sim.logs.formats import goodput_events, step_table, tensorboard, text, trainer_state
from sim.logs.steps import Stream
from sim.reading.source import (
    MAX_BYTES,
    MAX_RATIO,
    MOST_NUL_RUNS,
    RATIO_FROM,
    PathLike,
    Source,
    packs_too_well,
)

Progress = Callable[[str, float, float], None]

DEEPEST = 12  # folders below one that is named
MOST_ENTRIES = 200_000  # in those folders, of any kind
MOST_LOGS = 20_000
OPENING = 4096  # bytes, which tell a binary file
LEFT_OUT_SHOWN = 3
_GZIP_SIGNATURE = b"\x1f\x8b"
# Code and settings quote the lines of logs, and the shards of a checkpoint are too many to open.
_NO_LOG = re.compile(
    r"^\.|\.(py|sh|sbatch|ipynb|md|html|ya?ml|toml|pt|pth|ckpt|distcp|safetensors|bin|npy)$"
)


class Found(NamedTuple):
    """What was read."""

    name: str  # of all the paths, short enough for an error
    paths: list[str]  # every file that was named or may be a log, which nothing may overwrite
    streams: list[Stream]  # a text file gives one even if it has no step
    warnings: list[str]


class _File(NamedTuple):
    path: str
    is_named: bool  # and not just found in a folder
    size: int  # 0 for a pipe
    holds_events: bool  # TensorBoard's


class _Reader:
    """Reads one file after another, and reports its progress through their bytes."""

    def __init__(self, pattern: str | None, total_bytes: int, progress: Progress | None) -> None:
        self.pattern = None if pattern is None else text.compile_pattern(pattern)
        self.warnings: list[str] = []
        self._progress = progress
        self._total_bytes = total_bytes
        self._bytes_read = 0

    def on_read(self, count: int) -> None:
        self._bytes_read += count
        if self._bytes_read > self._total_bytes:
            self._total_bytes = 0  # one of the files is a pipe, of unknown size
        if self._progress:
            self._progress("Reading", self._bytes_read, self._total_bytes)

    def read(self, file: _File) -> list[Stream]:
        if file.holds_events:
            with _unpacked(file.path) as binary:
                _check_size(binary, file)
                stream = tensorboard.read(binary, file.path, self.warnings)
            self.on_read(file.size)
            return [stream]
        source = Source(file.path, self.on_read, lenient=True)
        streams = self._of_text(source)
        self.warnings += source.warnings
        return streams

    def _of_text(self, source: Source) -> list[Stream]:
        if source.archive:
            raise _is_binary(source.name)
        if self.pattern:
            return [text.read(source, self.pattern)]
        if trainer_state.is_state(source):
            return [trainer_state.read(source)]
        if goodput_events.is_events(source):
            return goodput_events.read(source)
        if header := step_table.header_of(source):
            return step_table.read(source, header)
        return [text.read(source, None)]


def read(paths: Sequence[PathLike], pattern: str | None, progress: Progress | None) -> Found:
    """Read every file in `paths`. Raises InputError for one that is named and cannot be read.

    In a folder, what is no log is passed over, and a log that cannot be read gets a warning.
    """
    names = [os.fspath(path) for path in paths]
    if not names:
        raise InputError("give a file, a folder, or - for standard input.", "measure")
    name = "standard input" if names[0] == "-" else names[0]
    if len(names) > 1:
        name += f" and {len(names) - 1:,} more"
    files = _files(names, name)
    reader = _Reader(pattern, sum(file.size for file in files), progress)

    kept: list[Stream] = []
    others: list[Stream] = []
    errors: list[InputError] = []
    protected = [path for path in names if not os.path.isdir(path)]
    for file in files:
        try:
            streams = reader.read(file)
        except InputError as error:
            if file.is_named:
                raise
            errors.append(error)
        else:
            if not (file.is_named or any(map(_tells_something, streams))):
                others += streams
                continue
            kept += streams
        protected.append(file.path)

    if not any(stream.steps for stream in kept):
        if errors:
            raise errors[0]
        kept += others  # one of their lines goes into the message
    warnings = [*dict.fromkeys(reader.warnings), *_left_out(errors)]
    return Found(
        name, list(dict.fromkeys(protected)), trainer_state.without_repeats(kept), warnings
    )


def _tells_something(stream: Stream) -> bool:
    return bool(stream.steps) or any(math.isfinite(mark.time) for mark in stream.marks)


def _left_out(errors: Sequence[InputError]) -> Iterator[str]:
    for error in errors[:LEFT_OUT_SHOWN]:
        yield f"left out {error}"
    if len(errors) > LEFT_OUT_SHOWN:
        yield f"left out {len(errors) - LEFT_OUT_SHOWN:,} more files that cannot be read."


def _files(names: Sequence[str], all_names: str) -> list[_File]:
    """Each file that may be a log, once, under whatever names and links it was given."""
    named = {name for name in names if name == "-" or not os.path.isdir(name)}
    paths = [name for name in names if name in named]
    for folder in dict.fromkeys(name for name in names if name not in named):
        paths += _within(folder)

    files: dict[object, _File] = {}
    for path in paths:
        identity = _identity(path)
        if identity not in files and (file := _looked_at(path, path in named)):
            files[identity] = file
        if len(files) > MOST_LOGS:
            raise InputError(f"has over {MOST_LOGS:,} files. Give one run's logs.", all_names)
    if not files:
        raise InputError("is empty, or has no log in it. Give the job's output.", all_names)
    return list(files.values())


def _identity(path: str) -> object:
    if path == "-" or not os.path.exists(path):
        return path
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _within(folder: str) -> Iterator[str]:
    """The regular files in `folder` and below. Links to folders are not followed."""
    entries = 0
    for parent, folders, names in os.walk(folder):
        entries += len(folders) + len(names)
        if entries > MOST_ENTRIES:
            raise InputError(f"has over {MOST_ENTRIES:,} files. Name the logs in it.", folder)
        is_deepest = parent.removeprefix(folder.rstrip(os.sep)).count(os.sep) >= DEEPEST
        folders[:] = [] if is_deepest else sorted(name for name in folders if name[0] != ".")
        paths = (os.path.join(parent, name) for name in names if not _NO_LOG.search(name))
        yield from filter(os.path.isfile, sorted(paths, key=_by_number))


def _by_number(path: str) -> str:
    """Sorts slurm-99.out before slurm-100.out, as logs with no clock go by their order."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)


def _looked_at(path: str, is_named: bool) -> _File | None:
    """The file, unless its first bytes show that it is no log. A pipe can only be read once."""
    if path == "-" or not os.path.isfile(path):
        return _File(path, is_named, 0, holds_events=False)
    size = os.path.getsize(path)
    try:
        with _unpacked(path) as binary:
            opening = binary.read(OPENING)
    except InputError:
        return _File(path, is_named, size, holds_events=False)  # reading it will say why
    holds_events = tensorboard.is_event_file(opening)
    is_empty = len(opening) < OPENING and not opening.strip()
    if holds_events or not (is_empty or _is_not_text(opening, is_named)):
        return _File(path, is_named, size, holds_events)
    if is_named and not is_empty and "tfevents" not in os.path.basename(path):
        raise _is_binary(path)
    return None  # among slurm-*.out, that of a job which never began is empty


def _is_not_text(opening: bytes, is_named: bool) -> bool:
    """A log may have a few runs of NULs. In a folder, a file of mostly those is a tensor."""
    if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    if not is_named and 2 * opening.count(0) > len(opening):
        return True
    return len(re.findall(b"\0+", opening)) > MOST_NUL_RUNS


def _is_binary(name: str) -> InputError:
    mend = "Unpack an archive, and save a workbook as CSV; .gz needs neither."
    return InputError(f"is neither text nor a TensorBoard event file. {mend}", name)


@contextmanager
def _unpacked(path: str) -> Iterator[io.BufferedIOBase]:
    """A regular file, unpacked if it is gzipped."""
    try:
        with open(path, "rb") as file:
            is_packed = file.peek(2).startswith(_GZIP_SIGNATURE)
            yield gzip.GzipFile(fileobj=file) if is_packed else file
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError("is a damaged or cut-off gzip file. Copy it again.", path) from None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}). Check the path.", path) from None


def _check_size(binary: io.BufferedIOBase, file: _File) -> None:
    size = file.size
    if isinstance(binary, gzip.GzipFile):
        size = binary.seek(min(MAX_BYTES, MAX_RATIO * file.size) + RATIO_FROM + 1)
    if size > MAX_BYTES or packs_too_well(size, file.size):
        limit = f"{MAX_BYTES // 10**9} GB, or {MAX_RATIO} times its packed size"
        raise InputError(f"has over {limit}. Export one scalar as a CSV.", file.path)
