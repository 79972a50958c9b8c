"""Judges an answer to one round, in exact arithmetic."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence

from pipeline.options import Numbers
from pipeline.puzzles.numbers.parsing import UnreadableError, parse
from pipeline.puzzles.numbers.rounds import MOST_TILES, read_round
from pipeline.puzzles.numbers.selections import Tiles, tiles_text
from pipeline.puzzles.numbers.signs import Step, Value, result_of, sum_text
from pipeline.wording import counted


@dataclasses.dataclass(frozen=True)
class Verdict:
    """What `check` found."""

    right: bool
    reason: str | None = None
    """Which tile or step is wrong."""
    value: int | None = None
    """What the answer makes, if it is legal."""
    steps: tuple[str, ...] = ()
    """Its working, as far as that is legal."""


class _IllegalError(Exception):
    pass


def check(
    answer: str,
    tiles: Numbers,
    target: int | str,
    *,
    use_all: bool = False,
    fractions: bool = False,
) -> Verdict:
    """Judge whether an answer is legal and makes the target.

    An answer that can't be read is wrong. One that is too long or too deep raises `InputError`.
    """
    selection, goal = read_round(tiles, target, MOST_TILES)
    steps: list[Step] = []
    try:
        postfix, claimed = parse(answer)
        _check_tiles(postfix, selection, use_all)
        for step in _work(postfix, fractions):
            steps.append(step)  # One by one, to keep those before an illegal one.
    except (UnreadableError, _IllegalError) as error:
        return Verdict(False, str(error), steps=tuple(map(str, steps)))
    value = steps[-1].result if steps else int(postfix[0])
    whole = int(value) if value.denominator == 1 and value else None
    reason = None
    if value != goal:
        reason = f"it makes {value}, not {goal}"
    elif claimed not in (None, value):
        reason = f"it makes {value}, but says that it makes {claimed}"
    return Verdict(reason is None, reason, whole, tuple(map(str, steps)))


def _check_tiles(postfix: Sequence[int | str], tiles: Tiles, use_all: bool) -> None:
    used, dealt = Counter(token for token in postfix if isinstance(token, int)), Counter(tiles)
    for tile in used - dealt:
        if tile not in dealt:
            raise _IllegalError(f"{tile} is not one of the tiles {tiles_text(tiles)}")
        raise _IllegalError(
            f"{tile} is used {used[tile]} times, but was dealt {counted(dealt[tile], 'time')}"
        )
    if use_all and (unused := dealt - used):
        raise _IllegalError(
            f"every tile must be used, and it leaves {tiles_text(unused.elements())}"
        )


def _work(postfix: Sequence[int | str], fractions: bool) -> Iterator[Step]:
    stack: list[Value] = []
    for token in postfix:
        if isinstance(token, int):
            stack.append(token)
            continue
        right, left = stack.pop(), stack.pop()
        result = result_of(left, token, right, fractions=fractions)
        if result is None:
            raise _IllegalError(f"{sum_text(left, token, right)} {_fault(left, token, right)}")
        stack.append(result)
        yield Step(left, token, right, result)


def _fault(left: Value, sign: str, right: Value) -> str:
    if sign == "/":
        return "is not a whole number" if right else "divides by zero"
    return "is negative" if left < right else "is 0, and a step must give a positive number"
