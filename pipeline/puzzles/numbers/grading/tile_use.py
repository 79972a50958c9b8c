"""Accounts for an answer's numbers: each is a tile, an earlier result, or tiles joined."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, TypeAlias

from pipeline.puzzles.answers import AnswerLimitError
from pipeline.puzzles.numbers.grading.evaluation import beyond_peak
from pipeline.puzzles.numbers.grading.parsing import Equation
from pipeline.puzzles.numbers.rules import Rules, Value
from pipeline.puzzles.numbers.selections import tiles_text
from pipeline.wording import counted, listed

_MAX_STATES = 20_000
"""Joining is as hard as bin packing. No 14 tiles have this many subsets to try."""

TileFault: TypeAlias = tuple[Literal["wrong_tiles", "unused_tiles", "illegal_step"], str]


def tile_fault(equations: list[Equation], tiles: Sequence[int], rules: Rules) -> TileFault | None:
    """A number is an earlier result if it can be, else a tile if it can be.

    That loses nothing: whatever needed the one later can take the other in its place.
    """
    unused: list[Value] = list(tiles)
    results: list[Value] = []
    joined: list[Value] = []
    for postfix, claim, _ in equations:
        for token in postfix:
            if isinstance(token, str):
                continue
            if token in results:
                results.remove(token)
            elif token in unused:
                unused.remove(token)
            elif "concat" in rules.extras:
                joined.append(token)
            else:
                return "wrong_tiles", _why_unavailable(token, equations, tiles)
        results.append(claim or 0)
    results.pop()  # The result of the whole.
    left = _left_after_joining(joined, unused) if joined else unused
    if left is None:
        spare = " ".join(map(str, sorted(unused))) or "none"
        return "wrong_tiles", f"{listed(joined)} can't be joined from the tiles left: {spare}"
    if rules.use_all and (left or results):
        numbers = " ".join(map(str, sorted([*left, *results])))
        return "unused_tiles", f"every tile must be used, and it leaves {numbers}"
    if joined and rules.peak and max(joined) > rules.peak:
        return "illegal_step", f"the joined number {max(joined)} {beyond_peak(rules.peak)}"
    return None


def _left_after_joining(numbers: list[Value], tiles: list[Value]) -> list[Value] | None:
    """The tiles that are left once these numbers are spelled with them, if they can be.

    A depth-first search, in which the tiles that are left tell how far the spelling has come.
    """
    text, pieces = " ".join(map(str, numbers)), tuple(map(str, sorted(tiles)))
    if Counter(text.replace(" ", "")) - Counter("".join(pieces)):
        return None
    stack, seen = [(text, pieces)], set()
    while stack:
        text, pieces = stack.pop()
        if not text:
            return list(map(int, pieces))
        for piece in dict.fromkeys(filter(text.startswith, pieces)):
            index = pieces.index(piece)
            if (rest := pieces[:index] + pieces[index + 1 :]) not in seen:
                seen.add(rest)
                stack.append((text[len(piece) :].lstrip(), rest))
        if len(seen) > _MAX_STATES:
            raise AnswerLimitError("the answer's numbers can be split into tiles in too many ways")
    return None


def _why_unavailable(number: Value, equations: list[Equation], tiles: Sequence[int]) -> str:
    dealt = tiles.count(number)
    used = sum(equation.postfix.count(number) for equation in equations)
    if any(equation.claim == number for equation in equations[:-1]):
        return f"{number} is used when no tile or earlier result of that value is left"
    if dealt:
        return f"{number} is used {used} times, but was dealt {counted(dealt, 'time')}"
    return f"{number} is not one of the tiles {tiles_text(tiles)}"
