"""Any run at all, by the tables that its manifest declares."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.analysis.base import Analysis, Pieces, Statistic
from pipeline.analysis.display import listed
from pipeline.analysis.figures import Bars, Figure, Listing, table_bars
from pipeline.analysis.grouping import counts
from pipeline.runs.run import chunks
from pipeline.tables import Column, Table
from pipeline.wording import counted

_LISTED = 10
_COLUMNS = {
    "table": pa.string(),
    "column": pa.string(),
    "type": pa.string(),
    "rows": pa.int64(),
    "nulls": pa.int64(),
    "least": pa.int64(),
    "greatest": pa.int64(),
    "average": pa.float64(),
}


@dataclasses.dataclass
class _Summary:
    """Of one column. Only numbers and booleans, as 0 and 1, have the last three."""

    nulls: int = 0
    least: int | None = None
    greatest: int | None = None
    total: float | None = None

    def add(self, values: pa.ChunkedArray, column: Column) -> None:
        self.nulls += values.null_count
        if column.type == "string" or not len(values):
            return
        numbers = values.cast(pa.int64())
        ends = [*pc.min_max(numbers).as_py().values(), self.least, self.greatest]
        known = [end for end in ends if end is not None]
        self.least, self.greatest = min(known), max(known)
        self.total = (self.total or 0) + numbers.to_numpy().sum(dtype=float)


class GeneralAnalysis(Analysis):
    shown = ("columns",)

    @functools.cached_property
    def _main(self) -> Table:
        return next(iter(self.run.tables.values()))

    @functools.cached_property
    def statistics(self) -> dict[str, Statistic]:
        offered = {"columns": Statistic("the range and average of every column", self._columns)}
        for name in self._main.schema.names:
            meaning = f"the rows of {self._main.name} with each value of {name}"
            offered[f"by_{name}"] = Statistic(meaning, functools.partial(self._by, name))
        return offered

    def _by(self, column: str) -> Pieces:
        return counts(self.run, self._main.name, [column], _count_name(column))

    def _columns(self) -> Pieces:
        rows = [row for table in self.run.tables.values() for row in self._summaries(table)]
        found = pa.Table.from_pylist(
            [dict(zip(_COLUMNS, row, strict=True)) for row in rows], pa.schema(_COLUMNS)
        )
        ends = {name: pd.array(found[name].to_pylist(), "Int64") for name in ("least", "greatest")}
        yield found.to_pandas().assign(**ends)

    def _summaries(self, table: Table) -> Iterator[tuple[object, ...]]:
        summaries, rows = (
            {column: _Summary() for column in table.columns},
            self.run.rows[table.name],
        )
        for chunk in chunks(self.run, table.name):
            for column, summary in summaries.items():
                summary.add(chunk[column.name], column)
        for column, each in summaries.items():
            average = None if each.total is None else each.total / rows
            yield (
                table.name,
                column.name,
                column.type,
                rows,
                each.nulls,
                each.least,
                each.greatest,
                average,
            )

    def findings(self) -> dict[str, Any]:
        return {"rows": self.run.rows, "tally": dict(self.run.tally)}

    def describe(self, found: dict[str, Any]) -> Iterator[str]:
        rows = (f"{counted(count, 'row')} in {table}" for table, count in found["rows"].items())
        yield f"{listed(rows)}."
        if tally := found["tally"]:
            yield f"Counted: {listed((f'{name} {tally[name]:,}' for name in tally), _LISTED)}."

    def figures(self) -> Iterator[Figure]:
        for column in filter(_has_few_values, self._main.columns):
            yield Bars(
                f"Rows by {column.name}",
                column.meaning,
                table_bars(self._by(column.name), column.name, _count_name(column.name)),
                (column.name, "rows"),
            )
        for name, table in self.run.tables.items():
            rows = pd.DataFrame(self.run.head(name, _LISTED))
            yield Listing(f"The first rows of {name}", table.meaning, rows)
        yield Listing("The columns", "A boolean counts as 0 or 1.", self.table("columns"))


def _count_name(column: str) -> str:
    return "rows" if column != "rows" else "times"


def _has_few_values(column: Column) -> bool:
    return column.name == "distance" or column.type == "bool" or column.encoding == "dictionary"
