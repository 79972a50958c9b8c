"""The sizes of grid, and the one rule: no digit twice in a *house* (a row, a column or a box).

A grid is a flat row of cells, in reading order. A cell holds its digit, from 1, or 0 for a blank.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import InputError
from pipeline.options import integer, option, quoted
from pipeline.wording import either

Cells = NDArray[np.uint8]


@dataclass(frozen=True)
class Shape:
    box_height: int
    box_width: int

    @property
    def side(self) -> int:
        return self.box_height * self.box_width

    @property
    def area(self) -> int:
        return self.side**2

    @cached_property
    def houses(self) -> NDArray[np.intp]:
        """The cells of each row, then of each column, then of each box."""
        rows = np.arange(self.area).reshape(self.side, self.side)
        boxes = rows.reshape(self.box_width, self.box_height, self.box_height, self.box_width)
        return np.concatenate([rows, rows.T, boxes.swapaxes(1, 2).reshape(rows.shape)])

    @cached_property
    def houses_of(self) -> NDArray[np.intp]:
        """Each cell's row, column and box, as indexes of `houses`."""
        return np.argsort(self.houses, axis=None, kind="stable").reshape(self.area, 3) // self.side

    @cached_property
    def peers(self) -> NDArray[np.intp]:
        """For each cell, the others that share a house with it."""
        near = self.houses[self.houses_of].reshape(self.area, -1).tolist()
        return np.array([sorted(set(cells) - {cell}) for cell, cells in enumerate(near)])

    def clashes(self, grids: Cells, symbols: Sequence[str]) -> Iterator[tuple[int, str]]:
        """The index of each grid with a digit twice in a house, and its first clash in words."""
        ordered = np.sort(grids[:, self.houses], axis=2)
        repeats = (ordered[:, :, 1:] * (ordered[:, :, 1:] == ordered[:, :, :-1])).max(axis=2)
        for index in np.flatnonzero(repeats.any(axis=1)).tolist():
            house = int(repeats[index].nonzero()[0][0])
            yield index, f"two {symbols[repeats[index, house] - 1]}s in {self.house_name(house)}"

    def clashing_cells(self, grid: Cells) -> NDArray[np.intp]:
        """The cells whose digit is also in one of their peers."""
        return np.flatnonzero((grid[self.peers] == grid[:, None]).any(axis=1) & (grid > 0))

    def house_name(self, house: int) -> str:
        kind, number = divmod(house, self.side)
        return f"{('row', 'column', 'box')[kind]} {number + 1}"

    def cell_name(self, cell: int) -> str:
        row, column = divmod(cell, self.side)
        return f"r{row + 1}c{column + 1}"


SHAPES = {
    4: Shape(2, 2),
    6: Shape(2, 3),
    8: Shape(2, 4),
    9: Shape(3, 3),
    10: Shape(2, 5),
    12: Shape(3, 4),
    16: Shape(4, 4),
    25: Shape(5, 5),
}
"""The usual boxes for each side."""
SIDE_OF_AREA = {shape.area: side for side, shape in SHAPES.items()}
COMMON_SIDES = (4, 6, 9, 16, 25)
"""Among these, a puzzle of another side is more likely a 9×9 that has lost or gained some cells."""


def sides_beside(side: int | None) -> Collection[int]:
    """The sides that are read in a file of this side."""
    return COMMON_SIDES if side in COMMON_SIDES else SHAPES


def shape_of(side: int, box: str | None) -> Shape:
    """The boxes that `--box` gives, if they make this side, and else the usual ones."""
    return _box_shape(box) if box and box_side(box) == side else SHAPES[side]


def box_side(box: str) -> int:
    return _box_shape(box).side


def check_box(box: str | None, side: int | None) -> None:
    if box and side not in (None, box_side(box)):
        raise InputError(f"--box {box} makes side {box_side(box)}, not {side}")


def read_side(value: object) -> int:
    side = integer(value)
    if side not in SHAPES:
        raise InputError(f"{side} is not a sudoku's side: it must be {either(SHAPES)}")
    return side


def read_box(value: object) -> str:
    """Rows by columns, as `4x2`."""
    text = "x".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    sizes = re.fullmatch(r"\s*([2-9])\s*[xX×*,]\s*([2-9])\s*", text)
    if not sizes:
        raise InputError(f"{quoted(value)} is not a box's height and width, such as 4x2")
    box = "x".join(sizes.groups())
    if box_side(box) not in SHAPES:
        raise InputError(f"boxes of {box} make side {box_side(box)}: it must be {either(SHAPES)}")
    return box


def box_option() -> Any:
    help = "The boxes' height and width, if they are not the usual ones: 3x2, 4x2."
    return option(None, read_box, help, metavar="HxW")


@cache
def _box_shape(box: str) -> Shape:
    return Shape(*map(int, box.split("x")))
