"""Steps in exact fractions, for games where a step may give any rational that is not negative.

A value is a numerator and a denominator. Neither can overflow: their sum is at most the product of
every (tile + 1), and so is each cross product of two values made from different tiles.

    entry          1   2   3
    values         3   8   8      entry 3 is 8/3
    denominators   1   1   3
"""

from typing import TypeAlias

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import lowest_bit
from pipeline.puzzles.numbers.kernels import ways
from pipeline.puzzles.numbers.kernels.arithmetic import exact_quotient, hash_slot
from pipeline.puzzles.numbers.kernels.indexes import Index, signed, unsigned
from pipeline.puzzles.numbers.kernels.ways import ADD, DIVIDE, MULTIPLY, SUBTRACT, Pool
from pipeline.puzzles.numbers.kernels.wholes import ordered

Rational: TypeAlias = tuple[int, int]


@step
def value_of(pool: Pool, entry: Index) -> Rational:
    return pool.values[entry], ways.denominator_of(pool.denominators, entry)


@step
def rational_result(left: Rational, sign: int, right: Rational) -> Rational:
    """Not in lowest terms. An illegal step has a numerator below 0, or a denominator of 0."""
    one, other, common = left[0] * right[1], right[0] * left[1], left[1] * right[1]
    if sign == ADD:
        return one + other, common
    if sign == SUBTRACT:
        return one - other, common
    return (left[0] * right[0], common) if sign == MULTIPLY else (one, other)


@step
def whole_value(numerator: int, denominator: int) -> int:
    """The fraction as a whole number, and less than 0 if it is not one."""
    if denominator == 1:
        return numerator
    if numerator <= 0 or denominator == 0:
        return numerator if denominator else -1
    return exact_quotient(numerator, denominator) or -1


@step
def lowest_terms(numerator: int, denominator: int) -> Rational:
    divisor = _gcd(numerator, denominator)
    return numerator // divisor, denominator // divisor


@step
def every_step(
    pool: Pool, denominators: Array | None, first: Index, second: Index
) -> tuple[tuple[int, int, int], ...]:
    """As `_fraction_steps`, for any pool. With no denominators, an illegal step is 0 or less."""
    if denominators is None:
        larger, smaller, operands = ordered(pool, first, second)
        return (
            (larger + smaller, signed(1), operands + ADD),
            (larger - smaller, signed(1), operands + SUBTRACT),
            (larger * smaller, signed(1), operands + MULTIPLY),
            (exact_quotient(larger, smaller), signed(1), operands + DIVIDE),
            (signed(-1), signed(1), operands),  # Numba needs both tuples to be as long.
        )
    return _fraction_steps(pool, denominators, first, second)


@step
def _fraction_steps(
    pool: Pool, denominators: Array, first: Index, second: Index
) -> tuple[tuple[int, int, int], ...]:
    """The five steps on two entries, as (numerator, denominator, way). A denominator may be 0."""
    one, other = (
        pool.values[first] * denominators[second],
        pool.values[second] * denominators[first],
    )
    common = denominators[first] * denominators[second]
    forward, backward = ways.pair(first, second), ways.pair(second, first)
    larger_first = forward if one > other else backward
    return (
        (one + other, common, larger_first + ADD),
        (abs(one - other), common, larger_first + SUBTRACT),
        (pool.values[first] * pool.values[second], common, larger_first + MULTIPLY),
        (one, other, forward + DIVIDE),
        (other, one, backward + DIVIDE),
    )


@routine
def join_fractions(
    pool: Pool, denominators: Array, seen: Array, firsts: range, seconds: range, end: Index
) -> Index:
    """Write the new results of two sets from `end` on. `seen` remembers one entry a slot."""
    for first in firsts:
        for second in seconds:
            for numerator, denominator, way in _fraction_steps(pool, denominators, first, second):
                if not denominator:
                    continue
                numerator, denominator = lowest_terms(numerator, denominator)
                slot = hash_slot(numerator + (denominator << 24), len(seen))
                known = seen[slot]
                if known and (pool.values[known], denominators[known]) == (numerator, denominator):
                    continue
                pool.values[end], denominators[end] = numerator, denominator
                pool.ways[end], seen[slot] = way, end
                end += unsigned(1)
    return end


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
