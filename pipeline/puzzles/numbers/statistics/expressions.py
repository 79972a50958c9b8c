"""What `numbers solutions` and `numbers brute` share: a table of expressions near the targets."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.analysis.base import Pieces, statistic
from pipeline.analysis.figures import (
    Bars,
    Figure,
    Listing,
    Plot,
    count_bars,
    smoothing_for,
    table_bars,
    thinned,
)
from pipeline.analysis.grouping import counts, frames, sums
from pipeline.puzzles.numbers.statistics.games import (
    EXTREMES,
    GamesAnalysis,
    extreme_targets,
    name_targets,
    target_heat_map,
)
from pipeline.runs.run import chunks
from pipeline.wording import counted


class ExpressionsAnalysis(GamesAnalysis):
    """A subclass has the statistic `by_target`, with the column `solutions`."""

    options = ("targets", "near")

    @statistic("the rows at each distance from their nearest target")
    def by_distance(self) -> Pieces:
        return counts(self.run, "solutions", ["distance"], "expressions")

    @statistic("the solutions and near misses with each number of tiles")
    def by_tiles_used(self) -> Pieces:
        return frames(sums(lambda: self.hits_and_misses("tiles_used"), ["tiles_used"]))

    def hits_and_misses(self, key: str) -> Iterator[pa.Table]:
        for chunk in chunks(self.run, "solutions", [key, "distance"]):
            is_hit = pc.equal(chunk["distance"], 0)
            yield pa.table({key: chunk[key], "solutions": is_hit, "near_misses": pc.invert(is_hit)})

    def target_findings(self) -> dict[str, Any]:
        by_target = self.table("by_target")
        solutions = by_target["solutions"]
        return {
            "targets": len(by_target),
            "solutions": int(solutions.sum()),
            "near_misses": self.run.rows["solutions"] - int(solutions.sum()),
            "poorest": extreme_targets(by_target, "solutions", solutions.min()),
            "richest": extreme_targets(by_target, "solutions", solutions.max()),
        }

    def describe_targets(self, found: dict[str, Any]) -> Iterator[str]:
        if found["poorest"]["solutions"] != found["richest"]["solutions"]:
            for adjective in ("richest", "poorest"):
                solutions = counted(found[adjective]["solutions"], "solution")
                yield f"{name_targets(adjective, found[adjective])}, with {solutions}."

    def expression_figures(self) -> Iterator[Figure]:
        solutions = self.table("by_target").set_index("target")["solutions"]
        if len(solutions) > 1:
            smoothing = smoothing_for(len(solutions))
            dots = " The line is a running mean of the dots." if smoothing > 1 else ""
            yield Plot(
                "Solutions by target",
                f"The solutions of each target, over all selections.{dots}",
                {"solutions": thinned(solutions)},
                "target",
                "solutions",
                smoothing=smoothing,
            )
            yield target_heat_map(
                "The rich targets",
                "The stronger the colour, the more solutions.",
                solutions,
                "{:,.0f}".format,
            )
        yield Bars(
            "Solutions and near misses",
            "The expressions at each distance from their nearest target.",
            table_bars(self.by_distance(), "distance", "expressions"),
            ("distance", "expressions"),
        )
        used = self.table("by_tiles_used").query("solutions > 0")
        yield Bars(
            "How many tiles it takes",
            "The solutions, by the tiles that they use.",
            count_bars(used["tiles_used"], used["solutions"]),
            ("tiles", "solutions"),
        )
        nearest = {"distance": 0} if solutions.any() else {}
        rows = self.run.head("solutions", EXTREMES, **nearest)
        yield Listing(
            f"The first {'solutions' if nearest else 'near misses'}",
            "From the table solutions.",
            pd.DataFrame(rows, columns=["tiles", "value", "expression"]),
        )
