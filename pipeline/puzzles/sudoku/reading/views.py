"""Formats that are free text once their lines have been rewritten, or some left out.

Each has a `find`, which proposes layouts for a file's first lines, and a `rewrite`. A proposal
holds if the rewritten lines are recognised as free text.
"""

import itertools
import re
import statistics
import string
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pipeline.errors import InputError
from pipeline.puzzles.sudoku.alphabets import BLANKS
from pipeline.puzzles.sudoku.reading import text
from pipeline.puzzles.sudoku.reading.layout import USUAL_SIDE, Entry, Layout, Lines
from pipeline.puzzles.sudoku.reading.notation import (
    FLOAT,
    SHEET_DELIMITERS,
    numbers_the_columns,
    plain,
)
from pipeline.puzzles.sudoku.shapes import COMMON_SIDES, SHAPES, SIDE_OF_AREA

_SECTION = re.compile(r"\s*\[([A-Za-z][A-Za-z ]+)\]\s*")
_PADDING = ' "\r\n'
_CELL = re.compile(rf"[0-9]{{1,2}}|[A-Za-z]|{FLOAT.pattern}")
_INDEX_HEADING = re.compile(r"|#|id|idx|index|name|no\.?|number|row|unnamed: 0", re.IGNORECASE)
_BAR = re.compile("[|│┃║]")


class View(NamedTuple):
    find: Callable[[Sequence[str], int | None], Iterator[Layout]]
    rewrite: Callable[[Lines, Layout], Lines]

    def recognize(self, head: Sequence[str], side: int | None) -> Layout | None:
        """The rewritten lines settle a proposal's side if that is 0.

        One that has a heading holds in any case: it would be worse to read the lines as they are.
        """
        for layout in self.find(head, side):
            lines = dict(self.rewrite(enumerate(head, 1), layout))
            rewritten = [lines.get(number, "") for number in range(1, len(head) + 1)]
            found = text.recognize(rewritten, layout.side or side)
            if found and layout.side in (0, found.side):
                return found._replace(
                    format=layout.format,
                    delimiter=layout.delimiter,
                    column=layout.column,
                    heading=found.format,
                )
            if layout.heading:
                return layout._replace(side=layout.side or USUAL_SIDE)
        return None

    def entries(self, lines: Lines, layout: Layout) -> Iterator[Entry]:
        return text.entries(self.rewrite(lines, layout), layout._replace(format=layout.heading))

    def seams(self, lines: Lines, layout: Layout) -> Iterator[int]:
        return text.seams(self.rewrite(lines, layout), layout)


def _find_saved_game(head: Sequence[str], side: int | None) -> Iterator[Layout]:
    """The puzzle is under `[Puzzle]`, and the player's work is under other names."""
    if any(line.strip().lower() == "[puzzle]" for line in head):
        yield Layout("saved game", 0, heading="blocks")


def _puzzle_sections(lines: Lines, layout: Layout) -> Lines:
    wanted = False
    for number, line in lines:
        if section := _SECTION.fullmatch(line):
            wanted = section[1].lower() == "puzzle"
        elif wanted:
            yield number, line


def _find_index(head: Sequence[str], side: int | None) -> Iterator[Layout]:
    """Lines have a field more than a row or a puzzle has cells, and the first is an index.

    A header says so, as pandas' does, or else the rows' numbers or the puzzles' ids.
    """
    for delimiter in filter("".join(head).__contains__, SHEET_DELIMITERS + " "):
        split = [row for line in head if any(row := _fields(line, delimiter))]
        for header, below in itertools.pairwise(split):
            if (count := _columns_after_an_index(header, delimiter)) and len(below) > count:
                name = "list" if count > max(SHAPES) else "blocks"
                yield Layout("indexed", 0, 1, delimiter, count, name)
        if [row[0] for row in split[:5]] == ["", *"0123"]:  # Its header is spoilt.
            yield Layout("indexed", 0, 1, delimiter, len(split[0]) - 1, "blocks")
        if count := _side_of_numbered_rows(split):
            yield Layout("indexed", 0, 1, delimiter, count, "blocks")
        rows = [
            row for row in split if len(row) - 1 in SIDE_OF_AREA and all(map(_is_cell, row[1:]))
        ]
        if any(row[-1] for row in rows) and _are_ids([row[0] for row in rows]):
            yield Layout("indexed", 0, 1, delimiter, len(rows[0]) - 1)


def _columns_after_an_index(header: list[str], delimiter: str) -> int:
    """How many columns of cells a header has. 0 if it is no header, or has no index."""
    if delimiter == " " and header[:1] == ["0"]:  # As pandas prints a frame.
        header = ["", *header]
    names = [name.removesuffix(".0") for name in itertools.takewhile(bool, header[1:])]
    if len(names) not in {*SHAPES, *SIDE_OF_AREA} or not _INDEX_HEADING.fullmatch(header[0]):
        return 0
    # Under an empty corner, numbers from 1 could also be a row of a larger grid.
    is_a_row = names[0] == "1" and not header[0] and len(header) in COMMON_SIDES
    are_words = all(name[0].isalpha() and not _is_cell(name) for name in names)
    are_letters = string.ascii_lowercase.startswith("".join(names).lower())
    is_header = are_words or are_letters or (numbers_the_columns(names) and not is_a_row)
    return len(names) if is_header and not any(header[len(names) + 1 :]) else 0


