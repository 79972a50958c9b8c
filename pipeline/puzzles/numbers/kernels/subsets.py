"""Subsets of a selection, as bit masks over its ascending tiles.

Equal tiles are one: of the masks that hold the same tiles, only the *canonical* one is ever used,
which takes the first copies of each.

    tiles       2  2  5     canonical
    mask 0b110     x  x     0b101        its entries are pool[starts[0b101]:ends[0b101]]
    mask 0b101  x     x     0b101
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import count_bits
from pipeline.puzzles.numbers.kernels.arithmetic import unsigned

_MAX_TILES = 8
MASKS = 2**_MAX_TILES


class Subsets(NamedTuple):
    canonical: Array
    """For each mask, the canonical mask with the same tiles."""
    starts: Array
    """For each canonical mask, the pool's entries that use exactly its tiles."""
    ends: Array


def new_subsets() -> Subsets:
    return Subsets(*(np.zeros(MASKS, np.int64) for _ in Subsets._fields))


def new_hands(selections: Sequence[tuple[int, ...]]) -> Array:
    """Selections of any sizes as the rows of a matrix, each followed by -1 as padding."""
    return np.array([tiles + (-1,) * (_MAX_TILES - len(tiles)) for tiles in selections], np.int64)


@step
def count_tiles(hand: Array) -> int:
    """Where the padding begins in a row of `new_hands`."""
    count = len(hand)
    while hand[count - 1] < 0:
        count -= 1
    return count


@routine
def find_canonical(subsets: Subsets, tiles: Array) -> None:
    first_copy = 0
    for place in range(len(tiles)):
        if tiles[place] != tiles[first_copy]:
            first_copy = place
        for lower in range(1 << place):
            copies = count_bits(lower >> first_copy)
            subsets.canonical[lower | 1 << place] = (
                subsets.canonical[lower] | 1 << first_copy + copies
            )


@step
def is_subset_of_size(subsets: Subsets, mask: int, size: int) -> bool:
    return count_bits(mask) == size and subsets.canonical[mask] == mask


@step
def is_part(subsets: Subsets, mask: int, part: int) -> bool:
    """Whether a lower mask is a canonical subset of `mask`."""
    return part & mask == part and subsets.canonical[part] == part


@step
def is_lesser_part(subsets: Subsets, mask: int, part: int) -> bool:
    """Like `is_part`, but true for only one side of each split of `mask` in two: the smaller."""
    if not is_part(subsets, mask, part):
        return False
    rest = rest_of(subsets, mask, part)
    return count_bits(part) * MASKS + part <= count_bits(rest) * MASKS + rest


@step
def rest_of(subsets: Subsets, mask: int, part: int) -> int:
    return subsets.canonical[mask ^ part]


@step
def entries_of(subsets: Subsets, mask: int) -> range:
    return range(unsigned(subsets.starts[mask]), unsigned(subsets.ends[mask]))


@step
def entry_count(subsets: Subsets, mask: int) -> int:
    return subsets.ends[mask] - subsets.starts[mask]


@routine
def count_pairs(subsets: Subsets, mask: int) -> int:
    """How many pairs of entries can be joined to use exactly the tiles of `mask`."""
    pairs = 0
    for part in range(1, mask):
        if is_lesser_part(subsets, mask, part):
            pairs += entry_count(subsets, part) * entry_count(subsets, rest_of(subsets, mask, part))
    return pairs
