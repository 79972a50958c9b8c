"""The formats of text: the rules that recognise them, in order, and how each is read."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pipeline.puzzles.sudoku.reading import opensudoku, tables, text
from pipeline.puzzles.sudoku.reading.layout import Entry, Layout, Lines
from pipeline.puzzles.sudoku.reading.notation import read_text

_RULES: list[Callable[[Sequence[str], int | None], Layout | None]] = [
    opensudoku.recognize,
    tables.recognize,
    text.recognize_saved_game,
    text.recognize_sheet,
    text.recognize,
]


class Format(NamedTuple):
    entries: Callable[[Lines, Layout], Iterator[Entry]]
    seams: Callable[[Lines, Layout], Iterator[int]] | None = None
    """The lines after which the reader remembers nothing, whatever came before the first. A file
    is shared among workers at those. None if it can't be."""
    has_kernel: bool = False
    """Whether the kernel takes its plain lines first."""


def _one_to_a_line(lines: Lines, layout: Layout) -> Iterator[Entry]:
    return (Entry(number, read_text(line)) for number, line in lines)


FORMATS = {
    "opensudoku": Format(opensudoku.entries),
    "table": Format(tables.entries, tables.seams, has_kernel=True),
    "saved game": Format(text.saved_game_entries),
    "blocks": Format(text.entries, text.seams),
    "list": Format(text.entries, text.seams, has_kernel=True),
    "parquet": Format(_one_to_a_line, has_kernel=True),
    "typed": Format(_one_to_a_line),
}


def find_layout(head: Sequence[str], side: int | None) -> Layout | None:
    """By the first rule that fits a file's first lines. `side` settles what they leave open."""
    return next(filter(None, (rule(head, side) for rule in _RULES)), None)


def entries(lines: Lines, layout: Layout) -> Iterator[Entry]:
    return FORMATS[layout.format].entries(lines, layout)
