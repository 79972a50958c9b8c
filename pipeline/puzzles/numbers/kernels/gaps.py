"""The general method for the closest values: for any targets, however far, and with fractions.

The targets cut the numbers into gaps: gap i ends with target i, and the last has no end. A value
can only be closest to some target if it is the lowest or the highest in its gap, so those two are
all that a gap keeps. Sizes are offered smallest first, and a tie keeps the earlier derivation.

    targets                 100                 200
    values     3  ...  96    |  102  ...  200    |  250  ...  7500
    gap        0             |  1                |  2
    ends       [field, 0, gap] of a gap's lowest value, and [field, 1, gap] of its highest
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import count_bits
from pipeline.puzzles.numbers.kernels.arithmetic import INT64_MAX, Index, count_below, unsigned
from pipeline.puzzles.numbers.kernels.pools import NO_PEAK, Pool, peak_of, value_of
from pipeline.puzzles.numbers.kernels.rationals import every_step, integer_value
from pipeline.puzzles.numbers.kernels.subsets import (
    Subsets,
    entries_of,
    is_lesser_part,
    is_subset_of_size,
    rest_of,
)

_FIELDS = _VALUE, SIZE, _SIZE_DERIVATION, PEAK, _PEAK_DERIVATION = range(5)
"""A value has two costs, its fewest tiles and its least peak, each followed by its derivation."""
_LOWEST, _HIGHEST = range(2)
_NO_LOWEST, _NO_HIGHEST = INT64_MAX, -1
"""What an empty gap holds: no value is as high as the first."""


class Closest(NamedTuple):
    """A value for each target, with a derivation of it, and that derivation's size or peak."""

    values: Array
    derivations: Array
    costs: Array


class Gaps(NamedTuple):
    targets: Array
    least: int
    """The least result of a step that counts."""
    ends: Array


def new_gaps(targets: Array, least: int) -> Gaps:
    return Gaps(targets, least, np.empty((len(_FIELDS), 2, len(targets) + 1), np.int64))


@step
def clear(gaps: Gaps) -> None:
    for gap in range(len(gaps.targets) + 1):
        gaps.ends[_VALUE, _LOWEST, gap], gaps.ends[_VALUE, _HIGHEST, gap] = _NO_LOWEST, _NO_HIGHEST


@routine
def offer_size(
    gaps: Gaps, pool: Pool, subsets: Subsets, tile_count: int, size: int, lesser: int
) -> None:
    """Offer the whole values of `size` tiles whose last step has `lesser` tiles on one side."""
    for mask in range(1, 1 << tile_count):
        if not is_subset_of_size(subsets, mask, size):
            continue
        if size == 1:
            offer_set(gaps, pool, entries_of(subsets, mask), size)
        for part in range(1, mask):
            if count_bits(part) == lesser and is_lesser_part(subsets, mask, part):
                for first in entries_of(subsets, part):
                    for second in entries_of(subsets, rest_of(subsets, mask, part)):
                        _offer_steps(gaps, pool, first, second, size)


@step
def offer_set(gaps: Gaps, pool: Pool, entries: range, size: int) -> None:
    for entry in entries:
        value, denominator = value_of(pool, entry)
        if denominator == 1 and value >= gaps.least:
            offer(gaps, value, pool.derivations[entry], size, peak_of(pool, entry))


@step
def _offer_steps(gaps: Gaps, pool: Pool, first: Index, second: Index, size: int) -> None:
    peak_so_far = max(peak_of(pool, first), peak_of(pool, second))
    for numerator, denominator, derivation in every_step(pool, pool.denominators, first, second):
        value = integer_value(numerator, denominator)
        if value >= gaps.least:
            offer(gaps, value, derivation, size, peak_so_far)


@step
def offer(gaps: Gaps, value: int, derivation: int, size: int, peak_so_far: int) -> None:
    ends, gap = gaps.ends, unsigned(count_below(gaps.targets, value))
    lowest, highest = ends[_VALUE, _LOWEST, gap], ends[_VALUE, _HIGHEST, gap]
    is_lower, is_higher, peak = value < lowest, value > highest, NO_PEAK
    if peak_so_far != NO_PEAK:  # For a pool without peaks, all that they need is compiled away.
        peak = max(value, peak_so_far)
        is_lower |= (value == lowest) & (peak < ends[PEAK, _LOWEST, gap])
        is_higher |= (value == highest) & (peak < ends[PEAK, _HIGHEST, gap])
    if is_lower:
        _put(ends, _LOWEST, gap, value, derivation, size, peak)
    if is_higher:
        _put(ends, _HIGHEST, gap, value, derivation, size, peak)


@step
def _put(
    ends: Array, side: int, gap: Index, value: int, derivation: int, size: int, peak: int
) -> None:
    if peak != NO_PEAK:
        ends[PEAK, side, gap], ends[_PEAK_DERIVATION, side, gap] = peak, derivation
        if value == ends[_VALUE, side, gap] and size > ends[SIZE, side, gap]:
            return
    ends[_VALUE, side, gap], ends[SIZE, side, gap], ends[_SIZE_DERIVATION, side, gap] = (
        value,
        size,
        derivation,
    )


@step
def makes_all(gaps: Gaps) -> bool:
    for gap in range(len(gaps.targets)):
        if gaps.ends[_VALUE, _HIGHEST, gap] != gaps.targets[gap]:
            return False
    return True


@routine
def settle(gaps: Gaps, closest: Closest, cost: int) -> None:
    """Give each target the nearer of the values on either side of it, the lower on a tie."""
    lowest, highest = gaps.ends[_VALUE, _LOWEST], gaps.ends[_VALUE, _HIGHEST]
    below, above = -1, 0  # The nearest gaps that aren't empty.
    for index, target in enumerate(gaps.targets):
        if highest[index] != _NO_HIGHEST:
            below = index
        while above < len(gaps.targets) and (above <= index or lowest[above] == _NO_LOWEST):
            above += 1
        is_above = below < 0 or lowest[above] - target < target - highest[below]
        end = gaps.ends[:, _LOWEST, above] if is_above else gaps.ends[:, _HIGHEST, below]
        closest.values[index] = end[_VALUE]
        closest.costs[index], closest.derivations[index] = end[cost], end[cost + 1]
