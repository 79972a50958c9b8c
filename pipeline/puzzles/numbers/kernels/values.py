"""The values that exactly some tiles can make, remembered from one selection to the next.

They don't depend on the selection around those tiles, and neighbouring selections share most of
their subsets. So each set of values is made once, as a run of entries in the pool, and found again
through a hash table whose key is (the set without its highest tile, that tile).

Sets of whole numbers never hold 0, so that of any tiles with a 0 among them is empty: see `zeros`.

    table[hash of the key] --> number <-- numbers[mask], for the current selection
    sets[number]           =   | lower set | tile | start | end |
    pool                       ... | set 1 | set 2 | set 3 | free ...      | the next, unsorted |
"""

from typing import Any, NamedTuple

import numpy as np

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import count_bits, highest_bit, lowest_bit
from pipeline.puzzles.numbers.kernels import pools
from pipeline.puzzles.numbers.kernels.arithmetic import hash_slot, signed, unsigned
from pipeline.puzzles.numbers.kernels.bands import (
    new_directories,
    prefetch_directory,
    sort_into_bands,
)
from pipeline.puzzles.numbers.kernels.integers import join_integers, mark_seen
from pipeline.puzzles.numbers.kernels.pools import Pool
from pipeline.puzzles.numbers.kernels.rationals import join_sets, new_seen, slots_for
from pipeline.puzzles.numbers.kernels.subsets import (
    MASKS,
    Subsets,
    count_pairs,
    entries_of,
    is_lesser_part,
    is_part,
    is_subset_of_size,
    rest_of,
)

_SLOTS = 2**15
_MAX_SETS = _SLOTS // 2
_MAX_SEEN = 2**22
_LOWER_SET, _TILE, _START, _END = range(4)


class Memo(NamedTuple):
    table: Array
    """The hash table of sets' numbers, which count from 1. 0 is a free slot, and the empty set."""
    sets: Array
    """For each number, the set's key and where it lies in the pool."""
    directories: Any
    """For each number, the directory of the set's `bands`. None for sets of fractions."""
    set_count: Array
    numbers: Array
    """For each mask of the current selection, its set's number."""
    seen: Array
    """Scratch space for dropping repeats."""
    drops_known: bool
    """Whether a set may leave out values that fewer of its tiles make."""


def new_memo(*, fractions: bool, use_all: bool) -> Memo:
    return Memo(
        np.zeros(_SLOTS, np.int16),
        np.empty((_MAX_SETS, 4), np.int64),
        None if fractions else new_directories(_MAX_SETS),
        np.zeros(1, np.int64),
        np.zeros(MASKS, np.int64),
        new_seen() if fractions else np.empty(_MAX_SEEN, np.int64),
        not (use_all or fractions),
    )


@routine
def clear_memo(pool: Pool, memo: Memo) -> None:
    pools.empty(pool)
    memo.set_count[0] = 0
    for slot in range(_SLOTS):
        memo.table[slot] = 0


@routine
def make_sets(pool: Pool, memo: Memo, subsets: Subsets, tiles: Array, size: int) -> bool:
    """Find or make the set of each subset of this size, smaller ones being made. False if full."""
    for mask in range(1, 1 << len(tiles)):
        if is_subset_of_size(subsets, mask, size) and not make_set(
            pool, memo, subsets, tiles, mask
        ):
            return False
    return True


@routine
def make_set(pool: Pool, memo: Memo, subsets: Subsets, tiles: Array, mask: int) -> bool:
    """Likewise for one subset."""
    highest = highest_bit(mask)
    lower_set, tile = memo.numbers[mask ^ 1 << highest], tiles[highest]
    slot = _slot_of(memo, lower_set, tile)
    number = memo.numbers[mask] = memo.table[slot] or memo.set_count[0] + 1
    if number == _MAX_SETS:
        return False
    known = memo.sets[number]
    if not memo.table[slot]:
        known[_LOWER_SET], known[_TILE], known[_START] = lower_set, tile, pools.next_entry(pool)
        if not _add_values(pool, memo, subsets, tiles, mask):
            return False
        known[_END] = pools.next_entry(pool)
        memo.table[slot] = memo.set_count[0] = number
    subsets.starts[mask], subsets.ends[mask] = known[_START], known[_END]
    prefetch_directory(memo.directories, number)
    return True


@step
def _slot_of(memo: Memo, lower_set: int, tile: int) -> int:
    slot = signed(hash_slot((lower_set << 20) + tile, _SLOTS))
    while memo.table[slot]:
        known = memo.sets[memo.table[slot]]
        if known[_TILE] == tile and known[_LOWER_SET] == lower_set:
            break
        slot = (slot + 1) % _SLOTS
    return slot


@step
def _add_values(pool: Pool, memo: Memo, subsets: Subsets, tiles: Array, mask: int) -> bool:
    if pools.next_entry(pool) + 8 * count_pairs(subsets, mask) + 1 > len(pool.values):
        return False
    # One of these two is given None, and compiles to nothing.
    _add_integers(pool, memo, memo.directories, subsets, tiles, mask)
    _add_fractions(pool, memo, pool.denominators, subsets, tiles, mask)
    return True


@step
def _add_fractions(
    pool: Pool, memo: Memo, denominators: Array | None, subsets: Subsets, tiles: Array, mask: int
) -> None:
    if denominators is None:
        return
    if count_bits(mask) == 1:
        pools.add_tile(pool, tiles[lowest_bit(mask)])
    seen = memo.seen[: slots_for(count_pairs(subsets, mask))]
    end = unsigned(pools.next_entry(pool))
    for part in range(1, mask):
        if is_lesser_part(subsets, mask, part):
            firsts = entries_of(subsets, part)
            seconds = entries_of(subsets, rest_of(subsets, mask, part))
            end = join_sets(pool, seen, firsts, seconds, end, True)
    pools.keep_entries(pool, signed(end))


@step
def _add_integers(
    pool: Pool, memo: Memo, directories: Array | None, subsets: Subsets, tiles: Array, mask: int
) -> None:
    if directories is None:
        return
    pairs, tile = count_pairs(subsets, mask), tiles[lowest_bit(mask)]
    seen = memo.seen[: _clear_seen(memo, pairs)]
    if memo.drops_known:
        for part in range(1, mask):
            if is_part(subsets, mask, part):
                mark_seen(pool, seen, entries_of(subsets, part))
    # Unsorted results go at the pool's far end, which stays in the cache from one set to the next.
    first, start = pools.next_entry(pool), unsigned(len(pool.values) - 4 * pairs - 1)
    end = start
    if count_bits(mask) == 1 and tile:
        pool.values[end], pool.derivations[end] = tile, pools.pair(first, first) + pools.LEAF
        end += unsigned(1)
    # The first derivation of a value stays: see `window.mark_sets`.
    for part in range(mask - 1, 0, -1):
        if is_lesser_part(subsets, mask, part):
            seconds = directories[memo.numbers[rest_of(subsets, mask, part)]]
            end = join_integers(pool, seen, entries_of(subsets, part), seconds, end)
    directory = directories[memo.numbers[mask]]
    pools.keep_entries(pool, sort_into_bands(pool, range(start, end), first, directory))


@step
def _clear_seen(memo: Memo, pairs: int) -> int:
    """Returns the slots to use. That decides which repeats slip by, so the tiles alone set it."""
    slots = 16
    while slots < min(3 * pairs, len(memo.seen)):
        slots *= 2
    for slot in range(slots):
        memo.seen[slot] = 0
    return slots
