"""Labels games: `peaks` finds the closest values, and `forms` the solutions to count.

Neighbouring games with the same tiles are searched once, as one hand with several targets.

    hands     | 3 6 25 50 75 100 | padding |      a row for each hand
    starts    | 0           | 3     | 5 ...         where each hand's games begin, and the last end
    targets   | 101 500 952 | 24 25 | ...         ascending within a hand
    closest   [field, game], with the fields of `peaks`
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel, step
from pipeline.puzzles.numbers.kernels import ways
from pipeline.puzzles.numbers.kernels.arithmetic import count_below
from pipeline.puzzles.numbers.kernels.forms import Kept, make_forms
from pipeline.puzzles.numbers.kernels.peaks import (
    FIELDS,
    PEAK,
    PEAK_WAY,
    SIZE,
    VALUE,
    WAY,
    PeakGaps,
    Peaks,
    find_closest,
    new_ends,
    new_peaks,
    settle,
)
from pipeline.puzzles.numbers.kernels.rationals import value_of, whole_value
from pipeline.puzzles.numbers.kernels.subsets import Subsets, count_tiles, new_subsets
from pipeline.puzzles.numbers.kernels.ways import Pool
from pipeline.puzzles.numbers.rules import Rules

_FIRST_POOL_ENTRIES = 2**17


class Labels(NamedTuple):
    """A row for each game. An expression column is its offsets and its bytes."""

    closest: Array
    tiles_used: Array
    expression: tuple[Array, Array]
    solutions: Array
    peak: Array
    peak_expression: tuple[Array, Array]


class _Workspace(NamedTuple):
    pool: Pool
    grouped: Pool
    """The same pool, which renders every bracket that the order of steps depends on."""
    subsets: Subsets
    peaks: Peaks


class Labeller:
    """Labels one batch of games after another, reusing its memory."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._space = self._new_workspace(_FIRST_POOL_ENTRIES)

    def label(self, hands: Array, starts: Array, targets: Array) -> Labels:
        count = len(targets)
        closest, solutions = np.empty((FIELDS, count), np.int64), np.empty(count, np.int64)
        shortest, lowest = ((np.zeros(count + 1, np.int32), ways.new_text(count)) for _ in range(2))
        ends = new_ends(np.diff(starts).max())
        columns, done = (targets, ends, closest, solutions, shortest, lowest), 0
        while (done := _label(self._space, hands, starts, done, *columns)) < len(hands):
            self._space = self._new_workspace(2 * len(self._space.pool.values))
        sizes = closest[SIZE].astype(np.int32)
        return Labels(
            closest[VALUE], sizes, _trimmed(*shortest), solutions, closest[PEAK], _trimmed(*lowest)
        )

    def _new_workspace(self, entries: int) -> _Workspace:
        pool = ways.new_pool(entries, rational=self._rules.zero_steps)
        grouped = pool._replace(joints=ways.new_joints(keeps_grouping=True))
        peaks = new_peaks(entries, self._rules)
        return _Workspace(pool, grouped, new_subsets(), peaks)


def _trimmed(offsets: Array, text: Array) -> tuple[Array, Array]:
    return offsets, text[: offsets[-1]]


@kernel
def _label(
    space: _Workspace,
    hands: Array,
    starts: Array,
    first: int,
    targets: Array,
    ends: Array,
    closest: Array,
    solutions: Array,
    shortest: tuple[Array, Array],
    lowest: tuple[Array, Array],
) -> int:
    """Label hands from `first` on. Returns the one that overfills the pool, or their number."""
    for index in range(first, len(hands)):
        tiles = hands[index, : count_tiles(hands[index])]
        start, end = starts[index], starts[index + 1]
        gaps = PeakGaps(targets[start:end], ends)
        if not find_closest(space.pool, space.subsets, space.peaks, tiles, gaps):
            return index
        settle(gaps, closest[:, start:end])
        ways.put_ways(space.pool, closest[WAY][start:end], shortest[0][start:], shortest[1])
        ways.clear_text(space.pool)
        ways.put_ways(space.grouped, closest[PEAK_WAY][start:end], lowest[0][start:], lowest[1])
        values = closest[VALUE][start:end]
        if not _count_solutions(space, tiles, gaps.targets, values, solutions[start:end]):
            return index
    return len(hands)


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
    pool, rules = space.pool, space.peaks
    kept = Kept(lowest, highest, rules.use_all, rules.fractions)
    if not make_forms(pool, space.subsets, tiles, kept):
        return False
    first = space.subsets.starts[(1 << len(tiles)) - 1] if rules.use_all else 1
    for entry in range(first, ways.next_entry(pool)):
        numerator, denominator = value_of(pool, entry)
        value = whole_value(numerator, denominator)
        index = min(count_below(targets, value), len(targets) - 1)
        solutions[index] += value == targets[index]
    return True
