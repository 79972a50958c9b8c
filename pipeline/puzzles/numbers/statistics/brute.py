"""`numbers brute`: how much of the classic space is legal, and how much of that is a solution."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.analysis.base import Pieces, statistic
from pipeline.analysis.display import percent
from pipeline.analysis.figures import Bars, Figure, count_bars
from pipeline.analysis.grouping import counts, frames, sums
from pipeline.puzzles.numbers.statistics.expressions import ExpressionsAnalysis
from pipeline.runs.run import chunks
from pipeline.wording import counted

_SUMMED = ("candidates", "legal", "solutions", "near_misses")


class BruteAnalysis(ExpressionsAnalysis):
    needs: ClassVar = {
        "solutions": "tiles value distance tiles_used expression",
        "subtotals": "tiles candidates legal",
    }

    @statistic("the solutions and near misses of each target")
    def by_target(self) -> Pieces:
        # By value, since a row names only its nearest target.
        targets, near = self.targets, self.run.options["near"]
        exact, within = np.zeros((2, len(targets)), np.int64)
        for piece in counts(self.run, "solutions", ["value"], "rows"):
            below = np.concatenate([[0], piece["rows"].cumsum()]).astype(np.int64)
            for total, reach in ((exact, 0), (within, near)):
                ends = np.searchsorted(piece["value"], [targets - reach, targets + reach + 1])
                total += below[ends[1]] - below[ends[0]]
        yield pd.DataFrame({"target": targets, "solutions": exact, "near_misses": within - exact})

    @statistic("the candidates, legal ones, solutions and near misses of each selection")
    def by_tiles(self) -> Pieces:
        def both_tables() -> Iterator[pa.Table]:
            yield from map(_widened, chunks(self.run, "subtotals", ["tiles", *_SUMMED[:2]]))
            yield from map(_widened, self.hits_and_misses("tiles"))

        return frames(sums(both_tables, ["tiles"]))

    def findings(self) -> dict[str, Any]:
        (totals,) = sums(lambda: chunks(self.run, "subtotals", _SUMMED[:2]), [])
        return {**totals.to_pylist()[0], **self.target_findings()}

    def describe(self, found: dict[str, Any]) -> Iterator[str]:
        yield (
            f"{counted(found['solutions'], 'solution')} and "
            f"{counted(found['near_misses'], 'near miss', 'near misses')}, "
            f"for {counted(found['targets'], 'target')}."
        )
        share = percent(found["legal"] / (found["candidates"] or 1))
        candidates = counted(found["candidates"], "candidate")
        yield f"Legal: {found['legal']:,} of {candidates} ({share})."
        yield from self.describe_targets(found)

    def figures(self) -> Iterator[Figure]:
        found = self.findings()
        stages = ["candidates", "legal", "near_misses", "solutions"]
        yield Bars(
            "From candidates to solutions",
            "A candidate is legal if each of its steps gives a positive whole number.",
            count_bars((name.replace("_", " ") for name in stages), map(found.__getitem__, stages)),
            ("", "expressions"),
        )
        yield from self.expression_figures()


def _widened(rows: pa.Table) -> pa.Table:
    """With zeros for the columns that the other table brings."""
    zeros = np.zeros(len(rows), np.int64)
    summed = {name: rows[name] if name in rows.column_names else zeros for name in _SUMMED}
    return pa.table({"tiles": rows["tiles"], **summed})
