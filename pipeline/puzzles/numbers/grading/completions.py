"""Tells the arithmetic around a marked answer from the prose around it."""

import functools
import itertools
import re
from collections import deque
from collections.abc import Iterable

from pipeline.puzzles.answers import FinalAnswer
from pipeline.puzzles.numbers.grading.parsing import (
    MAX_ANSWER_LENGTH,
    SPELLINGS,
    fold_fullwidth,
    strip_wrappers,
)
from pipeline.puzzles.numbers.rules import Rules

_MAX_TOKENS = 2 * MAX_ANSWER_LENGTH
"""An expression that reaches further is too long, wherever it is cut."""

_LETTER = r"[^\W\d_]"
_PROSE = re.compile(rf"{_LETTER}{{2}} {_LETTER}{{2}}|[\u3400-\u9fff]{{2}}")
_UP_TO_LAST_PROSE = re.compile(rf"(?s:.*){_LETTER}{{2}} (?={_LETTER}{{2}})")
_FUNCTION = r"[∛∜]|\\?(?:abs|cbrt|ceil|exp|fact|factorial|floor|int|ln|log|round|sin|cos|tan)(?=\()"
"""No game has these, but to drop one as prose would leave another expression."""
_UP_TO_LAST_WORD = re.compile(
    rf"(?s:.*)(?<![\\\w])(?!(?i:step) [0-9]|{_FUNCTION}){_LETTER}{{2,}}+[:.,]?"
)

# Markdown's and LaTeX's delimiters. `**` is a power, and stays, in `2**3` and `2 ** 3`.
_DELIMITERS = re.compile(
    r"[$`&]|\\[][()\\]|\*\*(?!(?<![^0-9)}]\*\*)(?![^0-9(])|(?<= \*\*) )",
)


def _spellings(*operators: str) -> str:
    return "|".join(
        re.escape(each) + r"(?![A-Za-z])" * each[-1].isalpha()
        for operator in operators
        for each in SPELLINGS[operator]
    )


# Each token has a kind: a Number, an Equals sign, a unary Minus, an Operator, a Left or Right
# bracket, a Space, or Text, which ends an expression. So does a line break, unless it is beside an
# operator that can't be a list's bullet.
_TOKEN = rf"""(?P<N>[0-9²³]++(?:(?:[.,]|\{{,\}}|\\,)[0-9]++)*+)
    |(?P<E>\s*+=(?!=)\s*+)
    |(?P<M>(?<![\w)}}-])(?<![0-9)}}]\ )(?:-|{_spellings("-")})(?![\s-]))
    |(?P<O>\s*+(?:{_spellings("*", "/")})\s*+|\}}\s*+\{{|!(?=\ ?[-+*/=\\])|[-+*/^]
        |{_spellings("-")})
    |(?P<L>[(\[{{]|\\\{{|\\[A-Za-z]++\s*+\{{)
    |(?P<R>[)\]}}]|\\\}})
    |(?P<S>[^\S\r\n]++|{_spellings("")})
    |(?P<T>\s++|=++|\\?{_LETTER}++|.)"""
# The kinds that go on from an operand, as they are met when moving away from it. A `!` that only
# follows the box is an exclamation mark.
_LEFTWARDS = re.compile(r"(?:[LSMP]*+[OE][OS]*+[RSF]*+N|[LMP]*+[RF]*+N)*+[LSMP]*+")
_RIGHTWARDS = re.compile(
    r"(?:[RSF]*+[OEM][OS]*+[LSMP]*+N|R*+[LP]*+N)++[RSF]*+|(?:S|RF*+)*+",
)
# Spellings that would pass for a word, or for bold.
_ROOT_WORD = re.compile(r"(?<![\\A-Za-z])sqrt(?![A-Za-z])|\\sqrt(?![A-Za-z]|\s*+\{) *+")
_POWER_STARS = re.compile(r"(?<=[0-9)}]!)\*\*(?![^0-9(√])|(?<=[0-9)}])\*\*(?=√|\\sqrt)")


