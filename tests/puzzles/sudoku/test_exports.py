"""Files as libraries and programs write them."""

import gzip
import io
import json
import random
import re

import numpy as np
import pandas as pd
import pytest

from pipeline.errors import InputError
from pipeline.puzzles.sudoku.notations.drawing import drawn
from tests.reference import sudoku as plain
from tests.sudoku_samples import FULL, PUZZLES, THREE, A, B, C

CELLS = np.array(list(map(plain.grid_of, PUZZLES)))
GRIDS = CELLS[:3].reshape(3, 9, 9)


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
    "a title over an index": f"May's{',' * 81}\n{',' * 81}\n{FRAME.to_csv()}",
    "titles over indexed grids": "".join(
        f"Grid{',' * 9}\n{',' * 9}\n{pd.DataFrame(grid).to_csv()}" for grid in GRIDS
    ),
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
    "numbered rows": "".join(pd.DataFrame(grid).to_csv(header=False) for grid in GRIDS),
    "a sheet's own letters and numbers": "".join(
        pd.DataFrame(grid, range(1, 10), [*"ABCDEFGHI"]).where(grid > 0).to_csv() for grid in GRIDS
    ),
    "printed frames with NaN": "\n\n".join(str(pd.DataFrame(g).where(g > 0)) for g in GRIDS),
    "lists of floats": "\n".join(map(str, GRIDS.astype(float).tolist())),
    "lists with nulls": "\n".join(map(json.dumps, GRIDS.tolist())).replace("0", "null"),
    "rows with None": str(GRIDS.tolist()).replace("0", "None").replace("], ", "],\n"),
    "python": "\n".join(f"board = np.{grid!r}" for grid in GRIDS),
    "a forum's code": "\n".join(f"[code]{in_rows(puzzle)}[/code]" for puzzle in THREE),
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
    "games as elements": "".join(f"<game><puzzle>{puzzle}</puzzle></game>\n" for puzzle in THREE),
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


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"easy": A, "fair": B, "hard": C}),
        json.dumps({"easy": [A, B], "hard": [C]}, indent=1),
        json.dumps({"n": 3, "puzzles": dict(zip("abc", GRIDS.tolist(), strict=True))}),
        pd.DataFrame({"puzzle": THREE, "full": FULL}).to_json(orient="index"),
    ],
    ids=["named puzzles", "named lists", "named grids", "a frame by its index"],
)
def test_puzzles_under_several_keys_are_read_with_the_option_that_the_error_gives(text, read):
    with pytest.raises(InputError, match="--rows") as refusal:
        read(text)
    rows = re.search("--rows '(.*)'", str(refusal.value))[1]
    assert read(text, rows=rows).puzzle.tolist() == THREE


def test_a_bad_json_line_costs_only_itself(read):
    lines = [json.dumps({"grid": in_rows(puzzle)}) for puzzle in (A, B[1:], C)]
    rows = read("\n".join([lines[0], lines[0][:-9], "", '{"id": 3}', *lines[1:]]))
    assert rows.line.tolist() == [1, 2, 4, 5, 6]
    assert rows.status.tolist() == ["unique", *["invalid"] * 3, "unique"]
    assert "not valid JSON" in rows.problem[1] and "no grid" in rows.problem[2]


@pytest.mark.parametrize("seed", range(3))
def test_a_json_array_gives_lines_and_is_refused_if_it_breaks_off(seed, read):
    dice = random.Random(seed)
    items = [{"note": '[{"\n' * dice.randrange(9), "puzzle": cells} for cells in CELLS.tolist()]
    text = json.dumps(items, indent=dice.choice([None, 1]))
    rows = read(text, shards=3)
    assert rows.puzzle.tolist() == PUZZLES
    assert all("{" in text.split("\n")[line - 1] for line in rows.line)
    with pytest.raises(InputError, match=r"line [0-9]+: .*JSON"):
        read(text[: dice.randrange(len(text) // 2, len(text) - 9)])


def test_a_json_array_that_is_cut_off_between_two_items_says_so(read):
    with pytest.raises(InputError, match="never closed"):
        read(json.dumps(GRIDS.tolist(), indent=1)[:-1])


def test_a_line_break_in_a_field_may_come_late_in_a_table(read):
    notes = ["two\nlines" if at > 80 and at % 3 else "one" for at in range(100)]
    for columns in (["note", "puzzle"], ["puzzle", "note"]):
        text = pd.DataFrame({"note": notes, "puzzle": PUZZLES})[columns].to_csv(index=False)
        assert read(text, shards=60).puzzle.tolist() == PUZZLES


def test_a_word_in_an_indexed_grid_does_not_make_it_a_10x10(read):
    (problem,) = read(pd.DataFrame(GRIDS[0]).replace(9, "n/a").to_csv()).problem
    assert "'n/a'" in problem


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("shape", [(9, 9), (81,)])
@pytest.mark.parametrize("blank", [0, None, 0.0])
def test_json_may_be_just_one_grid(read, indent, shape, blank):
    cells = np.array([cell or blank for cell in CELLS[0].tolist()], object).reshape(shape)
    assert read(json.dumps(cells.tolist(), indent=indent).encode()).puzzle.tolist() == [A]


def test_the_numbers_of_rows_are_never_taken_for_clues(read):
    rows = b"1,,2,3,\n2,,1,,\n3,,,,\n4,,3,1,\n"
    assert read(b",A,B,C,D\n" + rows).puzzle.tolist() == [".23..1.......31."]
    ended = b"1,0,2,3,\n2,0,1,0,\n3,0,0,0,\n4,0,3,1,\n"
    assert read(ended).puzzle.tolist() == ["1.232.1.3...4.31"]
    with pytest.raises(InputError, match="could be clues or the rows' numbers"):
        read(rows)
