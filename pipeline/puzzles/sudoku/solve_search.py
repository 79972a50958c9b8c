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
from pipeline.puzzles.sudoku.reading.survey import Piece, Surveyed, cut, survey
from pipeline.puzzles.sudoku.reading.typed import looks_typed, read_sources
from pipeline.puzzles.sudoku.shapes import read_side
from pipeline.puzzles.sudoku.solve_tables import NEAR_MISSES, PUZZLES, SOLUTIONS
from pipeline.search import Batch, Estimate, Findings, Results, Search, Table

_LIMIT, _LIMIT_FOR_ALL = 2, 1000
_BYTES_FOR_A_CELL = 0.8


@dataclass(frozen=True, kw_only=True)
class Solve(Search[tuple[Piece, ...]]):
    """Solve sudoku puzzles of side 4, 6, 9, 16 or 25, and find the wrong clue in any that has no
    solution.

        sweep sudoku solve puzzles.txt
        sweep sudoku solve ..23........34..
    """

    name: ClassVar[str] = "sudoku solve"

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
        None, read_side, "4 or 16: how to read lines of sixteen cells, if the file leaves it open."
    )

    def check(self) -> None:
        if not self.sources:
            raise InputError(
                "no source is given: name a file, a folder or a glob, or type a puzzle"
            )
        if self.limit is None:
            object.__setattr__(self, "limit", _LIMIT_FOR_ALL if self.all else _LIMIT)

    def tables(self) -> Sequence[Table]:
        return (PUZZLES, NEAR_MISSES, SOLUTIONS) if self.all else (PUZZLES, NEAR_MISSES)

    def inputs(self) -> Sequence[str]:
        return locations(each.file for each in self._files)

    def options(self) -> dict[str, Any]:
        return super().options() | {"sources": pin_stdin(self.sources)}

    def estimate(self) -> Estimate:
        puzzles = sum(each.puzzles for each in self._files)
        cells = sum(each.puzzles * each.layout.side**2 for each in self._files if each.layout)
        return Estimate(
            size=puzzles,
            unit="puzzles",
            rows=puzzles * (1 + self.all),
            bytes=round(cells * _BYTES_FOR_A_CELL * (1 + self.all / 2)),
            seconds=sum(each.seconds for each in self._files),
        )

    def shards(self, about: int) -> Sequence[tuple[Piece, ...]]:
        return cut(self._files, about)

    def scan(self, shard: tuple[Piece, ...]) -> Iterator[Batch | Counter[str]]:
        from pipeline.puzzles.sudoku.reading.pages import pages
        from pipeline.puzzles.sudoku.solve_rows import Effort, page_rows

        assert self.limit is not None
        effort = Effort(self.limit, self.max_guesses, bool(self.near), self.all)
        for piece in shard:
            (name, *_), layout, _, _ = piece
            if layout is None:
                yield Counter([verdicts.PASSED_OVER + name])
                continue
            for page in pages(piece):
                yield from page_rows(name, page, effort)

    def findings(self, results: Results) -> Findings:
        return verdicts.findings(results, self.limit)

    def describe(self, findings: Findings) -> Iterable[str]:
        return verdicts.describe(findings)

    @cached_property
    def _files(self) -> list[Surveyed]:
        return survey(self.sources, self.side)
