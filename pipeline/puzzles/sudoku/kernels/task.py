"""The input and output arrays of both solvers."""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array


class Task(NamedTuple):
    """Puzzles of one side, a row each. A cell holds its digit, or 0 for a blank."""

    puzzles: Array
    limits: Array
    """For each puzzle, the count of solutions at which to stop."""
    max_guesses: int
    first_solution: Array
    solutions: Array
    guesses: Array
    gave_up: Array
    candidates: Array
    """A mask of the digits allowed in each blank cell, or no rows. The lane solver ignores it."""


def new_task(
    puzzles: Array, limit: int | Array, max_guesses: int, candidates: Array | None = None
) -> Task:
    count = len(puzzles)
    return Task(
        np.require(puzzles, np.uint8, ["C", "W"]),
        np.full(count, limit, np.int64),
        max_guesses,
        first_solution=np.zeros(puzzles.shape, np.uint8),
        solutions=np.zeros(count, np.int64),
        guesses=np.zeros(count, np.int64),
        gave_up=np.zeros(count, np.bool_),
        candidates=np.empty((0, 0), np.int32) if candidates is None else candidates,
    )
