"""What the analyses of graded answers share: accuracy, pass@k, and how answers go wrong."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import pandas as pd

from pipeline.analysis.base import Analysis, Frames, statistic
from pipeline.analysis.figures import Bars, Figure, Listing
from pipeline.analysis.sorting import listed_names
from pipeline.errors import errors_in
from pipeline.runs.reader import column_named
from pipeline.runs.run import chunks
from pipeline.runs.sql import by_position, query
from pipeline.wording import counted, percent

ACCURACY = (
    'count(*) AS answers, count(*) FILTER ("right") AS "right", avg("right"::INT) AS accuracy'
)

# Of n samples, c are right. The share of their k-subsets with none that is right is
# C(n - c, k) / C(n, k): as a product of ratios, it can't overflow (Chen et al., 2021).
_PASS_AT_K = """
    WITH problems AS (
        SELECT {groups} count(*) AS n, count(*) FILTER ("right") AS c FROM answers
        GROUP BY {groups} {problem}
    ), kinds AS (
        SELECT {groups} n, c, count(*) AS problems FROM problems GROUP BY ALL
    ), subsets AS (
        SELECT *, unnest([(2 ** i)::BIGINT for i in range(63) if 2 ** i <= fewest]) AS k
        FROM (SELECT *, min(n) OVER (PARTITION BY {groups} NULL) AS fewest FROM kinds)
    )
    SELECT {groups} k, sum(problems) AS problems, fsum(problems * (1 - list_product(
        [1.0::DOUBLE] || [(n - greatest(c, k) - i) / (n - i) for i in range(least(c, k))]
    ))) / sum(problems) AS pass_at_k
    FROM subsets GROUP BY ALL ORDER BY ALL"""

_EXAMPLES_PER_FAULT, _UNREAD_SHOWN, _FILES_SHOWN = 2, 10, 20
_MAX_EXAMPLE_LENGTH = 80


class AnswersAnalysis(Analysis):
    example_keys = ("first_unread",)
    formats: ClassVar = {**dict.fromkeys(("share", "accuracy", "pass_at_k"), percent), "row": str}
    splittable = ("accuracy", "pass_at_k")
    _by: Sequence[str] = ()
    _faults: ClassVar[Sequence[str]]
    _problem: Sequence[str]
    """The columns in which the samples of one problem agree."""
    _example_columns: Sequence[str]

    def split_by(self, names: Sequence[str]) -> None:
        answers = self.run.tables["answers"]
        with errors_in("--by"):
            listed = listed_names(names, answers.schema.names)
            self._by = list(dict.fromkeys(column_named(name, answers).name for name in listed))
        self.shown = self.splittable

    @statistic("the share of answers that are right")
    def accuracy(self) -> Frames:
        return self._split(f"SELECT {{groups}} {ACCURACY} FROM answers GROUP BY ALL ORDER BY ALL")

    @statistic("the chance that one of k samples of a problem is right")
    def pass_at_k(self) -> Frames:
        return self._split(_PASS_AT_K, self._problem)

    @statistic("the wrong answers with each fault, and their share of all answers")
    def by_fault(self) -> Frames:
        found = pd.concat(self.sql("SELECT fault, count(*) AS answers FROM answers GROUP BY ALL"))
        counts = dict(zip(found["fault"], found["answers"], strict=True))
        answers = [counts.get(each, 0) for each in self._faults]
        rows = pd.DataFrame({"fault": self._faults, "answers": answers})
        yield rows.assign(share=rows["answers"] / (self.run.rows["answers"] or 1))

    @statistic("the accuracy in each file")
    def by_source(self) -> Frames:
        return self.sql(f"SELECT source, {ACCURACY} FROM answers GROUP BY ALL ORDER BY ALL")

    def overview(self) -> dict[str, Any]:
        found = self.findings
        accuracy = found["right"] / found["answers"] if found["answers"] else None
        return super().overview() | {"accuracy": accuracy, **found["faults"]}

    def figures(self) -> Iterator[Figure]:
        if len(passes := self.table("pass_at_k")) > 1:
            caption = "The chance that at least one of k samples of a problem is right."
            yield Bars("pass@k", caption, passes[["k", "pass_at_k"]].astype({"k": str}), full=1)
        faults = self.table("by_fault").query("answers > 0")
        caption = "An answer has the first fault that applies, in this order."
        yield Bars("How answers go wrong", caption, faults[["fault", "answers"]])
        if len(sources := self.table("by_source")) > 1:
            caption = f"The most accurate of {counted(len(sources), 'file')}."
            yield Listing("Accuracy by file", caption, sources.nlargest(_FILES_SHOWN, "accuracy"))
        if len(faults):
            examples = pd.concat(map(self._examples, faults["fault"]), ignore_index=True)
            yield Listing("Some wrong answers", "The first with each fault.", examples)
        unread = self.head("unread", _UNREAD_SHOWN)
        yield Listing("Rows that can't be read", "They count as neither right nor wrong.", unread)

    def _split(self, sql: str, problem: Sequence[str] = ()) -> Frames:
        """A query of `answers`, whose result begins with the `{groups}` of `--by`."""
        names = list(dict.fromkeys(["right", *self._by, *problem]))
        aliases = {name: f"c{place}" for place, name in enumerate(names)}
        sql = sql.format(
            groups="".join(f"{aliases[name]}, " for name in self._by),
            problem=", ".join(aliases[name] for name in problem),
        ).replace("FROM answers", 'FROM (SELECT *, c0 AS "right" FROM answers)')
        for rows in query(sql, answers=by_position(chunks(self.run, "answers", names))):
            own = rows.column_names[len(self._by) :]
            groups = [f"input_{name}" if name in own else name for name in self._by]
            yield rows.rename_columns([*groups, *own]).to_pandas()

    def _examples(self, fault: str) -> pd.DataFrame:
        columns = " ".join(["fault", "row", *self._example_columns, "reason"])
        return self.head("answers", _EXAMPLES_PER_FAULT, columns, fault=fault).map(_one_line)


def _one_line(cell: object) -> object:
    if not isinstance(cell, str):
        return "" if pd.isna(cell) else cell
    line = "; ".join(filter(None, map(str.strip, cell.splitlines())))
    return line if len(line) <= _MAX_EXAMPLE_LENGTH else f"{line[: _MAX_EXAMPLE_LENGTH - 3]}..."
