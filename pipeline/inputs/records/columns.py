"""Finds a column by name in a file's first records, and picks its value from any record.

A name matches a heading in any case. Dots lead into nested values: `metadata.numbers` is a key of
an object, also of one that is stored as JSON text, and `messages.-1.content` counts into a list.
"""

import contextlib
import json
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from pipeline.errors import InputError

Path: TypeAlias = tuple[str | int, ...]
"""The keys and list indexes that lead to a value."""

_DEEPEST_NAMED = 4
_INDEX = re.compile(r"-?[0-9]{1,9}")


def folded(name: str) -> str:
    return name.strip().casefold()


def may_hold(heading: str, name: str) -> bool:
    """Whether the column with this name is the one under a heading, or could be nested in it."""
    return f"{folded(name)}.".startswith(f"{folded(heading)}.")


def find_path(sample: Iterable[Any], name: str) -> Path | None:
    """The path of the column with this name, if one of the records has it."""
    paths = list(dict.fromkeys(path for record in sample for path in _paths(record, name.strip())))
    exact = [path for path in paths if dotted(path) == name]
    if len(paths) > 1 and not exact:
        raise InputError(f"both {dotted(paths[0])} and {dotted(paths[1])} could be {name}")
    return next(iter(exact or paths), None)


def pick(record: Any, path: Path, absent: Any = None) -> Any:
    """The value at the end of a path. None if it leads nowhere, but `absent` for a missing key."""
    for key in path:
        try:
            record = record[key] if not isinstance(record, str) else _opened(record)[key]
        except KeyError:
            if (name := key_like(_opened(record), [folded(str(key))])) is None:
                return absent
            record = _opened(record)[name]
        except (IndexError, TypeError):
            return None
    return record


def key_like(record: dict[str, Any], names: Container[str]) -> str | None:
    """The first key that is one of these folded names."""
    return next((key for key in record if folded(key) in names), None)


def names_in(sample: Iterable[Any]) -> list[str]:
    """The name of every column, with nested ones in full."""
    return list(dict.fromkeys(name for record in sample for name in _names(record, ())))


def dotted(path: Sequence[str | int]) -> str:
    return ".".join(map(str, path))


def _paths(value: Any, name: str) -> Iterator[Path]:
    value = _opened(value)
    keys: list[tuple[str | int, int]] = []  # Each with the number of the name's parts that it is.
    parts = name.split(".")
    if isinstance(value, dict):
        keys = [(key, key.count(".") + 1) for key in value if may_hold(key, name)]
    elif isinstance(value, list) and _INDEX.fullmatch(parts[0]):
        keys = [(int(parts[0]), 1)] if -len(value) <= int(parts[0]) < len(value) else []
    for key, length in keys:
        rests = _paths(value[key], ".".join(parts[length:])) if parts[length:] else [()]
        yield from ((key, *rest) for rest in rests)


def _names(value: Any, path: Path) -> Iterator[str]:
    if isinstance(inner := _opened(value), dict) and inner and len(path) < _DEEPEST_NAMED:
        for key, item in inner.items():
            yield from _names(item, (*path, key))
    elif name := dotted(path).strip():
        yield name


def _opened(value: Any) -> Any:
    """A value that may be JSON in a string. Other text has nothing in it."""
    if not isinstance(value, str):
        return value
    with contextlib.suppress(ValueError, RecursionError):
        if value.lstrip().startswith(("{", "[")):
            return json.loads(value)
    return None
