"""Puzzles in a column of records: of CSV, JSON, Parquet, Arrow or a workbook."""

import contextlib
import dataclasses
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.errors import InputError
from pipeline.inputs import records
from pipeline.inputs.files import File
from pipeline.inputs.records.columns import EACH, MISSING, Path, dotted, leaves
from pipeline.inputs.records.columns import pick as pick_value
from pipeline.inputs.records.delimited import DELIMITERS, Csv, Row, find_header, first_rows
from pipeline.inputs.splitting import SplitPoint
from pipeline.puzzles.sudoku.notations.blocks import entries
from pipeline.puzzles.sudoku.notations.cells import (
    Broken,
    Entry,
    Puzzle,
    as_text,
    broken,
    is_rounded,
    read_text,
)
from pipeline.puzzles.sudoku.notations.layout import find_layout
from pipeline.puzzles.sudoku.notations.lines import Layout
from pipeline.puzzles.sudoku.notations.pages import Page, merged, paged, pick
from pipeline.search import Column
from pipeline.tables import array_of

_PUZZLE_NAME = re.compile(
    r"(sudoku[ _]?)?(puzzle|quiz|quizze|question|problem|given|sudoku)s?([ _]?(string|text))?"
)
_MAY_BE_CELLS = re.compile(r"[0-9._*xX?·-](?:[^a-wyz0-9._*·-]*+[0-9A-Z._*x?·-]){15}|\w{100}")
_TEXT = Column("puzzle", "string", "")
_CELLS_SEEN, _LONGEST_CELL = 8, 2**16


@dataclasses.dataclass(frozen=True)
class PuzzleColumn:
    columns: records.ColumnReader
    """It reads the puzzles first, and then the columns that are kept."""
    side: int
    is_quick = True

    def split_points(self, file: File, step: int) -> list[SplitPoint]:
        return self.columns.split_points(file, step)

    def read(self, file: File, start: SplitPoint, stop: SplitPoint) -> Iterator[Page]:
        for batch in self.columns.read(file, start, stop):
            lines, kept = np.array(batch.lines), list(map(records.as_list, batch.columns[1:]))
            for page in self._pages(batch.columns[0], batch.problems):
                rows = slice(page.lines[0], page.lines[-1] + 1)
                yield page._replace(lines=lines[rows], kept=[each[rows] for each in kept])

    def _pages(self, cells: records.Values, problems: dict[int, str]) -> Iterator[Page]:
        """Their `lines` are places among the cells."""
        if not isinstance(cells, pa.StringArray) or cells.null_count:
            cells = array_of(_TEXT, map(as_text, records.as_list(cells)))
        _, offsets, data = cells.buffers()
        bounds = np.frombuffer(offsets, np.int32)[cells.offset :][: len(cells) + 1].astype(np.int64)
        picked, left = pick(data or b"", bounds[:-1], bounds[1:], self.side, among_words=False)
        others = (
            Entry(at, broken("", problems[at]) if at in problems else self._read(cells[at]))
            for at in left
        )
        return merged(picked, paged(others, self.side))

    def _read(self, cell: pa.Scalar) -> Puzzle | Broken:
        return read_cell(cell.as_buffer().to_pybytes().decode(errors="replace"), self.side)


def read_cell(text: str, side: int | None = None) -> Puzzle | Broken:
    """All of the text, or else the one grid that it holds among other words."""
    whole = read_text(text[: _LONGEST_CELL + 1], side)
    if isinstance(whole, Puzzle) or len(text) > _LONGEST_CELL or not _MAY_BE_CELLS.search(text):
        return whole
    lines, found = text.splitlines(), []
    with contextlib.suppress(InputError):
        layout = Layout(side, blanks=("_", "-", "*")) if side else find_layout(lines, None)
        found = [each.content for each in entries(enumerate(lines, 1), layout)] if layout else []
    if len(found) > 1:
        return broken(text, f"it holds {len(found)} grids or parts of grids")
    return found[0] if found else whole


