"""How a file is set out, and what is found in it."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from pipeline.puzzles.sudoku.reading.notation import Broken, Puzzle

USUAL_SIDE = 9

Lines: TypeAlias = Iterable[tuple[int, str]]
"""Lines with their numbers, from 1. Those that the kernel has read already are left out."""


class Layout(NamedTuple):
    format: str
    side: int = USUAL_SIDE
    """The side of most puzzles. Others may be among them."""
    first_line: int = 1
    """In a list or a table, the lines before this are titles and headings."""
    delimiter: str = ""
    column: int = 0
    """Of a table's puzzles, or the first of a spreadsheet's grids."""
    heading: str = ""
    """Of that column, or the key of JSON objects. For a view, the format of what it gives."""
    box: str | None = None

    def plain(self) -> tuple[str, int, int, str, int, str]:
        """As a shard holds it. A stored run resumes only if these values are the same."""
        return self.format, self.side, self.first_line, self.delimiter, self.column, self.heading


class Entry(NamedTuple):
    line: int
    content: Puzzle | Broken
