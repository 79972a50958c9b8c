import random

import numpy as np
import pytest

from pipeline.puzzles.sudoku import solvers
from pipeline.puzzles.sudoku.kernels import lane_search
from pipeline.puzzles.sudoku.shapes import SHAPES
from tests.reference import sudoku as plain

LIMIT = 12
CLUES = {4: (0, 8), 6: (6, 18), 9: (26, 40), 16: (135, 170), 25: (400, 450)}


def finished(working):
    while True:
        try:
            next(working)
        except StopIteration as stop:
            return stop.value


def solved(puzzles, *bounds):
    side = round(len(puzzles[0]) ** 0.5)
    return finished(solvers.solve(SHAPES[side], np.array(puzzles, np.uint8), *bounds))


def random_puzzles(side, count):
    dice = random.Random(side)
    return [
        plain.random_puzzle(side, dice.randint(*CLUES[side]), dice, wrong_clues=index % 3 == 0)
        for index in range(count)
    ]


@pytest.mark.parametrize(("side", "count"), [(4, 200), (6, 150), (9, 200), (16, 15), (25, 6)])
def test_the_kernels_agree_with_the_plain_solver_on_none_one_and_many_solutions(side, count):
    puzzles = random_puzzles(side, count)
    expected = [plain.solutions(puzzle, LIMIT) for puzzle in puzzles]
    assert {min(len(each), 2) for each in expected} == {0, 1, 2}

    task = solved(puzzles, LIMIT)
    assert task.solutions.tolist() == [len(each) for each in expected]
    for puzzle, first, each in zip(puzzles, task.first_solution.tolist(), expected, strict=True):
        assert plain.solves(first, puzzle) if each else not any(first)

    listed = [[] for _ in puzzles]
    for owners, grids in solvers.list_solutions(SHAPES[side], task.puzzles, LIMIT):
        for owner, grid in zip(owners, grids.tolist(), strict=True):
            listed[owner].append(grid)
    assert list(map(len, listed)) == task.solutions.tolist()
    for found, each in zip(listed, expected, strict=True):
        assert len(each) == LIMIT or sorted(found) == sorted(each)


def test_the_two_kernels_agree_on_sparse_puzzles():
    dice = random.Random(1)
    seeds = [plain.random_puzzle(9, dice.randint(18, 26), dice, index % 4) for index in range(60)]
    task = solved(seeds, 500)
    by_cells = solvers.new_task(task.puzzles, 500, 10**6)
    finished(solvers._solve_by_cells(SHAPES[9], by_cells))
    assert task.solutions.tolist() == by_cells.solutions.tolist()
    assert {0, 500} < set(task.solutions.tolist())


@pytest.mark.parametrize("side", SHAPES)
def test_any_two_clues_that_clash_are_refuted_with_no_guess(side):
    puzzles = np.zeros((len(plain.peers(side)[side + 1]), side * side), np.uint8)
    puzzles[:, side + 1] = 3
    puzzles[np.arange(len(puzzles)), sorted(plain.peers(side)[side + 1])] = 3
    task = solved(puzzles, 2)
    assert not task.solutions.any()
    assert not task.guesses.any()


def test_a_puzzles_answer_does_not_depend_on_its_neighbours_or_on_pauses(monkeypatch):
    for side in (6, 9):
        puzzles = random_puzzles(side, 50)
        together = solved(puzzles, LIMIT)
        with monkeypatch.context() as patch:
            patch.setattr(solvers, "_ITERATIONS_PER_CALL", 1)
            patch.setattr(solvers, "_CELL_STEPS_PER_CALL", side * side)
            backwards = solved(puzzles[::-1], LIMIT)
        assert together.guesses.tolist() == backwards.guesses[::-1].tolist()
        assert together.first_solution.tolist() == backwards.first_solution[::-1].tolist()


@pytest.mark.parametrize("side", [9, 16])
def test_a_solver_gives_up_at_exactly_the_guesses_allowed(side):
    empty = [[0] * side**2]
    needed = solved(empty, 2).guesses[0]
    assert not solved(empty, 2, needed).gave_up[0]
    short = solved(empty, 2, needed - 1)
    assert (short.gave_up[0], short.guesses[0]) == (True, needed - 1)


@pytest.mark.parametrize(
    ("puzzle", "count"),
    [
        ("...2........37....................4......8..3........137..2.8...5.7.....4...3.1..", 0),
        (".......98...3.6........13.....1.8..5......9...6......4.3........1......2.........", 2),
    ],
)
def test_a_lane_that_loses_patience_hands_its_puzzle_on(puzzle, count):
    grid = plain.grid_of(puzzle)
    task = solved([[0] * 81, grid], 2, 2 * lane_search.MAX_FRUITLESS_GUESSES)
    assert task.guesses[1] > lane_search.MAX_FRUITLESS_GUESSES
    assert (task.solutions.tolist(), task.gave_up.any()) == ([2, count], False)
    assert plain.solves(task.first_solution[1].tolist(), grid) == bool(count)
