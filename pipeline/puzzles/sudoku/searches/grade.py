"""Judges every answer in tables of sudoku, as `check` judges one."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import InputError
from pipeline.inputs import records
from pipeline.inputs.records.columns import Path
from pipeline.options import option
from pipeline.puzzles.answers import answers_in
from pipeline.puzzles.file_search import read_column_name
from pipeline.puzzles.grade_search import ANSWER, GradeSearch
from pipeline.puzzles.record_search import Cells, Problems, Readable, Wanted
from pipeline.puzzles.sudoku.checking import FAULTS, clue_clash, is_grid, judge
from pipeline.puzzles.sudoku.notations.cells import (
    ROUNDED_PROBLEM,
    Broken,
    Puzzle,
    as_text,
    is_rounded,
)
from pipeline.puzzles.sudoku.notations.columns import (
    PUZZLE_COLUMN_HELP,
    puzzle_column,
    puzzle_columns,
)
from pipeline.puzzles.sudoku.notations.tables import read_cell
from pipeline.search import Column

_PUZZLE = Column("puzzle", "string", "the cells in reading order, with . for a blank")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Grade(GradeSearch):
    """Judge tables of puzzles and answers, and say what is wrong with each wrong one.

    sweep sudoku grade completions.jsonl --keep-columns model
    sweep sudoku grade results.json --puzzle-column question --answer-column outputs.*.text
    """

    name = "sudoku grade"
    _faults = FAULTS
    _row_seconds = 1e-4

    puzzle_column: str | None = option(None, read_column_name, PUZZLE_COLUMN_HELP, metavar="NAME")

    @property
    def _wanted(self) -> dict[str, Wanted]:
        return {"puzzle_column": Wanted(()), "answer_column": ANSWER}

    @property
    def _own_columns(self) -> tuple[Sequence[Column], Sequence[Column]]:
        return [_PUZZLE], []

    def _has(self, table: records.Table, option: str) -> bool:
        if self._names(option):
            return super()._has(table, option)
        return bool(puzzle_columns(table, self._answer_paths(table)))

    def _path(self, table: records.Table, option: str, refused: dict[str, str]) -> Path:
        if self._names(option):
            return super()._path(table, option, refused)
        if not (found := puzzle_column(table, None, self._answer_paths(table))):
            raise table.no_column("of puzzles", "name one with --puzzle-column")
        return found[0]

    def _answer_paths(self, table: records.Table) -> list[Path]:
        """An answer may have blanks too, but is never the puzzle."""
        return [path for name in self._names("answer_column") if (path := table.find(name))]

    def _puzzles(self, cells: Cells, delimiter: str) -> tuple[Sequence[NDArray[Any]], Problems]:
        found = [_read(as_text(cell)) for cell in records.as_list(cells["puzzle_column"])]
        problems = {place: each for place, each in enumerate(found) if isinstance(each, str)}
        return [np.fromiter(found, object)], problems

    def _answers_in(self, cell: object) -> list[object]:
        if isinstance(cell, str | float) and is_rounded(str(cell)):
            raise InputError(f"its answer: {ROUNDED_PROBLEM}")
        return answers_in(cell, is_grid)

    def _judged(self, found: Readable) -> dict[str, Any]:
        [puzzles] = found.puzzles
        faults, reasons = zip(*map(self._judge, found.answers, puzzles), strict=True)
        return {"puzzle": [each.text for each in puzzles], "fault": faults, "reason": reasons}

    def _judge(self, answer: object, puzzle: Puzzle) -> tuple[str | None, str | None]:
        try:
            verdict = judge(answer, puzzle, self.require_tags)
        except InputError as error:
            return "unreadable", str(error)
        return verdict.fault, verdict.reason


@functools.lru_cache(maxsize=64)
def _read(text: str) -> Puzzle | str:
    """A puzzle, or why it is none. The samples of one are usually neighbours."""
    if isinstance(puzzle := read_cell(text), Broken):
        return f"its puzzle: {puzzle.problem}"
    return f"its clues clash: there are {clash}" if (clash := clue_clash(puzzle)) else puzzle
