"""Parses TOML, and adds a hint to its syntax errors."""

import re
import tomllib
import unicodedata
from typing import Any

from pipeline.errors import InputError


def parse(text: str, example: str = "") -> dict[str, Any]:
    """An error shows the example of a good line, but never a bad one, which may hold a secret."""
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not TOML: {error}{_hint(str(error), text, example)}") from None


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
