"""A request for rows, as `sweep show` and the rows page take it. No part of it is run as code."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd

from pipeline.analysis import sorting
from pipeline.analysis.base import Analysis
from pipeline.errors import InputError, errors_in
from pipeline.options import integer, quoted
from pipeline.runs.reader import column_named
from pipeline.runs.run import reader_of, table_of
from pipeline.runs.sql import OPERATORS, Condition
from pipeline.tables import Column, Table

_CONDITION = re.compile(r"([^=!<>]+)(==?|!=|<>|<=?|>=?)(.*)", re.DOTALL)
_ALIASES = {"==": "=", "<>": "!="}
_OPERATOR_STARTS = ("=", "<", ">")
_BOOLEANS = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}


class RowQuery:
    """A checked request for a table's rows. The arguments are the flags of the same names."""

    def __init__(
        self,
        analysis: Analysis,
        table: str | None = None,
        *,
        where: Sequence[str] = (),
        columns: Sequence[str] = (),
        sort: Sequence[str] = (),
    ) -> None:
        self._run, self.table = analysis.run, table_of(analysis.run, table)
        known = self.table.schema.names
        with errors_in("--where"):
            self._where = [_read_condition(text, self.table, analysis.canonical) for text in where]
        names = sorting.listed_names(columns, known) or known
        self.columns = [column_named(name, self.table).name for name in names]
        self._keys = sorting.read_sort(sort, known)

    def pieces(self, limit: int | None = None, offset: int = 0) -> Iterator[pd.DataFrame]:
        """Up to `limit` rows after the first `offset`, in at least one piece."""
        reader = reader_of(self._run, self.table.name, self.columns)
        return (rows.to_pandas() for rows in reader.select(self._where, self._keys, limit, offset))


def _read_condition(text: str, table: Table, canonical: Callable[[str, Any], Any]) -> Condition:
    """`canonical` takes a column's name and a value, and gives the value as the column has it."""
    if not (found := _CONDITION.fullmatch(text)):
        raise InputError(
            f"{quoted(text)} is not a condition such as distance=0: "
            f"the operators are {' '.join(OPERATORS)}"
        )
    column = column_named(found[1].strip(), table)
    operator, given = _ALIASES.get(found[2], found[2]), found[3].strip()
    if not _is_quoted(given) and (
        given.startswith(_OPERATOR_STARTS) or _has_a_condition(given, table)
    ):
        raise InputError(
            f"{quoted(text)} has a second operator: give conditions separately, or quote the value"
        )
    try:
        value = _value(given, column)
    except InputError as error:
        raise InputError(f"{column.name} is {column.type}, and {error}") from None
    if value is None and operator not in ("=", "!="):
        raise InputError(f"{quoted(text)}: a null is compared only with = or !=")
    return Condition(
        column.name, operator, value if value is None else canonical(column.name, value)
    )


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
