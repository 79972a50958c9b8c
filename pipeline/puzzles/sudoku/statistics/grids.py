"""`sudoku grids`: how many completions there are, and what each cell can hold."""

from collections.abc import Iterator
from typing import ClassVar

import pandas as pd

from pipeline.analysis.base import Analysis, Drawing, Frames, statistic
from pipeline.analysis.figures import Boards, Figure
from pipeline.analysis.queries import cell_counts
from pipeline.puzzles.sudoku.statistics.solve import draw_grids, sudoku_board

_DRAWN = 4


class GridCountAnalysis(Analysis):
    needs: ClassVar = {"subtotals": "grids"}
    example_keys = ("examples",)
    options = ("side", "puzzle")

    @statistic("the number of grids")
    def totals(self) -> Frames:
        count = "coalesce(sum(grids), 0) AS grids FROM subtotals"
        return self.sql(f"SELECT {self.run.options['side']:d}::BIGINT AS side, {count}")

    def figures(self) -> Iterator[Figure]:
        if puzzle := self.run.options["puzzle"]:
            yield Boards(
                "The puzzle",
                "Its clues.",
                [sudoku_board("", puzzle, None, self.run.options.get("box"))],
            )


class GridsAnalysis(GridCountAnalysis):
    needs: ClassVar = {"grids": "grid"}
    drawings: ClassVar = {"grids": Drawing("grid", draw_grids, "box")}

    @statistic("the number of grids")
    def totals(self) -> Frames:
        yield pd.DataFrame({"side": [self.run.options["side"]], "grids": self.run.rows["grids"]})

    @statistic("how many grids have each symbol in each cell")
    def by_cell(self) -> Frames:
        grids = "SELECT split(grid, if(' ' IN grid, ' ', '')) AS symbols FROM grids"
        return self.sql(cell_counts(grids, self.run.options["side"], "grids"))

    def figures(self) -> Iterator[Figure]:
        yield from super().figures()
        puzzle = self.run.options["puzzle"]
        boards = [
            sudoku_board(f"grid {place}", puzzle, row["grid"], self.run.options.get("box"))
            for place, row in enumerate(self.run.head("grids", _DRAWN), 1)
        ]
        yield Boards("The first grids", "Clues are bold." if puzzle else "In order.", boards)
