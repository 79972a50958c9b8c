"""Expressions for `solve`: their canonical order, and their order of least peak.

A sum's terms, or a product's factors, can be taken in any order and grouping and still be the same
solution. `solve` builds each as a *form*, in one canonical order (see `kernels.forms`). That order
subtracts and divides last, and so goes through the greatest values. Each is shown in the order that
stays lowest. That depends only on the values of the terms, which many forms share.
"""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias, TypeVar

from pipeline.puzzles.numbers.rules import PRECEDENCE, Rules, Step, Value

_OPERATORS = ("+-", "*/")
"""By precedence: the operator of a plain term, and of an inverse one."""
_TILE_PRECEDENCE = 2
_INFINITY = 2**63

_Term = TypeVar("_Term")
_Signed: TypeAlias = tuple[tuple[bool, _Term], ...]
"""Terms, each with whether it is inverse: subtracted, or a divisor. The plain ones come first."""
_Values: TypeAlias = _Signed[Value]


class Form(NamedTuple):
    """A tile, a sum or a product, in canonical order."""

    value: Value
    text: str
    size: int = 1
    precedence: int = _TILE_PRECEDENCE
    terms: tuple["Form", ...] = ()
    values: _Values = ()
    """Those of its terms."""

    def may_end_with(self, operator: str, term: "Form") -> bool:
        """Whether that would keep the canonical order."""
        precedence, inverse = PRECEDENCE[operator], operator in "-/"
        if term.precedence == precedence:
            return False
        if self.precedence != precedence:
            return inverse or term[:2] <= self[:2]
        return term[:2] <= self.terms[-1][:2] if inverse == self.values[-1][0] else inverse

    def ending_with(self, operator: str, term: "Form", value: Value) -> "Form":
        precedence, text = PRECEDENCE[operator], _text(self, operator, term)
        terms, values = self.terms, self.values
        if self.precedence != precedence:
            terms, values = (self,), ((False, self.value),)
        values += ((operator in "-/", term.value),)
        return Form(value, text, self.size + term.size, precedence, (*terms, term), values)


class Expression(NamedTuple):
    """A form as it is shown."""

    value: Value
    text: str = ""
    precedence: int = _TILE_PRECEDENCE
    steps: tuple[Step, ...] = ()


def is_padded(precedence: int, terms: _Values) -> bool:
    """Whether some of a form's own terms cancel, and could go. The 1 in `1 / 5` could not."""
    join = math.prod if precedence else sum
    plain = sum(not inverse for inverse, _ in terms)
    return any(
        join(value for inverse, value in some if inverse)
        == join(value for inverse, value in some if not inverse)
        for count in range(1, len(terms))
        for some in itertools.combinations(terms, count)
        if sum(not inverse for inverse, _ in some) < plain
    )


class PeakOrderer:
    """Regroups forms, and remembers what it finds of the sums and products that it meets."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._own_peak = functools.cache(self._find_own_peak)
        self._own_results = functools.cache(self._find_own_results)
        self._least_peaks: dict[str, Value] = {}

    def least_peak(self, form: Form) -> Value:
        """It is not rounded, and a tile's is 0."""
        if not form.terms:
            return 0
        if (peak := self._least_peaks.get(form.text)) is None:
            own = self._own_peak(form.precedence, form.values)
            peak = self._least_peaks[form.text] = max(own, *map(self.least_peak, form.terms))
        return peak

    def ordered(self, form: Form, peak: Value) -> Expression:
        """The form with no step above this peak. It keeps its canonical order where it can."""
        if not form.terms:
            return Expression(form.value, form.text)
        signed = zip(form.values, form.terms, strict=True)
        terms = tuple((inverse, self.ordered(term, peak)) for (inverse, _), term in signed)
        return self._grouped(peak, form.precedence, terms)

    def results(self, form: Form, peak: Value) -> list[Value]:
        """Those of the steps of `ordered`, greatest first. This is many times quicker."""
        results, forms = [], [form]
        for each in forms:
            if each.terms:
                results += self._own_results(peak, each.precedence, each.values)
                forms += each.terms
        return sorted(results, reverse=True)

    def _find_own_results(self, peak: Value, precedence: int, values: _Values) -> list[Value]:
        terms = tuple((inverse, Expression(value)) for inverse, value in values)
        return [result for *_, result in self._grouped(peak, precedence, terms).steps]

    def _grouped(self, peak: Value, precedence: int, terms: _Signed[Expression]) -> Expression:
        if len(terms) == 1:
            return terms[0][1]
        lefts, inverse, rights = next(
            (lefts, inverse, rights)
            for lefts, inverse, rights in _splits(terms)
            if all(self._own_peak(precedence, _values(side)) <= peak for side in (lefts, rights))
        )
        left, right = (self._grouped(peak, precedence, side) for side in (lefts, rights))
        if not inverse and lefts[0] != terms[0]:  # The greatest term stays first.
            left, right = right, left
        operator = _OPERATORS[precedence][inverse]
        value = self._running_results(precedence, _values(terms))[-1]
        steps = (*left.steps, *right.steps, (left.value, operator, right.value, value))
        return Expression(value, _text(left, operator, right), precedence, steps)

    def _find_own_peak(self, precedence: int, terms: _Values) -> Value:
        """The least peak of the steps that join these terms. `_INFINITY` if none is legal."""
        results = self._running_results(precedence, terms)
        if not results:
            return _INFINITY
        if len(terms) == 1:
            return 0
        if max(results[1:]) == results[-1]:
            return results[-1]
        return min(
            max(results[-1], self._own_peak(precedence, lefts), self._own_peak(precedence, rights))
            for lefts, _, rights in _splits(terms)
        )

    def _running_results(self, precedence: int, terms: _Values) -> list[Value]:
        """The first term, and each result from left to right. If that is illegal, any order is."""
        if terms[0][0]:
            return []
        results = [terms[0][1]]
        for inverse, value in terms[1:]:
            result = self._rules.result(results[-1], _OPERATORS[precedence][inverse], value)
            if result is None:
                return []
            results.append(result)
        return results


def _text(left: Form | Expression, operator: str, right: Form | Expression) -> str:
    first = f"({left.text})" if left.precedence < PRECEDENCE[operator] else left.text
    second = f"({right.text})" if right.precedence <= PRECEDENCE[operator] else right.text
    return f"{first} {operator} {second}"


def _values(terms: _Signed[Expression]) -> _Values:
    return tuple((inverse, term.value) for inverse, term in terms)


def _splits(terms: _Signed[_Term]) -> Iterator[tuple[_Signed[_Term], bool, _Signed[_Term]]]:
    """Each last step: the terms on its left, whether it is inverse, and those on its right.

    The shortest right sides come first, from the last term back, as they need no brackets.
    """
    indexes = range(len(terms))
    for count in indexes[1:]:
        for chosen in itertools.combinations(reversed(indexes), count):
            lefts = tuple(terms[index] for index in indexes if index not in chosen)
            for inverse in (False, True):
                rights = ((terms[index][0] != inverse, terms[index][1]) for index in chosen[::-1])
                yield lefts, inverse, tuple(sorted(rights, key=lambda term: term[0]))
