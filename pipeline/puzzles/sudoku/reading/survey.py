"""Looks at the head of each file, and from that cuts all the files into shards."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import pyarrow as pa

from pipeline.errors import InputError
from pipeline.puzzles.sudoku.reading.entries import entries
from pipeline.puzzles.sudoku.reading.layout import Form, Layout, find_layout, puzzle_column
from pipeline.puzzles.sudoku.reading.notation import SHEET_DELIMITERS, Broken, Puzzle, cells_of
from pipeline.puzzles.sudoku.reading.sources import TYPED, find_files
from pipeline.puzzles.sudoku.reading.streams import (
    File,
    Piece,
    decoded,
    is_seekable_text,
    open_raw,
    seams,
    unpacked,
)
from pipeline.search import split

_HEADS = ((2**16, 64), (2**20, 20_000))
"""How many bytes and lines are looked at: first a few, and more if those hold no puzzle."""
_OFFICE_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PACKING_RATIO = 3
_SAMPLE_ROWS = 32
_MOST_STRAY_NULS = 2
_WHAT_IS_SOUGHT = "none is on a line, in a block of rows or in a table's column"

# Rough costs on one core, writing included. They only set the number of shards.
_SECONDS_TO_SOLVE = {4: 1e-6, 6: 4e-6, 9: 2.5e-6, 16: 2e-3, 25: 2e-2}
_SECONDS_TO_READ_A_BLOCK = 1e-4
_SECONDS_TO_OPEN = 2e-3


@dataclass(frozen=True)
class Surveyed:
    file: File
    layout: Layout | None
    puzzles: int = 0
    """Roughly."""
    extent: int = 0
    """The bytes or rows that pieces may share out, or 0 if one worker must read them all."""

    @property
    def seconds(self) -> float:
        if self.layout is None:
            return 0.0
        is_quick = self.layout.form in (Form.LIST, Form.TABLE, Form.PARQUET)
        each = _SECONDS_TO_SOLVE[self.layout.side] + (0 if is_quick else _SECONDS_TO_READ_A_BLOCK)
        return _SECONDS_TO_OPEN + self.puzzles * each

    def pieces(self, about: int) -> list[Piece]:
        cuts = split(self.extent, min(about, self.puzzles))
        stops = [*(cut.stop for cut in cuts[:-1]), None]
        return [
            Piece(self.file, self.layout, cut.start, stop)
            for cut, stop in zip(cuts, stops, strict=True)
        ]


def survey(sources: list[str], side: int | None) -> list[Surveyed]:
    """A file that holds no puzzle is refused, unless a folder or glob found it among others."""
    found = []
    for file, named in find_files(sources):
        found.append(_look_at(file, side, named))
        if named and found[-1].layout is None:
            raise InputError(f"{file.name} holds no puzzle: {_WHAT_IS_SOUGHT}")
    if not any(each.layout for each in found):
        raise InputError(f"no file in {', '.join(sources)} holds a puzzle: {_WHAT_IS_SOUGHT}")
    return found


def cut(files: Sequence[Surveyed], about: int) -> list[tuple[Piece, ...]]:
    """Shards of about equal cost: pieces of a large file, or many small files together."""
    each = sum(file.seconds for file in files) / about
    shards: list[list[Piece]] = []
    room = 0.0
    for file in files:
        pieces = file.pieces(max(1, round(file.seconds / each)))
        for piece in pieces:
            seconds = file.seconds / len(pieces)
            if not shards or len(pieces) > 1 or seconds / 2 > room:
                shards.append([])
                room = each
            shards[-1].append(piece)
            room -= seconds
    return [tuple(pieces) for pieces in shards]


def _look_at(file: File, side: int | None, named: bool) -> Surveyed:
    if file.name == TYPED and file.content:
        return Surveyed(file, Layout(Form.TYPED), len(file.content.splitlines()))
    with open_raw(file) as raw:
        magic = raw.read(4)
        raw.seek(0)
        try:
            if magic in _OFFICE_MARKS and named:
                raise InputError("it is a workbook or a zip archive: save it as CSV, or unpack it")
            return (
                _look_at_parquet(file, raw) if magic == b"PAR1" else _look_at_text(file, raw, side)
            )
        except (InputError, pa.ArrowException) as error:
            raise InputError(f"{file.name}: {error}") from None


def _look_at_text(file: File, raw: IO[bytes], side: int | None) -> Surveyed:
    is_plain = is_seekable_text(raw)
    stream = unpacked(raw)
    data = b""
    for most_bytes, most_lines in _HEADS:
        data += stream.read(most_bytes - len(data))
        head = list(itertools.islice(_lines(data, len(data) < most_bytes), most_lines))
        lines = [decoded(line).rstrip("\r") for line in head]
        is_binary = data[:1024].count(0) > _MOST_STRAY_NULS
        layout = None if is_binary else find_layout(lines, side)
        found = [each.content for each in entries(enumerate(lines, 1), layout)] if layout else []
        if layout and _are_meant_for_puzzles(found, layout):
            size = file.size if is_plain else max(file.size * _PACKING_RATIO, len(data))
            puzzles = math.ceil(len(found) * max(1, size / sum(len(line) + 1 for line in head)))
            has_seams = layout.form in (Form.LIST, Form.TABLE, Form.BLOCKS) and any(
                itertools.islice(seams(lines, layout), len(lines) // 2, None)
            )
            return Surveyed(file, layout, puzzles, file.size if is_plain and has_seams else 0)
    return Surveyed(file, None)


def _are_meant_for_puzzles(found: Sequence[Puzzle | Broken], layout: Layout) -> bool:
    """Tells a file whose puzzles are all broken from one that merely holds numbers."""
    spoilt = [each.text for each in found if isinstance(each, Broken)]
    if len(spoilt) < len(found) or layout.form not in (Form.LIST, Form.BLOCKS):
        return bool(found)
    area = layout.side**2
    sizes = [len(cells_of(text)) for text in spoilt]
    # A spreadsheet's blanks are empty fields, of which only the delimiters are left.
    sizes += [sum(map(text.count, SHEET_DELIMITERS)) + layout.side for text in spoilt]
    nearly_whole = any(abs(size - area) <= area // 4 for size in sizes)
    return nearly_whole and (layout.side >= 9 or len(spoilt) == 1)


def _lines(data: bytes, is_whole: bool) -> Iterator[bytes]:
    """The lines of a file's head, without a last one that may be cut short."""
    *lines, last = data.split(b"\n")
    yield from lines
    if last and (is_whole or not lines):
        yield last


def _look_at_parquet(file: File, raw: IO[bytes]) -> Surveyed:
    import pyarrow.parquet as pq

    table = pq.ParquetFile(raw, pre_buffer=False, buffer_size=2**20)
    sample = next(table.iter_batches(_SAMPLE_ROWS, use_threads=False), None)
    if sample is None:
        return Surveyed(file, None)
    names = [field.name for field in sample.schema if _holds_text(field.type)]
    columns = [sample[name].cast(pa.string()).to_pylist() for name in names]
    rows = [[value or "" for value in row] for row in zip(*columns, strict=True)]
    found = puzzle_column(names, rows)
    if found is None:
        return Surveyed(file, None)
    column, side = found
    count = table.metadata.num_rows
    return Surveyed(file, Layout(Form.PARQUET, side, heading=names[column]), count, count)


def _holds_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())
