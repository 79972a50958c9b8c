import json
import subprocess
import sys

import pandas as pd
import pytest


def numbers(*arguments, cwd=None, stdin=None):
    command = [sys.executable, "-m", "jobs", "numbers", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, input=stdin)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--tiles", "0 5"], "0 is not a tile"),
        (["--tiles", "-5 3"], "-5 is not a tile"),
        (["--tiles", "ten"], "'ten' is not a whole number"),
        (["--tiles", "25", "50"], "put a list in quotes"),
        (["--tiles", ""], "has no tiles"),
        (["--targets", ""], "is empty"),
        (["--targets", "999-100"], "is reversed"),
        (["--deck", "1-4"], "more than the deck's 4 tiles"),
        (["--large", "5"], "leaves no selection"),
        (["--tiles", "9999999 9999999 9999999"], "could overflow"),
        (["--targets", "1-1000000000"], "the limit is 1,000,000"),
        (["--operators", "+", "-", "README.md"], "put a list in quotes"),
        (["--count", "8", "--operators", "+ - * / fact"], "--max-peak of at most"),
    ],
)
def test_bad_input_exits_2_with_one_line_and_writes_nothing(tmp_path, arguments, cause):
    done = numbers("reach", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())


def test_tiles_and_targets_may_be_repeated(tmp_path):
    arguments = ["--tiles", "4 6", "--tiles", "2,3,4", "--target", 24, "--targets", "9-10"]
    done = numbers("reach", *arguments, "--out", tmp_path)
    rows = pd.read_parquet(tmp_path / "reach")
    assert list(zip(rows.tiles, rows.target, strict=True)) == [
        (tiles, target) for tiles in ("4 6", "2 3 4") for target in (9, 10, 24)
    ]
    assert "4 6:  6 * 4 = 24" in done.stdout
    assert f'pandas.read_parquet("{tmp_path}/reach")' in done.stdout


def test_brute_shows_closer_results_then_ten_matches_then_the_totals(tmp_path):
    arguments = ["brute", "--tiles", "25 50 75 100 3 6", "--target", 952, "--out", tmp_path]
    printed = numbers(*arguments).stdout
    findings = json.loads(numbers(*arguments, "--json").stdout)["findings"]
    rows = pd.read_parquet(tmp_path / "solutions")
    closer = rows[rows.distance < rows.distance.cummin().shift(fill_value=10)][:-1]
    assert findings["closer"] == closer.to_dict("records") != []
    assert findings["first"] == rows[rows.distance == 0][:10].to_dict("records")
    for row in findings["closer"] + findings["first"]:
        assert f"{row['candidate']:,}:  {row['expression']} = {row['value']}" in printed
    assert "33,665,406 candidates, 4,675,753 of them legal: 88 solutions and 6,944 near" in printed


def test_solve_works_the_first_solution_step_by_step():
    done = numbers("solve", 25, 50, 75, 100, 3, 6, "--target", 952)
    assert (done.returncode, done.stderr) == (0, "")
    assert "952 has 2 solutions." in done.stdout
    assert "(100 + 3) * (75 * 6 / 50) + 25 = 952\n  100 + 3 = 103\n  75 * 6 = 450" in done.stdout


def test_solve_takes_a_step_of_zero_only_when_told_to():
    game = ("solve", 15, 35, 15, 53, "--target", 53, "--use-all")
    assert "53 can't be made" in numbers(*game).stdout
    assert "  15 - 15 = 0" in numbers(*game, "--zero").stdout


def test_solve_gives_the_closest_and_notes_an_unusual_round():
    done = numbers("solve", "1 2", "--target", 5, "--json")
    answer = json.loads(done.stdout)
    assert (answer["closest"], answer["solutions"], answer["best"][0]["expression"]) == (
        3,
        0,
        "2 + 1",
    )
    assert done.stderr.startswith("Note: not a Countdown round")
    assert numbers("solve", "1 2", "--target", 5, "--strict").returncode == 2
    assert "-5 is not a tile" in numbers("solve", 3, -5, "--target", 5).stderr


