"""Elimination for 9×9 puzzles, one to a vector lane, with no table and no branch.

A *plane* is a set of cells, held as three masks of 27 bits: one for the top rows of the boxes,
one for their middle rows and one for their bottom rows. In each mask a box has three neighbouring
bits, at `9 * stack + 3 * band`. A puzzle is nine planes: the cells where each digit may still go.

    the bits of a plane's cells           board: a column for each lane

    mask 0   0 1 2 |  9 10 11 | 18 19 20      rows  0-26   digits 1 to 9, three masks each
    mask 1   0 1 2 |  9 10 11 | 18 19 20      rows 27-29   OPEN
    mask 2   0 1 2 |  9 10 11 | 18 19 20      rows 30-32   PAIRS
             ------+----------+---------      rows 33-59   each digit's lone places
    mask 0   3 4 5 | 12 13 14 | 21 22 23
    ...
    mask 2   6 7 8 | 15 16 17 | 24 25 26

A *triad* is the three cells that a box shares with a row or a column. In a band or a stack, a
digit takes three triads, no two in one box or one line. Dropping the triads that are in no such
choice finds all locked candidates, and leaves every hidden single alone in its box. It also clears
a placed digit's row and column, so that placing a digit need only clear its box.
"""

from typing import TypeAlias

from pipeline.kernels import Array, step
from pipeline.puzzles.sudoku.kernels.vectors import Vector, load, nonzero_lanes, store, zeros

Plane: TypeAlias = tuple[Vector, Vector, Vector]

ALL_CELLS = 0o777_777_777
_FIRST_COLUMNS = 0o111_111_111
_FIRST_BANDS = 0o007_007_007

# The planes of a board. It is a matrix with three rows for each plane and a column for each lane.
DIGITS = 9
OPEN = 9  # the cells with two candidates or more
PAIRS = 10  # the cells with exactly two
_ALONE = 11  # from here, for each digit, the cells that are its only place in their box
PLANES = _ALONE + DIGITS


@step
def eliminate(board: Array) -> tuple[int, int, int, int]:
    """Apply each rule once to each digit.

    Returns four sets of lanes: those that have no solution, those that lost a candidate to a
    rule, those that settled a cell, and those that still have an open cell.
    """
    was_open = _load(board, OPEN)
    taken = (zeros(board), zeros(board), zeros(board))
    lost = zeros(board)
    placeable = ~zeros(board)
    for digit in range(DIGITS):
        before = _load(board, digit)
        places = _place_naked_singles(before, was_open)
        places = _fit_bands(places)
        places, alone, boxes = _fit_stacks(places)
        places = _without(places, taken)
        _store(board, digit, places)
        _store(board, _ALONE + digit, alone)
        taken = _either(taken, alone)
        lost = lost | _merged(_without(before, places))
        placeable = placeable & boxes
    filled, still_open = _count_candidates(board)
    empty = (filled[0] & filled[1] & filled[2]) ^ ALL_CELLS
    settled = _merged(_without(was_open, still_open))
    return (
        nonzero_lanes(empty | ~placeable & ALL_CELLS),
        nonzero_lanes(lost | settled),
        nonzero_lanes(settled),
        nonzero_lanes(_merged(still_open)),
    )


@step
def _count_candidates(board: Array) -> tuple[Plane, Plane]:
    """The cells with a candidate, and with several, once later digits have taken theirs."""
    taken = once = twice = thrice = (zeros(board), zeros(board), zeros(board))
    for digit in range(DIGITS - 1, -1, -1):
        places = _without(_load(board, digit), taken)
        _store(board, digit, places)
        taken = _either(taken, _load(board, _ALONE + digit))
        thrice = _either(thrice, _both(twice, places))
        twice = _either(twice, _both(once, places))
        once = _either(once, places)
    _store(board, OPEN, twice)
    _store(board, PAIRS, _without(twice, thrice))
    return once, twice


@step
def _place_naked_singles(places: Plane, still_open: Plane) -> Plane:
    """Clear the rest of each box in which a cell has no other candidate."""
    top, middle, bottom = _without(places, still_open)
    beside = _next_column(top | middle | bottom)
    beside = beside | _next_column(beside)
    return _without(
        places, (beside | middle | bottom, beside | top | bottom, beside | top | middle)
    )


@step
def _fit_bands(places: Plane) -> Plane:
    top, middle, bottom = _triads(places[0]), _triads(places[1]), _triads(places[2])
    return _both(
        places, (_beside_rows(middle, bottom), _beside_rows(top, bottom), _beside_rows(top, middle))
    )


@step
def _beside_rows(one: Vector, other: Vector) -> Vector:
    """The cells of a band's third row that leave these two rows a box each."""
    triads = _next_stack((one & _next_stack(other)) | (other & _next_stack(one))) & _FIRST_COLUMNS
    return (triads << 3) - triads


@step
def _fit_stacks(places: Plane) -> tuple[Plane, Plane, Vector]:
    """The places that are left, those alone in their box, and the columns of boxes with a place."""
    columns = _merged(places)
    one = _next_column(columns)
    other = _next_column(one)
    fitting = _next_band((one & _next_band(other)) | (other & _next_band(one)))
    top, middle, bottom = _both(places, (fitting, fitting, fitting))
    beside = one | other
    rivals = (beside | middle | bottom, beside | top | bottom, beside | top | middle)
    places = (top, middle, bottom)
    return places, _without(places, rivals), columns | beside


@step
def _triads(cells: Vector) -> Vector:
    """In each triad's first bit. The caller must mask the others."""
    return cells | cells >> 1 | cells >> 2


@step
def _next_column(cells: Vector) -> Vector:
    """Each cell takes the value of the next in its triad, and the last that of the first."""
    return (cells >> 1 & _FIRST_COLUMNS * 0o3) | (cells & _FIRST_COLUMNS) << 2


@step
def _next_band(cells: Vector) -> Vector:
    return (cells >> 3 & _FIRST_BANDS * 0o11) | (cells & _FIRST_BANDS) << 6


@step
def _next_stack(cells: Vector) -> Vector:
    """Leaves stray bits above the 27th, which the caller must mask."""
    return cells >> 9 | cells << 18


@step
def _load(board: Array, plane: int) -> Plane:
    return load(board, 3 * plane), load(board, 3 * plane + 1), load(board, 3 * plane + 2)


@step
def _store(board: Array, plane: int, cells: Plane) -> None:
    store(board, 3 * plane, cells[0])
    store(board, 3 * plane + 1, cells[1])
    store(board, 3 * plane + 2, cells[2])


@step
def _both(one: Plane, other: Plane) -> Plane:
    return one[0] & other[0], one[1] & other[1], one[2] & other[2]


@step
def _either(one: Plane, other: Plane) -> Plane:
    return one[0] | other[0], one[1] | other[1], one[2] | other[2]


@step
def _without(one: Plane, other: Plane) -> Plane:
    return one[0] & ~other[0], one[1] & ~other[1], one[2] & ~other[2]


@step
def _merged(cells: Plane) -> Vector:
    return cells[0] | cells[1] | cells[2]
