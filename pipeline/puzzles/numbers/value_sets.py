"""The values that each subset of one round's tiles can make, for `solve`.

NumPy lists them, since it loads far sooner than a kernel. A set is two arrays, of numerators and of
denominators. As in `kernels.rationals`, they can't overflow, in lowest terms or not.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pipeline.options import INT64_MAX
from pipeline.puzzles.numbers.rules import Rules
from pipeline.puzzles.numbers.selections import Tiles
from pipeline.puzzles.numbers.signs import Value

_MAX_TILES_LISTED = 5
"""The values of more tiles are too many to be worth reducing, or looking up."""

_Set: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int64]]


class ValueSets:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._sets: dict[Tiles, _Set] = {}
        self._listed: dict[Tiles, set[tuple[int, int]]] = {}

    def values(self, tiles: Tiles) -> Iterator[Value]:
        """What exactly these tiles make."""
        return (n if d == 1 else Fraction(n, d) for n, d in self._in_lowest_terms(tiles))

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
                wholes, _ = _wholes(numerators[near], denominators[near])
                answers = wholes[wholes >= self._rules.least_number].tolist()
                best = min([best, *((abs(value - target), value) for value in answers)])
                if not best[0]:
                    return target
        return best[1]

    def _in_lowest_terms(self, tiles: Tiles) -> set[tuple[int, int]]:
        if tiles not in self._listed:
            both = np.array(self._with_repeats(tiles))
            if self._rules.fractions:
                both //= np.gcd(*both)
            self._listed[tiles] = set(zip(*both.tolist(), strict=True))
        return self._listed[tiles]

    def _set(self, tiles: Tiles) -> _Set:
        if tiles not in self._sets:
            if len(tiles) > _MAX_TILES_LISTED:
                self._sets[tiles] = self._with_repeats(tiles)
            else:
                self._sets[tiles] = tuple(np.array(list(self._in_lowest_terms(tiles))).T)
        return self._sets[tiles]

    def _with_repeats(self, tiles: Tiles) -> _Set:
        numerators, denominators = map(np.concatenate, zip(*self._results(tiles), strict=True))
        if not self._rules.zero_steps:
            denominators[numerators == 0] = 0
        if self._rules.fractions:
            return numerators[denominators > 0], denominators[denominators > 0]
        return _wholes(numerators, denominators)

    def _results(self, tiles: Tiles) -> Iterator[_Set]:
        """Every last step, legal or not, a cut at a time. Even cuts need only small sets."""
        if len(tiles) == 1:
            yield np.array(tiles), np.array([1])
        for left, right in sorted(cuts(tiles), key=lambda cut: max(map(len, cut))):
            if left <= right:
                (a, b), (c, d) = self._set(left), self._set(right)
                a, b = a[:, np.newaxis], b[:, np.newaxis]
                one, other, common = a * d, b * c, b * d
                yield (
                    np.concatenate([one + other, abs(one - other), a * c, one, other], axis=None),
                    np.concatenate([common, common, common, other, one], axis=None),
                )


def _wholes(numerators: NDArray[np.int64], denominators: NDArray[np.int64]) -> _Set:
    quotients, remainders = np.divmod(numerators, np.maximum(denominators, 1))
    wholes = quotients[(remainders == 0) & (denominators > 0)]
    return wholes, np.ones_like(wholes)


@functools.lru_cache(maxsize=256)
def cuts(tiles: Tiles) -> list[tuple[Tiles, Tiles]]:
    """Every way to share the tiles between a left side and a right."""
    every = (
        (
            tuple(itertools.compress(tiles, sides)),
            tuple(t for t, s in zip(tiles, sides, strict=True) if not s),
        )
        for sides in itertools.product((True, False), repeat=len(tiles))
    )
    return [cut for cut in dict.fromkeys(every) if all(cut)]
