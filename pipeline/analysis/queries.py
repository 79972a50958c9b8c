"""SQL over streams of rows, by DuckDB, in bounded memory: what doesn't fit goes to temporary files.

DuckDB never opens a part. It is fed by the run's own reader, so every store works and damage is
explained as it is everywhere else. The text of a query is always ours: the columns of a user's
table are renamed by their places before it sees them.
"""

import itertools
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd
import pyarrow as pa

from pipeline.analysis.merge_sort import merge_sort
from pipeline.errors import SweepError
from pipeline.runs.run import Run, chunks

_ROWS_AT_ONCE = 2**15
_INTERRUPTED = "Query interrupted|INTERRUPT Error"
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "memory_limit": "256MB",
    "threads": 1,  # The streams are Python's, so more would only wait for them.
    "default_null_order": "nulls_first",
    "autoinstall_known_extensions": False,
}


def query(sql: str, **streams: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """A result in pieces, at least one. Each stream has at least one too, and is read once."""
    import duckdb

    failures: list[BaseException] = []
    with (
        tempfile.TemporaryDirectory(prefix="sweep-") as spill,
        duckdb.connect(config=_SETTINGS | {"temp_directory": spill}) as database,
    ):
        try:
            database.execute("SET enable_progress_bar = false")
            for name, stream in streams.items():
                database.register(name, _arrow_stream(iter(stream), failures))
            result = database.sql(sql).to_arrow_reader(_ROWS_AT_ONCE)
            # A sum of integers comes as a decimal of 128 bits.
            schema = pa.schema(
                field.with_type(pa.int64()) if pa.types.is_decimal(field.type) else field
                for field in result.schema
            )
            first = next(result, None) or result.schema.empty_table()
            for rows in itertools.chain([first], result):
                yield pa.table(rows).cast(schema)
        except (duckdb.Error, OSError, pa.ArrowInvalid, RuntimeError) as error:
            if failures:
                raise failures[0] from None
            if re.match(_INTERRUPTED, str(error)):  # DuckDB swallows a signal's exception.
                raise KeyboardInterrupt from None
            raise SweepError(f"a query failed: {str(error).splitlines()[0]}") from error


def _arrow_stream(stream: Iterator[pa.Table], failures: list[BaseException]) -> object:
    """DuckDB keeps only the text of a stream's error, so the error itself goes to `failures`."""
    first = next(stream)

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            for rows in itertools.chain([first], stream):
                yield from rows.to_batches()
        except (Exception, KeyboardInterrupt) as error:
            failures.append(error)
            raise

    # Given the reader itself, DuckDB would have Arrow's threads read ahead without a limit.
    return pa.RecordBatchReader.from_batches(first.schema, batches()).__arrow_c_stream__()


def query_run(run: Run, sql: str) -> Iterator[pd.DataFrame]:
    """A query of a built-in search's tables. Only the columns that it names are read."""
    words = set(re.findall(r"\w+", sql))
    streams = {
        name: chunks(run, name, [each for each in run.tables[name].schema.names if each in words])
        for name in re.findall(r"(?:FROM|JOIN) (\w+)", sql)
        if name in run.tables
    }
    return (rows.to_pandas() for rows in query(sql, **streams))


def by_place(stream: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The same rows, with the columns called c0, c1 and so on."""
    for rows in stream:
        yield rows.rename_columns([f"c{place}" for place in range(rows.num_columns)])


def counts(run: Run, table: str, keys: Sequence[str], called: str) -> Iterator[pd.DataFrame]:
    """How many rows any table has in each group, in the order of `keys`, with nulls first."""
    # A user's keys may be too wide for DuckDB's sort. Ours puts nulls last, but for these flags.
    terms = ", ".join(f"c{place} IS NOT NULL, c{place}" for place in range(len(keys)))
    sql = f"SELECT {terms}, count(*) FROM given GROUP BY ALL"
    groups = by_place(query(sql, given=by_place(chunks(run, table, keys))))
    for rows in merge_sort(groups, [(f"c{place}", "ascending") for place in range(2 * len(keys))]):
        columns = [*rows.columns[1::2], rows.columns[-1]]
        yield pa.table(columns, names=[*keys, called]).to_pandas()


def cell_counts(grids: str, side: int, called: str) -> str:
    """The query for how often each symbol is in each cell. `grids` selects a column `symbols`."""
    return f"""
        SELECT place // {side:d} + 1 AS "row", place % {side:d} + 1 AS "column", symbol,
            count(*) AS {called}
        FROM (SELECT unnest(symbols) AS symbol, unnest(range({side**2:d})) AS place FROM ({grids}))
        GROUP BY place, symbol ORDER BY ALL"""
