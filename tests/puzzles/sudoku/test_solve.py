import io
import json
import random
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import pipeline
from pipeline.errors import InputError, NoInputError
from pipeline.nights.config import Config
from pipeline.puzzles.sudoku import Solve, solvers
from tests.reference import sudoku as plain
from tests.scanning import scan
from tests.sudoku_samples import DATA

SMALL = "..23........34.."
IMPOSSIBLE = ".....5.8....6.1.43..........1.5........1.6...3.......553.....61........4........."
TWO_WAYS = "349618572782359...651742389273895...195476238864231957527164893918523764436987125"
CLASHING = "11" + "." * 79


def only_row(puzzle, **options):
    (row,) = scan(Solve(sources=puzzle, **options))["puzzles"].to_dict("records")
    return row


def sweep(*arguments, cwd):
    command = [sys.executable, "-m", "jobs", "sudoku", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, input="", capture_output=True, text=True)


@pytest.mark.parametrize(
    ("puzzle", "expected"),
    [
        (SMALL, {"status": "unique", "solution": "4123234112343412", "guesses": 0, "clues": 4}),
        (".....1..1.43.31.", {"status": "multiple", "solutions": 2, "side": 4}),
        (CLASHING, {"status": "invalid", "problem": "two 1s in row 1", "solutions": 0}),
        (IMPOSSIBLE, {"status": "unsolvable", "solutions": 0}),
        (TWO_WAYS, {"status": "multiple", "solutions": 2}),
    ],
)
def test_known_puzzles_get_their_known_answers(puzzle, expected):
    row = only_row(puzzle, limit=10)
    assert {name: row[name] for name in expected} == expected


@pytest.mark.parametrize(
    "typed",
    [
        "0, 0, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0, 3, 4, 0, 0",
        "[_, _, 2, 3, _, _, _, _, _, _, _, _, 3, 4, _, _]",
        "[[0, 0, 2, 3], [0, 0, 0, 0], [0, 0, 0, 0], [3, 4, 0, 0]]",
        "..23/..../..../34..",
        "**23********34**",
        "..23\n....\n--+--\n....\n34..",
        "..23……..34..",
        ["0,", "0,", "2,", "3,", *["0,"] * 8, "3,", "4,", "0,", "0"],
        [[0, 0, 2, 3], [0, 0, 0, 0], [0, 0, 0, 0], [3, 4, 0, 0]],
    ],
)
def test_a_typed_puzzle_is_the_same_question_however_it_is_spelt(typed):
    assert Solve(sources=typed) == Solve(sources=[SMALL])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no source"),
        ({"sources": TWO_WAYS[1:]}, "it has 80 cells"),
        ({"sources": "q" + TWO_WAYS[1:]}, "'q' at r1c1"),
        ({"sources": "5" + SMALL[1:]}, "'5' at r1c1 is not a blank or one of 1 to 4"),
        ({"sources": SMALL, "limit": 0}, "--limit"),
        ({"sources": SMALL, "near": 2}, "--near"),
        ({"sources": SMALL, "side": 5}, "--side"),
    ],
)
def test_bad_options_are_refused_with_the_reason(options, message):
    with pytest.raises(InputError, match=message):
        Solve(**options)


def test_under_a_limit_of_one_a_solved_puzzle_is_not_called_unique():
    assert only_row(SMALL, limit=1)["status"] == "solved"


def test_a_puzzle_that_needs_more_guesses_than_allowed_is_given_up():
    tables = scan(Solve(sources=["." * 81, SMALL], max_guesses=0))
    assert tables["puzzles"].status.tolist() == ["gave_up", "unique"]
    assert tables["near_misses"].empty


@pytest.mark.parametrize(("side", "clues"), [(4, 6), (6, 16), (9, 42)])
def test_near_misses_are_exactly_the_clues_whose_removal_gives_a_solution(side, clues):
    dice = random.Random(side)
    puzzles = [plain.random_puzzle(side, clues, dice, index % 3) for index in range(9)]
    puzzles.append([1, 1] + [0] * (side * side - 2))
    expected = {}
    for line, puzzle in enumerate(puzzles, 1):
        for cell in [] if plain.solutions(puzzle, 1) else range(side * side):
            without = [0 if at == cell else clue for at, clue in enumerate(puzzle)]
            if puzzle[cell] and plain.solutions(without, 1):
                expected[line, f"r{cell // side + 1}c{cell % side + 1}"] = without
    typed = list(map(plain.text, puzzles))
    found = scan(Solve(sources=typed))["near_misses"]
    assert list(zip(found.line, found.dropped, strict=True)) == list(expected)
    assert all(map(plain.solves, map(plain.grid_of, found.solution), expected.values()))
    assert set(found.distance) == {1}
    assert scan(Solve(sources=typed, near=0))["near_misses"].empty


