"""A file's bytes, unpacked and in UTF-8, and the part of them that is one piece's.

Pieces are cut at arbitrary bytes. Each end then moves on to the next *seam*: the end of a line
after which the reader remembers nothing. Neighbours find the same seam, so no puzzle is split.
"""

import bz2
import codecs
import contextlib
import functools
import gzip
import io
import lzma
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from pipeline.errors import InputError
from pipeline.inputs.locations import file_system
from pipeline.puzzles.sudoku.reading.layout import Form, Layout
from pipeline.puzzles.sudoku.reading.lines import Kind

NEWLINE = ord("\n")

_CHUNK_BYTES = 2**20
_LONGEST_LINE = 2**22
_PEEK_BYTES = 2**14
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_MARKED_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


@dataclass(frozen=True)
class File:
    name: str
    """What the `source` column calls it."""
    location: str
    size: int
    content: bytes | None = None
    """All its bytes, if they travel with the shard."""


@dataclass(frozen=True)
class Piece:
    """A range of a file: of its unpacked bytes, or of its rows if it is Parquet."""

    file: File
    layout: Layout | None
    """None for a file in a folder that holds no puzzle."""
    start: int = 0
    stop: int | None = None


@contextlib.contextmanager
def open_raw(file: File) -> Iterator[IO[bytes]]:
    try:
        if file.content is not None:
            yield io.BytesIO(file.content)
            return
        system, path = file_system(file.location)
        with system.open(path, "rb") as raw:
            yield io.BufferedReader(raw)  # Its `readline` takes a limit.
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{file.name} can't be read: {reason}") from None


def unpacked(raw: IO[bytes]) -> IO[bytes]:
    """The file's text, with a line feed at the end of each line. `raw` itself if it is that."""
    magic = _peek(raw)
    stream = next((way(raw) for mark, way in _UNPACKERS.items() if magic.startswith(mark)), raw)
    encoding = _foreign_encoding(magic if stream is raw else _peek(stream))
    return io.BufferedReader(_Recoded(stream, encoding)) if encoding else stream


def is_seekable_text(raw: IO[bytes]) -> bool:
    """Whether a worker can start to read in the middle."""
    start = _peek(raw)
    return not start.startswith(tuple(_UNPACKERS)) and not _foreign_encoding(start)


def decoded(line: bytes) -> str:
    try:
        return line.decode("utf-8-sig")
    except UnicodeDecodeError:
        return line.decode("cp1252", "replace")


def chunks(piece: Piece, layout: Layout) -> Iterator[tuple[int, bytes]]:
    """The piece as runs of whole lines, each with the number of its first line."""
    with open_raw(piece.file) as raw:
        stream = unpacked(raw)
        line, position = 1, piece.start
        if piece.start:
            line += _skip(stream, piece)
            lead_in = _to_seam(stream, layout)
            line, position = line + lead_in.count(NEWLINE), position + len(lead_in)
        while piece.stop is None or position + _CHUNK_BYTES < piece.stop:
            data = stream.read(_CHUNK_BYTES)
            if not data:
                return
            # A list is read a chunk at a time, and the other forms as one stream of lines.
            data += _to_seam(stream, layout) if layout.form is Form.LIST else _line(stream)
            yield line, data
            line, position = line + _count_lines(data), position + len(data)
        if position <= piece.stop:
            yield line, stream.read(piece.stop - position) + _to_seam(stream, layout)
        else:
            stream.seek(piece.stop)
            yield line, _to_seam(stream, layout)[position - piece.stop :]


def seams(lines: Iterable[str], layout: Layout) -> Iterator[bool]:
    """For each line, whether it ends at a seam, whatever came before the first."""
    rows = 0
    for text in lines:
        line = layout.classify(text)
        ends_block = line.kind is Kind.GAP and rows >= layout.side
        yield layout.form is Form.TABLE or ends_block or line.kind in (Kind.PUZZLE, Kind.TITLE)
        rows = rows + (len(line.cells) == layout.side) if line.kind is Kind.ROW else 0


def _to_seam(stream: IO[bytes], layout: Layout) -> bytes:
    passed = [_line(stream)]

    def whole_lines() -> Iterator[str]:
        while line := _line(stream):
            passed.append(line)
            yield decoded(line)

    any(seams(whole_lines(), layout))
    return b"".join(passed)


def _line(stream: IO[bytes]) -> bytes:
    line = stream.readline(_LONGEST_LINE)
    if len(line) == _LONGEST_LINE:
        raise OSError(f"it has a line of more than {_LONGEST_LINE // 2**20} MB")
    return line


def _count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == NEWLINE))


def _skip(stream: IO[bytes], piece: Piece) -> int:
    """Move to the piece's start. Returns how many lines end before it."""
    known = {0: 0}
    if piece.file.content is None:
        system, path = file_system(piece.file.location)
        known = _lines_before(piece.file.location, system.ukey(path))
    position = max(offset for offset in list(known) if offset <= piece.start)
    lines = known[position]
    stream.seek(position)
    while data := stream.read(min(_CHUNK_BYTES, piece.start - position)):
        position, lines = position + len(data), lines + _count_lines(data)
    known[position] = lines
    return lines


@functools.lru_cache(maxsize=64)
def _lines_before(location: str, version: str) -> dict[int, int]:
    """Line counts by offset, kept so that a worker counts through a file once, not once a piece."""
    return {0: 0}


def _peek(stream: IO[bytes]) -> bytes:
    start = stream.read(_PEEK_BYTES)
    stream.seek(0)
    return start


def _foreign_encoding(start: bytes) -> str | None:
    """The encoding, if the bytes or the line ends must be converted before they are read."""
    for mark, encoding in _MARKED_ENCODINGS.items():
        if start.startswith(mark):
            return encoding
    if start[:4].count(0) == 2:
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    has_mac_line_ends = start.count(b"\r") > 2 * start.count(b"\n") + start.endswith(b"\r")
    return "utf-8" if has_mac_line_ends else None


class _Recoded(io.RawIOBase):
    def __init__(self, stream: IO[bytes], encoding: str) -> None:
        self._text = io.TextIOWrapper(stream, encoding, errors="replace")
        self._waiting = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        ready = self._waiting or self._text.read(len(buffer)).encode()
        data, self._waiting = ready[: len(buffer)], ready[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)
