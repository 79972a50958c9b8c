"""What makes a square magic, and what the two methods of searching share.

Cells are numbered row by row from 0. A cell holds not a number but its rank among the ascending
numbers, which compares as the number does. A matrix of squares is int16, a square a row:

    numbers 3-11      8  3 10
                      9  7  5      is the row   5 0 7 6 4 2 1 8 3
                      4 11  6
"""

import dataclasses
from collections.abc import Iterator
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.spaces import Cost

Squares: TypeAlias = NDArray[np.int16]
Line: TypeAlias = tuple[int, ...]


@dataclasses.dataclass(frozen=True)
class Puzzle:
    order: int
    numbers: tuple[int, ...]
    """Ascending."""
    sum: int
    givens: tuple[tuple[int, int], ...]
    """Each given cell, and its number."""
    unique: bool
    near: int
    """The most lines that may miss the sum."""

    @property
    def cells(self) -> int:
        return self.order**2

    @property
    def centre(self) -> int | None:
        return self.cells // 2 if self.order % 2 else None

    @property
    def off_centre_givens(self) -> list[tuple[int, int]]:
        return [(cell, number) for cell, number in self.givens if cell != self.centre]

    def given_ranks(self) -> NDArray[np.int64]:
        """A row for each given: its cell, and its number's rank."""
        ranks = [(cell, self.numbers.index(number)) for cell, number in self.givens]
        return np.array(ranks, np.int64).reshape(-1, 2)

    def why_no_total(self) -> str | None:
        """Why the rows can't all have the sum, if the numbers' total forbids it."""
        numbers, cells = self.numbers, self.cells
        least, most = sum(numbers[:cells]), sum(numbers[-cells:])
        needed = self.order * self.sum
        if least <= needed <= most:
            return None
        have = f"the numbers add up to {least}"
        if least != most:
            have = f"any {cells} of the numbers add up to between {least} and {most}"
        return f"{self.order} rows of {self.sum} make {needed}, but {have}"

    def why_no_centre(self) -> str | None:
        third, rest = divmod(self.sum, 3)
        if self.order != 3 or (not rest and third in self.numbers):
            return None
        return f"the centre would be a third of {self.sum}, which is not one of the numbers"


class Subspace(Protocol):
    """A part of the space that one method searches, whose squares are all at one distance."""

    @property
    def distance(self) -> int: ...

    @property
    def size(self) -> int:
        """Its share of the work, against the other subspaces of the same puzzle."""

    def squares(self, part: range) -> Iterator[Squares]:
        """The squares in a part of `range(size)`, a fraction of a second's work at a time."""

    def counts(self, part: range) -> Iterator[int]:
        """Numbers that, over the whole subspace, add up to how many squares it has."""

    def cost(self, count_only: bool) -> Cost:
        """Its squares, and the seconds to find them."""


def grid(order: int) -> NDArray[Any]:
    return np.arange(order * order).reshape(order, order)


def magic_lines(order: int) -> list[Line]:
    """The two main diagonals, the rows and the columns."""
    cells = grid(order)
    lines = [cells.diagonal(), np.fliplr(cells).diagonal(), *cells, *cells.T]
    return [tuple(line.tolist()) for line in lines]


def broken_diagonals(order: int) -> NDArray[np.int64]:
    """The diagonals that wrap round an edge."""
    both_ways = (grid(order), np.fliplr(grid(order)))
    shifts = range(1, order)
    return np.array([np.roll(cells, by, axis=1).diagonal() for cells in both_ways for by in shifts])
