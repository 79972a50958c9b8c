"""`tiles`: the boards of each puzzle, by how nearly symmetric they are."""

import json
import re
from collections.abc import Iterator
from typing import Any, ClassVar

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.analysis.base import Analysis, Pieces, statistic
from pipeline.analysis.distances import (
    distance_bars,
    distance_caption,
    distance_findings,
    nearest_rows,
)
from pipeline.analysis.figures import Board, Boards, Cell, Figure, Listing
from pipeline.analysis.grouping import counts, frames, sums
from pipeline.puzzles.distances import describe_distances
from pipeline.runs.run import chunks
from pipeline.wording import counted

_PUZZLES_SHOWN = 20


class TilesAnalysis(Analysis):
    needs: ClassVar = {"boards": "puzzle rows placement distance"}
    shown = ("by_distance", "by_puzzle")

    @statistic("the boards at each distance")
    def by_distance(self) -> Pieces:
        return counts(self.run, "boards", ["distance"], "boards")

    @statistic("the solutions and near misses of each puzzle")
    def by_puzzle(self) -> Pieces:
        def rows() -> Iterator[pa.Table]:
            # A puzzle with no board has no row, but the tally names it.
            names = pa.array([json.loads(key)[0] for key in self.run.tally], pa.string())
            never = pa.array([False] * len(names), pa.bool_())
            yield pa.table({"puzzle": names, "solutions": never, "near_misses": never})
            for chunk in chunks(self.run, "boards", ["puzzle", "distance"]):
                solves = pc.equal(chunk["distance"], 0)
                columns = {"solutions": solves, "near_misses": pc.invert(solves)}
                yield pa.table({"puzzle": chunk["puzzle"], **columns})

        return frames(sums(rows, ["puzzle"]))

    def findings(self) -> dict[str, Any]:
        solutions: pd.Series[int] = self.table("by_puzzle")["solutions"]
        return distance_findings(self.table("by_distance"), "boards") | {
            "puzzles": len(solutions),
            "solved": int((solutions > 0).sum()),
            "one_solution": int((solutions == 1).sum()),
        }

    def describe(self, found: dict[str, Any]) -> Iterator[str]:
        yield f"{describe_distances(found)}."
        if found["puzzles"] > 1:
            yield (
                f"{found['solved']:,} of {counted(found['puzzles'], 'puzzle')} can be solved, "
                f"{found['one_solution']:,} in exactly one way."
            )

    def figures(self) -> Iterator[Figure]:
        by_distance, by_puzzle = self.table("by_distance"), self.table("by_puzzle")
        yield Boards(
            "Some boards",
            "Heavy lines run round the tiles. A cell that differs from its mirror is marked.",
            [_board(row) for row in nearest_rows(self.run, "boards", by_distance, 4)],
        )
        yield distance_bars(by_distance, "boards", "how many pairs of mirror cells differ")
        if len(by_puzzle) > 1:
            shown = by_puzzle.head(_PUZZLES_SHOWN)
            yield Listing("The puzzles", f"{len(shown):,} of {len(by_puzzle):,}, by name.", shown)


def _board(board: dict[str, Any]) -> Board:
    rows, tile_at = board["rows"].split(), _owners(board["placement"])

    def cell(row: int, column: int) -> Cell:
        here = tile_at[row + 1, column + 1]
        styles = {
            "top": here != tile_at.get((row, column + 1)),
            "left": here != tile_at.get((row + 1, column)),
            "wrong": rows[row][column] != rows[column][row],
        }
        return Cell(rows[row][column], " ".join(name for name in styles if styles[name]))

    caption = ": ".join(filter(None, [board["puzzle"], distance_caption(board["distance"])]))
    places = range(len(rows))
    return Board(caption, [[cell(row, column) for column in places] for row in places])


def _owners(placement: str) -> dict[tuple[int, int], tuple[int, int]]:
    """For each cell, the first cell of the tile that covers it."""
    return {
        (int(row) + step * down, int(column) + step * (not down)): (int(row), int(column))
        for down, half in enumerate(placement.split("/"))
        for tile, row, column in re.findall(r"(\d+)@r(\d)c(\d)", half)
        for step in range(len(tile))
    }


ANALYSES = {"tiles": [TilesAnalysis]}
