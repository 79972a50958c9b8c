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
from pipeline.options import INT64_MAX
from pipeline.puzzles.numbers.kernels.arithmetic import count_below
from pipeline.puzzles.numbers.kernels.indexes import Index, unsigned
from pipeline.puzzles.numbers.kernels.rationals import every_step, whole_value
from pipeline.puzzles.numbers.kernels.subsets import (
    Subsets,
    entries_of,
    is_lesser_part,
    is_subset_of_size,
    rest_of,
)
from pipeline.puzzles.numbers.kernels.ways import Pool

NO_LOWEST, NO_HIGHEST = INT64_MAX, -1
"""What an empty gap holds: no value is as high as the first."""


class Closest(NamedTuple):
    """A value for each target or gap, with a way to make it and how many tiles that uses."""

    values: Array
    ways: Array
    sizes: Array


class Gaps(NamedTuple):
    targets: Array
    least: int
    """The least result of a step that counts."""
    lowest: Closest
    highest: Closest


def _new_closest(count: int) -> Closest:
    return Closest(*(np.zeros(count, np.int64) for _ in Closest._fields))


def new_gaps(targets: Array, least: int) -> Gaps:
    return Gaps(targets, least, _new_closest(len(targets) + 1), _new_closest(len(targets) + 1))


@step
def clear(gaps: Gaps) -> None:
    for gap in range(len(gaps.targets) + 1):
        gaps.lowest.values[gap], gaps.highest.values[gap] = NO_LOWEST, NO_HIGHEST


@routine
def offer_size(
    gaps: Gaps, pool: Pool, subsets: Subsets, tile_count: int, size: int, lesser: int
) -> None:
    """Offer the whole values of `size` tiles whose last step has `lesser` tiles on one side."""
    for mask in range(1, 1 << tile_count):
        if not is_subset_of_size(subsets, mask, size):
            continue
        if size == 1:
            for tile in entries_of(subsets, mask):
                offer(gaps, pool.values[tile], pool.ways[tile], size)
        for part in range(1, mask):
            if count_bits(part) == lesser and is_lesser_part(subsets, mask, part):
                for first in entries_of(subsets, part):
                    for second in entries_of(subsets, rest_of(subsets, mask, part)):
                        _offer_steps(gaps, pool, first, second, size)


@step
def _offer_steps(gaps: Gaps, pool: Pool, first: Index, second: Index, size: int) -> None:
    for numerator, denominator, way in every_step(pool, pool.denominators, first, second):
        value = whole_value(numerator, denominator)
        if value >= gaps.least:
            offer(gaps, value, way, size)


@step
def offer(gaps: Gaps, value: int, way: int, size: int) -> None:
    gap = unsigned(count_below(gaps.targets, value))
    if value < gaps.lowest.values[gap]:
        _put(gaps.lowest, gap, value, way, size)
    if value > gaps.highest.values[gap]:
        _put(gaps.highest, gap, value, way, size)


@step
def makes_all(gaps: Gaps) -> bool:
    for gap in range(len(gaps.targets)):  # noqa: SIM110
        if gaps.highest.values[gap] != gaps.targets[gap]:
            return False
    return True


@routine
def settle(gaps: Gaps, closest: Closest) -> None:
    """Give each target the nearer of the values on either side of it, the lower on a tie."""
    below, above = -1, 0  # The nearest gaps that aren't empty.
    for index in range(len(gaps.targets)):
        below, above, is_above = nearer_gap(
            gaps.targets, gaps.lowest.values, gaps.highest.values, index, below, above
        )
        side, gap = (gaps.lowest, above) if is_above else (gaps.highest, below)
        _put(closest, unsigned(index), side.values[gap], side.ways[gap], side.sizes[gap])


@step
def nearer_gap(
    targets: Array, lowest: Array, highest: Array, index: int, below: int, above: int
) -> tuple[int, int, bool]:
    """Move on to the gaps either side of a target that aren't empty. Is the upper one nearer?"""
    if highest[index] != NO_HIGHEST:
        below = index
    while above < len(targets) and (above <= index or lowest[above] == NO_LOWEST):
        above += 1
    target = targets[index]
    return below, above, below < 0 or lowest[above] - target < target - highest[below]


@step
def _put(closest: Closest, index: Index, value: int, way: int, size: int) -> None:
    closest.values[index], closest.ways[index], closest.sizes[index] = value, way, size
