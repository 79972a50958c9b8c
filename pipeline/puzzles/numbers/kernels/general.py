"""`reach` with any operators and any peak, where sums and products can't be regrouped.

It makes the set of values of each subset of the tiles, smallest first, by every step on every two
values of each split. So the first derivation found of a value uses the fewest tiles. The values of
all the tiles are too many to keep, and go straight to `gaps`.

A *plan* lists that work for a number of tiles, so that a long search can pause and go on.

    mask    part
    0b101   0        begin the set, with its tile or its joined numbers
    0b101   0b001    add the steps between the sets of 0b001 and 0b100
    0b101   0b101    add the unary steps, and offer the set to `gaps`
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pipeline.errors import SweepError
from pipeline.kernels import Array, kernel, routine, step
from pipeline.kernels.machine import choose, count_bits, lowest_bit
from pipeline.puzzles.numbers.kernels import gaps, operators, pools, rationals
from pipeline.puzzles.numbers.kernels.arithmetic import (
    ADD,
    DIVIDE,
    INT64_MAX,
    MULTIPLY,
    SUBTRACT,
    Index,
    hash_slot,
    signed,
    unsigned,
)
from pipeline.puzzles.numbers.kernels.gaps import Closest, Gaps
from pipeline.puzzles.numbers.kernels.operators import CONCAT, FACTORIAL, POWER, ROOT
from pipeline.puzzles.numbers.kernels.pools import LEAF, NO_PEAK, Pool, Texts, pair, value_of
from pipeline.puzzles.numbers.kernels.rationals import Rational
from pipeline.puzzles.numbers.kernels.subsets import (
    Subsets,
    count_pairs,
    count_tiles,
    entries_of,
    entry_count,
    find_canonical,
    is_lesser_part,
    is_part,
    new_hands,
    new_subsets,
    rest_of,
)
from pipeline.puzzles.numbers.rules import Rules
from pipeline.puzzles.numbers.selections import MAX_SMALL_TILE, Tiles, tiles_text
from pipeline.tables import strings

_POOL_ENTRIES = 24 * 2**20
"""Only those that are used take memory, 16 bytes each. `check_size` sees that they are enough."""
_PAIRS_PER_CALL = 2**22
_PROGRESS = _ROW, _FIRSTS_DONE, _PAIRS, _END, _SLOTS = range(5)
"""The plan's row, how far its split has come, the pairs of values tried in this call, the pool's
end, and the new set's slots in `seen`."""
_PAUSED, _SETTLED, _POOL_IS_FULL = range(3)


class Games(NamedTuple):
    """The columns of some selections' rows, and each selection's `solved` and `large`."""

    closest: Array
    distance: Array
    tiles_used: Array
    solved: Array
    large: Array
    texts: Texts


class _Workspace(NamedTuple):
    pool: Pool
    seen: Array
    """By a value's hash, the last entry that fell in that slot since the new set began, or 0."""
    subsets: Subsets
    gaps: Gaps
    chosen: Array
    """For each target, the derivation of its closest value."""
    progress: Array
    allowed: int
    """A bit for each operator."""
    least: int
    peak: int
    """The least and the most that a step may give."""
    use_all: bool


class _NewSet(NamedTuple):
    """The set that is being made."""

    start: Index
    seen: Array
    size: int
    is_kept: bool


class GeneralSolver:
    """Like `ReachSolver`, but it may pause within a selection, which must then be offered again."""

    def __init__(self, targets: Array, rules: Rules) -> None:
        self._space = _Workspace(
            pools.new_pool(_POOL_ENTRIES, rational=rules.fractions),
            rationals.new_seen(),
            new_subsets(),
            gaps.new_gaps(targets, rules.min_number),
            np.empty(len(targets), np.int64),
            np.zeros(len(_PROGRESS), np.int64),
            sum(1 << operators.NAMES.index(name) for name in rules.allowed),
            0 if rules.zero_steps else 1,
            rules.peak or INT64_MAX,
            rules.use_all,
        )

    def solve(self, selections: Sequence[Tiles]) -> tuple[int, Games]:
        """How many selections were finished in a fraction of a second, and their games."""
        hands, targets = new_hands(selections), self._space.gaps.targets
        shape, rows = (len(hands), len(targets)), len(hands) * len(targets)
        closest, used = np.empty(shape, np.int64), np.empty(shape, np.int32)
        text = np.empty(rows * operators.MAX_TEXT_BYTES, np.uint8)
        texts = Texts(np.zeros(rows + 1, np.int32), text)
        done, outcome = _solve(self._space, _plan(len(selections[0])), hands, closest, used, texts)
        if outcome == _POOL_IS_FULL:
            tiles = tiles_text(selections[done])
            raise SweepError(f"the tiles {tiles} make too many values: give a lower --max-peak")
        closest, used = closest[:done], used[:done]
        distance = np.where(used, abs(closest - targets), -1)
        solved = np.count_nonzero(distance == 0, axis=1)
        large = (hands[:done] > MAX_SMALL_TILE).sum(axis=1, dtype=np.int32)
        return done, Games(closest.ravel(), distance.ravel(), used.ravel(), solved, large, texts)

    def render(self, games: Games) -> pa.Array:
        offsets = games.texts.offsets[: len(games.closest) + 1]
        return strings(offsets, games.texts.data[: offsets[-1]], games.tiles_used > 0)


