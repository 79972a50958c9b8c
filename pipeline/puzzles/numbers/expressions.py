"""Expressions as trees, for `solve`: their canonical order, and their order of least peak.

A sum's terms, or a product's factors, can be taken in any order and grouping and still be the same
solution. `solve` builds each in one canonical order (see `kernels.forms`), which subtracts and
divides last, and so goes through the greatest values. It shows each in the order that stays lowest.
"""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias, TypeVar

from pipeline.puzzles.numbers.rules import Rules
from pipeline.puzzles.numbers.signs import BINDING, Step, Value

_SIGNS = ("+-", "*/")
"""By binding: the sign of a plain term, and of an inverse one."""

_ABOVE_ALL = 2**63

_Term = TypeVar("_Term")
_Signed: TypeAlias = tuple[tuple[bool, _Term], ...]
"""Terms, each with whether it is inverse: subtracted, or a divisor. The plain ones come first."""
_Terms: TypeAlias = _Signed["Expression"]
_Values: TypeAlias = _Signed[Value]


class Expression(NamedTuple):
    """A tile, or a sign between two expressions."""

    value: Value
    text: str
    size: int = 1
    sign: str = ""
    left: "Expression | None" = None
    right: "Expression | None" = None

    @property
    def binding(self) -> int:
        return BINDING.get(self.sign, 2)

    def joined(self, sign: str, right: "Expression", value: Value) -> "Expression":
        first = f"({self.text})" if self.binding < BINDING[sign] else self.text
        second = f"({right.text})" if right.binding <= BINDING[sign] else right.text
        return Expression(
            value, f"{first} {sign} {second}", self.size + right.size, sign, self, right
        )

    def steps(self) -> list[Step]:
        if self.left is None or self.right is None:
            return []
        own = Step(self.left.value, self.sign, self.right.value, self.value)
        return [*self.left.steps(), *self.right.steps(), own]

    def stays_within(self, peak: Value) -> bool:
        if self.left is None or self.right is None:
            return True
        return self.value <= peak and self.left.stays_within(peak) and self.right.stays_within(peak)

    def terms(self, binding: int) -> _Terms:
        """Of an expression in canonical order: its terms as a sum, or its factors as a product."""
        if self.binding != binding or self.left is None or self.right is None:
            return ((False, self),)
        return (*self.left.terms(binding), (self.sign in "-/", self.right))

    def may_end_with(self, sign: str, term: "Expression") -> bool:
        """Whether that would keep the canonical order."""
        if term.binding == BINDING[sign]:
            return False
        if self.sign == sign and self.right is not None:
            return term[:2] <= self.right[:2]
        return sign in "-/" or (self.binding != BINDING[sign] and term[:2] <= self[:2])

    def is_padded(self) -> bool:
        """Whether some of its own terms cancel, but not all."""
        terms, join = _values(self.terms(self.binding)), math.prod if self.binding else sum
        return any(
            join(value for inverse, value in some if inverse)
            == join(value for inverse, value in some if not inverse)
            for count in range(1, len(terms))
            for some in itertools.combinations(terms, count)
        )


class PeakOrderer:
    """Regroups expressions, and remembers the least peaks of the sums and products it has met."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._own_peak = functools.cache(self._find_own_peak)
        self._least_peaks: dict[str, Value] = {}

    def ordered(self, expression: Expression) -> Expression:
        """The same solution with its least peak. It keeps its canonical order where it can."""
        return self._kept_under(self.least_peak(expression), expression)

    def least_peak(self, expression: Expression) -> Value:
        """Of an expression in canonical order. It is not rounded, and a tile's is 0."""
        if expression.size == 1:
            return 0
        if expression.text not in self._least_peaks:
            terms = expression.terms(expression.binding)
            own = self._own_peak(expression.binding, _values(terms))
            peaks = (self.least_peak(term) for _, term in terms)
            self._least_peaks[expression.text] = max(own, *peaks)
        return self._least_peaks[expression.text]

    def _kept_under(self, peak: Value, expression: Expression) -> Expression:
        if expression.stays_within(peak):
            return expression
        terms = expression.terms(expression.binding)
        ordered = tuple((inverse, self._kept_under(peak, term)) for inverse, term in terms)
        return self._grouped(peak, expression.binding, ordered)

    def _grouped(self, peak: Value, binding: int, terms: _Terms) -> Expression:
        if len(terms) == 1:
            return terms[0][1]
        lefts, inverse, rights = next(
            (lefts, inverse, rights)
            for lefts, inverse, rights in _splits(terms)
            if all(self._own_peak(binding, _values(side)) <= peak for side in (lefts, rights))
        )
        left, right = (self._grouped(peak, binding, side) for side in (lefts, rights))
        if not inverse and lefts[0] != terms[0]:  # The greatest term stays first.
            left, right = right, left
        value = self._results(binding, _values(terms))[-1]
        return left.joined(_SIGNS[binding][inverse], right, value)

    def _find_own_peak(self, binding: int, terms: _Values) -> Value:
        """The least peak of the steps that join these terms. If none is legal, it is above all."""
        results = self._results(binding, terms)
        if not results:
            return _ABOVE_ALL
        if len(terms) == 1:
            return 0
        if max(results[1:]) == results[-1]:
            return results[-1]
        return min(
            max(results[-1], self._own_peak(binding, lefts), self._own_peak(binding, rights))
            for lefts, _, rights in _splits(terms)
        )

    def _results(self, binding: int, terms: _Values) -> list[Value]:
        """The first term, and each result from left to right. If that is illegal, any order is."""
        if terms[0][0]:
            return []
        results = [terms[0][1]]
        for inverse, value in terms[1:]:
            result = self._rules.result(results[-1], _SIGNS[binding][inverse], value)
            if result is None:
                return []
            results.append(result)
        return results


def _values(terms: _Terms) -> _Values:
    return tuple((inverse, term.value) for inverse, term in terms)


def _splits(terms: _Signed[_Term]) -> Iterator[tuple[_Signed[_Term], bool, _Signed[_Term]]]:
    """Each last step: the terms on its left, whether it is inverse, and those on its right.

    The shortest right sides come first, from the last term back, as they need no brackets.
    """
    places = range(len(terms))
    for count in places[1:]:
        for chosen in itertools.combinations(reversed(places), count):
            lefts = tuple(terms[place] for place in places if place not in chosen)
            for inverse in (False, True):
                rights = ((terms[place][0] != inverse, terms[place][1]) for place in chosen[::-1])
                yield lefts, inverse, tuple(sorted(rights, key=lambda term: term[0]))
