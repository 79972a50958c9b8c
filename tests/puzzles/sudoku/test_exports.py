"""Files as libraries and programs write them."""

import gzip
import io
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pipeline.errors import InputError
from pipeline.inputs import pieces
from pipeline.puzzles.sudoku import Solve
from pipeline.puzzles.sudoku.drawing import drawn
from tests.reference import sudoku as plain
from tests.scanning import scan

PUZZLES = (Path(__file__).parents[3] / "data/sudoku/puzzles.txt").read_text().splitlines()[1:]
THREE = A, B, C = PUZZLES[:3]
FULL = plain.text(plain.solutions(plain.grid_of(A), 1)[0])
CELLS = np.array(list(map(plain.grid_of, PUZZLES)))
GRIDS = CELLS[:3].reshape(3, 9, 9)


@pytest.fixture
def read(tmp_path):
    def rows(content, shards=1, **options):
        path = tmp_path / "input"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return scan(Solve(sources=path, near=0, **options), shards)["puzzles"]

    return rows


def written(write, *arguments, **options):
    sink = io.BytesIO()
    write(sink, *arguments, **options)
    return sink.getvalue()


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def in_rows(puzzle):
    return "\n".join(puzzle[at : at + 9] for at in range(0, 81, 9))


def played(puzzle, version, notes):
    cells = (f"{clue}|{notes}|0|" if clue != "." else f"5|{notes}|1|" for clue in puzzle)
    return f'<game state="1" data="{version}{"".join(cells)}"/>\n'


FRAME = pd.DataFrame(CELLS[:3])
EXPORTS = {
    "an index and 81 columns": FRAME.to_csv(),
    "a shuffled, named index": FRAME.set_axis([7, 2, 40]).add_prefix("c").to_csv(index_label="id"),
    "an index and no header": FRAME.to_csv(header=False),
    "an index and missing values": FRAME.where(FRAME > 0).to_csv(sep=";"),
    "indexed grids": "".join(pd.DataFrame(grid).to_csv() for grid in GRIDS),
    "indexed grids with missing values": "".join(
        pd.DataFrame(grid).where(grid > 0).to_csv() for grid in GRIDS
    ),
    "indexed grids with floats and a last comma": "".join(
        pd.DataFrame(grid).astype({1: float}).to_csv(lineterminator=",\n") for grid in GRIDS
    ),
    "fenced json": "```json\n"
    + json.dumps([{"puzzle": grid, "full": FULL} for grid in GRIDS.tolist()])
    + "\n```",
    "printed frames": "\n\n".join(str(pd.DataFrame(grid)) for grid in GRIDS),
    "spaced cells with an id": "".join(f"p{n} {' '.join(p)}\n" for n, p in enumerate(THREE)),
    "savetxt": written(np.savetxt, GRIDS.reshape(27, 9)).decode(),
    "savetxt by puzzle": written(np.savetxt, CELLS[:3], delimiter=",").decode(),
    "scientific cells": written(np.savetxt, GRIDS.reshape(27, 9), "%.0E", ";").decode(),
    "drawn with spaces": "\n\n".join("\n".join(drawn(p)).replace(".", " ") for p in THREE),
    "framed with spaces": "".join(
        "+-------+-------+-------+\n"
        + "".join(f"| {row} |\n".replace(".", " ") for row in drawn(puzzle))
        for puzzle in THREE
    ),
    "a bar after each cell": "\n".join(
        "".join(f"│ {' │ '.join(row)} │\n" for row in in_rows(p).split()).replace(".", " ")
        for p in THREE
    ),
    "json lines of rows": json_lines({"output": in_rows(FULL), "input": in_rows(p)} for p in THREE),
    "json lines of lists": json_lines({"id": 1, "meta": {"board": g}} for g in GRIDS.tolist()),
    "json lines with the solution first": json_lines(
        {"solution": FULL, "puzzle": p} for p in THREE
    ),
    "an array of grids": json.dumps(GRIDS.tolist()),
    "an indented array of cells": json.dumps(CELLS[:3].tolist(), indent=1),
    "an array with nulls": json.dumps(GRIDS.tolist()).replace("0", "null"),
    "an array of objects": json.dumps([{"puzzle": p, "solution": FULL} for p in THREE], indent=2),
    "an object with a list": json.dumps({"name": "May", "puzzles": GRIDS.tolist()}, indent=2),
    "played games": "<opensudoku version='2'>\n"
    + played(A, "version: 1&#10;", "1,2,")
    + played(B, "version: 4&#10;", "3|0")
    + played(C, "", "-"),
    "hodoku": "".join(f":0100:4:+{puzzle}::419:\n".replace("+.", ".") for puzzle in THREE),
}
SAVINGS = {
    "as it is": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "compressed utf-16": lambda text: gzip.compress(text.replace("\n", "\r\n").encode("utf-16")),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_needs_no_flag_however_it_is_saved(export, read):
    for save in SAVINGS.values():
        assert read(save(EXPORTS[export]), shards=3).puzzle.tolist() == THREE


@pytest.mark.parametrize(
    "array",
    [
        CELLS,
        CELLS.reshape(-1, 9, 9).astype(">u2"),
        np.asfortranarray(CELLS.reshape(-1, 9, 9)),
        np.where(CELLS > 0, CELLS, np.nan),
        np.array(PUZZLES),
        np.array(PUZZLES, "S81"),
    ],
    ids=range(6),
)
def test_a_numpy_array_is_read_in_pieces(array, read):
    for data in (written(np.save, array), gzip.compress(written(np.save, array))):
        rows = read(data, shards=7)
        assert (rows.puzzle.tolist(), rows.line.tolist()) == (PUZZLES, list(range(1, 101)))


def test_a_numpy_array_may_be_one_grid_and_have_bad_cells(read):
    assert read(written(np.save, GRIDS[0])).puzzle.tolist() == [A]
    grids = GRIDS.astype(float)
    grids[0, 0, 1], grids[2, 1, 0] = 257, 1.5
    first, second, third = read(written(np.save, grids)).problem.fillna("")
    assert "'257' at r1c2" in first and not second and "'1.5' at r2c1" in third


class Trap:
    def __reduce__(self):
        return pytest.fail, ("it was unpickled",)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (written(np.save, np.array([Trap()])), "pickled objects"),
        (written(np.save, np.zeros((3, 7))), r"shape \(3, 7\)"),
        (written(np.save, np.eye(16)), "--side 4 or 16"),
        (written(np.save, CELLS)[:-1], "cut short"),
        (written(np.save, CELLS)[:20], "damaged"),
    ],
    ids=range(5),
)
def test_an_array_that_holds_no_puzzles_is_refused(data, message, read):
    with pytest.raises(InputError, match=message):
        read(data)