@functools.cache
def _plan(tile_count: int) -> Array:
    masks = sorted(range(1, 1 << tile_count), key=int.bit_count)
    return np.array([(m, part) for m in masks for part in range(m + 1) if part & m == part])


@kernel
def _solve(
    space: _Workspace, plan: Array, hands: Array, closest: Array, used: Array, texts: Texts
) -> tuple[int, int]:
    """Solve hands with as many tiles as the first. Returns how many, and why it stopped."""
    count, space.progress[_PAIRS] = count_tiles(hands[0]), 0
    for index in range(len(hands)):
        if count_tiles(hands[index]) != count:
            return index, _PAUSED
        outcome = _search(space, plan, hands[index, :count])
        if outcome != _SETTLED:
            return index, outcome
        found = Closest(closest[index], space.chosen, used[index])
        _write_rows(space, found, texts, index * len(space.chosen))
        space.progress[_ROW] = 0
    return len(hands), _SETTLED


@step
def _search(space: _Workspace, plan: Array, tiles: Array) -> int:
    subsets, progress = space.subsets, space.progress
    if not progress[_ROW]:
        progress[_FIRSTS_DONE], progress[_END] = 0, 1
        gaps.clear(space.gaps)
        find_canonical(subsets, tiles)
    while progress[_ROW] < len(plan):
        if progress[_PAIRS] > _PAIRS_PER_CALL:
            return _PAUSED
        mask, part = plan[progress[_ROW], 0], plan[progress[_ROW], 1]
        if subsets.canonical[mask] == mask and (
            part in (0, mask) or is_lesser_part(subsets, mask, part)
        ):
            subsets.ends[mask] = progress[_END] = _extend_set(space, tiles, mask, part)
            if progress[_END] == len(space.pool.values):
                return _POOL_IS_FULL
            size = count_bits(mask)
            if part == mask and (size == len(tiles) or not space.use_all):
                gaps.offer_set(space.gaps, space.pool, entries_of(subsets, mask), size)
            if (part == mask or size == len(tiles)) and gaps.makes_all(space.gaps):
                break
        progress[_ROW] += not progress[_FIRSTS_DONE]
    return _SETTLED


