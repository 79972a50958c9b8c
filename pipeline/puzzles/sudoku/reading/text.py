"""Free text: a puzzle to a line or a row to a line, among titles, comments and borders."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from pipeline.errors import InputError
from pipeline.puzzles.sudoku.reading import sheets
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
    Broken,
    cells_of,
    read_cells,
    read_text,
)
from pipeline.puzzles.sudoku.shapes import SHAPES

_IN_A_BLOCK = (Kind.ROW, Kind.GAP)
_SECTION = re.compile(r"\s*\[([A-Za-z][A-Za-z ]+)\]\s*")


def recognize(head: Sequence[str], side: int | None) -> Layout | None:
    """A list or blocks, and of the side, in which most of the cells lie."""
    lines = [classify(text, 16, number) for number, text in enumerate(head, 1)]
    sixteens = [line.cells for line in lines if len(line.cells) == 16 and line.kind is not Kind.GAP]
    if sixteens and (side == 4 or (side != 16 and _are_small_puzzles(sixteens))):
        lines = [classify(text, 4, number) for number, text in enumerate(head, 1)]
    cells: Counter[tuple[str, int]] = Counter()
    for line in lines:
        if line.kind is Kind.PUZZLE:
            nearest = min(SHAPES, key=lambda side: abs(side * side - len(line.cells)))
            cells["list", nearest] += nearest * nearest
        elif line.kind is Kind.ROW and line.sound and len(line.cells) in SHAPES:
            cells["blocks", len(line.cells)] += len(line.cells)
    for (name, side), count in cells.most_common(1):
        puzzles = (line.number for line in lines if line.kind is Kind.PUZZLE)
        layout = Layout(name, side, next(puzzles) if name == "list" else 1)
        if count >= FEWEST_ROWS * side and _holds_a_puzzle(head, layout):
            return layout
    return None


def recognize_sheet(head: Sequence[str], side: int | None) -> Layout | None:
    """Blocks in a spreadsheet that has empty columns beside them."""
    if sheet := sheets.find_columns(head):
        cropped = recognize([sheets.crop(line, sheet) for line in head], side)
        return sheet if cropped == Layout("blocks", sheet.side) else None
    return None


def recognize_saved_game(head: Sequence[str], side: int | None) -> Layout | None:
    """The puzzle is under `[Puzzle]`, and the player's work is under other names."""
    found = recognize([line for _, line in _puzzle_sections(enumerate(head, 1))], side)
    return found and Layout("saved game", found.side)


def entries(lines: Lines, layout: Layout) -> Iterator[Entry]:
    classified = _classified(lines, layout)
    for in_block, group in itertools.groupby(classified, lambda line: line.kind in _IN_A_BLOCK):
        if in_block:
            yield from block_entries(group, layout)
            continue
        for line in group:
            if line.kind is Kind.PUZZLE:
                yield Entry(line.number, read_cells(line.cells, line.text))
                yield from (Entry(line.number, read_text(word)) for word in line.others)


def saved_game_entries(lines: Lines, layout: Layout) -> Iterator[Entry]:
    return entries(_puzzle_sections(lines), layout)


def seams(lines: Lines, layout: Layout) -> Iterator[int]:
    """Puzzles, titles, and gaps that follow a grid's worth of rows."""
    rows = 0
    for line in _classified(lines, layout):
        if line.kind not in _IN_A_BLOCK or (line.kind is Kind.GAP and rows >= layout.side):
            yield line.number
        rows = rows + (len(line.cells) == layout.side) if line.kind is Kind.ROW else 0


def _classified(lines: Lines, layout: Layout) -> Iterator[Line]:
    previous = None
    for number, text in lines:
        if previous not in (None, number - 1):
            yield Line(number - 1, Kind.TITLE)  # No block runs across lines that are left out.
        previous = number
        yield classify(sheets.crop(text, layout) if layout.delimiter else text, layout.side, number)


def _puzzle_sections(lines: Lines) -> Lines:
    wanted = False
    for number, text in lines:
        if section := _SECTION.fullmatch(text):
            wanted = section[1].lower() == "puzzle"
        elif wanted:
            yield number, text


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


def _holds_a_puzzle(head: Sequence[str], layout: Layout) -> bool:
    """One that is sound or nearly whole. A file of mere numbers has neither."""
    texts = []
    for _, content in entries(enumerate(head, 1), layout):
        if not isinstance(content, Broken):
            return True
        texts.append(content.text)
    area = layout.side**2
    sizes = [len(cells_of(text)) for text in texts]
    # A spreadsheet's blanks are empty fields, of which only the delimiters are left.
    sizes += [sum(map(text.count, SHEET_DELIMITERS)) + layout.side for text in texts]
    nearly_whole = any(abs(size - area) <= area // 4 for size in sizes)
    return nearly_whole and (layout.side >= 9 or len(texts) == 1)
