"""`sudoku grids`: how many completions there are, and what each cell can hold."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import pandas as pd

from pipeline.analysis.base import Analysis, Drawing, Frames, statistic
from pipeline.analysis.display import as_records
from pipeline.analysis.figures import Board, Boards, Figure, Listing
from pipeline.analysis.queries import cell_counts
from pipeline.puzzles.sudoku.searches.grids_by_bands import grid_count
from pipeline.puzzles.sudoku.shapes import Variant
from pipeline.puzzles.sudoku.statistics.solve import VARIANT_OPTIONS, draw_grids, sudoku_board
from pipeline.search import Findings
from pipeline.wording import counted

_DRAWN = 4


def _draw_band(band: str) -> list[str]:
    return list(draw_grids(band.ljust(81, ".")))[:3]


class GridCountAnalysis(Analysis):
    needs: ClassVar = {"subtotals": "grids"}
    example_keys = ("examples",)
    options = ("side", "puzzle")

    @statistic("the number of grids")
    def totals(self) -> Frames:
        count = "coalesce(sum(grids), 0) AS grids FROM subtotals"
        return self.sql(f"SELECT {self.run.options['side']:d}::BIGINT AS side, {count}")

    def figures(self) -> Iterator[Figure]:
        puzzle, variant = self.run.options["puzzle"], Variant.of(self.run.options)
        if puzzle or variant.diagonal or variant.regions:
            board = sudoku_board("", puzzle or "." * self.run.options["side"] ** 2, None, variant)
            yield Boards("The puzzle", "Its clues." if puzzle else "It has no clues.", [board])


class GridsAnalysis(GridCountAnalysis):
    needs: ClassVar = {"grids": "grid"}
    drawings: ClassVar = {"grids": Drawing("grid", draw_grids, VARIANT_OPTIONS)}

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
            sudoku_board(f"grid {place}", puzzle, row["grid"], Variant.of(self.run.options))
            for place, row in enumerate(self.run.head("grids", _DRAWN), 1)
        ]
        yield Boards("The first grids", "Clues are bold." if puzzle else "In order.", boards)


class BandClassesAnalysis(Analysis):
    needs: ClassVar = {"classes": "band bands completions"}
    example_keys = ("examples",)
    drawings: ClassVar = {"classes": Drawing("band", _draw_band)}

    @statistic("the number of grids")
    def totals(self) -> Frames:
        # Python's own integer, since no column type of pandas holds it exactly.
        yield pd.DataFrame({"side": [9], "grids": pd.Series([grid_count(self.run)], dtype=object)})

    def extra_findings(self) -> Findings:
        return {
            "classes": len(self._classes),
            "reduced_bands": int(self._classes["bands"].sum()),
            "reduced_grids": self.run.tally["reduced_grids"],
        }

    def describe_extra(self, found: Findings) -> Iterator[str]:
        bands = counted(found["reduced_bands"], "reduced top band")
        yield f"The count covers {bands}, in {counted(found['classes'], 'class', 'classes')}."
        yield f"They have {found['reduced_grids']:,} reduced completions, each for 9! × 72² grids."

    def figures(self) -> Iterator[Figure]:
        ranked = self._classes.sort_values("completions")
        boards = [
            _band_board(f"{row['completions']:,} reduced completions", row["band"])
            for row in as_records(ranked.head(1)) + as_records(ranked[1:].tail(1))
        ]
        yield Boards("The extremes", "Top bands with the fewest and the most completions.", boards)
        caption = "Each has its least band, its reduced bands, and the reduced completions of each."
        yield Listing("The classes", caption, self._classes)

    @cached_property
    def _classes(self) -> pd.DataFrame:
        return self.head("classes", self.run.rows["classes"])


def _band_board(caption: str, band: str) -> Board:
    board = sudoku_board(caption, None, band.ljust(81, "."))
    return board._replace(rows=board.rows[:3])
