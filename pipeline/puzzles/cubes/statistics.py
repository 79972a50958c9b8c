"""`cubes`: which numbers spoil an arrangement, and which cubes are the most useful."""

from collections.abc import Iterator
from typing import Any, ClassVar

import pandas as pd

from pipeline.analysis.base import (
    DistancesAnalysis,
    Frames,
    distance_caption,
    row_counts,
    statistic,
)
from pipeline.analysis.display import as_records
from pipeline.analysis.figures import Bars, Board, Boards, Figure
from pipeline.wording import counted, listed

_SHOWN = 10


class CubesAnalysis(DistancesAnalysis):
    needs: ClassVar = {"arrangements": "cubes distance missing"}
    example_keys = ("examples",)

    by_distance = row_counts("the arrangements at each distance", "arrangements", "distance")

    @statistic("how many near misses can't show each number")
    def by_missing(self) -> Frames:
        return self.sql("""
            SELECT number, count(*) AS near_misses
            FROM (SELECT unnest(split(missing, ' ')) AS number FROM arrangements WHERE distance > 0)
            GROUP BY ALL ORDER BY ALL""")

    @statistic("how often each cube is in a solution")
    def by_cube(self) -> Frames:
        return self.sql("""
            SELECT "cube", count(*) AS uses
            FROM (SELECT unnest(split(cubes, ' ')) AS "cube" FROM arrangements WHERE distance = 0)
            GROUP BY ALL ORDER BY ALL""")

    def extra_findings(self) -> dict[str, Any]:
        return {
            "most_missed": as_records(self.table("by_missing").nlargest(_SHOWN, "near_misses")),
            "most_used": as_records(self.table("by_cube").nlargest(_SHOWN, "uses")),
        }

    def describe_extra(self, found: dict[str, Any]) -> Iterator[str]:
        if used := found["most_used"]:
            cubes = self.table("by_cube").query(f"uses == {used[0]['uses']:d}")["cube"]
            which = "cube is" if len(cubes) == 1 else "cubes are"
            uses = counted(used[0]["uses"], "use")
            yield f"The most useful {which} {listed(cubes)}, with {uses}."

    def figures(self) -> Iterator[Figure]:
        boards = list(map(_board, self.nearest_rows("arrangements", 3)))
        yield Boards("Some arrangements", "A row is a cube's six faces.", boards)
        yield self.distance_bars("how many numbers can't be shown")
        missed, used = (pd.DataFrame(self.findings[key]) for key in ("most_missed", "most_used"))
        yield Bars("The numbers that spoil it", "Near misses most often can't show these.", missed)
        yield Bars("The most useful cubes", "Those that are most often in a solution.", used)


def _board(row: dict[str, Any]) -> Board:
    caption = f"lacks {row['missing']}" if row["missing"] else distance_caption(0)
    return Board(caption, row["cubes"].split(), {"top": lambda row, column: True})


ANALYSES = {"cubes": [CubesAnalysis]}
