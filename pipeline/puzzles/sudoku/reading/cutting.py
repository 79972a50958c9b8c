"""Cuts a stretch of rows into grids, though some rows may be missing, or be no part of a grid.

A *spare* row could be left out: it is empty, or a count, or a label. The rules, in order:

1. If there is just one way to space the grids evenly, with only spare rows left over, that is it.
2. Otherwise each grid lies where it can with no clash in a column or a box. If that is in two
   places it is invalid, and if in none it ends where the next grid can begin.
"""

import itertools
from collections.abc import Iterator, Sequence

from pipeline.puzzles.sudoku.alphabets import BLANKS
from pipeline.puzzles.sudoku.reading.layout import Entry
from pipeline.puzzles.sudoku.reading.lines import Line
from pipeline.puzzles.sudoku.reading.notation import (
    broken,
    number_share,
    numbers_the_columns,
    read_cells,
)
from pipeline.puzzles.sudoku.shapes import Shape
from pipeline.wording import counted

LONGEST_COUNT = 10
_MOST_SPARE_ROWS = 4
_BORDER_CELLS = ("-", "_", "*", "")
_EDGE_IS_UNCLEAR = "its first or last row could be a spacer or a label: write its blanks as 0"
_END_IS_UNCLEAR = "a row is missing from it or from the next grid: put an empty line between them"


def grids_of(rows: list[Line], shape: Shape, ended: bool) -> Iterator[Entry]:
    """Unless the rows have `ended`, the last grids may be wrong, and are to be read again."""
    # Where the blanks are written in another way, an empty row is a border.
    if any(map(is_border, rows)):
        written = {cell for row in rows if not is_border(row) for cell in row.cells}
        rows = [row for row in rows if not is_border(row) or row.cells[0] in written]
    if len(rows) == shape.side:
        return iter([entry_of(rows, shape.side)])
    stretch = _Stretch(rows, shape)
    if starts := stretch.even_starts(ended):
        return (entry_of(rows[start : start + shape.side], shape.side) for start in starts)
    return stretch.one_by_one()


def entry_of(rows: Sequence[Line], side: int, problem: str | None = None) -> Entry:
    text = " ".join(row.text for row in rows)
    if odd := next((row for row in rows if len(row.cells) != side), None):
        problem = f"line {odd.number} has {len(odd.cells)} cells, not {side}"
    elif len(rows) != side:
        problem = f"it has {counted(len(rows), 'row')}, not {side}"
    if problem:
        return Entry(rows[0].number, broken(text, problem))
    return Entry(rows[0].number, read_cells([cell for row in rows for cell in row.cells], text))


def is_border(row: Line) -> bool:
    """Whether a row could be one. It could also be an empty row of a grid."""
    return row.cells[0] in _BORDER_CELLS and len(set(row.cells)) == 1