def _side_of_numbered_rows(split: list[list[str]]) -> int:
    """That of grids whose rows each begin with their number, from 0 or from 1. Else 0."""
    rows = [row for row in split if len(row) - 1 in COMMON_SIDES and all(map(_is_cell, row))]
    side, firsts = len(rows[0]) - 1 if rows else 0, [row[0] for row in rows]
    repeats = firsts[side:] == firsts[: len(firsts) - side]
    if not (0 < side <= len(rows) and repeats and numbers_the_columns(firsts[:side])):
        return 0
    if any(row[-1] for row in rows):
        return side
    if all(all(row[:-1]) for row in rows):  # No blank is an empty field: a delimiter ends each row.
        return 0
    raise InputError(
        "its first column could be clues or the rows' numbers: write its blanks as 0, or put the "
        "columns' names above it"
    )


def _are_ids(firsts: list[str]) -> bool:
    """They differ, and either count up or can't be cells."""
    numbers = [int(first) for first in firsts if re.fullmatch("[0-9]{1,9}", first)]
    count_up = len(numbers) > 2 and all(b - a == 1 for a, b in itertools.pairwise(numbers))
    return len(set(firsts) - {""}) == len(firsts) and (count_up or not any(map(_is_cell, firsts)))


def _without_index(lines: Lines, layout: Layout) -> Lines:
    for number, line in lines:
        fields, stop = _fields(line, layout.delimiter), layout.column + 1
        fits = len(fields) >= stop and not any(fields[stop:])
        yield number, layout.delimiter.join(fields[1:stop]) if fits else line


def _find_margins(head: Sequence[str], side: int | None) -> Iterator[Layout]:
    """A spreadsheet's rows are wider than a grid, and its clues fit in only one run of columns."""
    for delimiter in filter("".join(head).__contains__, SHEET_DELIMITERS):
        split = (_fields(line, delimiter) for line in head)
        # One filled cell may be a label.
        rows = [row for row in split if sum(map(bool, row)) > 1 and all(map(_is_cell, row))]
        if not rows:
            continue
        width = statistics.mode(map(len, rows))
        used = [at for row in rows if len(row) == width for at in range(width) if row[at]]
        sides = [each for each in SHAPES if max(used) - min(used) < each < width]
        sides = (
            [side] if side in sides else [each for each in sides if each in COMMON_SIDES] or sides
        )
        is_whole = width == side or (width in COMMON_SIDES and side not in sides)
        if sides and not is_whole and not {width, width - 1} & set(SIDE_OF_AREA):
            found = width - 1 if width - 1 in sides else min(sides)
            if (first := max(0, max(used) + 1 - found)) == min(*used, width - found):
                yield Layout("sheet", found, 1, delimiter, first)
        return


def _without_margins(lines: Lines, layout: Layout) -> Lines:
    start, stop = layout.column, layout.column + layout.side
    for number, line in lines:
        fields = _fields(line, layout.delimiter)
        fits = len(fields) >= stop and not any(fields[:start] + fields[stop:])
        yield number, layout.delimiter.join(fields[start:stop]) if fits else line


def _find_drawing(head: Sequence[str], side: int | None) -> Iterator[Layout]:
    """Bars part every row into boxes of one width, and a blank is nothing but a space."""
    rows = [line for line in head if len(_BAR.findall(line)) > 1 and any(map(str.isdigit, line))]
    words = [word for row in rows for word in re.finditer(r"\w+", row)]
    columns = min(len({word.start() for word in words}), len({word.end() for word in words}))
    for each in sorted(SHAPES, key=lambda each: (each != side, each != 9)) if rows else ():
        drawn = [cells for row in rows if (cells := _drawn_cells(row, each))]
        blanks = {cell for cells in drawn for cell in cells if cell in BLANKS}
        if blanks == {""} and 10 * len(drawn) > 9 * len(rows) and each >= columns:
            yield Layout("drawing", each)


def _with_dots(lines: Lines, layout: Layout) -> Lines:
    for number, line in lines:
        cells = _drawn_cells(line, layout.side)
        is_row = cells and (any(map(str.isalnum, line)) or not any(cells))
        yield number, " ".join(cell or "." for cell in cells) if is_row else line


def _drawn_cells(line: str, side: int) -> list[str]:
    """What stands in each cell's place, or nothing if the line is no row of this side."""
    left, *inner = _BAR.split(line.rstrip())
    if len(inner) < 2:
        return []
    right, width = inner.pop(), len(inner[0])
    is_framed = len(inner) > 1 and not left.strip() and not right
    boxes = inner if is_framed else [left.rjust(width), *inner, right.ljust(width)]
    count, uneven = divmod(side, len(boxes))
    if uneven or not count or width < count or any(len(box) != width for box in boxes):
        return []
    pitch = (width + 1) // count
    cells = [box[at * pitch :][:pitch].strip() for box in boxes for at in range(count)]
    is_exact = "".join(cells) == "".join(boxes).replace(" ", "")
    return cells if is_exact and all(map(_is_cell, cells)) else []


def _fields(line: str, delimiter: str) -> list[str]:
    return [field.strip(_PADDING) for field in plain(line).split(delimiter.strip(" ") or None)]


def _is_cell(field: str) -> bool:
    return field in BLANKS or bool(_CELL.fullmatch(field))


SAVED_GAME = View(_find_saved_game, _puzzle_sections)
INDEXED = View(_find_index, _without_index)
SHEET = View(_find_margins, _without_margins)
DRAWING = View(_find_drawing, _with_dots)
