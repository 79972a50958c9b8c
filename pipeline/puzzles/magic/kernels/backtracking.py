"""Fills squares depth first: every unused number in a free cell, and a formula in the rest.

`Steps` has an entry for each depth. For order 3 and the sum 15 it begins like this, where a and b
are the free cells:

    depth      0    1    2        3    4            ...
    cell       r2c2 r1c1 r3c3     r1c3 r1c2
    level      0    0    1        1    2            the free cells before it
    value      5    a    10 - a   b    15 - a - b

The whole state is a `Stack` and a depth, so the search can pause at any step and resume in the
next call. Squares are laid out as `rules` draws them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel, step
from pipeline.kernels.prefixes import PrefixRange, has_paths
from pipeline.puzzles.magic.kernels.steps import Steps

_NONE = -1
_MOVES_PER_CALL = 20_000_000
_BATCH_ROWS = 2**17


class Stack(NamedTuple):
    ranks: Array
    """The rank of the number that each step has chosen, or `_NONE`."""
    used: Array
    """Whether each number is in the square."""
    free: Array
    """The numbers in the free cells."""
    prefixes: Array
    """The choices before each free cell, as a `PrefixRange` numbers them."""


def fill_squares(steps: Steps, numbers: Array, total: int, shard: PrefixRange) -> Iterator[Array]:
    """The squares in a shard of the search tree. Each batch overwrites the last."""
    cells = len(steps.cells)
    stack = Stack(
        ranks=np.full(cells, _NONE, np.int64),
        used=np.zeros(len(numbers), np.bool_),
        free=np.zeros(cells, np.int64),
        prefixes=np.zeros(cells + 1, np.int64),
    )
    found = np.empty((_BATCH_ROWS, cells), np.int16)
    depth = 0 if shard.start < shard.stop else _NONE
    while depth != _NONE:
        count, depth = _resume(steps, numbers, total, shard, stack, depth, found)
        yield found[:count]


@kernel
def _resume(
    steps: Steps,
    numbers: Array,
    total: int,
    shard: PrefixRange,
    stack: Stack,
    depth: int,
    found: Array,
) -> tuple[int, int]:
    """Search until `found` is full or a while has passed. Return its count, and the depth."""
    count = 0
    for _ in range(_MOVES_PER_CALL):
        before = stack.ranks[depth]
        if before != _NONE:
            stack.used[before] = False
        if steps.divisors[depth] == 0:
            rank = _next_free(steps.levels[depth], before + 1, numbers, shard, stack)
        else:
            rank = _forced(steps, depth, numbers, stack) if before == _NONE else _NONE
        stack.ranks[depth] = rank
        if rank == _NONE:
            depth -= 1
        else:
            stack.used[rank] = True
            if depth + 1 < len(steps.cells):
                depth += 1
            else:
                count += _put_square(steps, numbers, total, stack, found[count])
        if depth == _NONE or count == len(found):
            break
    return count, depth


@step
def _next_free(level: int, first: int, numbers: Array, shard: PrefixRange, stack: Stack) -> int:
    stride = shard.strides[level]
    for rank in range(first, len(numbers)):
        prefix = stack.prefixes[level] + rank * stride
        if not stack.used[rank] and has_paths(shard, prefix, stride):
            stack.free[level] = numbers[rank]
            stack.prefixes[level + 1] = prefix
            return rank
    return _NONE


@step
def _forced(steps: Steps, depth: int, numbers: Array, stack: Stack) -> int:
    number = steps.constants[depth]
    for level in range(steps.levels[depth]):
        number += steps.factors[depth, level] * stack.free[level]
    if steps.divisors[depth] > 1:
        if number % steps.divisors[depth]:
            return _NONE
        number //= steps.divisors[depth]
    rank = _rank_of(number, numbers)
    return _NONE if rank == _NONE or stack.used[rank] else rank


@step
def _rank_of(number: int, numbers: Array) -> int:
    if not numbers[0] <= number <= numbers[-1]:
        return _NONE
    if numbers[-1] - numbers[0] < len(numbers):
        return number - numbers[0]
    rank, span = 0, len(numbers)
    while span > 1:
        half = span >> 1
        rank += half * (numbers[rank + half] <= number)
        span -= half
    return rank if numbers[rank] == number else _NONE


@step
def _put_square(steps: Steps, numbers: Array, total: int, stack: Stack, square: Array) -> int:
    """Write the square. Return 1, or 0 if it is another subspace's: a missed line has the sum."""
    for depth in range(len(steps.cells)):
        square[steps.cells[depth]] = stack.ranks[depth]
    for line in range(len(steps.missed)):
        rest = total
        for at in range(steps.missed.shape[1]):
            rest -= numbers[square[steps.missed[line, at]]]
        if rest == 0:
            return 0
    return 1
