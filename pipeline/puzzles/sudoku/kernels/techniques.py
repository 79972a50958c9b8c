"""The techniques, each as its definition. One call draws every conclusion that the board allows.

A *direct* technique needs no pencil marks: it rules candidates out only in the mind, and writes
down just the hidden single that this leaves.
"""

from pipeline.kernels import Array, step
from pipeline.kernels.bits import set_bits
from pipeline.kernels.machine import highest_bit, lowest_bit
from pipeline.puzzles.sudoku.kernels.board import (
    ALL_DIGITS,
    Board,
    Reason,
    beyond,
    candidates,
    cells_at,
    cells_of,
    cells_with,
    first_in,
    houses_with_one,
    only,
    peers,
    place,
    places,
    places_of_any,
    remove,
)
from pipeline.puzzles.sudoku.kernels.subsets import find_subsets, subset
from pipeline.puzzles.sudoku.kernels.vectors import (
    Vector,
    each_cell,
    nonzero_lanes,
    store,
    zeros,
)


@step
def full_house(board: Board) -> None:
    """A house has one empty cell."""
    empty = places_of_any(board, ALL_DIGITS)
    for house in set_bits(houses_with_one(empty)):
        cell = first_in(house, empty)
        digits = candidates(board, cell)
        place(board, lowest_bit(digits), cell, Reason(1 << house, digits, only(cell)))


@step
def hidden_single(board: Board, houses: int) -> None:
    """A digit has one place in a house."""
    digits = 0
    for digit in range(9):  # Most have none, and a branch for each would be mispredicted.
        digits |= (houses_with_one(places(board, digit)) & houses != 0) << digit
    for digit in set_bits(digits):
        for house in set_bits(houses_with_one(places(board, digit)) & houses):
            cell = first_in(house, places(board, digit))
            place(board, digit, cell, Reason(1 << house, 1 << digit, only(cell)))


@step
def naked_single(board: Board) -> None:
    """A cell has one candidate."""
    for cell in each_cell(cells_with(board, 1)):
        digits = candidates(board, cell)
        place(board, lowest_bit(digits), cell, Reason(0, digits, only(cell)))


@step
def locked_candidates(board: Board, houses: int, direct: bool) -> None:
    """A digit's places in one house all lie in another, so it goes nowhere else in that other.

    That is *pointing* if the first is a box, and *claiming* if it is a line.
    """
    for digit in range(9):
        cells = places(board, digit)
        for house in range(lowest_bit(houses), highest_bit(houses) + 1):
            ruled_out = cells & beyond(house, board.places[digit, house])
            if not nonzero_lanes(ruled_out):
                continue
            reason = Reason(1 << house, 1 << digit, cells & cells_of(1 << house))
            if direct:
                _place_single(board, digit, cells & ~ruled_out, houses, reason)
            else:
                remove(board, 1 << digit, ruled_out, reason)


@step
def hidden_subset(board: Board, size: int, direct: bool) -> None:
    """Two digits have two places in a house, or three have three, so no other digit goes there."""
    for index in range(find_subsets(board.subsets, board.places, size)):
        house, digits, positions = subset(board.subsets, index)
        reason = Reason(1 << house, digits, cells_at(house, positions))
        if direct:
            for digit in set_bits(ALL_DIGITS ^ digits):
                left = places(board, digit) & ~reason.cells
                _place_single(board, digit, left, 1 << house, reason)
        else:
            remove(board, ALL_DIGITS ^ digits, reason.cells, reason)


@step
def naked_subset(board: Board, size: int) -> None:
    """Two cells of a house have two candidates, or three have three, which its others then lose."""
    _list_candidates(board, board.subsets.matrix)
    for index in range(find_subsets(board.subsets, board.subsets.matrix, size)):
        house, positions, digits = subset(board.subsets, index)
        cells = cells_at(house, positions)
        remove(board, digits, cells_of(1 << house) & ~cells, Reason(1 << house, digits, cells))


@step
def fish(board: Board, size: int) -> None:
    """A digit's places in two rows lie in two columns, so it goes nowhere else in those columns.

    That is an *X-wing*, also with rows and columns swapped. With three of each it is a *swordfish*.
    """
    _list_lines(board, board.subsets.matrix)
    for index in range(find_subsets(board.subsets, board.subsets.matrix, size)):
        lane, lines, crossed = subset(board.subsets, index)
        digit = lane % 9
        base, cover = (lines, crossed << 9) if lane < 9 else (lines << 9, crossed)
        reason = Reason(base, 1 << digit, places(board, digit) & cells_of(base))
        remove(board, 1 << digit, cells_of(cover) & ~cells_of(base), reason)


@step
def wing(board: Board, size: int) -> None:
    """A cell with xy sees one with xz and one with yz, so a cell that sees both of those isn't z.

    That is an *XY-wing*. In an *XYZ-wing* the first cell has xyz, and has to be seen as well.
    """
    pairs = cells_with(board, 2)
    for pivot in each_cell(cells_with(board, size)):
        digits = candidates(board, pivot)
        for z in set_bits(digits if size == 3 else ALL_DIGITS ^ digits):
            x, y = lowest_bit(digits & ~(1 << z)), highest_bit(digits & ~(1 << z))
            wings = peers(pivot) & pairs & places(board, z)
            with_x, with_y = wings & places(board, x), wings & places(board, y)
            if not (nonzero_lanes(with_x) != 0) & (nonzero_lanes(with_y) != 0):
                continue
            for one in each_cell(with_x):
                for other in each_cell(with_y):
                    seen = peers(one) & peers(other) & peers(pivot if size == 3 else one)
                    cells = only(pivot) | only(one) | only(other)
                    remove(board, 1 << z, seen, Reason(0, digits | 1 << z, cells))


@step
def _place_single(board: Board, digit: int, cells: Vector, houses: int, reason: Reason) -> None:
    """Place a digit if one of these houses has only one of these cells for it."""
    for house in set_bits(houses_with_one(cells) & houses):
        place(board, digit, first_in(house, cells), reason)


@step
def _list_candidates(board: Board, matrix: Array) -> None:
    """Row i gets, in each house's lane, the candidates of that house's cell i."""
    for position in range(9):
        digits = zeros(board.places)
        for digit in range(9):
            digits = digits | (places(board, digit) >> position & 1) << digit
        store(matrix, position, digits)


@step
def _list_lines(board: Board, matrix: Array) -> None:
    """Row i gets each digit's places in row i, a digit to a lane, and then those in column i."""
    for line in range(9):
        store(matrix, line, zeros(matrix))
        for digit in range(9):
            matrix[line, digit] = board.places[digit, line]
            matrix[line, 9 + digit] = board.places[digit, 9 + line]
