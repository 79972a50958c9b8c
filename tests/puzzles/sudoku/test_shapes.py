import random

import pytest

from pipeline.errors import InputError
from pipeline.puzzles.sudoku import Grids, Solve, solve
from pipeline.puzzles.sudoku.notations.drawing import drawn
from tests.reference import sudoku as plain
from tests.scanning import scan

NINE = plain.text(plain.random_puzzle(9, 40, random.Random(0)))


def rows_of(grid, side, between, blank, symbols=range(1, 13)):
    cells = [str(symbols[digit - 1]) if digit else blank for digit in grid]
    return "".join(between.join(cells[at : at + side]) + "\n" for at in range(0, side**2, side))


def transposed(grid, side):
    return [digit for column in range(side) for digit in grid[column::side]]


NOTATIONS = {
    "a line": lambda grid, side: plain.text(grid) + "\n",
    "spaced": lambda grid, side: rows_of(grid, side, " ", "0"),
    "titled": lambda grid, side: "Grid 1\n" + rows_of(grid, side, " ", "."),
    "a sheet": lambda grid, side: rows_of(grid, side, ";", "") + "\n",
    "a table": lambda grid, side: f"id,puzzle\n1,{plain.text(grid)}\n",
    "drawn": lambda grid, side: "\n".join(drawn(plain.text(grid))) + "\n\n",
    "drawn with spaces": lambda grid, side: "".join(
        f"| {row} |\n".replace(".", " ") for row in drawn(plain.text(grid))
    ),
}


@pytest.mark.parametrize("side", [8, 10, 12])
def test_sides_8_10_and_12_are_read_and_solved(side, tmp_path):
    dice = random.Random(side)
    grids = [plain.random_puzzle(side, side**2 * 3 // 5, dice, wrong) for wrong in (0, 0, 1)]
    counts = [len(plain.solutions(grid, 50)) for grid in grids]
    for name, notation in NOTATIONS.items():
        (tmp_path / "input").write_text("".join(notation(grid, side) for grid in grids))
        rows = scan(Solve(sources=tmp_path / "input", limit=50, near=0), 2)["puzzles"]
        assert (name, rows.puzzle.tolist()) == (name, list(map(plain.text, grids)))
        assert rows.solutions.tolist() == counts
        assert plain.solves(plain.grid_of(rows.solution[0]), grids[0])


@pytest.mark.parametrize("symbols", ["0123456789", "123456789A", "123456789ABC", "ABCDEFGHIJKL"])
def test_they_are_answered_in_their_own_symbols(symbols):
    side = len(symbols)
    grid = plain.random_puzzle(side, side**2 * 3 // 5, random.Random(1))
    block = rows_of(grid, side, "", ".", symbols)
    for text in (block, block.replace("\n", "")):
        assert plain.solves([symbols.index(cell) + 1 for cell in solve(text).solution], grid)


@pytest.mark.parametrize(("side", "box"), [(6, "3x2"), (8, "4x2"), (10, "5x2"), (12, "4x3")])
def test_a_box_on_its_side_gives_the_mirrored_solutions(side, box):
    grid = plain.random_puzzle(side, side**2 * 9 // 20, random.Random(2))
    expected = {plain.text(transposed(each, side)) for each in plain.solutions(grid)}
    puzzle = plain.text(transposed(grid, side))
    listed = scan(Solve(sources=puzzle, box=box, all=True, limit=10**6))["solutions"]
    assert (
        set(listed.solution) == set(scan(Grids(puzzle=puzzle, box=box))["grids"].grid) == expected
    )
    assert solve(puzzle, box=box).solution in expected
    assert set(scan(Solve(sources=puzzle, all=True))["solutions"].solution) != expected


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Solve(sources=NINE, box="4"), "such as 4x2"),
        (lambda: Solve(sources=NINE, box="2x7"), "make side 14"),
        (lambda: Solve(sources=NINE, box="4x2", side=4), "makes side 8, not 4"),
        (lambda: Solve(sources=NINE, box="4x2"), "the puzzles have 9"),
        (lambda: Grids(puzzle=NINE, box="4x2"), "makes side 8, not 9"),
        (lambda: Grids(puzzle="1" + "." * 12 + "1" + "." * 22, box="3x2"), "two 1s in box 1"),
        (lambda: Grids(box="4x2", count_only=True), r"the empty grid has about \de16"),
    ],
)
def test_a_box_that_does_not_fit_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make().shards(1)


def test_among_nines_a_line_of_64_cells_is_a_broken_nine(tmp_path):
    (tmp_path / "input").write_text(f"{NINE[:64].replace('9', '.')}\n{NINE}\n")
    assert scan(Solve(sources=tmp_path / "input"))["puzzles"].side.tolist() == [0, 9]


@pytest.mark.parametrize("date", ["2026-01-0{}", "0{}/01/2026"])
def test_a_list_of_dates_is_no_grid(date, tmp_path):
    (tmp_path / "input").write_text("".join(date.format(day) + "\n" for day in range(1, 9)))
    with pytest.raises(InputError, match="holds no puzzle"):
        Solve(sources=tmp_path / "input").shards(1)
