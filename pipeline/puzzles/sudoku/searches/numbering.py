"""How many different puzzles of each side can be made, and the digits that a number stands for."""

import math

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.spaces import MAX_ROWS
from pipeline.puzzles.sudoku.shapes import Cells, Shape

_MINIMAL_FOURS, _SYMMETRIC_FOURS = 85_632, 4_320
_GRIDS_OF_FOUR, _GRIDS_OF_SIX = 288, 28_200_960


def capacity(shape: Shape, symmetric: bool, minimal: bool = True) -> int:
    """How many numbers stand for a puzzle."""
    if shape.side == 4 and not minimal:
        return _GRIDS_OF_FOUR
    if shape.side == 4:
        return _SYMMETRIC_FOURS if symmetric else _MINIMAL_FOURS
    if shape.side == 6:
        return _GRIDS_OF_SIX
    return _fillings(shape.side, len(numbered_cells(shape)))


def numbered_cells(shape: Shape) -> NDArray[np.intp]:
    """Of the first two boxes on the diagonal, as many cells as the largest run could need."""
    boxes = shape.houses[2 * shape.side :]
    cells = np.concatenate([boxes[0], boxes[shape.box_height + 1]])
    enough = (count for count in range(len(cells)) if _fillings(shape.side, count) >= MAX_ROWS)
    return cells[: next(enough, len(cells))]


def place_digits(numbers: NDArray[np.int64], side: int, cells: int) -> Cells:
    """For each number, a different way to fill this many cells, of one house after another."""
    digits = np.empty((len(numbers), cells), np.uint8)
    for cell in range(cells):
        if cell % side == 0:
            unused = np.ones((len(numbers), side), np.bool_)
        numbers, choices = np.divmod(numbers, side - cell % side)
        chosen = (unused.cumsum(axis=1) > choices[:, None]).argmax(axis=1)
        unused[np.arange(len(numbers)), chosen] = False
        digits[:, cell] = chosen + 1
    return digits


def _fillings(side: int, cells: int) -> int:
    return math.prod(side - cell % side for cell in range(cells))
