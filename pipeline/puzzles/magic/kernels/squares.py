"""Classifies finished squares: which of their images are wanted, and what kind each is.

Squares are laid out as `rules` draws them. A symmetry lists, for each cell of an image, the cell
of the original that it comes from:

    original   a b c      symmetry   6 3 0      image   g d a
               d e f                 7 4 1              h e b
               g h i                 8 5 2              i f c
"""

import numpy as np

from pipeline.kernels import Array, kernel, step
from pipeline.puzzles.magic.rules import Puzzle, Squares, broken_diagonals


def wanted_images(puzzle: Puzzle, squares: Squares, symmetries: Array) -> Squares:
    """The images that have the givens, and are canonical if they must be."""
    images = np.empty((len(squares) * len(symmetries), puzzle.cells), np.int16)
    givens = puzzle.given_ranks()
    return images[: _keep_images(squares, symmetries, givens, puzzle.order, puzzle.unique, images)]


def kinds(puzzle: Puzzle, squares: Squares, *, magic: bool) -> dict[str, Array]:
    """Whether each square is canonical, pandiagonal and associative."""
    flags = np.zeros((3, len(squares)), np.bool_)
    numbers, diagonals = np.array(puzzle.numbers, np.int64), broken_diagonals(puzzle.order)
    _mark_kinds(squares, numbers, diagonals, puzzle.sum, magic, flags)
    return dict(zip(("canonical", "pandiagonal", "associative"), flags, strict=True))


@kernel
def _keep_images(
    squares: Array, symmetries: Array, givens: Array, order: int, unique: bool, images: Array
) -> int:
    kept, last = 0, order * order - 1
    for index in range(len(squares)):
        square = squares[index]
        for turn in range(len(symmetries)):
            source = symmetries[turn]
            wanted = not unique or _is_canonical(
                square[source[0]],
                min(square[source[order - 1]], square[source[-order]], square[source[last]]),
                square[source[1]],
                square[source[order]],
            )
            for given in range(len(givens)):
                wanted &= square[source[givens[given, 0]]] == givens[given, 1]
            if wanted:
                for cell in range(last + 1):
                    images[kept, cell] = square[source[cell]]
                kept += 1
    return kept


@step
def _is_canonical(first: int, other_corners: int, beside: int, below: int) -> bool:
    """Numbers differ, so the least corner leaves two images, and its neighbours decide."""
    return (first < other_corners) & (beside < below)


@kernel
def _mark_kinds(
    squares: Array, numbers: Array, diagonals: Array, total: int, magic: bool, flags: Array
) -> None:
    order = diagonals.shape[1]
    for index in range(len(squares)):
        square = squares[index]
        other_corners = min(square[order - 1], square[-order], square[-1])
        flags[0, index] = _is_canonical(square[0], other_corners, square[1], square[order])
        if magic:
            flags[1, index] = _all_add_up(square, numbers, diagonals, total)
            flags[2, index] = _is_associative(square, numbers)


@step
def _all_add_up(square: Array, numbers: Array, lines: Array, total: int) -> bool:
    for line in range(len(lines)):
        rest = total
        for place in range(lines.shape[1]):
            rest -= numbers[square[lines[line, place]]]
        if rest:
            return False
    return True


@step
def _is_associative(square: Array, numbers: Array) -> bool:
    pair = numbers[square[0]] + numbers[square[-1]]
    for cell in range(1, (len(square) + 1) // 2):
        if numbers[square[cell]] + numbers[square[-1 - cell]] != pair:
            return False
    return True
