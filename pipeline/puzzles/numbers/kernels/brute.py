"""Tries every candidate of a permutation, without working any step twice.

Every candidate is a last operator between a candidate for the tiles on its left and one for those
on its right. So for each run of neighbouring tiles, shortest first, we list the legal candidates by
joining two shorter lists. An illegal step is in no list, and so all the candidates that hold it
are ruled out at once. A permutation keeps the lists of the tiles it shares with the one before.

A listed candidate has a value and a *code*: its operators as base-4 digits, above its template.
Hits are marked in a bitmap indexed by (operators, template rank), which gives them in their order.

    lists    | run 0-0 | run 0-1 | ... | run 1-1 | ...    by starts[first, last], ends[first, last]
    code     | operators: 2 bits each | template: 14 bits, 0 for a tile and 1 for an operator |
    bitmap   bit number operators * templates + template rank
"""

import functools
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel, routine, step
from pipeline.kernels.machine import lowest_bit
from pipeline.puzzles.numbers.kernels.arithmetic import (
    ADD,
    DIVIDE,
    MULTIPLY,
    SUBTRACT,
    Index,
    exact_quotient,
    nearest_target,
    unsigned,
)
from pipeline.puzzles.numbers.kernels.candidates import Span, candidates_each, templates
from pipeline.puzzles.numbers.kernels.pools import new_pool, new_texts
from pipeline.puzzles.numbers.kernels.postfix import Hits, render_hits

_MAX_TILES = 7
_TEMPLATE_BITS = 2 * _MAX_TILES
_BATCH_ROWS, _POOL_ENTRIES = 2**17, 256


class _Lists(NamedTuple):
    """The legal candidates of each run of tiles, by its first place and its last."""

    values: Array
    codes: Array
    starts: Array
    ends: Array


class _Goal(NamedTuple):
    targets: Array
    near: int
    template_ranks: Array
    template_count: int
    hits: Array
    """The bitmap."""


