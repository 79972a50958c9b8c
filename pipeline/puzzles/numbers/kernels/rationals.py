"""Steps in exact fractions, for games where a step may give any rational that is not negative.

A value is a numerator and a denominator. Neither can overflow: their sum is at most the product of
every (tile + 1), and so is each cross product of two values made from different tiles.

    entry          1   2   3
    values         3   8   8      entry 3 is 8/3
    denominators   1   1   3
"""

from typing import TypeAlias

import numpy as np

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import highest_bit, lowest_bit
from pipeline.puzzles.numbers.kernels import pools
from pipeline.puzzles.numbers.kernels.arithmetic import (
    ADD,
    DIVIDE,
    MULTIPLY,
    SUBTRACT,
    Index,
    exact_quotient,
    hash_slot,
    signed,
    unsigned,
)
from pipeline.puzzles.numbers.kernels.integers import ordered
from pipeline.puzzles.numbers.kernels.pools import Pool, peak_of, value_of

Rational: TypeAlias = tuple[int, int]

_MAX_SEEN_BITS = 20


@step
def rational_result(left: Rational, operator: int, right: Rational) -> Rational:
    """Not in lowest terms. An illegal step has a numerator below 0, or a denominator of 0."""
    one, other, common = left[0] * right[1], right[0] * left[1], left[1] * right[1]
    if operator == ADD:
        return one + other, common
    if operator == SUBTRACT:
        return one - other, common
    return (left[0] * right[0], common) if operator == MULTIPLY else (one, other)


@step
def integer_value(numerator: int, denominator: int) -> int:
    """The fraction as a whole number, and less than 0 if it is not one."""
    if denominator == 1:
        return numerator
    if numerator <= 0 or denominator == 0:
        return numerator if denominator else -1
    return exact_quotient(numerator, denominator) or -1


@step
def every_step(
    pool: Pool, denominators: Array | None, first: Index, second: Index
) -> tuple[tuple[int, int, int], ...]:
    """The steps on two entries, as (numerator, denominator, derivation), legal or not."""
    if denominators is None:
        larger, smaller, operands = ordered(pool, first, second)
        return (
            (larger + smaller, signed(1), operands + ADD),
            (larger - smaller, signed(1), operands + SUBTRACT),
            (larger * smaller, signed(1), operands + MULTIPLY),
            (exact_quotient(larger, smaller), signed(1), operands + DIVIDE),
            (signed(-1), signed(1), operands),  # Numba needs both tuples to be as long.
        )
    one = pool.values[first] * denominators[second]
    other = pool.values[second] * denominators[first]
    common = denominators[first] * denominators[second]
    forward, backward = pools.pair(first, second), pools.pair(second, first)
    larger_first = forward if one > other else backward
    return (
        (one + other, common, larger_first + ADD),
        (abs(one - other), common, larger_first + SUBTRACT),
        (pool.values[first] * pool.values[second], common, larger_first + MULTIPLY),
        (one, other, forward + DIVIDE),
        (other, one, backward + DIVIDE),
    )


def new_seen() -> Array:
    """By a value's hash, the last entry that fell in that slot. It is never cleared."""
    return np.zeros(2**_MAX_SEEN_BITS, np.uint32)


@step
def slots_for(pairs: int) -> int:
    return 1 << min(highest_bit(pairs + 1) + 5, _MAX_SEEN_BITS)


@routine
def join_sets(
    pool: Pool, seen: Array, firsts: range, seconds: range, end: Index, fractions: bool
) -> Index:
    """Write the results of two sets from `end` on. A few repeats slip by, and only cost time.

    The peak of a step is the greatest of its result and its operands' peaks. So of all the
    derivations of a value from some tiles, a pool with peaks needs only one whose peak is least.
    """
    start = unsigned(pools.next_entry(pool))
    for first in firsts:
        for second in seconds:
            peak_so_far = max(peak_of(pool, first), peak_of(pool, second))
            for numerator, denominator, derivation in every_step(
                pool, pool.denominators, first, second
            ):
                value = _legal_value(pool.denominators, numerator, denominator, fractions)
                if value[0] < 0:
                    continue
                peak = max(peak_so_far, (value[0] + value[1] - 1) // value[1])
                slot = hash_slot(value[0] + (value[1] << 24), len(seen))
                entry = unsigned(seen[slot])
                # An entry of another set is no repeat.
                if not (start <= entry < end and value_of(pool, entry) == value):
                    entry, seen[slot], pool.values[end] = end, end, value[0]
                    pools.store(pool.denominators, entry, value[1])
                    end += unsigned(1)
                elif peak_of(pool, entry) <= peak:
                    continue
                pool.derivations[entry] = derivation
                pools.store(pool.peaks, entry, peak)
    return end


@step
def _legal_value(
    denominators: Array | None, numerator: int, denominator: int, fractions: bool
) -> Rational:
    """A result of `every_step` in lowest terms, or less than 0 if it is illegal."""
    if denominators is None:
        return numerator or -1, 1
    if fractions and denominator:
        divisor = _gcd(numerator, denominator)
        return numerator // divisor, denominator // divisor
    return integer_value(numerator, denominator), 1


@step
def _gcd(numerator: int, denominator: int) -> int:
    """Stein's algorithm, which needs no division."""
    if numerator == 0 or denominator == 1:
        return denominator
    twos = lowest_bit(numerator | denominator)
    odd, other = denominator >> lowest_bit(denominator), numerator
    while other:
        other >>= lowest_bit(other)
        odd, other = min(odd, other), abs(odd - other)
    return odd << twos