def test_a_bad_json_line_costs_only_itself(read):
    lines = [json.dumps({"grid": in_rows(puzzle)}) for puzzle in (A, B[1:], C)]
    rows = read("\n".join([lines[0], lines[0][:-9], "", '{"id": 3}', *lines[1:]]))
    assert rows.line.tolist() == [1, 2, 4, 5, 6]
    assert rows.status.tolist() == ["unique", *["invalid"] * 3, "unique"]
    assert rows.problem[1:3].tolist() == ["it is not JSON", "it has no key 'grid'"]


@pytest.mark.parametrize("seed", range(3))
def test_a_json_array_is_streamed_and_says_where_it_breaks_off(seed, read, monkeypatch):
    dice = random.Random(seed)
    monkeypatch.setattr(pieces, "_CHUNK_BYTES", dice.randint(5, 500))
    items = [{"note": '[{"\n' * dice.randrange(9), "puzzle": cells} for cells in CELLS.tolist()]
    text = json.dumps(items, indent=dice.choice([None, 1]))
    rows = read(text)
    assert rows.puzzle.tolist() == PUZZLES
    assert all("{" in text.split("\n")[line - 1] for line in rows.line)
    *whole, last = read(text[: dice.randrange(len(text) // 2, len(text) - 9)]).itertuples()
    assert [row.puzzle for row in whole] == PUZZLES[: len(whole)]
    assert "is not JSON" in last.problem


def test_a_line_break_in_a_field_may_come_late_in_a_table(read):
    notes = ["two\nlines" if at > 80 and at % 3 else "one" for at in range(100)]
    for columns in (["note", "puzzle"], ["puzzle", "note"]):
        text = pd.DataFrame({"note": notes, "puzzle": PUZZLES})[columns].to_csv(index=False)
        assert read(text, shards=60).puzzle.tolist() == PUZZLES


def test_a_word_in_an_indexed_grid_does_not_make_it_a_10x10(read):
    (problem,) = read(pd.DataFrame(GRIDS[0]).replace(9, "n/a").to_csv()).problem
    assert "'n/a'" in problem
