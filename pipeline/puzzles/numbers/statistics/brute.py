"""`numbers brute`: how much of the classic space is legal, and how much of that is a solution."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pipeline.analysis.base import Frames, statistic
from pipeline.analysis.figures import Figure
from pipeline.analysis.queries import counts
from pipeline.puzzles.numbers.statistics.expressions import HITS, ExpressionsAnalysis
from pipeline.puzzles.numbers.statistics.patterns import PatternsAnalysis


class BruteAnalysis(PatternsAnalysis, ExpressionsAnalysis):
    needs: ClassVar = {
        "solutions": "tiles value distance tiles_used expression template signs",
        "subtotals": "tiles candidates legal",
    }
    selections_table = "subtotals"

    def count_patterns(self, every: pd.DataFrame) -> pd.DataFrame:
        found = self.sql(f"SELECT tiles_used, template, signs, {HITS} FROM solutions GROUP BY ALL")
        counts = every.merge(pd.concat(found), how="left").fillna(0)
        return counts.astype({"solutions": "int64", "near_misses": "int64"})

    @statistic("the solutions and near misses of each target")
    def by_target(self) -> Frames:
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
    def by_tiles(self) -> Frames:
        return self.sql(f"""
            SELECT tiles, coalesce(sum(candidates), 0) AS candidates,
                coalesce(sum(legal), 0) AS legal, {HITS}
            FROM (FROM subtotals UNION ALL BY NAME FROM solutions) GROUP BY ALL ORDER BY ALL""")

    def describe_extra(self, found: dict[str, Any]) -> Iterator[str]:
        yield from super().describe_extra(found)
        yield from self.describe_patterns()

    def figures(self) -> Iterator[Figure]:
        yield self.funnel()
        yield from self.expression_figures()
        yield from self.pattern_figures()