class _Stretch:
    def __init__(self, rows: list[Line], shape: Shape) -> None:
        self.rows, self.shape, self.side = rows, shape, shape.side
        self.labels = {at for at, row in enumerate(rows) if _may_be_a_label(row)}
        self.counts = {at for at, row in enumerate(rows) if _may_be_a_count(row, shape.side)}
        borders = {at for at, row in enumerate(rows) if is_border(row)}
        self.spare = self.labels | self.counts | borders

    def even_starts(self, ended: bool) -> Sequence[int]:
        """Where the grids begin, if rule 1 settles it."""
        end = max(set(range(len(self.rows))) - self.spare, default=-1) + 1
        found = set()
        for above, between in itertools.product(range(_MOST_SPARE_ROWS + 1), repeat=2):
            starts = range(above, end, self.side + between)
            if starts and self._fit(starts, ended):
                found.add(starts)
        return found.pop() if len(found) == 1 else ()

    def one_by_one(self) -> Iterator[Entry]:
        """Rule 2."""
        blocks: list[tuple[range, str | None]] = []
        end = 0
        for first in range(len(self.rows)):
            if first < end or first in self.spare:
                continue
            if starts := [at for at in self._starts_round(first, end) if self._is_sound(at)]:
                block = range(starts[0], starts[0] + self.side)
                blocks.append((block, _EDGE_IS_UNCLEAR if len(starts) > 1 else None))
            else:
                block = self._broken_block(min(first, max(end, len(self.rows) - self.side)))
                if blocks and len(block) < self.side and self._is_sound(block.stop - self.side):
                    blocks[-1] = blocks[-1][0], _END_IS_UNCLEAR
                blocks.append((block, None))
            end = block.stop
        for block, problem in blocks:
            yield entry_of(self.rows[block.start : block.stop], self.side, problem)

    def _fit(self, starts: range, ended: bool) -> bool:
        if ended and starts[-1] + self.side > len(self.rows):
            return False
        stops = [0, *(start + self.side for start in starts)]
        gaps = [set(range(*ends)) for ends in zip(stops, [*starts, len(self.rows)], strict=True)]
        if not all(gap <= self.spare for gap in gaps):
            return False
        # A label is also a possible row. It is one only if every grid has a label above it.
        labelled = [not gap.isdisjoint(self.labels) for gap in gaps]
        if any(labelled) and (not all(labelled[:-1]) or (ended and labelled[-1])):
            return False
        if not ended:  # The count of rows says nothing yet, so a lost row shows only as a clash.
            return all(map(self._is_sound, starts[:-1]))
        return not any(map(self._is_misplaced, starts))

    def _is_misplaced(self, start: int) -> bool:
        """Whether a grid clashes here, and would not with other spare rows at its edges."""
        own = [at for at in range(start, start + self.side) if at not in self.spare]
        if not own:
            return True
        others = set(self._starts_round(own[0], 0)) - {start}
        moves = [at for at in others if self._differ_in_spare_rows(at, start)]
        return any(map(self._is_sound, moves)) and not self._is_sound(start)

    def _differ_in_spare_rows(self, one: int, other: int) -> bool:
        return set(range(one, one + self.side)) ^ set(range(other, other + self.side)) <= self.spare

    def _starts_round(self, first: int, lowest: int) -> range:
        """Where a grid could begin if this is the first of its rows that is not spare."""
        start = first
        while start > max(lowest, first - self.side + 1) and start - 1 in self.spare:
            start -= 1
        return range(start, first + 1)

    def _broken_block(self, start: int) -> range:
        """It is as near to a grid's height as lets a sound grid, or nothing, follow it."""
        for height in sorted(range(1, 2 * self.side), key=lambda height: abs(height - self.side)):
            stop = start + height
            following = (at for at in range(stop, len(self.rows)) if at not in self.spare)
            first = next(following, None)
            if first is None or any(map(self._is_sound, self._starts_round(first, stop))):
                return range(start, min(stop, len(self.rows)))
        return range(start, start + self.side)

    def _is_sound(self, start: int) -> bool:
        """Whether a grid begins here that has no clue twice in a column or a box."""
        rows = self.rows[start : start + self.side] if start >= 0 else []
        if len(rows) != self.side or any(len(row.cells) != self.side for row in rows):
            return False
        height, width = self.shape.box_height, self.shape.box_width
        clues = [
            (cell, column, (at // height, column // width))
            for at, row in enumerate(rows)
            for column, cell in enumerate(row.cells)
            if cell not in BLANKS
        ]
        in_columns = {(cell, column) for cell, column, _ in clues}
        return len(in_columns) == len({(cell, box) for cell, _, box in clues}) == len(clues)


def _may_be_a_label(row: Line) -> bool:
    """The columns' numbers, or the grid's own in a spreadsheet's first cell."""
    is_lone_number = row.cells[0] not in BLANKS and row.cells[-1] == "" and not any(row.cells[1:])
    return is_lone_number or numbers_the_columns(row.cells)


def _may_be_a_count(row: Line, side: int) -> bool:
    if len(row.cells) == side:
        return False
    return len(row.cells) <= LONGEST_COUNT or number_share(row.cells) < 1
