"""The findings and the figure that every table with a small `distance` has."""

from typing import Any

import pandas as pd

from pipeline.analysis.figures import Bars, count_bars
from pipeline.runs.run import Run


def distance_findings(by_distance: pd.DataFrame, column: str) -> dict[str, Any]:
    """Under the names that the search's own summary uses."""
    counts = dict(zip(by_distance["distance"], by_distance[column].tolist(), strict=True))
    each = [counts.get(distance, 0) for distance in range(max(counts, default=0) + 1)]
    return {"solutions": each[0], "near_misses": sum(each[1:]), "by_distance": each}


def distance_bars(by_distance: pd.DataFrame, column: str, meaning: str) -> Bars:
    return Bars(
        "Solutions and near misses",
        f"The distance is {meaning}.",
        count_bars(by_distance["distance"], by_distance[column]),
        ("distance", column),
    )


def nearest_rows(
    run: Run, table: str, by_distance: pd.DataFrame, each: int
) -> list[dict[str, Any]]:
    """The first few rows at each of the two least distances."""
    distances = by_distance["distance"].tolist()[:2]
    return [row for distance in distances for row in run.head(table, each, distance=distance)]


def distance_caption(distance: int) -> str:
    return f"distance {distance}" if distance else "a solution"
