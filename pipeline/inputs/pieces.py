"""A text file's lines in bulk, as UTF-8, and the piece of them that is one worker's.

A piece is a range of bytes, cut anywhere. A line belongs to the piece in which it begins.
"""

import codecs
import contextlib
import functools
from collections.abc import Iterator
from contextvars import ContextVar
from typing import IO, AnyStr

import numpy as np

from pipeline.inputs.files import SAMPLE_BYTES, File, encoding_of, open_raw, open_text, read_head

_CHUNK_BYTES = 2**20
_LONGEST_LINE = 2**22

_version: ContextVar[str | None] = ContextVar("version", default=None)


@contextlib.contextmanager
def unchanging_inputs(version: str) -> Iterator[None]:
    """Share what is learnt of a file among the reads that give this same version.

    Whoever gives it checks the files' fingerprints afterwards. A server's dates and sizes won't do.
    """
    token = _version.set(version)
    try:
        yield
    finally:
        _version.reset(token)


def is_splittable(file: File) -> bool:
    """Whether a worker can begin in the middle: uncompressed UTF-8, with line feeds."""
    head = read_head(file)
    with open_raw(file) as raw:
        is_compressed = raw.read(SAMPLE_BYTES) != head
    has_line_feeds = head.count(b"\r") <= 2 * head.count(b"\n")
    is_utf8 = encoding_of(file, head).startswith("utf-8")
    return file.size > 0 and not is_compressed and has_line_feeds and is_utf8


def read_chunks(file: File, piece: range | None = None) -> Iterator[tuple[int, bytes]]:
    """Runs of whole lines, each with the number of its first line, from 1.

    Only a file that `is_splittable` has pieces, and their lines may end in CR LF. With no piece,
    all of any text file is read.
    """
    if piece is None:
        line = 1
        with open_text(file) as text:
            while data := (text.read(_CHUNK_BYTES) + _rest_of_line(text)).encode():
                yield line, data
                line += _count_lines(data)
        return
    with open_raw(file) as raw:
        line = 1 + _seek_counting_lines(raw, file, max(piece.start - 1, 0))
        if piece.start:
            line += _rest_of_line(raw).count(b"\n")
        while (left := piece.stop - raw.tell()) > 0:
            data = raw.read(min(left, _CHUNK_BYTES) - 1) + _rest_of_line(raw)
            if not data:
                return
            yield line, data.removeprefix(codecs.BOM_UTF8) if line == 1 else data
            line += _count_lines(data)


def lines_after(file: File, offset: int) -> Iterator[tuple[int, str]]:
    """The lines of a splittable file that begin after this byte, each with its own offset."""
    with open_raw(file) as raw:
        raw.seek(offset)
        offset += len(_rest_of_line(raw))
        while line := _rest_of_line(raw):
            yield offset, line.decode(errors="replace")
            offset += len(line)


def _rest_of_line(stream: IO[AnyStr]) -> AnyStr:
    rest = stream.readline(_LONGEST_LINE)
    if len(rest) == _LONGEST_LINE:
        raise OSError(f"it has a line of more than {_LONGEST_LINE // 2**20} MB")
    return rest


def _count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _seek_counting_lines(raw: IO[bytes], file: File, offset: int) -> int:
    """Move to the offset. Returns how many lines end before it."""
    known = {0: 0}
    if offset and file.content is None and (version := _version.get()):
        known = _line_counts(str(file.location), version)
    position = max(each for each in list(known) if each <= offset)
    lines = known[position]
    raw.seek(position)
    while data := raw.read(min(_CHUNK_BYTES, offset - position)):
        position, lines = position + len(data), lines + _count_lines(data)
    known[position] = lines
    return lines


@functools.lru_cache(maxsize=64)
def _line_counts(location: str, version: str) -> dict[int, int]:
    """By offset. They are kept so that a worker counts through a file once, not once a piece."""
    return {0: 0}
