"""A request for rows, as `sweep show` and the rows page take it. No part of it is run as code."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd

from pipeline.analysis import sorting
from pipeline.analysis.base import Analysis
from pipeline.analysis.conditions import read_condition
from pipeline.errors import errors_in
from pipeline.runs.reader import column_named
from pipeline.runs.run import reader_of, table_of
from pipeline.runs.sql import Condition
from pipeline.tables import Table


class RowQuery:
    """A checked request for a table's rows. The arguments are the flags of the same names."""

    def __init__(
        self,
        analysis: Analysis,
        table: str | None = None,
        *,
        where: Sequence[str] = (),
        columns: Sequence[str] = (),
        sort: Sequence[str] = (),
    ) -> None:
        self._run, self.table = analysis.run, table_of(analysis.run, table)
        known = self.table.schema.names
        with errors_in("--where"):
            self._where = [_read_condition(text, self.table, analysis.canonical) for text in where]
        names = sorting.listed_names(columns, known) or known
        self.columns = [column_named(name, self.table).name for name in names]
        self._keys = sorting.read_sort(sort, known)

    def pieces(self, limit: int | None = None, offset: int = 0) -> Iterator[pd.DataFrame]:
        """Up to `limit` rows after the first `offset`, in at least one piece."""
        reader = reader_of(self._run, self.table.name, self.columns)
        return (rows.to_pandas() for rows in reader.select(self._where, self._keys, limit, offset))

    def count(self) -> int:
        """Of all the rows that it gives."""
        if not self._where:
            return self._run.rows[self.table.name]
        return reader_of(self._run, self.table.name, self.columns).count(self._where)


def _read_condition(text: str, table: Table, canonical: Callable[[str, Any], Any]) -> Condition:
    """`canonical` takes a column's name and a value, and gives the value as the column has it."""
    name, operator, value = read_condition(
        text, table.schema.names, lambda name: column_named(name, table).type
    )
    return Condition(name, operator, value if value is None else canonical(name, value))
