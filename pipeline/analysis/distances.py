"""What the analysis of every search with solutions, and near misses at a small distance, has."""

from typing import Any

from pipeline.analysis.base import Analysis
from pipeline.analysis.figures import Bars


class DistancesAnalysis(Analysis):
    """A subclass has the statistic `by_distance`, whose second column is the count."""

    shown: tuple[str, ...] = ("by_distance",)

    def distance_bars(self, meaning: str) -> Bars:
        caption = f"The distance is {meaning}."
        return Bars("Solutions and near misses", caption, self.table("by_distance"))

    def nearest_rows(self, table: str, each: int) -> list[dict[str, Any]]:
        """The first few rows at each of the two least distances."""
        distances = self.table("by_distance")["distance"].tolist()[:2]
        return [row for least in distances for row in self.run.head(table, each, distance=least)]


def distance_caption(distance: int) -> str:
    return f"distance {distance}" if distance else "a solution"
