"""Reads an answer as people and language models write it, into postfix. Nothing is evaluated.

An answer is one equation, or a chain of them. An equation is an expression with, perhaps, other
sides that it claims to equal. No pattern here backtracks.
"""

import functools
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from pipeline.options import quoted
from pipeline.puzzles.answers import AnswerLimitError as AnswerLimitError
from pipeline.puzzles.answers import closing_brace, within_limit
from pipeline.puzzles.numbers.rules import PRECEDENCE, Rules, Value

MAX_ANSWER_LENGTH = 2000
MAX_NESTING = 50
NEGATE = "negate"

Postfix: TypeAlias = list[Value | str]
"""Numbers, `+ - * / ^ √ !`, and `NEGATE` for a unary minus."""

_MAX_DIGITS = 30
_FRAC, _DENOMINATOR = "\\frac{", "}{"
_CLOSERS = {"(": ")", "[": "]", "{": "}", _FRAC: "}", _DENOMINATOR: "}"}
_CLOSING = frozenset(_CLOSERS.values())
# A root binds before a factorial: `√(9!)` could never be whole.
_PRECEDENCE = PRECEDENCE | {NEGATE: 2, "^": 3, "√": 4}
_EXTRA_SPELLINGS = {"pow": ["^", "**"], "sqrt": ["√", "sqrt", "\\sqrt"], "fact": ["!"]}
_DIGITS = frozenset("0123456789")

# Only wide characters are folded: folding all would make the power in `5²` a digit.
_FULLWIDTH_TO_ASCII = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_TOKENS = re.compile(
    r"[0-9]++(?:,[0-9]{3})*+(?:\.[0-9]++)?|\*\*|//|\\[dt]?frac\s*+\{|\\[A-Za-z]++|\\.|[^\W\d]++|\S"
)
_BOX = re.compile(r"\\boxed\s*+\{", re.IGNORECASE)
_LATEX_THOUSANDS = re.compile(r"(?<=[0-9])(?:\{,\}|\\,)(?=[0-9]{3}(?![0-9]))")
_SIZES = [
    "\\left",
    "\\right",
    *(f"\\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r")),
]
SPELLINGS = {
    "": [*_SIZES, "\\displaystyle", "\\,", "\\;", "\\!", "\\ ", *"\u200b\ufeff\ufe0f"],
    "*": ["\\times", "\\cdot", "\\ast", "\\*", *"xX×✕✖·⋅∗"],  # noqa: RUF001
    "/": ["\\div", *"÷∕⁄"],  # noqa: RUF001
    "-": [*"−–—‐"],  # noqa: RUF001
    "{": ["\\{"],
    "}": ["\\}"],
}
_PLAIN = {spelling: plain for plain, spellings in SPELLINGS.items() for spelling in spellings}

