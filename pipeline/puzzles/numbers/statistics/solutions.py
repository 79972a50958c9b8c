"""`numbers solutions`: how many ways there are to solve each game."""

import functools
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pipeline.analysis.base import Frames, row_counts, statistic
from pipeline.analysis.figures import Figure
from pipeline.puzzles.numbers.statistics.base import EXTREMES
from pipeline.puzzles.numbers.statistics.expressions import ExpressionsAnalysis
from pipeline.puzzles.numbers.statistics.games import Block, Extremes
from pipeline.wording import counted

_COLUMNS = ["tiles", "weight", "solutions", "near_misses"]


class _Totals:
    """All that one pass over `counts` gathers."""

    def __init__(self, targets: int) -> None:
        self.selections = self.one_solution = 0
        self.by_target = {
            name: np.zeros(targets, np.int64) for name in ("solved", "solutions", "near_misses")
        }
        self.extremes = Extremes("solutions")
        self.examples = np.full(targets, None)
        """For each target, the first selection that makes it in exactly one way."""

    def add(self, block: Block) -> None:
        solutions = block.matrix("solutions")
        self.selections += len(solutions)
        self.by_target["solved"] += (solutions > 0).sum(axis=0)
        self.by_target["solutions"] += solutions.sum(axis=0)
        self.by_target["near_misses"] += block.matrix("near_misses").sum(axis=0)
        self.extremes.add(block, solutions.sum(axis=1))
        is_single = solutions == 1
        self.one_solution += int(np.count_nonzero(is_single))
        if len(new := np.flatnonzero(is_single.any(axis=0) & pd.isna(self.examples))):
            self.examples[new] = block.tiles(is_single[:, new].argmax(axis=0))


def _selections(block: Block) -> pd.DataFrame:
    solutions = block.matrix("solutions")
    return block.selections("weight").assign(
        targets=block.targets, solved=(solutions > 0).sum(axis=1), solutions=solutions.sum(axis=1)
    )


class SolutionsAnalysis(ExpressionsAnalysis):
    needs: ClassVar = {
        "solutions": "tiles value distance tiles_used expression",
        "counts": "tiles weight target solutions near_misses",
    }

    @functools.cached_property
    def _totals(self) -> _Totals:
        totals = _Totals(len(self.targets))
        for block in self.blocks("counts", _COLUMNS):
            totals.add(block)
        return totals

    @statistic("the solutions and near misses of each target")
    def by_target(self) -> Frames:
        totals = self._totals
        columns = {"target": self.targets, "selections": totals.selections}
        yield pd.DataFrame(columns | totals.by_target)

    @statistic("the solutions of each selection")
    def by_tiles(self) -> Frames:
        return map(_selections, self.blocks("counts", ["tiles", "weight", "solutions"]))

    by_solutions = row_counts(
        "how many games have each number of solutions", "counts", "solutions", "games"
    )

    @statistic("the games with exactly one solution")
    def one_solution(self) -> Frames:
        return self.sql("SELECT tiles, target FROM counts WHERE solutions = 1")

    def extra_findings(self) -> dict[str, Any]:
        totals = self._totals
        extra = {"one_solution": totals.one_solution, "best_selections": totals.extremes.most}
        return super().extra_findings() | extra

    def describe_extra(self, found: dict[str, Any]) -> Iterator[str]:
        yield f"Games with exactly one solution: {found['one_solution']:,}."
        yield from super().describe_extra(found)
        if found["selections"] > 1 and found["solutions"]:
            best = found["best_selections"][0]
            solutions = counted(best["solutions"], "solution")
            yield f"The best selection is {best['tiles']}: it has {solutions}."

    def figures(self) -> Iterator[Figure]:
        totals = self._totals
        yield from self.expression_figures()
        if self.run.rows["counts"] > 1:
            yield self.solution_bars()
            targets = self.table("by_target").assign(tiles=totals.examples).dropna()
            poorest = targets.nsmallest(EXTREMES, "solutions")
            yield self.example_games(
                "The hardest games",
                f"Of the {totals.one_solution:,} with only one solution, one for each of the "
                "targets that have the fewest.",
                "solutions",
                list(zip(poorest["tiles"], poorest["target"], strict=True)),
            )
        if totals.selections > 1:
            yield from totals.extremes.bars("solutions")
