import math
import random
import re

import numpy as np
import pytest

import pipeline
from pipeline.errors import InputError
from pipeline.puzzles.sudoku import Grids, Solve, solve
from pipeline.puzzles.sudoku.notations.drawing import drawn
from pipeline.puzzles.sudoku.shapes import Variant
from tests.commands import sweep
from tests.reference import sudoku as plain
from tests.scanning import scan

FOUR = "AAABCABBCCDBCDDD"
NINE = "AAABBBBCC AAABBBCCC ADAABBCCC DDDEEEFFC DDDEEEFFF GDDEEEFFF GGGHHIIFI GGGHHHIII GGHHHHIII"
LIMIT = 12
CLUES = {4: (0, 6), 6: (4, 14), 8: (24, 34), 9: (30, 42), 12: (75, 95)}


def rows_as_regions(side):
    return "".join(chr(97 + row) * side for row in range(side))


def random_case(side, kind, dice):
    """Rules, and a full grid that obeys them."""
    diagonal = "diagonal" in kind
    grid = plain.full_grid(side, dice)
    if diagonal:
        grid = plain.grid_of(solve([0] * side**2, diagonal=True).solution)
    start = rows_as_regions(side) if "rows" in kind else None
    swaps = dice.randint(0, 2) if start else dice.randint(1, side**2)
    regions = None if kind == "diagonal" else plain.random_regions(grid, swaps, dice, start)
    rules = {"diagonal": diagonal, "regions": regions}
    assert plain.solves(grid, grid, **rules)
    return rules, grid


def thinned(grid, dice, is_spoilt=False):
    side = math.isqrt(len(grid))
    kept = dice.sample(range(len(grid)), dice.randint(*CLUES[side]))
    puzzle = [digit if cell in kept else 0 for cell, digit in enumerate(grid)]
    if is_spoilt:
        puzzle[dice.randrange(len(grid))] = dice.randint(1, side)
    return puzzle


@pytest.mark.parametrize("kind", ["diagonal", "jigsaw", "diagonal jigsaw", "rows"])
@pytest.mark.parametrize(
    ("side", "maps"),
    [(4, 4), (6, 2), (9, 1), *(pytest.param(side, 3, marks=pytest.mark.slow) for side in CLUES)],
)
def test_every_table_agrees_with_the_plain_solver(side, maps, kind, tmp_path):
    dice = random.Random(f"{side} {maps} {kind}")
    for _ in range(maps):
        rules, grid = random_case(side, kind, dice)
        puzzles = [thinned(grid, dice, index % 3 == 0) for index in range(9)]
        (tmp_path / "input").write_text("".join(f"{plain.text(each)}\n" for each in puzzles))
        search = Solve(sources=tmp_path / "input", side=side, all=True, limit=LIMIT, **rules)
        tables = scan(search)
        for puzzle, row in zip(puzzles, tables["puzzles"].itertuples(), strict=True):
            expected = plain.solutions(puzzle, LIMIT, **rules)
            assert row.solutions == len(expected)
            assert (row.status == "invalid") == plain.clashes(puzzle, **rules)
            listed, misses = (
                tables[name][tables[name].line == row.line] for name in ("solutions", "near_misses")
            )
            assert listed.solution.nunique() == len(expected)
            assert all(
                plain.solves(plain.grid_of(each), puzzle, **rules) for each in listed.solution
            )
            assert misses.dropped.tolist() == ([] if expected else wrong_clues(puzzle, rules))


def wrong_clues(puzzle, rules):
    side = math.isqrt(len(puzzle))
    return [
        f"r{cell // side + 1}c{cell % side + 1}"
        for cell, clue in enumerate(puzzle)
        if clue and plain.solutions([*puzzle[:cell], 0, *puzzle[cell + 1 :]], 1, **rules)
    ]


