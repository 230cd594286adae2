"""Users' files in and our files out: bounded reads, and writes that are whole or absent."""

import fcntl
import math
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import charset_normalizer

from sim.base.errors import InputError

Content = str | bytes | Iterable[str]
BYTE_ORDER_MARK = "\ufeff"
OPENING = 64  # bytes
# Excel writes Windows-1252, and PowerShell UTF-16. Latin-1 fits any bytes.
NARROW_ENCODINGS = ["utf_8", "cp1252", "latin_1"]
WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_STAGING = ".writing-"
_RANDOM_ENDING = "[a-z0-9_]" * 8  # as tempfile makes them
_LOCK = ".lock"  # in a staging folder, and held for as long as its command lives


def encoding_of(data: bytes) -> str:
    """The likeliest encoding that can decode all of `data`.

    A wide one gives any digit or space a NUL. Narrow ones are not ranked by how their text looks:
    an export in UTF-8 with a delimiter like ☃ looks better as Windows-1252.
    """
    is_wide = b"\0" in data[:OPENING]
    best = charset_normalizer.from_bytes(
        data,
        cp_isolation=WIDE_ENCODINGS if is_wide else NARROW_ENCODINGS,
        threshold=math.inf,
        steps=1,
        chunk_size=OPENING if is_wide else 1,
        preemptive_behaviour=False,
    ).best()
    return best.encoding if best else "utf_8"


def read_text(path: Path, limit_mb: int) -> str:
    """The text of a small file. Raises InputError if it is unreadable or over `limit_mb`."""
    limit = limit_mb * 10**6
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}). Check the path.", str(path)) from None
    if len(data) > limit:
        problem = f"is over {limit_mb} MB, far more than a scenario needs. Check the path."
        raise InputError(problem, str(path))
    return data.decode(encoding_of(data), errors="replace").removeprefix(BYTE_ORDER_MARK)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block has ended."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    previous = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
    if caught:
        raise KeyboardInterrupt


def path_of(name: str | os.PathLike[str]) -> Path:
    """The file behind an input's name, which may be `-`."""
    return Path("/dev/stdin" if name == "-" else name)


def write_files(
    folder: Path,
    files: Mapping[str, Content],
    *,
    earlier: Collection[str] | None = None,
    inputs: Iterable[Path] = (),
) -> None:
    """Put `files` in `folder`, all or none, and in their order. Other files stay.

    With `earlier`, the files of an earlier report, those go and no others may be replaced.
    Raises InputError if the folder cannot be written to, or if such a file or an input would be
    lost.
    """
    targets = [folder / name for name in files]
    to_remove = [folder / name for name in earlier or () if name not in files]
    protected = [path for path in inputs if path.exists()]
    try:
        for target in targets + to_remove:
            _check_replaceable(target, protected)
        if earlier is not None:
            _check_are_free(folder / name for name in files if name not in earlier)
        with _staging_folder(folder) as staging:
            for name, content in files.items():
                _write(staging / name, content)
            with uninterrupted():
                for path in to_remove:
                    path.unlink(missing_ok=True)
                for name in files:
                    os.replace(staging / name, folder / name)
    except OSError as error:
        problem = f"cannot be written to ({error.strerror}). Choose another place."
        raise InputError(problem, str(folder)) from None


def _check_replaceable(target: Path, protected: list[Path]) -> None:
    mend = "Choose another place to write to."
    if target.is_dir():
        raise InputError(f"is a folder, where a file must go. {mend}", str(target))
    if target.exists() and any(target.samefile(path) for path in protected):
        raise InputError(f"is an input, and would be overwritten. {mend}", str(target))


def _check_are_free(targets: Iterable[Path]) -> None:
    for target in filter(os.path.lexists, targets):
        problem = "is not from an earlier report, and would be overwritten."
        raise InputError(f"{problem} Move it, or choose another folder.", str(target))


@contextmanager
def _staging_folder(folder: Path) -> Iterator[Path]:
    """A temporary folder inside `folder`, so that a move out of it is atomic.

    It takes its name only once it is locked, so no other command can take it for abandoned.
    """
    folder.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(folder)
    staging = Path(tempfile.mkdtemp(prefix=".", dir=folder))
    try:
        with (staging / _LOCK).open("w") as lock:
            with suppress(OSError):  # Lustre may have no locks, and then nothing is cleared.
                fcntl.flock(lock, fcntl.LOCK_EX)
            staging = staging.rename(folder / (_STAGING + staging.name.removeprefix(".")))
            yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _clear_abandoned(folder: Path) -> None:
    """Remove the staging folders of killed commands, whose locks ended with them."""
    for staging in folder.glob(_STAGING + _RANDOM_ENDING):
        if staging.is_symlink():
            continue
        with suppress(OSError):
            with (staging / _LOCK).open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(staging)


def _write(path: Path, content: Content) -> None:
    if isinstance(content, bytes):
        path.write_bytes(content)
        return
    if isinstance(content, str):
        content = [content]
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(content)
