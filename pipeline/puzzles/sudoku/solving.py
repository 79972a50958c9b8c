"""One puzzle, answered in this process: no run, no cluster and no file."""

import dataclasses
from collections import Counter
from typing import Any

from pipeline.errors import InputError
from pipeline.inputs.splitting import index_files, make_shards
from pipeline.puzzles.sudoku.notations.single import only_puzzle
from pipeline.puzzles.sudoku.notations.typed import TYPED, Listed
from pipeline.puzzles.sudoku.searches.solve import Solve
from pipeline.puzzles.sudoku.searches.solve_results import NEAR_MISSES, PUZZLES
from pipeline.puzzles.sudoku.variants import read_variant


@dataclasses.dataclass(frozen=True, kw_only=True)
class Answer:
    """What `solve` found. The fields mean what the columns of `sudoku solve` do."""

    puzzle: str
    """As it was read: one line in its own symbols, with `.` for a blank."""
    marks: str | None
    """Its pencil marks, if it has any: nine characters to a cell."""
    side: int
    status: str
    solution: str | None
    solutions: int
    guesses: int
    problem: str | None
    dropped: tuple[str, ...]
    """If there is no solution, each clue without which there is one, such as `r3c4`."""


def solve(
    text: Any,
    *,
    limit: int = 2,
    max_guesses: int = 1_000_000,
    box: str | None = None,
    diagonal: bool = False,
    regions: Any = None,
) -> Answer:
    """Solve one puzzle: text in any format that a file may have, or a list of cells or of rows.

    The text is never taken for a path. If it is not one puzzle, that is an `InputError`.
    """
    variant = read_variant(box, diagonal, regions)
    puzzle = only_puzzle(text, variant.side)
    if variant.side not in (None, puzzle.side):
        raise InputError(f"{variant.side_text}, and the puzzle has {puzzle.side}")
    search = Solve(sources=puzzle.text, limit=limit, max_guesses=max_guesses, **variant._asdict())
    rows: dict[str, list[dict[str, Any]]] = {table.name: [] for table in search.tables()}
    [pieces] = make_shards(index_files([(TYPED, Listed((puzzle.text,)))]), 1)
    for item in search.scan((pieces, ())):
        if not isinstance(item, Counter):
            rows[item.table] += item.rows.to_pylist()
    (row,) = rows[PUZZLES.name]
    row["puzzle"], row["marks"] = puzzle.alphabet.text(puzzle.grid), puzzle.marks or None
    row["dropped"] = tuple(miss["dropped"] for miss in rows[NEAR_MISSES.name])
    return Answer(**{field.name: row[field.name] for field in dataclasses.fields(Answer)})