@functools.cache
def _token_pattern(extras: frozenset[str]) -> re.Pattern[str]:
    """With two more kinds: a Prefix such as a root, and a Factorial where the game has them."""
    root = "√" if "sqrt" in extras else r"√(?!\s)"  # Else one that stands apart is a tick.
    factorial = "(?P<F>!)|" * ("fact" in extras)
    return re.compile(f"(?P<P>{root}|{_FUNCTION})|{factorial}{_TOKEN}", re.VERBOSE)


def with_symbols(answer: FinalAnswer, rules: Rules) -> FinalAnswer:
    """With `√` and `^` in the text around the mark, so that they are taken as arithmetic."""
    if not (rules.extras or "sqrt" in answer.before or "sqrt" in answer.after):
        return answer

    def respelled(text: str) -> str:
        text = _ROOT_WORD.sub("√", text)
        return _POWER_STARS.sub("^", text) if rules.extras else text

    return answer._replace(before=respelled(answer.before), after=respelled(answer.after))


def is_prose(text: str) -> bool:
    """Whether it has words in a row, as no expression has, even in LaTeX."""
    return bool(_PROSE.search(text))


def expand_to_equation(answer: FinalAnswer, rules: Rules) -> FinalAnswer:
    """A box, widened to the expression or equation that it is a part of."""
    if answer.mark != "box":
        return answer
    tokens = _token_pattern(rules.extras).finditer
    prose = _UP_TO_LAST_PROSE.match(answer.before)
    before = _strip_delimiters(answer.before[prose.end() if prose else 0 :])
    left = _attached(reversed(deque(tokens(before), _MAX_TOKENS)), _LEFTWARDS)
    right = _attached(tokens(_strip_delimiters(answer.after)), _RIGHTWARDS)
    if not ({*"NMP"} & {*_kinds(left + right)} or any("sqrt" in each[0] for each in left)):
        return answer
    content = strip_wrappers(answer.text)
    sides = f"{_kinds(left[::-1])}{'E' * ('=' in content)}{_kinds(right)}".split("E")
    _drop_brackets(left, "L", sides[0].count("L") - sides[0].count("R"))
    _drop_brackets(right, "R", sides[-1].count("R") - sides[-1].count("L"))
    box = content if "=" in content else f"\\boxed{{{content}}}"
    start = left[-1].start() if left else len(before)
    text = "".join([before[start:], box, *(token[0] for token in right)])
    earlier = answer.before[: prose.end()] if prose else ""
    return FinalAnswer(text, "box", earlier + before[:start])


def expand_to_steps(answer: FinalAnswer, rules: Rules) -> str | None:
    """A mark that completes an equation, with the working that leads straight up to it."""
    if answer.mark == "block":
        working = _strip_delimiters(answer.before).rstrip()
        return f"{working} {answer.text}" if working.endswith("=") else None
    if (equation := expand_to_equation(answer, rules)) is answer:
        return None
    word = _UP_TO_LAST_WORD.match(equation.before)
    working = _strip_delimiters(equation.before[word.end() if word else 0 :])
    return working + equation.text if "=" in working else None


def _strip_delimiters(text: str) -> str:
    return _DELIMITERS.sub("", fold_fullwidth(text))


def _attached(outwards: Iterable[re.Match[str]], pattern: re.Pattern[str]) -> list[re.Match[str]]:
    """Those of the tokens on one side of a box that belong to its expression."""
    nearest = itertools.islice(outwards, _MAX_TOKENS)
    tokens = list(itertools.takewhile(lambda token: token.lastgroup != "T", nearest))
    return tokens[: pattern.match(_kinds(tokens)).end()]  # type: ignore[union-attr]


def _drop_brackets(outwards: list[re.Match[str]], bracket: str, unmatched: int) -> None:
    """A bracket whose partner lies past an `=`, or beyond the expression, belongs to the prose."""
    while unmatched > 0 and outwards and outwards[-1].lastgroup in (bracket, "S", "F"):
        unmatched -= outwards.pop().lastgroup == bracket


def _kinds(tokens: list[re.Match[str]]) -> str:
    return "".join([token.lastgroup or "" for token in tokens])
