"""Shares files among workers, in the same way for every format and puzzle.

Only a pass from the top can tell where a record begins, since one may have many lines, or what
number it has. So planning makes that pass. It also finds any fault that stops the command, before
anything is written.
"""

import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from pipeline.inputs import text
from pipeline.inputs.files import File
from pipeline.search import split

MAX_REREADS = 8
"""Into how many pieces to cut what can only be read from its top, such as a compressed file."""

_POINTS = 1024
_MIN_STEP = 64


class SplitPoint(NamedTuple):
    """Where a record begins, or the file ends."""

    row: int
    """How many records come before it."""
    line: int = 0
    seek: tuple[int, int] | None = None
    """The line and the offset of a chunk to start from. With none, text is read from its top."""


class Reader(Protocol):
    """A format, with all that planning has learnt of one file. It travels in shards."""

    def split_points(self, file: File, step: int) -> list[SplitPoint]:
        """Both ends, and points between them: in text, about `step` bytes apart."""

    def read(self, file: File, start: SplitPoint, stop: SplitPoint) -> Iterator[Any]:
        """What lies between two of its points, in batches."""


class Piece(NamedTuple):
    file: File
    reader: Reader
    start: SplitPoint
    stop: SplitPoint

    def read(self) -> Iterator[Any]:
        return self.reader.read(self.file, self.start, self.stop)


class Index(NamedTuple):
    file: File
    reader: Reader
    points: Sequence[SplitPoint]

    @property
    def rows(self) -> int:
        return self.points[-1].row

    @property
    def whole(self) -> Piece:
        return Piece(self.file, self.reader, self.points[0], self.points[-1])


def index_files(files: Sequence[tuple[File, Reader]]) -> list[Index]:
    size = sum(file.size for file, _ in files)
    step = min(max(size // _POINTS, _MIN_STEP), text.BLOCK_BYTES)
    return [Index(file, reader, reader.split_points(file, step)) for file, reader in files]


def make_shards(
    indexes: Sequence[Index], about: int, row_costs: Sequence[float] | None = None
) -> list[tuple[Piece, ...]]:
    """Shards of about equal cost: pieces of a large file, or many small files together."""
    costs = row_costs or [1] * len(indexes)
    total = sum(index.rows * cost for index, cost in zip(indexes, costs, strict=True))
    shards: dict[int, list[Piece]] = {}
    before = 0.0
    for (file, reader, points), cost in zip(indexes, costs, strict=True):
        starts: dict[int, SplitPoint] = {}
        for point in points:
            if point.row < points[-1].row:
                starts.setdefault(int((before + point.row * cost) * about / total), point)
        stops = [*starts.values(), points[-1]][1:]
        for (shard, start), stop in zip(starts.items(), stops, strict=True):
            shards.setdefault(shard, []).append(Piece(file, reader, start, stop))
        before += points[-1].row * cost
    return [tuple(pieces) for pieces in shards.values()] or [()]


def row_points(rows: int, pieces: int, first: int = 0) -> list[SplitPoint]:
    """Evenly spaced, in a format that is addressed by rows."""
    return [SplitPoint(first), *(SplitPoint(first + part.stop) for part in split(rows, pieces))]


def line_points(
    file: File, step: int, records: Callable[[Iterator[text.Chunk]], Iterable[tuple[int, int]]]
) -> list[SplitPoint]:
    """`records` gives each line at which a piece may begin, and the records up to the next."""
    seeks: list[tuple[int, int]] = []
    end, can_seek = 1, text.is_plain_utf8(file)

    def chunks() -> Iterator[text.Chunk]:
        nonlocal end
        for chunk in text.read_chunks(file, step if file.size else 2**16):
            seeks.append((chunk.line, chunk.offset))
            end = chunk.stop
            yield chunk

    points, rows, chunks_seen = [], 0, 0
    for line, count in records(chunks()):
        if len(seeks) > chunks_seen:
            seek = seeks[bisect.bisect(seeks, line, key=lambda each: each[0]) - 1]
            points.append(SplitPoint(rows, line, seek if can_seek else None))
            chunks_seen = len(seeks)
        rows += count
    if not can_seek:
        points = [points[part.start] for part in split(len(points), MAX_REREADS) if part]
    return [*points, SplitPoint(rows, end)]


def chunks_between(file: File, start: SplitPoint, stop: SplitPoint) -> Iterator[text.Chunk]:
    return text.read_lines(file, range(start.line, stop.line), start.seek)
