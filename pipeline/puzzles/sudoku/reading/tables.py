"""Delimited tables: a row for each puzzle, which is always in the same column."""

import csv
import itertools
import re
import statistics
from collections.abc import Callable, Iterator, Sequence

from pipeline.errors import InputError
from pipeline.puzzles.sudoku.reading.layout import USUAL_SIDE, Entry, Layout, Lines
from pipeline.puzzles.sudoku.reading.lines import is_comment
from pipeline.puzzles.sudoku.reading.notation import (
    Puzzle,
    are_mostly_numbers,
    broken,
    cells_of,
    is_rounded,
    read_text,
    words_of,
)

_Rows = Sequence[tuple[int, list[str]]]

_DELIMITERS = ",;\t| "
_PUZZLE_HEADING = re.compile(
    r"(sudoku[ _]?)?(puzzle|quiz|quizze|question|problem|given|sudoku)s?([ _]?(string|text))?"
)
_FOOTING = re.compile(r"(grand |sub ?)?(totals?|sum|count|average|mean):?", re.IGNORECASE)
_UNDERLINE = re.compile(r"[-=:+|,;\s]+")
_ID = re.compile(r"#[0-9]{1,12}")
_NAME = re.compile(r"#([0-9]|N/A$|[A-Z/0]+[!?]$)")
"""The likes of `#1 easy`, or a spreadsheet's error: no comment, if a puzzle stands beside it."""
_FEWEST_CELLS = 16
_MAX_LINES_IN_A_ROW = 200


def recognize(head: Sequence[str], side: int | None) -> Layout | None:
    for delimiter in _DELIMITERS:
        if any(delimiter in line for line in head):
            parsed = _rows(enumerate(head, 1), delimiter, is_whole=lambda line: False)
            rows = [(at, row) for at, row in parsed if sum(map(bool, map(str.strip, row))) > 1]
            if found := _by_heading(head, rows, delimiter) or _by_content(head, rows, delimiter):
                return found
    return None


def _by_heading(head: Sequence[str], rows: _Rows, delimiter: str) -> Layout | None:
    """A row above the data names a column of puzzles."""
    above = itertools.takewhile(lambda numbered: not any(map(_is_data, numbered[1])), rows)
    headers = [(at, row) for at, row in above if any(map(names_puzzles, row))]
    if not headers or delimiter == " ":
        return None
    line, headings = headers[-1]
    line += bool(_UNDERLINE.fullmatch("".join(head[line : line + 1])))
    body = [row for at, row in rows if at > line and not _is_remark(row)]
    column, side = puzzle_column(headings, body) or (0, USUAL_SIDE)
    if not any(_is_data(_field(row, column)) for row in body):
        return None
    return Layout("table", side, line + 1, delimiter, column, _field(headings, column))


def _by_content(head: Sequence[str], rows: _Rows, delimiter: str) -> Layout | None:
    """Most lines of data have a puzzle in one column, after other fields or beside a solution."""
    body = {at: row for at, row in rows if not _is_remark(row)}
    found = puzzle_column([], list(body.values()))
    if found is None:
        return None
    column, side = found
    if len(_grids_by_column(list(body.values()))) == 1 and (column == 0 or delimiter == " "):
        return None  # That is a list, with remarks beside its puzzles.
    filled = [at for at, row in body.items() if _is_data(_field(row, column))]
    with_data = [at for at, line in enumerate(head, 1) if any(map(_is_data, words_of(line)))]
    if 2 * len(filled) < len(with_data):
        return None
    return Layout("table", side, min(filled + with_data), delimiter, column)


