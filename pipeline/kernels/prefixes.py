"""A shard of a search tree: the paths whose first choices, read as one number, are in a range.

A choice at level d adds `choice * strides[d]` to that number, its prefix. Deep levels add nothing.
With ten choices at each level:

    level      0     1    2   3   4
    strides    100   10   1   0   0      the path 4 0 7 9 2 has the prefix 407
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, step

_MIN_PREFIXES = 2**24


class PrefixRange(NamedTuple):
    strides: Array
    start: int
    stop: int


def prefix_range(part: range, size: int, *, choices: int, levels: int) -> PrefixRange:
    """The share of a tree that `part` is of `range(size)`. Neighbours still meet."""
    length = 0
    while length < levels and choices**length < _MIN_PREFIXES:
        length += 1
    strides = [choices**level for level in reversed(range(length))] + [0] * (levels - length)
    start, stop = (end * choices**length // size for end in (part.start, part.stop))
    return PrefixRange(np.array(strides, np.int64), start, stop)


@step
def has_paths(shard: PrefixRange, prefix: int, stride: int) -> bool:
    """Whether any path through a node is in the range, from its prefix and its level's stride."""
    return shard.start < prefix + max(stride, 1) and prefix < shard.stop
