"""Checks a job's findings against its `expect`, and picks those that a notification gives."""

import operator
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from pipeline.analysis.conditions import NUMERIC, read_condition
from pipeline.errors import InputError
from pipeline.locations import without_secrets
from pipeline.options import quoted
from pipeline.runs.sql import Condition
from pipeline.search import Findings, Search, is_built_in
from pipeline.wording import listed

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONTAINERS = (list, tuple, dict)
_MAX_NAMES_LISTED, _MAX_HEADLINE_FINDINGS = 40, 8
_PLAIN_NAME = re.compile(r"[^\W\d][\w .-]{0,39}")


def check_expect(expect: Sequence[str], search: Search[Any]) -> None:
    """Raise `InputError` for a condition that no run of this search could be judged by."""
    # The keys of a user's search may depend on its rows, as those of a tally do.
    known = _flattened(search.findings(_NoResults())) if expect and is_built_in(search) else {}
    # What is null or empty with no rows may have any keys in a real run.
    open_ended = tuple(f"{key}." for key, value in known.items() if value in (None, {}))
    for text in expect:
        name = read_condition(text, (), lambda name: "string").column
        if known and not name.startswith(open_ended):
            _read(text, known)


def unmet(expect: Sequence[str], findings: Findings) -> Iterator[str]:
    """An error for each condition that is false, or can't be evaluated."""
    known = _flattened(findings)
    for text in expect:
        try:
            condition = _read(text, known)
        except InputError as error:
            yield f"expect {quoted(text)} can't be checked: {error}"
            continue
        if not _holds(condition, found := known[condition.column]):
            shown = "null" if found is None else quoted(found)
            yield f"expected {quoted(text)}, but found {shown}"


def headline(findings: Findings) -> str:
    """The first few numbers. Text may be a grid or a secret, and so may a key of a user's tally."""
    numbers = [
        f"{name}: {value:,}"
        for name, value in _flattened(findings).items()
        if type(value) in (int, float) and _PLAIN_NAME.fullmatch(name)
    ]
    return "; ".join(numbers[:_MAX_HEADLINE_FINDINGS])


class _NoResults:
    def __init__(self) -> None:
        self.rows, self.tally = Counter[str](), Counter[str]()

    def batches(self, table: str, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        return iter(())

    def head(self, table: str, count: int, **equal: object) -> list[dict[str, Any]]:
        return []


def _flattened(findings: object, prefix: str = "") -> Findings:
    """Every finding by its dotted name, such as `faults.no_answer`. A NaN becomes a null."""
    flat = {}
    for key, value in findings.items() if isinstance(findings, dict) else ():
        flat[f"{prefix}{key}"] = value if value == value else None
        flat |= _flattened(value, f"{prefix}{key}.")
    return flat


def _read(text: str, known: Findings) -> Condition:
    def type_of(name: str) -> str:
        if name not in known:
            names = (key for key in known if not isinstance(known[key], _CONTAINERS))
            choices = without_secrets(listed(names, _MAX_NAMES_LISTED)) or "none"
            raise InputError(f"there is no finding {quoted(name)}: the search has {choices}")
        return {bool: "bool", int: NUMERIC, float: NUMERIC}.get(type(known[name]), "string")

    condition = read_condition(text, known, type_of)
    if condition.value is not None and isinstance(known[condition.column], _CONTAINERS):
        raise InputError(f"{quoted(condition.column)} is a list or a table, not a single value")
    return condition


def _holds(condition: Condition, found: Any) -> bool:
    if ordering := _ORDERINGS.get(condition.operator):
        return found is not None and ordering(found, condition.value)
    return (found == condition.value) == (condition.operator == "=")
