"""The one reader of a run's Parquet, from a disk or an object store.

Parquet's checksums cover a page's data, but neither its header nor the file's footer, where one
flipped bit can drop rows or change values. So a part is first compared with its recorded SHA-256.
"""

import contextlib
import dataclasses
import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.errors import InputError, SweepError
from pipeline.options import quoted
from pipeline.runs.store import Store
from pipeline.tables import Column, Table, array_of, batch_schema

if TYPE_CHECKING:
    import dask.dataframe as dd
    import pandas as pd

Filters: TypeAlias = Any
"""As for `pandas.read_parquet`: `(column, sign, value)` tuples, or an Arrow expression."""

_BATCH_ROWS = 2**16
_CHUNK_BYTES = 2**23
_READERS = 4


@dataclasses.dataclass(frozen=True)
class RowGroup:
    """Some rows of a part, none of which has been read. It lasts until the next is asked for."""

    start: int
    """The place in the table of its first row."""
    _path: str
    _file: pq.ParquetFile
    _number: int

    @property
    def rows(self) -> int:
        return self._file.metadata.row_group(self._number).num_rows

    def ends(self, column: str) -> tuple[Any, Any] | None:
        """A column's least and greatest values, if the part records them."""
        place = self._file.schema.names.index(column)
        known = self._file.metadata.row_group(self._number).column(place).statistics
        return (known.min, known.max) if known and known.has_min_max else None

    def read(self, columns: Sequence[str]) -> pa.Table:
        """Strings that are stored as a dictionary come as one."""
        with _damage_explained(self._path):
            return self._file.read_row_group(self._number, columns).select(columns)


@dataclasses.dataclass(frozen=True)
class Query:
    """Some columns and rows of a table."""

    store: Store
    table: Table
    shards: list[int]
    columns: list[str]
    filter: Any
    """From `filter_of`. Only the DataFrames heed it."""

    def frame(self) -> "pd.DataFrame":
        with ThreadPoolExecutor(_READERS) as readers:
            pieces = list(readers.map(self._rows_of, self.shards))
        return pa.concat_tables([self._no_rows(), *pieces]).to_pandas()

    def dask_frame(self) -> "dd.DataFrame":
        import dask.dataframe as dd

        empty = self._no_rows().to_pandas()
        if not self.shards:
            return dd.from_pandas(empty, npartitions=1)
        query = dataclasses.replace(self, shards=[])  # It travels with every task.
        return dd.from_map(_partition, self.shards, query=query, meta=empty, enforce_metadata=False)

    def batches(self, *, coded: bool = False) -> Iterator[pa.RecordBatch]:
        """The rows in order, with neither pandas nor Dask.

        With `coded`, strings that are stored as a dictionary come as one, which is far quicker to
        read and to group by.
        """
        for shard in self.shards:
            with self._opened(shard) as file:
                parquet = self._parquet(file, coded)
                for number in range(parquet.num_row_groups):  # They limit a batch of wide rows.
                    for batch in parquet.iter_batches(_BATCH_ROWS, [number], self.columns):
                        yield batch.select(self.columns)

    def chunks(self, *, coded: bool) -> Iterator[pa.Table]:
        """The same, some megabytes at a time however small the parts are, and at least once."""
        waiting, size, is_first = [], 0, True
        for batch in self.batches(coded=coded):
            waiting.append(batch)
            if (size := size + batch.nbytes) >= _CHUNK_BYTES:
                yield pa.Table.from_batches(waiting).combine_chunks()
                waiting, size, is_first = [], 0, False
        if waiting:
            yield pa.Table.from_batches(waiting).combine_chunks()
        elif is_first:
            yield self._no_rows()

    def row_groups(self) -> Iterator[RowGroup]:
        """For a reader that can pass over most of them."""
        start = 0
        for shard in self.shards:
            with self._opened(shard) as file:
                parquet = self._parquet(file, coded=True)
                for number in range(parquet.num_row_groups):
                    group = RowGroup(start, self._path(shard), parquet, number)
                    yield group
                    start += group.rows

    def checksums(self) -> Iterator[str]:
        """The SHA-256 of each part, once the part has been found to match it."""
        for shard in self.shards:
            with self._opened(shard):
                yield self._recorded_checksum(shard)

    def _no_rows(self) -> pa.Table:
        return self.table.schema.empty_table().select(self.columns)

    def _rows_of(self, shard: int) -> pa.Table:
        with self._opened(shard) as file:
            return pq.read_table(
                file,
                columns=self.columns,
                filters=self.filter,
                schema=self.table.schema,
                use_threads=False,
                pre_buffer=False,
                page_checksum_verification=True,
            )

    def _parquet(self, file: BinaryIO, coded: bool) -> pq.ParquetFile:
        schema = batch_schema(self.table) if coded else self.table.schema
        dictionaries = [field.name for field in schema if pa.types.is_dictionary(field.type)]
        return pq.ParquetFile(
            file, read_dictionary=dictionaries, pre_buffer=False, page_checksum_verification=True
        )

    @contextlib.contextmanager
    def _opened(self, shard: int) -> Iterator[BinaryIO]:
        name = self.store.manifest.part_name(self.table.name, shard)
        with _damage_explained(self._path(shard)), self.store.folder.open(name) as file:
            digest = hashlib.file_digest(file, "sha256")  # type: ignore[call-overload]
            if digest.hexdigest() != self._recorded_checksum(shard):
                raise OSError("its checksum is not the recorded one")
            yield file

    def _recorded_checksum(self, shard: int) -> str:
        [record] = self.store.read_records([shard])
        if record is None:
            self.store.check_current()
            raise OSError("its shard's record is missing or damaged")
        return record.parts[self.table.name].sha256

    def _path(self, shard: int) -> str:
        return self.store.folder.location / self.store.manifest.part_name(self.table.name, shard)


