"""Draws grids for a terminal, in a form that the reader takes back."""

from collections.abc import Iterator, Sequence

from pipeline.puzzles.sudoku.notations.marks import clue_text
from pipeline.puzzles.sudoku.shapes import SIDE_OF_AREA, Shape, Variant, shape_of

_WIDEST = 100
_BETWEEN = " " * 6


def side_by_side(grids: Sequence[str], variant: Variant | None = None) -> Iterator[str]:
    """Grids of one size, each given on one line. They are stacked if they are too wide."""
    drawings = [list(drawn(grid, variant)) for grid in grids]
    rows = [_BETWEEN.join(parts) for parts in zip(*drawings, strict=True)]
    if len(rows[0]) <= _WIDEST:
        yield from rows
        return
    for place, drawing in enumerate(drawings):
        yield from [""] * (place > 0) + drawing


def drawn(text: str, variant: Variant | None = None) -> Iterator[str]:
    grid = clue_text(text)
    cells = [cell.rjust(2) for cell in grid.split()] if " " in grid else list(grid)
    shape = shape_of(SIDE_OF_AREA[len(cells)], variant)
    return _in_regions(cells, shape) if shape.regions else in_boxes(cells, shape)


def in_boxes(cells: list[str], shape: Shape) -> Iterator[str]:
    for row in range(shape.side):
        starts = range(row * shape.side, (row + 1) * shape.side, shape.box_width)
        boxes = [" ".join(cells[start : start + shape.box_width]) for start in starts]
        if row and row % shape.box_height == 0:
            yield "-+-".join("-" * len(each) for each in boxes)
        yield " | ".join(boxes)


def _in_regions(cells: list[str], shape: Shape) -> Iterator[str]:
    """Any two cells may have a border between them, so there is room for one everywhere."""
    side, width = shape.side, len(cells[0]) + 2
    top, left = shape.has_border_above, shape.has_border_on_left

    def corner(row: int, column: int) -> str:
        is_on_a_border = top(row, column - 1) or top(row, column) or left(row, column)
        return "+" if is_on_a_border else " "

    for row in range(side + 1):
        edges = (corner(row, at) + ("-" if top(row, at) else " ") * width for at in range(side))
        yield "".join(edges) + "+"
        if row < side:
            texts = enumerate(cells[row * side : (row + 1) * side])
            yield "".join(f"{'|' if left(row, at) else ' '} {text} " for at, text in texts) + "|"
