"""Answers one round with no kernel: sooner than one could be loaded.

It first finds the values that the subsets of the tiles can make, and so the closest. It then works
back from that value, building only the expressions that make it. They are those that the search
`numbers solutions` lists.
"""

import dataclasses
import functools
import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pipeline.errors import InputError
from pipeline.options import Numbers
from pipeline.puzzles.numbers.expressions import Expression, PeakOrderer
from pipeline.puzzles.numbers.rounds import read_round, why_not_countdown
from pipeline.puzzles.numbers.rules import Rules
from pipeline.puzzles.numbers.selections import Tiles
from pipeline.puzzles.numbers.signs import Value
from pipeline.puzzles.numbers.value_sets import ValueSets, cuts

_MAX_TILES_SOLVED = 7
_INVERSE = {"+": "-", "-": "+", "*": "/", "/": "*"}


@dataclasses.dataclass(frozen=True)
class Solution:
    """One expression in its order of least peak, with its working."""

    expression: str
    tiles_used: int
    steps: tuple[str, ...]
    """Such as `100 + 6 = 106`, in the order in which the expression is read."""


@dataclasses.dataclass(frozen=True)
class Answer:
    """What `solve` found."""

    tiles: tuple[int, ...]
    target: int
    closest: int
    """The reachable value nearest the target, the lower on a tie."""
    distance: int
    solutions: int
    """How many distinct expressions make the target."""
    best: tuple[Solution, ...]
    """The best that make `closest`: fewest tiles first, then the least peak."""
    note: str | None
    """Why this could not be a round of Countdown, if it could not."""


def solve(
    tiles: Numbers,
    target: int | str,
    *,
    use_all: bool = False,
    fractions: bool = False,
    zero: bool = False,
    strict: bool = False,
    best: int = 10,
) -> Answer:
    """Solve one round. With `strict`, refuse one that Countdown could not have."""
    rules = Rules(use_all=use_all, fractions=fractions, zero=zero)
    selection, goal = read_round(tiles, target, _MAX_TILES_SOLVED, rules)
    note = why_not_countdown(selection, goal)
    if note and strict:
        raise InputError(note)
    solver = _Solver(selection, rules)
    closest = solver.closest(goal)
    expressions = solver.expressions_of(closest)
    return Answer(
        tiles=selection,
        target=goal,
        closest=closest,
        distance=abs(closest - goal),
        solutions=len(expressions) if closest == goal else 0,
        best=tuple(
            Solution(each.text, each.size, tuple(map(str, each.steps())))
            for each in solver.best_of(expressions, best)
        ),
        note=note,
    )


class _Solver:
    def __init__(self, tiles: Tiles, rules: Rules) -> None:
        self._rules = rules
        self._subsets = [tiles] if rules.use_all else [*(part for part, _ in cuts(tiles)), tiles]
        self._sets, self._orderer = ValueSets(rules), PeakOrderer(rules)
        self._values = functools.cache(lambda tiles: list(self._sets.values(tiles)))
        self._expressions = functools.cache(self._find_expressions)

    def closest(self, target: int) -> int:
        return self._sets.closest(self._subsets, target)

    def expressions_of(self, value: int) -> list[Expression]:
        return [each for tiles in self._subsets for each in self._expressions(tiles, value)]

    def best_of(self, expressions: list[Expression], count: int) -> list[Expression]:
        # Regrouping costs more than either test, so only those that pass both are regrouped.
        short = _least(count, expressions, lambda each: each.size)
        low = _least(count, short, lambda each: (each.size, self._orderer.least_peak(each)))
        return heapq.nsmallest(count, map(self._orderer.ordered, low), key=_rank)

    def _find_expressions(self, tiles: Tiles, value: Value) -> list[Expression]:
        if len(tiles) == 1:
            return [Expression(value, str(value))] if tiles[0] == value else []
        expressions = (
            rest.joined(sign, last, value)
            for (left, right), sign in itertools.product(cuts(tiles), "+-*/")
            for one, other in self._operands(left, sign, right, value)
            for rest in self._expressions(left, one)
            for last in self._expressions(right, other)
            if rest.may_end_with(sign, last)
        )
        return [each for each in expressions if self._rules.use_all or not each.is_padded()]

    def _operands(
        self, left: Tiles, sign: str, right: Tiles, value: Value
    ) -> Iterator[tuple[Value, Value]]:
        """The values of two subsets between which this sign gives this value."""
        result = self._rules.result
        pairs: Iterable[tuple[Value | None, Value | None]]
        if value == 0 and sign in "*/":  # Anything times 0: the other side can't be worked out.
            pairs = {
                *((0, n) for n in self._beside_zero(right, left)),
                *((n, 0) for n in self._beside_zero(left, right)),
            }
        elif len(right) <= len(left):
            pairs = ((result(value, _INVERSE[sign], n), n) for n in self._values(right))
        elif sign in "-/":
            pairs = ((n, result(n, sign, value)) for n in self._values(left))
        else:
            pairs = ((n, result(value, _INVERSE[sign], n)) for n in self._values(left))
        for one, other in pairs:
            if one is None or other is None:
                continue
            may_be_made = self._sets.may_make(left, one) and self._sets.may_make(right, other)
            if may_be_made and result(one, sign, other) == value:
                yield one, other

    def _beside_zero(self, tiles: Tiles, others: Tiles) -> list[Value]:
        """The values of some tiles, if the others make 0."""
        return self._values(tiles) if self._expressions(others, 0) else []


def _rank(expression: Expression) -> tuple[int, list[Value], str]:
    """By tiles, then by peak, and then by the next greatest results."""
    results = sorted((step.result for step in expression.steps()), reverse=True)
    return expression.size, results, expression.text


def _least(
    count: int, expressions: list[Expression], key: Callable[[Expression], Any]
) -> list[Expression]:
    """The first `count` by a key, and any that tie with them."""
    keys = heapq.nsmallest(count, map(key, expressions))
    return [each for each in expressions if keys and key(each) <= keys[-1]]
