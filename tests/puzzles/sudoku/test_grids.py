import random

import pyarrow.compute as pc
import pytest

import pipeline
from pipeline.errors import InputError
from pipeline.puzzles.sudoku import Grids
from tests.reference import sudoku as plain
from tests.scanning import scan, scan_arrow

SPARSE = ".....6....59.....82....8....45........3........6..3.54...325..6.................."


def counts(shards, **options):
    return scan(Grids(count_only=True, **options), shards)["subtotals"].grids


def test_side_four_has_288_grids():
    grids = scan(Grids(side=4), 5)["grids"].grid
    assert len(grids) == counts(5, side=4).sum() == 288
    assert set(grids) == set(map(plain.text, plain.solutions([0] * 16)))


@pytest.mark.parametrize(("side", "clues"), [(6, 8), (9, 27), (16, 135)])
def test_a_puzzles_completions_are_the_same_rows_however_it_is_sharded(side, clues):
    puzzle = plain.random_puzzle(side, clues, random.Random(3))
    expected = sorted(map(plain.text, plain.solutions(puzzle)))
    whole, sharded = (scan(Grids(puzzle=puzzle), about)["grids"].grid for about in (1, 9))
    assert whole.tolist() == sharded.tolist()
    assert sorted(whole) == expected
    assert counts(9, puzzle=puzzle).sum() == len(expected) > 1


@pytest.mark.parametrize(
    ("puzzle", "count"),
    [("12..............", 24), ("4123234112343412", 1), ("12....3.........", 0)],
)
def test_full_and_hopeless_puzzles_are_searched_too(puzzle, count):
    assert len(plain.solutions(plain.grid_of(puzzle))) == count
    assert len(scan(Grids(puzzle=puzzle), 4)["grids"]) == counts(4, puzzle=puzzle).sum() == count


def test_shards_are_balanced_and_the_estimate_is_near():
    puzzle = SPARSE[:-9] + "6.8....2."
    subtotals = counts(8, puzzle=puzzle)
    assert len(subtotals) == 8
    assert subtotals.max() < 1.5 * subtotals.mean()
    assert Grids(puzzle=puzzle).estimate().size == pytest.approx(subtotals.sum(), rel=0.2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give --side or --puzzle"),
        ({"side": 9}, "too many.*add --count-only"),
        ({"side": 25, "count_only": True}, "too many"),
        ({"puzzle": "." * 81}, "too many.*add --count-only"),
        ({"puzzle": "123" + "." * 78, "count_only": True}, "about 1e19 completions"),
        ({"puzzle": "A" + "." * 624}, "too many"),
        ({"side": 6, "puzzle": "." * 16}, "--puzzle has side 4"),
        ({"puzzle": "1..1" + "." * 12}, "two 1s in row 1"),
        ({"puzzle": "123"}, "it has 3 cells"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Grids(**options).shards(1)


@pytest.mark.slow
def test_side_six_has_28_200_960_different_grids():
    grids = scan_arrow(Grids(side=6), 20)[0]["grids"]["grid"]
    assert len(grids) == pc.count_distinct(grids).as_py() == 28_200_960
    sample = grids.take(random.Random(0).sample(range(len(grids)), 1000)).to_pylist()
    assert all(plain.solves(plain.grid_of(grid), [0] * 36) for grid in sample)


@pytest.mark.slow
def test_a_sparse_puzzle_has_148_357_268_completions():
    subtotals = counts(32, puzzle=SPARSE)
    assert subtotals.sum() == 148_357_268
    assert subtotals.max() < 2 * subtotals.mean()


def test_a_sample_that_dies_out_is_not_taken_for_no_grids():
    puzzle = plain.random_puzzle(25, 200, random.Random(0))
    with pytest.raises(InputError, match=r"unknown number of completions.*too many"):
        Grids(puzzle=puzzle).estimate()
    assert Grids(puzzle="12....3.........").estimate().size == 0


def test_a_few_grids_are_all_drawn(tmp_path):
    search = Grids(puzzle=".....1..1.43.31.")
    findings = search.findings(pipeline.run(search, out=tmp_path / "run"))
    expected = map(plain.text, plain.solutions(plain.grid_of(search.puzzle)))
    assert sorted(findings["examples"]) == sorted(expected)
    assert list(search.describe(findings))[1].count("|") == len(findings["examples"]) > 1