@pytest.mark.parametrize("kind", ["diagonal", "jigsaw", "diagonal jigsaw", "rows"])
@pytest.mark.parametrize("side", [4, 9])
def test_grids_lists_and_counts_the_plain_solvers_completions(side, kind):
    dice = random.Random(kind)
    rules, grid = random_case(side, kind, dice)
    puzzle = thinned(grid, dice)
    expected = sorted(map(plain.text, plain.solutions(puzzle, **rules)))
    assert sorted(scan(Grids(puzzle=puzzle, **rules), 3)["grids"].grid) == expected
    counts = scan(Grids(puzzle=puzzle, count_only=True, **rules), 3)["subtotals"]
    assert counts.grids.sum() == len(expected) > 0


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({"side": 4, "diagonal": True}, 48),
        ({"side": 6, "diagonal": True}, 8640),
        ({"box": "3x2", "diagonal": True}, 8640),
        ({"regions": rows_as_regions(4)}, 576),  # Latin squares
        ({"regions": "ABCD" * 4}, 576),
    ],
)
def test_empty_grids_have_their_known_counts(options, count):
    assert scan(Grids(**options), 3)["grids"].grid.nunique() == count
    assert scan(Grids(count_only=True, **options), 3)["subtotals"].grids.sum() == count
    assert Grids(**options).estimate().size == pytest.approx(count, rel=0.3)


def test_pencil_marks_and_the_variant_both_hold():
    dice = random.Random(0)
    rules, grid = random_case(9, "diagonal jigsaw", dice)
    allowed = [{digit, dice.randint(1, 9), digit % 9 + 1} for digit in grid]
    marks = "".join(str(d) if d in cell else "." for cell in allowed for d in range(1, 10))
    solution = plain.grid_of(solve(marks, **rules).solution)
    assert plain.solves(solution, [0] * 81, **rules)
    assert all(digit in cell for digit, cell in zip(solution, allowed, strict=True))


@pytest.mark.parametrize(
    ("puzzle", "rules", "clash"),
    [
        ("1..............1", {"diagonal": True}, "two 1s in the diagonal from r1c1"),
        ("...2.....2......", {"diagonal": True}, "two 2s in the diagonal from r1c4"),
        ("......3....3....", {"regions": FOUR}, "two 3s in the region of r1c4"),
    ],
)
def test_a_clash_names_its_house(puzzle, rules, clash):
    assert solve(puzzle).status == "multiple"
    assert solve(puzzle, **rules).problem == clash
    with pytest.raises(InputError, match=clash):
        Grids(puzzle=puzzle, **rules)


@pytest.mark.parametrize(
    "typed",
    [
        "7772 1722 1102 1000",
        "xxxX/yxXX/yyzX/yzzz",
        "A A A B\r\nC A B B\r\nC C D B\r\nC D D D\r\n",
        "1,1,1,2;3,1,2,2;3,3,4,2;3,4,4,4",
        "AA|AB\nCA|BB\n--+--\nCC|DB\nCD|DD",
        '["AAAB", "CABB", "CCDB", "CDDD"]',
        ["AAAB", "CABB", "CCDB", "CDDD"],
        np.array([[0, 0, 0, 1], [2, 0, 1, 1], [2, 2, 3, 1], [2, 3, 3, 3]]),
        1112312233423444,
    ],
)
def test_a_map_has_one_form_however_it_is_typed(typed):
    assert Grids(regions=typed).options()["regions"] == FOUR


