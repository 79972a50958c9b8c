import random

import pandas as pd
import pyarrow as pa
import pytest

import pipeline
from pipeline.puzzles.sudoku import Canonical, Solve
from pipeline.puzzles.sudoku.searches.distinct import count_distinct
from tests.reference import minlex as plain
from tests.scanning import scan
from tests.sudoku_samples import DATA, FULL, PUZZLES, A, B

EMPTY = "." * 81
# Each row is a shift of the first, which gives the grid many symmetries and a search many ties.
SHIFTED = "".join(("123456789" * 2)[shift : shift + 9] for shift in (0, 3, 6, 1, 4, 7, 2, 5, 8))


def keeping(grid, is_kept):
    return "".join(digit if is_kept(*divmod(cell, 9)) else "." for cell, digit in enumerate(grid))


def thinned(grid, clues, dice):
    kept = dice.sample(range(81), clues)
    return keeping(grid, lambda row, column: 9 * row + column in kept)


PATTERNS = {
    "full": lambda row, column: True,
    "one row": lambda row, column: row == 4,
    "one box": lambda row, column: row < 3 and column < 3,
    "one band": lambda row, column: row < 3,
    "a row of each band": lambda row, column: row % 3 == 0,
    "diagonal": lambda row, column: row == column,
    "diagonal boxes": lambda row, column: row // 3 == column // 3,
    "no diagonal": lambda row, column: row != column,
    "no diagonal boxes": lambda row, column: row // 3 != column // 3,
}
SYMMETRIC = [keeping(grid, each) for each in PATTERNS.values() for grid in (SHIFTED, FULL)]


@pytest.fixture
def rows_of(tmp_path):
    def rows(puzzles):
        (tmp_path / "puzzles.csv").write_text("\n".join(["puzzle", *puzzles]))
        return scan(Canonical(sources=tmp_path / "puzzles.csv"))["puzzles"]

    return rows


@pytest.fixture
def forms_of(rows_of):
    return lambda puzzles: rows_of(puzzles).canonical.tolist()


@pytest.mark.parametrize("step", [20, pytest.param(2, marks=pytest.mark.slow)])
def test_puzzles_of_every_density_have_the_plain_form(forms_of, step):
    dice = random.Random(step)
    puzzles = [
        thinned(plain.disguised(grid, dice), clues, dice)
        for clues in range(1, 82, step)
        for grid in (FULL, SHIFTED)
    ]
    assert forms_of(puzzles) == list(map(plain.minlex, puzzles))


@pytest.mark.slow
def test_symmetric_puzzles_have_the_plain_form(forms_of):
    assert forms_of(SYMMETRIC) == list(map(plain.minlex, SYMMETRIC))


@pytest.mark.slow
def test_full_grids_have_the_plain_form(forms_of):
    grids = scan(Solve(sources=PUZZLES[:10]))["puzzles"].solution
    assert forms_of(grids) == list(map(plain.minlex, grids))


def test_a_form_is_the_same_under_any_symmetry_and_is_its_own_form(forms_of):
    dice = random.Random(0)
    puzzles = [thinned(grid, clues, dice) for clues in range(82) for grid in (FULL, SHIFTED) * 3]
    puzzles += PUZZLES + SYMMETRIC
    forms = forms_of(puzzles)
    copies = [plain.disguised(puzzle, dice) for puzzle in puzzles * 8]
    assert forms_of(copies) == forms * 8
    assert forms_of(forms) == forms


def test_the_simplest_forms_are_as_expected(forms_of):
    one_row = keeping(FULL, PATTERNS["one row"])
    assert forms_of([EMPTY, "7" + EMPTY[1:], one_row, SHIFTED]) == [
        EMPTY,
        EMPTY[1:] + "1",
        EMPTY[9:] + "123456789",
        "123456789456789123789123456234567891567891234891234567345678912678912345912345678",
    ]


def test_two_equal_clues_clash_just_if_they_share_a_house(rows_of):
    pairs = [(a, b) for a in range(81) for b in range(a)]
    rows = rows_of(
        "".join(str((a + b) % 9 + 1) if cell in (a, b) else "." for cell in range(81))
        for a, b in pairs
    )
    clash = [
        a // 9 == b // 9 or a % 9 == b % 9 or (a // 27, a % 9 // 3) == (b // 27, b % 9 // 3)
        for a, b in pairs
    ]
    assert rows.canonical.isna().tolist() == rows.problem.notna().tolist() == clash


def test_a_row_with_no_form_says_why(rows_of):
    marks = "12......." + "123456789" * 80
    causes = {
        "55" + EMPTY[2:]: "two 5s in row 1",
        A[1:]: "80",
        "1" + "." * 15: "4×4",
        marks: "marks",
    }
    rows = rows_of([A, *causes, B])
    assert rows.puzzle.tolist() == [A, *causes, B]
    assert rows.canonical.notna().tolist() == [True, False, False, False, False, True]
    assert rows.problem.isna().tolist() == rows.canonical.notna().tolist()
    assert all(
        cause in text for cause, text in zip(causes.values(), rows.problem[1:-1], strict=True)
    )


def test_every_sample_file_is_read_as_solve_reads_it():
    sources, columns = [DATA / "*.txt", DATA / "formats"], ["source", "line", "puzzle"]
    rows = scan(Canonical(sources=sources))["puzzles"]
    solved = scan(Solve(sources=sources, near=0, max_guesses=0))["puzzles"]
    pd.testing.assert_frame_equal(rows[columns], solved[columns])
    has_form = (solved.puzzle.str.len() == 81) & (solved.status != "invalid")
    assert rows.canonical.notna().tolist() == has_form.tolist()


def test_duplicates_are_found_across_files_and_solve_reads_the_run(tmp_path):
    dice = random.Random(0)
    files = {
        "a.csv": [A, B, plain.disguised(A, dice), A[1:]],
        "b.csv": [FULL, A[1:], plain.transposed(A)],
    }
    for name, puzzles in files.items():
        pd.DataFrame({"puzzle": puzzles, "id": name[0]}).to_csv(tmp_path / name, index=False)
    search = Canonical(sources=tmp_path / "*.csv", keep_columns="id")
    run = pipeline.run(search, tmp_path / "run", shards=2)
    stats = pipeline.stats(run)
    counts = {"puzzles": 7, "distinct": 3, "repeats": 2, "no_form": 2}
    assert counts.items() <= stats.findings.items()
    assert stats["duplicates"].to_numpy().tolist() == [
        [1, str(tmp_path / name), line, plain.minlex(A)]
        for name, line in [("a.csv", 2), ("a.csv", 4), ("b.csv", 4)]
    ]
    assert "".join(run.read().id) == "aaaabbb"
    solved = scan(Solve(sources=tmp_path / "run" / "puzzles"))["puzzles"]
    assert solved.puzzle.tolist() == files["a.csv"] + files["b.csv"]


@pytest.mark.parametrize("rows", [0, 10**6, 4 * 10**7])
def test_the_count_of_distinct_grids_sees_every_cell_and_no_null(rows):
    grids = [
        EMPTY[:cell] + digit + EMPTY[cell + 1 :] for cell in range(81) for digit in "123456789"
    ]
    column = pa.array([None, *grids, None, EMPTY])
    pieces = [column[:1], column[:0], column[300:], column[:400], column[5:9]]
    assert count_distinct(pieces, rows) == 81 * 9 + 1


def test_a_grid_with_very_many_copies_is_counted_once():
    pieces = [pa.array([A, B]), *[pa.array([A] * 10**4)] * 30, pa.array([FULL])]
    assert count_distinct(pieces, 0) == 3
