import random

import pytest

import pipeline
from pipeline.errors import InputError
from pipeline.puzzles.sudoku import Grids, Solve, solve
from tests.reference import sudoku as plain
from tests.scanning import scan

DIGITS = "123456789"


def marked_puzzle(seed):
    """A puzzle with several solutions, and candidates that rule out some, or all."""
    dice = random.Random(seed)
    grid = plain.random_puzzle(9, 33, dice)
    candidates = [str(clue) if clue else DIGITS for clue in grid]
    for cell in dice.sample([at for at in range(81) if not grid[at]], 3):
        candidates[cell] = "".join(sorted(dice.sample(DIGITS, 7)))
    return grid, candidates


def allowed(grid, candidates):
    return {
        plain.text(solution)
        for solution in plain.solutions(grid)
        if all(str(digit) in each for digit, each in zip(solution, candidates, strict=True))
    }


def marks(candidates, blank="."):
    return ["".join(digit if digit in each else blank for digit in DIGITS) for each in candidates]


def rows_of(words):
    return [" ".join(words[at : at + 9]) for at in range(0, 81, 9)]


def hodoku(grid, candidates):
    struck = [
        f"{digit}{cell // 9 + 1}{cell % 9 + 1}"
        for cell in range(81)
        for digit in DIGITS
        if not grid[cell] and digit not in candidates[cell]
    ]
    return f":0000:x:{plain.text(grid)}:{' '.join(struck)}::\n"


NOTATIONS = {
    "a line": lambda grid, each: "".join(marks(each)) + "\n",
    "a column": lambda grid, each: f"puzzle,id\n{''.join(marks(each, '0'))},1\n",
    "rows of marks": lambda grid, each: "\n".join(rows_of(marks(each))) + "\n\n",
    "a grid": lambda grid, each: ".---.\n" + "".join(f"| {row} |\n" for row in rows_of(each)),
    "hodoku": hodoku,
}
PUZZLES = [marked_puzzle(seed) for seed in range(12)]
EXPECTED = [allowed(*puzzle) for puzzle in PUZZLES]


@pytest.mark.parametrize("notation", NOTATIONS)
def test_candidates_restrict_the_solutions_and_are_stored(notation, tmp_path):
    (tmp_path / "input").write_text("".join(NOTATIONS[notation](*each) for each in PUZZLES))
    tables = scan(Solve(sources=tmp_path / "input", all=True, limit=10**5), 3)
    rows, listed = tables["puzzles"], tables["solutions"]
    assert rows.puzzle.tolist() == ["".join(marks(each)) for _, each in PUZZLES]
    assert [set(listed.solution[listed.line == line]) for line in rows.line] == EXPECTED
    assert rows.solutions.tolist() == list(map(len, EXPECTED))
    assert set(rows.clues) == {33} and "unsolvable" in set(rows.status)


def test_a_dropped_clue_leaves_the_other_cells_marks():
    grid, candidates = PUZZLES[EXPECTED.index(set())]
    found = scan(Solve(sources=hodoku(grid, candidates)))["near_misses"]
    assert len(found)
    for row in found.itertuples():
        cell = 9 * int(row.dropped[1]) + int(row.dropped[3]) - 10
        assert not plain.clashes(plain.grid_of(row.solution))
        assert [at for at in range(81) if row.solution[at] not in candidates[at]] == [cell]


def test_a_cell_with_no_candidate_has_no_solution():
    answer = solve("".join(marks(["", *[DIGITS] * 80])))
    assert (answer.status, answer.puzzle, answer.marks[:10]) == (
        "unsolvable",
        "." * 81,
        "." * 9 + "1",
    )


def test_marks_that_only_give_clues_are_a_plain_puzzle():
    grid, _ = PUZZLES[0]
    text = "".join(marks(str(clue) if clue else DIGITS for clue in grid))
    assert Solve(sources=text) == Solve(sources=plain.text(grid))


def test_bad_marks_are_named():
    with pytest.raises(InputError, match="struck candidate '40'"):
        solve(f":0000:x:{plain.text(PUZZLES[0][0])}:40::")
    with pytest.raises(InputError, match="as pencil marks"):
        solve("9" + "." * 728)
    with pytest.raises(InputError, match="line 1 is not nine cells"):
        solve("\n".join(rows_of(["91", *PUZZLES[0][1][1:]])))
    with pytest.raises(InputError, match="sudoku solve --all"):
        Grids(puzzle=hodoku(*PUZZLES[0]))


def test_a_run_with_marks_has_a_report_and_can_be_solved_again(tmp_path):
    run = pipeline.run(Solve(sources=[hodoku(*each) for each in PUZZLES]), out=tmp_path / "run")
    pipeline.report(run)
    again = scan(Solve(sources=tmp_path / "run/puzzles"))["puzzles"]
    assert again.solutions.tolist() == [min(len(each), 2) for each in EXPECTED]
