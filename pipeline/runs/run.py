"""A run that is open for reading."""

import copy
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa

from pipeline.errors import InputError
from pipeline.options import location, quoted
from pipeline.runs import reader
from pipeline.runs.format import Record, Survey
from pipeline.runs.store import Store
from pipeline.tables import Table
from pipeline.wording import counted

if TYPE_CHECKING:
    import dask.dataframe as dd
    import pandas as pd

RunOrPath: TypeAlias = "Run | str | os.PathLike[str]"
Speller: TypeAlias = Callable[["Run", str, Any], Any]
"""Takes a column's name and a value that it is to equal. Gives the value as the column has it."""

_READERS = 4


class Run:
    """One search's results, from `pipeline.run` or `pipeline.open_run`.

    It holds the shards that were done when it was opened, and no others.
    """

    def __init__(self, store: Store, survey: Survey) -> None:
        self._store, self._survey, self._manifest = store, survey, store.manifest
        self._speller: Speller | None = None

    @property
    def out(self) -> str:
        """Its folder: an absolute path or a URL."""
        return self._store.folder.location

    @property
    def search(self) -> str:
        """The name of the search, such as `numbers reach`."""
        return self._manifest.question.search

    @property
    def options(self) -> dict[str, Any]:
        """The search's options, as `_run.json` has them."""
        return copy.deepcopy(self._manifest.question.options)

    @property
    def tables(self) -> dict[str, Table]:
        """Each table by its name, the main one first."""
        return {table.name: table for table in self._manifest.tables}

    @property
    def rows(self) -> dict[str, int]:
        """The number of rows in each table."""
        return {name: self._survey.totals.rows[name] for name in self.tables}

    @property
    def tally(self) -> Counter[str]:
        """The sum of the counters that the shards yielded."""
        return self._survey.totals.tally.copy()

    @property
    def shards(self) -> int:
        return self._manifest.shards

    @property
    def shards_done(self) -> int:
        return self._survey.totals.shards

    @property
    def finished(self) -> bool:
        return self._survey.finished

    def read(
        self,
        table: str | None = None,
        *,
        columns: Sequence[str] | None = None,
        filters: reader.Filters = None,
    ) -> "pd.DataFrame":
        """A table in pandas, in order: by default, the main one.

        `filters` are those of `pandas.read_parquet`, such as `[("target", "==", 947)]`. They are
        applied to one part after another, so only the rows that pass need fit in memory.
        """
        query, names = self._query(table, columns, filters)
        with ThreadPoolExecutor(_READERS) as readers:
            pieces = list(readers.map(query.rows_of, names))
        return pa.concat_tables([query.no_rows(), *pieces]).to_pandas()

    def read_dask(
        self,
        table: str | None = None,
        *,
        columns: Sequence[str] | None = None,
        filters: reader.Filters = None,
    ) -> "dd.DataFrame":
        """The same as a lazy Dask DataFrame, with a partition for each shard."""
        import dask.dataframe as dd

        query, names = self._query(table, columns, filters)
        empty = query.no_rows().to_pandas()
        if not names:
            return dd.from_pandas(empty, npartitions=1)
        return dd.from_map(reader.frame_of, names, query=query, meta=empty, enforce_metadata=False)

    def batches(
        self, table: str | None = None, columns: Sequence[str] | None = None
    ) -> Iterator[pa.RecordBatch]:
        """A table's rows, in order, as Arrow record batches: for one too big for memory."""
        query, names = self._query(table, columns)
        yield from query.batches(names if self.rows[query.table.name] else [])

    def head(
        self, table: str | None = None, count: int = 5, **equal: object
    ) -> list[dict[str, Any]]:
        """A table's first `count` rows among those whose columns have the values in `equal`."""
        declared = self._query(table, list(equal))[0].table
        equal = {name: self._canonical(name, value) for name, value in equal.items()}
        found: list[dict[str, Any]] = []
        for batch in self.batches(table):
            for name, value in equal.items():
                batch = reader.rows_equal_to(batch, reader.column_named(name, declared), value)
            found += batch.slice(0, count - len(found)).to_pylist()
            if len(found) >= count:
                break
        return found

    def __repr__(self) -> str:
        rows = ", ".join(f"{name}: {counted(count, 'row')}" for name, count in self.rows.items())
        state = "" if self.finished else f"; {self.shards_done:,} of {self.shards:,} shards done"
        return f"<Run of {self.search} in {self.out}; {rows}{state}>"

    def _canonical(self, column: str, value: object) -> object:
        return self._speller(self, column, value) if self._speller else value

    def _query(
        self, table: str | None, columns: Sequence[str] | None, filters: reader.Filters = None
    ) -> tuple[reader.Query, list[str]]:
        """A checked request, and the parts that it is to read."""
        declared = table_of(self, table)
        filters = reader.respelled(filters, self._canonical)
        query = reader.Query.of(self._store, declared, columns, filters)
        done = (shard for shard, is_done in enumerate(self._survey.done) if is_done)
        return query, [self._manifest.part_name(declared.name, shard) for shard in done]


def with_speller(run: Run, speller: Speller) -> Run:
    """The same run, whose `head` and `read` take values as people spell them."""
    run = copy.copy(run)
    run._speller = speller
    return run


def opened(run: RunOrPath, *, partial: bool = False, remedy: str = "") -> Run:
    """A run as it is, or the one at a path. `remedy` ends the refusal of an unfinished one."""
    if isinstance(run, Run):
        return run
    store = Store.open(location(run))
    found = Run(store, store.survey())
    if not partial:
        check_finished(found, remedy)
    return found


def check_finished(run: Run, remedy: str = "") -> None:
    if not run.finished:
        raise InputError(
            f"{run.out} is unfinished, with {run.shards_done:,} of {counted(run.shards, 'shard')} "
            f"done: finish it by repeating its command{remedy}"
        )


def store_of(run: Run) -> Store:
    return run._store


def table_of(run: Run, name: str | None) -> Table:
    """The table with this name, or else the main one."""
    name = next(iter(run.tables)) if name is None else name
    if name not in run.tables:
        raise InputError(f"{run.out} has no table {quoted(name)}: it has {', '.join(run.tables)}")
    return run.tables[name]


def row_groups(run: Run, table: str) -> Iterator[reader.RowGroup]:
    query, names = run._query(table, None)
    return query.row_groups(names if run.rows[table] else [])


def chunks(
    run: Run, table: str, columns: Sequence[str] | None = None, *, coded: bool = True
) -> Iterator[pa.Table]:
    """A table's rows, some megabytes at a time: see `Query.chunks`."""
    query, names = run._query(table, columns)
    return query.chunks(names if run.rows[table] else [], coded=coded)


def records(run: Run) -> Iterator[Record]:
    """The record of each shard that is done."""
    return store_of(run).records(run._survey.done)
