"""`numbers brute`: how much of the classic space is legal, and how much of that is a solution."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import pandas as pd

from pipeline.analysis.base import Frames, statistic
from pipeline.analysis.figures import Bars, Figure
from pipeline.analysis.queries import counts
from pipeline.puzzles.numbers.statistics.expressions import HITS, ExpressionsAnalysis


class BruteAnalysis(ExpressionsAnalysis):
    needs: ClassVar = {
        "solutions": "tiles value distance tiles_used expression",
        "subtotals": "tiles candidates legal",
    }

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

    def figures(self) -> Iterator[Figure]:
        stages = ["candidates", "legal", "near_misses", "solutions"]
        rows = [(stage.replace("_", " "), self.findings[stage]) for stage in stages]
        yield Bars(
            "From candidates to solutions",
            "A candidate is legal if each of its steps gives a positive whole number.",
            pd.DataFrame(rows, columns=["", "expressions"]),
        )
        yield from self.expression_figures()
