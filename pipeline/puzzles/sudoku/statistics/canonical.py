"""`sudoku canonical`: which puzzles are the same."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from pipeline.analysis.base import Analysis, Drawing, Frames, statistic
from pipeline.analysis.figures import Bars, Boards, Figure, Listing, first_and_rest
from pipeline.puzzles.sudoku.searches.columns import where_text
from pipeline.puzzles.sudoku.statistics.solve import draw_grids, sudoku_board

_DRAWN, _LISTED = 2, 10


def _draw_puzzle(puzzle: str, canonical: str | None, problem: str | None) -> Iterable[str]:
    return [puzzle, f"No canonical form: {problem}"] if problem else draw_grids(puzzle, canonical)


class CanonicalAnalysis(Analysis):
    needs: ClassVar = {"puzzles": "source line puzzle canonical problem"}
    example_keys = ("puzzle", "first_problems")
    formats: ClassVar = {**Analysis.formats, "line": str, "group": str}
    drawings: ClassVar = {
        "puzzles": Drawing("puzzle canonical problem", _draw_puzzle, grids="puzzle canonical")
    }

    @statistic("the puzzles that share a canonical form with another, group by group")
    def duplicates(self) -> Frames:
        # A sort can spill to files, and a window over its output streams, however large a group is.
        return self.sql("""
            SELECT sum(is_first::INTEGER) OVER (ROWS UNBOUNDED PRECEDING) AS "group",
                source, line, canonical
            FROM (
                SELECT *, canonical IS DISTINCT FROM lag(canonical) OVER () AS is_first,
                    canonical IS DISTINCT FROM lead(canonical) OVER () AS is_last
                FROM (
                    SELECT source, line, canonical FROM puzzles WHERE canonical IS NOT NULL
                    ORDER BY canonical, row_number() OVER ()))
            WHERE NOT (is_first AND is_last)""")

    @statistic("the canonical forms that occur each number of times, and their puzzles")
    def by_copies(self) -> Frames:
        return self.sql("""
            SELECT copies, count(*) AS forms, sum(copies) AS puzzles
            FROM (
                SELECT count(*) AS copies FROM puzzles WHERE canonical IS NOT NULL
                GROUP BY canonical)
            GROUP BY copies ORDER BY copies""")

    def figures(self) -> Iterator[Figure]:
        if self.findings["repeats"]:
            first = next(iter(self.duplicates())).head(_LISTED)
            yield self._boards("One puzzle, twice", first["canonical"].iloc[0])
            caption = "The first of them. The puzzles of a group are the same but for symmetry."
            yield Listing("Duplicates", caption, first[["group", "source", "line"]])
            copies = first_and_rest(piece[["copies", "forms"]] for piece in self.by_copies())
            yield Bars("Copies", "How many canonical forms occur once, twice and so on.", copies)
        elif self.findings["distinct"]:
            [row] = self.run.head("puzzles", 1, problem=None)
            yield self._boards("The first puzzle", row["canonical"])
        if no_form := min(self.findings["no_form"], _LISTED):
            rows = self.head("puzzles", no_form, "source line problem", canonical=None)
            yield Listing("Puzzles with no canonical form", "The first of them.", rows)

    def _boards(self, title: str, form: str) -> Boards:
        boards = [
            sudoku_board(where_text(row), row["puzzle"], None)
            for row in self.run.head("puzzles", _DRAWN, canonical=form)
        ]
        caption = "The last grid is the canonical form."
        return Boards(title, caption, [*boards, sudoku_board("canonical", form, None)])
