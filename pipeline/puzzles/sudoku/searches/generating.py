"""Puzzles by number. Different numbers below a side's `capacity` give different puzzles.

Two puzzles with one solution each differ if their solutions do, so a number fixes enough of the
solution to tell it from every other, and chance does the rest:

- Side 4 has only 288 grids, so there the number picks one of all the minimal puzzles.
- For side 6, and for side 4 when clues are put back, it picks one of all the grids.
- Above that it fills cells of two boxes that share no line, and the grid is completed at random.
"""

import functools
import itertools
from collections import Counter
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.sudoku import solvers
from pipeline.puzzles.sudoku.kernels import making
from pipeline.puzzles.sudoku.searches.numbering import numbered_cells, place_digits
from pipeline.puzzles.sudoku.shapes import Cells, Shape

Test: TypeAlias = Callable[[Cells], solvers.Working[NDArray[np.bool_]]]


def generate(
    shape: Shape,
    numbers: NDArray[np.int64],
    streams: NDArray[np.uint64],
    symmetric: bool,
    clues: int | None = None,
    allows: Test | None = None,
) -> solvers.Working[Cells]:
    """The puzzles with these numbers, each made with its own stream of random numbers.

    They are minimal, or have had `clues` put back for as long as a test `allows` the result.
    """
    if shape.side == 4 and not clues:
        return _relabelled(shape, minimal_puzzles(shape, symmetric), numbers)
    grids = full_grids(shape, numbers, streams)
    puzzles = yield from minimize(shape, grids, streams, symmetric)
    if clues:
        yield from _put_back(
            grids, puzzles, _random_order(shape, symmetric, streams), clues, allows
        )
    return puzzles


def _put_back(
    grids: Cells, puzzles: Cells, order: NDArray[np.uint16], clues: int, allows: Test | None
) -> solvers.Working[None]:
    rows = np.flatnonzero((yield from allows(puzzles))) if allows else np.arange(len(puzzles))
    for turn in range(order.shape[1]):
        rows = rows[np.count_nonzero(puzzles[rows], axis=1) < clues]
        if not len(rows):
            break
        tried = rows[puzzles[rows, order[rows, turn, 0]] == 0]
        trials, cells = puzzles[tried], order[tried, turn]
        np.put_along_axis(trials, cells, grids[tried[:, None], cells], axis=1)
        kept = (yield from allows(trials)) if allows else slice(None)
        puzzles[tried[kept]] = trials[kept]


def full_grids(shape: Shape, numbers: NDArray[np.int64], streams: NDArray[np.uint64]) -> Cells:
    if shape.side <= 6:
        return _relabelled(shape, standard_grids(shape), numbers)
    grids = np.zeros((len(numbers), shape.area), np.uint8)
    cells = numbered_cells(shape)
    grids[:, cells] = place_digits(numbers, shape.side, len(cells))
    houses, blanks = np.empty(3 * shape.side, np.int64), np.empty(shape.area + 1, np.uint16)
    if not making.fill_grids(_houses_of(shape), grids, streams, houses, blanks):
        raise RuntimeError(f"a grid of side {shape.side} could not be completed")
    return grids


def minimize(
    shape: Shape, grids: Cells, streams: NDArray[np.uint64], symmetric: bool = False
) -> solvers.Working[Cells]:
    """Try each cell of each full grid, in a random order, and leave it out if it isn't needed."""
    count, order = len(grids), _random_order(shape, symmetric, streams)
    partials = making.PartialPuzzles(
        solutions=grids,
        puzzles=grids.copy(),
        houses=np.full((count, 3 * shape.side), 2**shape.side - 1, np.int64),
        order=order.reshape(count, -1),
        tested=np.zeros(count, np.int64),
        untried=np.zeros(count, np.int64),
    )
    houses_of, group = _houses_of(shape), order.shape[2]
    active, solved, trials = np.arange(count), np.zeros(count, np.int64), np.empty_like(grids)
    while count := making.next_trials(houses_of, partials, group, active[:count], solved, trials):
        solved = (yield from solvers.solve(shape, trials[:count], limit=1)).solutions
        yield Counter()
    return partials.puzzles


@functools.cache
def standard_grids(shape: Shape) -> Cells:
    """Every grid whose first row is in order."""
    start = np.zeros((1, shape.area), np.uint8)
    start[0, : shape.side] = range(1, shape.side + 1)
    return np.concatenate([grids for _, grids in solvers.list_solutions(shape, start)])


@functools.cache
def minimal_puzzles(shape: Shape, symmetric: bool) -> Cells:
    """Every minimal puzzle whose solution is a standard grid, by trying every set of clues."""
    grids, groups = standard_grids(shape), _groups(shape, symmetric)
    digits = np.array([(0, *each) for each in itertools.permutations(range(1, shape.side + 1))])
    rivals = digits[:, grids].reshape(-1, shape.area)
    # A choice of clues is a mask, with a bit for each group of cells.
    choices, bits = np.arange(2 ** len(groups)), 1 << np.arange(len(groups))
    puzzles = []
    for grid in grids:
        ambiguous = np.zeros(len(choices), np.bool_)
        ambiguous[(rivals == grid)[:, groups].all(axis=2) @ bits] = True
        ambiguous[-1] = False
        for bit in bits:
            ambiguous |= ambiguous[choices | bit]
        minimal = choices[~ambiguous]
        for bit in bits:
            minimal = minimal[(minimal & bit == 0) | ambiguous[minimal ^ bit]]
        given = np.zeros((len(minimal), shape.area), np.bool_)
        given[:, groups] = (minimal[:, None] & bits != 0)[:, :, None]
        puzzles.append(grid * given)
    return np.concatenate(puzzles)


def _relabelled(shape: Shape, standard: Cells, numbers: NDArray[np.int64]) -> Cells:
    """For each number, one of the standard grids or puzzles, with one of the orders of digits."""
    orders, rows = np.divmod(numbers, len(standard))
    digits = np.insert(place_digits(orders, shape.side, shape.side), 0, 0, axis=1)
    return np.take_along_axis(digits, standard[rows], axis=1)


def _random_order(shape: Shape, symmetric: bool, streams: NDArray[np.uint64]) -> NDArray[np.uint16]:
    """For each stream, all the `_groups`, shuffled."""
    groups = _groups(shape, symmetric)
    order = np.tile(groups.ravel(), (len(streams), 1))
    making.shuffle_cells(order, groups.shape[1], streams)
    return order.reshape(-1, *groups.shape)


def _groups(shape: Shape, symmetric: bool) -> NDArray[np.uint16]:
    """A row for the cells that are given together: one, or one and its opposite."""
    cells = np.arange(shape.area, dtype=np.uint16)
    if symmetric:
        return np.column_stack([cells, cells[::-1]])[: (shape.area + 1) // 2]
    return cells[:, None]


def _houses_of(shape: Shape) -> NDArray[np.uint8]:
    return shape.houses_of.astype(np.uint8)
