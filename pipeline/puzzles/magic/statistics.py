"""`magic`: the squares at each distance, their kinds, and where each number tends to stand."""

import math
from collections.abc import Iterator
from typing import Any, ClassVar

import pyarrow.compute as pc

from pipeline.analysis.base import Analysis, Pieces, statistic
from pipeline.analysis.cells import cell_counts
from pipeline.analysis.display import listed
from pipeline.analysis.distances import (
    distance_bars,
    distance_caption,
    distance_findings,
    nearest_rows,
)
from pipeline.analysis.figures import (
    Bars,
    Board,
    Boards,
    Cell,
    Figure,
    HeatMap,
    Spot,
    count_bars,
    square,
)
from pipeline.analysis.grouping import counts, frames, sums
from pipeline.puzzles.distances import describe_distances
from pipeline.runs.run import chunks

_KINDS = ("canonical", "pandiagonal", "associative")
_DISTANCE = "how many rows, columns and main diagonals miss the sum"
_MOST_ROWS_MAPPED = 5_000_000  # Splitting every square into its cells would hold up the report.


class MagicCountAnalysis(Analysis):
    needs: ClassVar = {"subtotals": "distance squares"}
    options = ("order", "sum", "unique")
    shown = ("by_distance",)

    @statistic("the squares at each distance")
    def by_distance(self) -> Pieces:
        columns = ["distance", "squares"]
        return frames(sums(lambda: chunks(self.run, "subtotals", columns), ["distance"]))

    def findings(self) -> dict[str, Any]:
        return distance_findings(self.table("by_distance"), "squares")

    def describe(self, found: dict[str, Any]) -> Iterator[str]:
        options = self.run.options
        noun = "canonical magic square" if options["unique"] else "magic square"
        yield f"{describe_distances(found, noun)}, with the sum {options['sum']}."

    def figures(self) -> Iterator[Figure]:
        yield distance_bars(self.table("by_distance"), "squares", _DISTANCE)


class MagicAnalysis(MagicCountAnalysis):
    needs: ClassVar = {"squares": f"cells distance {' '.join(_KINDS)}"}

    @statistic("the squares at each distance, and how many are of each kind")
    def by_distance(self) -> Pieces:
        return counts(self.run, "squares", ["distance"], "squares", _KINDS)

    @statistic("how many magic squares have each number in each cell")
    def by_cell(self) -> Pieces:
        magic = (
            chunk["cells"].filter(pc.equal(chunk["distance"], 0))
            for chunk in chunks(self.run, "squares", ["cells", "distance"])
        )
        cells = cell_counts(magic, self.run.options["order"], "squares")
        numbered = cells.rename(columns={"symbol": "number"}).astype({"number": "int64"})
        yield numbered.sort_values(["row", "column", "number"])

    def findings(self) -> dict[str, Any]:
        magic = self.table("by_distance").query("distance == 0")
        return super().findings() | {kind: int(magic[kind].sum()) for kind in _KINDS}

    def describe(self, found: dict[str, Any]) -> Iterator[str]:
        yield from super().describe(found)
        if found["solutions"]:
            yield f"Of the magic squares: {listed(f'{found[kind]:,} {kind}' for kind in _KINDS)}."

    def figures(self) -> Iterator[Figure]:
        found = self.findings()
        rows = nearest_rows(self.run, "squares", self.table("by_distance"), 3)
        yield Boards(
            "Some squares",
            "In a near miss, the lines that miss the sum are marked.",
            [_board(row, self.run.options["sum"]) for row in rows],
        )
        yield from super().figures()
        if not found["solutions"]:
            return
        yield Bars(
            "Kinds of magic square",
            "A square may be of several kinds.",
            count_bars(["all", *_KINDS], [found[name] for name in ("solutions", *_KINDS)]),
            ("kind", "squares"),
        )
        if self.run.rows["squares"] <= _MOST_ROWS_MAPPED:
            yield self._places_of_the_least()

    def _places_of_the_least(self) -> HeatMap:
        cells = self.table("by_cell")
        least = cells[cells["number"] == cells["number"].min()]
        found = least.set_index(["row", "column"])["squares"].to_dict()
        most, places = max(found.values()), range(1, self.run.options["order"] + 1)

        def spot(row: int, column: int) -> Spot:
            count = found.get((row, column), 0)
            return Spot(count / most, f"r{row}c{column}: {count:,}", f"{count:,}")

        return HeatMap(
            f"Where the {least['number'].iloc[0]} stands",
            "How many magic squares have the least number in each cell.",
            [(f"r{row}", [spot(row, column) for column in places]) for row in places],
            [(f"c{column}", 1) for column in places],
            ("0", f"{most:,}"),
        )


def _board(row: dict[str, Any], total: int) -> Board:
    numbers = [int(word) for word in row["cells"].split()]
    side, area = math.isqrt(len(numbers)), len(numbers)
    lines = [
        *(range(start, start + side) for start in range(0, area, side)),
        *(range(start, area, side) for start in range(side)),
        range(0, area, side + 1),
        range(side - 1, area - 1, side - 1),
    ]
    wrong = {cell for line in lines if sum(numbers[at] for at in line) != total for cell in line}
    cells = [Cell(str(number), "wrong" * (at in wrong)) for at, number in enumerate(numbers)]
    return Board(distance_caption(row["distance"]), square(cells, side))


ANALYSES = {"magic": [MagicAnalysis, MagicCountAnalysis]}
