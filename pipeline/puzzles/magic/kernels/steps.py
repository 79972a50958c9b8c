"""A solved system of equations as arrays: what `elimination` hands to `backtracking`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Steps(NamedTuple):
    """How to fill a square, a cell a step.

    A forced cell is `(constant + factors · the free cells before it) / divisor`.
    """

    cells: NDArray[np.int64]
    levels: NDArray[np.int64]
    """How many free cells come before the step."""
    divisors: NDArray[np.int64]
    """0 for a free cell."""
    constants: NDArray[np.int64]
    factors: NDArray[np.int64]
    missed: NDArray[np.int64]
    """The cells of each line that must miss the sum."""
