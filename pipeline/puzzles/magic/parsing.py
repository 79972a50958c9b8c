"""Parsing an order, numbers and givens as people type them."""

import re
from collections.abc import Mapping
from typing import Any

from pipeline.errors import InputError
from pipeline.options import between, integer, number_set, quoted, ranges, words

MAX_MAGNITUDE = 10**15
"""Keeps every sum that a search works out within 64 bits."""
_MAX_NUMBERS = 10_000
_GIVEN = re.compile(r"r([0-9]{1,3})c([0-9]{1,3})=(.+)")


def read_order(value: object) -> int:
    if (order := integer(value)) > 5:
        raise InputError(
            f"order {order} has {'about' if order == 6 else 'far more than'} 1.8e+19 magic "
            "squares, too many ever to search: ask for order 3, 4 or 5"
        )
    return between(3, 5)(order)


def read_numbers(value: object) -> str:
    spans = ranges(value)
    text = number_set(-MAX_MAGNITUDE, MAX_MAGNITUDE, most=_MAX_NUMBERS)(spans or "")
    seen: set[int] = set()
    for span in spans:
        if repeated := seen.intersection(span):
            raise InputError(f"{min(repeated)} is there twice: the numbers must all differ")
        seen.update(span)
    return text


def read_givens(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        value = [f"{cell}={number}" for cell, number in value.items()]
    texts = value if isinstance(value, list | tuple) else [value]
    typed = words(re.sub(r"\s*=\s*", "=", " ".join(map(str, texts))))
    givens = sorted({parse_given(word) for word in typed})
    return tuple(f"r{row}c{column}={number}" for row, column, number in givens)


def parse_given(text: str) -> tuple[int, int, int]:
    if not (match := _GIVEN.fullmatch(text.lower())):
        raise InputError(f"{quoted(text)} is not a cell and its number, such as r2c3=7")
    return int(match[1]), int(match[2]), integer(match[3])
