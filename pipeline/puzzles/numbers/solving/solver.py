"""Answers one round with no kernel: sooner than one could be loaded.

It first finds the values that the subsets of the tiles can make, and so the closest. It then works
back from that value, building only the expressions that make it. They are those that the search
`numbers solutions` lists.
"""

import dataclasses
import functools
import heapq
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from pipeline.errors import InputError
from pipeline.options import Numbers
from pipeline.puzzles.numbers.games import GameLimits
from pipeline.puzzles.numbers.rules import Rules, Value, step_text
from pipeline.puzzles.numbers.selections import Tiles, tiles_text, why_not_countdown
from pipeline.puzzles.numbers.solving.expressions import Form, PeakOrderer, is_padded
from pipeline.puzzles.numbers.solving.value_sets import ValueSets, splits

_MAX_TILES_SOLVED = 7

_Operand: TypeAlias = tuple[Tiles, Value]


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


def answer_json(answer: Answer) -> dict[str, Any]:
    return dataclasses.asdict(answer) | {"tiles": tiles_text(answer.tiles)}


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
    selection, goal = GameLimits(_MAX_TILES_SOLVED, rules.min_number).read_round(tiles, target)
    assert isinstance(goal, int)
    note = why_not_countdown(selection, goal)
    if note and strict:
        raise InputError(note)
    subsets = [selection] if use_all else {selection}.union(*splits(selection))
    sets = ValueSets(rules)
    closest, builder = sets.closest(subsets, goal), _FormBuilder(sets, rules)
    forms = [form for subset in subsets for form in builder.forms(subset, closest)]
    return Answer(
        tiles=selection,
        target=goal,
        closest=closest,
        distance=abs(closest - goal),
        solutions=len(forms) if closest == goal else 0,
        best=_best(forms, best, PeakOrderer(rules)),
        note=note,
    )


class _FormBuilder:
    """Works back from a value to the forms that make it."""

    def __init__(self, sets: ValueSets, rules: Rules) -> None:
        self._sets, self._rules = sets, rules
        self._is_padded = functools.cache(is_padded)
        self.forms = functools.cache(self._find_forms)

    def _find_forms(self, tiles: Tiles, value: Value) -> list[Form]:
        """Those that make the value with exactly these tiles."""
        if len(tiles) == 1:
            return [Form(value, str(value))] if tiles[0] == value else []
        forms = [
            rest.ending_with(operator, last, value)
            for left, operator, right in self._last_steps(tiles, value)
            for rest in self.forms(*left)
            for last in self.forms(*right)
            if rest.may_end_with(operator, last)
        ]
        if self._rules.use_all:
            return forms
        return [form for form in forms if not self._is_padded(form.precedence, form.values)]

    def _last_steps(self, tiles: Tiles, value: Value) -> Iterator[tuple[_Operand, str, _Operand]]:
        for few, many in splits(tiles):
            for one in self._sets.values(few):
                for other in self._other_operands(one, many, value):
                    for operator in "+-*/":
                        if self._rules.result(one, operator, other) == value:
                            yield (few, one), operator, (many, other)
                        if few != many and self._rules.result(other, operator, one) == value:
                            yield (many, other), operator, (few, one)

    def _other_operands(self, one: Value, tiles: Tiles, value: Value) -> Iterable[Value]:
        """The values of some tiles that may give this value in a step with `one`."""
        if one == value == 0:  # Anything times 0: the other side can't be worked out.
            return self._sets.values(tiles)
        result, may_make = self._rules.result, self._sets.may_make
        others = [result(value, operator, one) for operator in "+-*/"]
        others += result(one, "-", value), result(one, "/", value)
        return {other for other in others if other is not None and may_make(tiles, other)}


def _best(forms: list[Form], count: int, orderer: PeakOrderer) -> tuple[Solution, ...]:
    """By tiles, then by peak, then by the next greatest results, and then by text."""

    def rank(form: Form) -> tuple[int, list[Value]]:
        return form.size, orderer.results(form, orderer.least_peak(form))

    # Each key costs more than the one before, and so is tried only on those that are left.
    forms = _smallest_with_ties(count, forms, lambda form: form.size)
    forms = _smallest_with_ties(count, forms, lambda form: (form.size, orderer.least_peak(form)))
    shown = [
        (rank(form), orderer.ordered(form, orderer.least_peak(form)), form.size)
        for form in _smallest_with_ties(count, forms, rank)
    ]
    return tuple(
        Solution(expression.text, size, tuple(map(step_text, expression.steps)))
        for _, expression, size in heapq.nsmallest(count, shown)
    )


def _smallest_with_ties(count: int, forms: list[Form], key: Callable[[Form], Any]) -> list[Form]:
    """The first `count` by a key, and any that tie with them."""
    keys = list(map(key, forms))
    first = heapq.nsmallest(count, keys)
    return [form for form, own in zip(forms, keys, strict=True) if first and own <= first[-1]]
