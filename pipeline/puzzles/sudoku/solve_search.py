"""`sudoku solve`: its options, and how its files become shards."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from pipeline.errors import InputError
from pipeline.inputs.sources import locations
from pipeline.inputs.stdin import pin_stdin
from pipeline.options import between, option, switch
from pipeline.puzzles.sudoku import verdicts
from pipeline.puzzles.sudoku.estimates import BYTES_FOR_A_GRID, SECONDS_FOR_A_CELL, mean_solutions
from pipeline.puzzles.sudoku.reading.survey import Piece, Surveyed, cut, survey
from pipeline.puzzles.sudoku.reading.typed import (
    TYPED,
    is_typed,
    looks_typed,
    read_puzzle,
    read_sources,
)
from pipeline.puzzles.sudoku.shapes import box_option, box_side, check_box, read_side
from pipeline.puzzles.sudoku.solve_tables import NEAR_MISSES, PUZZLES, SOLUTIONS
from pipeline.search import Batch, Estimate, Findings, InputRows, Results, Search, Table

_LIMIT, _LIMIT_FOR_ALL = 2, 1000
_BYTES_FOR_A_CELL = 0.8


@dataclass(frozen=True, kw_only=True)
class Solve(Search[tuple[Piece, ...]]):
    """Solve sudoku puzzles of side 4 to 25, and find the wrong clue in any that has no solution.

    sweep sudoku solve puzzles.txt
    sweep sudoku solve ..23........34..
    """

    name: ClassVar[str] = "sudoku solve"
    revision: ClassVar[int] = 2
    _warm_ups: ClassVar = (
        {"sources": {"puzzles.txt": "1" + "." * 80}, "all": True, "limit": 2000},
    )

    sources: Any = option(
        (),
        read_sources,
        "A file (also compressed), a folder, a glob, - for stdin, or a puzzle typed out.",
        metavar="SOURCE",
        positional=True,
        paths=True,
        is_inline=looks_typed,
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
    side: int | None = option(
        None, read_side, "The puzzles' side, if a file leaves it open, as 4 or 16 may be."
    )
    box: str | None = box_option()

    def check(self) -> None:
        if not self.sources:
            raise InputError(
                "no source is given: name a file, a folder or a glob, or type a puzzle"
            )
        check_box(self.box, self.side)
        if self.limit is None:
            object.__setattr__(self, "limit", _LIMIT_FOR_ALL if self.all else _LIMIT)

    def tables(self) -> Sequence[Table]:
        return (PUZZLES, NEAR_MISSES, SOLUTIONS) if self.all else (PUZZLES, NEAR_MISSES)

    def inputs(self) -> Sequence[str]:
        return locations(each.file for each in self._files if each.layout)

    def _skipped_files(self) -> Sequence[str]:
        return locations(each.file for each in self._files if not each.layout)

    def options(self) -> dict[str, Any]:
        return super().options() | {"sources": pin_stdin(self.sources)}

    def estimate(self) -> Estimate:
        puzzles = sum(each.puzzles for each in self._files)
        cells = sum(each.puzzles * each.layout.side**2 for each in self._files if each.layout)
        assert self.limit is not None
        # Each solution after the first takes a guess.
        most = min(self.limit, self.max_guesses + 1)
        each = mean_solutions(self._files, most, self.box) if most > _LIMIT else 1
        listed = each if self.all else 0
        return Estimate(
            size=puzzles,
            unit="puzzles",
            rows=round(puzzles * (1 + listed)),
            bytes=round(cells * _BYTES_FOR_A_CELL * (1 + self.all / 2))
            + round(puzzles * max(listed - 1, 0) * BYTES_FOR_A_GRID),
            seconds=sum(file.seconds for file in self._files)
            + cells * (each - 1) * SECONDS_FOR_A_CELL * (1 + self.all),
        )

    def shards(self, about: int) -> Sequence[tuple[Piece, ...]]:
        return cut(self._files, about)

    def scan(self, shard: tuple[Piece, ...]) -> Iterator[Batch | Counter[str]]:
        from pipeline.puzzles.sudoku.reading.pages import pages
        from pipeline.puzzles.sudoku.solve_rows import Effort, page_rows

        assert self.limit is not None
        effort = Effort(self.limit, self.max_guesses, bool(self.near), self.all, self.box)
        for piece in shard:
            (name, *_), layout, _, _ = piece
            if layout is None:
                yield Counter([verdicts.PASSED_OVER + name])
                continue
            for page in pages(piece, self.box):
                yield from page_rows(name, page, effort)

    def findings(self, results: Results) -> Findings:
        return verdicts.findings(results, self.limit, self.all)

    def input_rows(self, results: Results) -> InputRows | None:
        return verdicts.input_rows(results, typed=sum(map(is_typed, self.sources)))

    def describe(self, findings: Findings) -> Iterable[str]:
        return verdicts.describe(findings, self.box)

    @cached_property
    def _files(self) -> list[Surveyed]:
        if not self.box:
            return survey(self.sources, self.side)
        side = box_side(self.box)
        files = survey(self.sources, side)
        typed = [read_puzzle(source).side for source in self.sources if is_typed(source)]
        found = [each.layout.side for each in files if each.layout and each.file.name != TYPED]
        if side not in (sides := typed + found):
            raise InputError(f"--box {self.box} makes side {side}, and the puzzles have {sides[0]}")
        return files
