"""Reads an answer as people and language models write it, into postfix. Nothing is evaluated."""

import re
import unicodedata
from typing import NamedTuple

from pipeline.errors import InputError
from pipeline.options import quoted
from pipeline.puzzles.numbers.signs import BINDING

LONGEST_ANSWER = 2000
DEEPEST_NESTING = 50

_SPELLINGS = {
    r"\\left|\\right|\\[,;! ]|[\u200b\ufeff]": " ",
    r"\\times|\\cdot|\\\*|[xX×✕✖·⋅∗]\ufe0f?": "*",  # noqa: RUF001
    r"\\div|[÷∕⁄]": "/",  # noqa: RUF001
    r"[−–—‐]": "-",  # noqa: RUF001
}
# What is wrapped holds no second opening: `$a$ = $b$` is two wrappings, and not one.
_WRAPPINGS = re.compile(
    r"```[a-z]+\n(?P<fenced>.+)```|(`+|\$+|\*\*|\"|')(?P<marked>(?:(?!\2).)+)\2"
    r"|<answer>(?P<tagged>.+)</answer>|\\boxed\{(?P<boxed>(?:(?!\\boxed).)+)\}"
    r"|\\\((?P<inline>(?:(?!\\\().)+)\\\)|\\\[(?P<shown>(?:(?!\\\[).)+)\\\]|(?P<sentence>.+)\.",
    re.DOTALL,
)
_NUMBER = r"[0-9]+(?:,[0-9]{3})*"
_TOKENS = re.compile(rf"{_NUMBER}(?:\.[0-9]+)?|\*\*|//|[^\W\d]+|\S")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class UnreadableError(Exception):
    """The text is not an expression of the game. The message says where it goes wrong."""


class Parsed(NamedTuple):
    postfix: list[int | str]
    claimed: int | None
    """The number on the other side of an `=`."""


def parse(answer: str) -> Parsed:
    if len(answer) > LONGEST_ANSWER:
        raise InputError(
            f"the answer has {len(answer):,} characters: the limit is {LONGEST_ANSWER:,}"
        )
    whole = _unwrapped(_narrowed(answer)).removesuffix("=")
    sides = [_in_ascii(_unwrapped(side)) for side in whole.split("=")]
    if len(sides) == 1:
        return Parsed(_postfix(sides[0]), None)
    if len(sides) == 2:
        for expression, claim in (sides, reversed(sides)):
            if re.fullmatch(_NUMBER, claim):
                return Parsed(_postfix(expression), _number(claim))
    raise UnreadableError("an answer is one expression, which may end with = and a number")


def _narrowed(text: str) -> str:
    """Only wide characters are folded: folding all would make the power in `5²` a digit."""
    return "".join(
        unicodedata.normalize("NFKC", c) if unicodedata.east_asian_width(c) == "F" else c
        for c in text
    )


def _unwrapped(text: str) -> str:
    text = text.strip()
    for _ in range(DEEPEST_NESTING):
        if not (wrapped := _WRAPPINGS.fullmatch(text)):
            break
        text = next(filter(None, wrapped.groupdict().values())).strip()
    return text


def _in_ascii(text: str) -> str:
    for spelling, plain in _SPELLINGS.items():
        # An `x` in a word is no sign, but one of LaTeX's commands may follow straight on another.
        text = re.sub(rf"(?:(?=\\)|(?<![A-Za-z]))(?:{spelling})(?![A-Za-z])", plain, text)
    return text.strip()


def _postfix(text: str) -> list[int | str]:
    """Dijkstra's shunting yard, which needs no recursion however deep the brackets."""
    output: list[int | str] = []
    waiting: list[str] = []
    wants_number, previous = True, ""
    for token in _TOKENS.findall(text):
        _check_token(token, previous, wants_number)
        if token in _CLOSERS:
            waiting.append(token)
            if sum(each in _CLOSERS for each in waiting) > DEEPEST_NESTING:
                raise InputError(f"the answer's brackets are more than {DEEPEST_NESTING} deep")
        elif token in BINDING:
            while waiting and BINDING.get(waiting[-1], -1) >= BINDING[token]:
                output.append(waiting.pop())
            waiting.append(token)
        elif token in _CLOSERS.values():
            while waiting and waiting[-1] in BINDING:
                output.append(waiting.pop())
            if not waiting or _CLOSERS[waiting.pop()] != token:
                raise UnreadableError(f"a {token} closes no bracket of its kind")
        else:
            output.append(_number(token))
        wants_number, previous = token in BINDING or token in _CLOSERS, token
    if wants_number:
        raise UnreadableError(
            f"a number is missing after {previous}" if previous else "it is empty"
        )
    if unclosed := [token for token in waiting if token in _CLOSERS]:
        raise UnreadableError(f"a {unclosed[0]} is never closed")
    return output + waiting[::-1]


def _check_token(token: str, previous: str, wants_number: bool) -> None:
    begins_number = token in _CLOSERS or token[0] in "0123456789"
    if not (begins_number or token in BINDING or token in _CLOSERS.values()):
        raise UnreadableError(f"{quoted(token)} is no sign in the game, which has only + - * /")
    if wants_number and token in "+-":
        raise UnreadableError(
            f"a {token} before a number is no sign in the game: it needs two numbers"
        )
    if wants_number and not begins_number:
        raise UnreadableError(f"a number is missing before {token}")
    if begins_number and not wants_number:
        raise UnreadableError(f"a sign is missing between {quoted(previous)} and {quoted(token)}")


def _number(token: str) -> int:
    if "." in token or len(token) > 30:
        raise UnreadableError(f"{quoted(token)} can't be a tile")
    return int(token.replace(",", ""))
