"""A 9×9 puzzle's candidates as the techniques see them, and the two things that one can conclude.

A set of cells is a vector with a lane for each house, and in each lane a bit for each of that
house's cells. So a cell is in a set three times over, and one operation asks about every house.

    lane     0 ... 8      9 ... 17      18 ... 26      r2c4 is bit 3 of lane 1, bit 1 of lane 12,
             rows         columns       boxes          and bit 3 of lane 19

The board has such a set for each digit, from 0: the empty cells in which it may still go.
A technique reads `places`, and what it concludes goes to `after`, until `commit`.
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, step
from pipeline.kernels.bits import set_bits
from pipeline.kernels.machine import lowest_bit
from pipeline.puzzles.sudoku.kernels.subsets import Subsets, new_subsets
from pipeline.puzzles.sudoku.kernels.vectors import (
    Vector,
    lane,
    load,
    new_matrix,
    nonzero_lanes,
    store,
    where_zero,
    zeros,
)

ALL_DIGITS = 0o777
ROWS, COLUMNS, BOXES = 0o777, 0o777 << 9, 0o777 << 18
LINES = ROWS | COLUMNS

_NO_CELL = -1
_FILLED = 9
_CONCLUSIONS, _HOUSES, _DIGITS, _CELL, _DIGIT = range(5)


def _cell_sets(members: Array) -> Array:
    """A vector for each row of a matrix that says which of the 81 cells are in it."""
    sets = new_matrix(len(members), np.uint16)
    sets[:, :27] = members[:, _CELLS_OF] @ (1 << np.arange(9))
    return sets


def _locking_tables() -> tuple[Array, Array]:
    """By house and mask of its cells, a row of the second table, which is what `beyond` gives."""
    rows, sets = np.zeros((27, 512), np.uint8), [np.zeros(81, np.bool_)]
    masks = np.arange(1, 512)
    for house, other in zip(*np.nonzero(_IN_HOUSE.astype(int) @ _IN_HOUSE.T == 3), strict=True):
        rows[house, masks[masks & ~_HOUSE_SETS[other, house].item() == 0]] = len(sets)
        sets.append(_IN_HOUSE[other] & ~_IN_HOUSE[house])
    return rows, _cell_sets(np.array(sets))


_GRID = np.arange(81, dtype=np.uint8).reshape(9, 9)
_CELLS_OF = np.vstack([_GRID, _GRID.T, _GRID.reshape(3, 3, 3, 3).swapaxes(1, 2).reshape(9, 9)])
_IN_HOUSE = (_CELLS_OF[:, :, None] == np.arange(81)).any(axis=1)
_CELL_SETS = _cell_sets(np.eye(81, dtype=np.bool_))
_HOUSE_SETS = _cell_sets(_IN_HOUSE)
_PEER_SETS = _cell_sets(_IN_HOUSE.T @ _IN_HOUSE) & ~_CELL_SETS
_BEYOND_ROWS, _BEYOND_SETS = _locking_tables()


class Board(NamedTuple):
    places: Array
    after: Array
    """The same rows, less what has been ruled out. The last has the cells that have been filled."""
    subsets: Subsets
    explains: bool
    """Whether a technique may draw only one conclusion, whose reason is kept."""
    note: Array
    """The conclusions since the last commit; then the reason's houses and digits, and the cell
    and digit that it placed."""
    pattern: Array
    """The reason's cells."""


class Reason(NamedTuple):
    """The pattern that a technique found."""

    houses: int
    digits: int
    cells: Vector


def new_board(*, explains: bool = False) -> Board:
    places, after, pattern = (new_matrix(rows, np.uint16) for rows in (9, 10, 1))
    return Board(places, after, new_subsets(), explains, np.zeros(5, np.int64), pattern)


class Conclusion(NamedTuple):
    """A `Reason` as lists, with digits from 1, and the cell and digit or digits that it settles."""

    houses: list[int]
    digits: list[int]
    cells: list[int]
    placed: tuple[int, int] | None
    removed: list[tuple[int, int]]


def conclusion(board: Board) -> Conclusion:
    """The one that a board which `explains` has drawn."""
    _, houses, digits, cell, digit = board.note.tolist()
    lost = candidate_lists(board.places & ~board.after[:_FILLED])
    return Conclusion(
        houses=[house for house in range(27) if houses >> house & 1],
        digits=[each + 1 for each in range(9) if digits >> each & 1],
        cells=[at for at, marked in enumerate(candidate_lists(board.pattern)) if marked],
        placed=None if cell == _NO_CELL else (cell, digit + 1),
        removed=[(at, each) for at in range(81) for each in lost[at] if cell == _NO_CELL],
    )


