"""Searches selections for the targets, and writes a row for each game.

A selection is searched by size: one tile, then two, and so on until every target is made or the
tiles run out. So the first derivation found of a value uses the fewest tiles. `values` makes the
sets that a size needs, `window` or `gaps` finds the closest values, and `pools` renders them.
The sets of the whole selection, and of six tiles or more, are not stored for their own sake: the
results of their last steps go straight to the window.

    hands    a row for each selection        games    a row for each selection and target
             | 3 6 25 50 75 100 | padding |           | selection 0: targets... | selection 1: ... |
"""

import threading
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa

from pipeline.kernels import Array, kernel, step
from pipeline.kernels.machine import count_bits
from pipeline.puzzles.numbers.kernels import gaps, pools, values, window, zeros
from pipeline.puzzles.numbers.kernels.gaps import Closest
from pipeline.puzzles.numbers.kernels.pools import Pool
from pipeline.puzzles.numbers.kernels.subsets import (
    MASKS,
    Subsets,
    count_tiles,
    find_canonical,
    is_lesser_part,
    is_part,
    is_subset_of_size,
    new_hands,
    new_subsets,
    rest_of,
)
from pipeline.puzzles.numbers.kernels.window import Window
from pipeline.puzzles.numbers.rules import Rules
from pipeline.puzzles.numbers.selections import MAX_SMALL_TILE, Tiles

_INITIAL_POOL_ENTRIES = 7 * 2**19  # 70 MB. With fewer, the whole game makes many sets twice.
_LAZY_SIZE = 6
"""Sets of so many tiles are large, and most selections make every target without them."""
_SETTLED, _UNSETTLED, _POOL_IS_FULL = range(3)

_last_shard = threading.local()


class Reached(NamedTuple):
    """The columns of some selections' rows."""

    closest: Array
    distance: Array
    tiles_used: Array
    way: Array
    solved: Array
    """For each selection, how many targets it makes."""
    large: Array
    """For each selection, how many of its tiles are large."""


class _Workspace(NamedTuple):
    pool: Pool
    memo: values.Memo
    subsets: Subsets
    window: Window | None
    gaps: gaps.Gaps
    zeros: Array | None
    """Where this or `window` is None, its code is not compiled: see `Pool.denominators`."""
    use_all: bool


class ReachSolver:
    """Holds what one shard's selections share. Its thread must render before it solves again."""

    def __init__(self, targets: Array, rules: Rules) -> None:
        self._targets, self._rules = targets, rules
        self._space = self._new_workspace(*_sets_of_this_thread(rules, _INITIAL_POOL_ENTRIES))

    def solve(self, selections: Sequence[Tiles]) -> tuple[int, Reached]:
        """How many selections fit in the pool, the first at least, and their games."""
        hands = new_hands(selections)
        rows = len(hands) * len(self._targets)
        closest, distance, derivation = (np.empty(rows, np.int64) for _ in range(3))
        tiles_used, solved = np.empty(rows, np.int32), np.empty(len(hands), np.int64)
        large = (hands > MAX_SMALL_TILE).sum(axis=1, dtype=np.int32)
        games = Reached(closest, distance, tiles_used, derivation, solved, large)
        while not (done := _solve(self._space, hands, games)):
            entries = 2 * len(self._space.pool.values)
            self._space = self._new_workspace(*_new_sets(self._rules, entries))
        by_game = (column[: done * len(self._targets)] for column in games[:4])
        return done, Reached._make((*by_game, solved[:done], large[:done]))

    def render(self, games: Reached) -> pa.Array:
        """The expressions of the games that were solved last."""
        texts = pools.new_texts(len(games.way))
        _render(self._space.pool, games.way, texts)
        return texts.column(len(games.way))

    def _new_workspace(self, pool: Pool, memo: values.Memo) -> _Workspace:
        rules = self._rules
        # Sets of fractions hold 0 as any other value. For whole numbers, `zeros` adds it.
        return _Workspace(
            pool,
            memo,
            new_subsets(),
            None if rules.fractions else window.new_window(self._targets),
            gaps.new_gaps(self._targets, rules.min_number if rules.fractions else 1),
            np.zeros(MASKS, np.int64) if rules.zero and not rules.fractions else None,
            rules.use_all,
        )


def _new_sets(rules: Rules, entries: int) -> tuple[Pool, values.Memo]:
    memo = values.new_memo(fractions=rules.fractions, use_all=rules.use_all)
    return pools.new_pool(entries, rational=rules.fractions), memo


def _sets_of_this_thread(rules: Rules, entries: int) -> tuple[Pool, values.Memo]:
    """A worker's next shard needs most of the sets that its last one made, whatever its targets."""
    if getattr(_last_shard, "key", None) != (rules, entries):
        _last_shard.sets, _last_shard.key = _new_sets(rules, entries), (rules, entries)
    return cast(tuple[Pool, values.Memo], _last_shard.sets)