def find_csv(head: str, column: str | None) -> Csv | None:
    """A table has a row of several fields, with a grid in one, under a header.

    With no header it must have two grids in that row. Otherwise it is a list, with remarks.
    """
    if column and not column.isdigit():
        return dataclasses.replace(find_header(head, [[column]]), has_comments=True)
    for delimiter in filter(head.__contains__, DELIMITERS + " "):
        rows = first_rows(head, delimiter)
        above = list(itertools.takewhile(lambda row: not any(map(_is_data, row.fields)), rows))
        first = next((row for row in rows[len(above) :] if len(row.fields) > 1), None)
        if first is None or not any(map(_is_data, first.fields)):
            continue
        if header := delimiter != " " and _header(above, first):
            return dataclasses.replace(header.as_header(), has_comments=True)
        if column or sum(isinstance(read_text(each), Puzzle) for each in first.fields) > 1:
            names = tuple(str(place) for place, _ in enumerate(first.fields, 1))
            line = rows[len(above)].line
            line = min(
                [line, *(row.line for row in above if _MAY_BE_CELLS.search("".join(row.fields)))]
            )
            return Csv(delimiter, names, line, has_header=False, has_comments=True)
    return None


def _header(above: Sequence[Row], first: Row) -> Row | None:
    """The last row that names a column of puzzles, or else the first as wide as the data."""
    rows = [row for row in above if row.filled > 1 or (len(row.fields) == 2 and row.fields[1])]
    named = [row for row in rows if any(map(_names_puzzles, row.fields))]
    as_wide = (row for row in rows if len(row.fields) == len(first.fields))
    return named[-1] if named else next(as_wide, None)


def _is_data(field: str) -> bool:
    is_grid = _MAY_BE_CELLS.search(field) and isinstance(read_cell(field), Puzzle)
    return bool(is_grid) or is_rounded(field) or bool(re.search("[0-9.]{30}", field))


def is_one_record(table: records.Table, name: str | None) -> bool:
    """Whether a lone JSON object has a puzzle of its own, and doesn't just hold a list of them."""
    path = table.find(name) if name else (puzzle_column(table, None) or [None])[0]
    return path is not None and not _is_list_of_grids(table.sample[0], path)


def puzzle_column(table: records.Table, name: str | None) -> tuple[Path, int] | None:
    """The column of puzzles and their side. None if it has no grid at all.

    That is the one given, or else the one with a usual name, or else the only one with blanks.
    """
    if name:
        path = table.require(name, "--puzzle-column")
        return path, next((each.side for each in _grids(table, path)), 9)
    columns = leaves(table.sample)
    named = [path for path in columns if path and _names_puzzles(str(path[-1]))]
    grids = {path: found for path in named if (found := _grids(table, path))}
    if not grids:
        grids = {path: found for path in columns if (found := _grids(table, path))}
        unsolved = {path: found for path, found in grids.items() if _have_blanks(found)}
        is_spoilt = named and not unsolved and _has_text(table, named[0])
        grids = {named[0]: []} if is_spoilt else unsolved or grids
    ours = [path for path in grids if dotted(path).strip().lower() == "puzzle"]
    match ours or list(grids):
        case [path]:
            return path, grids[path][0].side if grids[path] else 9
        case [first, second, *_]:
            every = dotted([*first[:-1], EACH, *[EACH] * _is_list_of_grids(table.sample[0], first)])
            others = f", or read all of them with --rows '{every}'" * (len(table.sample) == 1)
            raise InputError(
                f"{table.file.name}: the columns {dotted(first)} and {dotted(second)} both hold "
                f"grids: choose one with --puzzle-column{others}"
            )
    return None


def _grids(table: records.Table, path: Path) -> list[Puzzle]:
    """Those of the column's first cells that may be grids."""
    cells = (
        pick_value(each, (*path, *[0] * _is_list_of_grids(each, path))) for each in table.sample
    )
    texts = (as_text(cell) for cell in cells if cell is not MISSING)
    likely = itertools.islice(filter(_MAY_BE_CELLS.search, texts), _CELLS_SEEN)
    return [each for each in map(read_cell, likely) if isinstance(each, Puzzle)]


def _is_list_of_grids(record: Any, path: Path) -> bool:
    """And not of cells or of rows. Sixteen items of sixteen cells each are the rows of one grid."""
    if not isinstance(items := pick_value(record, path), list) or not items:
        return False
    first = read_text(as_text(items[0]))
    return isinstance(first, Puzzle) and len(items) != len(first.grid)


def _have_blanks(grids: list[Puzzle]) -> bool:
    return any(0 in each.grid for each in grids)


def _has_text(table: records.Table, path: Path) -> bool:
    """Whether a column holds what is left of puzzles."""
    cells: Iterator[Any] = (pick_value(each, path) for each in table.sample)
    return any(isinstance(cell, str) and _is_data(cell) for cell in cells)


def _names_puzzles(heading: str) -> bool:
    return bool(_PUZZLE_NAME.fullmatch(heading.strip().lower()))
