"""Drives the rating kernel, and turns its answers into columns."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.sudoku.kernels import rating
from pipeline.puzzles.sudoku.kernels.board import new_board
from pipeline.puzzles.sudoku.kernels.scale import LEVELS, Technique
from pipeline.puzzles.sudoku.shapes import Cells
from pipeline.puzzles.sudoku.solvers import Masks, Working
from pipeline.tables import labels

_PUZZLES_PER_CALL = 2**16
_TECHNIQUES = np.array(list(Technique))


def rate(puzzles: Cells, candidates: Masks | None = None) -> Working[NDArray[np.uint8]]:
    """The hardest `Technique` that each puzzle needs. Each must have exactly one solution."""
    board, hardest = new_board(), np.empty(len(puzzles), np.uint8)
    puzzles = np.require(puzzles, np.uint8, ["C", "W"])
    masks = np.empty((0, 0), np.int32) if candidates is None else candidates
    for start in range(0, len(puzzles), _PUZZLES_PER_CALL):
        part = slice(start, start + _PUZZLES_PER_CALL)
        rating.rate(board, puzzles[part], masks[part], hardest[part])
        yield Counter()
    return hardest


def rating_columns(hardest: NDArray[np.uint8], rated: NDArray[np.bool_]) -> dict[str, Any]:
    """`rating`, `technique` and `level`, which are empty in the rows that are not `rated`."""
    indexes = _TECHNIQUES.searchsorted(hardest)
    ratings = np.where(rated, np.array([each.rating for each in Technique])[indexes], np.nan)
    levels = np.array([list(LEVELS).index(each.level) for each in Technique])[indexes]
    names = [each.words or each.name for each in Technique]
    return {
        "rating": ratings,
        "technique": labels(indexes, names, present=ratings > 0),
        "level": labels(levels, list(LEVELS), present=rated),
    }


def level_counts(hardest: NDArray[np.uint8]) -> Counter[str]:
    counts = np.bincount(hardest)
    return Counter(
        {name: int(counts[each.start : each.stop].sum()) for name, each in LEVELS.items()}
    )
