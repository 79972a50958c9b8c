"""`sudoku solve`: its options, and how its files become shards."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

from pipeline.errors import InputError
from pipeline.inputs.files import File, NotDataError
from pipeline.inputs.sources import find_files, labels, locations
from pipeline.inputs.splitting import Index, Piece, index_files, make_shards
from pipeline.inputs.stdin import pin_stdin
from pipeline.options import between, option, switch
from pipeline.puzzles.file_search import FileSearch, read_column_name
from pipeline.puzzles.sudoku.notations.files import PuzzleReader, find_reader
from pipeline.puzzles.sudoku.notations.tables import PuzzleColumn
from pipeline.puzzles.sudoku.notations.typed import (
    TYPED,
    Listed,
    is_typed,
    looks_typed,
    read_puzzle,
    read_sources,
)
from pipeline.puzzles.sudoku.searches import solve_results
from pipeline.puzzles.sudoku.searches.estimates import (
    BYTES_FOR_A_GRID,
    SECONDS_FOR_A_CELL,
    mean_solutions,
    seconds_for_a_puzzle,
    side_of,
)
from pipeline.puzzles.sudoku.searches.solve_results import NEAR_MISSES, PUZZLES, SOLUTIONS
from pipeline.puzzles.sudoku.shapes import box_option, box_side, check_box, read_side
from pipeline.search import Batch, Estimate, Findings, InputRows, Results, Table

_LIMIT, _LIMIT_FOR_ALL = 2, 1000
_BYTES_FOR_A_CELL = 0.8

_Shard: TypeAlias = tuple[tuple[Piece, ...], tuple[str, ...]]
"""Some pieces, and the names of files that hold no puzzle, for the summary."""


@dataclass(frozen=True, kw_only=True)
class Solve(FileSearch):
    """Solve sudoku puzzles of side 4 to 25, and find the wrong clue in any that has no solution.

    sweep sudoku solve puzzles.txt
    sweep sudoku solve ..23........34..
    """

    name: ClassVar[str] = "sudoku solve"
    revision: ClassVar[int] = 3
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
    puzzle_column: str | None = option(
        None,
        read_column_name,
        "A table's column of puzzles. By default one with a usual name, or the only one of grids "
        "with blanks.",
        metavar="NAME",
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
        self._check_file_options(not all(map(is_typed, self.sources)), "puzzle_column")
        if self.limit is None:
            object.__setattr__(self, "limit", _LIMIT_FOR_ALL if self.all else _LIMIT)

    def tables(self) -> Sequence[Table]:
        return [self._with_kept(PUZZLES), NEAR_MISSES, *[SOLUTIONS] * self.all]

    def inputs(self) -> Sequence[str]:
        return locations(index.file for index in self._indexes)

    def _skipped_files(self) -> Sequence[str]:
        return locations(file for file, reader in self._readers if not reader)

    def options(self) -> dict[str, Any]:
        return super().options() | {"sources": pin_stdin(self.sources)}

    def estimate(self) -> Estimate:
        puzzles = sum(index.rows for index in self._indexes)
        cells = sum(index.rows * side_of(index) ** 2 for index in self._indexes)
        assert self.limit is not None
        # Each solution after the first takes a guess.
        most = min(self.limit, self.max_guesses + 1)
        each = mean_solutions(self._indexes, most, self.box) if most > _LIMIT else 1
        listed = each if self.all else 0
        return Estimate(
            size=puzzles,
            unit="puzzles",
            rows=round(puzzles * (1 + listed)),
            bytes=round(cells * _BYTES_FOR_A_CELL * (1 + self.all / 2))
            + round(puzzles * max(listed - 1, 0) * BYTES_FOR_A_GRID),
            seconds=sum(index.rows * seconds_for_a_puzzle(index) for index in self._indexes)
            + cells * (each - 1) * SECONDS_FOR_A_CELL * (1 + self.all),
        )

    def shards(self, about: int) -> Sequence[_Shard]:
        costs = list(map(seconds_for_a_puzzle, self._indexes))
        first, *others = make_shards(self._indexes, about, costs)
        skipped = tuple(file.name for file, reader in self._readers if not reader)
        return [(first, skipped), *((pieces, ()) for pieces in others)]

    def scan(self, shard: _Shard) -> Iterator[Batch | Counter[str]]:
        from pipeline.puzzles.sudoku.searches.solve_rows import Effort, page_rows

        assert self.limit is not None
        effort = Effort(self.limit, self.max_guesses, bool(self.near), self.all, self.box)
        (pieces, skipped), table = shard, self._with_kept(PUZZLES)
        yield Counter(solve_results.PASSED_OVER + name for name in skipped)
        for piece in pieces:
            for page in piece.read():
                kept = self._kept_arrays(table, page.kept)
                yield from page_rows(piece.file.name, page, effort, table, kept)

    def findings(self, results: Results) -> Findings:
        return solve_results.findings(results, self.limit, self.all)

    def input_rows(self, results: Results) -> InputRows | None:
        return solve_results.input_rows(results, typed=sum(map(is_typed, self.sources)))

    def describe(self, findings: Findings) -> Iterable[str]:
        return solve_results.describe(findings, self.box)

    @cached_property
    def _indexes(self) -> list[Index]:
        indexes = index_files([(file, reader) for file, reader in self._readers if reader])
        if not any(index.rows for index in indexes):
            raise InputError(f"no file in {labels(self.sources)} holds a puzzle")
        typed = [read_puzzle(source).side for source in self.sources if is_typed(source)]
        sides = typed + list(map(side_of, indexes))
        if self.box and (side := box_side(self.box)) not in sides:
            raise InputError(f"--box {self.box} makes side {side}, and the puzzles have {sides[0]}")
        return indexes

    @cached_property
    def _readers(self) -> list[tuple[File, PuzzleReader | None]]:
        """None for a file with no puzzle that a folder or a glob found. A named one is refused."""
        typed = dict.fromkeys(filter(is_typed, self.sources), TYPED)
        files = map(self._opened, find_files(self.sources, given=typed))
        return [(file, self._reader(file)) for file in files]

    def _reader(self, file: File) -> PuzzleReader | None:
        side = box_side(self.box) if self.box else self.side
        try:
            reader = (
                find_reader(file, side, self.puzzle_column, self.rows, self._kept_paths)
                if file.location
                else Listed(tuple(filter(is_typed, self.sources)))
            )
        except NotDataError:
            if file.named:
                raise
            return None
        if not isinstance(reader, PuzzleColumn):
            self._check_none_kept(file.name)
        return reader

    def _kept_batches(self, index: Index) -> Iterator[Sequence[Any]]:
        assert isinstance(index.reader, PuzzleColumn)
        return super()._kept_batches(index._replace(reader=index.reader.columns))