def test_solve_takes_tiles_as_the_searches_do_and_refuses_what_it_would_drop():
    assert "6 * 4 = 24" in numbers("solve", "--tiles", "4 6", "--target", 24).stdout
    assert "only once" in numbers("solve", 4, 6, "--target", 24, "--target", 10).stderr
    assert "no option --jsn" in numbers("solve", 4, 6, "--target", 24, "--jsn").stderr


def test_solve_loads_no_heavy_library():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "jobs",
        "numbers",
        "solve",
        "4",
        "--target",
        "4",
    ]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"dask", "distributed", "numba", "pandas"}


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [("35 - 3", 0, "Right"), ("-3+35", 1, "--negatives"), ("(" * 99, 2, "deep")],
    ids=["right", "wrong", "refused"],
)
def test_check_gives_its_verdict_in_the_exit_status(answer, status, words):
    for argument, stdin in ((answer, None), ("-", answer)):
        done = numbers("check", argument, "--tiles", "3 35", "--target", 32, stdin=stdin)
        assert done.returncode == status
        assert words in done.stdout + done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_check_reads_stdin_as_utf8_or_by_its_byte_order_mark(encoding):
    command = [sys.executable, "-m", "jobs", "numbers", "check", "-", "--tiles=4 6", "--target=24"]
    done = subprocess.run(command, input="Answer: 4 × 6\r\n".encode(encoding), capture_output=True)
    is_refused = encoding == "cp1252"
    assert (done.returncode, b"not UTF-8" in done.stderr) == (2 * is_refused, is_refused)


def test_a_piped_answer_that_is_not_text_is_just_wrong():
    done = numbers("check", "-", "--tiles=4 6", "--target=24", "--json", stdin="6*4\0")
    assert (done.returncode, json.loads(done.stdout)["fault"]) == (1, "unreadable")


def test_check_reads_a_whole_completion_from_stdin_under_other_rules():
    completion = "Let me think. " * 500 + "<answer>-3 + 3</answer>"
    arguments = ["check", "-", "--tiles", "3 3", "--target", 0, "--json"]
    assert json.loads(numbers(*arguments, "--negatives", stdin=completion).stdout) == {
        "right": True,
        "reason": None,
        "value": 0,
        "steps": ["-3 + 3 = 0"],
        "fault": None,
        "expression": "-3 + 3",
    }
    done = numbers(*arguments, "--zero", stdin=completion)
    assert (done.returncode, json.loads(done.stdout)["fault"]) == (1, "unreadable")


def test_grade_reads_stdin_and_does_not_choose_between_two_columns(tmp_path):
    rows = "nums;answer;response\n4 6;4*6;\n4 7;4*7;\n"
    command = ["grade", "-", "--target", 24, "--shards", 2, "--out", tmp_path]
    refused = numbers(*command, stdin=rows)
    assert refused.returncode == 2 and "--answer-column" in refused.stderr
    done = numbers(*command, "--answer-column", "answer", stdin=rows)
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "Right: 1 of 2 answers (50.00%).")
    assert pd.read_parquet(tmp_path / "answers")["source"].tolist() == ["stdin"] * 2


def test_check_takes_operators_and_a_peak():
    game = ["check", "4! + 44", "--tiles", "4 4 4", "--target", 68, "--operators", "+ fact concat"]
    assert numbers(*game).stdout == "  4! = 24\n  24 + 44 = 68\nRight: it makes 68.\n"
    ended = numbers(*game, "--max-peak", 50)
    assert (ended.returncode, "peak of 50" in ended.stdout) == (1, True)


def test_check_takes_a_negative_fraction_and_require_tags():
    flags = ["--tiles", "1 3 4", "--target", "-0.25", "--negatives", "--fractions"]
    assert "Right: it makes -1/4." in numbers("check", "3/4 - 1", *flags).stdout
    assert "no <answer> block" in numbers("check", "3/4 - 1", *flags, "--require-tags").stdout
