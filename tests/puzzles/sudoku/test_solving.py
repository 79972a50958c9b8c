import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from pipeline.errors import InputError
from pipeline.puzzles.sudoku import Answer, solve
from pipeline.puzzles.sudoku.notations.single import only_puzzle
from tests.reference import sudoku as plain
from tests.sudoku_samples import DATA, PUZZLES

SMALL = "..23........34.."


@pytest.mark.parametrize(
    "given",
    [
        SMALL,
        "..23/..../..../34..",
        "A small one\r\n..23\r\n....\r\n....\r\n34..\r\n",
        np.reshape(plain.grid_of(SMALL), (4, 4)),
    ],
)
def test_one_puzzle_is_answered_however_it_is_given(given):
    assert solve(given) == Answer(
        puzzle=SMALL,
        marks=None,
        side=4,
        status="unique",
        solution="4123234112343412",
        solutions=1,
        guesses=0,
        problem=None,
        dropped=(),
    )


@pytest.mark.parametrize("name", ["boxed.ss", "saved-game.sdk", "spreadsheet-grid.csv"])
def test_a_files_text_may_be_pasted(name):
    assert solve((DATA / "formats" / name).read_text()).puzzle == PUZZLES[0]


def test_a_wrong_clue_is_named():
    assert solve((DATA / "typo.txt").read_text()).dropped == ("r8c7",)
    answer = solve("11" + "." * 14)
    assert (answer.problem, answer.dropped) == ("two 1s in row 1", ("r1c1", "r1c2"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("-", "not a puzzle"),
        (str(DATA / "typo.txt"), "not a puzzle"),
        (PUZZLES[0][1:], "it has 80 cells"),
        ("\n".join(PUZZLES[:3]), "holds 3 puzzles"),
        (f"{SMALL}\n" * 4, "holds 4 puzzles"),
        ("1" * 100_000, "too long"),
    ],
    ids=range(7),
)
def test_text_that_is_not_one_puzzle_is_refused_and_never_opened(text, message):
    with pytest.raises(InputError, match=message):
        solve(text)


def test_a_file_that_is_named_like_the_puzzle_is_not_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(SMALL).write_text(PUZZLES[0])
    assert solve(SMALL).puzzle == SMALL


def test_threads_do_not_disturb_each_other():
    with ThreadPoolExecutor(8) as pool:
        for puzzle, answer in zip(PUZZLES, pool.map(solve, PUZZLES), strict=True):
            assert plain.solves(plain.grid_of(answer.solution), plain.grid_of(puzzle))


@pytest.mark.parametrize("path", sorted((DATA / "formats").iterdir()), ids=lambda path: path.name)
def test_damaged_text_is_a_puzzle_or_a_clear_error(path):
    dice = random.Random(path.name)
    slips = [*' ,;\t|"\n[]{}:.09-x#+²', "nan", "8.0", "null", "<game ", "<![", "[Puzzle]\n"]
    for slip in slips:
        text = path.read_text()
        at = dice.randrange(len(text))
        try:
            puzzle = only_puzzle(text[:at] + slip * dice.choice([1, 9]) + text[at + 1 :], None)
        except InputError as error:
            assert re.search(
                "not a puzzle: |holds [0-9]+ puzzles|both hold grids|line [0-9]+: ", str(error)
            )
        else:
            assert only_puzzle(puzzle.text, None) == puzzle
