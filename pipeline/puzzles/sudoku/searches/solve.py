"""`sudoku solve`: its options and its estimate."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import pyarrow as pa

from pipeline.errors import InputError
from pipeline.inputs.splitting import Index
from pipeline.options import between, option, switch
from pipeline.puzzles.sudoku.notations.pages import Page
from pipeline.puzzles.sudoku.notations.typed import is_typed, read_puzzle
from pipeline.puzzles.sudoku.searches import solve_results
from pipeline.puzzles.sudoku.searches.base import PuzzleSearch
from pipeline.puzzles.sudoku.searches.estimates import (
    BYTES_FOR_A_GRID,
    SECONDS_FOR_A_CELL,
    mean_solutions,
    seconds_to_solve,
    side_of,
)
from pipeline.puzzles.sudoku.searches.solve_results import NEAR_MISSES, PUZZLES, SOLUTIONS
from pipeline.puzzles.sudoku.shapes import Variant, shape_of
from pipeline.puzzles.sudoku.variants import box_option, diagonal_option, regions_option
from pipeline.search import Batch, Estimate, Findings, Results, Table

_LIMIT, _LIMIT_FOR_ALL = 2, 1000
_BYTES_FOR_A_CELL = 0.8


@dataclass(frozen=True, kw_only=True)
class Solve(PuzzleSearch):
    """Solve sudoku puzzles of side 4 to 25, and find the wrong clue in any that has no solution.

    sweep sudoku solve puzzles.txt
    sweep sudoku solve ..23........34..
    """

    name: ClassVar[str] = "sudoku solve"
    revision: ClassVar[int] = 4
    _table = PUZZLES
    _unreadable: ClassVar = {"side": 0}
    _warm_ups: ClassVar = (
        {"sources": {"puzzles.txt": "1" + "." * 80}, "all": True, "limit": 2000},
    )

    limit: int | None = option(
        None,
        between(1),
        "Stop counting a puzzle's solutions here. By default 2, or 1,000 with --all.",
    )
    max_guesses: int = option(1_000_000, between(0), "Give up on a puzzle after this many guesses.")
    near: int = option(
        1, between(0, 1), "1 looks for the wrong clue in a puzzle with no solution; 0 skips that."
    )
    all: bool = switch("Write every solution, up to the limit, to the table `solutions`.")
    box: str | None = box_option()
    diagonal: bool = diagonal_option()
    regions: str | None = regions_option()

    def check(self) -> None:
        super().check()
        self._variant.check(self.side)
        if self.limit is None:
            object.__setattr__(self, "limit", _LIMIT_FOR_ALL if self.all else _LIMIT)

    def tables(self) -> Sequence[Table]:
        return [*super().tables(), NEAR_MISSES, *[SOLUTIONS] * self.all]

    def estimate(self) -> Estimate:
        puzzles = sum(index.rows for index in self._indexes)
        cells = sum(index.rows * side_of(index) ** 2 for index in self._indexes)
        assert self.limit is not None
        # Each solution after the first takes a guess.
        most = min(self.limit, self.max_guesses + 1)
        each = mean_solutions(self._indexes, most, self._variant) if most > _LIMIT else 1
        listed = each if self.all else 0
        return Estimate(
            size=puzzles,
            unit="puzzles",
            rows=round(puzzles * (1 + listed)),
            bytes=round(cells * _BYTES_FOR_A_CELL * (1 + self.all / 2))
            + round(puzzles * max(listed - 1, 0) * BYTES_FOR_A_GRID),
            seconds=self._seconds + cells * (each - 1) * SECONDS_FOR_A_CELL * (1 + self.all),
        )

    def findings(self, results: Results) -> Findings:
        return super().findings(results) | solve_results.findings(results, self.limit, self.all)

    def describe(self, findings: Findings) -> Iterable[str]:
        yield from solve_results.describe(findings, self._variant)
        yield from super().describe(findings)

    def _page_rows(
        self, source: str, page: Page, table: Table, kept: Mapping[str, pa.Array]
    ) -> Iterator[Batch | Counter[str]]:
        from pipeline.puzzles.sudoku.searches.solve_rows import Effort, page_rows

        assert self.limit is not None
        effort = Effort(self.limit, self.max_guesses, bool(self.near), self.all, self._variant)
        return page_rows(source, page, effort, table, kept)

    def _seconds_for_a_puzzle(self, side: int) -> float:
        return seconds_to_solve(shape_of(side, self._variant))

    @property
    def _variant(self) -> Variant:
        return Variant(self.box, self.diagonal, self.regions)

    @property
    def _side(self) -> int | None:
        return self._variant.side or self.side

    def _check_sides(self, indexes: Sequence[Index]) -> None:
        typed = [read_puzzle(source).side for source in self.sources if is_typed(source)]
        sides = typed + list(map(side_of, indexes))
        if self._variant.side not in (None, *sides):
            raise InputError(f"{self._variant.side_text}, and the puzzles have {sides[0]}")
