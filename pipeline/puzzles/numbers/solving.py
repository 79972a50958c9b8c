"""Answers one round, in plain Python: sooner than a kernel could be loaded.

It first finds the values that each small subset of the tiles can make, and then works back from
the value that is wanted, building only the expressions that make it. They are those that the
search `numbers solutions` lists: one canonical order of terms for each (see `kernels.forms`).
"""

import dataclasses
import functools
import heapq
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pipeline.errors import InputError
from pipeline.options import Numbers
from pipeline.puzzles.numbers.rounds import read_round, why_not_countdown
from pipeline.puzzles.numbers.selections import Tiles
from pipeline.puzzles.numbers.signs import BINDING, Step, Value, result_of

_MOST_TILES = 7
_MOST_TILES_LISTED = 4
_NEARBY = 3
_INVERSE = {"+": "-", "-": "+", "*": "/", "/": "*"}


@dataclasses.dataclass(frozen=True)
class Solution:
    """One expression, with its working."""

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
    """The best that make `closest`: fewest tiles first, then the smallest intermediate values."""
    note: str | None
    """Why this could not be a round of Countdown, if it could not."""


def solve(
    tiles: Numbers,
    target: int | str,
    *,
    use_all: bool = False,
    fractions: bool = False,
    strict: bool = False,
    best: int = 10,
) -> Answer:
    """Solve one round. With `strict`, refuse one that Countdown could not have."""
    selection, goal = read_round(tiles, target, _MOST_TILES)
    note = why_not_countdown(selection, goal)
    if note and strict:
        raise InputError(note)
    solver = _Solver(selection, use_all=use_all, fractions=fractions)
    closest = solver.closest(goal)
    forms = solver.forms_of(closest)
    return Answer(
        tiles=selection,
        target=goal,
        closest=closest,
        distance=abs(closest - goal),
        solutions=len(forms) if closest == goal else 0,
        best=tuple(
            Solution(form.text, form.size, tuple(map(str, form.steps())))
            for form in heapq.nsmallest(best, forms, key=_Form.rank)
        ),
        note=note,
    )


class _Form(NamedTuple):
    """A tile, or a shorter form with a sign and one last term."""

    value: Value
    text: str
    size: int = 1
    sign: str = ""
    rest: "_Form | None" = None
    last: "_Form | None" = None

    @property
    def binding(self) -> int:
        return BINDING.get(self.sign, 2)

    def steps(self) -> list[Step]:
        if self.rest is None or self.last is None:
            return []
        own = Step(self.rest.value, self.sign, self.last.value, self.value)
        return [*self.rest.steps(), *self.last.steps(), own]

    def rank(self) -> tuple[int, list[Value], str]:
        intermediates = sorted((step.result for step in self.steps()[:-1]), reverse=True)
        return self.size, intermediates, self.text

    def terms(self, binding: int) -> list[tuple[bool, Value]]:
        """Its terms as a sum, or its factors as a product, with whether each is inverse."""
        if self.binding != binding or self.rest is None or self.last is None:
            return [(False, self.value)]
        return [*self.rest.terms(binding), (self.sign in "-/", self.last.value)]

    def may_end_with(self, sign: str, term: "_Form") -> bool:
        if term.binding == BINDING[sign]:
            return False
        if self.sign == sign and self.last is not None:
            return term[:2] <= self.last[:2]
        return sign in "-/" or (self.binding != BINDING[sign] and term[:2] <= self[:2])

    def ending_with(self, sign: str, term: "_Form", value: Value) -> "_Form":
        texts = (f"({f.text})" if f.binding < BINDING[sign] else f.text for f in (self, term))
        return _Form(value, f" {sign} ".join(texts), self.size + term.size, sign, self, term)

    def is_padded(self) -> bool:
        """Whether some of its own terms cancel, but not all."""
        terms, join = self.terms(self.binding), math.prod if self.binding else sum
        return any(
            join(value for inverse, value in some if inverse)
            == join(value for inverse, value in some if not inverse)
            for count in range(1, len(terms))
            for some in itertools.combinations(terms, count)
        )


