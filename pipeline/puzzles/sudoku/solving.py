"""One puzzle, answered in this process: no run, no cluster and no file."""

import dataclasses
from collections import Counter
from typing import Any

from pipeline.errors import InputError
from pipeline.inputs.files import File, NotDataError
from pipeline.inputs.splitting import index_files, make_shards
from pipeline.inputs.text import head_text
from pipeline.locations import Location
from pipeline.puzzles.sudoku.notations.blocks import entries
from pipeline.puzzles.sudoku.notations.cells import Broken, Puzzle, read_text
from pipeline.puzzles.sudoku.notations.files import find_reader
from pipeline.puzzles.sudoku.notations.text import FreeText
from pipeline.puzzles.sudoku.notations.typed import TYPED, Listed, read_puzzle
from pipeline.puzzles.sudoku.searches.solve import Solve
from pipeline.puzzles.sudoku.searches.solve_results import NEAR_MISSES, PUZZLES
from pipeline.puzzles.sudoku.variants import read_variant

_MAX_CHARACTERS = 2**16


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


def only_puzzle(value: Any, side: int | None) -> Puzzle:
    """It is read as a file would be, or else as it would be on the command line."""
    text = value if isinstance(value, str) else ""
    if len(text) > _MAX_CHARACTERS:
        raise InputError(f"the text is too long: the limit is {_MAX_CHARACTERS:,} characters")
    whole = read_text(text)
    if isinstance(whole, Puzzle) and "\n" not in text.strip() and "{" not in text:
        return whole
    match _puzzles_in(text, side):
        case [Puzzle() as puzzle]:
            return puzzle
        case [Broken() as content] if isinstance(whole, Broken):
            raise InputError(f"the text is not a puzzle: {content.problem}")
        case [_, _, *_] as found if _are_apart(found, whole):
            raise InputError(f"the text holds {len(found)} puzzles: give one")
    return read_puzzle(value)


def _puzzles_in(text: str, side: int | None) -> list[Puzzle | Broken]:
    data = text.encode(errors="replace")
    file = File("the text", Location(""), len(data), content=data)
    try:
        reader = find_reader(file, side)
    except NotDataError:
        return []
    if isinstance(reader, FreeText):  # Its own `read` would load Numba, which `check` must not.
        lines = enumerate(head_text(file, len(data)).split("\n"), 1)
        return [entry.content for entry in entries(lines, reader.layout)]
    [index] = index_files([(file, reader)])
    return [
        page.broken.get(row)
        or Puzzle(page.alphabet, bytes(grid), "".join(page.marks[row : row + 1]))
        for piece in make_shards([index], 1)[0]
        for page in piece.read()
        for row, grid in enumerate(page.grids)
    ]


def _are_apart(found: list[Puzzle | Broken], whole: Puzzle | Broken) -> bool:
    """Four 4×4s have the cells of an 8×8, so the whole counts only if some of its parts don't."""
    return all(isinstance(each, Puzzle) for each in found) or isinstance(whole, Broken)
