"""The rows that `sweep show` prints: filtered, sorted and paged, in memory that doesn't grow.

Text takes most of the time to read. So the columns that choose and order the rows are read first,
and the others only from the row groups in which a wanted row turns out to be.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.analysis import sorting
from pipeline.analysis.base import Analysis
from pipeline.analysis.conditions import read_condition
from pipeline.errors import errors_in
from pipeline.runs.reader import RowGroup, column_named
from pipeline.runs.run import row_groups, table_of

_Places = NDArray[np.intp]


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
            self._where = [read_condition(text, self.table, analysis.canonical) for text in where]
        names = sorting.listed_names(columns, known) or known
        self.columns = [column_named(name, self.table).name for name in names]
        self._keys = sorting.read_sort(sort, known)

    def pieces(self, limit: int | None = None, offset: int = 0) -> Iterator[pd.DataFrame]:
        """Up to `limit` rows after the first `offset`, in at least one piece."""
        keys = [key.column for key in self._keys]
        if not keys:
            stream = self._in_order(self.columns, limit, offset)
        elif limit is not None and limit <= sorting.MAX_HELD:
            stream = self._by_key_first(keys, limit, offset)
        else:
            everything = self._in_order(list(dict.fromkeys(self.columns + keys)))
            stream = sorting.sorted_rows(everything, self._keys, limit, offset)
        return (rows.select(self.columns).to_pandas() for rows in stream)

    def _matches(self) -> Iterator[tuple[RowGroup, _Places]]:
        """Each row group with rows that meet the conditions, and their places in it."""
        for group in row_groups(self._run, self.table.name):
            if not all(each.may_hold(group.ends(each.column)) for each in self._where):
                continue
            meets = np.ones(group.rows, bool)
            for each in self._where:
                if meets.any():
                    values = group.read([each.column])[0].combine_chunks()
                    meets &= each.mask(values).to_numpy(zero_copy_only=False)
            if meets.any():
                yield group, np.flatnonzero(meets)

    def _in_order(
        self, columns: list[str], limit: int | None = None, offset: int = 0
    ) -> Iterator[pa.Table]:
        yield self._no_rows(columns)
        for group, places in self._matches():
            wanted = places[offset:][:limit]
            offset = max(0, offset - len(places))
            if len(wanted):
                yield self._taken(group, columns, wanted)
            if limit is not None and not (limit := limit - len(wanted)):
                return

    def _by_key_first(self, keys: list[str], limit: int, offset: int) -> Iterator[pa.Table]:
        keys = list(dict.fromkeys(keys))
        place = "_".join(keys) + "_place"  # Longer than any of them, and so unlike them.

        def keyed() -> Iterator[pa.Table]:
            yield self._no_rows(keys).append_column(place, pa.array([], pa.int64()))
            for group, places in self._matches():
                yield self._taken(group, keys, places).append_column(place, [group.start + places])

        chosen = pa.concat_tables(sorting.sorted_rows(keyed(), self._keys, limit, offset))
        wanted = chosen[place].to_numpy()
        left, found = np.sort(wanted), [self._no_rows(self.columns)]
        for group in row_groups(self._run, self.table.name):
            here, left = np.split(left, [np.searchsorted(left, group.start + group.rows)])
            if len(here):
                found.append(self._taken(group, self.columns, here - group.start))
            if not len(left):
                break
        yield pa.concat_tables(found).take(np.argsort(np.argsort(wanted)))

    def _taken(self, group: RowGroup, columns: list[str], places: _Places) -> pa.Table:
        rows = group.read(columns)
        rows = rows if len(places) == len(rows) else rows.take(places)
        return rows.cast(self._no_rows(columns).schema)

    def _no_rows(self, columns: list[str]) -> pa.Table:
        return self.table.schema.empty_table().select(columns)
