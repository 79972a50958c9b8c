"""Parquet: a column of strings, chosen as a table's is."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from pipeline.errors import InputError
from pipeline.inputs.files import File, open_raw
from pipeline.puzzles.sudoku.reading.layout import Layout
from pipeline.puzzles.sudoku.reading.tables import puzzle_column

MAGIC = b"PAR1"

_SAMPLE_ROWS = 32
_BATCH_ROWS = 2**14


def recognize(file: File) -> tuple[Layout | None, int]:
    """Also returns the number of rows."""
    with _opened(file) as table:
        sample = next(table.iter_batches(_SAMPLE_ROWS, use_threads=False), None)
        if sample is None:
            return None, 0
        names = [field.name for field in sample.schema if _holds_text(field.type)]
        columns = [sample[name].cast(pa.string()).to_pylist() for name in names]
        rows = [[value or "" for value in row] for row in zip(*columns, strict=True)]
        found = puzzle_column(names, rows)
        return found and Layout(
            "parquet", found[1], heading=names[found[0]]
        ), table.metadata.num_rows


def strings(file: File, heading: str, rows: range) -> Iterator[tuple[int, pa.Array]]:
    """These rows of a column in batches, each with its first row."""
    with _opened(file) as table:
        sizes = [table.metadata.row_group(at).num_rows for at in range(table.num_row_groups)]
        bounds = itertools.pairwise(itertools.accumulate(sizes, initial=0))
        for group, (row, end) in enumerate(bounds):
            if end <= rows.start or row >= rows.stop:
                continue
            for batch in table.iter_batches(_BATCH_ROWS, [group], [heading], use_threads=False):
                first = max(row, rows.start)
                if first < row + len(batch):
                    yield first, batch.column(0).slice(first - row, rows.stop - first)
                row += len(batch)
                if row >= rows.stop:
                    break


@contextlib.contextmanager
def _opened(file: File) -> Iterator[Any]:
    import pyarrow.parquet as pq

    with open_raw(file) as raw:
        try:
            yield pq.ParquetFile(raw, pre_buffer=False, buffer_size=2**20)
        except pa.ArrowException as error:
            raise InputError(f"{file.name} is a damaged Parquet file: {error}") from None


def _holds_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())
