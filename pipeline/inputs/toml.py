"""Text as TOML, allowing for what editors and web pages do to it."""

import contextlib
import re
import tomllib
import unicodedata
from typing import Any

from pipeline.errors import InputError

_STRING_OR_COMMENT = (
    r'"""(?:\\.|[^\\])*?"{3,5}' r"|'''.*?'{3,5}" r'|"(?:\\.|[^"\\\n])*+"' r"|'[^'\n]*'" r"|#[^\n]*"
)
_ODD_SPACE = re.compile(rf"({_STRING_OR_COMMENT})|[^\S\n\t ]|[\u200b\ufeff]", re.DOTALL)
_MAX_LINES_OF_A_VALUE = 100


def parse(text: str, example: str = "") -> dict[str, Any]:
    """An error shows the example of a good line, but never a bad one, which may hold a secret."""
    text = _with_plain_spaces(text)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not TOML: {error}{_hint(str(error), text, example)}") from None


def salvage(text: str, name: str) -> dict[str, Any] | None:
    """A top-level key by itself, from a file with faults elsewhere. None if it has one too."""
    top = re.split(r"(?m)^[ \t]*\[", _with_plain_spaces(text), maxsplit=1)[0]
    start = re.search(rf"(?m)^[ \t]*{name.replace('_', '[-_]')}(?![\w-])", top)
    if not start:
        return {}
    lines = top[start.start() :].split("\n")[:_MAX_LINES_OF_A_VALUE]
    for count in range(1, len(lines) + 1):
        with contextlib.suppress(ValueError, RecursionError):
            [value] = tomllib.loads("\n".join(lines[:count])).values()
            return {name: value}
    return None


def _with_plain_spaces(text: str) -> str:
    """Outside its strings, a no-break space can only have been meant as a space."""
    return _ODD_SPACE.sub(lambda found: found[1] or " ", text)


def _hint(message: str, text: str, example: str) -> str:
    if place := re.search(r"at line (\d+), column (\d+)", message):
        line, column = text.split("\n")[int(place[1]) - 1], int(place[2])
        if not (character := line[column - 1 : column]).isascii():
            return f". That is {character!r}, a {unicodedata.name(character, 'character').lower()}"
    if example:
        return f". Write lines such as {example}"
    if message.startswith("Unescaped") or "hex value" in message:
        return ". Put a path with backslashes in 'single quotes'"
    if message.startswith(("Invalid value", "Expected newline")):
        return ". Text, ranges and times need quotes, and true and false are in lower case"
    return ""
