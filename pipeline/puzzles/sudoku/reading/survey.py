"""Looks at the head of each file, and from that cuts all the files into shards."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from pipeline.errors import InputError, errors_in
from pipeline.inputs.files import (
    File,
    NotTextError,
    head_lines,
    preloaded,
    read_head,
    refuse_workbook,
)
from pipeline.inputs.pieces import is_splittable
from pipeline.inputs.records.parquet import MARK as PARQUET_MARK
from pipeline.inputs.sources import find_files, labels
from pipeline.locations import Location
from pipeline.puzzles.sudoku.reading import npy, parquet
from pipeline.puzzles.sudoku.reading.formats import FORMATS, entries, find_layout
from pipeline.puzzles.sudoku.reading.layout import Layout
from pipeline.puzzles.sudoku.reading.typed import TYPED, is_typed
from pipeline.search import split

Piece: TypeAlias = tuple[
    tuple[str, Location, int, bytes | None], tuple[Any, ...] | None, int, int | None
]
"""A file's name, location, size and content; its layout, or None if it holds no puzzle; and the
start and the stop of a range of its bytes or rows. No stop is the file's end."""

_HEADS = ((2**16, 64), (2**20, 20_000))
"""How many bytes and lines are looked at: first a few, and more if those hold no puzzle."""
_COMPRESSION_RATIO = 3
_WHAT_IS_SOUGHT = "none is on a line, in a block of rows or in a table's column"

# Rough costs on one core, writing included. They only set the number of shards.
_SECONDS_TO_SOLVE = {4: 1e-6, 6: 4e-6, 8: 1e-5, 9: 2.5e-6, 10: 3e-5, 12: 1e-4, 16: 2e-3, 25: 2e-2}
_SECONDS_TO_READ_A_BLOCK = 1e-4
_SECONDS_TO_OPEN = 2e-3


class Surveyed(NamedTuple):
    file: File
    layout: Layout | None = None
    puzzles: int = 0
    """Roughly."""
    extent: int = 0
    """The bytes or rows that pieces may share out, or 0 if one worker must read them all."""

    @property
    def seconds(self) -> float:
        if self.layout is None:
            return 0.0
        is_quick = self.layout.format == "npy" or FORMATS[self.layout.format].has_kernel
        reading = 0 if is_quick else _SECONDS_TO_READ_A_BLOCK
        return _SECONDS_TO_OPEN + self.puzzles * (_SECONDS_TO_SOLVE[self.layout.side] + reading)

    def pieces(self, about: int) -> list[Piece]:
        file = self.file.name, self.file.location, self.file.size, self.file.content
        layout = self.layout.plain() if self.layout else None
        cuts = split(self.extent, min(about, self.puzzles))
        return [(file, layout, cut.start, cut.stop or None) for cut in cuts]


def survey(sources: Sequence[str], side: int | None) -> list[Surveyed]:
    """A file that holds no puzzle is refused, unless a folder or glob found it among others."""
    typed = [source for source in sources if is_typed(source)]
    as_one_file, found = typed_file(typed), []
    for file in find_files(sources, given=dict.fromkeys(typed, as_one_file.file)):
        surveyed = as_one_file if file.name == TYPED else _look_at(preloaded(file), side)
        found.append(surveyed._replace(file=file))
        if file.named and found[-1].layout is None:
            raise InputError(f"{file.name} holds no puzzle: {_WHAT_IS_SOUGHT}")
    if not any(each.layout for each in found):
        raise InputError(f"no file in {labels(sources)} holds a puzzle: {_WHAT_IS_SOUGHT}")
    return found


def typed_file(puzzles: Sequence[str]) -> Surveyed:
    """Puzzles in their canonical form, as a file with one to a line."""
    content = "\n".join(puzzles).encode()
    file = File(TYPED, Location(""), len(content), content=content)
    return Surveyed(file, Layout(TYPED), len(puzzles))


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


def _look_at(file: File, side: int | None) -> Surveyed:
    start = read_head(file, 8)
    if start.startswith(PARQUET_MARK):
        layout, rows = parquet.recognize(file)
        return Surveyed(file, layout, rows, rows) if layout else Surveyed(file)
    if start.startswith(npy.MAGIC):
        try:
            layout, rows = npy.recognize(file, side)
        except InputError:
            if file.named:
                raise
            return Surveyed(file)
        return Surveyed(file, layout if rows else None, rows, rows)
    if file.named:
        refuse_workbook(file, start)
    for most_bytes, most_lines in _HEADS:
        try:
            lines = head_lines(file, most_bytes)
        except NotTextError:
            break
        if found := _look_at_text(file, lines[:most_lines], side):
            return found
    return Surveyed(file)


def _look_at_text(file: File, head: list[str], side: int | None) -> Surveyed | None:
    with errors_in(file.name):
        layout = find_layout(head, side)
    count = sum(1 for _ in entries(enumerate(head, 1), layout)) if layout else 0
    if not (layout and count):
        return None
    is_plain, seams = is_splittable(file), FORMATS[layout.format].seams
    is_whole = not is_plain and 1 < len(head) < _HEADS[0][1]
    size = 0 if is_whole else file.size * (1 if is_plain else _COMPRESSION_RATIO)
    puzzles = math.ceil(count * max(1, size / sum(len(line) + 1 for line in head)))
    half = len(head) // 2
    has_seams = count > 1 and seams and any(seams(enumerate(head[half:], 1), layout))
    return Surveyed(file, layout, puzzles, file.size if is_plain and has_seams else 0)
