"""Counts a selection's candidates by their class of `patterns`, and never goes through them.

Each subset of the tiles has a list of its legal expressions, with one for all the ways to swap the
sides of a `+` or a `*`, and one for all the ways to exchange equal tiles, whose number is its
*weight*. A list is made by joining two shorter ones. The whole selection's is only counted.

    lists      | subset 0b001 | subset 0b010 | subset 0b011 | ...    values, classes and weights
    outcome    | near miss: 16 bits | solution: 16 | legal: 16 |     so one addition counts all
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from pipeline.kernels import Array, kernel, routine, step
from pipeline.kernels.machine import choose, count_bits, lowest_bit
from pipeline.puzzles.numbers.kernels.arithmetic import (
    Index,
    exact_quotient,
    nearest_target,
    signed,
    unsigned,
)
from pipeline.puzzles.numbers.kernels.patterns import (
    MINUS,
    OVER,
    PLUS,
    REVERSE_MINUS,
    REVERSE_OVER,
    TIMES,
    classes,
    pattern_classes,
)
from pipeline.puzzles.numbers.kernels.subsets import (
    Subsets,
    count_tiles,
    entries_of,
    find_canonical,
    is_lesser_part,
    new_hands,
    new_subsets,
    rest_of,
)
from pipeline.puzzles.numbers.selections import Tiles

_Result: TypeAlias = tuple[int, Index]
"""A value, which is 0 after an illegal step, and its class."""

_COUNT_BITS = 16
"""A selection has at most 7! expressions of a class."""
_COUNTS = 3
_LEGAL, _SOLUTION, _NEAR_MISS = (1 << place * _COUNT_BITS for place in range(_COUNTS))
_NOT_TABLED = -1
_MAX_TABLED = 2**16


class _Goal(NamedTuple):
    targets: Array
    near: int
    outcomes: Array
    """By value, where 0 is an illegal step. The last is for all greater values too."""


class _Workspace(NamedTuple):
    goal: _Goal
    use_all: bool
    subsets: Subsets
    values: Array
    classes: Array
    weights: Array
    joins: Array
    class_ends: Array
    candidates_each: Array
    """By class, how many candidates one of its expressions stands for."""
    outcomes: Array
    """By class, the sum for the current selection."""
    totals: Array
    """By kind of count and by class, the sum for all selections so far."""


class PatternCounter:
    """Counts the legal candidates, solutions and near misses of selections of up to `size`."""

    def __init__(self, targets: Array, near: int, size: int, use_all: bool) -> None:
        joins, ends, self._symmetries = classes(size)
        patterns = np.concatenate([pattern_classes(each) for each in range(1, size + 1)])
        beyond = int(targets[-1]) + near + 1
        goal = _Goal(targets, near, np.empty(min(beyond, _MAX_TABLED) + 1, np.int64))
        _tabulate(goal)
        entries = 1 + sum(math.comb(size, each) * _most_entries(each) for each in range(1, size))
        self._space = _Workspace(
            goal,
            use_all,
            new_subsets(),
            np.empty(entries, np.int64),
            np.empty(entries, np.uint32),
            np.empty(entries, np.uint32),
            joins.view(np.uint32),
            ends,
            np.bincount(patterns) * self._symmetries,
            np.zeros(ends[-1], np.int64),
            np.zeros((_COUNTS, ends[-1]), np.int64),
        )

    def add(self, selections: Sequence[Tiles]) -> Array:
        """Count some selections, and return the three counts of each."""
        counts = np.zeros((_COUNTS, len(selections)), np.int64)
        _count_hands(self._space, new_hands(selections), counts)
        return counts

    def by_pattern(self, size: int) -> Array:
        """The three counts of each pattern of a size, over all selections so far."""
        return (self._space.totals * self._symmetries)[:, pattern_classes(size)]


def _most_entries(size: int) -> int:
    """The unordered trees on so many tiles, with up to four legal results at each step."""
    return math.prod(range(1, 2 * size - 2, 2)) << 2 * (size - 1)


@kernel
def _tabulate(goal: _Goal) -> None:
    last = len(goal.outcomes) - 1
    for value in range(1, last):
        goal.outcomes[value] = _find_outcome(goal, value)
    goal.outcomes[0] = 0
    goal.outcomes[last] = _LEGAL if last > goal.targets[-1] + goal.near else _NOT_TABLED


@routine
def _find_outcome(goal: _Goal, value: int) -> int:
    distance = abs(value - nearest_target(goal.targets, value))
    return _LEGAL + (_NEAR_MISS * (distance <= goal.near) if distance else _SOLUTION)


@step
def _outcome(goal: _Goal, value: int) -> int:
    last = len(goal.outcomes) - 1
    outcome = signed(goal.outcomes[unsigned(choose(value < last, value, last))])
    return _find_outcome(goal, value) if outcome == _NOT_TABLED else outcome


@kernel
def _count_hands(space: _Workspace, hands: Array, counts: Array) -> None:
    for index in range(len(hands)):
        tiles = hands[index, : count_tiles(hands[index])]
        _count_selection(space, tiles)
        classes = space.class_ends[len(tiles)]
        for kind in range(_COUNTS):
            counts[kind, index] = _take_counts(space, kind, classes)
        for each in range(classes):
            space.outcomes[each] = 0


@step
def _take_counts(space: _Workspace, kind: int, classes: int) -> int:
    candidates, totals = 0, space.totals[kind]
    for each in range(classes):
        count = space.outcomes[each] >> kind * _COUNT_BITS & (2**_COUNT_BITS - 1)
        totals[each] += count
        candidates += count * space.candidates_each[each]
    return candidates


@routine
def _count_selection(space: _Workspace, tiles: Array) -> None:
    subsets, whole, end = space.subsets, (1 << len(tiles)) - 1, unsigned(0)
    find_canonical(subsets, tiles)
    for mask in range(1, whole + 1):
        if subsets.canonical[mask] != mask:
            continue
        subsets.starts[mask] = end
        if count_bits(mask) == 1:
            end = _list(space, end, (tiles[lowest_bit(mask)], 0), 1)
        for part in range(1, mask):
            if is_lesser_part(subsets, mask, part):
                rest = rest_of(subsets, mask, part)
                weight = _copies(subsets, mask, part) >> (part == rest)
                firsts, seconds = entries_of(subsets, part), entries_of(subsets, rest)
                if mask == whole:
                    _count_steps(space, firsts, seconds, weight)
                else:
                    end = _list_steps(space, firsts, seconds, weight, end)
        subsets.ends[mask] = end
        if mask == whole or not space.use_all:
            _count_list(space, entries_of(subsets, mask), _copies(subsets, whole, mask))


@step
def _copies(subsets: Subsets, mask: int, part: int) -> int:
    """How many subsets of `mask` hold the same tiles as `part`."""
    copies, subset = 0, mask
    while subset:
        copies += subsets.canonical[subset] == part
        subset = (subset - 1) & mask
    return copies


@routine
def _list_steps(space: _Workspace, firsts: range, seconds: range, ways: int, end: Index) -> Index:
    for first in firsts:
        one, joins = space.values[first], space.joins[space.classes[first]]
        first_weight = ways * signed(space.weights[first])
        for second in seconds:
            weight = first_weight * signed(space.weights[second])
            results = _steps(one, space.values[second], joins[space.classes[second]])
            end = _list(space, _list(space, end, results[0], weight), results[1], weight)
            end = _list(space, _list(space, end, results[2], weight), results[3], weight)
    return end


@step
def _list(space: _Workspace, end: Index, result: _Result, weight: int) -> Index:
    (space.values[end], space.classes[end]), space.weights[end] = result, weight
    return end + unsigned(result[0] > 0)


@routine
def _count_steps(space: _Workspace, firsts: range, seconds: range, ways: int) -> None:
    for first in firsts:
        one, joins = space.values[first], space.joins[space.classes[first]]
        first_weight = ways * signed(space.weights[first])
        for second in seconds:
            weight = first_weight * signed(space.weights[second])
            # Numba would make a jump table of a loop over these.
            results = _steps(one, space.values[second], joins[space.classes[second]])
            _count(space, results[0], weight)
            _count(space, results[1], weight)
            _count(space, results[2], weight)
            _count(space, results[3], weight)


@routine
def _count_list(space: _Workspace, entries: range, copies: int) -> None:
    for entry in entries:
        weight = copies * signed(space.weights[entry])
        _count(space, (space.values[entry], space.classes[entry]), weight)


@step
def _count(space: _Workspace, result: _Result, weight: int) -> None:
    value, its_class = result
    space.outcomes[its_class] += weight * _outcome(space.goal, value)


@step
def _steps(one: int, other: int, classes: Array) -> tuple[_Result, _Result, _Result, _Result]:
    """Equal values have no difference, so their second quotient takes its place."""
    is_first = one > other
    larger, smaller = choose(is_first, one, other), choose(is_first, other, one)
    difference = choose(one == other, OVER, choose(is_first, MINUS, REVERSE_MINUS))
    return (
        (one + other, classes[PLUS]),
        (one * other, classes[TIMES]),
        (larger - smaller + (one == other), classes[unsigned(difference)]),
        (exact_quotient(larger, smaller), classes[unsigned(choose(is_first, OVER, REVERSE_OVER))]),
    )
