"""Tells from the first lines of a file how all of it is set out."""

import csv
import enum
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pipeline.errors import InputError
from pipeline.puzzles.sudoku.reading.blocks import FEWEST_ROWS
from pipeline.puzzles.sudoku.reading.lines import (
    Kind,
    Line,
    classify,
    fits_side_four,
    is_comment,
    repeats_a_clue,
)
from pipeline.puzzles.sudoku.reading.notation import (
    Puzzle,
    cells_of,
    is_rounded,
    number_share,
    read_text,
    words_of,
)
from pipeline.puzzles.sudoku.reading.sheets import Sheet, find_sheet
from pipeline.puzzles.sudoku.shapes import SHAPES

_DELIMITERS = ",;\t| "
_PUZZLE_HEADING = re.compile(
    r"(sudoku[ _]?)?(puzzle|quiz|quizze|question|problem|given|sudoku)s?([ _]?(string|text))?"
)
_FOOTING = re.compile(r"(grand |sub ?)?(totals?|sum|count|average|mean):?", re.IGNORECASE)
_UNDERLINE = re.compile(r"[-=:+|,;\s]+")
_ID = re.compile(r"#[0-9]{1,12}")
_NAME = re.compile(r"#([0-9]|N/A$|[A-Z/0]+[!?]$)")
"""The likes of `#1 easy`, or a spreadsheet's error: no comment, if a puzzle stands beside it."""
_USUAL_SIDE = 9


class Form(enum.StrEnum):
    LIST = enum.auto()
    """A puzzle to a line."""
    BLOCKS = enum.auto()
    """A row to a line."""
    SECTIONS = enum.auto()
    """A saved game, with the puzzle under `[Puzzle]` and the player's work under other names."""
    TABLE = enum.auto()
    RECORDS = enum.auto()
    """A table with line breaks inside its quoted fields."""
    XML = enum.auto()
    PARQUET = enum.auto()
    TYPED = enum.auto()
    """Puzzles from the command line, each a line in its canonical form."""


@dataclass(frozen=True)
class Layout:
    form: Form
    side: int = _USUAL_SIDE
    """The side of most puzzles. Others may be among them."""
    first_line: int = 1
    """In a list or a table, the lines before this are titles and headings."""
    delimiter: str = ""
    column: int = 0
    """Of a table's puzzles, or the first of a spreadsheet's grids."""
    heading: str = ""

    def classify(self, line: str) -> Line:
        if self.form is Form.BLOCKS and self.delimiter:
            line = Sheet(self.delimiter, self.column, self.side).crop(line)
        return classify(line, self.side)


def find_layout(lines: Sequence[str], side: int | None) -> Layout | None:
    """None if nothing in these lines looks like a puzzle. `side` settles what they can't."""
    if any(re.search(r"<(opensudoku|game)\b", line) for line in lines):
        return Layout(Form.XML)
    if table := _find_table(lines):
        return table
    if sheet := find_sheet(lines):
        cropped = _find_text([sheet.crop(line) for line in lines], side)
        if cropped == Layout(Form.BLOCKS, sheet.side):
            return Layout(Form.BLOCKS, sheet.side, delimiter=sheet.delimiter, column=sheet.column)
    text = _find_text(lines, side)
    if text and any(line.strip().lower() == "[puzzle]" for line in lines):
        return Layout(Form.SECTIONS, text.side)
    return text


