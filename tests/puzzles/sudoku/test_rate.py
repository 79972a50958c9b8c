import json
import math
import random

import numpy as np
import pandas as pd
import pytest

from pipeline.puzzles.sudoku import MakeSudoku, Rate, Solve
from pipeline.puzzles.sudoku.notations.marks import struck_marks
from tests.commands import sweep
from tests.reference import sudoku as plain
from tests.reference import techniques
from tests.scanning import scan
from tests.sudoku_samples import DATA, FULL, RATED

NAMES = {rating: name for rating, name, _ in techniques.TECHNIQUES}


def rated(sources, **options):
    return scan(Rate(sources=sources, **options))["ratings"]


def values(column):
    return [None if pd.isna(each) else each for each in column]


def test_the_ratings_are_sudoku_explainers():
    ratings = rated(list(RATED.values()))
    assert values(ratings["rating"]) == [each if each <= 4.4 else None for each in RATED]
    assert values(ratings["technique"]) == list(map(NAMES.get, RATED))
    levels = pd.cut(
        list(RATED), [0, 1.5, 2.5, 4.4, 12], labels=["easy", "medium", "hard", "expert"]
    )
    assert ratings["level"].tolist() == levels.tolist()
    assert ratings["problem"].isna().all()


def test_a_rating_survives_any_disguise():
    dice = random.Random(0)
    grids = [plain.grid_of(puzzle) for puzzle in RATED.values()]
    turned = [np.reshape(grid, (9, 9)).T.ravel().tolist() for grid in grids]
    copies = [plain.text(plain.shuffled(grid, dice)) for grid in (grids + turned) * 10]
    assert values(rated(copies)["technique"]) == list(map(NAMES.get, RATED)) * 20


@pytest.mark.parametrize(
    ("count", "each"), [(300, 1), pytest.param(40_000, 12, marks=pytest.mark.slow)]
)
def test_the_kernel_agrees_with_the_plain_techniques(tmp_path, count, each):
    """Of many random puzzles, a few that it gives each rating."""
    made = [scan(MakeSudoku(count=count, clues=clues))["puzzles"] for clues in (None, 40, 70)]
    pd.concat(made)[["puzzle"]].to_parquet(tmp_path / "made.parquet")
    ratings = rated(tmp_path / "made.parquet").groupby("rating", dropna=False).head(each)
    dice = random.Random(1)
    marks = [techniques.marks_of(plain.grid_of(puzzle)) for puzzle in ratings["puzzle"]]
    assert values(ratings["technique"]) == [techniques.hardest(one, dice) for one in marks]
    assert ratings["technique"].nunique() >= (17 if each > 1 else 11)


def test_pencil_marks_are_where_the_rating_starts():
    dice, texts, expected = random.Random(2), [], []
    for puzzle in list(RATED.values())[6::2]:
        grid = plain.grid_of(puzzle)
        marks, solution = techniques.marks_of(grid), Solve(sources=puzzle)
        solution = plain.grid_of(scan(solution)["puzzles"]["solution"][0])
        wrong = [(cell, digit) for cell in marks for digit in marks[cell] - {solution[cell]}]
        struck = dice.sample(wrong, 12)
        texts.append(struck_marks(bytes(grid), [f"{d}{c // 9 + 1}{c % 9 + 1}" for c, d in struck]))
        techniques.apply(marks, set(struck))
        expected.append(techniques.hardest(marks, dice))
    assert values(rated(texts)["technique"]) == expected
    assert expected != list(map(NAMES.get, list(RATED)[6::2]))


def test_a_puzzle_with_no_level_is_a_row_that_says_why(tmp_path):
    lines = {
        RATED[1.2]: ("unique", None),
        "." * 80 + "1": ("multiple", "multiple solutions"),
        "11" + "." * 79: ("invalid", "two 1s in row 1"),
        "12345678." + "." * 71 + "9": ("unsolvable", "no solution"),
        RATED[1.2][:-1]: ("invalid", "80"),
        "..23........34..": ("unique", "4×4"),
    }
    (tmp_path / "mixed.txt").write_text("\n".join(lines))
    ratings = rated(tmp_path / "mixed.txt")
    assert ratings["status"].tolist() == [status for status, _ in lines.values()]
    assert ratings[["rating", "technique", "level"]][1:].isna().all(axis=None)
    for problem, (_, cause) in zip(values(ratings["problem"]), lines.values(), strict=True):
        assert cause in problem if cause else problem is None
    done = sweep("sudoku", "rate", tmp_path / "mixed.txt", "--out", tmp_path / "run")
    assert done.out.startswith("6 puzzles: 1 easy, 5 unrated.\n")
    assert "line 2: it has multiple solutions" in done.out
    drawn = sweep("show", tmp_path / "run", "--draw").out
    assert drawn.count("------+-------+------") == 2 * 4
    assert RATED[1.2][:-1] in drawn.splitlines()


def test_a_full_grid_needs_no_technique():
    [row] = rated(FULL).itertuples()
    assert (row.rating, row.level, pd.isna(row.technique)) == (0, "easy", True)


@pytest.mark.parametrize("path", sorted(DATA.glob("formats/*")), ids=lambda path: path.name)
def test_files_are_read_as_solve_reads_them(path):
    shared = ["source", "line", "puzzle", "status", "clues"]
    assert rated(path)[shared].equals(scan(Solve(sources=path))["puzzles"][shared])


def test_a_kept_column_does_not_take_the_place_of_ours():
    ratings = rated(DATA / "formats/solution-first.csv", keep_columns="id,level")
    assert list(ratings)[-3:] == ["problem", "id", "input_level"]


def test_an_experts_rating_is_nan_in_the_table_and_null_in_json(tmp_path):
    done = sweep("sudoku", "rate", RATED[7.2], "--out", tmp_path / "run", "--json")
    findings = json.loads(done.out, parse_constant=pytest.fail)["findings"]
    assert (findings["expert"], findings["puzzle"]["rating"]) == (1, None)
    assert math.isnan(pd.read_parquet(tmp_path / "run/ratings")["rating"][0])
