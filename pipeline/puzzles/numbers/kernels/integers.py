"""Steps on whole numbers: joins two sets of values, each in `bands`, into a new one.

Sums and products can be regrouped, so half the steps need never be scanned. If the side with fewer
tiles is itself a sum, then `x + (p - q)` is also `(x + p) - q`, where that side is smaller still.
So a sum is never added or subtracted, and a product never multiplies or divides.

    seen[hash of a value]    the last value that fell in that slot
    pool                     ... | firsts | ... | seconds | ... | results so far | <- end
"""

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import choose
from pipeline.puzzles.numbers.kernels import pools
from pipeline.puzzles.numbers.kernels.arithmetic import (
    ADD,
    DIVIDE,
    INT64_MAX,
    MULTIPLY,
    SUBTRACT,
    Index,
    exact_quotient,
    hash_slot,
    unsigned,
)
from pipeline.puzzles.numbers.kernels.bands import in_range
from pipeline.puzzles.numbers.kernels.pools import PRODUCT, SUM, Pool


@step
def ordered(pool: Pool, first: Index, second: Index) -> tuple[int, int, int]:
    """The larger value, the smaller, and the pair of their entries in that order."""
    one, other = pool.values[first], pool.values[second]
    operands = choose(one > other, pools.pair(first, second), pools.pair(second, first))
    return max(one, other), min(one, other), operands


@routine
def join_integers(pool: Pool, seen: Array, firsts: range, directory: Array, end: Index) -> Index:
    """Write the results of two sets from `end` on. `directory` is of the one with more tiles."""
    seconds = in_range(directory, 0, INT64_MAX)
    for first in firsts:
        precedence = pools.precedence_of(pool.derivations[first])
        if precedence != SUM:
            for second in seconds:
                larger, smaller, pair = ordered(pool, first, second)
                end = _add(pool, seen, end, larger + smaller, pair + ADD)
                end = _add(pool, seen, end, larger - smaller, pair + SUBTRACT)
        for second in (
            in_range(directory, 0, pool.values[first]) if precedence == PRODUCT else seconds
        ):
            larger, smaller, pair = ordered(pool, first, second)
            if precedence != PRODUCT:
                end = _add(pool, seen, end, larger * smaller, pair + MULTIPLY)
            end = _add(pool, seen, end, exact_quotient(larger, smaller), pair + DIVIDE)
    return end


@step
def _add(pool: Pool, seen: Array, end: Index, value: int, derivation: int) -> Index:
    """Write an entry, and keep it unless it is a repeat, or the 0 that stands for an illegal step.

    `seen` remembers one value a slot, which takes no branch. A few repeats slip through.
    """
    slot = hash_slot(value, len(seen))
    is_new = (seen[slot] != value) & (value != 0)
    seen[slot], pool.values[end], pool.derivations[end] = value, value, derivation
    return end + unsigned(is_new)


@step
def mark_seen(pool: Pool, seen: Array, entries: range) -> None:
    """Have the values of these entries count as repeats."""
    for entry in entries:
        seen[hash_slot(pool.values[entry], len(seen))] = pool.values[entry]