def puzzle_column(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> tuple[int, int] | None:
    """The column of puzzles and their side: by its name, by its blanks, or as the only grids."""
    grids = _grids_by_column(rows)
    named = [column for column, heading in enumerate(headings) if names_puzzles(heading)]
    unsolved = _with_blanks(grids)
    best_first = [
        *_only_named(headings, [column for column in named if column in grids]),
        *(unsolved if headings or len(unsolved) == 1 else ()),
        *named,
        *(grids if len(grids) == 1 else ()),
    ]
    if not best_first:
        return None
    sides = [each.side for each in grids.get(best_first[0], [])]
    return best_first[0], statistics.mode(sides or [USUAL_SIDE])


def _only_named(headings: Sequence[str], columns: list[int]) -> list[int]:
    """Of columns of grids that each have a usual name, `puzzle` wins, as our own tables use it."""
    columns = [each for each in columns if headings[each].strip().lower() == "puzzle"] or columns
    if len(columns) > 1:
        first, second = (headings[each].strip() for each in columns[:2])
        raise InputError(
            f"the columns {first} and {second} both hold grids: "
            "give the name puzzle to just the one to solve"
        )
    return columns


def unsolved_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    return _with_blanks(_grids_by_column(rows))


def _with_blanks(grids: dict[int, list[Puzzle]]) -> list[int]:
    return [column for column in grids if any(0 in each.grid for each in grids[column])]


def entries(lines: Lines, layout: Layout) -> Iterator[Entry]:
    for number, row in _rows(lines, layout.delimiter, lambda line: _is_whole(line, layout)):
        if number < layout.first_line or not any(map(str.strip, row)):
            continue
        if _is_remark(row) or _is_footing(row, layout.column):
            continue
        if len(row) <= layout.column:
            text = layout.delimiter.join(row)
            yield Entry(number, broken(text, f"its row has no column {layout.column + 1}"))
        elif not layout.heading or row[layout.column].strip() != layout.heading.strip():
            yield Entry(number, read_text(row[layout.column], layout.side))


def seams(lines: Lines, layout: Layout) -> Iterator[int]:
    return (number for number, line in lines if _is_whole(line, layout))


def _rows(
    lines: Lines, delimiter: str, is_whole: Callable[[str], bool]
) -> Iterator[tuple[int, list[str]]]:
    """A line with an open quote runs on to the next such line, unless a whole row comes first.

    So a field may hold line breaks, and yet a stray quote swallows no other puzzle.
    """
    held: list[str] = []
    first = 0
    for number, line in itertools.chain(lines, [(0, "")]):
        runs_on = number == first + len(held) and len(held) < _MAX_LINES_IN_A_ROW
        if held and (not runs_on or is_whole(line)):
            for at, stray in enumerate(held, first):
                yield from _parsed(at, [stray], delimiter)
            held = []
        first = first if held else number
        held.append(line)
        if (line.count('"') % 2 == 1) == (len(held) > 1):
            yield from _parsed(first, held, delimiter)
            held = []


def _parsed(first: int, lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """What is past parsing becomes a lone field."""
    text = [line.rstrip("\r\n").replace("\r", " ") + "\n" for line in lines]
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    while (done := reader.line_num) < len(text):
        try:
            yield first + done, next(reader)
        except csv.Error:
            yield first + done, ["?"]


def _is_whole(line: str, layout: Layout) -> bool:
    """Whether a line is a row by itself: its quotes are closed, and it has a puzzle's cells."""
    ((_, row),) = _parsed(0, [line], layout.delimiter)
    sizes = (layout.side**2, layout.side**3)  # The latter is that of pencil marks.
    return line.count('"') % 2 == 0 and len(cells_of(_field(row, layout.column))) in sizes


def _field(row: Sequence[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def names_puzzles(heading: str) -> bool:
    return bool(_PUZZLE_HEADING.fullmatch(heading.strip().lower()))


def _grids_by_column(rows: Sequence[Sequence[str]]) -> dict[int, list[Puzzle]]:
    found: dict[int, list[Puzzle]] = {}
    for row in rows:
        for column, field in enumerate(row):
            if len(field) >= _FEWEST_CELLS and isinstance(puzzle := read_text(field), Puzzle):
                found.setdefault(column, []).append(puzzle)
    # An id or a date may happen to read as a grid, but then as a smaller one than the puzzles.
    sides = {column: statistics.mode(each.side for each in found[column]) for column in found}
    return {
        column: found[column] for column in sorted(found) if sides[column] == max(sides.values())
    }


def _is_data(field: str) -> bool:
    """Whether a field is a puzzle, or what is left of one."""
    cells = cells_of(field)
    if len(cells) < _FEWEST_CELLS:
        return is_rounded(field)
    return are_mostly_numbers(cells) or isinstance(read_text(field), Puzzle)


def _is_remark(row: Sequence[str]) -> bool:
    if not is_comment(row[0]) or _ID.fullmatch(row[0]):
        return False
    may_be_a_name = _NAME.match(row[0]) and not _is_data(row[0])
    return not (may_be_a_name and any(map(_is_data, row[1:])))


def _is_footing(row: Sequence[str], column: int) -> bool:
    """Whether a row holds totals or the like, and no puzzle."""
    label, puzzle = next(filter(None, map(str.strip, row))), _field(row, column)
    return bool(_FOOTING.fullmatch(label)) and (is_rounded(puzzle) or not _is_data(puzzle))
