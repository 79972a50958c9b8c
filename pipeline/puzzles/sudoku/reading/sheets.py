"""Finds the columns that a spreadsheet's grids lie in, when there are empty ones beside them."""

import re
import statistics
from collections.abc import Sequence

from pipeline.puzzles.sudoku.alphabets import BLANKS
from pipeline.puzzles.sudoku.reading.layout import Layout
from pipeline.puzzles.sudoku.reading.notation import SHEET_DELIMITERS
from pipeline.puzzles.sudoku.shapes import SHAPES, SIDE_OF_AREA

_PADDING = ' "\r\n'
_CELL = re.compile(r"[0-9]{1,2}(\.0)?|[A-Za-z]")


def find_columns(head: Sequence[str]) -> Layout | None:
    """None if the rows are as wide as a grid already, or don't show where in them it lies."""
    for delimiter in SHEET_DELIMITERS:
        split = ([field.strip(_PADDING) for field in line.split(delimiter)] for line in head)
        if rows := [fields for fields in split if _is_row_of_clues(fields)]:
            width = statistics.mode(map(len, rows))
            used = [at for row in rows if len(row) == width for at in range(width) if row[at]]
            sides = [side for side in SHAPES if max(used) - min(used) < side < width]
            if not sides or width in SHAPES or {width, width - 1} & set(SIDE_OF_AREA):
                return None
            side = width - 1 if width - 1 in sides else min(sides)
            first, last = max(0, max(used) + 1 - side), min(*used, width - side)
            return Layout("blocks", side, 1, delimiter, first) if first == last else None
    return None


def crop(line: str, sheet: Layout) -> str:
    """The line without the columns on either side of the grids, if they are empty."""
    fields, end = line.split(sheet.delimiter), sheet.column + sheet.side
    margins = fields[: sheet.column] + fields[end:]
    if len(fields) < end or any(field.strip(_PADDING) for field in margins):
        return line
    return sheet.delimiter.join(fields[sheet.column : end])


def _is_row_of_clues(fields: list[str]) -> bool:
    """One filled cell may be a label."""
    filled = [field for field in fields if field]
    return len(filled) > 1 and all(field in BLANKS or _CELL.fullmatch(field) for field in filled)
