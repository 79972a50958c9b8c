"""The solver for any side: guessing and backtracking around the rules of `cell_rules`.

The stack holds a whole grid for each guess, so backtracking is free. A guess goes to the cell with
the fewest candidates for its weight, as in the dom/wdeg heuristic. A search that is stuck in a
subtree with no solution thus turns to the cells that conflict, and soon leaves it. Everything is
kept in arrays, so that a kernel can return to Python at any step and resume later.

    height   stack, a mask for each cell      guessed
      3      [ 4    1    2 7  ... ]                      current: cell 1 is guessed to be 1
      2      [ 4    5 9  2 7  ... ]           cell 1     what is left if that fails
      1      [ 6 8  1 5 9  2 7  ... ]         cell 0     what is left if the 4 fails
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel, step
from pipeline.kernels.machine import count_bits, lowest_bit
from pipeline.puzzles.sudoku.kernels.cell_rules import (
    FAILED,
    Rules,
    eliminate,
    is_single,
    new_rules,
    set_candidates,
)
from pipeline.puzzles.sudoku.kernels.task import Task
from pipeline.puzzles.sudoku.shapes import Shape

_PUZZLE, _HEIGHT, _QUEUED = range(3)
_NO_CELL = -1


class SearchState(NamedTuple):
    """All that a search needs to resume."""

    rules: Rules
    stack: Array
    guessed: Array
    """For each grid under the top one, the cell whose guessed digit it lacks."""
    progress: Array
    """The current puzzle, the grids on the stack, and the cells queued for the top one."""


def new_state(shape: Shape, thorough: bool = True) -> SearchState:
    return SearchState(
        new_rules(shape, thorough),
        stack=np.zeros((shape.area + 1, shape.area), np.int32),
        guessed=np.zeros(shape.area + 1, np.int64),
        progress=np.zeros(3, np.int64),
    )


@kernel
def advance(walk: SearchState, task: Task, steps: int, found: Array) -> tuple[bool, int]:
    """Work for at most this many steps, and copy solutions into `found` if it has any rows.

    Pauses when `found` is full. Returns whether the task is done, and the solutions copied.
    """
    puzzle, height, queued = walk.progress[_PUZZLE], walk.progress[_HEIGHT], walk.progress[_QUEUED]
    copied = 0
    while steps and puzzle < len(task.puzzles) and not 0 < len(found) == copied:
        steps -= 1
        if height == 0:
            height, queued = 1, _load_puzzle(walk.rules, walk.stack[0], task.puzzles[puzzle])
            if len(task.candidates):
                queued = _restrict(walk.rules, walk.stack[0], task.candidates[puzzle], queued)
        grid = walk.stack[height - 1]
        alive = queued != FAILED and eliminate(walk.rules, grid, queued)
        cell = _best_cell(walk.rules, grid) if alive else _NO_CELL
        if cell == _NO_CELL:
            if alive:
                copied += _record(task, puzzle, grid, found, copied)
            height = 0 if task.solutions[puzzle] == task.limits[puzzle] else height - 1
            queued = _backtrack(walk, height) if height else 0
        elif task.guesses[puzzle] < task.max_guesses:
            task.guesses[puzzle] += 1
            height, queued = height + 1, _guess(walk, height, cell)
        else:
            task.gave_up[puzzle] = True
            height = 0
        puzzle += height == 0
    walk.progress[_PUZZLE], walk.progress[_HEIGHT], walk.progress[_QUEUED] = puzzle, height, queued
    return puzzle == len(task.puzzles), copied


@kernel
def probe(
    rules: Rules, grid: Array, puzzles: Array, randoms: Array, leaves: Array, solved: Array
) -> None:
    """Make one random descent in each puzzle (Knuth's method). `randoms` has a row for each.

    The product of the numbers of choices on the way estimates the leaves of the search tree. It
    also estimates the solutions, if it counts as 0 where the descent met a dead end.
    """
    for puzzle in range(len(puzzles)):
        queued = _load_puzzle(rules, grid, puzzles[puzzle])
        leaves[puzzle], solved[puzzle] = 1.0, False
        while eliminate(rules, grid, queued):
            cell = _best_cell(rules, grid)
            if cell == _NO_CELL:
                solved[puzzle] = True
                break
            digits = int(grid[cell])
            leaves[puzzle] *= count_bits(digits)
            for _ in range(randoms[puzzle, cell] % count_bits(digits)):
                digits &= digits - 1
            queued = set_candidates(rules, grid, cell, digits & -digits, 0)


@step
def _load_puzzle(rules: Rules, grid: Array, puzzle: Array) -> int:
    """Start on a puzzle. Returns the number of clues, which are now queued."""
    every_digit = (1 << rules.houses.shape[1]) - 1
    queued = 0
    for cell in range(len(grid)):
        rules.weights[cell] = 1
        digits = 1 << puzzle[cell] >> 1
        queued = set_candidates(rules, grid, cell, digits if digits else every_digit, queued)
    return queued


@step
def _restrict(rules: Rules, grid: Array, candidates: Array, queued: int) -> int:
    """Leave the blank cells with only these candidates. Returns how many cells are now queued."""
    for cell in range(len(grid)):
        if candidates[cell] == 0:
            return FAILED
        if not is_single(grid[cell]):
            queued = set_candidates(rules, grid, cell, candidates[cell], queued)
    return queued


@step
def _best_cell(rules: Rules, grid: Array) -> int:
    best, best_count, best_weight = _NO_CELL, 1, 0
    for cell in range(len(grid)):
        count = count_bits(grid[cell])
        if count > 1 and count * best_weight < best_count * rules.weights[cell]:
            best, best_count, best_weight = cell, count, rules.weights[cell]
    return best


@step
def _guess(walk: SearchState, height: int, cell: int) -> int:
    """Stack a copy of the top grid with the cell's lowest digit, which the original loses."""
    saved, grid = walk.stack[height - 1], walk.stack[height]
    for each in range(len(grid)):
        grid[each] = saved[each]
    digit = grid[cell] & -grid[cell]
    saved[cell] ^= digit
    walk.guessed[height - 1] = cell
    return set_candidates(walk.rules, grid, cell, digit, 0)


@step
def _backtrack(walk: SearchState, height: int) -> int:
    """Go back to a saved grid. Returns how many cells that queues."""
    cell = walk.guessed[height - 1]
    walk.rules.queue[0] = cell
    return int(is_single(walk.stack[height - 1, cell]))


@step
def _record(task: Task, puzzle: int, grid: Array, found: Array, row: int) -> bool:
    """Count a solution. Returns whether it was copied into `found`."""
    if task.solutions[puzzle] == 0:
        _write_digits(grid, task.first_solution[puzzle])
    task.solutions[puzzle] += 1
    if len(found):
        _write_digits(grid, found[row])
    return len(found) > 0


@step
def _write_digits(grid: Array, digits: Array) -> None:
    for cell in range(len(grid)):
        digits[cell] = lowest_bit(grid[cell]) + 1
