"""What `numbers solutions` and `numbers brute` share: a table of expressions near the targets."""

from collections.abc import Iterator
from typing import Any

from pipeline.analysis.base import Frames, row_counts, statistic
from pipeline.analysis.figures import Bars, Figure, Listing, Plot, first_and_rest
from pipeline.puzzles.numbers.statistics.base import EXTREMES
from pipeline.puzzles.numbers.statistics.games import (
    GamesAnalysis,
    extreme_targets,
    name_targets,
    target_heat_map,
)
from pipeline.wording import counted

HITS = "count(*) FILTER (distance = 0) AS solutions, count(*) FILTER (distance > 0) AS near_misses"


class ExpressionsAnalysis(GamesAnalysis):
    """A subclass has the statistic `by_target`, with the column `solutions`."""

    options = (*GamesAnalysis.options, "near")
    example_keys = ("first", "closer")

    by_distance = row_counts(
        "the rows at each distance from their nearest target",
        "solutions",
        "distance",
        "expressions",
    )

    @statistic("the solutions and near misses with each number of tiles")
    def by_tiles_used(self) -> Frames:
        return self.sql(f"SELECT tiles_used, {HITS} FROM solutions GROUP BY ALL ORDER BY ALL")

    def extra_findings(self) -> dict[str, Any]:
        by_target = self.table("by_target")
        solutions = by_target["solutions"]
        return {
            "targets": len(by_target),
            "poorest": extreme_targets(by_target, "solutions", solutions.min()),
            "richest": extreme_targets(by_target, "solutions", solutions.max()),
        }

    def describe_extra(self, found: dict[str, Any]) -> Iterator[str]:
        if found["poorest"]["solutions"] != found["richest"]["solutions"]:
            for adjective in ("richest", "poorest"):
                solutions = counted(found[adjective]["solutions"], "solution")
                yield f"{name_targets(adjective, found[adjective])}, with {solutions}."

    def expression_figures(self) -> Iterator[Figure]:
        solutions = self.table("by_target").set_index("target")["solutions"]
        if solutions.nunique() > 1:
            caption, series = "Each target's, over all selections.", {"solutions": solutions}
            yield Plot("Solutions by target", caption, series, "target", "solutions", is_noisy=True)
            caption = "The stronger the colour, the more solutions."
            yield target_heat_map("The rich targets", caption, solutions, "{:,.0f}".format)
        caption = "The expressions at each distance from their nearest target."
        yield Bars("Solutions and near misses", caption, first_and_rest(self.by_distance()))
        yield self.tiles_used_bars()
        nearest = {"distance": 0} if solutions.any() else {}
        rows = self.head("solutions", EXTREMES, "tiles value expression", **nearest)
        title = f"The first {'solutions' if nearest else 'near misses'}"
        yield Listing(title, "From the table solutions.", rows)
