"""Turns the forms of selections that lie near a target into rows, and counts them by target.

rows                 | selection 0: by size, subset and last operator | selection 1 | ...
counts.rows          how many rows each selection has
counts.solutions     [selection, target], and a spare column for values past the last target
counts.near_misses   the same, as differences from the target before, which Python sums
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel, step
from pipeline.puzzles.numbers.kernels import pools
from pipeline.puzzles.numbers.kernels.arithmetic import (
    count_below,
    nearest_target,
    signed,
    unsigned,
)
from pipeline.puzzles.numbers.kernels.forms import Kept, make_forms
from pipeline.puzzles.numbers.kernels.pools import Pool, Texts
from pipeline.puzzles.numbers.kernels.subsets import (
    Subsets,
    count_tiles,
    entries_of,
    is_subset_of_size,
    new_hands,
    new_subsets,
)
from pipeline.puzzles.numbers.selections import Tiles

_INITIAL_POOL_ENTRIES = 2**17


class _Rows(NamedTuple):
    target: Array
    value: Array
    distance: Array
    tiles_used: Array
    expression: Texts


class Counts(NamedTuple):
    """A row for each selection."""

    rows: Array
    solutions: Array
    """A column for each target."""
    near_misses: Array


class _Workspace(NamedTuple):
    pool: Pool
    subsets: Subsets
    chosen: Array
    """The derivations of one selection's rows."""
    targets: Array
    near: int
    use_all: bool
    kept: Kept


class SolutionLister:
    """Lists one group of selections after another, reusing its memory."""

    def __init__(self, targets: Array, near: int, *, use_all: bool, padded: bool) -> None:
        lowest, highest = max(1, int(targets[0]) - near), int(targets[-1]) + near
        kept = Kept(lowest, highest, padded or use_all, fractions=False)
        pool, chosen = _new_buffers(_INITIAL_POOL_ENTRIES)
        self._space = _Workspace(pool, new_subsets(), chosen, targets, near, use_all, kept)

    def list(self, selections: Sequence[Tiles]) -> tuple[int, tuple[dict[str, Any], Counts]]:
        """How many selections fill a batch, the first at least, and their columns and counts."""
        hands = new_hands(selections)
        solutions, steps = np.zeros((2, len(hands), len(self._space.targets) + 1), np.int64)
        counts = Counts(np.empty(len(hands), np.int64), solutions, steps)
        while not (done := _list(self._space, hands, rows := self._new_rows(), counts)):
            pool, chosen = _new_buffers(2 * len(self._space.chosen))
            self._space = self._space._replace(pool=pool, chosen=chosen)
        end, solutions = counts.rows[:done].sum(), solutions[:done, :-1]
        columns = {name: getattr(rows, name)[:end] for name in _Rows._fields[:-1]}
        columns["expression"] = rows.expression.column(end)
        near_misses = steps[:done, :-1].cumsum(axis=1) - solutions
        return done, (columns, Counts(counts.rows[:done], solutions, near_misses))

    def _new_rows(self) -> _Rows:
        count = 2 * len(self._space.chosen)
        target, value, distance = (np.empty(count, np.int64) for _ in range(3))
        return _Rows(target, value, distance, np.empty(count, np.int32), pools.new_texts(count))


def _new_buffers(entries: int) -> tuple[Pool, Array]:
    return pools.new_pool(entries), np.empty(entries, np.int64)


@kernel
def _list(space: _Workspace, hands: Array, rows: _Rows, counts: Counts) -> int:
    """List hands until the next one overfills the pool, or might the rows. Returns how many."""
    start = 0
    for index in range(len(hands)):
        tiles = hands[index, : count_tiles(hands[index])]
        if start + len(space.chosen) > len(rows.value):
            return index
        if not make_forms(space.pool, space.subsets, tiles, space.kept):
            return index
        count = counts.rows[index] = _find_rows(space, len(tiles), rows, start)
        pools.put_texts(space.pool, space.chosen[:count], rows.expression, start)
        _count(space, rows.value[start : start + count], counts, index)
        start += count
    return len(hands)


@step
def _find_rows(space: _Workspace, tile_count: int, rows: _Rows, start: int) -> int:
    found = unsigned(0)
    for size in range(tile_count if space.use_all else 1, tile_count + 1):
        for mask in range(1, 1 << tile_count):
            if not is_subset_of_size(space.subsets, mask, size):
                continue
            for entry in entries_of(space.subsets, mask):
                row, value = unsigned(start) + found, space.pool.values[entry]
                target = nearest_target(space.targets, value)
                rows.target[row], rows.value[row] = target, value
                rows.distance[row], rows.tiles_used[row] = abs(value - target), size
                space.chosen[found] = space.pool.derivations[entry]
                found += unsigned(abs(value - target) <= space.near)
    return signed(found)


@step
def _count(space: _Workspace, values: Array, counts: Counts, selection: int) -> None:
    """Count the values on each target, and those near it as a step from the target before."""
    targets = space.targets
    solutions, steps = counts.solutions[selection], counts.near_misses[selection]
    for value in values:
        index = unsigned(count_below(targets, value))
        solutions[index] += value == targets[min(index, unsigned(len(targets) - 1))]
        steps[unsigned(count_below(targets, value - space.near))] += 1
        steps[unsigned(count_below(targets, value + space.near + 1))] -= 1
