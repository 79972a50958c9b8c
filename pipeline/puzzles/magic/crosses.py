"""The fast method, for order 5: for each centre, every cross of two diagonals through it.

Moving rows and columns about in step turns one magic square into 32, whatever its numbers. The
kernel finds one of each 32. If the numbers are symmetric about their middle, swapping each for its
opposite pairs the centres too, which halves a count.
"""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.magic.rules import Puzzle, Squares, grid, magic_lines
from pipeline.puzzles.spaces import Cost, overlaps, scaled

_ORDER, _CELLS = 5, 25
_MAX_NUMBERS = 30
"""Beyond this, there are too many ways to pick 25 to list them."""
_MAX_GIVENS = 3
"""Beyond this, it is quicker to build on the givens than to find squares and then test them."""
_SLICES_PER_CENTRE = 2**15
_CROSSES_PER_COUNT, _CROSSES_PER_BATCH = 1024, 16
_ROTATIONS_AND_REFLECTIONS = 8

# An estimate scales from the numbers 1 to 25, by how many lines have the sum.
_NORMAL_LINES, _NORMAL_SQUARES, _NORMAL_SECONDS = 1394, 2.2e9, 65.0
_MIN_DENSITY = 0.4
_MIN_USE, _MIN_USE_OF_GIVEN = 0.35, 0.8
"""How many lines a number is in, against the mean."""
_SETUP_SECONDS = 0.03


def applies(puzzle: Puzzle) -> bool:
    return (
        puzzle.order == _ORDER
        and puzzle.near == 0
        and len(puzzle.numbers) <= _MAX_NUMBERS
        and len(puzzle.off_centre_givens) <= _MAX_GIVENS
    )


