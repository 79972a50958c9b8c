"""The fast method for the closest values: a table with a slot for every number near the targets.

Each result is stored in its own slot, or in a spare last one if it lies outside the window. Sets
lie in `bands`, so each loop takes only the values whose results fall near the window. Expressions
of one size are marked at a time, and fill only the slots that fewer tiles left empty. This settles
nearly every selection; `gaps` settles the others.

    number        lowest   ...   first target   ...   last target   ...   end
    marks         | a derivation of the current size, or 0                | spare |
    derivations   | a derivation with the fewest tiles, or 0              |
    sizes         | how many tiles that is                                |
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import choose
from pipeline.puzzles.numbers.kernels.arithmetic import (
    ADD,
    DIVIDE,
    INT64_MAX,
    MULTIPLY,
    SUBTRACT,
    Index,
    exact_quotient,
    signed,
    unsigned,
)
from pipeline.puzzles.numbers.kernels.bands import in_range
from pipeline.puzzles.numbers.kernels.gaps import Closest
from pipeline.puzzles.numbers.kernels.pools import PRODUCT, SUM, Pool, pair, precedence_of
from pipeline.puzzles.numbers.kernels.subsets import (
    Subsets,
    entries_of,
    is_subset_of_size,
)
from pipeline.puzzles.numbers.kernels.values import Memo

_MARGIN_BELOW, _MARGIN_ABOVE = 12, 48  # Values thin out as they rise.
_MAX_SPARSE_WIDTH = 2**12
_MARKED, _MADE = range(2)


class Window(NamedTuple):
    lowest: int
    end: int
    marks: Array
    """A derivation of each number with the current size, then the spare slot."""
    derivations: Array
    """A derivation of each number with the fewest tiles."""
    sizes: Array
    """How many tiles that is. It rises by one with each size, until the slot is filled."""
    cursors: Array
    """How many slots, and how many targets, are known to be marked with no gap among them."""


def new_window(targets: Array) -> Window:
    """A window around the targets. It is empty if it would be mostly gaps, or would hold 0."""
    lowest = max(1, int(targets[0]) - _MARGIN_BELOW)
    width = int(targets[-1]) + _MARGIN_ABOVE - lowest
    if targets[0] == 0 or width > _MAX_SPARSE_WIDTH + 4 * len(targets):
        width = 0
    arrays = (np.zeros(slots, np.int64) for slots in (width + 1, width, width, 2))
    return Window(lowest, lowest + width, *arrays)


@step
def clear(window: Window, first_size: int) -> None:
    for slot in range(len(window.derivations)):
        window.derivations[slot] = window.marks[slot] = 0
        window.sizes[slot] = first_size - 1
    window.cursors[_MARKED] = window.cursors[_MADE] = 0


@step
def end_size(window: Window) -> None:
    """Give the marks to the slots that fewer tiles left empty."""
    for slot in range(len(window.derivations)):
        derivation, mark = window.derivations[slot], window.marks[slot]
        # Written as choices, these would become masked stores, which are slow.
        window.derivations[slot] = derivation | mark * (derivation == 0)
        window.sizes[slot] += derivation == 0


@step
def _least_unmarked(window: Window) -> int:
    """Low numbers are the easiest to make. So the window fills from the bottom, and narrows."""
    slot = signed(window.cursors[_MARKED])
    while slot < len(window.derivations) and window.marks[unsigned(slot)]:
        slot += 1
    window.cursors[_MARKED] = slot
    return slot + window.lowest


@routine
def mark_sets(
    window: Window, pool: Pool, memo: Memo, subsets: Subsets, tile_count: int, size: int
) -> None:
    """Mark the values of the subsets of a size, whose sets are made."""
    least = _least_unmarked(window)
    # The lowest tiles' derivations go last, and so win: neighbouring selections share their text.
    for mask in range((1 << tile_count) - 1, 0, -1):
        if is_subset_of_size(subsets, mask, size):
            for entry in in_range(memo.directories[memo.numbers[mask]], least, window.end):
                _mark(window, pool.values[entry], pool.derivations[entry])


@routine
def mark_steps(
    window: Window, pool: Pool, memo: Memo, subsets: Subsets, part: int, rest: int
) -> None:
    """Mark the results of the steps between two subsets' sets, without storing them."""
    least, seconds = _least_unmarked(window), memo.directories[memo.numbers[rest]]
    for first in entries_of(subsets, part):
        # As in `integers`, steps that a regrouping would also give are skipped.
        if precedence_of(pool.derivations[first]) != SUM:
            _mark_sums(window, pool, first, seconds, least)
        if precedence_of(pool.derivations[first]) != PRODUCT:
            _mark_products(window, pool, first, seconds, least)
        if pool.values[first] >= least:
            _mark_quotients(window, pool, first, seconds, least)


