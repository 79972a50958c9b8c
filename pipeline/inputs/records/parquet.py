"""The rows of a Parquet file. Only the columns that are wanted are read, and they stay in Arrow."""

import contextlib
import itertools
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from typing import IO, Any

import pyarrow as pa

from pipeline.errors import InputError
from pipeline.inputs.files import File, open_bytes, open_raw
from pipeline.inputs.records.columns import Path, may_hold, pick
from pipeline.search import split

MARK = b"PAR1"

_SAMPLE_ROWS = 16
_BUFFER_BYTES = 2**20


class ParquetRows:
    def __init__(self, stream: IO[bytes], *, is_a_copy: bool) -> None:
        import pyarrow.parquet as pq

        self._file = pq.ParquetFile(
            stream, pre_buffer=False, buffer_size=_BUFFER_BYTES, page_checksum_verification=True
        )
        self._is_a_copy = is_a_copy
        metadata = self._file.metadata
        self._groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        self._starts = [0, *itertools.accumulate(group.num_rows for group in self._groups)]
        self.count: int = self._starts[-1]

    def sample(self, names: Sequence[str]) -> list[dict[str, Any]]:
        """A record with every column, and then the first ones, which show what strings hold."""
        schema = self._file.schema_arrow
        headings = [each for each in schema.names if any(may_hold(each, name) for name in names)]
        if twice := [each for each in headings if headings.count(each) > 1]:
            raise InputError(f"two columns are called {twice[0]}")
        batches = self._file.iter_batches(_SAMPLE_ROWS, columns=headings, use_threads=False)
        first = [batch.to_pylist() for batch in itertools.islice(batches, 1)]
        return [_skeleton(pa.struct(schema)), *itertools.chain(*first)]

    def cuts(self, most_rereads: int) -> list[int]:
        """Rows at which to start. To start inside a row group, one reads it from its top."""
        starts = [0, self.count] if self._is_a_copy else self._starts
        return [
            start + part.start
            for start, stop in itertools.pairwise(starts)
            for part in split(stop - start, most_rereads)
            if part
        ]

    def batches(
        self, rows: range, paths: Sequence[Path], most_rows: int, most_bytes: int
    ) -> Iterator[list[Any]]:
        stored = [self._stored(path) for path in paths]
        columns = list(dict.fromkeys(".".join(keys) for keys in stored))
        for index, (start, stop) in enumerate(itertools.pairwise(self._starts)):
            if max(start, rows.start) >= min(stop, rows.stop):
                continue
            fitting = most_bytes * (stop - start) // max(self._groups[index].total_byte_size, 1)
            size = max(1, min(most_rows, fitting))
            for batch in self._file.iter_batches(size, [index], columns, use_threads=False):
                if len(part := batch[max(rows.start - start, 0) : rows.stop - start]):
                    yield [_column(part, *each) for each in zip(stored, paths, strict=True)]
                if (start := start + len(batch)) >= rows.stop:
                    return

    def _stored(self, path: Path) -> list[str]:
        """As much of a path as leads through structs, whose fields are stored apart."""
        keys: list[str] = []
        kind = pa.struct(self._file.schema_arrow)
        while len(keys) < len(path) and pa.types.is_struct(kind):
            keys.append(str(path[len(keys)]))
            kind = kind.field(keys[-1]).type
        return keys


@contextlib.contextmanager
def open_rows(file: File) -> Iterator[ParquetRows]:
    with contextlib.ExitStack() as stack:
        stream = stack.enter_context(open_raw(file))
        # Parquet is read from its end, which a compressed file can't seek to.
        if is_a_copy := stream.read(len(MARK)) != MARK or not stream.seekable():
            stream = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stack.enter_context(open_bytes(file)), stream)
        try:
            yield ParquetRows(stream, is_a_copy=is_a_copy)
        except pa.ArrowException as error:
            raise InputError(f"{file.name} can't be read: {error}") from None


def _skeleton(kind: pa.DataType) -> Any:
    return {each.name: _skeleton(each.type) for each in kind} if pa.types.is_struct(kind) else None


def _column(batch: pa.RecordBatch, stored: Sequence[str], path: Path) -> Any:
    values = batch.column(stored[0])
    for key in stored[1:]:
        # Unlike `field`, `flatten` keeps the nulls of the struct itself.
        values = values.flatten()[values.type.get_field_index(key)]
    if rest := path[len(stored) :]:
        return [pick(value, rest) for value in values.to_pylist()]
    return values
