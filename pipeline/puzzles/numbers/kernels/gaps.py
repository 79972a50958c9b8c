"""The general way to the closest values: for any targets, however far, and with fractions.

The targets cut the numbers into gaps: gap i ends with target i, and the last has no end. A value
can only be closest to some target if it is the lowest or the highest in its gap, so those two are
all that a gap keeps. Sizes are offered smallest first, and a tie keeps the earlier way.

    targets                 100                 200
    values     3  ...  96    |  102  ...  200    |  250  ...  7500
    gap        0             |  1                |  2
    kept       lowest, highest  lowest, highest     lowest, highest
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import count_bits
from pipeline.puzzles.numbers.kernels.arithmetic import count_below, exact_quotient
from pipeline.puzzles.numbers.kernels.indexes import Index
from pipeline.puzzles.numbers.kernels.rationals import fraction_steps
from pipeline.puzzles.numbers.kernels.subsets import (
    Subsets,
    entries_of,
    is_lesser_part,
    is_subset_of_size,
    rest_of,
)
from pipeline.puzzles.numbers.kernels.values import Memo, allows_fractions
from pipeline.puzzles.numbers.kernels.ways import ADD, BARE, DIVIDE, MULTIPLY, SUBTRACT, Pool, pair
from pipeline.puzzles.numbers.kernels.wholes import ordered


class Closest(NamedTuple):
    """A value for each target or gap, with a way to make it and how many tiles that uses."""

    values: Array
    ways: Array
    sizes: Array


class Gaps(NamedTuple):
    targets: Array
    lowest: Closest
    highest: Closest
    """A value of 0 means that the gap is empty."""


def _new_closest(count: int) -> Closest:
    return Closest(*(np.zeros(count, np.int64) for _ in Closest._fields))


def new_gaps(targets: Array) -> Gaps:
    return Gaps(targets, _new_closest(len(targets) + 1), _new_closest(len(targets) + 1))


@step
def clear(gaps: Gaps) -> None:
    for gap in range(len(gaps.targets) + 1):
        gaps.lowest.values[gap] = gaps.highest.values[gap] = 0


@routine
def offer_size(
    gaps: Gaps, pool: Pool, memo: Memo, subsets: Subsets, tile_count: int, size: int, lesser: int
) -> None:
    """Offer the whole values of `size` tiles whose last step has `lesser` tiles on one side."""
    for mask in range(1, 1 << tile_count):
        if not is_subset_of_size(subsets, mask, size):
            continue
        if size == 1:
            tile = subsets.starts[mask]
            _offer(gaps, pool.values[tile], pair(tile, tile) + BARE, size)
        for part in range(1, mask):
            if count_bits(part) == lesser and is_lesser_part(subsets, mask, part):
                for first in entries_of(subsets, part):
                    for second in entries_of(subsets, rest_of(subsets, mask, part)):
                        _offer_steps(gaps, pool, memo, first, second, size)


@step
def _offer_steps(
    gaps: Gaps, pool: Pool, memo: Memo, first: Index, second: Index, size: int
) -> None:
    if allows_fractions(memo):
        for numerator, denominator, way in fraction_steps(pool, memo.denominators, first, second):
            if numerator >= denominator > 0:
                _offer(gaps, exact_quotient(numerator, denominator), way, size)
    else:
        larger, smaller, operands = ordered(pool, first, second)
        for value, sign in (
            (larger + smaller, ADD),
            (larger - smaller, SUBTRACT),
            (larger * smaller, MULTIPLY),
            (exact_quotient(larger, smaller), DIVIDE),
        ):
            _offer(gaps, value, operands + sign, size)


@step
def _offer(gaps: Gaps, value: int, way: int, size: int) -> None:
    if value:
        gap = count_below(gaps.targets, value)
        if value < gaps.lowest.values[gap] or not gaps.lowest.values[gap]:
            gaps.lowest.values[gap], gaps.lowest.ways[gap], gaps.lowest.sizes[gap] = (
                value,
                way,
                size,
            )
        if value > gaps.highest.values[gap]:
            gaps.highest.values[gap], gaps.highest.ways[gap] = value, way
            gaps.highest.sizes[gap] = size


@step
def makes_all(gaps: Gaps) -> bool:
    for gap in range(len(gaps.targets)):  # noqa: SIM110
        if gaps.highest.values[gap] != gaps.targets[gap]:
            return False
    return True


@routine
def settle(gaps: Gaps, closest: Closest) -> None:
    """Give each target the nearer of the values on either side of it, the lower on a tie."""
    count = len(gaps.targets)
    below, above = -1, 0  # The nearest gaps that aren't empty.
    for index, target in enumerate(gaps.targets):
        if gaps.highest.values[index]:
            below = index
        while above <= count and (above <= index or not gaps.lowest.values[above]):
            above += 1
        if below < 0 or (
            above <= count
            and gaps.lowest.values[above] - target < target - gaps.highest.values[below]
        ):
            _copy(gaps.lowest, above, closest, index)
        else:
            _copy(gaps.highest, below, closest, index)


@step
def _copy(source: Closest, gap: int, closest: Closest, index: int) -> None:
    closest.values[index], closest.ways[index] = source.values[gap], source.ways[gap]
    closest.sizes[index] = source.sizes[gap]