@pytest.mark.parametrize("side", [10, 16])
def test_a_large_map_may_have_numbers_or_rows_of_letters(side):
    letters = plain.random_regions(plain.full_grid(side, random.Random(0)), 0, None)
    numbers = [ord(letter) - 96 for letter in letters]
    rows = re.findall("." * side, letters)
    assert {Grids(regions=each).regions for each in (numbers, " ".join(rows))} == {letters.upper()}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"regions": "xxxx yxzz yywz ywww"}, "needs 4 cells.*region x has 5, region z has 3"),
        ({"regions": FOUR[1:]}, "has 15 cells"),
        ({"regions": ""}, "has 0 cells"),
        ({"regions": rows_as_regions(5)}, "has 25 cells"),
        ({"regions": "AAAB CAB BCCDB CDDD"}, "row 2 of the map"),
        ({"regions": "A A A B C\nA B B\nC C D B\nC D D D"}, "row 1 of the map"),
        ({"regions": FOUR, "box": "2x2"}, "--regions.*--box"),
        ({"regions": NINE}, "--regions makes side 9"),
    ],
)
def test_a_bad_map_is_refused(options, message):
    puzzle = "1" + "." * 15
    with pytest.raises(InputError, match=message):
        Solve(sources=puzzle, **options).shards(1)
    with pytest.raises(InputError, match=message):
        Grids(puzzle=puzzle, **options)
    with pytest.raises(InputError, match=message):
        solve(puzzle, **options)


@pytest.mark.parametrize("rules", [{"diagonal": True}, {"regions": NINE}])
def test_the_empty_nine_of_a_variant_is_too_large_to_count(rules):
    with pytest.raises(InputError, match="too many"):
        Grids(side=9, count_only=True, **rules).estimate()


def test_a_map_rejects_other_sides_and_the_diagonals_apply_to_all(read):
    puzzles = ["1" + "." * 79 + "1", "1..............1"]
    rows = read("\n".join(puzzles), regions=NINE, limit=3)
    assert (rows.puzzle.tolist(), rows.status.tolist()) == (puzzles, ["multiple", "invalid"])
    assert "--regions makes side 9" in rows.problem[1]
    assert read("\n".join(puzzles), diagonal=True).problem.str.contains("diagonal").all()


@pytest.mark.parametrize("side", [4, 6, 9, 12])
def test_a_drawn_jigsaw_reads_back(side):
    dice = random.Random(side)
    for kind in ("jigsaw", "rows"):
        rules, grid = random_case(side, kind, dice)
        puzzle = plain.text(thinned(grid, dice))
        assert solve("\n".join(drawn(puzzle, Variant(**rules))), **rules).puzzle == puzzle


def test_drawings_and_reports_show_the_regions_and_diagonals(tmp_path, cluster):
    search = Solve(sources="123.............", regions=FOUR, diagonal=True, near=0)
    run = pipeline.run(search, tmp_path / "run", client=cluster.client())
    drawing = """\
+---+---+---+---+
| 1   2   3 | . |
+---+   +---+   +
| . | . | .   . |
+   +---+---+   +
| .   . | . | . |
+   +---+   +---+
| . | .   .   . |
+---+---+---+---+""".splitlines()
    for lines in (
        search.describe(search.findings(run)),
        sweep("show", run.out, "--draw").out.splitlines()[1:],
    ):
        assert [line[:17] for line in lines][:9] == drawing
    pipeline.report(run, tmp_path / "report.html")
    board = (tmp_path / "report.html").read_text("utf-8").partition('class="board"')[2]
    cells = re.findall('<td class="(.*?)"', board)[:16]
    marked = {
        name: "".join("x" if name in cell else "." for cell in cells)
        for name in ("top", "left", "shaded")
    }
    assert marked == {
        "top": "xxxxx.x..xx..x.x",
        "left": "x..xxxx.x.xxxx..",
        "shaded": "x..x.xx..xx.x..x",
    }


@pytest.mark.parametrize(
    ("table", "puzzle"), [("solutions", "12....1.......3."), ("near_misses", "12....1....1..3.")]
)
def test_every_table_of_a_jigsaw_is_drawn_with_its_regions(tmp_path, table, puzzle):
    options = ("--regions", "AAAB/CABB/CCDB/CDDD", "--all", "--out", tmp_path / "run")
    assert sweep("sudoku", "solve", puzzle, *options).status == 0
    drawn = sweep("show", tmp_path / "run", "--table", table, "--draw").out
    assert "+---+   +---+   +" in drawn.splitlines()
