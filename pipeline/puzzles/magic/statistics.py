"""`magic`: the squares at each distance, their kinds, and where each number tends to be."""

import math
from collections.abc import Iterator
from typing import Any, ClassVar

import pandas as pd

from pipeline.analysis.base import DistancesAnalysis, Drawing, Frames, distance_caption, statistic
from pipeline.analysis.figures import Bars, Board, Boards, Figure, HeatMap, Spot, square
from pipeline.analysis.queries import cell_counts
from pipeline.puzzles.magic.rules import magic_lines
from pipeline.puzzles.magic.search import KINDS, draw

_MAX_ROWS_MAPPED = 5_000_000  # Splitting every square into its cells would hold up the report.


class MagicCountAnalysis(DistancesAnalysis):
    needs: ClassVar = {"subtotals": "distance squares"}
    options = ("order", "sum", "unique")
    formats: ClassVar = {"number": str}

    @statistic("the squares at each distance")
    def by_distance(self) -> Frames:
        return self.sql("""
            SELECT distance, sum(squares) AS squares FROM subtotals GROUP BY ALL ORDER BY ALL""")

    def figures(self) -> Iterator[Figure]:
        yield self.distance_bars("how many rows, columns and main diagonals miss the sum")


class MagicAnalysis(MagicCountAnalysis):
    needs: ClassVar = {"squares": f"cells distance {' '.join(KINDS)}"}
    example_keys = ("example", "examples")
    drawings: ClassVar = {
        "squares": Drawing("cells", lambda text: draw(text.split(), math.isqrt(len(text.split()))))
    }

    @statistic("the squares at each distance, and how many are of each kind")
    def by_distance(self) -> Frames:
        kinds = ", ".join(f"count_if({kind}) AS {kind}" for kind in KINDS)
        return self.sql(f"""
            SELECT distance, count(*) AS squares, {kinds} FROM squares GROUP BY ALL ORDER BY ALL""")

    @statistic("how many magic squares have each number in each cell")
    def by_cell(self) -> Frames:
        magic = "SELECT split(cells, ' ')::BIGINT[] AS symbols FROM squares WHERE distance = 0"
        for cells in self.sql(cell_counts(magic, self.run.options["order"], "squares")):
            yield cells.rename(columns={"symbol": "number"})

    def figures(self) -> Iterator[Figure]:
        boards = [_board(row, self.run.options["sum"]) for row in self.nearest_rows("squares", 3)]
        yield Boards("Some squares", "In a near miss, the lines that miss are marked.", boards)
        yield from super().figures()
        if not self.findings["solutions"]:
            return
        squares = [self.findings[name] for name in ("solutions", *KINDS)]
        kinds = pd.DataFrame({"kind": ["all", *KINDS], "squares": squares})
        yield Bars("Kinds of magic square", "A square may be of several kinds.", kinds)
        if self.run.rows["squares"] <= _MAX_ROWS_MAPPED:
            yield self._least_number_heat_map()

    def _least_number_heat_map(self) -> HeatMap:
        cells = self.table("by_cell")
        least = cells[cells["number"] == cells["number"].min()]
        found = least.set_index(["row", "column"])["squares"].to_dict()
        most, lines = max(found.values()), range(1, self.run.options["order"] + 1)

        def spot(row: int, column: int) -> Spot:
            count = found.get((row, column), 0)
            return Spot(count / most, f"r{row}c{column}: {count:,}", f"{count:,}")

        return HeatMap(
            f"Where the {least['number'].iloc[0]} is",
            "How many magic squares have the least number in each cell.",
            [(f"r{row}", [spot(row, column) for column in lines]) for row in lines],
            [(f"c{column}", 1) for column in lines],
            ("0", f"{most:,}"),
        )


def _board(row: dict[str, Any], total: int) -> Board:
    numbers = [int(word) for word in row["cells"].split()]
    side = math.isqrt(len(numbers))
    lines = magic_lines(side)
    wrong = {cell for line in lines if sum(numbers[at] for at in line) != total for cell in line}
    styles = {"wrong": lambda down, across: down * side + across in wrong}
    return Board(distance_caption(row["distance"]), square(numbers, side), styles)


ANALYSES = {"magic": [MagicAnalysis, MagicCountAnalysis]}
