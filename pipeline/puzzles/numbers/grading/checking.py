"""Judges an answer to one round, in exact arithmetic."""

import contextlib
import dataclasses
import functools
import numbers
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

from pipeline.errors import InputError
from pipeline.options import Numbers, quoted
from pipeline.puzzles.answers import final_answer
from pipeline.puzzles.numbers.grading import completions
from pipeline.puzzles.numbers.grading.parsing import (
    MAX_ANSWER_LENGTH,
    NEGATE,
    AnswerLimitError,
    Equation,
    Postfix,
    UnreadableError,
    parse,
    strip_wrappers,
)
from pipeline.puzzles.numbers.rules import Rules, Step, Value, operation_text, step_text
from pipeline.puzzles.numbers.selections import MAX_TILES, read_round, tiles_text
from pipeline.wording import counted

MAX_TEXT_LENGTH = 2**20

Fault: TypeAlias = Literal[
    "no_answer", "unreadable", "wrong_tiles", "unused_tiles", "illegal_step", "wrong_value"
]
FAULTS: tuple[Fault, ...] = get_args(Fault)
"""The first of these that applies is an answer's fault."""
_TILE_FAULTS = ("wrong_tiles", "unused_tiles")

_MISSING = ("None", "nan", "NaN", "<NA>", "NaT")
"""How Python, NumPy and pandas print a missing value. Importing them to ask would be slow."""
_UNMARKED = "the text has no <answer> block, \\boxed{} or Answer: line, and is not an answer itself"
_ARITHMETIC = Rules(fractions=True, negatives=True)

_rules = functools.cache(Rules)


@dataclasses.dataclass(frozen=True)
class Verdict:
    """What `check` found. It is true exactly when it is right."""

    right: bool
    reason: str | None = None
    """Which tile or step is wrong."""
    value: int | None = None
    """What the answer makes, if it is legal."""
    steps: tuple[str, ...] = ()
    """Its working, as far as that is legal."""
    fault: Fault | None = None
    """The kind of `reason`."""
    expression: str | None = None
    """The answer that was found in the text."""

    def __bool__(self) -> bool:
        return self.right


class Judgement(NamedTuple):
    """A verdict with its exact value, and its steps not yet put into words."""

    fault: Fault | None
    reason: str | None
    expression: str | None = None
    value: Value | None = None
    steps: Sequence[Step] = ()


def check(
    answer: str | float | None,
    tiles: Numbers,
    target: int | str,
    *,
    use_all: bool = False,
    fractions: bool = False,
    zero: bool = False,
    negatives: bool = False,
) -> Verdict:
    """Judge whether an answer is legal and makes the target.

    `answer` is an expression, a chain of steps, or a whole completion that holds one. If it is
    missing or can't be read, it is wrong. If it is too long or too deep, that is an
    `AnswerLimitError`, which is an `InputError`.
    """
    rules = _rules(use_all=use_all, fractions=fractions, zero=zero, negatives=negatives)
    selection, goal = read_round(tiles, target, MAX_TILES, rules)
    fault, reason, expression, value, steps = judge(answer_text(answer), selection, goal, rules)
    if value is not None and (value.denominator > 1 or not (value or rules.zero)):
        value = None
    whole = None if value is None else int(value)
    return Verdict(fault is None, reason, whole, tuple(map(step_text, steps)), fault, expression)


def answer_text(answer: object) -> str:
    """An answer as text, which is empty if the answer is missing."""
    if isinstance(answer, str):
        return answer
    if str(answer) in _MISSING:
        return ""
    if isinstance(answer, numbers.Real) and not isinstance(answer, bool):
        return str(answer).removesuffix(".0")  # A bare tile, which a table holds as a number.
    raise InputError(f"the answer {quoted(answer)} is not text")


