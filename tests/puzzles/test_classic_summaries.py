"""What `sweep cubes`, `magic`, `tiles` and `hanoi` print, from real runs."""

import json
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from jobs.app import app

DATA = Path(__file__).parents[2] / "data" / "tiles"


@pytest.fixture
def sweep(tmp_path):
    def run(*arguments):
        typed = [str(argument) for argument in (*arguments, "--out", tmp_path / "run")]
        result = CliRunner().invoke(app, typed, catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout

    return run


def test_cubes_gives_the_count_and_the_numbers_that_spoil_most(sweep, tmp_path):
    lines = sweep("cubes", "--shards", 3).splitlines()
    missing = pd.read_parquet(tmp_path / "run" / "arrangements")["missing"].value_counts()
    assert lines[0] == "1,217 solutions and 5,288 near misses, of 22,155 arrangements."
    assert f"near miss: {missing.index[0]} ({missing.iloc[0]:,}), {missing.index[1]} " in lines[2]


def test_magic_draws_a_square(sweep):
    assert sweep("magic", "--numbers", "3-11", "--unique", "--near", 0).splitlines()[:6] == [
        "1 canonical magic square, with the sum 21.",
        "Of the magic squares: 0 pandiagonal, 1 associative.",
        "",
        "   4   9   8",
        "  11   7   3",
        "   6   5  10",
    ]


def test_magic_draws_all_of_a_few_squares_and_one_of_many(sweep, tmp_path):
    drawings = sweep("magic", "--numbers", "3-11").split("\n\n")[1:9]
    squares = pd.read_parquet(tmp_path / "run" / "squares").query("distance == 0")["cells"]
    assert [" ".join(each.split()) for each in drawings] == squares.tolist()
    lines = sweep("magic", "--numbers", "1-12", "--sum", 18, "--overwrite").splitlines()
    assert (lines[2], lines[6]) == ("One of them:", "")


def test_cubes_lists_all_of_a_few_solutions(sweep, tmp_path):
    lines = sweep("cubes", "--cubes", 1, "--show", "1-5", "--near", 0).splitlines()
    assert lines[0].startswith("5 solutions")
    assert lines[1:6] == ["  012345", "  123456", "  123457", "  123458", "  123459"]


def test_cubes_says_what_given_cubes_cannot_show(sweep):
    assert sweep("cubes", "--given", "056789 123489").startswith(
        "056789 123489 is a solution: it shows every number.\n"
    )
    assert sweep("cubes", "--given", "543210,012345", "--overwrite").startswith(
        "012345 012345 can't show 6 of 9 numbers: 09 16 36 49 64 81\n"
    )


def test_tiles_draws_all_of_a_few_solutions(sweep):
    assert sweep("tiles", "--across", "07 70").splitlines()[1:5] == [
        "+---+---+    +---+---+",
        "| 0   7 |    | 7   0 |",
        "+---+---+    +---+---+",
        "| 7   0 |    | 0   7 |",
    ]


def test_tiles_draws_a_lone_solution_however_many_puzzles_come_before_it(sweep, tmp_path):
    (tmp_path / "a.csv").write_text("across,down\n" + "12 34,\n" * 14 + "12 23,\n")
    lines = sweep("tiles", tmp_path / "a.csv", "--near", 0).splitlines()
    assert lines[9:13] == [
        "a.csv:9: 0 solutions.",
        "a.csv:14: 1 solution.",
        "+---+---+",
        "| 1   2 |",
    ]
    assert lines[16] == "... and 4 more."


def test_hanoi_takes_its_rods_from_flags_and_from_a_config(sweep, tmp_path):
    assert "Move disk 1 from rod C to rod B" in sweep(
        "hanoi", "--disks", 1, "--from", "C", "--to", "B"
    )
    config = tmp_path / "night.toml"
    config.write_text('[jobs.one]\nsearch = "hanoi"\ndisks = 1\nfrom = "B"\nto = "A"\n')
    assert CliRunner().invoke(app, ["run", str(config)]).exit_code == 0
    [moves] = tmp_path.glob("runs/**/moves")
    assert pd.read_parquet(moves).to_numpy().tolist() == [[1, 1, "B", "A"]]


def test_magic_explains_a_sum_that_the_numbers_cannot_have(sweep):
    printed = sweep("magic", "--numbers", "1-12", "--sum", 19, "--count-only")
    assert "No square can be magic: the centre would be a third of 19" in printed


def test_tiles_draws_the_board_with_the_outlines_of_its_tiles(sweep):
    assert sweep("tiles", "--across", "24 456", "--down", "12 35", "--near", 0).startswith(
        "0 solutions.\n"
    )
    assert sweep("tiles", "--across", "23 356", "--down", "12 4 5", "--overwrite").splitlines()[
        1:8
    ] == [
        "+---+---+---+",
        "| 1 | 2   3 |",
        "+   +---+---+",
        "| 2 | 4 | 5 |",
        "+---+---+---+",
        "| 3   5   6 |",
        "+---+---+---+",
    ]


def test_tiles_reports_on_each_file(sweep):
    findings = json.loads(sweep("tiles", DATA, "--shards", 7, "--json"))["findings"]
    puzzles = {puzzle["puzzle"]: puzzle for puzzle in findings["puzzles"]}
    assert findings["solutions"] == 9
    assert puzzles["three-digits.toml"]["by_distance"] == [6, 196]
    assert puzzles["six.toml"]["example"]["rows"] == "849093 440662 901708 067301 960029 328198"


def test_hanoi_prints_a_short_answer_in_full(sweep):
    assert sweep("hanoi", "--disks", 2).splitlines()[:5] == [
        "2 disks on 3 rods: 3 moves, the fewest possible.",
        "Move disk 1 from rod A to rod B",
        "Move disk 2 from rod A to rod C",
        "Move disk 1 from rod B to rod C",
        "",
    ]


def test_hanoi_prints_the_start_of_a_long_answer(sweep):
    lines = sweep("hanoi", "--disks", 63, "--moves", f"{2**62}-{2**62 + 999}").splitlines()
    assert lines[1] == f"{2**62}: Move disk 63 from rod A to rod C"
    assert lines[6] == "... and 995 more."
