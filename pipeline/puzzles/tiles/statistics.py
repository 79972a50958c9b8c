"""`tiles`: each puzzle's boards, by how nearly symmetric they are. `make tiles`: the tiles cut."""

import json
from collections.abc import Iterator
from typing import Any, ClassVar

import pyarrow as pa

from pipeline.analysis.base import (
    Analysis,
    DistancesAnalysis,
    Drawing,
    Frames,
    distance_caption,
    row_counts,
    statistic,
)
from pipeline.analysis.figures import Bars, Board, Boards, Figure, Listing
from pipeline.puzzles.tiles.drawing import differing_cells, draw, placed_cells
from pipeline.runs.run import chunks
from pipeline.runs.sql import query
from pipeline.tables import Column, array_of
from pipeline.wording import counted

_PUZZLES_SHOWN, _SOLUTIONS_DRAWN = 20, 4


class TilesAnalysis(DistancesAnalysis):
    needs: ClassVar = {"boards": "puzzle rows placement distance"}
    example_keys = ("puzzles", "examples")
    shown = ("by_distance", "by_puzzle")
    drawings: ClassVar = {"boards": Drawing("placement", draw)}

    by_distance = row_counts("the boards at each distance", "boards", "distance")

    @statistic("the solutions and near misses of each puzzle")
    def by_puzzle(self) -> Frames:
        # A puzzle with no board has no row, but the tally names it.
        names = array_of(
            Column("puzzle", "string", ""), [json.loads(key)[0] for key in self.run.tally]
        )
        sql = """
            SELECT puzzle, count(*) FILTER (distance = 0) AS solutions,
                count(*) FILTER (distance > 0) AS near_misses
            FROM (FROM boards UNION ALL BY NAME FROM named) GROUP BY puzzle
            ORDER BY regexp_replace(puzzle, ':[0-9]+$', ''), len(puzzle), puzzle"""
        boards = chunks(self.run, "boards", ["puzzle", "distance"])
        for rows in query(sql, boards=boards, named=[pa.table({"puzzle": names})]):
            yield rows.to_pandas()

    def extra_findings(self) -> dict[str, Any]:
        solutions = self.table("by_puzzle")["solutions"]
        return {
            "puzzles": len(solutions),
            "solved": int((solutions > 0).sum()),
            "one_solution": int((solutions == 1).sum()),
        }

    def describe_extra(self, found: dict[str, Any]) -> Iterator[str]:
        if found["puzzles"] > 1:
            yield (
                f"{found['solved']:,} of {counted(found['puzzles'], 'puzzle')} can be solved, "
                f"{found['one_solution']:,} in exactly one way."
            )

    def figures(self) -> Iterator[Figure]:
        yield Boards(
            "Some boards",
            "Heavy lines run round the tiles. A cell that differs from its mirror is marked.",
            [_board(row) for row in self.nearest_rows("boards", 4)],
        )
        yield self.distance_bars("how many pairs of mirror cells differ")
        if len(by_puzzle := self.table("by_puzzle")) > 1:
            shown = by_puzzle.head(_PUZZLES_SHOWN)
            yield Listing("The puzzles", f"{len(shown):,} of {len(by_puzzle):,}, by name.", shown)


class MakeTilesAnalysis(Analysis):
    needs: ClassVar = {"puzzles": "across down rows"}
    example_keys = ("examples",)
    options = ("side",)
    shown = ("by_tiles",)
    drawings: ClassVar = {"puzzles": Drawing("rows", lambda rows: map(" ".join, rows.split()))}

    @statistic("the puzzles with each number of tiles")
    def by_tiles(self) -> Frames:
        return self.sql("""
            SELECT len(split(across, ' ')) + len(split(down, ' ')) AS tiles, count(*) AS puzzles
            FROM puzzles GROUP BY ALL ORDER BY ALL""")

    @statistic("the tiles of each length")
    def by_length(self) -> Frames:
        return self.sql("""
            SELECT len(tile) AS length, count(*) AS tiles
            FROM (SELECT unnest(split(across || ' ' || down, ' ')) AS tile FROM puzzles)
            GROUP BY ALL ORDER BY ALL""")

    def extra_findings(self) -> dict[str, Any]:
        tiles = self.table("by_tiles")["tiles"]
        return {"fewest_tiles": int(tiles.min()), "most_tiles": int(tiles.max())}

    def describe_extra(self, found: dict[str, Any]) -> Iterator[str]:
        tiles = " to ".join(map(str, sorted({found["fewest_tiles"], found["most_tiles"]})))
        yield f"Tiles in a puzzle: {tiles}."

    def figures(self) -> Iterator[Figure]:
        first = self.head("puzzles", _PUZZLES_SHOWN)
        caption = "Fill a square with the tiles, so that each row reads as its column."
        yield Listing(
            "The first puzzles", caption, first[["across", "down"]].reset_index(names="row")
        )
        solutions = enumerate(first["rows"].head(_SOLUTIONS_DRAWN))
        boards = [Board(f"the puzzle in row {row}", rows.split(), {}) for row, rows in solutions]
        yield Boards("The first solutions", "Each puzzle has only this one.", boards)
        yield Bars("Tiles in a puzzle", "In both directions.", self.table("by_tiles"))
        yield Bars("Lengths of the tiles", "In cells.", self.table("by_length"))


def _board(board: dict[str, Any]) -> Board:
    rows, (digits, owners) = board["rows"].split(), placed_cells(board["placement"])
    styles = {
        "top": lambda row, column: owners[row + 1, column + 1] != owners.get((row, column + 1)),
        "left": lambda row, column: owners[row + 1, column + 1] != owners.get((row + 1, column)),
        "wrong": lambda row, column: (row + 1, column + 1) in differing_cells(digits),
    }
    caption = ": ".join(filter(None, [board["puzzle"], distance_caption(board["distance"])]))
    return Board(caption, rows, styles)


ANALYSES = {"tiles": [TilesAnalysis], "make tiles": [MakeTilesAnalysis]}
