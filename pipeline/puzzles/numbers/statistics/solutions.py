"""`numbers solutions`: how many ways there are to solve each game."""

import functools
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pipeline.analysis.base import Pieces, row_counts, statistic
from pipeline.analysis.figures import Bars, Figure
from pipeline.puzzles.numbers.hits import describe_hits
from pipeline.puzzles.numbers.statistics.expressions import ExpressionsAnalysis
from pipeline.puzzles.numbers.statistics.games import EXTREMES, Block, Extremes
from pipeline.wording import counted

_COLUMNS = ["tiles", "weight", "solutions", "near_misses"]
_BANDS = {"0": 0, "1": 1, "2-9": 2, "10-99": 10, "100-999": 100, "1,000 or more": 1000}
"""Numbers of solutions, each band with its least."""


class _Totals:
    """All that one pass over `counts` gathers."""

    def __init__(self, targets: int) -> None:
        self.selections = 0
        self.by_target = {
            name: np.zeros(targets, np.int64) for name in ("solved", "solutions", "near_misses")
        }
        self.at_least = np.zeros(len(_BANDS), np.int64)
        """For each band, the games that are in it or above it."""
        self.extremes = Extremes("solutions")
        self.examples = np.full(targets, None)
        """For each target, the first selection that makes it in exactly one way."""

    def add(self, block: Block) -> None:
        solutions = block.matrix("solutions")
        self.selections += len(solutions)
        self.by_target["solved"] += (solutions > 0).sum(axis=0)
        self.by_target["solutions"] += solutions.sum(axis=0)
        self.by_target["near_misses"] += block.matrix("near_misses").sum(axis=0)
        self.at_least += [np.count_nonzero(solutions >= least) for least in _BANDS.values()]
        self.extremes.add(block, solutions.sum(axis=1))
        is_single = solutions == 1
        if len(new := np.flatnonzero(is_single.any(axis=0) & pd.isna(self.examples))):
            self.examples[new] = block.tiles(is_single[:, new].argmax(axis=0))

    @property
    def bands(self) -> list[int]:
        return (-np.diff(self.at_least, append=0)).tolist()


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
    def by_target(self) -> Pieces:
        totals = self._totals
        columns = {"target": self.targets, "selections": totals.selections}
        yield pd.DataFrame(columns | totals.by_target)

    @statistic("the solutions of each selection")
    def by_tiles(self) -> Pieces:
        return map(_selections, self.blocks("counts", ["tiles", "weight", "solutions"]))

    by_solutions = row_counts(
        "how many games have each number of solutions", "counts", "solutions", "games"
    )

    @statistic("the games with exactly one solution")
    def one_solution(self) -> Pieces:
        return self.sql("SELECT tiles, target FROM counts WHERE solutions = 1")

    def findings(self) -> dict[str, Any]:
        totals = self._totals
        return {
            "selections": totals.selections,
            "games": self.run.rows["counts"],
            "solved": int(totals.by_target["solved"].sum()),
            "one_solution": totals.bands[1],
            **self.target_findings(),
            "best_selections": totals.extremes.most,
        }

    def describe(self, found: dict[str, Any]) -> Iterator[str]:
        yield (
            f"{describe_hits(found)}: "
            f"{counted(found['selections'], 'selection')}, {counted(found['targets'], 'target')}."
        )
        yield (
            f"{found['solved']:,} of {counted(found['games'], 'game')} can be solved, "
            f"{found['one_solution']:,} in exactly one way."
        )
        yield from self.describe_targets(found)
        if found["selections"] > 1 and found["solutions"]:
            best = found["best_selections"][0]
            solutions = counted(best["solutions"], "solution")
            yield f"The best selection is {best['tiles']}: it has {solutions}."

    def figures(self) -> Iterator[Figure]:
        totals = self._totals
        yield from self.expression_figures()
        if self.run.rows["counts"] > 1:
            bands = pd.DataFrame({"solutions": list(_BANDS), "games": totals.bands})
            yield Bars("Ways to solve a game", "The games, by their number of solutions.", bands)
            targets = self.table("by_target").assign(tiles=totals.examples).dropna()
            poorest = targets.nsmallest(EXTREMES, "solutions")
            yield self.example_games(
                "The hardest games",
                f"Of the {totals.bands[1]:,} with only one solution, one for each of the targets "
                "that have the fewest.",
                "solutions",
                list(zip(poorest["tiles"], poorest["target"], strict=True)),
            )
        if totals.selections > 1:
            yield from totals.extremes.bars("solutions")
