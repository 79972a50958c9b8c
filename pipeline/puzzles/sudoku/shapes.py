"""The shapes of grid, and the one rule: no digit twice in a *house*.

The houses are the rows, the columns and the *regions*, which are boxes except in a jigsaw. In one
variant the two long diagonals are houses too.

A grid is a flat row of cells, in reading order. A cell holds its digit, from 1, or 0 for a blank.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import InputError
from pipeline.options import integer
from pipeline.wording import either

Cells = NDArray[np.uint8]
MAX_SHAPES_CACHED = 64
"""A program may solve any number of jigsaws, each with its own map."""


@dataclass(frozen=True)
class Shape:
    box_height: int
    box_width: int
    diagonal: bool = False
    regions: str | None = None
    """A jigsaw's: a letter for each cell. The box's size then gives only the side."""

    @property
    def is_classic(self) -> bool:
        """Whether its houses are rows, columns and boxes alone."""
        return not (self.diagonal or self.regions)

    @property
    def side(self) -> int:
        return self.box_height * self.box_width

    @property
    def area(self) -> int:
        return self.side**2

    @cached_property
    def houses(self) -> NDArray[np.intp]:
        """The cells of each row, then of each column, of each region, and of any diagonals."""
        rows = np.arange(self.area).reshape(self.side, self.side)
        boxes = rows.reshape(self.box_width, self.box_height, self.box_height, self.box_width)
        regions = boxes.swapaxes(1, 2)
        if self.regions:
            regions = np.argsort(list(self.regions), kind="stable")
        diagonals = [rows.diagonal(), np.fliplr(rows).diagonal()] if self.diagonal else []
        return np.vstack([rows, rows.T, regions.reshape(rows.shape), *diagonals])

    @cached_property
    def houses_of(self) -> NDArray[np.intp]:
        """Each cell's row, column and region, as indexes of `houses`."""
        places = np.argsort(self.houses[: 3 * self.side], axis=None, kind="stable")
        return places.reshape(self.area, 3) // self.side

    @cached_property
    def peers(self) -> NDArray[np.intp]:
        """For each cell, the others that share a house with it, `padded` if some have fewer."""
        near: list[set[int]] = [set() for _ in range(self.area)]
        for house in self.houses.tolist():
            for cell in house:
                near[cell].update(house)
        return padded([sorted(cells - {cell}) for cell, cells in enumerate(near)])

    def clashes(self, grids: Cells, symbols: Sequence[str]) -> Iterator[tuple[int, str]]:
        """The index of each grid with a digit twice in a house, and its first clash in words."""
        ordered = np.sort(grids[:, self.houses], axis=2)
        repeats = (ordered[:, :, 1:] * (ordered[:, :, 1:] == ordered[:, :, :-1])).max(axis=2)
        for index in np.flatnonzero(repeats.any(axis=1)).tolist():
            house = int(repeats[index].nonzero()[0][0])
            yield index, f"two {symbols[repeats[index, house] - 1]}s in {self.house_name(house)}"

    def has_border_above(self, row: int, column: int) -> bool:
        return self._region_at(row, column) != self._region_at(row - 1, column)

    def has_border_on_left(self, row: int, column: int) -> bool:
        return self._region_at(row, column) != self._region_at(row, column - 1)

    def is_on_a_diagonal_house(self, row: int, column: int) -> bool:
        return self.diagonal and column in (row, self.side - 1 - row)

    def _region_at(self, row: int, column: int) -> int | None:
        is_inside = 0 <= row < self.side and 0 <= column < self.side
        return int(self.houses_of[row * self.side + column, 2]) if is_inside else None

    def house_name(self, house: int) -> str:
        kind, number = divmod(house, self.side)
        first = self.cell_name(self.houses[house, 0])
        if kind == 3:
            return f"the diagonal from {first}"
        if kind == 2 and self.regions:  # Its letter may not be the one that the user gave it.
            return f"the region of {first}"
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


class Variant(NamedTuple):
    """The options that change a grid's houses. With a side, they make a `Shape`."""

    box: str | None = None
    diagonal: bool = False
    regions: str | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Variant":
        """From a run's options. An old run lacks some."""
        return cls(**{name: options[name] for name in cls._fields if options.get(name)})

    @property
    def side(self) -> int | None:
        """The one that its boxes or regions make."""
        if self.regions:
            return math.isqrt(len(self.regions))
        return math.prod(_box_sizes(self.box)) if self.box else None

    @property
    def side_text(self) -> str:
        option = "--regions" if self.regions else f"--box {self.box}"
        return f"{option} makes side {self.side}"

    def fits(self, side: int) -> bool:
        """Other sides keep their usual boxes under `--box`, but nothing can stand in for a map."""
        return not self.regions or side == self.side

    def check(self, side: int | None) -> None:
        if self.box and self.regions:
            raise InputError("--regions replaces the boxes, so it can't be given with --box")
        if self.side and side not in (None, self.side):
            raise InputError(f"{self.side_text}, not {side}")


@lru_cache(MAX_SHAPES_CACHED)
def shape_of(side: int, variant: Variant | None) -> Shape:
    """A variant's boxes or regions apply only if they make this side."""
    box, diagonal, regions = variant = variant or Variant()
    if variant.side != side:
        box = regions = None
    boxes = Shape(*_box_sizes(box)) if box else SHAPES[side]
    return replace(boxes, diagonal=diagonal, regions=regions)


def read_side(value: object) -> int:
    side = integer(value)
    if side not in SHAPES:
        raise InputError(f"{side} is not a sudoku's side: it must be {either(SHAPES)}")
    return side


def padded(lists: Sequence[list[int]]) -> NDArray[np.intp]:
    """As the rows of a table. A short list repeats its items to fill its row."""
    width = max(map(len, lists))
    return np.array([(items * width)[:width] for items in lists])


def _box_sizes(box: str) -> tuple[int, int]:
    height, width = box.split("x")
    return int(height), int(width)
