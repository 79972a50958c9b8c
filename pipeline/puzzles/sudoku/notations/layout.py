"""What the lines of free text leave open. The file's first whole puzzle settles it."""

import itertools
import re
from collections.abc import Iterator, Sequence

from pipeline.errors import InputError
from pipeline.puzzles.sudoku.notations.alphabets import BLANKS
from pipeline.puzzles.sudoku.notations.blocks import UnclearRowsError, blocks, read_block
from pipeline.puzzles.sudoku.notations.cells import NUMBERS, Puzzle, cells_of, fields_of, plain
from pipeline.puzzles.sudoku.notations.lines import (
    BORDER_CELLS,
    LONGEST_LINE,
    Kind,
    Layout,
    Line,
    are_headings,
    classify,
    fits_side_four,
)
from pipeline.puzzles.sudoku.shapes import COMMON_SIDES, SHAPES

_SIDES = list(dict.fromkeys([9, *COMMON_SIDES, *SHAPES]))
_INDEX_HEADING = re.compile(r"|#|id|idx|index|name|no\.?|number|row|unnamed: 0", re.IGNORECASE)
_MAX_BROKEN, _ROWS_SEEN = 50, 500


def find_layout(head: Sequence[str], side: int | None) -> Layout | None:
    """None if no puzzle is in these lines, not even a broken one. `side` is tried first."""
    is_saved_game = any(line.strip().lower() == "[puzzle]" for line in head)
    filled = list(itertools.islice((line for line in head if _may_be_cells(line)), _ROWS_SEEN))
    fallback = None
    for each in dict.fromkeys([side or 9, *_SIDES]):
        for layout, doubt in _with_margins(filled, each, is_asked=each == side):
            blanks = _blanks(filled, layout)
            layout = layout._replace(blanks=blanks, is_saved_game=is_saved_game)
            block, is_whole = _first_puzzle(head, layout)
            if block and block[0].kind is Kind.PUZZLE:
                layout = layout._replace(list_start=block[0].number)
            if is_whole and (each != 4 or side == 4 or _are_4x4s(filled)):
                if doubt:
                    raise InputError(doubt)
                return layout
            fallback = fallback or (layout if block and not is_whole else None)
    return fallback


def _may_be_cells(line: str) -> bool:
    return 0 < len(line.strip()) <= LONGEST_LINE and not line.lstrip().startswith(("#", "//", "%"))


def _first_puzzle(head: Sequence[str], layout: Layout) -> tuple[list[Line], bool]:
    """The lines of the first puzzle, if it has this side; or else of one that is nearly whole."""
    block: list[Line] = []
    nearest: list[Line] = []
    side, area = layout.side, layout.side**2
    try:
        for block in itertools.islice(blocks(enumerate(head, 1), layout), _MAX_BROKEN):
            if isinstance(puzzle := read_block(block, layout)[0].content, Puzzle):
                return (block, True) if puzzle.side == side else ([], False)
            size = sum(len(line.cells) for line in block)
            is_near = abs(size - area) <= (area // 2 if side == 9 else side * (side > 9))
            if is_near and (block[0].kind is Kind.PUZZLE or side == len(block[0].cells) > 6):
                nearest = nearest or block
    except UnclearRowsError as error:
        if not block and len(error.row.cells) == side > 6:
            return [error.row], True  # Planning will report it.
    return nearest, False


def _blanks(lines: Sequence[str], layout: Layout) -> tuple[str, ...]:
    rows = (classify(0, line, layout) for line in lines)
    used = {cell for row in rows if row.kind is Kind.ROW for cell in row.cells}
    return tuple(sorted(used & BORDER_CELLS))


def _are_4x4s(lines: Sequence[str]) -> bool:
    """A 4×4 has no symbol past 4, and a row of a 16×16 has no clue twice."""
    sixteens = [cells for line in lines if len(cells := cells_of(line)) == 16]
    for cells in sixteens:
        clues = [cell for cell in cells if cell not in BLANKS]
        if fits_side_four(cells) == (len(set(clues)) < len(clues)) and clues:
            return fits_side_four(cells)
    if sixteens and len(sixteens) % 16 == 0:
        raise InputError(
            "its lines of sixteen cells could be 4×4 puzzles or the rows of a 16×16: "
            "add --side 4 or --side 16"
        )
    return True


def _with_margins(lines: Sequence[str], side: int, is_asked: bool) -> Iterator[tuple[Layout, str]]:
    """Where a spreadsheet's cells are for this side, if anywhere, and any doubt about that."""
    split = [fields_of(plain(line), by_spaces=True) for line in lines]
    if (doubt := _index_doubt(split, side)) is not None:
        yield Layout(side, margin=1, has_index=True), doubt
        return
    sheet = (fields_of(plain(line)) for line in lines)
    rows = [row for row in sheet if sum(map(bool, row)) > 1 and all(map(_is_cell, row))]
    width = len(rows[0]) if rows else 0
    if not side < width < side**2 or width - 1 in (each**2 for each in SHAPES if each > 4):
        yield Layout(side), ""
        return
    used = [at for row in rows for at, field in enumerate(row) if field]
    margins = range(max(0, max(used) + 1 - side), min(*used, width - side) + 1)
    if margins and (is_asked or width not in COMMON_SIDES):
        doubt = "its grids fit in more than one run of columns: write their blanks as 0"
        yield Layout(side, margin=margins[0]), doubt * (len(margins) > 1)


def _index_doubt(rows: Sequence[list[str]], side: int) -> str | None:
    """None unless the first field is an index: a header says so, or it numbers the rows."""
    for corner, *fields in filter(None, rows):
        names = list(itertools.takewhile(bool, fields))
        if len(names) in (side, side**2) and _INDEX_HEADING.fullmatch(corner):
            is_a_row = names[0] == "1" and not corner and len(names) + 1 in SHAPES and side != 9
            are_words = not any(map(_is_cell, names))
            if (are_words or are_headings(names)) and not is_a_row:
                return ""
    wide = [
        row for row in rows if len(row) > side and row[0].isdigit() and not any(row[side + 1 :])
    ]
    if len(wide) >= side and are_headings([row[0] for row in wide[:side]]):
        if any(row[side] for row in wide):
            return ""
        if not all(all(row[:side]) for row in wide):  # Else a delimiter ends each row.
            return (
                "its first column could be clues or the rows' numbers: write its blanks as 0, or "
                "put the columns' names above it"
            )
    long = [row for row in rows if len(row) >= side**2 and all(map(_is_cell, row[1:]))]
    ids = {row[0] for row in long if len(row) == side**2 + 1}
    if len(ids - {""}) == len(long) > (ids <= NUMBERS) and any(row[-1] for row in long):
        return ""
    return None


def _is_cell(field: str) -> bool:
    return field in NUMBERS or (len(field) == 1 and field.isalpha())