@dataclasses.dataclass(frozen=True)
class CrossSubspace:
    """The squares made of one choice of 25 numbers, which add up to five times the sum."""

    puzzle: Puzzle
    ranks: tuple[int, ...]
    """Those of the 25 among the puzzle's numbers."""
    distance = 0

    @property
    def size(self) -> int:
        return len(self._centres()) * _SLICES_PER_CENTRE

    def squares(self, part: range) -> Iterator[Squares]:
        from pipeline.puzzles.magic.kernels.blocks import fill_crosses, workspace
        from pipeline.puzzles.magic.kernels.squares import wanted_images

        lines, work, ranks = self._lines(), workspace(), np.array(self.ranks, np.int16)
        found = np.empty((0, _CELLS), np.int16)
        for _, crosses in self._chunks(lines, self._centres(), part, _CROSSES_PER_BATCH):
            while (count := fill_crosses(lines, crosses, _layouts(), work, found)) > len(found):
                found = np.empty((2 * count, _CELLS), np.int16)
            yield wanted_images(self.puzzle, ranks[found[:count]], _symmetries())

    def counts(self, part: range) -> Iterator[int]:
        from pipeline.puzzles.magic.kernels.blocks import fill_crosses, workspace

        if self.puzzle.off_centre_givens:
            yield from map(len, self.squares(part))
            return
        paired = self._centres_pair_up()
        centres = range(_CELLS // 2 + 1) if paired else self._centres()
        images = len(_symmetries()) // (_ROTATIONS_AND_REFLECTIONS if self.puzzle.unique else 1)
        lines, work, no_output = self._lines(), workspace(), np.empty((0, _CELLS), np.int16)
        for centre, crosses in self._chunks(lines, centres, part, _CROSSES_PER_COUNT):
            copies = 2 * images if paired and centre != _CELLS // 2 else images
            yield copies * fill_crosses(lines, crosses, _layouts(), work, no_output)

    def cost(self, count_only: bool) -> Cost:
        lines, givens = self._lines(), len(self.puzzle.givens)
        density = len(lines) / _NORMAL_LINES
        rows = _NORMAL_SQUARES * density**10 / math.perm(_CELLS, givens)
        seconds = _NORMAL_SECONDS * density**3 * len(self._centres()) / _CELLS
        seconds /= 2 if count_only and self._centres_pair_up() else 1
        seconds /= 1.5 ** len(self.puzzle.off_centre_givens)
        margin = (
            0.0 if self._is_like_normal(lines) else max(rows, _NORMAL_SQUARES * _MIN_DENSITY**10)
        )
        return Cost(rows, seconds + _SETUP_SECONDS, margin)

    def _is_like_normal(self, lines: NDArray[np.int64]) -> bool:
        """Whether the count of squares follows from that of lines.

        It doesn't if few lines have the sum, if some number is in few of them, or if givens
        constrain each other.
        """
        if len(lines) < _MIN_DENSITY * _NORMAL_LINES or len(self.puzzle.givens) > 1:
            return False
        uses = (lines[:, None] >> np.arange(_CELLS) & 1).mean(axis=0) * _ORDER
        given = [self._numbers().index(number) for _, number in self.puzzle.givens]
        return bool(uses.min() > _MIN_USE and (uses[given] > _MIN_USE_OF_GIVEN).all())

    def _numbers(self) -> list[int]:
        return [self.puzzle.numbers[rank] for rank in self.ranks]

    def _centres(self) -> range:
        for cell, number in self.puzzle.givens:
            if cell == self.puzzle.centre:
                rank = self._numbers().index(number)
                return range(rank, rank + 1)
        return range(_CELLS)

    def _centres_pair_up(self) -> bool:
        numbers = self._numbers()
        pair_sums = {low + high for low, high in zip(numbers, reversed(numbers), strict=True)}
        return len(pair_sums) == 1 and not self.puzzle.givens

    def _lines(self) -> NDArray[np.int64]:
        """Every five of the numbers that have the sum, as a mask."""
        masks, sums = _subsets(self._numbers())
        return masks[sums == self.puzzle.sum]

    def _chunks(
        self, lines: NDArray[np.int64], centres: range, part: range, limit: int
    ) -> Iterator[tuple[int, NDArray[np.int64]]]:
        """The crosses in a part of the subspace, with their centre, `limit` at a time."""
        slices = scaled(part, self.size, len(centres) * _SLICES_PER_CENTRE)
        for index, share in overlaps([_SLICES_PER_CENTRE] * len(centres), slices):
            crosses = self._crosses(lines, centres[index])
            wanted = scaled(share, _SLICES_PER_CENTRE, len(crosses))
            for start in wanted[::limit]:
                yield centres[index], crosses[start : min(start + limit, wanted.stop)]

    def _crosses(self, lines: NDArray[np.int64], centre: int) -> NDArray[np.int64]:
        """The unordered pairs of lines that share only the centre, and can suit the givens."""
        through = lines[lines & 1 << centre != 0]
        crosses = through[np.argwhere(np.triu(through[:, None] & through == 1 << centre))]
        falling, rising, *_ = magic_lines(_ORDER)
        for cell, number in self.puzzle.off_centre_givens:
            on_cross = (crosses & 1 << self._numbers().index(number)).any(axis=1)
            crosses = crosses[on_cross == (cell in falling + rising)]
        return np.ascontiguousarray(crosses)


@functools.lru_cache(maxsize=4)
def subspaces(puzzle: Puzzle) -> list[CrossSubspace]:
    """A subspace for each choice of 25 numbers that has the right total and all the givens."""
    numbers, givens = puzzle.numbers, {number for _, number in puzzle.givens}
    surplus = sum(numbers) - _ORDER * puzzle.sum
    optional = [number for number in numbers if number not in givens]
    return [
        CrossSubspace(
            puzzle, tuple(rank for rank, number in enumerate(numbers) if number not in unused)
        )
        for unused in itertools.combinations(optional, len(numbers) - _CELLS)
        if sum(unused) == surplus
    ]


def _subsets(numbers: list[int]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The mask and the sum of every five of the numbers."""
    values, bits = np.array(numbers), 1 << np.arange(len(numbers))
    masks, sums = bits, values
    for _ in range(_ORDER - 1):
        subset, added = np.nonzero(masks[:, None] < bits)
        masks, sums = masks[subset] | bits[added], sums[subset] + values[added]
    return masks, sums


@functools.cache
def _symmetries() -> NDArray[np.uint8]:
    """The 32 ways to move the cells that take every magic line to a magic line."""
    images = []
    for rows in itertools.permutations(range(_ORDER)):
        if all(
            row + opposite == _ORDER - 1 for row, opposite in zip(rows, rows[::-1], strict=True)
        ):
            for columns in (rows, rows[::-1]):
                image = grid(_ORDER)[np.ix_(rows, columns)]
                images += [image.ravel(), image.T.ravel()]
    return np.array(images, np.uint8)


@functools.cache
def _layouts() -> NDArray[Any]:
    """The 36 ways to order a cross's numbers, of which no two are images of each other.

    Moving rows and columns puts the falling diagonal's least number first and its inner two in
    order, and the reflection in that diagonal then orders the other two corners.
    """
    fallings = [(0, 1, 2, 3), (0, 2, 1, 3), (0, 3, 1, 2)]
    risings = [each for each in itertools.permutations(range(4)) if each[0] < each[1]]
    layouts = [np.column_stack(pair) for pair in itertools.product(fallings, risings)]
    return np.array(layouts, np.int64)
