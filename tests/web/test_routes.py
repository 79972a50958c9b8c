"""The API and the pages of runs, through HTTP."""

import io
import json
import os
import re
import shlex
from collections import Counter

import pandas as pd
import pytest

import pipeline
from pipeline.engine.planning import RunOptions, make_plan
from pipeline.puzzles import search_class
from pipeline.puzzles.numbers import Brute
from pipeline.puzzles.sudoku import solve
from pipeline.web.commands import resume_command
from tests.commands import ROOT, run, sweep
from tests.serving import serving
from tests.test_contract import CASES

ROUND = {"tiles": [25, 50, 75, 100, 3, 6], "target": 952}
RULES = {"negatives": True, "fractions": True}
SUDOKU_ANSWERS = ROOT / "data/games/sudoku-answers.jsonl"
FLAGS = ["--tiles", "25 50 75 100 3 6", "--target", 952, "--json"]
TILES = {"across": ["328", "267", "16"], "down": ["28", "14", "704", "543", "467", "19", "92"]}


def post(server, path, **body):
    response = server.post(f"/api/{path}", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def test_solve_gives_what_the_command_prints(server):
    assert post(server, "numbers/solve", **ROUND) == sweep("numbers", "solve", *FLAGS).json
    rules = {"use_all": True, "fractions": True}
    assert post(server, "numbers/solve", tiles="3 3 8 8", target=24, **rules)["solutions"] == 1


@pytest.mark.parametrize("answer", ["(100 + 3) * (75 * 6 / 50) + 25", "3 - 6", "<b>", ""])
def test_check_gives_what_the_command_prints(server, answer):
    printed = sweep("numbers", "check", answer, *FLAGS).json
    assert post(server, "numbers/check", **ROUND, answer=answer) == printed


@pytest.mark.parametrize(
    ("target", "answer", "score"),
    [(106, "100+6", 10), (111, "100+6", 7), (100, "100+6", 5), (116, "100+6", 5), (117, "100+6", 0),
     (103, "3-6+100", 0), (106, None, 0)],
)  # fmt: skip
def test_an_answer_is_scored_by_its_distance(server, target, answer, score):
    game = ROUND | {"target": target}
    assert post(server, "numbers/score", **game, answer=answer)["score"] == score


@pytest.mark.parametrize("large", range(5))
def test_a_deal_is_a_round_of_the_show(server, large):
    dealt = post(server, "numbers/deal", large=large)
    assert sum(tile > 10 for tile in dealt["tiles"]) == large
    assert post(server, "numbers/solve", **dealt)["note"] is None


@pytest.mark.parametrize("target", [952, 300, 997])
def test_brute_streams_its_progress_and_ends_as_the_command_does(server, target, out):
    response = server.post("/api/numbers/brute", json=ROUND | {"target": target})
    steps = list(map(json.loads, response.text.splitlines()))
    search = Brute(tiles=ROUND["tiles"], targets=target, near=9)
    stored = pipeline.run(search, out)
    found, tried = search.findings(stored), [step["candidates"] for step in steps]
    assert (tried, len(set(tried)) > 50, tried[-1]) == (sorted(tried), True, steps[0]["size"])
    for key in ("candidates", "legal", "solutions"):
        assert steps[-1][key] == found[key]
    shown = {
        key: [row["candidate"] for step in steps for row in step[key]]
        for key in ("closer", "first", "further")
    }
    for key in ("closer", "first"):
        assert shown[key] == [row["candidate"] for row in found[key]]
    matches = stored.read(filters=[("distance", "==", 0)])["candidate"].tolist()
    assert shown["further"][-10:] == matches[10:][-10:]


@pytest.mark.parametrize(
    ("puzzle", "expected"),
    [
        ("..23........34..", {"status": "unique", "solution": "4123234112343412", "guesses": 0}),
        (".....1..1.43.31.", {"status": "multiple", "solutions": 2}),
        ("11" + "." * 14, {"status": "invalid", "solution": None}),
        (
            (ROOT / "data/sudoku/typo.txt").read_text(),
            {"status": "unsolvable", "dropped": ["r8c7"]},
        ),
    ],
)
def test_a_sudoku_gets_its_status(server, puzzle, expected):
    answer = post(server, "sudoku/solve", puzzle=puzzle)
    assert answer.keys() >= {"status", "solution", "solutions", "guesses", "problem", "dropped"}
    assert {key: answer[key] for key in expected} == expected


def test_new_puzzles_differ_and_have_one_solution(server):
    sudokus = {post(server, "sudoku/new")["puzzle"] for _ in range(3)}
    assert [solve(puzzle).status for puzzle in sudokus] == ["unique"] * 3
    made = [post(server, "tiles/new", side=4) for _ in range(2)]
    assert made[0] != made[1]
    assert [post(server, "tiles/solve", **puzzle)["solutions"] for puzzle in made] == [1, 1]


def test_tiles_are_solved(server):
    answer = post(server, "tiles/solve", **TILES)
    assert (answer["solutions"], answer["boards"][0]["rows"]) == (
        1,
        "54328 46719 37042 21416 89267",
    )
    assert "328@r1c3" in answer["boards"][0]["placement"]
    assert post(server, "tiles/solve", across=["12", "34"]) == {"solutions": 0, "boards": []}


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("numbers/solve", {"tiles": [1, 2]}, "target: Field required"),
        ("numbers/solve", ROUND | {"tiles": [1] * 30}, "the limit is 7"),
        ("numbers/solve", ROUND | {"tiles": [1.5]}, "tiles: "),
        ("numbers/solve", ROUND | {"target": True}, "target: "),
        ("numbers/solve", ROUND | {"target": "many"}, "'many' is not a whole number"),
        ("numbers/solve", ROUND | {"useall": True}, "useall: "),
        ("numbers/solve", [1], "body: "),
        ("numbers/check", ROUND | {"answer": "(" * 5000}, "limit"),
        ("numbers/brute", ROUND | {"fractions": True}, "the show's rules"),
        ("numbers/deal", {"large": 5}, "large: "),
        ("sudoku/solve", {"puzzle": "123"}, "3 cells"),
        ("sudoku/hint", {"puzzle": "." * 81, "cells": [5] * 16, "removed": []}, "cells: "),
        ("sudoku/hint", {"puzzle": "." * 81, "cells": [0] * 81, "removed": []}, "has several"),
        ("sudoku/new", {"side": 6, "level": "easy"}, "Level is for side 9, and Side is 6"),
        ("sudoku/read", {"puzzle": "12..............\n" * 16}, "16×16: give only the puzzle"),
        ("sudoku/new", {"side": 25}, "side 25"),
        ("tiles/solve", {"across": ["123"]}, "3 cells"),
        ("tiles/solve", {"across": ["ab", "cd"]}, "'ab' is not a tile"),
        ("tiles/read", {"across": "12 3"}, "3 cells"),
        ("tiles/new", {"side": 8}, "from 2 to 7"),
    ],
)
def test_bad_input_is_refused_with_its_cause(server, path, body, cause):
    response = server.post(f"/api/{path}", json=body)
    assert (response.status_code, cause in response.json()["detail"]) == (422, True), response.text


