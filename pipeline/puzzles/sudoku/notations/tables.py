"""Puzzles in a column of records: of CSV, JSON, Parquet, Arrow or a workbook."""

import contextlib
import dataclasses
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from pipeline.errors import InputError
from pipeline.inputs import records
from pipeline.inputs.files import File
from pipeline.inputs.splitting import SplitPoint
from pipeline.puzzles.sudoku.notations.blocks import entries
from pipeline.puzzles.sudoku.notations.cells import (
    Broken,
    Entry,
    Puzzle,
    as_text,
    broken,
    read_text,
)
from pipeline.puzzles.sudoku.notations.layout import find_layout
from pipeline.puzzles.sudoku.notations.lines import Layout
from pipeline.puzzles.sudoku.notations.pages import Page, merged, paged, pick
from pipeline.search import Column
from pipeline.tables import array_of

MAY_BE_CELLS = re.compile(r"\A(?:[^0-9._*xX?·-]*+.){16}|[A-Za-z]{100}", re.DOTALL)
"""Text with fewer digits and blanks than the smallest grid has cells is not looked into."""
_LABEL = re.compile(r"^(?=[^\n:]*?[a-z]{2})[^\n:]*:", re.MULTILINE)
_DOTS_AS_BLANKS, _FULL_STOP = re.compile(r"\. ?\.|\.[0-9]"), re.compile(r"(?<=[0-9_])\.(?!\S)")
_TEXT = Column("puzzle", "string", "")
_LONGEST_CELL = 2**16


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
    if isinstance(whole, Puzzle) or len(text) > _LONGEST_CELL or not MAY_BE_CELLS.search(text):
        return whole
    bare = _LABEL.sub(lambda label: label[0] if MAY_BE_CELLS.search(label[0]) else "", text)
    if not _DOTS_AS_BLANKS.search(bare):
        bare = _FULL_STOP.sub("", bare)
    lines, found = bare.splitlines(), []
    with contextlib.suppress(InputError):
        layout = Layout(side, blanks=("_", "-", "*")) if side else find_layout(lines, None)
        found = [each.content for each in entries(enumerate(lines, 1), layout)] if layout else []
    if len(found) > 1:
        return broken(text, f"it holds {len(found)} grids or parts of grids")
    return found[0] if found else whole
