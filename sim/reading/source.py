"""A data file as a stream of text: plain, gzipped or standard input, within limits."""

import codecs
import copy
import gzip
import io
import os
import re
import sys
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from typing import IO, Any

from sim.base.errors import InputError, quote
from sim.base.files import BYTE_ORDER_MARK, encoding_of

PathLike = str | os.PathLike[str]
OnRead = Callable[[int], None]  # is told the number of bytes in each read

CHUNK = 2**20
MAX_LINE = 10**6  # characters; a node list of a whole large cluster is some 100,000
MAX_LINES = 20 * 10**6
MAX_FILLER = 1_100_000  # blank lines and comments, beyond one for each other line
MAX_WORKBOOK = 500 * 10**6  # bytes, unpacked
MAX_BYTES = 16 * 10**9  # `sacct --json` takes about 7 kB a job
MAX_RATIO = 400  # real exports pack by 10 to 100 times, and a gzip bomb by 1,000
RATIO_FROM = 32 * 10**6  # bytes; a smaller file may pack by any ratio
READ_AHEAD = 64  # chunks, so that a huge file is refused before any time goes into its rows
MOST_NUL_RUNS = 4  # in the opening of a log; any more, and it is a binary file
LINES_SHOWN = 3
LONGEST_SAMPLE = 20_000  # characters of a line that are looked at to tell the format

_GZIP_SIGNATURE = b"\x1f\x8b"
_ZIP_SIGNATURE = b"PK\3\4"
_PDF_SIGNATURE = b"%PDF"
_FILLER = re.compile(r"\n(?:#.*|[^\w\n]*+)(?=\n)")  # four times as quick to search for as with ^
NOT_TEXT = "is not text or a whole .xlsx workbook. Save it as CSV, or unpack it; .gz needs neither."


