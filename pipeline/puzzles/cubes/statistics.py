"""`cubes`: which numbers spoil an arrangement, and which cubes are the most useful."""

from collections.abc import Iterator
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.analysis.base import Analysis, Pieces, as_records, statistic
from pipeline.analysis.distances import (
    distance_bars,
    distance_caption,
    distance_findings,
    nearest_rows,
)
from pipeline.analysis.figures import Bars, Board, Boards, Cell, Figure, count_bars
from pipeline.analysis.grouping import counts, ones, sums
from pipeline.puzzles.distances import describe_distances
from pipeline.runs.run import chunks
from pipeline.wording import counted

_TABLE = "arrangements"
_SHOWN = 10


class CubesAnalysis(Analysis):
    needs: ClassVar = {_TABLE: "cubes distance missing"}
    shown = ("by_distance",)

    @statistic("the arrangements at each distance")
    def by_distance(self) -> Pieces:
        return counts(self.run, _TABLE, ["distance"], "arrangements")

    @statistic("how many near misses can't show each number")
    def by_missing(self) -> Pieces:
        yield self._word_counts("missing", "number", "near_misses", solved=False)

    @statistic("how often each cube is in a solution")
    def by_cube(self) -> Pieces:
        yield self._word_counts("cubes", "cube", "uses", solved=True)

    def _word_counts(self, column: str, key: str, called: str, *, solved: bool) -> pd.DataFrame:
        def words() -> Iterator[pa.Table]:
            for chunk in chunks(self.run, _TABLE, [column, "distance"]):
                kept = chunk[column].filter(pc.equal(pc.equal(chunk["distance"], 0), solved))
                each = pc.list_flatten(pc.split_pattern(kept, " "))
                yield pa.table({key: each, called: ones(each)})

        return pa.concat_tables(sums(words, [key])).to_pandas()

    def _commonest(self, name: str, column: str) -> pd.DataFrame:
        return self.table(name).nlargest(_SHOWN, column)

    def findings(self) -> dict[str, Any]:
        return distance_findings(self.table("by_distance"), "arrangements") | {
            "most_missed": as_records(self._commonest("by_missing", "near_misses")),
            "most_used": as_records(self._commonest("by_cube", "uses")),
        }

    def describe(self, found: dict[str, Any]) -> Iterator[str]:
        yield f"{describe_distances(found)}."
        for cube in found["most_used"][:1]:
            yield f"The most useful cube is {cube['cube']}, with {counted(cube['uses'], 'use')}."
        for row in found["most_missed"][:1]:
            misses = counted(row["near_misses"], "near miss", "near misses")
            yield f"The number most often missing is {row['number']}, from {misses}."

    def figures(self) -> Iterator[Figure]:
        by_distance = self.table("by_distance")
        rows = nearest_rows(self.run, _TABLE, by_distance, 3)
        yield Boards("Some arrangements", "A row is a cube's six faces.", list(map(_board, rows)))
        yield distance_bars(by_distance, "arrangements", "how many numbers can't be shown")
        missed, used = (
            self._commonest("by_missing", "near_misses"),
            self._commonest("by_cube", "uses"),
        )
        yield Bars(
            "The numbers that spoil it",
            "Those that near misses most often can't show.",
            count_bars(missed["number"], missed["near_misses"]),
            ("number", "near misses"),
        )
        yield Bars(
            "The most useful cubes",
            "Those that are most often in a solution.",
            count_bars(used["cube"], used["uses"]),
            ("cube", "uses"),
        )


def _board(row: dict[str, Any]) -> Board:
    caption = f"lacks {row['missing']}" if row["missing"] else distance_caption(0)
    return Board(caption, [[Cell(digit, "top") for digit in cube] for cube in row["cubes"].split()])


ANALYSES = {"cubes": [CubesAnalysis]}
