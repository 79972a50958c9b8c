"""What a step of 0 adds to a search in positive whole numbers.

It adds little. A 0 in an expression that is not itself 0 can only be added or subtracted, so all
such parts can be moved to the end: `x + 0`, where x has no 0 in it. That is of use only to spend
tiles, when all must be used. And some tiles make 0 just if one of them is 0, or two parts of them
are equal, since the rest can then be multiplied in.

    tiles        15  15  35  53
    zeros[mask]   x   x            an entry for 15 - 15
                  x   x   x        an entry for (15 - 15) * 35, which pads every value of {53}
                  x       x        0, for no entry
"""

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import count_bits, lowest_bit
from pipeline.puzzles.numbers.kernels import pools
from pipeline.puzzles.numbers.kernels.arithmetic import ADD, MULTIPLY, SUBTRACT
from pipeline.puzzles.numbers.kernels.bands import in_range
from pipeline.puzzles.numbers.kernels.gaps import SIZE, Closest, Gaps, clear, offer, settle
from pipeline.puzzles.numbers.kernels.pools import NO_PEAK, Pool, pair
from pipeline.puzzles.numbers.kernels.subsets import (
    MASKS,
    Subsets,
    entries_of,
    is_lesser_part,
    is_part,
    is_subset_of_size,
    rest_of,
)
from pipeline.puzzles.numbers.kernels.values import Memo, make_sets


@routine
def improve(
    closest: Closest,
    gaps: Gaps,
    pool: Pool,
    memo: Memo,
    subsets: Subsets,
    zeros: Array,
    tiles: Array,
    use_all: bool,
) -> bool:
    """Correct the closest values that were found without 0. False if the pool is full."""
    if not _may_improve(closest.values, gaps.targets, use_all):
        return True
    clear(gaps)
    for index in range(len(gaps.targets)):
        offer(
            gaps, closest.values[index], closest.derivations[index], closest.costs[index], NO_PEAK
        )
    for size in range(1, len(tiles) + 1):
        if size < len(tiles) and not make_sets(pool, memo, subsets, tiles, size):
            return False
        if pools.next_entry(pool) + MASKS > len(pool.values):
            return False
        zero = _add_zeros(pool, memo, subsets, zeros, tiles, size)
        if zero and (size == len(tiles) or not use_all):
            offer(gaps, pool.values[zero], pool.derivations[zero], size, NO_PEAK)
            break
    if use_all:
        _offer_padded(gaps, pool, subsets, zeros, len(tiles))
    settle(gaps, closest, SIZE)
    return True


@step
def _may_improve(closest: Array, targets: Array, use_all: bool) -> bool:
    if not use_all:
        return bool(closest[0] > targets[0])
    missed = 0
    for index in range(len(targets)):
        missed += closest[index] != targets[index]
    return missed > 0


@step
def _add_zeros(
    pool: Pool, memo: Memo, subsets: Subsets, zeros: Array, tiles: Array, size: int
) -> int:
    """Fill in `zeros` for the subsets of this size, and return the first entry, if any."""
    first = 0
    for mask in range(1, 1 << len(tiles)):
        if is_subset_of_size(subsets, mask, size):
            if count_bits(mask) == 1:
                zeros[mask] = 0 if tiles[lowest_bit(mask)] else pools.add_tile(pool, 0)
            else:
                derivation = _derive_zero(pool, memo, subsets, zeros, mask)
                zeros[mask] = pools.add_entry(pool, 0, derivation) if derivation else 0
            first = first or zeros[mask]
    return first


@step
def _derive_zero(pool: Pool, memo: Memo, subsets: Subsets, zeros: Array, mask: int) -> int:
    for part in range(1, mask):
        if is_part(subsets, mask, part) and zeros[part]:
            rest = rest_of(subsets, mask, part)
            return pair(zeros[part], zeros[rest] or subsets.starts[rest]) + MULTIPLY
    for part in range(1, mask):
        if is_lesser_part(subsets, mask, part):
            directory = memo.directories[memo.numbers[rest_of(subsets, mask, part)]]
            for first in entries_of(subsets, part):
                for second in in_range(directory, pool.values[first], pool.values[first]):
                    if pool.values[second] == pool.values[first]:
                        return pair(second, first) + SUBTRACT
    return 0


@step
def _offer_padded(gaps: Gaps, pool: Pool, subsets: Subsets, zeros: Array, tile_count: int) -> None:
    whole = (1 << tile_count) - 1
    for part in range(1, whole):
        if is_part(subsets, whole, part) and zeros[part]:
            for entry in entries_of(subsets, rest_of(subsets, whole, part)):
                offer(gaps, pool.values[entry], pair(entry, zeros[part]) + ADD, tile_count, NO_PEAK)
