"""The look-up tables of the minlex kernel. Its docstring explains keys, labels and ties."""

import itertools

import numpy as np

from pipeline.kernels import Array
from pipeline.puzzles.sudoku.kernels.minlex_vectors import WIDTH

NEW = 0xA
"""The label of a digit that has none yet."""

_PERMUTATIONS = np.array(list(itertools.permutations(range(3))))
_HEXADECIMAL = np.array([256, 16, 1])
_RULED_OUT = 16**3


def _column_orders() -> Array:
    stacks, *within = _PERMUTATIONS[np.indices((6,) * 4).reshape(4, -1)]
    columns = 3 * stacks[:, :, None] + np.stack(within, axis=1)[np.arange(6**4)[:, None], stacks]
    return np.pad(columns.reshape(-1, 9), [(0, 0), (0, WIDTH - 9)]).astype(np.uint8)


def _sorting_tables() -> tuple[Array, Array]:
    permuted = np.indices((16,) * 3).reshape(3, -1).T[:, _PERMUTATIONS]
    keys = permuted @ _HEXADECIMAL
    for i, j in itertools.combinations(range(3), 2):
        are_blank = permuted[:, :, i] + permuted[:, :, j] == 0
        keys[are_blank & (_PERMUTATIONS[:, i] > _PERMUTATIONS[:, j])] = _RULED_OUT
    stays = np.equal(_PERMUTATIONS, np.arange(3))
    allowed = np.array([stays[:, tied:].all(axis=1) for tied in range(4)])
    keys = np.where(allowed[:, None], keys, _RULED_OUT)
    least = keys.min(axis=2)
    sorters = (keys == least[:, :, None]) @ (1 << np.arange(6))
    return least.astype(np.int16), sorters.astype(np.int8)


def _openings() -> Array:
    openings = np.zeros(16**3, np.int64)
    for order, places in itertools.product(range(36), ([3, 4, 5], [3, 4, 6])):
        openings[(ORDERS[order, places] + 1) @ _HEXADECIMAL] |= 1 << order
    return openings


ORDERS = _column_orders()
"""The 1,296 orders of the columns. In base 6, the digits of an order's number are the permutations
of the stacks, and of the columns in what were the left, the middle and the right stack."""
ROTATION = int("0333", 6)
"""The order that rotates each stack."""

SORTED, SORTERS = _sorting_tables()
"""By how many of a stack's columns are tied, and by its three digits of a key: those digits sorted
within the tie, and a bit for each permutation that sorts them without swapping two blanks."""

SPREAD = np.array([int("00000".join(f"{bits:b}"), 2) for bits in range(2**6)])
"""Bit i moves to 6i. So `SPREAD[a] * b` has a bit for each pair of permutations from a and b."""

OPENINGS = _openings()
"""By the first three labels under a row 123456789: a bit for each pair of permutations of the
middle and the right stack that turns them into 456 or 457."""

NO_LABELS = np.array([[0] + [NEW] * (WIDTH - 1)], np.uint8)
LABELLING = np.concatenate([np.eye(WIDTH, dtype=np.uint8) * (NEW ^ label) for label in range(10)])
"""Row `WIDTH * label + digit` gives a new digit that label, by exclusive or."""

DIGIT_BITS = np.array(
    [[1 << digit >> first & 7 for digit in range(WIDTH)] for first in (1, 4, 7)], np.uint8
)
"""A bit for each digit, three digits at a time, since a byte has no room for nine."""
