"""A condition on a table's rows, such as `distance=0`. It is never evaluated as code."""

import dataclasses
import operator
import re
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pipeline.errors import InputError
from pipeline.options import integer, quoted
from pipeline.runs.reader import column_named
from pipeline.tables import Column, Table

_CONDITION = re.compile(r"([^=!<>]+)(==?|!=|<>|<=?|>=?)(.*)", re.DOTALL)
_FUNCTIONS = {
    "=": "equal",
    "!=": "not_equal",
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
}
_OTHER_SPELLINGS = {"==": "=", "<>": "!="}
_SIGN_STARTS = ("=", "<", ">")
_BOOLEANS = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}


@dataclasses.dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    value: Any
    """None stands for a null, or a NaN."""

    def mask(self, values: pa.Array) -> pa.Array:
        """Which values meet it. A null is unequal to every value, and neither less nor greater."""
        if self.value is None:
            is_null = values.is_null(nan_is_null=True)
            return is_null if self.sign == "=" else pc.invert(is_null)
        if pa.types.is_dictionary(values.type):
            meets = self.mask(values.dictionary).take(values.indices)
        else:
            meets = pc.call_function(_FUNCTIONS[self.sign], [values, pa.scalar(self.value)])
        return meets.fill_null(self.sign == "!=")

    def may_hold(self, ends: tuple[Any, Any] | None) -> bool:
        """Whether a value from the least to the greatest, if they are known, could meet it."""
        if ends is None or self.value is None or self.sign == "!=":
            return True
        least, greatest = ends
        below = operator.lt if self.sign in ("<", ">") else operator.le
        return (">" in self.sign or below(least, self.value)) and (
            "<" in self.sign or below(self.value, greatest)
        )


def read_condition(text: str, table: Table, canonical: Callable[[str, Any], Any]) -> Condition:
    """`canonical` takes a column's name and a value, and gives the value as the column has it."""
    if not (found := _CONDITION.fullmatch(text)):
        raise InputError(
            f"{quoted(text)} is not a column, a sign and a value, such as distance=0: "
            f"the signs are {' '.join(_FUNCTIONS)}"
        )
    column, sign = column_named(found[1].strip(), table), _OTHER_SPELLINGS.get(found[2], found[2])
    given = found[3].strip()
    if not _is_quoted(given) and (given.startswith(_SIGN_STARTS) or _has_a_condition(given, table)):
        raise InputError(
            f"{quoted(text)} has a second sign: give each condition apart, or quote the value"
        )
    try:
        value = _value(given, column)
    except InputError as error:
        raise InputError(f"{column.name} is {column.type}, and {error}") from None
    if value is None and sign not in ("=", "!="):
        raise InputError(f"{quoted(text)}: a null is compared only with = or !=")
    return Condition(column.name, sign, value if value is None else canonical(column.name, value))


def _has_a_condition(text: str, table: Table) -> bool:
    names = {column.name.lower() for column in table.columns}
    return not names.isdisjoint(re.findall(r"\b(\w+)\s*[=!<>]", text.lower()))


def _is_quoted(text: str) -> bool:
    """`'a' or b='c'` is not."""
    return text.startswith(("'", '"')) and text.find(text[0], 1) == len(text) - 1


def _value(text: str, column: Column) -> Any:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        text = text[1:-1]
    elif column.type in ("string", "float64") and text.lower() in ("", "null"):
        return None
    if column.type == "string":
        return text.encode(errors="backslashreplace").decode()  # As a column has a file's name.
    if column.type == "bool":
        if text.lower() not in _BOOLEANS:
            raise InputError(f"{quoted(text)} is not true or false")
        return _BOOLEANS[text.lower()]
    if column.type != "float64":
        return integer(text)
    try:
        return None if text.lower().lstrip("+-") == "nan" else float(text)
    except ValueError:
        raise InputError(f"{quoted(text)} is not a number") from None