@contextlib.contextmanager
def _damage_explained(path: str) -> Iterator[None]:
    """A part can rot and keep its size. Arrow's error would name neither file nor cure."""
    try:
        yield
    except (OSError, KeyError, pa.ArrowInvalid) as error:
        reason = str(error).strip().partition("\n")[0]
        raise SweepError(f"{path} can't be read ({reason}): see `sweep verify`") from error


def column_named(name: str, table: Table) -> Column:
    for column in table.columns:
        if column.name == name:
            return column
    names = ", ".join(table.schema.names)
    raise InputError(f"table {table.name} has no column {quoted(name)}: it has {names}")


def canonical_filters(filters: Filters, canonical: Callable[[str, Any], Any]) -> Filters:
    """The same filters, with each value that a column is to equal, or not, in canonical form."""
    match filters:
        case [str(column), "=" | "==" | "!=" as sign, value]:
            return column, sign, canonical(column, value)
        case [str(column), "in" | "not in" as sign, Iterable() as values] if not isinstance(
            values, str
        ):
            return column, sign, [canonical(column, value) for value in values]
        case [list() | tuple(), *_]:
            return [canonical_filters(each, canonical) for each in filters]
    return filters


def rows_equal_to(batch: pa.RecordBatch, column: Column, value: object) -> pa.RecordBatch:
    import pyarrow.compute as pc

    try:  # By way of a column, because `pa.scalar` imports pandas.
        wanted = array_of(dataclasses.replace(column, encoding="plain"), [value])[0]
    except (ValueError, TypeError, AttributeError, pa.ArrowException):
        raise InputError(f"{column.name} ({column.type}) can't equal {quoted(value)}") from None
    cells = batch[column.name]
    return batch.filter(cells.is_null() if value is None else pc.equal(cells, wanted))


def _partition(shard: int, *, query: Query, columns: list[str] | None = None) -> "pd.DataFrame":
    """Dask gives `columns` when it sees that it needs only some."""
    narrowed = query if columns is None else dataclasses.replace(query, columns=columns)
    return narrowed._rows_of(shard).to_pandas()


def filter_of(filters: Filters, table: Table) -> Any:
    """The Arrow expression, if there is anything to filter by."""
    if filters is None or (isinstance(filters, list | tuple) and not filters):
        return None
    try:
        expression = pq.filters_to_expression(filters)
        table.schema.empty_table().filter(expression)
    except (ValueError, TypeError, IndexError, OverflowError, pa.ArrowException) as error:
        columns = ", ".join(f"{column.name} ({column.type})" for column in table.columns)
        raise InputError(
            f"filters: {quoted(filters)} must be a list of (column, sign, value) that suit the "
            f"columns of {table.name}: {columns}"
        ) from error
    return expression
