"""`sudoku solve`: the puzzles' statuses, clues and guesses, and the hardest of them."""

import math
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.analysis.base import Analysis, Pieces, as_records, statistic
from pipeline.analysis.cells import symbols_of
from pipeline.analysis.display import listed, percent
from pipeline.analysis.figures import (
    MOST_BARS,
    Bar,
    Bars,
    Board,
    Boards,
    Cell,
    Figure,
    Listing,
    Plot,
    count_bars,
    square,
)
from pipeline.analysis.grouping import counts, frames, ones, sums, top
from pipeline.puzzles.sudoku.shapes import SHAPES
from pipeline.puzzles.sudoku.solve_tables import STATUSES
from pipeline.runs.run import chunks
from pipeline.wording import counted

_HARDEST = 20
_HARDEST_COLUMNS = ["source", "line", "side", "clues", "status", "guesses", "puzzle", "solution"]
_DRAWN, _LISTED = 3, 10
_SOLVED = ["unique", "multiple", "solved"]


class SudokuAnalysis(Analysis):
    needs: ClassVar = {
        "puzzles": f"{' '.join(_HARDEST_COLUMNS)} problem",
        "near_misses": "source line dropped",
    }
    shown = ("by_status",)

    @statistic("the puzzles with each status")
    def by_status(self) -> Pieces:
        for piece in counts(self.run, "puzzles", ["status"], "puzzles"):
            yield piece.assign(share=piece["puzzles"] / self.run.rows["puzzles"])

    @statistic("the puzzles of each side and number of clues, and their guesses")
    def by_clues(self) -> Pieces:
        for piece in counts(self.run, "puzzles", ["side", "clues"], "puzzles", ["guesses"]):
            yield piece.assign(mean_guesses=piece["guesses"] / piece["puzzles"])

    @statistic("the solved puzzles that took each number of guesses")
    def by_guesses(self) -> Pieces:
        def solved() -> Iterator[pa.Table]:
            for chunk in chunks(self.run, "puzzles", ["status", "guesses"]):
                guesses = chunk["guesses"].filter(pc.is_in(chunk["status"], pa.array(_SOLVED)))
                yield pa.table({"guesses": guesses, "puzzles": ones(guesses)})

        return frames(sums(solved, ["guesses"]))

    @statistic("the puzzles of each source and status")
    def by_source(self) -> Pieces:
        return counts(self.run, "puzzles", ["source", "status"], "puzzles")

    @statistic(f"the {_HARDEST} puzzles that took the most guesses")
    def hardest(self) -> Pieces:
        best = pd.DataFrame()
        for chunk in chunks(self.run, "puzzles", _HARDEST_COLUMNS, coded=False):
            rows = chunk.filter(pc.not_equal(chunk["status"], "invalid"))
            places = np.argsort(-rows["guesses"].to_numpy(), kind="stable")[:_HARDEST]
            best = top([best, rows.take(places).to_pandas()], _HARDEST, "guesses")
        yield best

    def findings(self) -> dict[str, Any]:
        statuses = self.table("by_status").set_index("status")["puzzles"]
        guesses = self.table("by_guesses")
        hardest = self.table("hardest")[["source", "line", "guesses"]].head(1)
        return {
            "puzzles": self.run.rows["puzzles"],
            **{status: int(statuses.get(status, 0)) for status in STATUSES},
            "no_guess": int(guesses["puzzles"][guesses["guesses"] == 0].sum()),
            "near_misses": self.run.rows["near_misses"],
            "hardest": next(iter(as_records(hardest)), None),
        }

    def describe(self, found: dict[str, Any]) -> Iterator[str]:
        each = (f"{found[name]:,} {name.replace('_', ' ')}" for name in STATUSES if found[name])
        yield f"{counted(found['puzzles'], 'puzzle')}: {listed(each) or 'the sources are empty'}."
        if solved := sum(found[status] for status in _SOLVED):
            share = percent(found["no_guess"] / solved)
            yield f"Of the {solved:,} solved, {found['no_guess']:,} took no guess ({share})."
        if (hardest := found["hardest"]) and hardest["guesses"]:
            guesses = counted(hardest["guesses"], "guess", "guesses")
            yield f"The hardest took {guesses}: {hardest['source']}, line {hardest['line']}."
        if found["near_misses"]:
            yield f"{counted(found['near_misses'], 'clue')} may be wrong: see table near_misses."

    def figures(self) -> Iterator[Figure]:
        hardest = as_records(self.table("hardest").head(_DRAWN))
        yield Boards(
            "The hardest puzzles",
            "Those that took the most guesses. Clues are bold.",
            [sudoku_board(_where(row), row["puzzle"], row["solution"]) for row in hardest],
        )
        statuses = self.table("by_status")
        bars = count_bars(statuses["status"], statuses["puzzles"])
        yield Bars("Status", "What the solver found.", bars, ("status", "puzzles"))
        caption = "The solved puzzles. With no guess, elimination was enough."
        yield Bars(
            "Guesses", caption, _doubling_bars(self.table("by_guesses")), ("guesses", "puzzles")
        )
        yield self._clues_figure()
        if "invalid" in set(statuses["status"]):
            rows = self.run.head("puzzles", _LISTED, status="invalid")
            frame = pd.DataFrame(rows, columns=["source", "line", "problem"])
            yield Listing("Invalid puzzles", "The first of them.", frame)
        rows = self.run.head("near_misses", _LISTED)
        yield Listing(
            "Clues that may be wrong",
            "The first of them. Without the clue, a puzzle that has no solution gains one.",
            pd.DataFrame(rows, columns=["source", "line", "dropped"]),
        )

    def _clues_figure(self) -> Figure:
        clues, caption = self.table("by_clues").query("side > 0"), "How many cells are given."
        sides = {f"side {side}": rows for side, rows in clues.groupby("side")}
        if len(clues) > MOST_BARS:
            series = {name: rows.set_index("clues")["puzzles"] for name, rows in sides.items()}
            return Plot("Clues", caption, series, "clues", "puzzles")
        labels = [
            f"{count} ({name})" if len(sides) > 1 else count
            for name, rows in sides.items()
            for count in rows["clues"]
        ]
        return Bars("Clues", caption, count_bars(labels, clues["puzzles"]), ("clues", "puzzles"))


def sudoku_board(caption: str, puzzle: str | None, solution: str | None) -> Board:
    symbols = symbols_of(solution or puzzle or "")
    clues = symbols_of(puzzle) if puzzle else ["."] * len(symbols)
    shape = SHAPES[math.isqrt(len(symbols))]

    def cell(place: int) -> Cell:
        row, column = divmod(place, shape.side)
        styles = {
            "top": row % shape.box_height == 0,
            "left": column % shape.box_width == 0,
            "given": clues[place] != ".",
        }
        return Cell(symbols[place].strip("."), " ".join(name for name in styles if styles[name]))

    return Board(caption, square([cell(place) for place in range(shape.area)], shape.side))


def _where(row: dict[str, Any]) -> str:
    name = row["source"].rpartition("/")[2]
    return f"{name}, line {row['line']}: {counted(row['guesses'], 'guess', 'guesses')}"


def _doubling_bars(by_guesses: pd.DataFrame) -> list[Bar]:
    """0, 1, 2-3, 4-7 and so on."""
    bits = by_guesses["guesses"].map(int.bit_length)
    puzzles = by_guesses["puzzles"].groupby(bits).sum()
    labels = (f"{2 ** (n - 1):,}-{2**n - 1:,}" if n > 1 else n for n in puzzles.index)
    return count_bars(labels, puzzles)
