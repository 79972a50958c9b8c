"""Parquet, and Arrow's stream and file formats. Wanted columns stay in Arrow."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from pipeline.errors import InputError
from pipeline.inputs.files import File, is_seekable, open_bytes, open_seekable, read_head
from pipeline.inputs.records.base import (
    BATCH_BYTES,
    BATCH_ROWS,
    SAMPLE_ROWS,
    Format,
    Records,
    Values,
)
from pipeline.inputs.records.columns import EACH, Path, pick
from pipeline.inputs.splitting import MAX_REREADS, SplitPoint, row_points

_PARQUET, _ARROW_FILE, _ARROW_STREAM = b"PAR1", b"ARROW1\0\0", b"\xff\xff\xff\xff"


@dataclasses.dataclass(frozen=True)
class Parquet(Format):
    def sample(self, file: File) -> list[Any]:
        with _open_parquet(file) as table:
            batches = table.iter_batches(SAMPLE_ROWS, use_threads=False)
            return _sample(file, table.schema_arrow, batches)

    def split_points(self, file: File, step: int) -> list[SplitPoint]:
        """To start inside a row group, one reads it from its top."""
        with _open_parquet(file) as table:
            starts = _group_starts(table)
        groups = itertools.pairwise(starts if is_seekable(file) else [0, starts[-1]])
        points = (row_points(stop - start, MAX_REREADS, start) for start, stop in groups)
        return sorted({SplitPoint(0), *itertools.chain(*points)})

    def batches(
        self, file: File, start: SplitPoint, stop: SplitPoint, paths: Sequence[Path]
    ) -> Iterator[Records]:
        with _open_parquet(file) as table:
            names = list({".".join(_fields(table.schema_arrow, path)): None for path in paths})
            for group, (first, end) in enumerate(itertools.pairwise(_group_starts(table))):
                if max(first, start.row) < min(end, stop.row):
                    size = table.metadata.row_group(group).total_byte_size
                    rows = _batch_rows(end - first, size)
                    batches = table.iter_batches(rows, [group], names, use_threads=False)
                    yield from _records(batches, first, range(start.row, stop.row), paths)


@dataclasses.dataclass(frozen=True)
class Arrow(Format):
    def sample(self, file: File) -> list[Any]:
        with _open_arrow(file) as stream:
            return _sample(file, stream.schema, stream)

    def split_points(self, file: File, step: int) -> list[SplitPoint]:
        with _open_arrow(file) as stream:
            return row_points(sum(map(len, stream)), MAX_REREADS)

    def batches(
        self, file: File, start: SplitPoint, stop: SplitPoint, paths: Sequence[Path]
    ) -> Iterator[Records]:
        with _open_arrow(file) as stream:
            yield from _records(stream, 0, range(start.row, stop.row), paths)


def arrow_format(head: bytes) -> Format | None:
    """That of a file that begins with these eight bytes, if it is one of the three."""
    if head.startswith(_PARQUET):
        return Parquet()
    return Arrow() if head.startswith((_ARROW_FILE, _ARROW_STREAM)) else None


@contextlib.contextmanager
def _open_parquet(file: File) -> Iterator[Any]:
    import pyarrow.parquet as pq

    with open_seekable(file) as stream, _arrow_errors(file):
        yield pq.ParquetFile(
            stream, pre_buffer=False, buffer_size=2**20, page_checksum_verification=True
        )


@contextlib.contextmanager
def _open_arrow(file: File) -> Iterator[Any]:
    is_file = read_head(file, len(_ARROW_FILE)) == _ARROW_FILE
    with (open_seekable if is_file else open_bytes)(file) as stream, _arrow_errors(file):
        if not is_file:
            yield pa.ipc.open_stream(stream)
            return
        table = pa.ipc.open_file(stream)
        batches = map(table.get_batch, range(table.num_record_batches))
        yield pa.RecordBatchReader.from_batches(table.schema, batches)


@contextlib.contextmanager
def _arrow_errors(file: File) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, UnicodeDecodeError) as error:
        raise InputError(f"{file.name} can't be read: {error}") from None


def _group_starts(table: Any) -> list[int]:
    groups = map(table.metadata.row_group, range(table.num_row_groups))
    return [0, *itertools.accumulate(group.num_rows for group in groups)]


def _batch_rows(rows: int, size: int) -> int:
    return max(1, min(BATCH_ROWS, BATCH_BYTES * rows // max(size, 1)))


def _sample(file: File, schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> list[Any]:
    """A record with every column, and then the first ones, which show what strings hold."""

    def skeleton(kind: pa.DataType) -> Any:
        return {each.name: skeleton(each.type) for each in kind} if _is_struct(kind) else None

    if twice := [name for name in schema.names if schema.names.count(name) > 1]:
        raise InputError(f"{file.name}: two columns are called {twice[0]}")
    first = itertools.islice(filter(len, batches), 1)
    rows = [_without_times(batch[:SAMPLE_ROWS].to_struct_array()).to_pylist() for batch in first]
    return [skeleton(pa.struct(schema)), *itertools.chain(*rows)]


def _records(
    batches: Iterator[pa.RecordBatch], first: int, rows: range, paths: Sequence[Path]
) -> Iterator[Records]:
    for batch in batches:
        wanted = range(max(first, rows.start), min(first + len(batch), rows.stop))
        size = _batch_rows(len(batch), batch.nbytes // 2)
        for row in wanted[::size]:
            part = batch.slice(row - first, min(size, wanted.stop - row))
            lines = range(row + 1, row + 1 + len(part))
            yield Records(lines, [_column(part, path) for path in paths], {})
        if (first := first + len(batch)) >= rows.stop:
            return


def _fields(schema: pa.Schema, path: Path) -> list[str]:
    """As much of a path as leads through structs, whose fields are stored apart."""
    keys: list[str] = []
    kind = pa.struct(schema)
    while len(keys) < len(path) and _is_struct(kind) and path[len(keys)] != EACH:
        keys.append(str(path[len(keys)]))
        kind = kind.field(keys[-1]).type
    return keys


def _column(batch: pa.RecordBatch, path: Path) -> Values:
    first, *inner = keys = _fields(batch.schema, path)
    values = batch.column(first)
    for key in inner:
        # Unlike `field`, `flatten` keeps the nulls of the struct itself.
        values = values.flatten()[values.type.get_field_index(key)]
    values = _without_times(values)
    if rest := path[len(keys) :]:
        return [pick(value, rest) for value in values.to_pylist()]
    return values


def _without_times(values: pa.Array) -> pa.Array:
    """They become text, since Python's dates end with the year 9999."""

    def plain(kind: pa.DataType) -> pa.DataType:
        if _is_struct(kind):
            return pa.struct([each.with_type(plain(each.type)) for each in kind])
        if pa.types.is_map(kind):
            return pa.map_(plain(kind.key_type), plain(kind.item_type))
        if (item := getattr(kind, "value_type", None)) and plain(item) != item:
            return pa.string() if pa.types.is_dictionary(kind) else pa.large_list(plain(item))
        is_time = pa.types.is_temporal(kind) and not pa.types.is_interval(kind)
        return pa.string() if is_time else kind

    kind = plain(values.type)
    return values if kind == values.type else values.cast(kind)


_is_struct = pa.types.is_struct
