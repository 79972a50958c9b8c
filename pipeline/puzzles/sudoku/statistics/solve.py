"""`sudoku solve`: the puzzles' statuses, clues and guesses, and those that took the most."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import pandas as pd

from pipeline.analysis.base import Analysis, Drawing, Frames, row_counts, statistic
from pipeline.analysis.display import as_records
from pipeline.analysis.figures import MAX_BARS, Bars, Board, Boards, Figure, Listing, Plot, square
from pipeline.puzzles.sudoku.notations.drawing import side_by_side
from pipeline.puzzles.sudoku.notations.marks import clue_text
from pipeline.puzzles.sudoku.searches.columns import where_text
from pipeline.puzzles.sudoku.shapes import Variant, shape_of
from pipeline.wording import counted, percent

VARIANT_OPTIONS = " ".join(Variant._fields)
_HARDEST = 20
_DRAWN, _LISTED = 3, 10
_SOLVED = ("unique", "multiple", "solved")


def draw_grids(*grids: str | None, **options: Any) -> Iterable[str]:
    return side_by_side(list(filter(None, grids)), Variant.of(options)) if any(grids) else ()


def _draw_puzzle(side: int, puzzle: str, solution: str | None, **options: Any) -> Iterable[str]:
    """The text of a puzzle that can't be read is no grid."""
    return draw_grids(puzzle, solution, **options) if side else [puzzle]


class SudokuAnalysis(Analysis):
    needs: ClassVar = {
        "puzzles": "source line side clues status guesses puzzle solution problem",
        "near_misses": "source line dropped",
    }
    example_keys = ("puzzle", "examples", "first_invalid")
    shown = ("by_status",)
    formats: ClassVar = {**Analysis.formats, "line": str}
    drawings: ClassVar = {
        "puzzles": Drawing(
            "side puzzle solution", _draw_puzzle, VARIANT_OPTIONS, "puzzle solution"
        ),
        **dict.fromkeys(
            ("near_misses", "solutions"), Drawing("solution", draw_grids, VARIANT_OPTIONS)
        ),
    }

    by_status = row_counts("the puzzles with each status", "puzzles", "status", share=True)

    @statistic("the puzzles of each side and number of clues, and their guesses")
    def by_clues(self) -> Frames:
        return self.sql("""
            SELECT side, clues, count(*) AS puzzles, sum(guesses) AS guesses,
                avg(guesses) AS mean_guesses
            FROM puzzles GROUP BY side, clues ORDER BY ALL""")

    @statistic("the solved puzzles that took each number of guesses")
    def by_guesses(self) -> Frames:
        return self.sql(f"""
            SELECT guesses, count(*) AS puzzles FROM puzzles WHERE status IN {_SOLVED}
            GROUP BY ALL ORDER BY ALL""")

    by_source = row_counts("the puzzles of each source and status", "puzzles", "source status")

    @statistic(f"the {_HARDEST} puzzles that took the most guesses")
    def hardest(self) -> Frames:
        return self.sql(f"""
            SELECT source, line, side, clues, status, guesses, puzzle, solution FROM puzzles
            WHERE status != 'invalid'
            ORDER BY guesses DESC, row_number() OVER () LIMIT {_HARDEST}""")

    def extra_findings(self) -> dict[str, Any]:
        guesses = self.table("by_guesses")
        hardest = self.table("hardest")[["source", "line", "guesses"]].head(1)
        return {
            "no_guess": int(guesses["puzzles"][guesses["guesses"] == 0].sum()),
            "hardest": next(iter(as_records(hardest)), None),
        }

    def describe_extra(self, found: dict[str, Any]) -> Iterator[str]:
        if solved := sum(found[status] for status in _SOLVED):
            share = percent(found["no_guess"] / solved)
            yield f"Of the {solved:,} solved, {found['no_guess']:,} took no guess ({share})."
        if (hardest := found["hardest"]) and hardest["guesses"]:
            where = f"{hardest['source']}, line {hardest['line']}"
            yield f"The most guesses for one puzzle: {hardest['guesses']:,}, at {where}."

    def figures(self) -> Iterator[Figure]:
        hardest = as_records(self.table("hardest").head(_DRAWN))
        variant = Variant.of(self.run.options)
        yield Boards(
            "The puzzles that took the most guesses",
            "Guesses measure the solver's work, not a puzzle's difficulty. Clues are bold.",
            [sudoku_board(_where(row), row["puzzle"], row["solution"], variant) for row in hardest],
        )
        yield Bars("Status", "What the solver found.", self.table("by_status"))
        caption = "The solved puzzles. With no guess, elimination was enough."
        yield Bars("Guesses", caption, doubling_bands(self.table("by_guesses")))
        yield self._clues_figure()
        if self.findings["invalid"]:
            invalid = self.head("puzzles", _LISTED, "source line problem", status="invalid")
            yield Listing("Invalid puzzles", "The first of them.", invalid)
        yield Listing(
            "Clues that may be wrong",
            "The first of them. Without the clue, a puzzle that has no solution gains one.",
            self.head("near_misses", _LISTED, "source line dropped"),
        )

    def _clues_figure(self) -> Figure:
        clues, caption = self.table("by_clues").query("side > 0"), "How many cells are given."
        sides = {f"side {side}": rows for side, rows in clues.groupby("side")}
        if len(clues) > MAX_BARS:
            series = {name: rows.set_index("clues")["puzzles"] for name, rows in sides.items()}
            return Plot("Clues", caption, series, "clues", "puzzles")
        if len(sides) > 1:
            clues["clues"] = [f"{row.clues} (side {row.side})" for row in clues.itertuples()]
        return Bars("Clues", caption, clues[["clues", "puzzles"]])


def sudoku_board(
    caption: str, puzzle: str | None, solution: str | None, variant: Variant | None = None
) -> Board:
    """Symbols are spaced, or else a character each."""
    puzzle = clue_text(puzzle or "")
    clues, symbols = (
        text.split() if " " in text else text for text in (puzzle, solution or puzzle)
    )
    shape = shape_of(math.isqrt(len(symbols)), variant)
    styles = {
        "top": shape.has_border_above,
        "left": shape.has_border_on_left,
        "shaded": shape.is_on_a_diagonal_house,
        "given": lambda row, column: bool(clues) and clues[row * shape.side + column] != ".",
    }
    return Board(caption, square([each.strip(".") for each in symbols], shape.side), styles)


def _where(row: dict[str, Any]) -> str:
    return f"{where_text(row)}: {counted(row['guesses'], 'guess', 'guesses')}"


def doubling_bands(by_guesses: pd.DataFrame) -> pd.DataFrame:
    """0, 1, 2-3, 4-7 and so on."""
    bits = by_guesses["guesses"].map(int.bit_length)
    puzzles = by_guesses["puzzles"].groupby(bits).sum()
    return puzzles.rename(lambda n: f"{2 ** (n - 1):,}-{2**n - 1:,}" if n > 1 else n).reset_index()
