"""The values that each subset of one round's tiles can make, for `solve`.

NumPy lists them, since it loads far sooner than a kernel. A set is two arrays, of numerators and of
denominators. As in `kernels.rationals`, they can't overflow, in lowest terms or not.
"""

import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pipeline.options import INT64_MAX
from pipeline.puzzles.numbers.rules import Rules, Value
from pipeline.puzzles.numbers.selections import Tiles

_MAX_TILES_LISTED = 5
"""The values of more tiles are too many to be worth reducing, or looking up."""

_Set: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int64]]


class ValueSets:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.values = functools.cache(self._find_values)
        self._in_lowest_terms = functools.cache(self._find_lowest_terms)
        self._set = functools.cache(self._find_set)

    def may_make(self, tiles: Tiles, value: Value) -> bool:
        """False only if exactly these tiles can't make the value."""
        if len(tiles) <= _MAX_TILES_LISTED:
            return (value.numerator, value.denominator) in self._in_lowest_terms(tiles)
        if value.numerator + value.denominator > INT64_MAX:
            return False
        numerators, denominators = self._set(tiles)
        # Products that overflow can only make unequal values look equal.
        return bool((numerators * value.denominator == denominators * value.numerator).any())

    def closest(self, subsets: Iterable[Tiles], target: int) -> int:
        """The nearest answer that one of these subsets makes, the lower on a tie."""
        best = (INT64_MAX, 0)  # A distance, and the value.
        for tiles in sorted(subsets, key=len):
            for numerators, denominators in self._results(tiles):
                # Floats rule out most results, and more cheaply than exact division.
                low, high = (target - best[0]) * (1 - 1e-9), (target + best[0]) * (1 + 1e-9)
                near = (numerators >= denominators * low) & (numerators <= denominators * high)
                integers, _ = _integers(numerators[near], denominators[near])
                answers = integers[integers >= self._rules.min_number].tolist()
                best = min([best, *((abs(value - target), value) for value in answers)])
                if not best[0]:
                    return target
        return best[1]

    def _find_values(self, tiles: Tiles) -> list[Value]:
        """What exactly these tiles make."""
        return [n if d == 1 else Fraction(n, d) for n, d in self._in_lowest_terms(tiles)]

    def _find_lowest_terms(self, tiles: Tiles) -> set[tuple[int, int]]:
        both = np.array(self._with_repeats(tiles))
        if self._rules.fractions:
            both //= np.gcd(*both)
        return set(zip(*both.tolist(), strict=True))

    def _find_set(self, tiles: Tiles) -> _Set:
        if len(tiles) > _MAX_TILES_LISTED:
            return self._with_repeats(tiles)
        return tuple(np.array(list(self._in_lowest_terms(tiles))).T)

    def _with_repeats(self, tiles: Tiles) -> _Set:
        numerators, denominators = map(np.concatenate, zip(*self._results(tiles), strict=True))
        if not self._rules.zero_steps:
            denominators[numerators == 0] = 0
        if self._rules.fractions:
            return numerators[denominators > 0], denominators[denominators > 0]
        return _integers(numerators, denominators)

    def _results(self, tiles: Tiles) -> Iterator[_Set]:
        """Every last step, legal or not, one split at a time."""
        if len(tiles) == 1:
            yield np.array(tiles), np.array([1])
        for few, many in splits(tiles):
            (a, b), (c, d) = self._set(few), self._set(many)
            a, b = a[:, np.newaxis], b[:, np.newaxis]
            one, other, common = a * d, b * c, b * d
            yield (
                np.concatenate([one + other, abs(one - other), a * c, one, other], axis=None),
                np.concatenate([common, common, common, other, one], axis=None),
            )


def _integers(numerators: NDArray[np.int64], denominators: NDArray[np.int64]) -> _Set:
    quotients, remainders = np.divmod(numerators, np.maximum(denominators, 1))
    integers = quotients[(remainders == 0) & (denominators > 0)]
    return integers, np.ones_like(integers)


@functools.lru_cache(maxsize=256)
def splits(tiles: Tiles) -> list[tuple[Tiles, Tiles]]:
    """Every way to split the tiles in two, with the shorter part first.

    Even splits come first, as they need only small sets.
    """
    found = []
    for size in range(len(tiles) // 2, 0, -1):
        for few in dict.fromkeys(itertools.combinations(tiles, size)):
            many = tuple((Counter(tiles) - Counter(few)).elements())
            if size < len(many) or few <= many:
                found.append((few, many))
    return found
