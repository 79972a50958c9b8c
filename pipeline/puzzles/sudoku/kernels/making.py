"""Fills grids at random, and takes clues out of them for as long as they keep one solution.

A puzzle is a row of cells, as everywhere, and a mask of the clues' digits for each house:

    cells    1 . | . 4        houses    row 1      1 . . 4      a cell's candidates are the
             . . | 1 .                  column 2   . . 3 .      digits in none of its houses:
             ...                        box 1      1 . . .      here, for r1c2, only the 2

A clue is needed just when the puzzle has a solution with another digit in its cell. So each other
candidate of the cell is a *trial*: the puzzle with that digit, which a solver is asked to solve.
`next_trials` gives one trial for each puzzle of a batch, so that the solver has many at a time.
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel, step
from pipeline.kernels.machine import count_bits, lowest_bit
from pipeline.kernels.streams import random_below

_MAX_FILLS = 1_000_000


class PartialPuzzles(NamedTuple):
    """Puzzles under construction, a row each."""

    solutions: Array
    puzzles: Array
    houses: Array
    order: Array
    """The cells, in the order of their tests. Each `group` of them stays or goes together."""
    tested: Array
    """How many cells of the order have been taken out so far, if only for their test."""
    untried: Array
    """The digits still to be tried in the last of those cells."""


@kernel
def fill_grids(
    houses_of: Array, grids: Array, streams: Array, houses: Array, blanks: Array
) -> bool:
    """Complete each grid at random. False if one can't be completed.

    The cell with the fewest candidates takes any of them. A dead end starts the grid again, which
    is nearly as quick as backtracking, and favours no grid for lying next to a dead end.
    """
    for index in range(len(grids)):
        grid, count = grids[index], 0
        for cell in range(len(grid)):
            blanks[count] = cell
            count += grid[cell] == 0
        fills = 0
        while not _fill(houses_of, grid, streams, index, houses, blanks[:count]):
            fills += 1
            if fills == _MAX_FILLS:
                return False
    return True


@step
def _fill(
    houses_of: Array, grid: Array, streams: Array, stream: int, houses: Array, blanks: Array
) -> bool:
    for cell in blanks:
        grid[cell] = 0
    for house in range(len(houses)):
        houses[house] = 0
    for cell in range(len(grid)):
        _toggle(houses_of, houses, cell, grid[cell])
    for left in range(len(blanks), 0, -1):
        best = 1 << 30
        for at in range(left):
            best = min(best, count_bits(_candidates(houses_of, houses, blanks[at])) << 16 | at)
        at, choices = best & 0xFFFF, best >> 16
        if not choices:
            return False
        cell = blanks[at]
        blanks[at], blanks[left - 1] = blanks[left - 1], cell
        digits = _candidates(houses_of, houses, cell)
        for _ in range(random_below(streams, stream, choices)):
            digits &= digits - 1
        grid[cell] = lowest_bit(digits) + 1
        _toggle(houses_of, houses, cell, grid[cell])
    return True


@kernel
def shuffle_cells(order: Array, group: int, streams: Array) -> None:
    """Put each row's groups of cells in a random order."""
    for partial in range(len(order)):
        for last in range(order.shape[1] // group - 1, 0, -1):
            other = random_below(streams, partial, last + 1)
            for member in range(group):
                one, two = last * group + member, other * group + member
                order[partial, one], order[partial, two] = order[partial, two], order[partial, one]


@kernel
def next_trials(
    houses_of: Array,
    partials: PartialPuzzles,
    group: int,
    active: Array,
    solved: Array,
    trials: Array,
) -> int:
    """Learn which of the active drafts' last trials were solved, and write their next ones.

    Returns how many drafts are not yet minimal. They move to the front of `active`.
    """
    count = 0
    for at in range(len(active)):
        partial = active[at]
        if solved[at]:
            _restore_group(houses_of, partials, group, partial)
        while not partials.untried[partial] and partials.tested[partial] < partials.order.shape[1]:
            _take_out_next(houses_of, partials, partial)
        digits = partials.untried[partial]
        if digits:
            for cell in range(trials.shape[1]):
                trials[count, cell] = partials.puzzles[partial, cell]
            trials[count, partials.order[partial, partials.tested[partial] - 1]] = (
                lowest_bit(digits) + 1
            )
            partials.untried[partial] = digits & digits - 1
            active[count] = partial
            count += 1
    return count


@step
def _take_out_next(houses_of: Array, partials: PartialPuzzles, partial: int) -> None:
    cell, houses = partials.order[partial, partials.tested[partial]], partials.houses[partial]
    partials.tested[partial] += 1
    # The centre of a symmetric puzzle is its own pair, and so comes twice.
    digit = partials.puzzles[partial, cell]
    if digit:
        partials.puzzles[partial, cell] = 0
        _toggle(houses_of, houses, cell, digit)
        partials.untried[partial] = _candidates(houses_of, houses, cell) ^ _bit(digit)


@step
def _restore_group(houses_of: Array, partials: PartialPuzzles, group: int, partial: int) -> None:
    first = (partials.tested[partial] - 1) // group * group
    for at in range(first, partials.tested[partial]):
        cell = partials.order[partial, at]
        partials.puzzles[partial, cell] = partials.solutions[partial, cell]
        _toggle(houses_of, partials.houses[partial], cell, partials.solutions[partial, cell])
    partials.tested[partial], partials.untried[partial] = first + group, 0


@step
def _candidates(houses_of: Array, houses: Array, cell: int) -> int:
    taken = houses[houses_of[cell, 0]] | houses[houses_of[cell, 1]] | houses[houses_of[cell, 2]]
    return (1 << len(houses) // 3) - 1 ^ taken


@step
def _toggle(houses_of: Array, houses: Array, cell: int, digit: int) -> None:
    for kind in range(3):
        houses[houses_of[cell, kind]] ^= _bit(digit)


@step
def _bit(digit: int) -> int:
    """A digit's bit in a mask, and none for a blank."""
    return 1 << np.int64(digit) >> 1  # type: ignore[return-value]