@pytest.mark.parametrize("batch_bytes", [81 * 3, 2**20])
def test_all_lists_each_puzzles_solutions_in_input_order(batch_bytes, monkeypatch):
    monkeypatch.setattr(solvers, "_BATCH_BYTES", batch_bytes)
    dice = random.Random(5)
    puzzles = [
        plain.random_puzzle(9, dice.randint(30, 45), dice, index % 4 == 0) for index in range(40)
    ]
    tables = scan(Solve(sources=list(map(plain.text, puzzles)), all=True, limit=7))
    listed = tables["solutions"]
    assert listed.line.is_monotonic_increasing
    assert {0, 1, 7} < set(tables["puzzles"].solutions)
    for puzzle, row in zip(puzzles, tables["puzzles"].itertuples(), strict=True):
        own = set(listed.solution[listed.line == row.line])
        assert len(own) == row.solutions == len(plain.solutions(puzzle, 7))
        assert all(plain.solves(plain.grid_of(each), puzzle) for each in own)
        assert not own or row.solution in own


def test_all_raises_the_default_limit():
    assert len(scan(Solve(sources="." * 36, all=True))["solutions"]) == 1000


def test_a_file_is_the_same_question_from_any_folder_and_needs_not_exist_to_be_named(monkeypatch):
    monkeypatch.chdir(DATA)
    search = Solve(sources=["formats/../puzzles.txt", "gone.txt", SMALL])
    monkeypatch.chdir("/")
    assert search == Solve(sources=[DATA / "puzzles.txt", DATA / "gone.txt", SMALL])
    assert Solve(**json.loads(json.dumps(search.options()))) == search
    with pytest.raises(InputError, match=r"gone\.txt can't be read"):
        search.inputs()


def test_a_config_joins_only_paths_to_its_folder(tmp_path):
    kept = [SMALL, "0,0,2,3 0,0,0,0 0,0,0,0 3,4,0,0", "s3://bucket/a.txt", "/a.txt", "-"]
    joined = ["inbox/*.txt", "2026-01-01-0001/*", "20260101000000"]
    (tmp_path / joined[-1]).touch()
    config = tmp_path / "config.toml"
    config.write_text(f'[jobs.j]\nsearch = "sudoku solve"\nsources = {json.dumps(kept + joined)}')
    (job,) = Config(str(config)).jobs
    assert job.search.sources == [SMALL, SMALL, *kept[2:], *(f"{tmp_path}/{at}" for at in joined)]


def test_folders_and_globs_give_their_files_once_each_in_order(tmp_path):
    (tmp_path / "deep").mkdir()
    for name in ("b.txt", "a[1].txt", "deep/c.txt", ".hidden.txt"):
        (tmp_path / name).write_text(SMALL)
    (tmp_path / "notes").write_text("Puzzles from the paper.")
    (tmp_path / "examples.md").write_text(SMALL)

    def names(*given):
        found = scan(Solve(sources=[tmp_path / each for each in given]), 2)["puzzles"].source
        return [str(Path(name).relative_to(tmp_path)) for name in found]

    assert names(".") == ["a[1].txt", "b.txt", "deep/c.txt"]
    assert names("b.txt", "*.txt") == ["b.txt", "a[1].txt"]
    assert names("a[1].txt", "**/c.txt") == ["a[1].txt", "deep/c.txt"]
    assert names("*") == names(".")
    with pytest.raises(InputError, match="notes holds no puzzle"):
        names("b.txt", "notes")
    assert names("examples.md") == ["examples.md"]
    assert names("*.csv", "b.*") == ["b.txt"]
    with pytest.raises(InputError, match=r"no file in .* holds a puzzle"):
        names("n*")


@pytest.mark.parametrize("source", [".", "**/*"])
def test_a_run_inside_a_source_is_not_taken_for_more_puzzles(source, tmp_path):
    (tmp_path / "a.txt").write_text(SMALL)
    for out in ("first", "runs/second", "runs/second"):
        run = pipeline.run(Solve(sources=tmp_path / source), out=tmp_path / out)
        assert run.rows["puzzles"] == 1
    assert len(scan(Solve(sources=tmp_path / "first/puzzles"))["puzzles"]) == 1


@pytest.mark.parametrize("word", ["n/a", "NaN", "#REF!", "seven"])
@pytest.mark.parametrize("row", [0, 4, 8])
def test_a_word_in_a_spreadsheets_grid_makes_one_invalid_row(word, row, tmp_path):
    rows = [line.split(",") for line in (DATA / "formats/spreadsheet-grid.csv").read_text().split()]
    rows[row][2] = word
    (tmp_path / "grid.csv").write_text("\n".join(map(",".join, rows)))
    found = scan(Solve(sources=tmp_path / "grid.csv"))["puzzles"]
    assert (found.status.tolist(), found.line.tolist()) == (["invalid"], [1])
    assert word in found.problem[0]


@pytest.mark.parametrize("source", [".", "*.txt"])
def test_an_empty_inbox_is_told_from_a_fault(source, tmp_path):
    with pytest.raises(NoInputError):
        Solve(sources=tmp_path / source).shards(1)
    for content in ("", "# Soon\n", "puzzle,solution\n", "Some words.\n"):
        (tmp_path / "a.txt").write_text(content)
        with pytest.raises(InputError, match="holds a puzzle") as refusal:
            Solve(sources=tmp_path / source).shards(1)
        assert not isinstance(refusal.value, NoInputError)


