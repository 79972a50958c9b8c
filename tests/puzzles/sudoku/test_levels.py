"""`make sudoku` with `--level` and `--clues`."""

import json
import random

import pytest

from pipeline.puzzles.sudoku import MakeSudoku, Rate, Solve
from pipeline.search import InputError
from tests.commands import sweep
from tests.reference import sudoku as plain
from tests.reference import techniques
from tests.scanning import scan


def made(shards=1, **options):
    return scan(MakeSudoku(**options), shards)["puzzles"]


@pytest.mark.parametrize("level", ["easy", "medium", "hard", "expert"])
@pytest.mark.parametrize(("clues", "symmetric"), [(None, False), (36, False), (45, True)])
def test_the_level_is_that_of_the_final_puzzle(level, clues, symmetric):
    puzzles = made(count=40, level=level.title(), clues=clues, symmetric=symmetric)
    ratings = scan(Rate(sources=puzzles["puzzle"].tolist()))["ratings"]
    columns = ["puzzle", "clues", "rating", "technique", "level"]
    assert puzzles[columns].equals(ratings[columns])
    assert set(puzzles["level"]) == {level}
    assert puzzles["solution"].is_unique
    assert not clues or puzzles["clues"].between(clues, clues + symmetric).all()
    grid = plain.grid_of(puzzles["puzzle"][0])
    hardest = techniques.hardest(techniques.marks_of(grid), random.Random(0))
    assert hardest == (None if level == "expert" else puzzles["technique"][0])
    assert not symmetric or list(map(bool, grid)) == list(map(bool, grid[::-1]))


def test_a_row_depends_on_the_seed_and_its_place_alone():
    options = {"level": "hard", "clues": 33, "seed": 4}
    many = made(count=300, **options)
    assert made(7, count=300, **options).equals(many)
    assert made(count=1, **options).equals(many[:1])


@pytest.mark.parametrize(("side", "clues"), [(4, 8), (6, 20), (9, 36), (9, 81), (10, 50)])
def test_clues_are_put_back_in_a_puzzle_of_any_side(side, clues):
    puzzles = made(count=288 if side == 4 else 10, side=side, clues=clues)
    solved = scan(Solve(sources=puzzles["puzzle"].tolist()))["puzzles"]
    assert set(zip(solved["status"], solved["clues"], strict=True)) == {("unique", clues)}
    assert solved["solution"].tolist() == puzzles["solution"].tolist()
    assert puzzles["puzzle"].is_unique
    assert ("level" in puzzles) == (side == 9)


def test_fewer_clues_than_a_minimal_puzzle_has_change_nothing():
    assert made(count=5, clues=17)["puzzle"].equals(made(count=5)["puzzle"])


def test_a_level_that_cannot_be_met_is_refused_before_a_run_is_made(tmp_path):
    done = sweep("make", "sudoku", "--level", "hard", "--clues", 78, "--out", tmp_path / "run")
    assert done.status == 2
    assert "--level hard is too rare with --clues 78" in done.err
    assert not list(tmp_path.iterdir())


def test_the_findings_of_experts_are_plain_json(tmp_path):
    done = sweep("make", "sudoku", "--level", "expert", "--out", tmp_path / "run", "--json")
    findings = json.loads(done.out, parse_constant=pytest.fail)["findings"]
    assert (findings["expert"], findings["examples"][0]["rating"]) == (1, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": "evil"}, "--level: 'evil' is not a level: ask for easy, medium, hard or expert"),
        ({"level": "easy", "side": 6}, "--level is for side 9"),
        ({"clues": 82}, "--clues: 82 is more than the 81 cells"),
        ({"clues": 8, "side": 4, "count": 289}, "limits this --side to 288"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        MakeSudoku(**options)
