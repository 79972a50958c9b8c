"""Solves 9×9 puzzles as a person does: always by the easiest technique that helps.

Whatever a technique concludes, it or an easier one would still conclude later. So the hardest one
needed doesn't depend on the order of the steps, nor on how a puzzle is turned or relabelled.
Rating makes use of that: it draws many conclusions at once, and among the techniques that a
puzzle has needed already, it tries the quickest first.

A new technique needs its function in `techniques`, its rating in `scale`, a case here, and its
words in `rating/steps.py`.
"""

import numpy as np

from pipeline.kernels import Array, kernel, step
from pipeline.puzzles.sudoku.kernels import techniques
from pipeline.puzzles.sudoku.kernels.board import (
    BOXES,
    LINES,
    Board,
    commit,
    has_concluded,
    is_full,
    keep_candidates,
    set_up,
)
from pipeline.puzzles.sudoku.kernels.scale import Technique

_EASIEST_FIRST = [each for each in Technique if each.words]
_QUICKEST = (
    Technique.HIDDEN_SINGLE_IN_A_BOX,
    Technique.HIDDEN_SINGLE_IN_A_LINE,
    Technique.NAKED_SINGLE,
    Technique.POINTING,
    Technique.CLAIMING,
)
_COVERED_BY = {
    Technique.FULL_HOUSE: Technique.HIDDEN_SINGLE_IN_A_LINE,
    Technique.DIRECT_POINTING: Technique.POINTING,
    Technique.DIRECT_HIDDEN_PAIR: Technique.HIDDEN_PAIR,
    Technique.DIRECT_HIDDEN_TRIPLE: Technique.HIDDEN_TRIPLE,
}
"""Once the second is needed, the first can find nothing that it wouldn't lead to."""


def _orders() -> Array:
    """By the hardest technique needed so far, those to try, and then `BEYOND`."""
    orders = np.full((max(_EASIEST_FIRST) + 1, len(Technique)), Technique.BEYOND, np.uint8)
    for hardest in range(len(orders)):
        quickest = [each for each in _QUICKEST if each <= hardest]
        rest = [
            each for each in _EASIEST_FIRST if _COVERED_BY.get(each, Technique.BEYOND) > hardest
        ]
        order = list(dict.fromkeys(quickest + rest))
        orders[hardest, : len(order)] = order
    return orders


_ORDERS = _orders()


@kernel
def rate(board: Board, puzzles: Array, candidates: Array, ratings: Array) -> None:
    """Write each puzzle's hardest technique. `candidates` has a row of masks for each, or none.

    A board that `explains` stops at the first conclusion, before the commit.
    """
    for index in range(len(puzzles)):
        set_up(board, puzzles[index])
        if len(candidates):
            keep_candidates(board, candidates[index])
        hardest = 0
        while hardest != Technique.BEYOND and not is_full(board):
            hardest = max(hardest, _first_that_helps(board, _ORDERS[hardest]))
            if board.explains:
                break
            commit(board)
        ratings[index] = hardest


@step
def _first_that_helps(board: Board, order: Array) -> int:
    for technique in order:
        _apply(board, technique)
        if technique == Technique.BEYOND or has_concluded(board):
            break
    return technique


@step
def _apply(board: Board, technique: int) -> None:
    match technique:
        case Technique.FULL_HOUSE:
            techniques.full_house(board)
        case Technique.HIDDEN_SINGLE_IN_A_BOX:
            techniques.hidden_single(board, BOXES)
        case Technique.HIDDEN_SINGLE_IN_A_LINE:
            techniques.hidden_single(board, LINES)
        case Technique.DIRECT_POINTING:
            techniques.locked_candidates(board, BOXES, True)
        case Technique.DIRECT_HIDDEN_PAIR:
            techniques.hidden_subset(board, 2, True)
        case Technique.NAKED_SINGLE:
            techniques.naked_single(board)
        case Technique.DIRECT_HIDDEN_TRIPLE:
            techniques.hidden_subset(board, 3, True)
        case Technique.POINTING:
            techniques.locked_candidates(board, BOXES, False)
        case Technique.CLAIMING:
            techniques.locked_candidates(board, LINES, False)
        case Technique.NAKED_PAIR:
            techniques.naked_subset(board, 2)
        case Technique.X_WING:
            techniques.fish(board, 2)
        case Technique.HIDDEN_PAIR:
            techniques.hidden_subset(board, 2, False)
        case Technique.NAKED_TRIPLE:
            techniques.naked_subset(board, 3)
        case Technique.SWORDFISH:
            techniques.fish(board, 3)
        case Technique.HIDDEN_TRIPLE:
            techniques.hidden_subset(board, 3, False)
        case Technique.XY_WING:
            techniques.wing(board, 2)
        case Technique.XYZ_WING:
            techniques.wing(board, 3)
