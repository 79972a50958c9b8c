"""Labels games: `gaps` keeps the closest values, and `forms` makes the solutions to count.

Neighbouring games with the same tiles are searched once, as one hand with several targets. Each
subset of a hand has an entry for each of its values. The whole hand's are never stored.

    hands     | 3 6 25 50 75 100 | padding |      a row for each hand
    starts    | 0           | 3     | 5 ...         where each hand's games begin, and the last end
    targets   | 101 500 952 | 24 25 | ...         ascending within a hand
    pool      | 2 | 3 | 5 | values of {2, 3} | of {2, 5} | of {3, 5} |
"""

from typing import Any, NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel, routine, step
from pipeline.kernels.machine import lowest_bit
from pipeline.puzzles.numbers.kernels import gaps, pools
from pipeline.puzzles.numbers.kernels.arithmetic import count_below, signed, unsigned
from pipeline.puzzles.numbers.kernels.forms import Kept, make_forms
from pipeline.puzzles.numbers.kernels.gaps import Closest, Gaps
from pipeline.puzzles.numbers.kernels.pools import Pool, Texts
from pipeline.puzzles.numbers.kernels.rationals import integer_value, join_sets, new_seen, slots_for
from pipeline.puzzles.numbers.kernels.subsets import (
    Subsets,
    count_pairs,
    count_tiles,
    entries_of,
    find_canonical,
    is_lesser_part,
    is_subset_of_size,
    new_subsets,
    rest_of,
)
from pipeline.puzzles.numbers.rules import Rules

_INITIAL_POOL_ENTRIES = 2**17


class _Labels(NamedTuple):
    """A row for each game."""

    closest: Array
    tiles_used: Array
    solutions: Array
    peak: Array
    expression: Texts
    peak_expression: Texts
    derivation: Array
    """Of the expression that is being rendered."""


class _Workspace(NamedTuple):
    pool: Pool
    grouped: Pool
    subsets: Subsets
    seen: Array
    use_all: bool
    fractions: bool


class Labeller:
    """Labels one batch of games after another, reusing its memory."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._space = self._new_workspace(_INITIAL_POOL_ENTRIES)

    def label(self, hands: Array, starts: Array, targets: Array) -> dict[str, Any]:
        """The columns that the games' tiles and targets decide."""
        count, done = len(targets), 0
        closest, tiles_used, solutions, peak, derivation = np.empty((5, count), np.int64)
        texts = pools.new_texts(count), pools.new_texts(count)
        labels = _Labels(closest, tiles_used, solutions, peak, *texts, derivation)
        all_gaps = gaps.new_gaps(targets, self._rules.min_number)
        while (done := _label(self._space, hands, starts, done, all_gaps, labels)) < len(hands):
            self._space = self._new_workspace(2 * len(self._space.pool.values))
        return {
            "closest": closest,
            "distance": np.abs(closest - targets),
            "tiles_used": tiles_used.astype(np.int32),
            "expression": labels.expression.column(count),
            "solutions": solutions,
            "peak": peak,
            "peak_expression": labels.peak_expression.column(count),
        }

    def _new_workspace(self, entries: int) -> _Workspace:
        rules = self._rules
        pool = pools.new_pool(entries, rational=rules.zero_steps, has_peaks=True)
        return _Workspace(
            pool, pool.keeping_grouping(), new_subsets(), new_seen(), rules.use_all, rules.fractions
        )


@kernel
def _label(
    space: _Workspace, hands: Array, starts: Array, first: int, all_gaps: Gaps, labels: _Labels
) -> int:
    """Label hands from `first` on. Returns the one that overfills the pool, or their number."""
    for index in range(first, len(hands)):
        tiles = hands[index, : count_tiles(hands[index])]
        rows = slice(starts[index], starts[index + 1])
        targets, closest, derivation = (
            all_gaps.targets[rows],
            labels.closest[rows],
            labels.derivation[rows],
        )
        own_gaps = Gaps(targets, all_gaps.least, all_gaps.ends)
        if not _fill_gaps(space, tiles, own_gaps):
            return index
        gaps.settle(own_gaps, Closest(closest, derivation, labels.tiles_used[rows]), gaps.SIZE)
        pools.put_texts(space.pool, derivation, labels.expression, starts[index])
        pools.clear_text(space.pool)
        gaps.settle(own_gaps, Closest(closest, derivation, labels.peak[rows]), gaps.PEAK)
        pools.put_texts(space.grouped, derivation, labels.peak_expression, starts[index])
        if not _count_solutions(space, tiles, targets, closest, labels.solutions[rows]):
            return index
    return len(hands)


@routine
def _fill_gaps(space: _Workspace, tiles: Array, own_gaps: Gaps) -> bool:
    """False if the pool is full."""
    pool, subsets, count = space.pool, space.subsets, len(tiles)
    pools.empty(pool)
    find_canonical(subsets, tiles)
    gaps.clear(own_gaps)
    for size in range(1, max(count, 2)):
        for mask in range(1, 1 << count):
            if is_subset_of_size(subsets, mask, size):
                if not _make_set(space, tiles, mask, size):
                    return False
                if size == count or not space.use_all:
                    gaps.offer_set(own_gaps, pool, entries_of(subsets, mask), size)
    for lesser in range(1, count // 2 + 1):
        gaps.offer_size(own_gaps, pool, subsets, count, count, lesser)
    return True


@step
def _make_set(space: _Workspace, tiles: Array, mask: int, size: int) -> bool:
    pool, subsets = space.pool, space.subsets
    start, pairs = pools.next_entry(pool), count_pairs(subsets, mask)
    if start + 5 * pairs + 1 > len(pool.values):
        return False
    if size == 1:
        pools.add_tile(pool, tiles[lowest_bit(mask)])
    seen, end = space.seen[: slots_for(pairs)], unsigned(pools.next_entry(pool))
    # Parts of one tile come first, and win ties: `a + b + c` needs no brackets.
    for lesser in range(1, size // 2 + 1):
        for part in range(1, mask):
            if is_subset_of_size(subsets, part, lesser) and is_lesser_part(subsets, mask, part):
                firsts = entries_of(subsets, part)
                seconds = entries_of(subsets, rest_of(subsets, mask, part))
                end = join_sets(pool, seen, firsts, seconds, end, space.fractions)
    pools.keep_entries(pool, signed(end))
    subsets.starts[mask], subsets.ends[mask] = start, end
    return True


@step
def _count_solutions(
    space: _Workspace, tiles: Array, targets: Array, closest: Array, solutions: Array
) -> bool:
    """False if the pool is full."""
    lowest, highest = targets[-1] + 1, -1
    for index in range(len(targets)):
        solutions[index] = 0
        if closest[index] == targets[index]:
            lowest, highest = min(lowest, targets[index]), targets[index]
    if highest < 0:
        return True
    pool, kept = space.pool, Kept(lowest, highest, space.use_all, space.fractions)
    if not make_forms(pool, space.subsets, tiles, kept):
        return False
    first = space.subsets.starts[(1 << len(tiles)) - 1] if space.use_all else 1
    for entry in range(first, pools.next_entry(pool)):
        numerator, denominator = pools.value_of(pool, entry)
        value = integer_value(numerator, denominator)
        index = min(count_below(targets, value), len(targets) - 1)
        solutions[index] += value == targets[index]
    return True