class Source:
    """One pass over the file at `path`, or over standard input if that is `-`.

    `head` is its first megabyte or so, for telling the format. A zip archive has no text, and its
    bytes are in `archive`. A file that is unreadable, empty, not text or past a limit raises
    InputError, here or as it is read.

    A `lenient` source is for logs, whose writers die in mid-line. It is UTF-8 unless it begins
    with UTF-16's mark, may hold runs of NULs, and ends with a warning where its gzip is cut. Its
    `chunks` are limited by MAX_BYTES and MAX_RATIO alone.
    """

    def __init__(
        self, path: PathLike, on_read: OnRead = lambda _: None, *, lenient: bool = False
    ) -> None:
        self.name = "standard input" if path == "-" else os.fspath(path)
        self.warnings: list[str] = []
        self.archive = b""
        self.head = ""
        self.modified_at = time.time()  # which stands for standard input
        self._lenient = lenient
        self._max_lines = MAX_LINES
        self._holds = "file"
        self._lines_ahead = 0  # in all that has been unpacked
        data = self._read(path, on_read)
        first = next(data)
        if first.startswith(_ZIP_SIGNATURE):
            self.archive = self._whole(chain([first], data))
            return
        self._rest = self._decode(first, data)
        self.head = next(self._rest).removeprefix(BYTE_ORDER_MARK)
        nul_runs = len(re.findall("\0+", self.head[:4096]))
        if first.startswith(_PDF_SIGNATURE) or nul_runs > (MOST_NUL_RUNS if lenient else 0):
            raise self.error(NOT_TEXT)
        if not self.head.strip():
            self._check_line_count(self._lines_ahead)
            raise self.error("is empty, or starts with a megabyte of blanks. Check what wrote it.")

    def part(self, title: str, head: str, rest: Iterator[str]) -> "Source":
        """A source for some text in this archive. Its warnings are the archive's."""
        part = copy.copy(self)
        part.name = f"{self.name}, sheet {quote(title)}"
        part.archive = b""
        part.head = head
        part._rest = rest
        part._lines_ahead = 0
        return part

    def error(self, problem: str, line: int | None = None, column: str | None = None) -> InputError:
        """An error that names this file, for the caller to raise."""
        return InputError(problem, self.name, line, column)

    def too_large(self, limit: str, mend: str) -> InputError:
        """The error for a file that unpacks to over `limit`, or that packs too well."""
        return self.error(f"unpacks to over {limit}, or {MAX_RATIO} times its packed size. {mend}")

    def warn(self, problem: str, lines: Sequence[int]) -> None:
        """Add a warning that names this file and the first few `lines`, if there are any."""
        if not lines:
            return
        place = ", ".join(map(str, lines[:LINES_SHOWN]))
        if len(lines) > LINES_SHOWN:
            place += f" and {len(lines) - LINES_SHOWN:,} more"
        noun = "line" if len(lines) == 1 else "lines"
        self.warnings.append(f"{self.name}, {noun} {place}: {problem}")

    def limit_lines(self, most: int, holds: str) -> None:
        """Lower the limit on lines, now that it is known what the file `holds`."""
        self._max_lines = most
        self._holds = holds

    def first_lines(self, count: int) -> list[str]:
        """The starts of the first `count` lines. This does not use up the one pass."""
        return [line[:LONGEST_SAMPLE] for line in self.head.split("\n", count)[:count]]

    def chunks(self) -> Iterator[str]:
        """The whole text in pieces, with every line ending as a newline."""
        return chain([self.head], self._rest)

    def lines(self) -> Iterator[str]:
        """Each line, without its ending."""
        unfinished = ""
        count = 0
        filler = 0
        for chunk in self.chunks():
            text = unfinished + chunk
            lines = text.split("\n")
            longest = max(lines, key=len)
            if len(longest) > MAX_LINE:
                raise self.error(
                    f"is over {MAX_LINE:,} characters long. "
                    "Check that the file is a table with a row a line.",
                    count + lines.index(longest) + 1,
                )
            unfinished = lines.pop()
            count += len(lines)
            self._check_line_count(max(count, self._lines_ahead))
            filler += len(_FILLER.findall("\n" + text))
            if filler > MAX_FILLER + (count - filler):
                raise self.error(f"has over {MAX_FILLER:,} blank lines or comments. Remove them.")
            yield from lines
        if unfinished:
            yield unfinished

    def _check_line_count(self, count: int) -> None:
        if count > self._max_lines:
            raise self.error(
                f"has over {self._max_lines:,} lines, the most for a {self._holds}. "
                "Remove any blank lines, or export a shorter period."
            )

    def _whole(self, chunks: Iterator[bytes]) -> bytes:
        whole = io.BytesIO()
        for chunk in chunks:
            whole.write(chunk)
            if whole.tell() > MAX_WORKBOOK:
                raise self.error(f"is an archive of over {MAX_WORKBOOK // 10**6} MB. Give a CSV.")
        return whole.getvalue()

    def _read(self, path: PathLike, on_read: OnRead) -> Iterator[bytes]:
        """The file's bytes in chunks, unpacked if it is gzipped."""
        try:
            with _open(path) as file:
                if path != "-":
                    self.modified_at = os.stat(path).st_mtime
                counter = _Counter(file)
                buffered = io.BufferedReader(counter)
                unpacked: io.BufferedIOBase = buffered
                if buffered.peek(2).startswith(_GZIP_SIGNATURE):
                    unpacked = gzip.GzipFile(fileobj=buffered)
                reported = 0
                for chunk, position in self._within_limits(unpacked, counter):
                    on_read(position - reported)
                    reported = position
                    yield chunk
        except (EOFError, zlib.error, gzip.BadGzipFile):
            problem = "is a damaged or cut-off gzip file. Copy or export it again."
            raise self.error(problem) from None
        except OSError as error:
            raise self.error(f"cannot be read ({error.strerror}). Check the path.") from None

    def _within_limits(
        self, file: io.BufferedIOBase, counter: "_Counter"
    ) -> Iterator[tuple[bytes, int]]:
        """At least one chunk of `file`, each with the packed bytes up to its end."""
        waiting: deque[tuple[bytes, int]] = deque()
        size = 0
        for chunk in self._chunks_of(file):
            size += len(chunk)
            if size > MAX_BYTES or packs_too_well(size, counter.count):
                raise self.too_large(f"{MAX_BYTES // 10**9} GB", "Unpack it yourself, or split it.")
            self._lines_ahead += chunk.count(b"\n") or chunk.count(b"\r")
            waiting.append((chunk, counter.count))
            if self._lenient or len(waiting) > READ_AHEAD:
                yield waiting.popleft()
        if not size:
            yield b"", counter.count
        while waiting:
            yield waiting.popleft()

    def _chunks_of(self, file: io.BufferedIOBase) -> Iterator[bytes]:
        """Whole chunks but for the last. If lenient, all that comes before a cut in a gzip."""
        chunk = bytearray()
        try:
            while piece := file.read1(CHUNK - len(chunk)):
                chunk += piece
                if len(chunk) == CHUNK:
                    yield bytes(chunk)
                    chunk.clear()
        except (EOFError, zlib.error, gzip.BadGzipFile):
            if not (self._lenient and file.tell()):
                raise
            self.warnings.append(f"{self.name}: is a cut-off or damaged gzip, read up to there.")
        if chunk:
            yield bytes(chunk)

    def _decode(self, first: bytes, chunks: Iterator[bytes]) -> Iterator[str]:
        """The chunks as text, in the encoding of the `first`."""
        if self._lenient and not first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            encoding = "utf_8"
        else:
            encoding = encoding_of(_whole_characters(first))
        characters = codecs.getincrementaldecoder(encoding)(errors="backslashreplace")
        decoder = io.IncrementalNewlineDecoder(characters, translate=True)
        for chunk in chain([first], chunks):
            yield decoder.decode(chunk)
        yield decoder.decode(b"", final=True)


class _Counter(io.RawIOBase):
    """Passes on the bytes of `file`, and counts them."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.file.read(len(buffer))
        buffer[: len(data)] = data
        self.count += len(data)
        return len(data)


def packs_too_well(size: int, packed_size: int) -> bool:
    """Whether so many bytes, from so few, can only be a decompression bomb."""
    return size > max(RATIO_FROM, MAX_RATIO * packed_size)


def _open(path: PathLike) -> AbstractContextManager[IO[bytes]]:
    if path == "-":
        return nullcontext(sys.stdin.buffer)
    return open(path, "rb")


def _whole_characters(chunk: bytes) -> bytes:
    """`chunk`, less any character that its end may have cut in two."""
    end = len(chunk)
    if end == CHUNK:
        while end > 4 and not chunk[end - 2 : end].isascii():
            end -= 4  # whole units of UTF-16 and UTF-32 too
    return chunk[:end]
