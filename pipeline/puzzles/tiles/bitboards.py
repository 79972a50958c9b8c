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

import itertools
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.spaces import Cost
from pipeline.puzzles.tiles.rules import Puzzle

COVERED, MIRRORED, DIGITS, MIRRORED_DIGITS, PLANES = 0, 1, 2, 6, 10
DIGIT_BITS = 4
SLASH = "/"

_SAMPLES = 512
_SECONDS_PER_TRY = 5e-9


class Bitboards(NamedTuple):
    tiles: NDArray[np.int64]
    """The planes, by first cell and kind. All 0 where the tile would stick out."""
    counts: NDArray[np.int64]
    """How many tiles there are of each kind."""
    words: NDArray[np.int16]
    """By first cell and kind, the index of its word. A placement lists its words by index."""
    columns: NDArray[np.int64]
    """Where each cell is in the text of a board's rows."""


def bitboards(puzzle: Puzzle) -> tuple[Bitboards, list[str]]:
    """The masks, and the words of placements: across tiles in reading order, `/`, down tiles."""
    kinds = Counter([(False, tile) for tile in sorted(puzzle.across)])
    kinds.update((True, tile) for tile in sorted(puzzle.down))
    cells = [divmod(cell, puzzle.side) for cell in range(puzzle.cells)]
    order = sorted(cells, key=lambda cell: (min(cell), max(cell), cell))
    bits = {cell: bit for bit, cell in enumerate(order)}
    tiles = np.zeros((len(cells), len(kinds), PLANES), np.int64)
    indexes, words = np.zeros(tiles.shape[:2], np.int16), []
    for direction in (False, True):
        words += [SLASH] * direction
        for (row, column), (kind, (down, tile)) in itertools.product(cells, enumerate(kinds)):
            if down == direction and (row if down else column) + len(tile) <= puzzle.side:
                tiles[bits[row, column], kind] = _planes(tile, row, column, down, bits)
                indexes[bits[row, column], kind] = len(words)
                words.append(f"{tile}@r{row + 1}c{column + 1}")
    columns = np.array([row * (puzzle.side + 1) + column for row, column in order], np.int64)
    return Bitboards(tiles, np.array(list(kinds.values()), np.int64), indexes, columns), words


def _planes(
    tile: str, row: int, column: int, down: bool, bits: dict[tuple[int, int], int]
) -> list[int]:
    planes = [0] * PLANES
    for offset, digit in enumerate(map(int, tile)):
        cell = (row + offset, column) if down else (row, column + offset)
        own, mirror = 1 << bits[cell], 1 << bits[cell[::-1]]
        planes[COVERED] |= own
        planes[MIRRORED] |= mirror
        for bit in range(DIGIT_BITS):
            planes[DIGITS + bit] |= own * (digit >> bit & 1)
            planes[MIRRORED_DIGITS + bit] |= mirror * (digit >> bit & 1)
    return planes


def cost(masks: Bitboards, near: int) -> Cost:
    """Place tiles on a sample of partial boards, and scale up what survives."""
    random = np.random.default_rng(0)
    boards, left, misses = np.zeros((1, PLANES), np.int64), masks.counts[None], np.zeros(1, int)
    weight, tries = 1.0, 0.0
    for _ in range(masks.counts.sum()):
        tries += weight * left.size
        covered = boards[:, COVERED]
        tiles = masks.tiles[np.bitwise_count(covered & ~(covered + 1))]
        after = misses[:, None] + _mismatches(boards[:, None], tiles)
        fits = (tiles[..., COVERED] != 0) & (tiles[..., COVERED] & covered[:, None] == 0)
        children = np.argwhere(fits & (left > 0) & (after <= near))
        if len(children) > _SAMPLES:
            weight *= len(children) / _SAMPLES
            children = random.choice(children, _SAMPLES, replace=False)
        parent, kind = children.T
        boards, misses = boards[parent] | tiles[parent, kind], after[parent, kind]
        left = left[parent] - (kind[:, None] == np.arange(len(masks.counts)))
    return Cost(weight * len(boards), tries * _SECONDS_PER_TRY)


def _mismatches(boards: NDArray[Any], tiles: NDArray[Any]) -> NDArray[Any]:
    different = tiles[..., DIGITS:MIRRORED_DIGITS] ^ boards[..., MIRRORED_DIGITS:]
    facing = tiles[..., COVERED] & boards[..., MIRRORED]
    return np.bitwise_count(np.bitwise_or.reduce(different, axis=-1) & facing)
