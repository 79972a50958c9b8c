"""The order in which choices of large tiles are counted and stored.

The pool is cut into groups of neighbouring tiles. A *block* is all the choices that take the same
number of tiles from each group. Its choices share most of their subsets, so they are counted
together. Blocks are in lexicographic order, and so are the choices of a block.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

# By the number of large tiles: wider groups share more, but their sets outgrow the memory.
_GROUP_TILES = {0: 1, 1: 32, 2: 12, 3: 9, 4: 8, 5: 5, 6: 4, 7: 3, 8: 2}

_Part = tuple[Sequence[int], int]
"""A group, and how many tiles are taken from it."""


def choice_blocks(pool: Sequence[int], large: int, span: range) -> Iterator[NDArray[np.int64]]:
    """A range of the choices of `large` tiles, a block at a time, with a choice in each row."""
    left = len(span)
    for parts, skip in _blocks(pool, _GROUP_TILES[large], large, (), 1, span.start):
        picks = itertools.product(*(itertools.combinations(*part) for part in parts))
        choices = [sum(pick, ()) for pick in itertools.islice(picks, skip, skip + left)]
        yield np.array(choices, np.int64).reshape(len(choices), large)
        left -= len(choices)
        if not left:
            return


def _blocks(
    pool: Sequence[int], width: int, large: int, parts: tuple[_Part, ...], count: int, skip: int
) -> Iterator[tuple[tuple[_Part, ...], int]]:
    """The blocks that begin with `parts`, past `skip` choices, each with how many it must skip."""
    if not large:
        yield parts, skip
        return
    for start in range(0, len(pool), width):
        group, later = pool[start : start + width], pool[start + width :]
        for taken in range(min(large, len(group)), 0, -1):
            new_count = count * math.comb(len(group), taken)
            choices = new_count * math.comb(len(later), large - taken)
            if skip >= choices:
                skip -= choices
                continue
            yield from _blocks(
                later, width, large - taken, (*parts, (group, taken)), new_count, skip
            )
            skip = 0
