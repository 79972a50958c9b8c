"""The queries that statistics are made of."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from pipeline.runs.run import Run, chunks
from pipeline.runs.sql import by_position, query


def query_run(run: Run, sql: str) -> Iterator[pd.DataFrame]:
    """A query of a built-in search's tables. Only the columns that it names are read."""
    words = set(re.findall(r"\w+", sql))
    streams = {
        name: chunks(run, name, [each for each in run.tables[name].schema.names if each in words])
        for name in re.findall(r"(?:FROM|JOIN) (\w+)", sql)
        if name in run.tables
    }
    return (rows.to_pandas() for rows in query(sql, **streams))


def counts(run: Run, table: str, keys: Sequence[str], count_name: str) -> Iterator[pd.DataFrame]:
    """How many rows any table has in each group, in the order of `keys`, with nulls first."""
    sql = "SELECT *, count(*) FROM given GROUP BY ALL ORDER BY ALL"
    for rows in query(sql, given=by_position(chunks(run, table, keys))):
        yield rows.rename_columns([*keys, count_name]).to_pandas()


def cell_counts(grids: str, side: int, count_name: str) -> str:
    """The query for how often each symbol is in each cell. `grids` selects a column `symbols`."""
    return f"""
        SELECT cell // {side:d} + 1 AS "row", cell % {side:d} + 1 AS "column", symbol,
            count(*) AS {count_name}
        FROM (SELECT unnest(symbols) AS symbol, unnest(range({side**2:d})) AS cell FROM ({grids}))
        GROUP BY cell, symbol ORDER BY ALL"""