class CandidateScanner:
    """Tries spans of the space, of any selection, reusing its memory."""

    def __init__(self, targets: Array, near: int) -> None:
        self._targets, self._near = targets, near
        capacity = np.ones((_MAX_TILES, _MAX_TILES), np.int64)
        for first, last in itertools.combinations_with_replacement(range(_MAX_TILES), 2):
            capacity[first, last] += candidates_each(min(last - first + 1, _MAX_TILES - 1))
        starts = (capacity.cumsum() - capacity.ravel()).reshape(capacity.shape)
        values, codes = np.empty((2, capacity.sum()), np.int64)
        self._lists = _Lists(values, codes, starts, starts.copy())
        self._pool = new_pool(_POOL_ENTRIES).keeping_grouping()

    def scan_span(self, tiles: tuple[int, ...], span: Span) -> Iterator[tuple[int, dict[str, Any]]]:
        """For each batch: how many candidates were legal, and the columns of its hits."""
        size, each = span.tiles_used, candidates_each(span.tiles_used)
        shapes = np.array(templates(size))
        ranks = np.zeros(2**_TEMPLATE_BITS, np.int32)
        ranks[shapes] = np.arange(len(shapes))
        goal = _Goal(
            self._targets, self._near, ranks, len(shapes), np.zeros(each // 64 + 1, np.int64)
        )
        orders = np.array(tiles, np.int64)[_permutations(len(tiles), size)]
        places = np.empty(_BATCH_ROWS + each, np.int64)
        done, stop = span.permutations.start, span.permutations.stop
        while done < stop:
            done, legal, found = _try_permutations(self._lists, goal, orders[:stop], done, places)
            yield legal, self._columns(span, places[:found], orders, shapes)

    def _columns(self, span: Span, places: Array, orders: Array, shapes: Array) -> dict[str, Any]:
        count, size = len(places), span.tiles_used
        permutation, within = np.divmod(places, candidates_each(size))
        ranks = np.array([permutation, *np.divmod(within, len(shapes))], np.int32)
        value, target = np.empty((2, count), np.int64)
        hits = Hits._make([*ranks, value, target, new_texts(count), new_texts(count)])
        render_hits(hits, self._pool, np.empty(size, np.uint64), orders, shapes, self._targets)
        return hits._asdict() | {
            "distance": np.abs(value - target),
            "tiles_used": np.full(count, size, np.int32),
            "expression": hits.expression.column(count),
            "rpn": hits.rpn.column(count),
            "candidate": places + span.first_candidate,
        }


@functools.cache
def _permutations(tile_count: int, size: int) -> Array:
    return np.array(list(itertools.permutations(range(tile_count), size)))


@kernel
def _try_permutations(
    lists: _Lists, goal: _Goal, orders: Array, first: int, places: Array
) -> tuple[int, int, int]:
    """Try `orders` from `first` on, until a batch of hits has been put in `places`.

    Returns the permutation to go on from, how many candidates were legal, and how many hit.
    """
    size = orders.shape[1]
    each = goal.template_count << 2 * (size - 1)
    permutation, legal, found = first, 0, 0
    while permutation < len(orders) and found < _BATCH_ROWS:
        shared = 0
        while (
            permutation > first
            and shared < size
            and orders[permutation, shared] == orders[permutation - 1, shared]
        ):
            shared += 1
        _list_runs(lists, orders[permutation], shared)
        legal += _try_last_operators(lists, goal, size)
        found = _take_hits(goal.hits, permutation * each, places, found)
        permutation += 1
    return permutation, legal, found


@routine
def _list_runs(lists: _Lists, tiles: Array, shared: int) -> None:
    """List each run that reaches past the first `shared` tiles, but for the run of them all."""
    for last in range(shared, len(tiles)):
        start = lists.starts[last, last]
        lists.values[start], lists.codes[start], lists.ends[last, last] = tiles[last], 0, start + 1
        for first in range(last - 1, 0 if last == len(tiles) - 1 else -1, -1):
            end = unsigned(lists.starts[first, last])
            for cut in range(first, last):
                end = _join(
                    lists, _run(lists, first, cut), _run(lists, cut + 1, last), last - cut, end
                )
            lists.ends[first, last] = end


@step
def _run(lists: _Lists, first: int, last: int) -> range:
    return range(unsigned(lists.starts[first, last]), unsigned(lists.ends[first, last]))


@step
def _joined_code(left: int, right: int, right_size: int) -> int:
    """The code of two candidates and an ADD."""
    operators = (left >> _TEMPLATE_BITS << 2 * (right_size - 1) | right >> _TEMPLATE_BITS) << 2
    template = (left << 2 * right_size - 1 | right) << 1 | 1
    return operators << _TEMPLATE_BITS | template & (2**_TEMPLATE_BITS - 1)


@step
def _join(lists: _Lists, lefts: range, rights: range, right_size: int, end: Index) -> Index:
    for left in lefts:
        for right in rights:
            code = _joined_code(lists.codes[left], lists.codes[right], right_size)
            added, subtracted, multiplied, divided = _steps(lists.values[left], lists.values[right])
            end = _list(lists, end, added, code + (ADD << _TEMPLATE_BITS))
            end = _list(lists, end, subtracted, code + (SUBTRACT << _TEMPLATE_BITS))
            end = _list(lists, end, multiplied, code + (MULTIPLY << _TEMPLATE_BITS))
            end = _list(lists, end, divided, code + (DIVIDE << _TEMPLATE_BITS))
    return end


@step
def _steps(left: int, right: int) -> tuple[int, int, int, int]:
    """The result of each operator, which is less than 1 if the step is illegal."""
    return left + right, left - right, left * right, exact_quotient(left, right)


@step
def _list(lists: _Lists, end: Index, value: int, code: int) -> Index:
    lists.values[end], lists.codes[end] = value, code
    return end + unsigned(value > 0)


@routine
def _try_last_operators(lists: _Lists, goal: _Goal, size: int) -> int:
    """Mark the hits of the whole permutation, and return how many candidates are legal."""
    if size == 1:
        _mark_if_near(goal, lists.values[lists.starts[0, 0]], 0)
        return 1
    lowest = max(1, goal.targets[0] - goal.near)
    width = unsigned(goal.targets[-1] + goal.near - lowest)
    legal = 0
    for cut in range(size - 1):
        for left in _run(lists, 0, cut):
            for right in _run(lists, cut + 1, size - 1):
                results = _steps(lists.values[left], lists.values[right])
                legal += 2 + (results[SUBTRACT] > 0) + (results[DIVIDE] > 0)
                if _least_offset(results, lowest) <= width:
                    code = _joined_code(lists.codes[left], lists.codes[right], size - 1 - cut)
                    for operator, value in enumerate(results):
                        _mark_if_near(goal, value, code + (operator << _TEMPLATE_BITS))
    return legal


@step
def _least_offset(results: tuple[int, int, int, int], lowest: int) -> Index:
    """Unsigned, a value below `lowest` is far above it: so one test skips most pairs."""
    return min(
        min(unsigned(results[ADD] - lowest), unsigned(results[SUBTRACT] - lowest)),
        min(unsigned(results[MULTIPLY] - lowest), unsigned(results[DIVIDE] - lowest)),
    )


@step
def _mark_if_near(goal: _Goal, value: int, code: int) -> None:
    if value > 0 and abs(value - nearest_target(goal.targets, value)) <= goal.near:
        template = goal.template_ranks[code & (2**_TEMPLATE_BITS - 1)]
        place = (code >> _TEMPLATE_BITS) * goal.template_count + template
        goal.hits[place >> 6] |= 1 << (place & 63)


@step
def _take_hits(hits: Array, first_place: int, places: Array, found: int) -> int:
    for word in range(len(hits)):
        while hits[word]:
            places[found] = first_place + 64 * word + lowest_bit(hits[word])
            hits[word] &= hits[word] - 1
            found += 1
    return found
