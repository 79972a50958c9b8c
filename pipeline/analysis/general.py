"""Any run at all, by the tables that its manifest declares."""

import functools
from collections.abc import Iterator
from typing import Any, ClassVar

import pandas as pd

from pipeline.analysis.base import Analysis, Frames, Statistic
from pipeline.analysis.figures import Bars, Figure, Listing, first_and_rest
from pipeline.analysis.queries import counts
from pipeline.runs.run import chunks
from pipeline.runs.sql import by_position, query
from pipeline.tables import Table
from pipeline.wording import counted, listed

_LISTED = 10
_AS_A_NUMBER = {"string": "NULL::INT", "bool": "{}::INT", "float64": "nullif({}, 'NaN')"}


class GeneralAnalysis(Analysis):
    shown = ("columns",)
    formats: ClassVar = {}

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

    def _by(self, column: str) -> Frames:
        return counts(self.run, self._main.name, [column], "rows" if column != "rows" else "times")

    def _columns(self) -> Frames:
        rows = [row for table in self.run.tables.values() for row in self._summaries(table)]
        # A float can't hold every int64, so a mix of the two stays as it is.
        ends = object if any(row["type"] == "float64" for row in rows) else "Int64"
        types = {"rows": int, "nulls": int, "least": ends, "greatest": ends, "average": float}
        yield pd.DataFrame(rows, dtype=object).astype(dict.fromkeys(rows[0], "str") | types)

    def _summaries(self, table: Table) -> Iterator[dict[str, Any]]:
        """A boolean counts as 0 or 1, and a NaN as a null."""
        structs = []
        for position, column in enumerate(table.columns):
            number = _AS_A_NUMBER.get(column.type, "{}").format(f"c{position}")
            present = f"c{position}" if column.type == "string" else number
            structs.append(
                f"{{rows: count(*), nulls: count(*) - count({present}), 'least': min({number}), "
                f"'greatest': max({number}), average: avg({number})}} AS s{position}"
            )
        given = by_position(chunks(self.run, table.name))
        (found,) = query(f"SELECT {', '.join(structs)} FROM given", given=given)
        for column, summary in zip(table.columns, found.to_pylist()[0].values(), strict=True):
            yield {"table": table.name, "column": column.name, "type": column.type, **summary}

    def extra_findings(self) -> dict[str, Any]:
        return {"rows": self.run.rows, "tally": dict(self.run.tally)}

    def overview(self) -> dict[str, Any]:
        rows = {f"rows_in_{name}": count for name, count in self.run.rows.items()}
        return rows | self.findings["tally"]

    def describe_extra(self, found: dict[str, Any]) -> Iterator[str]:
        rows = (f"{counted(count, 'row')} in {table}" for table, count in found["rows"].items())
        yield f"{listed(rows)}."
        if tally := found["tally"]:
            yield f"Counted: {listed((f'{name} {tally[name]:,}' for name in tally), _LISTED)}."

    def figures(self) -> Iterator[Figure]:
        for column in self._main.columns:
            has_few_values = column.type == "bool" or column.encoding == "dictionary"
            if has_few_values or column.name == "distance":
                rows = first_and_rest(self._by(column.name))
                yield Bars(f"Rows by {column.name}", column.meaning, rows)
        for name, table in self.run.tables.items():
            yield Listing(f"The first rows of {name}", table.meaning, self.head(name, _LISTED))
        caption = "A boolean counts as 0 or 1, and a NaN as a null."
        yield Listing("The columns", caption, self.table("columns"))
