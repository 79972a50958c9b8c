"""Judges an answer to one round, in exact arithmetic."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from pipeline.options import Numbers
from pipeline.puzzles.answers import AnswerLimitError, final_answer
from pipeline.puzzles.numbers.games import GameLimits
from pipeline.puzzles.numbers.grading import completions
from pipeline.puzzles.numbers.grading.evaluation import evaluate, evaluate_side
from pipeline.puzzles.numbers.grading.parsing import (
    Equation,
    UnreadableError,
    parse,
    strip_wrappers,
    with_leading_zero,
)
from pipeline.puzzles.numbers.grading.tile_use import tile_fault
from pipeline.puzzles.numbers.rules import BASIC_OPERATORS, Operators, Rules, Step, Value, step_text

Fault: TypeAlias = Literal[
    "no_answer", "unreadable", "wrong_tiles", "unused_tiles", "illegal_step", "wrong_value"
]
FAULTS: tuple[Fault, ...] = get_args(Fault)
"""The first of these that applies is an answer's fault."""
_TILE_FAULTS = ("wrong_tiles", "unused_tiles")

_UNMARKED = "the text has no <answer> block, \\boxed{} or Answer: line, and is not an answer itself"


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
    answer: object,
    tiles: Numbers,
    target: Value | float | str,
    *,
    use_all: bool = False,
    fractions: bool = False,
    zero: bool = False,
    negatives: bool = False,
    operators: Operators = BASIC_OPERATORS,
    max_peak: int | str | None = None,
    require_tags: bool = False,
) -> Verdict:
    """Judge whether an answer is legal and makes the target.

    `answer` is an expression, a chain of steps, a whole completion that holds one, or a list of
    chat messages that ends with one. If it is missing or can't be read, it is wrong. If it is too
    long or too deep, that is an `AnswerLimitError`, which is an `InputError`.
    """
    if not isinstance(operators, str) and isinstance(operators, Iterable):
        operators = tuple(operators)
    rules, limits = _rules(use_all, fractions, zero, negatives, operators, max_peak)
    selection, goal = limits.read_round(tiles, target)
    fault, reason, expression, value, steps = judge(answer, selection, goal, rules, require_tags)
    if value is not None and (value.denominator > 1 or not (value or rules.zero)):
        value = None
    whole = None if value is None else int(value)
    return Verdict(fault is None, reason, whole, tuple(map(step_text, steps)), fault, expression)


@functools.lru_cache(maxsize=256, typed=True)
def _rules(*values: Any) -> tuple[Rules, GameLimits]:
    """From its fields in order. A reward function asks for the same ones millions of times."""
    names = (field.name for field in dataclasses.fields(Rules))
    rules = Rules(**dict(zip(names, values, strict=True)))
    return rules, GameLimits.for_grading(rules)


def judge(
    completion: object,
    tiles: Sequence[int],
    target: Value,
    rules: Rules,
    require_tags: bool = False,
) -> Judgement:
    """Judge the answer in a text or a chat, for a game that is known to be valid."""
    if isinstance(answer := final_answer(completion, require_tags), str):
        return Judgement("no_answer", answer)
    answer = completions.with_symbols(answer, rules)
    if not answer.mark and completions.is_prose(answer.text):
        return Judgement("no_answer", _UNMARKED)
    equation = completions.expand_to_equation(answer, rules)
    judgement = _judge_answer(equation.text, tiles, target, rules)
    # In `7 - 4 = 3, 3 * 8 = \boxed{24}`, the last step alone doesn't account for the tiles.
    if judgement.fault in _TILE_FAULTS and (chain := completions.expand_to_steps(answer, rules)):
        with contextlib.suppress(AnswerLimitError):
            if (whole := _judge_answer(chain, tiles, target, rules)).fault != "unreadable":
                return whole
    return judgement


def _judge_answer(answer: str, tiles: Sequence[int], target: Value, rules: Rules) -> Judgement:
    """Judge a text that is all answer."""
    if not (expression := strip_wrappers(answer)):
        return Judgement("no_answer", "it is empty")
    try:
        equations = parse(expression, rules)
    except UnreadableError as error:
        return Judgement("unreadable", str(error), expression)
    if "concat" in rules.extras and (number := with_leading_zero(expression)):
        return Judgement("wrong_tiles", f"{number} has a leading 0", expression)
    if misuse := tile_fault(equations, tiles, rules):
        return Judgement(*misuse, expression)
    steps: list[Step] = []
    for equation in equations:
        value = evaluate(equation.postfix, rules, steps)
        if isinstance(value, str):
            return Judgement("illegal_step", value, expression, None, steps)
        if (mismatch := _claim_mismatch(equation, value, rules)) and len(equations) > 1:
            return Judgement("illegal_step", f"a step {mismatch}", expression, None, steps)
    assert not isinstance(value, str)
    if value != target:
        reason = f"it makes {value}, not {target}"
    elif mismatch:
        reason = f"it {mismatch}"
    else:
        return Judgement(None, None, expression, value, steps)
    return Judgement("wrong_value", reason, expression, value, steps)


def _claim_mismatch(equation: Equation, value: Value, rules: Rules) -> str | None:
    """How an `=` is false, if one is. The game's rules bind only the expression itself."""
    if equation.claim not in (None, value):
        return f"makes {value}, but says that it makes {equation.claim}"
    for side in equation.others:
        if isinstance(claimed := evaluate_side(side, rules), str):
            return f"has a side in which {claimed}"
        if claimed != value:
            return f"makes {value}, but says that it makes {claimed}"
    return None
