"""Cuts files into pieces at their rows, and reads the cells of a piece.

Only a pass from the top can tell where a row of CSV begins, since a field may hold line breaks, or
what number a row has. So planning makes that pass, and a piece carries both.
"""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa

from pipeline.errors import InputError, errors_in
from pipeline.inputs.files import File, open_text
from pipeline.inputs.pieces import is_splittable
from pipeline.inputs.records import parquet
from pipeline.inputs.records.columns import folded, key_like, pick
from pipeline.inputs.records.headers import CSV, PARQUET, Header, TableLayout
from pipeline.inputs.records.text import Position, Rows, Unparsed

ColumnValues: TypeAlias = list[Any] | pa.Array
"""A column of some rows, with None where a row has no value."""
RowRange: TypeAlias = tuple[tuple[Any, ...], tuple[Any, ...], range, Position | None]
"""A file, its layout, some of its rows, and where the first begins if one can seek to there."""

_BATCH_ROWS, _BATCH_BYTES = 2**14, 2**22
_MAX_MARKS, _BYTES_FOR_A_MARK = 4096, 2**12
_MAX_REREADS = 8
"""Into how many pieces to cut what can only be read from its top, such as a compressed file."""


class RowIndex(NamedTuple):
    file: File
    layout: TableLayout
    rows: int
    marks: Sequence[tuple[int, Position | None]]
    """The rows at which a piece may begin."""


class Records(NamedTuple):
    """Some consecutive rows of a file."""

    source: str
    first_row: int
    columns: list[ColumnValues]
    problems: dict[int, str]
    """Why a row can't be parsed, by its place among these."""
    absent: Sequence[tuple[int, int]] = ()
    """The column and the place of each None that stands for a missing key, and not for a null."""


def index(header: Header, refused: Mapping[str, str] | None = None) -> RowIndex:
    """Count the rows of a file that has all the wanted columns.

    A header doesn't show the keys of JSON's later rows. `refused` has the lower-case keys that no
    row may have, each with the reason.
    """
    file, layout = header.file, header.layout
    if layout.format == PARQUET:
        with parquet.open_rows(file) as table:
            return RowIndex(
                file, layout, table.count, [(row, None) for row in table.cuts(_MAX_REREADS)]
            )
    can_seek = is_splittable(file)
    most = min(max(file.size // _BYTES_FOR_A_MARK * can_seek, _MAX_REREADS), _MAX_MARKS)
    marks: list[tuple[int, Position | None]] = [(0, None)]
    count, stride = 0, 1
    with open_text(file, newline="") as stream, errors_in(file.name):
        rows = layout.rows(stream)
        checked = _refusing(rows, refused) if refused and layout.format != CSV else rows
        for count, _ in enumerate(checked, 1):
            if not count % stride:
                marks.append((count, rows.position() if can_seek else None))
                if len(marks) > most:
                    marks, stride = marks[::2], stride * 2
    return RowIndex(file, layout, count, [mark for mark in marks if mark[0] < count])


def _refusing(rows: Rows, refused: Mapping[str, str]) -> Iterator[Any]:
    # To parse every line would double the work of a run.
    may_have = re.compile(f'"(?i:{"|".join(map(re.escape, refused))})"').search
    for place, row in enumerate(rows):
        record = rows.record(row) if not isinstance(row, str) or may_have(row) else None
        if isinstance(record, dict) and (key := key_like(record, refused)):
            raise InputError(f"row {place}: {refused[folded(key)]}")
        yield row


def cut(indexes: Sequence[RowIndex], about: int) -> list[tuple[RowRange, ...]]:
    """Shards of about equally many rows: pieces of a large file, or many small files together."""
    total = sum(each.rows for each in indexes)
    shards: dict[int, list[RowRange]] = {}
    before = 0
    for file, layout, count, marks in indexes:
        firsts: dict[int, tuple[int, Position | None]] = {}
        for mark in marks:
            firsts.setdefault((before + mark[0]) * about // total, mark)
        stops = [*(row for row, _ in firsts.values()), count][1:]
        for (shard, (row, position)), stop in zip(firsts.items(), stops, strict=True):
            piece = (tuple(file), tuple(layout), range(row, stop), position)
            shards.setdefault(shard, []).append(piece)
        before += count
    return [tuple(pieces) for pieces in shards.values()] or [()]


def read(piece: RowRange) -> Iterator[Records]:
    file, layout, span, position = File(*piece[0]), TableLayout(*piece[1]), piece[2], piece[3]
    row = span.start
    if layout.format == PARQUET:
        with parquet.open_rows(file) as table:
            for columns in table.batches(span, layout.paths, _BATCH_ROWS, _BATCH_BYTES):
                yield Records(file.name, row, columns, {})
                row += len(columns[0])
        return
    with open_text(file, newline="") as stream, errors_in(file.name):
        rows = layout.rows(stream, position)
        skipped = 0 if position else span.start
        wanted = itertools.islice(rows, skipped, skipped + len(span))
        while batch := [rows.record(each) for each in rows.some(wanted, _BATCH_ROWS, _BATCH_BYTES)]:
            problems = {at: each.problem for at, each in enumerate(batch) if type(each) is Unparsed}
            for place in problems:
                batch[place] = None
            columns = [[pick(record, path) for record in batch] for path in layout.paths]
            absent = [
                (column, place)
                for column, path in enumerate(layout.paths)
                for place, cell in enumerate(columns[column])
                if cell is None and pick(batch[place], path, absent=True)
            ]
            yield Records(file.name, row, columns, problems, absent)
            row += len(batch)


def as_list(cells: ColumnValues) -> list[Any]:
    return cells if isinstance(cells, list) else cells.to_pylist()
