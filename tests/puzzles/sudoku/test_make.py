import itertools
import math

import numpy as np
import pandas as pd
import pytest

from pipeline.puzzles.shuffling import stream_seeds
from pipeline.puzzles.sudoku import MakeSudoku, Solve
from pipeline.puzzles.sudoku.searches.generating import full_grids, standard_grids
from pipeline.puzzles.sudoku.searches.numbering import capacity, numbered_cells
from pipeline.puzzles.sudoku.shapes import SHAPES
from pipeline.search import InputError
from tests.commands import sweep
from tests.reference import sudoku as plain
from tests.scanning import scan

LARGE_SIDES = [side for side in SHAPES if 9 < side < 25]


def made(shards=1, **options):
    return scan(MakeSudoku(**options), shards)["puzzles"]


def thinner(grid, symmetric):
    """The grid without each of its clues in turn, or without each pair."""
    for cell in range(len(grid) // 2 + 1 if symmetric else len(grid)):
        if grid[cell]:
            gone = {cell, len(grid) - 1 - cell} if symmetric else {cell}
            yield [0 if each in gone else digit for each, digit in enumerate(grid)]


def is_minimal(grid, symmetric):
    return len(plain.solutions(grid, 2)) == 1 and all(
        len(plain.solutions(each, 2)) == 2 for each in thinner(grid, symmetric)
    )


def assert_the_plain_solver_agrees(puzzles, symmetric):
    for row in puzzles.itertuples():
        grid = plain.grid_of(row.puzzle)
        assert is_minimal(grid, symmetric)
        assert plain.solves(plain.grid_of(row.solution), grid)
        assert row.clues == np.count_nonzero(grid)
        assert not symmetric or list(map(bool, grid)) == list(map(bool, grid[::-1]))


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize(("side", "count"), [(4, 40), (6, 8), (9, 1)])
def test_a_puzzle_has_one_solution_and_no_clue_to_spare(side, count, symmetric):
    assert_the_plain_solver_agrees(made(side=side, count=count, symmetric=symmetric), symmetric)


@pytest.mark.slow
@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("side", [side for side in SHAPES if 6 < side <= 9])
def test_more_puzzles_have_one_solution_and_no_clue_to_spare(side, symmetric):
    puzzles = made(side=side, count=6, symmetric=symmetric, seed=1)
    assert_the_plain_solver_agrees(puzzles, symmetric)


@pytest.mark.parametrize(
    "side", [pytest.param(side, marks=[pytest.mark.slow] * (side > 12)) for side in LARGE_SIDES]
)
def test_a_puzzle_too_large_for_the_plain_solver_is_minimal_to_sudoku_solve(side):
    [row] = made(side=side).itertuples()
    grids = [plain.grid_of(row.puzzle), *thinner(plain.grid_of(row.puzzle), symmetric=False)]
    solved = scan(Solve(sources=list(map(plain.text, grids))))["puzzles"]
    assert solved["status"].tolist() == ["unique"] + ["multiple"] * row.clues
    assert plain.solves(plain.grid_of(row.solution), grids[0])


def test_every_minimal_puzzle_of_side_4_can_be_made_and_no_more():
    puzzles = made(7, side=4, count=85_632)
    assert puzzles["puzzle"].is_unique
    assert puzzles["clues"].value_counts().to_dict() == {4: 25_728, 5: 58_368, 6: 1536}
    with pytest.raises(InputError, match="there are only 85,632 minimal puzzles of side 4"):
        MakeSudoku(side=4, count=85_633)


def test_every_symmetric_puzzle_of_side_4_can_be_made_and_no_more():
    puzzles = made(3, side=4, count=4320, symmetric=True)
    assert puzzles["puzzle"].is_unique
    expected = set()
    for grid in plain.solutions([1, 2, 3, 4] + [0] * 12):
        for half in itertools.product((0, 1), repeat=8):
            clues = [digit * given for digit, given in zip(grid, half + half[::-1], strict=True)]
            if is_minimal(clues, symmetric=True):
                expected.add(plain.text(clues))
    assert set(puzzles["puzzle"][puzzles["solution"].str.startswith("1234")]) == expected
    assert len(expected) * math.factorial(4) == len(puzzles)
    with pytest.raises(InputError, match="there are only 4,320 symmetric puzzles of side 4"):
        MakeSudoku(side=4, count=4321, symmetric=True)


def test_side_6_draws_on_all_of_its_grids():
    assert len(standard_grids(SHAPES[6])) * math.factorial(6) == capacity(SHAPES[6], False)
    # Drawn at random, some 14 pairs of these would be equal.
    grids = full_grids(SHAPES[6], np.arange(0, 28_200_960, 997), None)
    assert len(np.unique(grids, axis=0)) == len(grids)


@pytest.mark.slow
@pytest.mark.parametrize("side", [side for side in SHAPES if 6 < side < 25])
def test_every_number_stands_for_a_grid_of_its_own(side):
    """Relabelling puts the first box in order, which leaves few enough to try them all."""
    shape, cells = SHAPES[side], numbered_cells(SHAPES[side])
    numbers = np.arange(0, capacity(shape, False), math.factorial(side))
    grids = full_grids(shape, numbers, stream_seeds(range(len(numbers)), 0))
    assert len(np.unique(grids[:, cells], axis=0)) == len(numbers)
    assert (np.sort(grids[:, plain.houses(side)]) == np.arange(1, side + 1)).all()


def test_the_grids_are_widely_spread():
    puzzles = made(count=1000)
    grids = np.array(list(map(plain.grid_of, puzzles["solution"]))).reshape(-1, 9, 9)
    counts = (grids[..., None] == np.arange(1, 10)).sum(axis=0)
    assert 65 < counts.min() <= counts.max() < 160
    # How the lines of each band and stack map to each other survives any disguise.
    assert len({tuple(sorted(map(cycle_types, (grid, grid.T)))) for grid in grids}) > 990
    given = np.array(list(map(plain.grid_of, puzzles["puzzle"]))).astype(bool).mean(axis=0)
    assert 0.24 < given.min() <= given.max() < 0.36


def cycle_types(grid):
    def cycles(one, other):
        after, lengths = dict(zip(one, other, strict=True)), []
        while after:
            digit, length = next(iter(after)), 0
            while digit in after:
                digit, length = after.pop(digit), length + 1
            lengths.append(length)
        return sorted(lengths)

    bands = grid.reshape(3, 3, 9).tolist()
    return str(sorted(sorted(cycles(*two) for two in itertools.combinations(b, 2)) for b in bands))


@pytest.mark.parametrize("side", [4, 6, 9])
def test_a_row_depends_on_the_seed_and_its_place_alone(side):
    many = made(side=side, count=2100, seed=5)
    assert many["puzzle"].is_unique
    assert made(7, side=side, count=2100, seed=5).equals(many)
    assert made(side=side, count=3, seed=5).equals(many[:3])
    assert not set(made(side=side, count=3, seed=6)["puzzle"]) & set(many["puzzle"][:3])


def test_the_guesses_are_those_of_sudoku_solve():
    puzzles = made(count=60)
    solved = scan(Solve(sources=puzzles["puzzle"].tolist()))["puzzles"]
    assert puzzles["guesses"].any()
    assert solved[list(puzzles)].to_dict("list") == puzzles.to_dict("list")


@pytest.mark.parametrize("side", [4, 9, 12])
def test_the_table_goes_straight_into_sudoku_solve(tmp_path, side):
    out = tmp_path / "run"
    assert (
        sweep("make", "sudoku", "--side", side, "--count", 16, "--shards", 2, "--out", out).status
        == 0
    )
    puzzles = pd.read_parquet(out / "puzzles")
    puzzles.to_csv(tmp_path / "made.csv")
    for source in (out, out / "puzzles", tmp_path / "made.csv"):
        solved = scan(Solve(sources=source))["puzzles"]
        assert set(solved["status"]) == {"unique"}
        assert solved[list(puzzles)].to_dict("list") == puzzles.to_dict("list")


def test_a_run_shows_a_few_puzzles_and_has_statistics_and_a_report(tmp_path):
    out, puzzles = tmp_path / "run", made(side=4, count=10)
    printed = sweep("make", "sudoku", "--side", 4, "--count", 10, "--out", out).out
    assert printed.startswith("10 puzzles of side 4, with 4 to ")
    assert printed.count("----+----      ----+----") == 10
    findings = sweep("stats", out, "--json").json["findings"]
    assert findings["mean_clues"] == pytest.approx(puzzles["clues"].mean())
    assert findings["no_guess"] == (puzzles["guesses"] == 0).sum()
    assert sweep("report", out, "--out", tmp_path / "report.html").status == 0
    assert "The sparsest puzzles" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"side": 25}, "--side: a puzzle of side 25 takes too long to prove minimal: ask for 4, 6"),
        ({"side": 5}, "--side: 5 is not a sudoku's side"),
        ({"count": 0}, "--count: 0 is out of range"),
        ({"seed": -1}, "--seed: -1 is out of range"),
        ({"side": 6, "count": 10**8}, "--count: 100,000,000 is too many: .* to 28,200,960"),
        ({"count": 10**15}, "is too many"),
        ({"side": 16, "count": 10**11}, "would take some .* years of one core"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        MakeSudoku(**options)
