"""Places tiles depth first, always on the first empty cell, while few enough mirror cells differ.

`bitboards` draws the masks. Equal tiles are one kind with a count, so swapping them makes no new
placement. The whole state is a `Stack` and a depth, so the search can pause after any tile:

    depth      0        1            2                ...   one for each tile
    boards     empty    first tile   first two tiles        `PLANES` masks each
    kinds      3        0            _NONE                  the kind that was placed on that board
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel, step
from pipeline.kernels.machine import count_bits, lowest_bit
from pipeline.kernels.prefixes import PrefixRange, has_paths
from pipeline.kernels.text import SPACE, ZERO
from pipeline.puzzles.tiles.kernels.bitboards import (
    COVERED,
    DIGIT_BITS,
    DIGITS,
    MIRRORED,
    MIRRORED_DIGITS,
    PLANES,
    Bitboards,
)

_NONE = -1
_MOVES_PER_CALL = 5_000_000
_BATCH_ROWS = 2**16


class Stack(NamedTuple):
    """Each but `left` has an entry for each depth: the state before that tile is placed."""

    boards: Array
    misses: Array
    prefixes: Array
    kinds: Array
    """The kind placed at that depth, or `_NONE`."""
    left: Array
    """How many tiles of each kind are not on the board."""


class Placements(NamedTuple):
    text: Array
    """The characters of the rows, with a space between rows."""
    words: Array
    """The word for each tile, in the order placed."""
    distances: Array


def place_tiles(masks: Bitboards, near: int, shard: PrefixRange) -> Iterator[Placements]:
    """The full boards in a shard of the search tree."""
    tiles, width = int(masks.counts.sum()), masks.columns.max() + 1
    stack = Stack(
        boards=np.zeros((tiles + 1, PLANES), np.int64),
        misses=np.zeros(tiles + 1, np.int64),
        prefixes=np.zeros(tiles + 1, np.int64),
        kinds=np.full(tiles, _NONE, np.int64),
        left=masks.counts.copy(),
    )
    found = Placements(
        np.empty((_BATCH_ROWS, width), np.uint8),
        np.empty((_BATCH_ROWS, tiles), np.int16),
        np.empty(_BATCH_ROWS, np.int32),
    )
    depth = 0 if shard.start < shard.stop else _NONE
    while depth != _NONE:
        count, depth = _resume(masks, near, shard, stack, depth, found)
        yield Placements(*(column[:count].copy() for column in found))


@kernel
def _resume(
    masks: Bitboards, near: int, shard: PrefixRange, stack: Stack, depth: int, found: Placements
) -> tuple[int, int]:
    count = 0
    for _ in range(_MOVES_PER_CALL):
        if stack.kinds[depth] != _NONE:
            stack.left[stack.kinds[depth]] += 1
        stack.kinds[depth] = _place_next(masks, near, shard, stack, depth)
        if stack.kinds[depth] == _NONE:
            depth -= 1
        elif depth + 1 < len(stack.kinds):
            depth += 1
        else:
            _put_board(masks, stack, found, count)
            count += 1
        if depth == _NONE or count == len(found.distances):
            break
    return count, depth


@step
def _place_next(masks: Bitboards, near: int, shard: PrefixRange, stack: Stack, depth: int) -> int:
    """Place the next kind of tile that suits the first empty cell, and return it."""
    board, stride = stack.boards[depth], shard.strides[depth]
    tiles = masks.tiles[lowest_bit(~board[COVERED])]
    for kind in range(stack.kinds[depth] + 1, len(tiles)):
        tile = tiles[kind]
        misses = stack.misses[depth] + _mismatches(board, tile)
        fits = (tile[COVERED] != 0) & (tile[COVERED] & board[COVERED] == 0)
        if fits & (stack.left[kind] != 0) & (misses <= near):
            prefix = stack.prefixes[depth] + kind * stride
            if has_paths(shard, prefix, stride):
                for plane in range(PLANES):
                    stack.boards[depth + 1, plane] = board[plane] | tile[plane]
                stack.misses[depth + 1], stack.prefixes[depth + 1] = misses, prefix
                stack.left[kind] -= 1
                return kind
    return _NONE


@step
def _mismatches(board: Array, tile: Array) -> int:
    """How many of a tile's cells differ from a mirror cell that is already filled."""
    different = 0
    for bit in range(DIGIT_BITS):
        different |= tile[DIGITS + bit] ^ board[MIRRORED_DIGITS + bit]
    return count_bits(different & tile[COVERED] & board[MIRRORED])


@step
def _put_board(masks: Bitboards, stack: Stack, found: Placements, row: int) -> None:
    for column in range(found.text.shape[1]):
        found.text[row, column] = SPACE
    for cell in range(len(masks.columns)):
        digit = 0
        for bit in range(DIGIT_BITS):
            digit |= (stack.boards[-1, DIGITS + bit] >> cell & 1) << bit
        found.text[row, masks.columns[cell]] = ZERO + digit
    for depth in range(len(stack.kinds)):
        first_cell = lowest_bit(~stack.boards[depth, COVERED])
        found.words[row, depth] = masks.words[first_cell, stack.kinds[depth]]
    found.distances[row] = stack.misses[-1]