@step
def _mark_sums(window: Window, pool: Pool, first: Index, seconds: Array, least: int) -> None:
    value = pool.values[first]
    most = min(value, INT64_MAX - window.end) + window.end
    for second in in_range(seconds, max(least - value, value - window.end, 0), most):
        other = pool.values[second]
        operands = choose(value > other, pair(first, second), pair(second, first))
        _mark(window, abs(value - other), operands + SUBTRACT)
        _mark(window, value + other, operands + ADD)


@step
def _mark_products(window: Window, pool: Pool, first: Index, seconds: Array, least: int) -> None:
    """Mark the second values times the first, and over the first."""
    value, end = pool.values[first], window.end
    for second in in_range(seconds, _floor_quotient(least, value), _floor_quotient(end, value)):
        _mark(window, pool.values[second] * value, pair(second, first) + MULTIPLY)
    for second in in_range(seconds, _capped_product(least, value), _capped_product(end, value)):
        _mark(window, exact_quotient(pool.values[second], value), pair(second, first) + DIVIDE)


@step
def _mark_quotients(window: Window, pool: Pool, first: Index, seconds: Array, least: int) -> None:
    """Mark the first value over the second values."""
    value, end = pool.values[first], window.end
    for second in in_range(seconds, _floor_quotient(value, end), _floor_quotient(value, least)):
        _mark(window, exact_quotient(value, pool.values[second]), pair(first, second) + DIVIDE)


@step
def _floor_quotient(one: int, other: int) -> int:
    return signed(unsigned(one) // unsigned(other))


@step
def _capped_product(one: int, other: int) -> int:
    """The product, or a number above every value where it would overflow."""
    if max(one, other) >= 2**31 and one > INT64_MAX // other:
        return INT64_MAX
    return one * other


@step
def _mark(window: Window, value: int, derivation: int) -> None:
    # Unsigned, a value below the window is far above it.
    slot, spare = unsigned(value - window.lowest), unsigned(len(window.derivations))
    window.marks[choose(slot < spare, slot, spare)] = derivation


@step
def makes_all(window: Window, targets: Array) -> bool:
    made = signed(window.cursors[_MADE])
    while made < len(targets) and window.marks[unsigned(targets[unsigned(made)] - window.lowest)]:
        made += 1
    window.cursors[_MADE] = made
    return made == len(targets)


@routine
def settle(window: Window, targets: Array, closest: Closest) -> bool:
    """Give each target its closest value. False if one outside the window might be closer."""
    width = len(window.derivations)
    below, above = -1, -1  # The filled slots on either side of the current target.
    for index in range(len(targets)):
        slot = nearest = targets[index] - window.lowest
        if not window.derivations[unsigned(slot)]:
            if above < slot:
                below, above = _filled_either_side(window, slot)
            nothing_below = below < 0 and window.lowest == 1
            nearest = above if nothing_below or above - slot < slot - below else below
            if not 0 <= nearest < width:
                return False
        closest.values[index] = nearest + window.lowest
        closest.derivations[index] = window.derivations[unsigned(nearest)]
        closest.costs[index] = window.sizes[unsigned(nearest)]
    return True


@step
def _filled_either_side(window: Window, slot: int) -> tuple[int, int]:
    below = above = slot
    while below >= 0 and not window.derivations[below]:
        below -= 1
    while above < len(window.derivations) and not window.derivations[above]:
        above += 1
    return below, above
