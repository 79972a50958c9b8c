"""Reads a run's tables a batch at a time, with neither pandas nor Dask."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.errors import SweepError
from pipeline.runs.store import Store, Survey
from pipeline.tables import array_of

_BATCH_ROWS = 2**16


@dataclasses.dataclass(frozen=True)
class StoredResults:
    """The `Results` of the shards that a survey found done."""

    store: Store
    survey: Survey

    @property
    def rows(self) -> dict[str, int]:
        return {table: self.survey.totals.rows[table] for table in self.store.table_names}

    @property
    def tally(self) -> Counter[str]:
        return self.survey.totals.tally

    def part_names(self, table: str) -> Iterator[str]:
        shards = itertools.compress(itertools.count(), self.survey.done)
        return (self.store.part_name(table, shard) for shard in shards)

    def batches(self, table: str, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        if not self.rows[table]:
            return
        for name in self.part_names(table):
            try:
                with self.store.folder.open(name) as file:
                    part = pq.ParquetFile(file, pre_buffer=False)
                    yield from part.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False)
            except (OSError, pa.ArrowInvalid) as error:
                path = f"{self.store.folder.location}/{name}"
                raise SweepError(f"{path} can't be read: see `sweep verify`") from error

    def head(self, table: str, count: int, **equal: object) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        for batch in self.batches(table):
            for name, value in equal.items():
                batch = batch.filter(self._equals(table, batch[name], name, value))
            found += batch.slice(0, count - len(found)).to_pylist()
            if len(found) >= count:
                break
        return found

    def _equals(self, table: str, values: pa.Array, name: str, value: object) -> pa.Array:
        import pyarrow.compute as pc

        columns = self.store.manifest.tables[self.store.table_names.index(table)].columns
        column = next(column for column in columns if column.name == name)
        # By way of the column, because `pa.scalar` imports pandas.
        return pc.equal(values, array_of(dataclasses.replace(column, encoding="plain"), [value])[0])
