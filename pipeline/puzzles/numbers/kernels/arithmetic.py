"""The arithmetic that the kernels share: steps, hashing, and finding a value among targets.

Unsigned indexes spare every look-up in a hot loop the test for a negative one. Numba makes a signed
or a floating-point number of an unsigned one mixed with a signed one, so each crossing is written
out. To a type checker they are all just integers.
"""

from collections.abc import Callable
from typing import TypeAlias, cast

import numpy as np

from pipeline.kernels import Array, step
from pipeline.kernels.machine import choose, lowest_bit

Index: TypeAlias = int
unsigned = cast(Callable[[int], Index], np.uint64)
signed = cast(Callable[[Index], int], np.int64)

ADD, SUBTRACT, MULTIPLY, DIVIDE = range(4)
INT64_MAX = 2**63 - 1

_GOLDEN_RATIO = unsigned(0x9E3779B97F4A7C15)


@step
def exact_quotient(larger: int, smaller: int) -> int:
    """`larger / smaller` if that is whole, and else 0."""
    # Floats divide several times faster, and below 2^53 a whole quotient comes out exact.
    if larger < 2**53:
        quotient = int(float(larger) / float(smaller))
    else:
        quotient = signed(unsigned(larger) // unsigned(smaller))
    return choose(quotient * smaller == larger, quotient, 0)


@step
def result_of(left: int, operator: int, right: int) -> int:
    """Less than 1 if the step is illegal."""
    if operator == ADD:
        return left + right
    if operator == SUBTRACT:
        return left - right
    return left * right if operator == MULTIPLY else exact_quotient(left, right)


@step
def hash_slot(key: int, slots: int) -> Index:
    """A key's slot in a hash table whose size is a power of 2, and more than 1."""
    return unsigned(key) * _GOLDEN_RATIO >> unsigned(64 - lowest_bit(slots))


@step
def count_below(targets: Array, value: int) -> int:
    """How many of the ascending, different targets are less than a value."""
    if _is_one_range(targets):
        return _clamped(value - targets[0], 0, len(targets))
    low, high = 0, len(targets)
    while low < high:
        middle = (low + high) >> 1
        if targets[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@step
def nearest_target(targets: Array, value: int) -> int:
    """The lower one on a tie."""
    if _is_one_range(targets):
        return _clamped(value, targets[0], targets[-1])
    index = min(count_below(targets, value), len(targets) - 1)
    below, above = targets[max(index - 1, 0)], targets[index]
    return below if value - below <= above - value else above


@step
def _is_one_range(targets: Array) -> bool:
    return targets[-1] - targets[0] < len(targets)


@step
def _clamped(value: int, low: int, high: int) -> int:
    value = choose(value > low, value, low)
    return choose(value < high, value, high)
