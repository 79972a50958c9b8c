"""JSON Lines, and JSON. A grid is a string, of one line or several, or a list of cells or rows.

In objects, the puzzles are under one key, which is chosen as a table's column is. Where keys are
the puzzles' own names, as in `{"easy": …, "hard": …}`, every grid that has blanks is one.
"""

import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from pipeline.errors import InputError
from pipeline.inputs.records import Unparsed
from pipeline.inputs.records.json_rows import JsonItems, json_record, json_row
from pipeline.puzzles.sudoku.reading.layout import Entry, Layout, Lines
from pipeline.puzzles.sudoku.reading.notation import Broken, Puzzle, broken, cells_of, read_text
from pipeline.puzzles.sudoku.reading.tables import names_puzzles, puzzle_column, unsolved_columns

_SAMPLE = 32


def recognize(head: Sequence[str], side: int | None) -> Layout | None:
    """The file begins with an object, or is one array of objects or of grids."""
    first, *rest = [line.strip() for line in head if json_row(line)] or [""]
    if not first.startswith(("{", "[")) or (first[0] + first[-1] == "[]" and rest):
        return None
    has_whole_lines = any(re.match(r"\{.*\},?\s*$", line) for line in head)
    name = "json lines" if first[0] == "{" and has_whole_lines and rest else "json"
    values = [value for _, value in itertools.islice(_values(enumerate(head, 1), name), _SAMPLE)]
    if not any(isinstance(value, dict) for value in values):
        puzzles = [each for each in map(_read, values) if isinstance(each, Puzzle)]
        return Layout(name, puzzles[0].side) if _are_grids(values) and puzzles else None
    objects = [each for value in values for each in _objects(value)][: 8 * _SAMPLE]
    keys = list(dict.fromkeys(key for each in objects for key in each))
    rows = [[_text(next(_grids(each.get(key)), "")) for key in keys] for each in objects]
    if not (found := puzzle_column(keys, rows)):
        return None
    key = keys[found[0]]
    are_names = key.isdigit() or (not names_puzzles(key) and len(unsolved_columns(rows)) > 1)
    return Layout(name, found[1], heading="" if are_names else key)


def recognize_one_grid(head: Sequence[str], side: int | None) -> Layout | None:
    """All of the file is one grid, however it is indented."""
    ((_, grid),) = one_grid(enumerate(head, 1), Layout("json grid"))
    return Layout("json grid", grid.side) if isinstance(grid, Puzzle) else None


def one_grid(lines: Lines, layout: Layout) -> Iterator[Entry]:
    value = json_record("\n".join(line for _, line in lines))
    yield Entry(1, _read(value) if isinstance(value, list) else broken("", "it is not one array"))


def entries(lines: Lines, layout: Layout) -> Iterator[Entry]:
    return _entries(_values(lines, layout.format), layout)


def streamed_entries(stream: IO[str], layout: Layout) -> Iterator[Entry]:
    """Those of a file that is not JSON Lines, and so may be one line of any length."""
    return _entries(_items(stream), layout)


def _entries(values: Iterable[tuple[int, Any]], layout: Layout) -> Iterator[Entry]:
    for number, value in values:
        if isinstance(value, Broken):
            yield Entry(number, value)
        elif not layout.heading:
            yield from (Entry(number, each) for each in _under_any_key(value, layout.side))
        elif held := [each[layout.heading] for each in _objects(value) if layout.heading in each]:
            grids = (grid for each in held for grid in list(_grids(each)) or [each])
            yield from (Entry(number, _read(grid, layout.side)) for grid in grids)
        else:
            yield Entry(number, broken(json.dumps(value), f"it has no key {layout.heading!r}"))


def _under_any_key(value: Any, side: int) -> list[Puzzle | Broken]:
    """Its grids that have blanks, and what is nearly one. If it has none, it stands for one."""
    grids = (grid for each in _objects(value) for held in each.values() for grid in _grids(held))
    contents = (_read(grid, side) for grid in grids)
    return [each for each in contents if _is_meant_for_a_puzzle(each, side)] or [_read(value, side)]


def _is_meant_for_a_puzzle(content: Puzzle | Broken, side: int) -> bool:
    if isinstance(content, Puzzle):
        return 0 in content.grid
    return abs(len(cells_of(content.text)) - side**2) <= side


def seams(lines: Lines, layout: Layout) -> Iterator[int]:
    return (number for number, _ in lines)


def _values(lines: Lines, name: str) -> Iterator[tuple[int, Any]]:
    if name == "json":
        yield from _items(io.StringIO("\n".join(line for _, line in lines)))
        return
    for number, line in lines:
        if row := json_row(line):
            value = json_record(row)
            yield number, broken(row, "it is not JSON") if isinstance(value, Unparsed) else value


def _items(stream: IO[str]) -> Iterator[tuple[int, Any]]:
    items = JsonItems.from_the_top(stream)
    try:
        yield from ((items.line, item) for item in items)
    except InputError as error:
        yield items.line, broken("", f"from here on, the file is not read: {error}")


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
    """A key's value is one grid, or a list of them, unless it has keys of its own."""
    if next(_objects(value), None):
        return iter(())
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
