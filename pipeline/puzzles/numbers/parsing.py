"""Reads an answer as people and language models write it, into postfix. Nothing is evaluated.

An answer is one equation, or a chain of them. An equation is an expression with, perhaps, `=` and
the number that it claims to make. No pattern here backtracks.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from pipeline.errors import InputError
from pipeline.options import quoted
from pipeline.puzzles.numbers.rules import PRECEDENCE, Value

MAX_ANSWER_LENGTH = 2000
MAX_NESTING = 50
NEGATE = "negate"

Postfix: TypeAlias = list[Value | str]
"""Numbers, the four signs, and `NEGATE` for a unary minus."""

_MAX_DIGITS = 30
_FRAC, _DENOMINATOR = "\\frac{", "}{"
_CLOSERS = {"(": ")", "[": "]", "{": "}", _FRAC: "}", _DENOMINATOR: "}"}
_CLOSING = frozenset(_CLOSERS.values())
_PRECEDENCE = PRECEDENCE | {NEGATE: 2}
_DIGITS = frozenset("0123456789")

# Only wide characters are folded: folding all would make the power in `5²` a digit.
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_TOKENS = re.compile(
    r"[0-9]++(?:,[0-9]{3})*+(?:\.[0-9]++)?|\*\*|//|\\[dt]?frac\s*+\{|\\[A-Za-z]++|\\.|[^\W\d]++|\S"
)
_SIZES = ["\\left", "\\right", "\\big", "\\bigl", "\\bigr", "\\Big", "\\Bigl", "\\Bigr"]
_SPELLINGS = {
    "": [*_SIZES, "\\displaystyle", "\\,", "\\;", "\\!", "\\ ", *"\u200b\ufeff\ufe0f"],
    "*": ["\\times", "\\cdot", "\\ast", "\\*", *"xX×✕✖·⋅∗"],  # noqa: RUF001
    "/": ["\\div", *"÷∕⁄"],  # noqa: RUF001
    "-": [*"−–—‐"],  # noqa: RUF001
    "{": ["\\{"],
    "}": ["\\}"],
}
_PLAIN = {spelling: plain for plain, spellings in _SPELLINGS.items() for spelling in spellings}

_WRAPPINGS = {
    "**": "**",
    '"': '"',
    "'": "'",
    "\u201c": "\u201d",
    "<answer>": "</answer>",
    "\\boxed{": "}",
    "\\text{": "}",
    "\\mathbf{": "}",
    "\\(": "\\)",
    "\\[": "\\]",
}
_OPENING = re.compile("|".join([r"```[a-z]++\r?\n", "`++", r"\$++", *map(re.escape, _WRAPPINGS)]))

_LIST_ITEM = re.compile(r"(?:[-*•]|[0-9]{1,2}[.)]) (.*+)")

# A claim is matched as its tokens with a space after each: 24, 24.0, -3, 8/3 or \frac{8}{3}.
_WHOLE_CLAIM = re.compile(r"(- )?([0-9,]++)(?:\.0++)? ")
_FRACTION_CLAIM = re.compile(
    r"(- )?(?:([0-9]++) / ([0-9]++) |\\frac\{ ([0-9]++) } \{ ([0-9]++) } )"
)
# A claim, and what separates it from the next step. `2,500` is one number only if that follows it.
_STEP_END = re.compile(
    r"\s*+([0-9]++(?:,[0-9]{3})++(?=[ \t\r]*+[,;\n])|(?:\\[,;]|[^,;\n])*+)[,;\n]"
)


class AnswerLimitError(InputError):
    """An answer is too long or too deep to be judged. The game that it answers is not at fault."""


class UnreadableError(Exception):
    """The text is not an answer in the game. The message says where it goes wrong."""


class Equation(NamedTuple):
    postfix: Postfix
    claim: Value | None
    """The number on the other side of an `=`."""


def parse(answer: str, *, negatives: bool) -> list[Equation]:
    """The equations of an answer that has been through `unwrapped`."""
    if answer.endswith("=") and "=" not in (answer := answer[:-1]):
        answer = unwrapped(answer)
    if answer.count("=") < 2:
        equations = [_equation(answer)]
    else:
        equations = _linked([_equation(unwrapped(step)) for step in _steps(_unlisted(answer))])
    if not negatives and any(NEGATE in equation.postfix for equation in equations):
        raise UnreadableError("a - before a number is no sign in the game without --negatives")
    return equations


def unwrapped(text: str) -> str:
    """Without the quotes, bold, tags, LaTeX delimiters and full stop around all of it."""
    text = text.strip()
    if len(text) > MAX_ANSWER_LENGTH:
        raise AnswerLimitError(
            f"the answer has {len(text):,} characters: the limit is {MAX_ANSWER_LENGTH:,}"
        )
    if not text.isascii():
        text = text.translate(_NARROW)
    for _ in range(MAX_NESTING):
        if (inner := _inside(text)) is None:
            break
        text = inner.strip()
    return text


def _inside(text: str) -> str | None:
    if found := _OPENING.match(text):
        opening = found[0]
        if opening[-1] in "`$":  # As many of them as the end has too.
            opening = opening[: max(len(text) - len(text.rstrip(opening[-1])), 1)]
        closing = "```" if opening.endswith("\n") else _WRAPPINGS.get(opening, opening)
        rest = text[len(opening) :]
        inner = rest.removesuffix(closing)
        # `$a$ = $b$` is two wrappings, and not one. Only blocks may hold another of their kind.
        if inner != rest and (opening not in inner or opening.endswith(("\n", ">"))):
            return inner
    return text[:-1] if text.endswith(".") else None


def _unlisted(chain: str) -> str:
    """Without its bullets or numbers, if every line is an item of a list."""
    items = [_LIST_ITEM.fullmatch(line.strip()) for line in chain.splitlines() if line.strip()]
    is_a_list = len(items) > 1 and all(items)
    return "\n".join(item[1] for item in items if item) if is_a_list else chain


def _steps(chain: str) -> Iterator[str]:
    """Between two `=` stand one step's claim and the next step's expression."""
    expression, *middles, last = chain.split("=")
    for middle in middles:
        if not (end := _STEP_END.match(middle)):
            raise UnreadableError(
                "an answer is one expression, or steps such as 2+3=5, 5*4=20, with one = in each"
            )
        yield f"{expression}={end[1]}"
        expression = middle[end.end() :]
    yield f"{expression}={last.rstrip(',;')}"


def _linked(chain: list[Equation]) -> list[Equation]:
    """Where a step spells an earlier result such as `-3` or `8/3`, that is one number."""
    unused: Counter[Value | None] = Counter()
    for postfix, claim in chain:
        place = 0
        while place < len(postfix):
            for length, value in _spelled(postfix[place : place + 4]):
                if unused[value]:
                    unused[value] -= 1
                    postfix[place : place + length] = [value]
                    break
            place += 1
        if claim is not None and (claim < 0 or claim.denominator > 1):
            unused[claim] += 1
    return chain


def _spelled(start: Postfix) -> Iterator[tuple[int, Value]]:
    """The negative numbers and fractions that postfix may begin with, each after its length.

    A fraction is in its lowest terms: after a step that makes 1/2, `3/6` still divides two tiles.
    """
    match start:
        case [int(a), "negate", int(b), "/"] | [int(a), int(b), "/", "negate"]:
            if b > 1 and math.gcd(a, b) == 1:
                yield 4, Fraction(-a, b)
    match start:
        case [int(a), int(b), "/", *_] if b > 1 and math.gcd(a, b) == 1:
            yield 3, Fraction(a, b)
        case [int(a), "negate", *_]:
            yield 2, -a


def _equation(text: str) -> Equation:
    if "=" not in text:
        return Equation(_postfix(_tokens(text)), None)
    left, right = (_tokens(unwrapped(side)) for side in text.split("="))
    for read_claim in (_whole_claim, _fraction_claim):
        for expression, other in ((left, right), (right, left)):
            if (claim := read_claim(" ".join([*other, ""]))) is not None:
                return Equation(_postfix(expression), claim)
    raise UnreadableError("an answer is one expression, which may end with = and a number")


def _whole_claim(text: str) -> int | None:
    if not (found := _WHOLE_CLAIM.fullmatch(text)) or found[2] == ",":
        return None
    return -_number(found[2]) if found[1] else _number(found[2])


def _fraction_claim(text: str) -> Fraction | None:
    if not (found := _FRACTION_CLAIM.fullmatch(text)):
        return None
    top, bottom = map(_number, filter(None, found.groups()[1:]))
    return Fraction(-top if found[1] else top, bottom) if top % (bottom or 1) else None


def _tokens(text: str) -> list[str]:
    tokens = _TOKENS.findall(text)
    if "frac" in text:
        tokens = [_FRAC if "frac" in token and token[-1] == "{" else token for token in tokens]
    return [plain for token in tokens if (plain := _PLAIN.get(token, token))]


def _postfix(tokens: list[str]) -> Postfix:
    """Dijkstra's shunting yard, which needs no recursion however deep the brackets."""
    output: Postfix = []
    stack: list[str] = []
    wants_number, previous, depth = True, "", 0
    remaining = iter(tokens)
    for token in remaining:
        if wants_number and token[0] in _DIGITS:
            output.append(_number(token))
            wants_number = False
        elif wants_number and token in _CLOSERS:
            stack.append(token)
            if (depth := depth + 1) > MAX_NESTING:
                raise AnswerLimitError(f"the answer's brackets are more than {MAX_NESTING} deep")
        elif wants_number and token == "-":
            stack.append(NEGATE)
        elif not wants_number and token in PRECEDENCE:
            while stack and _PRECEDENCE.get(stack[-1], -1) >= PRECEDENCE[token]:
                output.append(stack.pop())
            stack.append(token)
            wants_number = True
        elif not wants_number and token in _CLOSING:
            opening = _close(token, stack, output)
            if wants_number := opening == _FRAC:
                if next(remaining, None) != "{":
                    raise UnreadableError("a \\frac has no denominator")
                stack.append(_DENOMINATOR)
            else:
                depth -= 1
        else:
            raise UnreadableError(_misplaced(token, previous, wants_number))
        previous = token
    if wants_number:
        raise UnreadableError(
            f"a number is missing after {previous}" if previous else "it is empty"
        )
    if depth:
        unclosed = next(token for token in stack if token in _CLOSERS)
        raise UnreadableError(f"a {unclosed[-1]} is never closed")
    output.extend(reversed(stack))
    return output


def _close(bracket: str, stack: list[str], output: Postfix) -> str:
    """Finish what the innermost bracket holds, and return what opened it."""
    while stack and stack[-1] in _PRECEDENCE:
        output.append(stack.pop())
    if not stack or _CLOSERS[opening := stack.pop()] != bracket:
        raise UnreadableError(f"a {bracket} closes no bracket of its kind")
    if opening == _DENOMINATOR:
        output.append("/")
    return opening


def _misplaced(token: str, previous: str, wants_number: bool) -> str:
    if token in _CLOSERS or token[0] in _DIGITS:
        return f"a sign is missing between {quoted(previous)} and {quoted(token)}"
    if wants_number and token == "+":
        return "a + before a number is no sign in the game: it needs two numbers"
    if token in PRECEDENCE or token in _CLOSING:
        return f"a number is missing before {token}"
    return f"{quoted(token)} is no sign in the game, which has only + - * /"


def _number(token: str) -> int:
    if "." in token or len(token) > _MAX_DIGITS:
        raise UnreadableError(f"{quoted(token)} can't be a tile")
    return int(token.replace(",", ""))