def test_a_run_tells_how_many_of_its_files_puzzles_it_could_read(tmp_path):
    (path := tmp_path / "a.txt").write_text("\n".join([CLASHING, TWO_WAYS, TWO_WAYS[:70]]))
    search = Solve(sources=[SMALL, path], near=0)
    run = pipeline.run(search, out=tmp_path / "run", workers=1)
    problem = run.read()["problem"][3]
    assert search.input_rows(run) == (2, 1, f"{path}, line 3: {problem}")


def test_a_typed_puzzle_is_no_row_of_a_file(tmp_path):
    (tmp_path / "notes.log").write_text("Some words.")
    assert pipeline.run(Solve(sources=[SMALL, tmp_path / "*.txt"]), tmp_path / "a").finished
    with pytest.raises(pipeline.SweepError, match="files hold no row"):
        pipeline.run(Solve(sources=[SMALL, tmp_path / "*.log"]), tmp_path / "b")


def test_a_url_is_read_in_pieces_through_its_file_system():
    import fsspec

    with fsspec.open("memory://inbox/puzzles.txt", "wb") as file:
        file.write((DATA / "puzzles.txt").read_bytes())
    search = Solve(sources="memory://inbox/*.txt")
    assert len(search.shards(4)) == 4
    assert scan(search, 4)["puzzles"].line.tolist() == list(range(2, 102))


@pytest.mark.parametrize("padding", ["", " " * 2**19], ids=["small", "large"])
def test_stdin_is_part_of_the_question(padding, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def piped(text):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((text + padding).encode())))
        search = Solve(sources="-")
        assert sys.stdin.buffer.tell() == 0
        return Solve(**search.options())

    search = piped(f"{TWO_WAYS}\n{IMPOSSIBLE}\n")
    assert search == piped(f"{TWO_WAYS}\n{IMPOSSIBLE}\n") != piped(TWO_WAYS)
    rows = scan(Solve(**search.options()), 2)["puzzles"]
    assert rows[["source", "status"]].to_numpy().tolist() == [
        ["stdin", "multiple"],
        ["stdin", "unsolvable"],
    ]


def test_importing_the_package_loads_nothing_slow():
    code = (
        "import sys, pipeline.puzzles.sudoku; print({'numba', 'pandas', 'dask'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_command_draws_a_single_puzzle_and_names_its_wrong_clue(tmp_path):
    done = sweep("solve", DATA / "typo.txt", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "------+-------+------" in done.stdout
    assert "It has a solution without the clue at r8c7." in done.stdout


def test_the_command_counts_broken_puzzles_and_notices_changed_input(tmp_path):
    (tmp_path / "in.txt").write_text(f"{TWO_WAYS}\n{TWO_WAYS[1:]}\n{IMPOSSIBLE}\n")
    command = ("solve", "in.txt", "--out", "run", "--shards", 3)
    findings = json.loads(sweep(*command, "--json", cwd=tmp_path).stdout)["findings"]
    assert [findings[name] for name in ("multiple", "invalid", "unsolvable")] == [1, 1, 1]
    assert pd.read_parquet(tmp_path / "run/puzzles").line.tolist() == [1, 2, 3]
    assert "in.txt, line 2: it has 80 cells" in sweep(*command, cwd=tmp_path).stdout

    (tmp_path / "in.txt").write_text(f"{TWO_WAYS}\n{TWO_WAYS[:-1]}\n{IMPOSSIBLE}\n")
    refused = sweep(*command, cwd=tmp_path)
    assert (refused.returncode, "has changed" in refused.stderr) == (2, True)


def test_the_estimate_allows_for_the_solutions_that_are_listed(tmp_path):
    def rows(source, **options):
        return Solve(sources=source, all=True, **options).estimate().rows

    assert rows(DATA / "puzzles.txt", limit=10**12) == 200
    assert rows(["." * 16, SMALL], limit=10**12) == 2 + 288 + 1
    assert rows("." * 36, limit=10**12, max_guesses=10**12) == pytest.approx(28_200_960, rel=0.5)
    assert rows("." * 81, limit=10**12) == pytest.approx(10**6, rel=0.01)
    endless = Solve(sources="." * 81, all=True, limit=10**15, max_guesses=10**15)
    with pytest.raises(InputError, match="this run needs about"):
        pipeline.run(endless, out=tmp_path / "run")


@pytest.mark.parametrize(
    ("options", "captions"),
    [
        ({"sources": TWO_WAYS, "all": True}, ["solution 1", "solution 2"]),
        ({"sources": [SMALL, CLASHING, TWO_WAYS]}, ["typed, line 1", "typed, line 3"]),
    ],
)
def test_a_few_solutions_are_all_drawn(options, captions, tmp_path):
    search = Solve(**options)
    findings = search.findings(pipeline.run(search, out=tmp_path / "run"))
    text = "\n".join(search.describe(findings))
    assert len(findings["examples"]) == 2 and all(caption in text for caption in captions)
    assert "3 4 9 | 6 1 8 | 5 7 2" in text.partition(captions[0])[2]
