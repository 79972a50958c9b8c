"""The formats of text: the rules that recognise them, in order, and how each is read."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pipeline.puzzles.sudoku.reading import json_text, opensudoku, pencil_grids, tables, text, views
from pipeline.puzzles.sudoku.reading.layout import Entry, Layout, Lines
from pipeline.puzzles.sudoku.reading.notation import Puzzle, read_text

_TEXT_RULES: list[Callable[[Sequence[str], int | None], Layout | None]] = [
    opensudoku.recognize,
    tables.recognize,
    views.SAVED_GAME.recognize,
    pencil_grids.recognize,
    views.INDEXED.recognize,
    views.SHEET.recognize,
    views.DRAWING.recognize,
    text.recognize,
    json_text.recognize_one_grid,
]


class Format(NamedTuple):
    entries: Callable[[Lines, Layout], Iterator[Entry]]
    seams: Callable[[Lines, Layout], Iterator[int]] | None = None
    """The lines after which the reader remembers nothing, whatever came before the first. A file
    is shared among workers at those. None if it can't be."""
    has_kernel: bool = False
    """Whether the kernel takes its plain lines first."""


def _one_to_a_line(lines: Lines, layout: Layout) -> Iterator[Entry]:
    side = None if layout.format == "typed" else layout.side
    return (Entry(number, read_text(line, side)) for number, line in lines)


FORMATS = {
    "json": Format(json_text.entries),
    "json lines": Format(json_text.entries, json_text.seams),
    "json grid": Format(json_text.one_grid),
    "opensudoku": Format(opensudoku.entries),
    "table": Format(tables.entries, tables.seams, has_kernel=True),
    "saved game": Format(views.SAVED_GAME.entries),
    "pencil grids": Format(pencil_grids.entries),
    "indexed": Format(views.INDEXED.entries, views.INDEXED.seams),
    "sheet": Format(views.SHEET.entries, views.SHEET.seams),
    "drawing": Format(views.DRAWING.entries, views.DRAWING.seams),
    "blocks": Format(text.entries, text.seams),
    "list": Format(text.entries, text.seams, has_kernel=True),
    "parquet": Format(_one_to_a_line, has_kernel=True),
    "typed": Format(_one_to_a_line),
}


def find_layout(head: Sequence[str], side: int | None) -> Layout | None:
    """By the first rule that fits a file's first lines. `side` settles what they leave open."""
    as_json = json_text.recognize(head, side)
    if as_json and len(head) == 1:
        return as_json
    as_text = next(filter(None, (rule(head, side) for rule in _TEXT_RULES)), None)
    # JSON that reads the same as a list or a table is left to those, which have a kernel.
    if as_json and not (as_text and _puzzles(head, as_text) == _puzzles(head, as_json)):
        return as_json
    return as_text


def _puzzles(head: Sequence[str], layout: Layout) -> list[Puzzle]:
    return [each for _, each in entries(enumerate(head, 1), layout) if isinstance(each, Puzzle)]


def entries(lines: Lines, layout: Layout) -> Iterator[Entry]:
    return FORMATS[layout.format].entries(lines, layout)