@kernel
def _solve(space: _Workspace, hands: Array, games: Reached) -> int:
    """Solve hands until the pool is full, and return how many. Only the first may empty it."""
    targets, index, may_clear = space.gaps.targets, 0, True
    while index < len(hands):
        rows = slice(index * len(targets), (index + 1) * len(targets))
        closest = Closest(games.closest[rows], games.way[rows], games.tiles_used[rows])
        if _search(space, hands[index, : count_tiles(hands[index])], closest):
            games.solved[index] = _measure(targets, closest.values, games.distance[rows])
            index += 1
        elif may_clear:
            values.clear_memo(space.pool, space.memo)
        else:
            break
        may_clear = False
    return index


@kernel
def _render(pool: Pool, chosen: Array, texts: pools.Texts) -> None:
    pools.put_texts(pool, chosen, texts, 0)


@step
def _search(space: _Workspace, tiles: Array, closest: Closest) -> bool:
    """Find each target's closest value. False if the pool is full."""
    find_canonical(space.subsets, tiles)
    outcome = _search_window(space, space.window, tiles, closest)
    if outcome == _UNSETTLED:
        outcome = _search_gaps(space, tiles, closest)
    return outcome == _SETTLED and _search_zeros(space, space.zeros, tiles, closest)


@step
def _search_window(space: _Workspace, near: Window | None, tiles: Array, closest: Closest) -> int:
    if near is None:
        return _UNSETTLED
    if not len(near.derivations):
        return _UNSETTLED
    count, targets = len(tiles), space.gaps.targets
    window.clear(near, count if space.use_all else 1)
    for size in range(1, count + 1):
        is_stored = size == 1 or size < min(count, _LAZY_SIZE)
        if is_stored and not values.make_sets(space.pool, space.memo, space.subsets, tiles, size):
            return _POOL_IS_FULL
        if size < count and space.use_all:
            continue
        if is_stored:
            window.mark_sets(near, space.pool, space.memo, space.subsets, count, size)
        elif not _mark_last_steps(space, near, tiles, size):
            return _POOL_IS_FULL
        window.end_size(near)
        if window.makes_all(near, targets):
            break
    return _SETTLED if window.settle(near, targets, closest) else _UNSETTLED


@step
def _mark_last_steps(space: _Workspace, near: Window, tiles: Array, size: int) -> bool:
    """Mark what the subsets of a size make, without making their sets. False if full."""
    subsets = space.subsets
    for turn in range(size // 2):
        # Lopsided splits make the most, but past six tiles they need a lazy set, and so go last.
        lesser = turn + 1 if size <= _LAZY_SIZE else size // 2 - turn
        for mask in range(1, 1 << len(tiles)):
            if not is_subset_of_size(subsets, mask, size):
                continue
            for part in range(mask - 1, 0, -1):
                if count_bits(part) != lesser or not is_lesser_part(subsets, mask, part):
                    continue
                rest = rest_of(subsets, mask, part)
                if not _make_lazy_sets(space, tiles, rest):
                    return False
                window.mark_steps(near, space.pool, space.memo, subsets, part, rest)
                if len(tiles) > _LAZY_SIZE and window.makes_all(near, space.gaps.targets):
                    return True
    return True


@step
def _make_lazy_sets(space: _Workspace, tiles: Array, mask: int) -> bool:
    """Make the set of a mask, after those of its subsets that are not made yet."""
    if count_bits(mask) < _LAZY_SIZE:
        return True
    for part in range(1, mask + 1):
        is_lazy = count_bits(part) >= _LAZY_SIZE and is_part(space.subsets, mask, part)
        if is_lazy and not values.make_set(space.pool, space.memo, space.subsets, tiles, part):
            return False
    return True


@step
def _search_zeros(space: _Workspace, entries: Array | None, tiles: Array, closest: Closest) -> bool:
    if entries is None:
        return True
    return zeros.improve(
        closest, space.gaps, space.pool, space.memo, space.subsets, entries, tiles, space.use_all
    )


@step
def _search_gaps(space: _Workspace, tiles: Array, closest: Closest) -> int:
    count, sizes_made = len(tiles), 0
    gaps.clear(space.gaps)
    for size in range(count if space.use_all else 1, count + 1):
        # Even splits first: they need only small sets, and often make every target.
        for lesser in range(size // 2, min(0, size - 2), -1):
            if gaps.makes_all(space.gaps):
                break
            while sizes_made < size - lesser:
                sizes_made += 1
                if not values.make_sets(space.pool, space.memo, space.subsets, tiles, sizes_made):
                    return _POOL_IS_FULL
            gaps.offer_size(space.gaps, space.pool, space.subsets, count, size, lesser)
    gaps.settle(space.gaps, closest, gaps.SIZE)
    return _SETTLED


@step
def _measure(targets: Array, closest: Array, distances: Array) -> int:
    """Write each target's distance, and return how many are 0."""
    solved = 0
    for index in range(len(targets)):
        distances[index] = distance = abs(closest[index] - targets[index])
        solved += distance == 0
    return solved
