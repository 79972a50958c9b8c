"""`make sudoku`: its options, its table and its summary."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import InputError
from pipeline.options import integer, option, switch
from pipeline.puzzles.making import Maker
from pipeline.puzzles.sudoku.notations import alphabets
from pipeline.puzzles.sudoku.notations.drawing import side_by_side
from pipeline.puzzles.sudoku.searches.numbering import capacity
from pipeline.puzzles.sudoku.shapes import SHAPES
from pipeline.search import Batch, Column, Findings, Results, Table
from pipeline.wording import counted, either

SIDES = [side for side in sorted(SHAPES) if side <= 16]
_SIDES_TEXT = either(SIDES)
_SECONDS_PER_PUZZLE = {4: 3e-6, 6: 3e-5, 8: 2e-4, 9: 4e-5, 10: 8e-4, 12: 3e-3, 16: 0.12}

_PUZZLES = Table(
    "puzzles",
    "A row for each puzzle. It has one solution, and no clue (or symmetric pair) to spare.",
    (
        Column("puzzle", "string", "The cells in reading order, with . for a blank."),
        Column("solution", "string", "The completed grid."),
        Column("clues", "int32", "How many cells are given.", "dictionary"),
        Column("guesses", "int64", "How many guesses `sudoku solve` takes over it."),
    ),
)


def _read_side(value: object) -> int:
    side = integer(value)
    if side in SIDES:
        return side
    if side in SHAPES:
        raise InputError(
            f"a puzzle of side {side} takes too long to prove minimal: ask for {_SIDES_TEXT}"
        )
    raise InputError(f"{side} is not a sudoku's side: ask for {_SIDES_TEXT}")


@dataclass(frozen=True, kw_only=True)
class MakeSudoku(Maker):
    """Make different sudoku puzzles, each with one solution and no clue to spare.

    sweep make sudoku
    sweep make sudoku --count 1000 --symmetric --seed 7
    """

    name: ClassVar[str] = "make sudoku"
    _table = _PUZZLES
    _batch_rows = 2048
    _seconds_per_puzzle = _SECONDS_PER_PUZZLE
    _bytes_per_cell = 0.8
    _warm_ups: ClassVar = ({"side": 9}, {"side": 6})

    side: int = option(9, _read_side, f"The side of the grid: {_SIDES_TEXT}.")
    symmetric: bool = switch("Give cells in pairs, so that a half turn keeps their pattern.")

    def findings(self, results: Results) -> Findings:
        clues = sorted(map(int, results.tally))
        return super().findings(results) | {"fewest_clues": clues[0], "most_clues": clues[-1]}

    @property
    def _capacity(self) -> int:
        return capacity(SHAPES[self.side], self.symmetric)

    def _headline(self, findings: Findings) -> str:
        clues = " to ".join(map(str, sorted({findings["fewest_clues"], findings["most_clues"]})))
        return f"{counted(findings['puzzles'], 'puzzle')} of side {self.side}, with {clues} clues."

    def _draw(self, row: dict[str, Any]) -> Iterable[str]:
        return side_by_side([row["puzzle"], row["solution"]])

    def _capacity_reason(self) -> str:
        if self.side > 4:
            return super()._capacity_reason()
        kind = "symmetric" if self.symmetric else "minimal"
        return f"there are only {self._capacity:,} {kind} puzzles of side 4"

    def _make(
        self, numbers: NDArray[np.int64], streams: NDArray[np.uint64]
    ) -> Iterator[Batch | Counter[str]]:
        from pipeline.puzzles.sudoku.searches.generating import generate
        from pipeline.puzzles.sudoku.solvers import solve

        shape, alphabet = SHAPES[self.side], alphabets.numbers(self.side)
        puzzles = yield from generate(shape, numbers, streams, self.symmetric)
        solved = yield from solve(shape, puzzles, limit=2)
        clues = np.count_nonzero(puzzles, axis=1)
        yield _PUZZLES.batch(
            puzzle=alphabet.column(puzzles),
            solution=alphabet.column(solved.first_solution),
            clues=clues,
            guesses=solved.guesses,
        )
        yield Counter(map(str, clues.tolist()))
