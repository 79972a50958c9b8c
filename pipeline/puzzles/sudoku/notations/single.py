"""Reads the one puzzle that a function is given, in any notation that a file may have."""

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
from pipeline.puzzles.sudoku.notations.typed import read_puzzle

_MAX_CHARACTERS = 2**16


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
