"""Draws grids for a terminal, in a form that the reader takes back."""

from collections.abc import Iterator, Sequence

from pipeline.puzzles.sudoku.notations.marks import clue_text
from pipeline.puzzles.sudoku.shapes import SIDE_OF_AREA, shape_of

_WIDEST = 100
_BETWEEN = " " * 6


def side_by_side(grids: Sequence[str], box: str | None = None) -> Iterator[str]:
    """Grids of one size, each given on one line. They are stacked if they are too wide."""
    drawings = [list(drawn(grid, box)) for grid in grids]
    rows = [_BETWEEN.join(parts) for parts in zip(*drawings, strict=True)]
    if len(rows[0]) <= _WIDEST:
        yield from rows
        return
    for place, drawing in enumerate(drawings):
        yield from [""] * (place > 0) + drawing


def drawn(text: str, box: str | None = None) -> Iterator[str]:
    grid = clue_text(text)
    cells = [cell.rjust(2) for cell in grid.split()] if " " in grid else list(grid)
    shape = shape_of(SIDE_OF_AREA[len(cells)], box)
    for row in range(shape.side):
        starts = range(row * shape.side, (row + 1) * shape.side, shape.box_width)
        boxes = [" ".join(cells[start : start + shape.box_width]) for start in starts]
        if row and row % shape.box_height == 0:
            yield "-+-".join("-" * len(each) for each in boxes)
        yield " | ".join(boxes)
