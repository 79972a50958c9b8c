"""Parquet: a column of strings, chosen as a table's is."""

from collections.abc import Iterator

import pyarrow as pa

from pipeline.errors import errors_in
from pipeline.inputs.files import File
from pipeline.inputs.records.parquet import open_rows
from pipeline.puzzles.sudoku.reading.layout import Layout
from pipeline.puzzles.sudoku.reading.tables import puzzle_column

_BATCH_ROWS, _BATCH_BYTES = 2**14, 2**23


def recognize(file: File) -> tuple[Layout | None, int]:
    """Also returns the number of rows."""
    with open_rows(file) as table, errors_in(file.name):
        (columns,) = table.sample([])[:1]
        records = table.sample(list(columns))
        names = [name for name in columns if any(type(each[name]) is str for each in records)]
        found = puzzle_column(names, [[each[name] or "" for name in names] for each in records])
        return found and Layout("parquet", found[1], heading=names[found[0]]), table.count


def strings(file: File, heading: str, rows: range) -> Iterator[pa.Array]:
    with open_rows(file) as table:
        for (column,) in table.batches(rows, [(heading,)], _BATCH_ROWS, _BATCH_BYTES):
            yield column.cast(pa.large_string())
