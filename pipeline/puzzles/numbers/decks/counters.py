"""Two ways to count the targets that selections reach: with bitmaps, or else as `reach` does."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.numbers.rules import Rules

_BITMAP_TILE_COUNTS = range(3, 8)
_MAX_BITMAP_TILE, _MAX_BITMAP_TARGET = 2**12, 2**14
_REACH_BATCH_GAMES = 2**17


class TargetCounter(Protocol):
    def solved(self, choices: NDArray[np.int64], fillings: NDArray[np.int64]) -> NDArray[np.int64]:
        """The targets reached, with a row for each filling and a column for each choice."""


def fits_bitmaps(highest: Sequence[int], max_target: int) -> bool:
    """Whether bitmaps can count every selection up to this one, which is ascending."""
    return (
        len(highest) in _BITMAP_TILE_COUNTS
        and highest[-1] <= _MAX_BITMAP_TILE
        and max_target <= _MAX_BITMAP_TARGET
        # Listed values must fit in a lane, and `exact_quotients` must miss none.
        and math.prod(tile + 1 for tile in highest[2:]) <= 2**30
        and math.prod(tile + 1 for tile in highest[3:]) <= 2**24
        and highest[-1] * max_target < 2**21
    )


def new_counter(highest: Sequence[int], targets: NDArray[np.int64]) -> TargetCounter:
    if not fits_bitmaps(highest, int(targets[-1])):
        return ReachCounter(targets)
    from pipeline.puzzles.numbers.decks.kernels.counting import BitmapCounter

    return BitmapCounter(targets, len(highest), highest[-1])


class ReachCounter:
    def __init__(self, targets: NDArray[np.int64]) -> None:
        from pipeline.puzzles.numbers.kernels.reach import ReachSolver

        self._solver = ReachSolver(targets, Rules())
        self._batch = _REACH_BATCH_GAMES // len(targets) + 1

    def solved(self, choices: NDArray[np.int64], fillings: NDArray[np.int64]) -> NDArray[np.int64]:
        selections = [
            tuple(sorted(choice + filling))
            for choice in choices.tolist()
            for filling in fillings.tolist()
        ]
        solved: list[int] = []
        while batch := selections[len(solved) : len(solved) + self._batch]:
            solved += self._solver.solve(batch)[1].solved.tolist()
        return np.reshape(solved, (len(choices), len(fillings))).T
