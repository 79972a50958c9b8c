"""Puzzles that are typed out in place of a file's name.

Among the canonical sources, such a puzzle is one line of cells, and a path is absolute.
"""

import dataclasses
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from pipeline.errors import InputError
from pipeline.inputs import sources
from pipeline.inputs.files import File
from pipeline.inputs.splitting import SplitPoint, row_points
from pipeline.inputs.stdin import is_stdin
from pipeline.locations import Location
from pipeline.options import location, quoted
from pipeline.puzzles.sudoku.notations.cells import (
    NUMBERS,
    Broken,
    Entry,
    Puzzle,
    as_lists,
    cells_of,
    read_text,
)
from pipeline.puzzles.sudoku.notations.pages import Page, paged

TYPED = File("typed", Location(""), 0)

_exists = os.path.exists  # `Path.exists` fails on a name that is too long.


@dataclasses.dataclass(frozen=True)
class Listed:
    """The reader of puzzles that planning has read already."""

    puzzles: tuple[str, ...]
    is_quick = False

    @property
    def side(self) -> int:
        return read_puzzle(self.puzzles[0]).side

    def split_points(self, file: File, step: int) -> list[SplitPoint]:
        return row_points(len(self.puzzles), 1)

    def read(self, file: File, start: SplitPoint, stop: SplitPoint) -> Iterator[Page]:
        entries = (Entry(line, read_text(text)) for line, text in enumerate(self.puzzles, 1))
        return paged(entries, self.side)


def read_sources(value: object) -> list[str]:
    """The reader of the `sources` option."""
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if _is_one_puzzle_in_parts(items):
        items = [" ".join(map(str, items))]
    given = list(map(location, items))
    return [
        read_puzzle(source).text if looks_typed(source) and not _exists(source) else path
        for source, path in zip(given, sources.read_sources(given), strict=True)
    ]


def read_puzzle(value: object) -> Puzzle:
    """A puzzle that was typed out, or given as a list of cells or of rows."""
    text = str(as_lists(value))
    puzzle = read_text(text)
    if isinstance(puzzle, Broken):
        raise InputError(f"{quoted(text)} is not a puzzle: {puzzle.problem}")
    return puzzle


def looks_typed(source: str) -> bool:
    """Whether a source, as it was given, is meant for a puzzle, if only a broken one."""
    if source.startswith(("/", "~")) or Location(source).scheme or is_stdin(source):
        return False
    if isinstance(read_text(source), Puzzle):
        return True
    cells = cells_of(source)
    is_file_name = re.search(r"\.[a-wyzA-WYZ][a-zA-Z]+$|/\*|\*$", source)
    typos = sum(cell not in NUMBERS for cell in cells)
    return len(cells) >= 12 and (typos <= 2 or len(cells) > 200) and not is_file_name


def is_typed(source: str) -> bool:
    """Whether a canonical source is a puzzle."""
    return not (os.path.isabs(source) or Location(source).scheme or is_stdin(source))  # noqa: PTH117


def _is_one_puzzle_in_parts(items: list[Any]) -> bool:
    """As when `0, 0, 2, 3, …` is typed with no quotes round it."""
    if len(items) < 2 or any(isinstance(item, os.PathLike) for item in items):
        return False
    parts = [str(item) for item in items]
    if any(isinstance(read_text(part), Puzzle) for part in parts):
        return False
    return looks_typed(" ".join(parts)) and not all(map(_exists, parts))