@step
def _extend_set(space: _Workspace, tiles: Array, mask: int, part: int) -> int:
    """Work on one row of the plan, and return the pool's new end."""
    subsets, size, end = space.subsets, count_bits(mask), unsigned(space.progress[_END])
    if not part:
        subsets.starts[mask] = end
        space.progress[_SLOTS] = rationals.slots_for(count_pairs(subsets, mask) // 4)
    seen = space.seen[: space.progress[_SLOTS]]
    new = _NewSet(unsigned(subsets.starts[mask]), seen, size, size < len(tiles))
    if not part:
        return signed(_begin_set(space, new, tiles, mask))
    if part == mask:
        return signed(_add_unary_steps(space, new, end))
    rest = rest_of(subsets, mask, part)
    firsts = _next_firsts(space, part, entry_count(subsets, rest))
    return signed(_add_steps(space, new, end, firsts, entries_of(subsets, rest)))


@step
def _next_firsts(space: _Workspace, part: int, seconds: int) -> range:
    """As many of a set's entries as one call has time to pair with so many others."""
    subsets, progress = space.subsets, space.progress
    start = subsets.starts[part] + progress[_FIRSTS_DONE]
    stop = min(start + _PAIRS_PER_CALL // (seconds + 1) + 1, subsets.ends[part])
    progress[_FIRSTS_DONE] = stop - subsets.starts[part] if stop < subsets.ends[part] else 0
    progress[_PAIRS] += (stop - start) * seconds
    return range(unsigned(start), unsigned(stop))


@routine
def _begin_set(space: _Workspace, new: _NewSet, tiles: Array, mask: int) -> Index:
    """Unless every tile must be used, a value that fewer of these tiles make is a repeat."""
    for slot in range(len(new.seen)):
        new.seen[slot] = 0
    end = _add_leaves(space, new, new.start, tiles, mask)
    for part in range(1, mask if new.is_kept and not space.use_all else 1):
        if is_part(space.subsets, mask, part):
            for entry in entries_of(space.subsets, part):
                new.seen[_slot(new, value_of(space.pool, entry))] = entry
    return end


@step
def _add_leaves(space: _Workspace, new: _NewSet, end: Index, tiles: Array, mask: int) -> Index:
    """They come first in a set. A joined number is a smaller set's leaf, and one more tile."""
    pool = space.pool
    if new.size == 1:
        return _add(pool, new, end, (tiles[lowest_bit(mask)], 1), pair(end, end) + LEAF)
    for place in range(len(tiles) if _allows(space, CONCAT) else 0):
        if not mask >> place & 1:
            continue
        for head in entries_of(space.subsets, rest_of(space.subsets, mask, 1 << place)):
            if pools.operator_of(pool.derivations[head]) != LEAF:
                break
            value = operators.joined(pool.values[head], tiles[place])
            if 0 < value <= space.peak:
                end = _add(pool, new, end, (value, 1), pair(end, end) + LEAF)
    return end


@routine
def _add_unary_steps(space: _Workspace, new: _NewSet, end: Index) -> Index:
    """On each of the set's values, those that this adds included."""
    entry = new.start
    while entry < end and space.allowed >> ROOT:
        for operator in (ROOT, FACTORIAL):
            value = _unary_result(space, operator, space.pool.values[entry])
            if value >= 0:
                end = _add(space.pool, new, end, (value, 1), pair(entry, entry) + operator)
        entry += unsigned(1)
    return end


@routine
def _add_steps(space: _Workspace, new: _NewSet, end: Index, firsts: range, seconds: range) -> Index:
    pool = space.pool
    for first in firsts:
        for second in seconds:
            one, other = value_of(pool, first), value_of(pool, second)
            swaps = one[0] * other[1] < other[0] * one[1]
            larger, smaller = choose(swaps, second, first), choose(swaps, first, second)
            end = _add_step(space, new, end, larger, ADD, smaller)
            end = _add_step(space, new, end, larger, SUBTRACT, smaller)
            end = _add_step(space, new, end, larger, MULTIPLY, smaller)
            end = _add_step(space, new, end, larger, DIVIDE, smaller)
            end = _add_step(space, new, end, smaller, DIVIDE, larger)
            end = _add_step(space, new, end, larger, POWER, smaller)
            end = _add_step(space, new, end, smaller, POWER, larger)
    return end


@step
def _add_step(
    space: _Workspace, new: _NewSet, end: Index, left: Index, operator: int, right: Index
) -> Index:
    if not _allows(space, operator):
        return end
    pool, derivation = space.pool, pair(left, right) + operator
    top, bottom = _result(pool, pool.denominators, left, operator, right)
    if not bottom or top < space.least or (top + (bottom - 1)) // bottom > space.peak:
        return end
    if new.is_kept or _has_unary_step(space, top):
        divisor = 1 if bottom == 1 else math.gcd(top, bottom)
        return _add(pool, new, end, (top // divisor, bottom // divisor), derivation)
    value = rationals.integer_value(top, bottom)
    if value >= space.gaps.least:
        gaps.offer(space.gaps, value, derivation, new.size, NO_PEAK)
    return end


@step
def _result(
    pool: Pool, denominators: Array | None, left: Index, operator: int, right: Index
) -> Rational:
    if denominators is None:
        return operators.binary_result(pool.values[left], operator, pool.values[right]), signed(1)
    return rationals.rational_result(value_of(pool, left), operator, value_of(pool, right))


@step
def _allows(space: _Workspace, operator: int) -> bool:
    return space.allowed >> operator & 1 != 0


@step
def _unary_result(space: _Workspace, operator: int, value: int) -> int:
    result = operators.unary_result(operator, value) if _allows(space, operator) else -1
    return result if result <= space.peak else -1


@step
def _has_unary_step(space: _Workspace, value: int) -> bool:
    if not space.allowed >> ROOT:
        return False
    return _unary_result(space, ROOT, value) >= 0 or _unary_result(space, FACTORIAL, value) >= 0


@step
def _add(pool: Pool, new: _NewSet, end: Index, value: Rational, derivation: int) -> Index:
    """Unless it is a repeat, or the pool is full. A few repeats slip by, and only cost time."""
    slot = _slot(new, value)
    entry = unsigned(new.seen[slot])
    if (entry and value_of(pool, entry) == value) or end == len(pool.values):
        return end
    new.seen[slot], pool.values[end], pool.derivations[end] = end, value[0], derivation
    pools.store(pool.denominators, end, value[1])
    return end + unsigned(1)


@step
def _slot(new: _NewSet, value: Rational) -> Index:
    return hash_slot(value[0] ^ value[1] << 24, len(new.seen))


@step
def _write_rows(space: _Workspace, found: Closest, texts: Texts, first_row: int) -> None:
    values, derivations = space.pool.values, space.pool.derivations
    at = signed(texts.offsets[first_row])
    gaps.settle(space.gaps, found, gaps.SIZE)
    for index in range(len(found.values)):
        # Tiles that make 2^63 - 1 make a lower value too, so this is only what an empty gap holds.
        if found.values[index] == INT64_MAX:
            found.values[index], found.costs[index] = -1, 0
        else:
            # With a literal `False`, Numba would compile a second function, and fail to link it.
            chosen = found.derivations[index]
            at = operators.put_expression(values, derivations, chosen, bool(0), texts.data, at)
        texts.offsets[first_row + index + 1] = at