class _Solver:
    def __init__(self, tiles: Tiles, *, use_all: bool, fractions: bool) -> None:
        self._tiles, self._use_all = tiles, use_all
        self._result = functools.partial(result_of, fractions=fractions)
        self._values = functools.cache(self._find_values)
        self._forms = functools.cache(self._find_forms)

    def forms_of(self, value: int) -> list[_Form]:
        return [form for tiles in self._allowed_subsets() for form in self._forms(tiles, value)]

    def closest(self, target: int) -> int:
        for distance in range(_NEARBY + 1):
            for value in (target - distance, target + distance):
                if value > 0 and self.forms_of(value):
                    return value
        values = (value for tiles in self._allowed_subsets() for value in self._results(tiles))
        whole = {int(value) for value in values if value.denominator == 1} - {0}
        return min(whole, key=lambda value: (abs(value - target), value))

    def _allowed_subsets(self) -> list[Tiles]:
        smaller = [] if self._use_all else [part for part, _ in _cuts(self._tiles)]
        return [*smaller, self._tiles]

    def _find_values(self, tiles: Tiles) -> set[Value]:
        return set(self._results(tiles))

    def _results(self, tiles: Tiles) -> Iterator[Value]:
        if len(tiles) == 1:
            yield tiles[0]
        for left, right in _cuts(tiles):
            signs = "+*-/" if left <= right else "-/"
            for one, sign, other in itertools.product(
                self._values(left), signs, self._values(right)
            ):
                if (result := self._result(one, sign, other)) is not None:
                    yield result

    def _find_forms(self, tiles: Tiles, value: Value) -> list[_Form]:
        if len(tiles) == 1:
            return [_Form(value, str(value))] if tiles[0] == value else []
        forms = (
            rest.ending_with(sign, last, value)
            for (left, right), sign in itertools.product(_cuts(tiles), "+-*/")
            for one, other in self._operands(left, sign, right, value)
            for rest, last in itertools.product(self._forms(left, one), self._forms(right, other))
            if rest.may_end_with(sign, last)
        )
        return [form for form in forms if self._use_all or not form.is_padded()]

    def _operands(
        self, left: Tiles, sign: str, right: Tiles, value: Value
    ) -> Iterator[tuple[Value, Value]]:
        """The values of two subsets between which this sign gives this value."""
        pairs: Iterable[tuple[Value | None, Value | None]]
        if value == 0 and sign in "*/":  # Anything times 0: the other side can't be worked out.
            pairs = {*((0, n) for n in self._values(right)), *((n, 0) for n in self._values(left))}
        elif len(right) <= len(left):
            pairs = ((self._result(value, _INVERSE[sign], n), n) for n in self._values(right))
        elif sign in "-/":
            pairs = ((n, self._result(n, sign, value)) for n in self._values(left))
        else:
            pairs = ((n, self._result(value, _INVERSE[sign], n)) for n in self._values(left))
        for one, other in pairs:
            if one is None or other is None:
                continue
            may_be_made = self._may_make(left, one) and self._may_make(right, other)
            if may_be_made and self._result(one, sign, other) == value:
                yield one, other

    def _may_make(self, tiles: Tiles, value: Value) -> bool:
        """The values of many tiles are quicker to work back from than to list."""
        return len(tiles) > _MOST_TILES_LISTED or value in self._values(tiles)


@functools.lru_cache(maxsize=256)
def _cuts(tiles: Tiles) -> list[tuple[Tiles, Tiles]]:
    """Every way to share the tiles between a left side and a right."""
    cuts = (
        (
            tuple(itertools.compress(tiles, sides)),
            tuple(t for t, s in zip(tiles, sides, strict=True) if not s),
        )
        for sides in itertools.product((True, False), repeat=len(tiles))
    )
    return [cut for cut in dict.fromkeys(cuts) if all(cut)]
