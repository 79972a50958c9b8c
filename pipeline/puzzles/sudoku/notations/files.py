"""Chooses the reader of a file of puzzles, by the first rule that fits its start."""

import contextlib
import json
import re
from collections.abc import Callable, Sequence
from typing import Protocol

from pipeline.errors import InputError, errors_in
from pipeline.inputs import records
from pipeline.inputs.files import File, NotDataError, read_head
from pipeline.inputs.records.arrow import arrow_format
from pipeline.inputs.records.columns import Path, describe_columns
from pipeline.inputs.records.delimited import Csv
from pipeline.inputs.records.json_rows import JsonFormat
from pipeline.inputs.splitting import Reader
from pipeline.inputs.text import head_text
from pipeline.puzzles.sudoku.notations import npy, opensudoku
from pipeline.puzzles.sudoku.notations.cells import Puzzle, as_text, read_text
from pipeline.puzzles.sudoku.notations.columns import (
    find_csv,
    is_list_of_grids,
    puzzle_column,
    puzzle_columns,
)
from pipeline.puzzles.sudoku.notations.layout import find_layout
from pipeline.puzzles.sudoku.notations.tables import PuzzleColumn
from pipeline.puzzles.sudoku.notations.text import FreeText
from pipeline.puzzles.sudoku.notations.typed import Listed

_HEAD, _LONG_HEAD = 2**16, 2**20
"""How much of free text is looked at: first a little, and more if that holds no puzzle."""


class PuzzleReader(Reader, Protocol):
    """It reads `Page`s."""

    @property
    def side(self) -> int:
        """That of its first puzzle."""

    @property
    def is_quick(self) -> bool:
        """Whether reading takes less time than solving."""


def find_reader(
    file: File,
    side: int | None = None,
    column: str | None = None,
    rows: str | None = None,
    kept_paths: Callable[[records.Table], Sequence[Path]] = lambda table: (),
) -> PuzzleReader:
    """`NotDataError` if it holds no puzzle."""
    start = read_head(file, 8)
    if start.startswith(npy.MAGIC):
        return npy.reader(file, side)
    head = "" if arrow_format(start) else head_text(file, _HEAD)
    if opensudoku.TAG.search(head) and head.lstrip().startswith("<"):
        return opensudoku.OpenSudoku()
    if puzzle := _json_grid(head):
        return Listed((puzzle.text,))
    try:
        table = records.open_table(
            file,
            rows,
            lambda head: find_csv(head, column),
            lambda each: bool(each.find(column) if column else puzzle_columns(each)),
        )
    except InputError:
        if _is_bare_list(head) and (reader := _free_text(file, head, side)):
            return reader
        raise
    if table and (found := puzzle_column(table, column)):
        has_lists = any(is_list_of_grids(each, found[0]) for each in table.sample)
        if has_lists and isinstance(table.format, JsonFormat):
            table, found = table.inside(found[0]), ((), found[1])
        return PuzzleColumn(table.reader([found[0]], kept_paths(table), {}), found[1])
    if table and not isinstance(table.format, Csv) and not _is_bare_list(head):
        raise NotDataError(
            f"{file.name} holds no puzzle: name their column with --puzzle-column, or their list "
            f"with --rows. {describe_columns(table.sample)}"
        )
    if reader := _free_text(file, head, side):
        return reader
    raise NotDataError(
        f"{file.name} holds no puzzle: in its first 1 MB, none is on a line, in a block of rows "
        "or in a table's column"
    )


def _free_text(file: File, head: str, side: int | None) -> FreeText | None:
    with errors_in(file.name):
        layout = find_layout(head.split("\n"), side)
    if not layout and len(head) > _HEAD // 4:
        head = head_text(file, _LONG_HEAD)
        with errors_in(file.name):
            layout = find_layout(head.split("\n"), side)
    return layout and FreeText(layout)


def _is_bare_list(head: str) -> bool:
    """Lists as Python or C writes them, or one to a line, only look like JSON."""
    has_lists = re.search(r"[\[{]", head) and not re.search(r"""\{\s*["']""", head)
    return bool(has_lists and ('"' not in head or re.match(r"\s*\[.*\],?\s*\n\s*\[", head)))


def _json_grid(head: str) -> Puzzle | None:
    """All of the text, if it is one array of a grid's cells or rows, however it is indented."""
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(head), list):
            puzzle = read_text(as_text(value))
            if isinstance(puzzle, Puzzle) and len(value) in (puzzle.side, puzzle.side**2):
                return puzzle
    return None
