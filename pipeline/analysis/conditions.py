"""Reads a condition such as `distance=0`, for `--where` and for a job's `expect`."""

import contextlib
import re
from collections.abc import Callable, Iterable
from typing import Any

from pipeline.errors import InputError
from pipeline.options import integer, quoted
from pipeline.runs.sql import OPERATORS, Condition

NUMERIC = "numeric"
"""A type beside those of columns: an integer of any size, or a float."""

_CONDITION = re.compile(r"([^=!<>]+)(==?|!=|<>|<=?|>=?)(.*)", re.DOTALL)
_ALIASES = {"==": "=", "<>": "!="}
_OPERATOR_STARTS = ("=", "<", ">")
_NULLS = {"string": ("", "null"), "float64": ("", "null"), NUMERIC: ("null",)}
_BOOLEANS = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}


def read_condition(text: str, names: Iterable[str], type_of: Callable[[str], str]) -> Condition:
    """`type_of` gives the type as which a name's value is read, or refuses the name."""
    if not (found := _CONDITION.fullmatch(text)):
        raise InputError(
            f"{quoted(text)} is not a condition such as distance=0: "
            f"the operators are {' '.join(OPERATORS)}"
        )
    name = found[1].strip()
    kind = type_of(name)
    operator, given = _ALIASES.get(found[2], found[2]), found[3].strip()
    if not _is_quoted(given) and (
        given.startswith(_OPERATOR_STARTS) or _has_a_condition(given, names)
    ):
        raise InputError(
            f"{quoted(text)} has a second operator: give conditions separately, or quote the value"
        )
    try:
        value = _value(given, kind)
    except InputError as error:
        raise InputError(f"{name} is {kind}, and {error}") from None
    if value is None and operator not in ("=", "!="):
        raise InputError(f"{quoted(text)}: a null is compared only with = or !=")
    return Condition(name, operator, value)


def _has_a_condition(text: str, names: Iterable[str]) -> bool:
    return not set(map(str.lower, names)).isdisjoint(re.findall(r"\b(\w+)\s*[=!<>]", text.lower()))


def _is_quoted(text: str) -> bool:
    """`'a' or b='c'` is not."""
    return text.startswith(("'", '"')) and text.find(text[0], 1) == len(text) - 1


def _value(text: str, kind: str) -> Any:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        text = text[1:-1]
    elif text.lower() in _NULLS.get(kind, ()):
        return None
    if kind == "string":
        return text.encode(errors="backslashreplace").decode()  # As a column has a file's name.
    if kind == "bool":
        if text.lower() not in _BOOLEANS:
            raise InputError(f"{quoted(text)} is not true or false")
        return _BOOLEANS[text.lower()]
    if kind == NUMERIC:
        with contextlib.suppress(ValueError):
            return int(text)
    elif kind != "float64":
        return integer(text)
    try:
        return None if text.lower().lstrip("+-") == "nan" else float(text)
    except ValueError:
        raise InputError(f"{quoted(text)} is not a number") from None
