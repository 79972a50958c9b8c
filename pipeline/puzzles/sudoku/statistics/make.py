"""`make sudoku`: how many clues the puzzles have, and how hard they are."""

from collections.abc import Iterator
from typing import Any, ClassVar

from pipeline.analysis.base import Analysis, Drawing, Frames, row_counts, statistic
from pipeline.analysis.display import as_records
from pipeline.analysis.figures import Bars, Boards, Figure, Sheets
from pipeline.puzzles.sudoku.statistics.rate import rating_caption, technique_bars, technique_counts
from pipeline.puzzles.sudoku.statistics.solve import doubling_bands, draw_grids, sudoku_board
from pipeline.wording import counted, percent

_KEPT, _DRAWN, _PRINTED = 20, 3, 300


class MakeSudokuAnalysis(Analysis):
    needs: ClassVar = {"puzzles": "puzzle solution clues guesses"}
    example_keys = ("examples",)
    options = ("side",)
    shown: tuple[str, ...] = ("by_clues",)
    drawings: ClassVar = {
        "puzzles": Drawing("puzzle solution", draw_grids, grids="puzzle solution")
    }

    @statistic("the puzzles with each number of clues, and their guesses")
    def by_clues(self) -> Frames:
        return self.sql("""
            SELECT clues, count(*) AS puzzles, avg(guesses) AS mean_guesses
            FROM puzzles GROUP BY ALL ORDER BY ALL""")

    by_guesses = row_counts("the puzzles that take each number of guesses", "puzzles", "guesses")

    @statistic(f"the {_KEPT} puzzles that take the most guesses")
    def hardest(self) -> Frames:
        return self._first_by("guesses DESC")

    @statistic(f"the {_KEPT} puzzles with the fewest clues")
    def sparsest(self) -> Frames:
        return self._first_by("clues")

    def extra_findings(self) -> dict[str, Any]:
        clues, guesses = self.table("by_clues"), self.table("by_guesses")
        return {
            "mean_clues": float((clues["clues"] * clues["puzzles"]).sum() / clues["puzzles"].sum()),
            "no_guess": int(guesses["puzzles"][guesses["guesses"] == 0].sum()),
            "most_guesses": int(guesses["guesses"].max()),
        }

    def describe_extra(self, found: dict[str, Any]) -> Iterator[str]:
        if found["puzzles"] > 1:
            yield f"The mean is {found['mean_clues']:.2f} clues."
            share = percent(found["no_guess"] / found["puzzles"])
            yield f"{found['no_guess']:,} of them can be solved with no guess ({share})."
        if found["most_guesses"]:
            yield f"The most guesses that one takes is {found['most_guesses']:,}."

    def figures(self) -> Iterator[Figure]:
        yield from self._difficulty()
        if self.findings["puzzles"] > _DRAWN:
            yield self._boards("The sparsest puzzles", "Those with the fewest clues.", "sparsest")
        yield Bars("Clues", "How many cells are given.", self.table("by_clues"))
        caption = "With no guess, elimination is enough."
        yield Bars("Guesses", caption, doubling_bands(self.table("by_guesses")))
        yield self._sheets()

    def _difficulty(self) -> Iterator[Figure]:
        caption = "That is the solver's work, and says little of a person's."
        yield self._boards("The puzzles with the most guesses", caption, "hardest")

    def _note(self, row: dict[str, Any]) -> str:
        return counted(row["guesses"], "guess", "guesses")

    def _sheets(self) -> Sheets:
        rows = self.run.head("puzzles", _PRINTED)
        puzzles, solutions = [], []
        for number, row in enumerate(rows, 1):
            name = f"{number} ({row['level']})" if "level" in row else str(number)
            puzzles.append(sudoku_board(name, row["puzzle"], None))
            solutions.append(sudoku_board(f"Solution {name}", row["puzzle"], row["solution"]))
        which = "them all" if len(rows) == self.findings["puzzles"] else f"the first {len(rows)}"
        caption = f"Print this page for sheets of {which}, with the solutions last."
        return Sheets("Puzzles", caption, puzzles, solutions)

    def _first_by(self, order: str) -> Frames:
        return self.sql(f"""
            SELECT {", ".join(self.needs["puzzles"].split())} FROM puzzles
            ORDER BY {order}, puzzle LIMIT {_KEPT}""")

    def _boards(self, title: str, caption: str, name: str) -> Boards:
        boards = [
            sudoku_board(f"{row['clues']} clues, {self._note(row)}", row["puzzle"], None)
            for row in as_records(self.table(name).head(_DRAWN))
        ]
        return Boards(title, caption, boards)


class RatedPuzzlesAnalysis(MakeSudokuAnalysis):
    needs: ClassVar = {"puzzles": "puzzle solution clues guesses rating technique level"}
    shown = ("by_technique",)
    formats: ClassVar = {**Analysis.formats, "rating": str}

    @statistic("the puzzles that need each technique, and none harder")
    def by_technique(self) -> Frames:
        return self.sql(technique_counts("puzzles"))

    @statistic(f"the {_KEPT} hardest puzzles: experts, and then by rating")
    def hardest(self) -> Frames:
        return self._first_by("rating DESC")

    def _difficulty(self) -> Iterator[Figure]:
        yield self._boards("The hardest puzzles", "By rating.", "hardest")
        yield technique_bars(self)

    def _note(self, row: dict[str, Any]) -> str:
        return rating_caption(row)
