"""Free text: a puzzle to a line or a row to a line, among titles, comments and borders."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from pipeline.errors import InputError
from pipeline.puzzles.sudoku import marks
from pipeline.puzzles.sudoku.alphabets import alphabet_of
from pipeline.puzzles.sudoku.reading.blocks import FEWEST_ROWS, block_entries
from pipeline.puzzles.sudoku.reading.layout import Entry, Layout, Lines
from pipeline.puzzles.sudoku.reading.lines import (
    Kind,
    Line,
    classify,
    fits_side_four,
    repeats_a_clue,
)
from pipeline.puzzles.sudoku.reading.notation import (
    SHEET_DELIMITERS,
    Puzzle,
    cells_of,
    read_cells,
    read_text,
)
from pipeline.puzzles.sudoku.shapes import COMMON_SIDES, SHAPES

_IN_A_BLOCK = (Kind.ROW, Kind.GAP)
_OTHER_SIDES = [side for side in SHAPES if side not in COMMON_SIDES]
_LINES_TRIED = 1000


def recognize(head: Sequence[str], side: int | None) -> Layout | None:
    """A list or blocks with a puzzle that can be read, or else with one that is nearly whole."""
    tried = []
    for layout in filter(None, _proposals(head, side)):
        if any(isinstance(each, Puzzle) for _, each in entries(enumerate(head, 1), layout)):
            return layout
        tried.append(layout)
    return next((each for each in tried if _has_a_nearly_whole_puzzle(head, each)), None)


def _proposals(head: Sequence[str], side: int | None) -> Iterator[Layout | None]:
    """Of the side that was asked for, of a common side, and of any other that holds as much."""

    def lines(usual_side: int, count: int | None = None) -> list[Line]:
        return list(_classified(enumerate(head[:count], 1), usual_side))

    if side in _OTHER_SIDES:
        yield _commonest(lines(side), [side])[0]
    usual = lines(16)
    common, most = _commonest(lines(4) if _has_4x4s(usual, side) else usual, COMMON_SIDES)
    yield common
    others = (_commonest(lines(each, _LINES_TRIED), [each]) for each in _OTHER_SIDES)
    yield from (layout for layout, cells in others if cells >= most)


def _commonest(lines: list[Line], sides: Sequence[int]) -> tuple[Layout | None, int]:
    """A list or blocks, of one of these sides: whichever holds the most cells, and how many."""
    cells: Counter[tuple[str, int]] = Counter()
    for line in lines:
        count = marks.SIDE**2 if len(line.cells) == marks.LENGTH else len(line.cells)
        if line.kind is Kind.PUZZLE:
            nearest = min(sides, key=lambda side: abs(side * side - count))
            cells["list", nearest] += count * (nearest in COMMON_SIDES or count == nearest**2)
        elif line.kind is Kind.ROW and line.sound and count in sides:
            cells["blocks", count] += count * (count in COMMON_SIDES or _is_a_legal_row(line.cells))
    for (name, side), count in cells.most_common(1):
        puzzles = (line.number for line in lines if line.kind is Kind.PUZZLE)
        if count >= FEWEST_ROWS * side:
            return Layout(name, side, next(puzzles) if name == "list" else 1), count
    return None, 0


def entries(lines: Lines, layout: Layout) -> Iterator[Entry]:
    classified = _classified(lines, layout.side)
    for in_block, group in itertools.groupby(classified, lambda line: line.kind in _IN_A_BLOCK):
        if in_block:
            yield from block_entries(group, layout)
            continue
        for line in group:
            if line.words:
                yield from (Entry(line.number, read_text(word, layout.side)) for word in line.words)
            elif line.kind is Kind.PUZZLE:
                yield Entry(line.number, read_cells(line.cells, line.text, layout.side))


def seams(lines: Lines, layout: Layout) -> Iterator[int]:
    """Puzzles, titles, and gaps that follow a grid's worth of rows."""
    rows = 0
    for line in _classified(lines, layout.side):
        if line.kind not in _IN_A_BLOCK or (line.kind is Kind.GAP and rows >= layout.side):
            yield line.number
        rows = rows + (len(line.cells) == layout.side) if line.kind is Kind.ROW else 0


def _classified(lines: Lines, side: int) -> Iterator[Line]:
    previous = None
    for number, text in lines:
        if previous not in (None, number - 1):
            yield Line(number - 1, Kind.TITLE)  # No block runs across lines that are left out.
        previous = number
        yield classify(text, side, number)


def _is_a_legal_row(cells: Sequence[str]) -> bool:
    """Dates and tables of numbers have eight, ten or twelve cells too."""
    return not repeats_a_clue(cells) and alphabet_of(cells, len(cells)).digits.keys() >= set(cells)


def _has_4x4s(head: list[Line], side: int | None) -> bool:
    """Whether lines of sixteen cells are 4×4 puzzles, and not the rows of a 16×16."""
    lines = [line.cells for line in head if len(line.cells) == 16 and line.kind is not Kind.GAP]
    if not lines or side in (4, 16):
        return side == 4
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


def _has_a_nearly_whole_puzzle(head: Sequence[str], layout: Layout) -> bool:
    """Tells a file whose puzzles are all broken from one that merely holds numbers."""
    texts = [each.text for _, each in entries(enumerate(head, 1), layout)]
    area = layout.side**2
    sizes = [len(cells_of(text)) for text in texts]
    # A spreadsheet's blanks are empty fields, of which only the delimiters are left.
    sizes += [sum(map(text.count, SHEET_DELIMITERS)) + layout.side for text in texts]
    slack = 1 if layout.format == "list" and layout.side < 8 else area // 4
    nearly_whole = any(abs(size - area) <= slack for size in sizes)
    return nearly_whole and (layout.side >= 8 or len(texts) == 1)