_WRAPPERS = {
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
_OPENING = re.compile("|".join([r"```[a-z]++\r?\n", "`++", r"\$++", *map(re.escape, _WRAPPERS)]))

_LIST_ITEM = re.compile(r"(?:[-*•]|[0-9]{1,2}[.)]) (.*+)")
_STEP_LABEL = re.compile(r"\*\*step [0-9]{1,2}(?::\*\*|\*\*:)|\bstep [0-9]{1,2}:", re.IGNORECASE)

# A claim is matched as its tokens with a space after each: 24, 7.25, -3, 8/3 or \frac{8}{3}.
_PLAIN_CLAIM = re.compile(r"(- )?([0-9,]++(?:\.[0-9]*[1-9])?+)(?:\.?0++)? ")
_DECIMAL = re.compile(r"(?<![0-9])[0-9]++\.0*+[1-9][0-9]*+")
_FRACTION_CLAIM = re.compile(
    r"(- )?(?:([0-9]++) / ([0-9]++) |\\frac\{ ([0-9]++) } \{ ([0-9]++) } )"
)
# A claim, and what separates it from the next step. `2,500` is one number if a separator follows,
# or if it stands after `= `: whoever puts a space there puts one after a step's comma too.
_STEP_END = re.compile(
    r"""((?>[0-9]++(?:,[0-9]{3})++[ \t\r]*+(?![^,;\n])
        |\s++(?:\\[,;]|(?<=[0-9]),[0-9]{3}(?![0-9])|[^,;\n])*+
        |(?:\\[,;]|[^,;\n])*+
    ))[,;\n](?=\s*+\S)""",
    re.VERBOSE,
)


class UnreadableError(Exception):
    """The text can't be parsed as an answer. The message says where it goes wrong."""


class Equation(NamedTuple):
    postfix: Postfix
    claim: Value | None
    """The last side that is a number, other than the expression itself."""
    others: Sequence[Postfix] = ()
    """Any further sides, such as `3 * 8` in `(7 - 4) * 8 = 3 * 8 = 24`."""


def parse(answer: str, rules: Rules) -> list[Equation]:
    """The equations of an answer that has been through `strip_wrappers`."""
    extras = _extra_symbols(rules.extras)
    if "\\" in answer or "{" in answer:
        answer = _LATEX_THOUSANDS.sub("", answer)
    if ":" in answer:
        answer = _STEP_LABEL.sub("", answer)
    if "." in answer and not rules.fractions and (decimal := _DECIMAL.search(answer)):
        raise UnreadableError(f"{quoted(decimal[0])} can't be a tile")
    if answer.endswith("=") and "=" not in (answer := answer[:-1]):
        answer = strip_wrappers(answer)
    if answer.count("=") < 2:
        equations = [_equation(answer, extras)]
    else:
        steps = map(strip_wrappers, _steps(_strip_list_markers(answer)))
        equations = _merge_earlier_results([_equation(step, extras) for step in steps])
    if len(equations) > 1 and any(equation.claim is None for equation in equations):
        raise UnreadableError("each step must end with = and a number, as in 2+3=5, 5*4=20")
    if not rules.negatives and any(NEGATE in equation.postfix for equation in equations):
        raise UnreadableError("a unary minus is allowed only with --negatives")
    return equations


def with_leading_zero(answer: str) -> str | None:
    """The first number such as `05`, which `parse` reads as 5."""
    tokens = _tokens(_LATEX_THOUSANDS.sub("", _STEP_LABEL.sub("", answer)))
    return next((token for token in tokens if token[0] == "0" and token[1:2] in _DIGITS), None)


@functools.cache
def _extra_symbols(names: frozenset[str]) -> dict[str, str]:
    """The symbol in postfix, for each spelling of these operators."""
    spellings = (each for name, each in _EXTRA_SPELLINGS.items() if name in names)
    return {spelling: each[0] for each in spellings for spelling in each}


def strip_wrappers(text: str) -> str:
    """Without the quotes, bold, tags, LaTeX delimiters and full stop around all of it."""
    text = fold_fullwidth(within_limit(text.strip(), MAX_ANSWER_LENGTH))
    for _ in range(MAX_NESTING):
        if (inner := _strip_wrapper(text)) is None:
            break
        text = inner.strip()
    return text


def fold_fullwidth(text: str) -> str:
    """With ASCII in place of full-width digits and symbols."""
    return text if text.isascii() else text.translate(_FULLWIDTH_TO_ASCII)


def _strip_wrapper(text: str) -> str | None:
    if found := _OPENING.match(text):
        opening = found[0]
        if opening[-1] in "`$":  # As many of them as the end has too.
            opening = opening[: max(len(text) - len(text.rstrip(opening[-1])), 1)]
        closing = "```" if opening.endswith("\n") else _WRAPPERS.get(opening, opening)
        rest = text[len(opening) :]
        inner = rest.removesuffix(closing)
        if closing == "}" and closing_brace(text, 0, len(text)) != len(text) - 1:
            inner = rest
        # `$a$ = $b$` is two wrappers, and not one. Only blocks may hold another of their kind.
        if inner != rest and (opening not in inner or opening.endswith(("\n", ">"))):
            return inner
    return text[:-1] if text.endswith(".") else None


def _strip_list_markers(chain: str) -> str:
    """Without its bullets or numbers, if every line is an item of a list."""
    items = [_LIST_ITEM.fullmatch(line.strip()) for line in chain.splitlines() if line.strip()]
    is_a_list = len(items) > 1 and all(items)
    return "\n".join(item[1] for item in items if item) if is_a_list else chain


def _steps(chain: str) -> Iterator[str]:
    """Between two `=` stand one step's claim and the next step's expression, or else one side."""
    step, *middles, last = chain.split("=")
    for middle in middles:
        if end := _STEP_END.match(middle):
            yield f"{step}={end[1]}"
            step = middle[end.end() :]
        else:
            step = f"{step}={middle}"
    yield f"{step}={last.rstrip(',;')}"


def _merge_earlier_results(chain: list[Equation]) -> list[Equation]:
    """Where a step spells an earlier result such as `-3` or `8/3`, that is one number."""
    unused: Counter[Value | None] = Counter()
    for postfix, claim, _ in chain:
        index = 0
        while index < len(postfix):
            for length, value, *operator in _leading_literals(postfix[index : index + 5]):
                if unused[value]:
                    unused[value] -= 1
                    postfix[index : index + length] = [value, *operator]
                    break
            index += 1
        if claim is not None and (claim < 0 or claim.denominator > 1):
            unused[claim] += 1
    return chain


def _leading_literals(start: Postfix) -> Iterator[tuple[int, Value] | tuple[int, Value, str]]:
    """The negative numbers and fractions that postfix may begin with, each after its length.

    A fraction is in its lowest terms: after a step that makes 1/2, `3/6` still divides two tiles.
    In `32 * 3/4` the `*` falls between its terms, and is given after it.
    """
    match start:
        case [int(a), "negate", int(b), "/", *_] | [int(a), int(b), "/", "negate", *_]:
            yield from ((4, -fraction) for fraction in _in_lowest_terms(a, b))
        case [int(a), "negate", "*", int(b), "/"]:
            yield from ((5, -fraction, "*") for fraction in _in_lowest_terms(a, b))
        case [int(a), "*", int(b), "/", *_]:
            yield from ((4, fraction, "*") for fraction in _in_lowest_terms(a, b))
    match start:
        case [int(a), int(b), "/", *_]:
            yield from ((3, fraction) for fraction in _in_lowest_terms(a, b))
        case [int() | Fraction() as number, "negate", *_]:
            yield 2, -number
    if isinstance(start[0], Fraction):  # A decimal.
        yield 1, start[0]


def _in_lowest_terms(top: int, bottom: int) -> list[Fraction]:
    return [Fraction(top, bottom)] if bottom > 1 and math.gcd(top, bottom) == 1 else []


def _equation(text: str, extras: Mapping[str, str]) -> Equation:
    """Its expression is the first side that is not a number, else the first that is a fraction."""
    if "=" not in text:
        return Equation(_postfix(_tokens(text), extras), None)
    sides = [_tokens(strip_wrappers(side)) for side in text.split("=")]
    if not all(sides):
        raise UnreadableError("an = has nothing on one side")
    numbers = [_claim(" ".join([*side, ""])) for side in sides]
    ranks = [
        0 if number is None else 1 if "/" in side or _FRAC in side else 2
        for side, number in zip(sides, numbers, strict=True)
    ]
    postfix = _postfix(sides.pop(index := ranks.index(min(ranks))), extras)
    del numbers[index]
    claim = next((number for number in reversed(numbers) if number is not None), None)
    others: list[Postfix] = [
        _postfix(side, extras) if number is None else [number]
        for side, number in zip(sides, numbers, strict=True)
        if number is None or number != claim
    ]
    return Equation(postfix, claim, others)


def _claim(text: str) -> Value | None:
    return _fraction_claim(text) or _plain_claim(text)


def _plain_claim(text: str) -> Value | None:
    if not (found := _PLAIN_CLAIM.fullmatch(text)) or found[2] == ",":
        return None
    return -_number(found[2]) if found[1] else _number(found[2])


def _fraction_claim(text: str) -> Fraction | None:
    if not (found := _FRACTION_CLAIM.fullmatch(text)):
        return None
    top, bottom = (int(_number(each)) for each in found.groups()[1:] if each)
    return Fraction(-top if found[1] else top, bottom) if top % (bottom or 1) else None


def _tokens(text: str) -> list[str]:
    tokens = _TOKENS.findall(_BOX.sub("{", text) if "\\" in text else text)
    if "frac" in text:
        tokens = [_FRAC if "frac" in token and token[-1] == "{" else token for token in tokens]
    return [plain for token in tokens if (plain := _PLAIN.get(token, token))]


def _postfix(tokens: list[str], extras: Mapping[str, str]) -> Postfix:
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
        elif token in extras and wants_number == (extras[token] == "√"):
            wants_number = _push_extra(extras[token], previous, stack, output)
        else:
            raise UnreadableError(_unexpected(token, previous, wants_number, extras))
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


def _push_extra(symbol: str, previous: str, stack: list[str], output: Postfix) -> bool:
    """Take a power, a root or a factorial, and return whether a number must follow."""
    if symbol == "!" and previous == "!":
        raise UnreadableError("!! is a double factorial: write (3!)! for two factorials")
    if symbol == "!" and previous == "}" and stack[-1:] == ["^"]:
        raise UnreadableError("a ! after an exponent is ambiguous: write (2^{3})! or 2^{3!}")
    while symbol != "√" and stack[-1:] == ["√"]:
        output.append(stack.pop())
    (output if symbol == "!" else stack).append(symbol)
    return symbol != "!"


def _close(bracket: str, stack: list[str], output: Postfix) -> str:
    """Finish what the innermost bracket holds, and return what opened it."""
    while stack and stack[-1] in _PRECEDENCE:
        output.append(stack.pop())
    if not stack or _CLOSERS[opening := stack.pop()] != bracket:
        raise UnreadableError(f"a {bracket} has no matching opening bracket")
    if opening == _DENOMINATOR:
        output.append("/")
    return opening


def _unexpected(token: str, previous: str, wants_number: bool, extras: Mapping[str, str]) -> str:
    if token in _CLOSERS or token[0] in _DIGITS or extras.get(token) == "√":
        return f"an operator is missing between {quoted(previous)} and {quoted(token)}"
    if wants_number and token == "+":
        return "a unary plus is not allowed"
    if token in PRECEDENCE or token in _CLOSING or token in extras:
        return f"a number is missing before {token}"
    if token.isalpha():
        return f"Unexpected word {quoted(token)} in the expression"
    symbols = " ".join([*PRECEDENCE, *sorted(set(extras.values()))])
    return f"Unexpected symbol {quoted(token)} in the expression: the operators are {symbols}"


def _number(token: str) -> Value:
    digits = token.replace(",", "")
    number = Fraction(digits) if "." in digits else int(digits)
    if len(token) > _MAX_DIGITS or ("." in digits and number.denominator == 1):
        raise UnreadableError(f"{quoted(token)} can't be a tile")
    return number
