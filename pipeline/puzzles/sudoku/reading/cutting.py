"""Cuts a stretch of rows into grids, though some rows may be missing, or be no part of a grid.

A *spare* row could be left out: it is empty, or a count, or a label. A grid is *sound* if no clue
is twice in a column or a box. Rows that are taken from two grids seldom are. The rules, in order:

1. If there is just one way to space the grids evenly, that is it. Only spare rows may be left
   over, and a grid that takes one in must be sound.
2. Otherwise, of all the ways to cut the rows, those count that leave the fewest grids unsound,
   and then make the fewest. A grid on which they disagree is invalid.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pipeline.puzzles.sudoku.alphabets import BLANKS
from pipeline.puzzles.sudoku.reading.layout import Entry
from pipeline.puzzles.sudoku.reading.lines import Line
from pipeline.puzzles.sudoku.reading.notation import (
    are_numbers,
    broken,
    numbers_the_columns,
    read_cells,
)
from pipeline.puzzles.sudoku.shapes import Shape
from pipeline.wording import counted

LONGEST_COUNT = 10
_MAX_SPARE_ROWS, _MAX_EXTRA_ROWS = 4, 2
_BORDER_CELLS = ("-", "_", "*", "")
_EDGE_IS_UNCLEAR = "its first or last row could be a spacer or a label: write its blanks as 0"
_END_IS_UNCLEAR = "a row is missing or extra in it or in a grid beside it: put a line between them"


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
    return stretch.agreed_entries()


def entry_of(rows: Sequence[Line], side: int, problem: str | None = None) -> Entry:
    text = " ".join(row.text for row in rows).replace("\t", ",")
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
        counts = {at for at, row in enumerate(rows) if _may_be_a_count(row, shape.side)}
        self.borders = {at for at, row in enumerate(rows) if is_border(row)}
        self.spare = self.labels | counts | self.borders
        self.is_sound = functools.cache(self._is_sound)

    def even_starts(self, ended: bool) -> Sequence[int]:
        """Where the grids begin, if rule 1 settles it."""
        end = max(set(range(len(self.rows))) - self.spare, default=-1) + 1
        found = set()
        for above, between in itertools.product(range(_MAX_SPARE_ROWS + 1), repeat=2):
            starts = range(above, end, self.side + between)
            if starts and self._fit(starts, ended):
                found.add(starts)
        return found.pop() if len(found) == 1 else ()

    def agreed_entries(self) -> Iterator[Entry]:
        """Rule 2. The ways to cut are the paths from the first row to past the last."""
        count = len(self.rows)
        fewest = [(0, 0)] * (count + 1)  # Unsound grids and all grids, from each row on.
        best: list[list[int]] = [[] for _ in range(count)]
        for start in reversed(range(count)):
            ways = {
                stop: (fewest[stop][0] + unsound, fewest[stop][1] + grids)
                for stop, unsound, grids in self._steps(start)
            }
            fewest[start] = min(ways.values())
            best[start] = [stop for stop in ways if ways[stop] == fewest[start]]
        reached, blocks_of = {0}, defaultdict(list)
        for start in filter(reached.__contains__, range(count)):
            reached.update(best[start])
            for block in (range(start, stop) for stop in best[start]):
                for at in set(block) - self.spare:
                    blocks_of[at].append(block)
        start = 0
        while start < count:
            block = range(start, best[start][0])
            if rivals := {each for at in block for each in blocks_of[at]}:
                yield entry_of(self.rows[start : block.stop], self.side, self._doubt(block, rivals))
            start = block.stop

    def _steps(self, start: int) -> Iterator[tuple[int, int, int]]:
        """Each place to cut next, with the unsound grids and the grids that it makes."""
        whole = range(start, start + self.side)
        is_a_count = 2 * len(self.rows[start].cells) <= self.side
        if whole.stop <= len(self.rows) and not (is_a_count or self.spare.issuperset(whole)):
            yield whole.stop, not self.is_sound(start), 1
        if start in self.spare:
            yield start + 1, 0, 0
            return
        for stop in range(min(whole.stop + _MAX_EXTRA_ROWS, len(self.rows)), start, -1):
            if stop != whole.stop and stop - 1 not in self.spare:
                yield stop, 1, 1

    def _doubt(self, block: range, rivals: set[range]) -> str | None:
        if not self.is_sound(block.start):
            rivals = {each for each in rivals if len(each) == self.side}
        if rivals <= {block}:
            return None
        are_shifts = all(set(each) ^ set(block) <= self.spare for each in rivals)
        return _EDGE_IS_UNCLEAR if are_shifts else _END_IS_UNCLEAR

    def _fit(self, starts: range, ended: bool) -> bool:
        if ended and starts[-1] + self.side > len(self.rows):
            return False
        stops = [0, *(start + self.side for start in starts)]
        gaps = [set(range(*ends)) for ends in zip(stops, [*starts, len(self.rows)], strict=True)]
        if not all(gap <= self.spare for gap in gaps):
            return False
        # A label is also a possible row. It is one only if every grid has a label above it.
        if any(gap & self.labels for gap in gaps):
            labelled = [bool(gap - self.borders) for gap in gaps]
            if not all(labelled[:-1]) or (ended and labelled[-1]):
                return False
        with_spare = (at for at in starts if not self.spare.isdisjoint(range(at, at + self.side)))
        if not all(map(self.is_sound, (at for at in with_spare if ended or at != starts[-1]))):
            return False
        # Before the end the count of rows says nothing: a lost row shows as clash after clash.
        pairs = itertools.pairwise(() if ended else starts[:-1])
        return all(self.is_sound(one) or self.is_sound(other) for one, other in pairs)

    def _is_sound(self, start: int) -> bool:
        rows = self.rows[start : start + self.side]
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
    return len(row.cells) <= LONGEST_COUNT or not are_numbers(row.cells)
