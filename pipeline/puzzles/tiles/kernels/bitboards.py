"""A puzzle as bit masks: every kind of tile at every place where it fits.

The board is filled in an order that reaches each cell just after its mirror, so that a wrong digit
shows at once: the first row and column together, then the second, and so on. A cell's upper and
left neighbours come before it, so the first empty cell is always where some tile begins. Bit i
stands for the i-th cell in that order.

A tile in place, and a board, is `PLANES` masks: the cells covered, their mirror cells, the four
binary digits of each cell's digit, and the same four at the mirror cells. Placing a tile is an OR.

    cells' bits    0 1 3      the across tile 23    COVERED     bits 1, 3
    for side 3     2 5 6      at r1c2               MIRRORED    bits 2, 4
                   4 7 8                            DIGITS      1s: bit 3; 2s: bits 1, 3
                                                    MIRRORED_DIGITS   1s: bit 4; 2s: bits 2, 4
"""

import functools
import itertools
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.tiles.rules import Puzzle

COVERED, MIRRORED, DIGITS, MIRRORED_DIGITS, PLANES = 0, 1, 2, 6, 10
DIGIT_BITS = 4
SLASH = "/"

_PLANES_OF_DIGIT = np.array(
    [[1, *(digit >> bit & 1 for bit in range(DIGIT_BITS))] for digit in range(10)]
)
"""Whether a cell with a digit is in `COVERED`, and in each plane of `DIGITS`."""


class Bitboards(NamedTuple):
    tiles: NDArray[np.int64]
    """The planes, by first cell and kind. All 0 where the tile would stick out."""
    counts: NDArray[np.int64]
    """How many tiles there are of each kind."""
    words: NDArray[np.int16]
    """By first cell and kind, the index of its word. A placement lists its words by index."""
    columns: NDArray[np.int64]
    """Where each cell is in the text of a board's rows."""


def filling_order(side: int) -> list[tuple[int, int]]:
    cells = itertools.product(range(side), range(side))
    return sorted(cells, key=lambda cell: (min(cell), max(cell), cell))


def bitboards(puzzle: Puzzle) -> tuple[Bitboards, list[str]]:
    """The masks, and the words of placements: across tiles in reading order, `/`, down tiles."""
    side, halves = puzzle.side, (Counter(sorted(puzzle.across)), Counter(sorted(puzzle.down)))
    rows, columns, strips = _geometry(side)
    tiles, indexes, words = [], [], list[str]()
    for down, half in enumerate(halves):
        words += [SLASH] * down
        indexes.append(
            len(words) + (rows * side + columns)[:, None] * len(half) + np.arange(len(half))
        )
        words += [
            f"{tile}@r{row + 1}c{column + 1}"
            for row in range(side)
            for column in range(side)
            for tile in half
        ]
        for tile in half:
            fits = (rows if down else columns) + len(tile) <= side
            tiles.append(_planes(tile, strips[down]) * fits[:, None])
    masks = Bitboards(
        tiles=np.stack(tiles, axis=1),
        counts=np.array([count for half in halves for count in half.values()], np.int64),
        words=np.hstack(indexes).astype(np.int16),
        columns=rows * (side + 1) + columns,
    )
    return masks, words


@functools.cache
def _geometry(side: int) -> tuple[NDArray[np.int64], ...]:
    """Each cell's row and column, in the filling order, and the strips that begin at the cells.

    A strip is indexed by direction, own or mirrored, first cell and offset, and gives a cell's bit.
    """
    rows, columns = np.array(filling_order(side), np.int64).T
    bits = np.zeros((2 * side, 2 * side), np.int64)
    bits[rows, columns] = 1 << np.arange(side * side)
    across = rows[:, None], columns[:, None] + np.arange(side)
    down = rows[:, None] + np.arange(side), columns[:, None]
    return rows, columns, np.array([[bits[cells], bits.T[cells]] for cells in (across, down)])


def _planes(tile: str, strips: NDArray[np.int64]) -> NDArray[np.int64]:
    """A tile's planes at each first cell."""
    own, mirrored = strips[..., : len(tile)] @ _PLANES_OF_DIGIT[list(map(int, tile))]
    return np.hstack([own[:, :1], mirrored[:, :1], own[:, 1:], mirrored[:, 1:]])
