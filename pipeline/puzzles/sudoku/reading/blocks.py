"""Gathers rows into stretches that hold whole grids, for `cutting` to cut apart.

A gap ends a stretch, unless the rows on both sides of it are bands, or make one grid together.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

from pipeline.puzzles.sudoku.reading.cutting import LONGEST_COUNT, entry_of, grids_of, is_border
from pipeline.puzzles.sudoku.reading.layout import Entry, Layout
from pipeline.puzzles.sudoku.reading.lines import Kind, Line
from pipeline.puzzles.sudoku.reading.notation import broken
from pipeline.puzzles.sudoku.shapes import shape_of, sides_beside

FEWEST_ROWS = 3
"""Fewer rows than this are more likely a count or a date than what is left of a grid."""

_MAX_HELD = 20_000
_GRIDS_READ_AGAIN = 4


def block_entries(lines: Iterable[Line], layout: Layout) -> Iterator[Entry]:
    """The puzzles in rows and gaps that have no title among them."""
    held: list[Line] = []
    for row in _rows_and_ends(lines, layout.side):
        if row is None:
            yield from _entries(held, layout)
            held = []
            continue
        held.append(row)
        if len(held) > _MAX_HELD:  # Memory stays flat in a stretch with no end.
            sure = _entries(held, layout, ended=False)[: 1 - _GRIDS_READ_AGAIN]
            yield from sure[:-1]
            held = [row for row in held if sure and row.number >= sure[-1].line]


def _rows_and_ends(lines: Iterable[Line], usual_side: int) -> Iterator[Line | None]:
    """The rows, with None after each stretch."""
    count, side, are_bands = 0, None, False
    for kind, rest in itertools.groupby(lines, lambda line: line.kind):
        run = list(itertools.islice(rest, _MAX_HELD)) if kind is Kind.ROW else []
        if not run or (len(run) == 1 and is_border(run[0]) and len(run[0].cells) != usual_side):
            continue
        own_side = _side_of(run, usual_side)
        is_band = own_side is not None and len(run) <= own_side // 2
        if own_side != side or not (count + len(run) == side or (is_band and are_bands)):
            yield None
            count, side, are_bands = 0, own_side, is_band
        count += len(run)
        yield from run
        yield from rest  # noqa: B031 - it goes on where `run` ended
    yield None


def _entries(rows: list[Line], layout: Layout, ended: bool = True) -> list[Entry]:
    side = _side_of(rows, layout.side)
    is_expected = side == layout.side and layout.format != "list"
    if side and (is_expected or len(rows) >= FEWEST_ROWS):
        return list(grids_of(rows, shape_of(side, layout.box), ended))
    # What is left are puzzles cut short, a grid of no known size, or mere numbers.
    rows = [row for row in rows if row.sound and not is_border(row)]
    if layout.format != "list":
        return [entry_of(rows, layout.side)] if len(rows) >= FEWEST_ROWS else []
    problem = f"it has {{}} of a puzzle's {layout.side**2} cells"
    return [
        Entry(row.number, broken(row.text, problem.format(len(row.cells))))
        for row in rows
        if row.number > layout.first_line or len(row.cells) > LONGEST_COUNT
    ]


def _side_of(rows: list[Line], usual_side: int) -> int | None:
    sides = sides_beside(usual_side)
    lengths = Counter(len(row.cells) for row in rows if row.sound and len(row.cells) in sides)
    return max(lengths, key=lambda side: (lengths[side], side), default=None)
