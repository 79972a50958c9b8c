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
        "One of them:",
        "   4   9   8",
        "  11   7   3",
        "   6   5  10",
    ]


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