def judge(text: str, tiles: Sequence[int], target: int, rules: Rules) -> Judgement:
    """Judge the answer in a text, for a game that is known to be valid."""
    if len(text) > MAX_TEXT_LENGTH:
        raise AnswerLimitError(
            f"the text has {len(text):,} characters: the limit is {MAX_ANSWER_LENGTH:,} for an "
            f"answer, and {MAX_TEXT_LENGTH:,} for a completion that holds one"
        )
    if (answer := final_answer(text)) is None:
        return Judgement("no_answer", "a <think> is never closed, so it is all reasoning")
    if not answer.mark and completions.is_prose(answer.text):
        return Judgement("no_answer", _UNMARKED)
    judgement = _judge_answer(completions.expand_to_equation(answer).text, tiles, target, rules)
    # In `7 - 4 = 3, 3 * 8 = \boxed{24}`, the last step alone doesn't account for the tiles.
    if judgement.fault in _TILE_FAULTS and (chain := completions.expand_to_steps(answer)):
        with contextlib.suppress(AnswerLimitError):
            if (whole := _judge_answer(chain, tiles, target, rules)).fault != "unreadable":
                return whole
    return judgement


def _judge_answer(answer: str, tiles: Sequence[int], target: int, rules: Rules) -> Judgement:
    """Judge a text that is all answer."""
    if not (expression := strip_wrappers(answer)):
        return Judgement("no_answer", "it is empty")
    try:
        equations = parse(expression, negatives=rules.negatives)
    except UnreadableError as error:
        return Judgement("unreadable", str(error), expression)
    if tile_fault := _tile_fault(equations, tiles, rules):
        return Judgement(*tile_fault, expression)
    steps: list[Step] = []
    for equation in equations:
        value = _evaluate(equation.postfix, rules, steps)
        if isinstance(value, str):
            return Judgement("illegal_step", value, expression, None, steps)
        if (mismatch := _claim_mismatch(equation, value)) and len(equations) > 1:
            return Judgement("illegal_step", f"a step {mismatch}", expression, None, steps)
    assert not isinstance(value, str)
    if value != target:
        reason = f"it makes {value}, not {target}"
    elif mismatch:
        reason = f"it {mismatch}"
    else:
        return Judgement(None, None, expression, value, steps)
    return Judgement("wrong_value", reason, expression, value, steps)


def _claim_mismatch(equation: Equation, value: Value) -> str | None:
    """How an `=` is false, if one is. The game's rules bind only the expression itself."""
    if equation.claim not in (None, value):
        return f"makes {value}, but says that it makes {equation.claim}"
    for side in equation.others:
        if isinstance(claimed := _evaluate(side, _ARITHMETIC, []), str):
            return f"has a side in which {claimed}"
        if claimed != value:
            return f"makes {value}, but says that it makes {claimed}"
    return None


def _tile_fault(
    equations: list[Equation], tiles: Sequence[int], rules: Rules
) -> tuple[Fault, str] | None:
    """Each number must be a tile, or what an earlier step claims, that hasn't been used."""
    unused: list[Value] = list(tiles)
    for postfix, claim, _ in equations:
        for token in postfix:
            if not isinstance(token, str):
                if token not in unused:
                    return "wrong_tiles", _why_unavailable(token, equations, tiles)
                unused.remove(token)
        unused.append(claim or 0)
    unused.pop()  # The result of the whole.
    if rules.use_all and unused:
        left = " ".join(map(str, sorted(unused)))
        return "unused_tiles", f"every tile must be used, and it leaves {left}"
    return None


def _why_unavailable(number: Value, equations: list[Equation], tiles: Sequence[int]) -> str:
    dealt = tiles.count(number)
    used = sum(equation.postfix.count(number) for equation in equations)
    if any(equation.claim == number for equation in equations[:-1]):
        return f"{number} is used when no tile or earlier result of that value is left"
    if dealt:
        return f"{number} is used {used} times, but was dealt {counted(dealt, 'time')}"
    return f"{number} is not one of the tiles {tiles_text(tiles)}"


def _evaluate(postfix: Postfix, rules: Rules, steps: list[Step]) -> Value | str:
    """An expression's value, or why a step is illegal. The legal ones are added to `steps`."""
    stack: list[Value] = []
    for token in postfix:
        if not isinstance(token, str):
            stack.append(token)
        elif token == NEGATE:
            stack[-1] = -stack[-1]
        else:
            right, left = stack.pop(), stack.pop()
            if (result := rules.result(left, token, right)) is None:
                return f"{operation_text(left, token, right)} {_why_illegal(left, token, right)}"
            stack.append(result)
            steps.append((left, token, right, result))
    return stack[0]


def _why_illegal(left: Value, operator: str, right: Value) -> str:
    if operator == "/":
        return "is not a whole number" if right else "divides by zero"
    return "is negative" if left < right else "is 0, and a step must give a positive number"
