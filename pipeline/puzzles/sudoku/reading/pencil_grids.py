"""A 9×9 grid of pencil marks, as solvers and forums print one: each cell is its candidates."""

import itertools
from collections.abc import Iterator, Sequence

from pipeline.puzzles.sudoku.marks import SIDE, marks_of_word
from pipeline.puzzles.sudoku.reading.layout import Entry, Layout, Lines
from pipeline.puzzles.sudoku.reading.lines import is_comment
from pipeline.puzzles.sudoku.reading.notation import (
    Broken,
    Puzzle,
    broken,
    plain,
    read_cells,
    words_of,
)
from pipeline.wording import counted


def recognize(head: Sequence[str], side: int | None) -> Layout | None:
    """Most of a grid's rows are nine words of digits in order, and some word has several."""
    rows = [words for line in head if _marks_of(words := words_of(plain(line)))]
    has_choice = any(len(word) > 1 for words in rows for word in words)
    return Layout("pencil grids") if has_choice and len(rows) > SIDE // 2 else None


def entries(lines: Lines, layout: Layout) -> Iterator[Entry]:
    """Borders, gaps and comments are passed over, and a title ends a grid."""
    split = ((number, words_of(plain(line))) for number, line in lines if not is_comment(line))
    filled = ((at, words) for at, words in split if any(map(str.isalnum, "".join(words))))
    for is_row, group in itertools.groupby(filled, lambda row: _is_row(row[1])):
        while is_row and (rows := list(itertools.islice(group, SIDE))):
            yield Entry(rows[0][0], _puzzle(rows))


def _puzzle(rows: list[tuple[int, list[str]]]) -> Puzzle | Broken:
    text = " ".join(word for _, words in rows for word in words)
    if odd := [number for number, words in rows if not _marks_of(words)]:
        return broken(text, f"line {odd[0]} is not nine cells of candidates")
    if len(rows) < SIDE:
        return broken(text, f"it has {counted(len(rows), 'row')}, not {SIDE}")
    return read_cells("".join(_marks_of(words) for _, words in rows), text)


def _is_row(words: list[str]) -> bool:
    """Sound or not. Any other puzzle among the grids counts too, so that it is reported."""
    return sum(word.strip("0.").replace(".", "").isdigit() for word in words) > SIDE // 2 or any(
        len(word) >= SIDE**2 for word in words
    )


def _marks_of(words: list[str]) -> str:
    marks = "".join(map(marks_of_word, words)) if len(words) == SIDE else ""
    return marks if len(marks) == SIDE**2 else ""