def candidate_lists(places: Array) -> list[list[int]]:
    """For each cell, the rows that have it, from 1."""
    has_cell = (places[:, :9, None] >> np.arange(9) & 1).reshape(len(places), 81)
    return [[row for row, has in enumerate(each, 1) if has] for each in has_cell.T.tolist()]


@step
def set_up(board: Board, puzzle: Array) -> None:
    for digit in range(9):
        store(board.after, digit, ~zeros(board.after))
    filled = ~cells_of(ROWS)
    for band in range(0, 81, 27):
        clues = 0
        for cell in range(27):
            clues |= (puzzle[np.uint64(band + cell)] != 0) << cell
        for cell in set_bits(clues):
            _rule_out(board, puzzle[band + cell] - 1, peers(band + cell))
            filled = filled | only(band + cell)
    store(board.after, _FILLED, filled)
    commit(board)


@step
def keep_candidates(board: Board, candidates: Array) -> None:
    """Go by pencil marks: a mask of digits for each cell."""
    for cell in range(81):
        for digit in set_bits(ALL_DIGITS & ~candidates[cell]):
            _rule_out(board, digit, only(cell))
    commit(board)


@step
def place(board: Board, digit: int, cell: int, reason: Reason) -> None:
    if _accept(board, reason, cell, digit):
        _rule_out(board, digit, peers(cell))
        store(board.after, _FILLED, load(board.after, _FILLED) | only(cell))


@step
def remove(board: Board, digits: int, cells: Vector, reason: Reason) -> None:
    """Nothing is concluded if those cells have none of these candidates."""
    if nonzero_lanes(places_of_any(board, digits) & cells) and _accept(board, reason, _NO_CELL, 0):
        for digit in set_bits(digits):
            _rule_out(board, digit, cells)


@step
def has_concluded(board: Board) -> bool:
    return board.note[_CONCLUSIONS] > 0


@step
def commit(board: Board) -> None:
    empty = ~load(board.after, _FILLED)
    for digit in range(9):
        store(board.places, digit, load(board.after, digit) & empty)
    board.note[_CONCLUSIONS] = 0


@step
def is_full(board: Board) -> bool:
    return not nonzero_lanes(~load(board.after, _FILLED))


@step
def _accept(board: Board, reason: Reason, cell: int, digit: int) -> bool:
    if board.explains:
        if has_concluded(board):
            return False
        note = board.note
        note[_HOUSES], note[_DIGITS], note[_CELL], note[_DIGIT] = (
            reason.houses,
            reason.digits,
            cell,
            digit,
        )
        store(board.pattern, 0, reason.cells)
    board.note[_CONCLUSIONS] = 1
    return True


@step
def _rule_out(board: Board, digit: int, cells: Vector) -> None:
    store(board.after, digit, load(board.after, digit) & ~cells)


@step
def places(board: Board, digit: int) -> Vector:
    return load(board.places, digit)


@step
def places_of_any(board: Board, digits: int) -> Vector:
    cells = zeros(board.places)
    for digit in set_bits(digits):
        cells = cells | places(board, digit)
    return cells


@step
def candidates(board: Board, cell: int) -> int:
    row, column = divmod(np.uint8(cell), np.uint8(9))
    digits = 0
    for digit in range(9):
        digits |= (board.places[digit, row] >> column & 1) << digit
    return digits


@step
def cells_with(board: Board, count: int) -> Vector:
    """Those that have exactly so many candidates: 1, 2 or 3."""
    one = two = three = four = zeros(board.places)
    for digit in range(9):
        cells = places(board, digit)
        four, three, two, one = (
            four | three & cells,
            three | two & cells,
            two | one & cells,
            one | cells,
        )
    return one & ~two if count == 1 else two & ~three if count == 2 else three & ~four


@step
def only(cell: int) -> Vector:
    return load(_CELL_SETS, cell)


@step
def peers(cell: int) -> Vector:
    return load(_PEER_SETS, cell)


@step
def cells_of(houses: int) -> Vector:
    cells = zeros(_HOUSE_SETS)
    for house in set_bits(houses):
        cells = cells | load(_HOUSE_SETS, house)
    return cells


@step
def cells_at(house: int, positions: int) -> Vector:
    cells = zeros(_CELL_SETS)
    for position in set_bits(positions):
        cells = cells | only(_CELLS_OF[house, position])
    return cells


@step
def beyond(house: int, positions: int) -> Vector:
    """If these cells of a house all lie in one other house, the rest of that one."""
    return load(_BEYOND_SETS, _BEYOND_ROWS[house, positions])


@step
def first_in(house: int, cells: Vector) -> int:
    return _CELLS_OF[house, lowest_bit(lane(cells, house))]


@step
def houses_with_one(cells: Vector) -> int:
    """The houses that have exactly one of these cells."""
    return nonzero_lanes(cells & where_zero(cells & cells - 1))