def puzzle_column(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> tuple[int, int] | None:
    """The column of a table that holds its puzzles, and their side, if one stands out."""
    found = _puzzles_by_column(rows)
    named = [column for column, heading in enumerate(headings) if _names_puzzles(heading)]
    unsolved = [column for column, puzzles in found.items() if any(0 in p.grid for p in puzzles)]
    if headings or len(unsolved) <= 1:
        for column in [column for column in named if column in found] or unsolved:
            return column, _commonest_side(found[column])
    if named:
        return named[0], _USUAL_SIDE
    if len(found) == 1:
        ((column, puzzles),) = found.items()
        return column, _commonest_side(puzzles)
    return None


def records(lines: Iterator[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """A table's rows, each with its first line. One that is past parsing becomes a lone field."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    while True:
        number = reader.line_num + 1
        try:
            yield number, next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield number, ["?"]


def is_remark(fields: Sequence[str]) -> bool:
    """Whether a table's row is a comment."""
    if not is_comment(fields[0]) or _ID.fullmatch(fields[0]):
        return False
    may_be_a_name = _NAME.match(fields[0]) and not _is_data(fields[0])
    return not (may_be_a_name and any(map(_is_data, fields[1:])))


def is_footing(fields: Sequence[str], column: int) -> bool:
    """Whether a table's row holds totals or the like, and no puzzle."""
    label = next(filter(None, map(str.strip, fields)), "")
    puzzle = "".join(fields[column : column + 1])
    return bool(_FOOTING.fullmatch(label)) and (is_rounded(puzzle) or not _is_data(puzzle))


def _names_puzzles(heading: str) -> bool:
    return bool(_PUZZLE_HEADING.fullmatch(heading.strip().lower()))


def _puzzles_by_column(rows: Sequence[Sequence[str]]) -> dict[int, list[Puzzle]]:
    found: dict[int, list[Puzzle]] = {}
    for row in rows:
        for column, field in enumerate(row):
            if len(field) >= min(SHAPES) ** 2 and isinstance(puzzle := read_text(field), Puzzle):
                found.setdefault(column, []).append(puzzle)
    # An id or a date may happen to read as a small puzzle, but not as often as real ones do.
    cells = {column: sum(len(puzzle.grid) for puzzle in found[column]) for column in sorted(found)}
    return {column: found[column] for column in cells if 4 * cells[column] > max(cells.values())}


def _commonest_side(puzzles: Sequence[Puzzle]) -> int:
    return Counter(puzzle.alphabet.shape.side for puzzle in puzzles).most_common(1)[0][0]


def _find_table(lines: Sequence[str]) -> Layout | None:
    for delimiter in _DELIMITERS:
        if any(delimiter in line for line in lines) and (table := _as_table(lines, delimiter)):
            return table
    return None


def _as_table(lines: Sequence[str], delimiter: str) -> Layout | None:
    parsed = records((line + "\n" for line in lines), delimiter)
    wide = [(number, row) for number, row in parsed if sum(map(bool, map(str.strip, row))) > 1]
    header_line, headings = _header(wide) if delimiter != " " else (0, [])
    if headings and _UNDERLINE.fullmatch("".join(lines[header_line : header_line + 1])):
        header_line += 1
    body = {number: row for number, row in wide if number > header_line and not is_remark(row)}
    rows = list(body.values())
    found = puzzle_column(headings, rows)
    if found is None:
        return None
    column, side = found
    filled = [number for number, row in body.items() if any(map(_is_data, row[column:][:1]))]
    form = Form.RECORDS if any("\n" in field for row in rows for field in row) else Form.TABLE
    if headings:
        layout = Layout(form, side, header_line + 1, delimiter, column, headings[column])
        return layout if filled else None
    # With no header, a list with remarks after its puzzles is better read as free text.
    needs_columns = len(_puzzles_by_column(rows)) > 1 or (column > 0 and delimiter != " ")
    with_data = [at for at, line in enumerate(lines, 1) if any(map(_is_data, words_of(line)))]
    if needs_columns and 2 * len(filled) >= max(len(with_data), 1):
        return Layout(form, side, min(filled + with_data), delimiter, column)
    return None


def _header(rows: Sequence[tuple[int, list[str]]]) -> tuple[int, list[str]]:
    """The last row above the data that names a puzzle column, and its line; or 0 and nothing."""
    above = itertools.takewhile(lambda numbered: not any(map(_is_data, numbered[1])), rows)
    headers = [(number, row) for number, row in above if any(map(_names_puzzles, row))]
    return headers[-1] if headers else (0, [])


def _is_data(field: str) -> bool:
    """Whether a field is a puzzle, or what is left of one."""
    if is_rounded(field):
        return True
    cells = cells_of(field)
    return len(cells) >= 16 and (number_share(cells) > 0.7 or isinstance(read_text(field), Puzzle))


def _find_text(lines: Sequence[str], side: int | None) -> Layout | None:
    """The form and the side that account for the most cells."""
    found = [classify(line, 16) for line in lines]
    sixteens = [line.cells for line in found if len(line.cells) == 16]
    if sixteens and (side == 4 or (side != 16 and _are_small_puzzles(sixteens))):
        found = [classify(line, 4) for line in lines]
    votes: Counter[tuple[Form, int]] = Counter()
    for line in found:
        if line.kind is Kind.PUZZLE:
            nearest = min(SHAPES, key=lambda side: abs(side * side - len(line.cells)))
            votes[Form.LIST, nearest] += nearest * nearest
        elif line.kind is Kind.ROW and line.sound and len(line.cells) in SHAPES:
            votes[Form.BLOCKS, len(line.cells)] += len(line.cells)
    for (form, commonest), cells in votes.most_common(1):
        if cells >= FEWEST_ROWS * commonest:
            kinds = [line.kind for line in found]
            first_line = kinds.index(Kind.PUZZLE) + 1 if form is Form.LIST else 1
            return Layout(form, commonest, first_line)
    return None


def _are_small_puzzles(lines: Sequence[Sequence[str]]) -> bool:
    """Whether lines of sixteen cells are 4×4 puzzles, and not the rows of a 16×16."""
    fitting = [cells for cells in lines if fits_side_four(cells)]
    repeating = sum(map(repeats_a_clue, fitting))
    if len(fitting) < len(lines):
        return 4 * repeating > len(lines)
    if not repeating and len(lines) % 16 == 0:
        raise InputError(
            "its lines of sixteen cells could be 4×4 puzzles or the rows of a 16×16: "
            "add --side 4 or --side 16"
        )
    return True
