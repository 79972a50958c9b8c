"""Finds two rows with only two bits between them, or three with three, in every lane of a matrix.

That is the one search behind hidden subsets (a row is a digit's places in a house), naked subsets
(a cell's candidates) and fish (a digit's places in a line).

    row 0   . 1 . 1 .
    row 1   1 1 1 . 1     rows 0 and 2 have only the second and fourth bits, so row 1 must do
    row 2   . 1 . 1 .     without the second
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, step
from pipeline.kernels.bits import set_bits
from pipeline.kernels.machine import highest_bit
from pipeline.puzzles.sudoku.kernels.vectors import (
    Vector,
    lane,
    load,
    new_matrix,
    nonzero_lanes,
    store,
    where_zero,
    zeros,
)

_MOST = 27 * 84


class Subsets(NamedTuple):
    matrix: Array
    """Room for one that has to be made first."""
    later: Array
    """For each row, the union of those after it."""
    filled: Array
    """For each row, the lanes in which it is not empty."""
    found: Array


def new_subsets() -> Subsets:
    matrix, later = new_matrix(9, np.uint16), new_matrix(9, np.uint16)
    return Subsets(matrix, later, np.zeros(9, np.int64), np.zeros((_MOST, 3), np.int16))


@step
def find_subsets(subsets: Subsets, matrix: Array, size: int) -> int:
    """Returns how many there are of which another row has a bit too. The rest tell nothing."""
    union = zeros(matrix)
    for row in range(8, -1, -1):
        store(subsets.later, row, union)
        union = union | load(matrix, row)
        subsets.filled[row] = nonzero_lanes(load(matrix, row))
    count, before = 0, zeros(matrix)
    for first in range(10 - size):
        one, lanes = load(matrix, first), subsets.filled[first]
        if size == 2:
            count = _add_last_row(subsets, matrix, 2, 1 << first, one, before, lanes, count)
        skipped = before
        for second in range(first + 1, 8 if size == 3 else 0):
            rows, two = 1 << first | 1 << second, load(matrix, second)
            both = lanes & subsets.filled[second]
            count = _add_last_row(subsets, matrix, 3, rows, one | two, skipped, both, count)
            skipped = skipped | two
        before = before | one
    return count


@step
def subset(subsets: Subsets, index: int) -> tuple[int, int, int]:
    """One that was found: its lane, a mask of its rows, and their union."""
    found = subsets.found
    return int(found[index, 0]), int(found[index, 1]), int(found[index, 2])


@step
def _add_last_row(
    subsets: Subsets,
    matrix: Array,
    size: int,
    rows: int,
    so_far: Vector,
    skipped: Vector,
    lanes: int,
    count: int,
) -> int:
    """`so_far` is the union of the chosen `rows`, and `skipped` that of the others before them."""
    for last in range(np.uint64(highest_bit(rows) + 1), np.uint64(9)):
        union = spare = so_far | load(matrix, last)
        for _ in range(size):
            spare = spare & spare - 1
        shared = union & (skipped | load(subsets.later, last))
        useful = nonzero_lanes(where_zero(spare) & shared)
        for each in set_bits(useful & lanes & subsets.filled[last]):
            found = subsets.found[count]
            found[0], found[1], found[2] = each, rows | 1 << np.int64(last), lane(union, each)
            count += 1
        skipped = skipped | load(matrix, last)
    return count
