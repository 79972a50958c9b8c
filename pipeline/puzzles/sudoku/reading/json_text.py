"""JSON Lines, and JSON. A grid is a string, of one line or several, or a list of cells or rows.

In objects, the puzzles are under one key, which is chosen as a table's column is.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from pipeline.puzzles.sudoku.reading.layout import Entry, Layout, Lines
from pipeline.puzzles.sudoku.reading.notation import Broken, Puzzle, broken, read_text
from pipeline.puzzles.sudoku.reading.tables import puzzle_column

_DECODER = json.JSONDecoder()
_BETWEEN_ITEMS = re.compile(r"(?:[\s,]|(?:#|//|```).*(?=\n|\Z))*")
_COMMENT = re.compile(r"\s*(#|//|```)")
_LONGEST_ITEM = 2**22
_SAMPLE = 32
_ERRORS = (ValueError, RecursionError)


class _Unparsed(str):
    """Text that should have been JSON."""


def recognize(head: Sequence[str], side: int | None) -> Layout | None:
    """The file begins with an object, or is one array of objects or of grids."""
    filled = [line.strip() for line in head if _is_filled(line)]
    first, *rest = filled or [""]
    if not first.startswith(("{", "[")) or (first[0] + first[-1] == "[]" and rest):
        return None
    has_whole_lines = any(re.match(r"\{.*\},?\s*$", line) for line in head)
    name = "json lines" if first[0] == "{" and has_whole_lines and rest else "json"
    values = [value for _, value in _values(enumerate(head, 1), name)][:_SAMPLE]
    if not any(isinstance(value, dict) for value in values):
        puzzles = [each for each in map(_read, values) if isinstance(each, Puzzle)]
        return Layout(name, puzzles[0].side) if _are_grids(values) and puzzles else None
    objects = [each for value in values for each in _objects(value)][: 8 * _SAMPLE]
    keys = list(dict.fromkeys(key for each in objects for key in each))
    rows = [[_text(next(_grids(each.get(key)), "")) for key in keys] for each in objects]
    found = puzzle_column(keys, rows)
    return found and Layout(name, found[1], heading=keys[found[0]])


def entries(lines: Lines, layout: Layout) -> Iterator[Entry]:
    for number, value in _values(lines, layout.format):
        if isinstance(value, _Unparsed):
            rest = "it" if layout.format == "json lines" else "from here on, the file"
            yield Entry(number, broken(value, f"{rest} is not JSON"))
        elif not layout.heading:
            yield Entry(number, _read(value, layout.side))
        elif held := [each[layout.heading] for each in _objects(value) if layout.heading in each]:
            grids = (grid for each in held for grid in _grids(each))
            yield from (Entry(number, _read(grid, layout.side)) for grid in grids)
        else:
            yield Entry(number, broken(json.dumps(value), f"it has no key {layout.heading!r}"))


def seams(lines: Lines, layout: Layout) -> Iterator[int]:
    return (number for number, _ in lines)


def _is_filled(line: str) -> bool:
    return bool(line.strip()) and not _COMMENT.match(line)


def _values(lines: Lines, name: str) -> Iterator[tuple[int, Any]]:
    if name == "json":
        yield from _items(iter(lines))
        return
    for number, line in lines:
        try:
            yield number, json.loads(line.rstrip().removesuffix(","))
        except _ERRORS:
            if _is_filled(line):
                yield number, _Unparsed(line)


def _items(parts: Iterator[tuple[int, str]]) -> Iterator[tuple[int, Any]]:
    """The items of an array, or values one after another. A long line may come in parts."""
    text, at, line, last_line, began = "", 0, 1, 1, False
    while True:
        skipped = _BETWEEN_ITEMS.match(text, at)
        assert skipped
        line, at = line + skipped[0].count("\n"), skipped.end()
        if at < len(text) and text[at] == ("]" if began else "["):
            at, began = at + 1, True
            continue
        try:
            value, end = _DECODER.raw_decode(text, at)
        except _ERRORS:
            # Twice as much is read each time, so that a long item is not parsed over and over.
            more, wanted = [], max(len(text) - at, 2**14)
            while 0 < wanted <= _LONGEST_ITEM and (part := next(parts, None)):
                more.append("\n" * (part[0] - last_line) + part[1])
                last_line, wanted = part[0], wanted - len(more[-1])
            text, at = text[at:] + "".join(more), 0
            if more:
                continue
            if text:
                yield line, _Unparsed(text)
            return
        yield line, value
        line, at, began = line + text.count("\n", at, end), end, True


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    """All the objects in a value, at any depth."""
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, dict):
            yield each
            each = list(each.values())
        if isinstance(each, list):
            waiting += [item for item in reversed(each) if isinstance(item, dict | list)]


def _grids(value: Any) -> Iterator[Any]:
    """A key's value is one grid, or a list of them."""
    return iter(value if isinstance(value, list) and _are_grids(value) else [value])


def _are_grids(items: list[Any]) -> bool:
    """And not cells or rows. Sixteen items of sixteen cells each are the rows of one grid."""
    sides = {each.side for each in map(_read, items[:_SAMPLE]) if isinstance(each, Puzzle)}
    return bool(sides) and (len(items), sides) != (16, {4})


def _read(value: Any, side: int | None = None) -> Puzzle | Broken:
    return read_text(_text(value), side)


def _text(value: Any, depth: int = 0) -> str:
    """A list's blank may be null or an empty string."""
    if isinstance(value, list) and depth < 2:
        return " ".join(_text(item, depth + 1).strip() or "." for item in value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None or value != value else str(value)