def test_the_runs_are_what_status_prints(server, folder):
    assert server.get("/api/runs").json() == sweep("status", folder, "--json").json


def test_a_download_is_what_show_and_stats_print(server, folder):
    asked = {"where": ["distance>0", "target<90"], "sort": "-distance", "columns": "tiles,target"}
    response = server.get("/runs/download.csv", params={"run": "game", **asked})
    flags = "--where distance>0 --where target<90 --sort -distance --columns tiles,target --csv"
    assert response.text == sweep("show", folder / "game", *flags.split(), "--limit", 10**6).out
    assert len(pd.read_csv(io.StringIO(response.text))) > 1000
    response = server.get("/runs/download.csv?run=game&statistic=by_target")
    assert response.text == sweep("stats", folder / "game", "--table", "by_target", "--csv").out


def test_every_link_to_a_run_leads_to_its_pages(server):
    links = re.findall(r'href="(/runs/question[^"]+)"', server.get("/runs").text)
    assert len(links) == 6
    statuses = Counter(
        server.get(link.replace("question", tab)).status_code
        for link in links
        for tab in ("question", "statistics", "rows")
    )
    assert statuses == {200: 17, 409: 1}  # The rows of the run whose part is spoilt.


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/runs/question?run=halfway", 200, "2 of 4 shards"),
        ("/runs/rows?run=halfway", 200, "cover only the shards that are done"),
        ("/runs/question?run=damaged", 422, "damaged or foreign _run.json"),
        ("/runs/rows?run=cut", 409, "see `sweep verify`"),
        ("/runs/rows?run=game&where=colour=red", 422, ">Where: table reach has no column"),
        ("/runs/rows?run=game&target=many", 422, ">Target: target is int64"),
        ("/runs/statistics?run=game&statistic=by_large&sort=x", 422, ">Sort: "),
        ("/runs/download.csv?run=cut", 409, "moves/part-00000.parquet can"),
        ("/runs/download.csv?run=cut&statistic=by_disk", 409, "cut --repair"),
        ("/runs/rows?run=game&page=0", 422, "page: "),
        ("/runs/rows?run=game&page=99999", 200, "No rows"),
        ("/runs/statistics?run=game&statistic=by_colour", 422, "is not one of the statistics"),
        ("/runs/download.csv?run=game&table=other", 422, "has no table"),
        ("/runs/question?run=other", 404, "there is no run called"),
        ("/sudoku?side=7", 422, "is not a sudoku"),
        ("/tiles?across=123", 422, "fill a square"),
        ("/other", 404, "Not Found"),
    ],
)
def test_a_page_says_what_is_wrong(server, path, status, words):
    response = server.get(path)
    assert (response.status_code, words in response.text) == (status, True), response.text


@pytest.mark.slow
def test_a_folder_with_no_run_says_how_to_make_one(tmp_path):
    with serving(tmp_path / "new") as server:
        [advice] = re.findall("<pre>(.*)</pre>", server.get("/runs").text)
        assert advice.endswith(f"sweep numbers reach --out {tmp_path}/new/game")
        assert run(["/bin/sh", "-c", f"{advice} --dry-run"], PATH="").status == 0
        assert server.get("/api/runs").json()["runs"] == []
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *CASES,
        ("numbers grade", {"sources": ROOT / "data/games/answers.jsonl", "target": "-1/3"} | RULES),
        ("numbers reach", {"tiles": "3 6 25", "operators": "- *", "targets": "1-5,9"}),
        ("sudoku grade", {"sources": SUDOKU_ANSWERS, "keep_columns": ["model", "puzzle"]}),
        ("tiles", {"files": ROOT / "data/tiles"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_command_that_a_page_gives_resumes_its_run(name, options, tmp_path):
    out = tmp_path / "it's a $run"
    plan = make_plan(search_class(name)(**options), RunOptions(out=out))
    plan.store.create()
    program, *arguments = shlex.split(resume_command(plan.store))
    assert os.access(program, os.X_OK)
    assert f"would resume the run in {out}" in sweep(*arguments, "--dry-run").out
