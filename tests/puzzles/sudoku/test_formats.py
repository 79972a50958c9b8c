import bz2
import gzip
import json
import random
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.errors import InputError
from pipeline.puzzles.sudoku import Solve
from pipeline.puzzles.sudoku.notations.drawing import side_by_side
from tests.reference import sudoku as plain
from tests.scanning import scan
from tests.sudoku_samples import DATA, FULL, PUZZLES, THREE, A, B, C

HEX = "".join((DATA / "16x16.txt").read_text().split())

LINES_OF_SAMPLES = {
    "boxed.ss": [2],
    "collection.opensudoku": [4, 5, 6],
    "collection.sdm": [1, 2, 3],
    "crosses.ss": [1, 4, 7],
    "hodoku-library.txt": [1, 2, 3],
    "ids-and-ratings.txt": [1, 2, 3],
    "no-header.csv": [1, 2, 3],
    "pandas-grid.csv": [2],
    "pandas-index.csv": [2, 3, 4],
    "played.opensudoku": [2],
    "rows.jsonl": [1, 2, 3],
    "saved-game.sdk": [4],
    "solution-first.csv": [2, 3, 4],
    "spaced-blocks.txt": [1, 11, 21],
    "spaces-for-blanks.txt": [2],
    "spreadsheet-grid.csv": [1],
    "titled-blocks.txt": [2, 12, 22],
    "titled-list.txt": [3, 4, 5],
}
SAVINGS = {
    "as it is": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "semicolons": lambda text: text.replace(",", ";").encode(),
    "tabs": lambda text: text.replace(",", "\t").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2 of utf-16": lambda text: bz2.compress(text.encode("utf-16")),
}


def block(puzzle, side=9, between=""):
    rows = (puzzle[at : at + side] for at in range(0, len(puzzle), side))
    return "".join(between.join(row) + "\n" for row in rows)


def each(template, puzzles=THREE):
    return "".join(template.format(puzzle) for puzzle in puzzles)


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_sample_reads_the_same_however_it_is_saved(saving, read):
    assert set(LINES_OF_SAMPLES) == {path.name for path in (DATA / "formats").iterdir()}
    for name, lines in LINES_OF_SAMPLES.items():
        rows = read(SAVINGS[saving]((DATA / "formats" / name).read_text()))
        assert (name, rows.line.tolist()) == (name, lines)
        assert (name, rows.puzzle.tolist()) == (name, THREE[: len(lines)])


@pytest.mark.parametrize(
    ("side", "count"), [(4, 16), (6, 1), (8, 1), (10, 1), (12, 1), (16, 1), (25, 1)]
)
def test_the_samples_of_other_sides_are_unique(side, count, read):
    rows = read((DATA / f"{side}x{side}.txt").read_text())
    assert rows[["side", "status"]].to_numpy().tolist() == [[side, "unique"]] * count


BANDED = [
    block(puzzle[:27]) + "\n" + block(puzzle[27:54]) + "\n" + block(puzzle[54:]) for puzzle in THREE
]
SHEETS = [block(puzzle, between=",").replace(".", "") for puzzle in THREE]
FORMS = {
    "blocks back to back": each("{}", map(block, THREE)),
    "blocks between rules": each("{}=========\n", map(block, THREE)),
    "blocks between dashes": each("---------\n{}", map(block, THREE)),
    "blocks with dashes for blanks": each("{}\n", map(block, THREE)).replace(".", "-"),
    "numbered blocks": "3\n" + each("12\n{}", map(block, THREE)),
    "bands apart": each("{}\n", BANDED),
    "double spaced": each("{}", map(block, THREE)).replace("\n", "\n\n"),
    "drawn": each("{}\n\n", ("\n".join(side_by_side([puzzle])) for puzzle in THREE)),
    "drawn in boxes": each("┌───┐\n{}└───┘\n", (block(puzzle, between="│") for puzzle in THREE)),
    "sheets with empty rows": each("{},,,,,,,,\n", (block(p, between=",") for p in THREE)),
    "a cell to a column": ",".join(f"c{cell}" for cell in range(81))
    + "\n"
    + each("{}\n", map(",".join, THREE)),
    "a cell to a numbered column": ",".join(map(str, range(81)))
    + "\n"
    + each("{}\n", map(",".join, THREE)),
    "blocks under pandas' headings": each("0,1,2,3,4,5,6,7,8\n{}", SHEETS),
    "blocks under numbered columns": each("1 2 3 4 5 6 7 8 9\n{}\n", map(block, THREE)),
    "python lists": each("{}\n", map(plain.grid_of, THREE)),
    "nested lists": each(
        "[{}]\n\n", ("[" + block(p, between=", ")[:-1].replace("\n", "],\n [") + "]" for p in THREE)
    ),
    "json": json.dumps(THREE),
    "lists of strings": each("{}\n", (json.dumps(block(p).split()) for p in THREE)),
    "lists of a puzzle and its solution": each('["{}", "' + FULL + '"]\n'),
    "c rows": "\n".join(
        "".join(f"{{{row}}},\n" for row in block(p, between=",").split()) for p in THREE
    ).replace(".", "0"),
    "a nested list": json.dumps({"data": {"puzzles": THREE}}),
    "lists in json lines": json.dumps({"puzzles": [A, B]}) + "\n" + json.dumps({"puzzles": [C]}),
    "remarks after solutions": f"{A} {FULL} easy\n{B} {FULL} very hard\n{C} {FULL} # a note\n",
    "ids like comments": f"id,puzzle\n%5,{A}\n//cdn/x,{B}\n#1.2,{C}\n",
    "json lines": each('{{"id": 1, "puzzle": "{}"}}\n'),
    "solution first with a space": each(FULL + " {}\n"),
    "one quoted column": '"puzzle"\n' + each('"{}"\n'),
    "title row": "Puzzles for May;;\n;;\nQuiz;Solution;Rating\n" + each("{};" + FULL + ";1,5\n"),
    "a date on top": "2026-12-25 10:30:00\n" + each("{}\n"),
    "dates between": each("25/12/2026\n{}\n"),
    "dated blocks": each("25.12.2026\n{}", map(block, THREE)),
    "dated sheets": each("12/25/26,,,,,,,,\n{}", SHEETS),
    "markdown": "| id | puzzle |\n|:--|--:|\n" + each("| 1 | {} |\n"),
    "aligned markdown": f"| id | puzzle |\n| -- | {'-' * 81} |\n" + each("| 12 | {} |\n"),
    "names like comments": f"name,puzzle\n#N/A,{A}\n# a remark, at last\n#1 easy,{B}\n#REF!,{C}\n",
    "rows put aside": f"id,puzzle\n# 2,{B}\n#old,{B}\n" + each("1,{}\n"),
    "a solution in a comment": each(f"# solved,{FULL}\n{{}}\n"),
    "a row put aside": f"puzzle,solution\n#{A},{FULL}\n" + each("{}," + FULL + "\n"),
    "a puzzle called total": "id,puzzle\n" + each("Total,{}\n"),
    "excel text": "sep=,\nid,puzzle\n" + each('1,"=""{}"""\n'),
    "player's state first": "state,puzzle\n" + each(PUZZLES[9] + ",{}\n"),
    "line breaks in fields": "note,puzzle\n" + each('"two\nlines","{}"\n', map(block, THREE)),
    "two tables joined": f"id,puzzle\n1,{A}\n\nid,puzzle\n2,{B}\n# later\n3,{C}\n",
    "numbered lines": each("Puzzle #12 from http://example.com: {}#easy\n"),
    "first solution missing": f"{A},\n{B},{FULL}\n{C},{FULL}\n",
    "fenced table": "```\npuzzle,note\n" + each("{},a\0b\n", [A]) + each("{},\n", [B, C]) + "```\n",
    "sheets of floats": re.sub("([1-9])", r"\1.0", each("{}\n", SHEETS)),
    "long ids": each("0123456789012345678901234567890a {}\n"),
    "a long preamble": "# a remark\n" * 9000 + each("{}\n"),
    "middle dots": "Schöne Rätsel\n" + each("{}\n").replace(".", "·"),
    "xml with a slip": "<opensudoku><![oops>\n" + each('<game data="{}"/>\n'),
    "xml on one line": "<opensudoku><!-- <game data='1'/> -->" + each('<game data="{}"/>'),
}


@pytest.mark.parametrize("form", FORMS)
def test_other_ways_to_set_puzzles_out_need_no_flag(form, read):
    assert read(FORMS[form]).puzzle.tolist() == THREE


@pytest.mark.parametrize(
    ("symbols", "blank"),
    [
        ("0123456789ABCDEF", "-"),
        ("0123456789abcdef", "."),
        ("123456789ABCDEFG", "0"),
        ("ABCDEFGHIJKLMNOP", "_"),
        ([str(number) for number in range(1, 17)], "0"),
        ([str(number) for number in range(16)], "."),
    ],
)
def test_a_large_puzzle_is_answered_in_its_own_symbols(symbols, blank, read):
    between = " " * (len(symbols[-1]) > 1)

    def spelt(puzzle, blank):
        return [blank if cell == "." else symbols[int(cell, 16)] for cell in puzzle]

    solution = read(HEX).solution[0]
    assert plain.solves(*([int(c, 16) + 1 if c != "." else 0 for c in g] for g in (solution, HEX)))
    cells = spelt(HEX, blank)
    for text in (between.join(cells), block(cells, 16, between), block(cells, 16, ",")):
        (row,) = read("HARD SIXTEENS FOR MAY\n" + text).itertuples()
        assert (row.line, row.puzzle) == (2, between.join(spelt(HEX, ".")))
        assert row.solution == between.join(spelt(solution, "."))


@pytest.mark.parametrize("text", [A[1:], block(A[9:]), "7" + "." * 35, "puzzle,id\n1.2E+80,1"])
def test_a_file_whose_only_puzzle_is_broken_is_still_read(text, read):
    assert read(text).status.tolist() == ["invalid"]


def sheet(puzzle, left=0, right=0):
    rows = block(puzzle, between=",").replace(".", "").splitlines()
    return "".join(f"{',' * left}{row}{',' * right}\n" for row in rows)


EMPTY = ",,,,,,,,\n"
SHEET_SETTINGS = {
    "back to back": lambda n, puzzle: sheet(puzzle),
    "a spacer between": lambda n, puzzle: EMPTY * (n > 0) + sheet(puzzle),
    "a spacer after": lambda n, puzzle: sheet(puzzle) + EMPTY,
    "two spacers": lambda n, puzzle: EMPTY * 2 * (n > 0) + sheet(puzzle),
    "three spacers above": lambda n, puzzle: EMPTY * 3 + sheet(puzzle),
    "uneven spacers": lambda n, puzzle: sheet(puzzle) + EMPTY * (1 + n * n % 7),
    "titles and spacers": lambda n, puzzle: f"Grid {n}{EMPTY}{EMPTY}{sheet(puzzle)}{EMPTY}",
    "numbered": lambda n, puzzle: f"{n + 1}{EMPTY}{sheet(puzzle)}",
    "numbered and spaced": lambda n, puzzle: f"{n + 1}{EMPTY}{sheet(puzzle)}{EMPTY}",
    "from column B": lambda n, puzzle: f",{EMPTY}{sheet(puzzle, 1)}",
    "titled, from column B": lambda n, puzzle: f"Grid {n},{EMPTY}{sheet(puzzle, 1)}",
    "with wide margins": lambda n, puzzle: sheet(puzzle, 2, 3) + "\n",
    "dashes": lambda n, puzzle: "---------\n" * (n > 0) + block(puzzle).replace(".", "-"),
}


def has_plain_edges(puzzle):
    """Whether neither its first row nor its last could be taken for a spacer or a label."""
    return puzzle[1:9].strip(".") and puzzle[-8:].strip(".")


@pytest.mark.parametrize("setting", SHEET_SETTINGS)
@pytest.mark.parametrize("delimiter", ",\t")
def test_any_number_of_grids_in_a_spreadsheet_are_cut_apart_rightly(setting, delimiter, read):
    puzzles = list(filter(has_plain_edges, PUZZLES))
    for count in (1, 2, 3, 9, 10, 18, 19, len(puzzles)):
        text = "".join(map(SHEET_SETTINGS[setting], range(count), puzzles))
        assert read(text.replace(",", delimiter), shards=3).puzzle.tolist() == puzzles[:count]


@pytest.mark.parametrize("setting", SHEET_SETTINGS)
def test_grids_with_empty_edges_are_read_rightly_or_stop_the_command(setting, read):
    dice, outcomes = random.Random(setting), set()
    for _ in range(40):
        puzzles = [
            dice.choice([p, p, p, "." * 9 + p[9:], p[:72] + "." * 9, "." * 18 + p[18:]])
            for p in dice.sample(PUZZLES, dice.choice([1, 2, 3, 9, 10]))
        ]
        try:
            rows = read("".join(map(SHEET_SETTINGS[setting], range(10), puzzles)), shards=3)
        except InputError as error:
            assert "blanks as 0" in str(error)
        else:
            assert rows.puzzle.tolist() == puzzles
            outcomes.add(len(puzzles))
    assert outcomes


def test_a_grid_that_fits_in_two_places_is_not_guessed_at(read):
    puzzle = "." * 9 + "12" + "." * 61 + "34" + "." * 7
    with pytest.raises(InputError, match=r"input, line 10: .*could be a spacer"):
        read(sheet(puzzle) + EMPTY)
    assert read(sheet(puzzle)).puzzle.tolist() == [puzzle]
    assert read(block(puzzle, between=",").replace(".", "0") + EMPTY).puzzle.tolist() == [puzzle]


@pytest.mark.parametrize(
    "text",
    [
        f"Title\n{block(A)}{block(B[:72])}{block(C)}",
        f"Title\n{block(A)}{block(B)}{B[:9]}\n{block(C)}",
        f"Title\n{BANDED[0]}\n{BANDED[1][10:]}\n{BANDED[2]}",
    ],
    ids=["lost", "extra", "lost among bands"],
)
def test_rows_that_do_not_divide_into_grids_stop_the_command(text, read):
    with pytest.raises(InputError, match=r"input, line 2: .* empty line between grids"):
        read(text)


def test_a_spreadsheet_that_lost_a_row_and_has_an_empty_last_column_is_no_8x8(read):
    rows = "".join(A[at : at + 8].replace("9", ".") + "." for at in range(0, 72, 9))
    text = sheet(rows) + "Next\n" + "1,2,3,4,5,6,7,8,9\n" * 3
    assert read(text).problem[0] == "it has 8 rows, not 9"


def test_a_row_with_only_its_first_clue_is_not_taken_for_a_label(read):
    middle = "." * 10 + "3" + "." * 40 + "4" + "." * 11
    top, bottom = "2" + "." * 8 + middle + "." * 8 + "1", "." * 8 + "1" + middle + "2" + "." * 8
    assert read(sheet(A) + EMPTY * 2 + sheet(top)).puzzle.tolist() == [A, top]
    assert read(sheet(bottom) + EMPTY).puzzle.tolist() == [bottom]
    with pytest.raises(InputError, match="could be a spacer"):
        read(sheet(top) + EMPTY)


def test_a_glob_passes_over_hidden_folders_unless_it_names_them(tmp_path):
    (tmp_path / ".checkpoints").mkdir()
    (tmp_path / "a.txt").write_text(A)
    (tmp_path / ".checkpoints/a.txt").write_text(B)
    for pattern, found in (("**/*.txt", A), (".checkpoints/*.txt", B), (".*/*.txt", B)):
        assert scan(Solve(sources=tmp_path / pattern))["puzzles"].puzzle.tolist() == [found]


def test_a_row_that_could_be_a_date_is_a_row(read):
    puzzle = "25.3.1984" + "." * 72
    assert read(block(puzzle)).puzzle.tolist() == [puzzle]


def test_sizes_may_be_mixed_in_a_file(read):
    rows = read(f"{A}\n{'.' * 35}1\n{B}\n{HEX}\n..23........34..\n{block(C)}{A}\n")
    assert rows.side.tolist() == [9, 6, 9, 16, 4, 9, 9]
    assert rows.line.tolist() == [1, 2, 3, 4, 5, 6, 15]


def test_sixteen_lines_of_sixteen_that_could_be_either_need_side(read):
    text = "".join("." * row + "1" + "." * (15 - row) + "\n" for row in range(16))
    with pytest.raises(InputError, match="--side 4 or --side 16"):
        read(text)
    assert read(text, side=4).side.tolist() == [4] * 16
    assert read(text, side=16).side.tolist() == [16]


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        (f"{A}\n{B[:-1]}\n{C}\n", 2, "it has 80 cells"),
        (f"{A}\n{B}1\n{C}\n", 2, "it has 82 cells"),
        (f"{A}\n{B[:20]}\n{C}\n", 2, "it has 20 cells"),
        (f"{A}\n{B[:9]}\n{C}\n", 2, "it has 1 row"),
        (f"{A}\n{B[:10]}O{B[11:]}\n{C}\n", 2, "'O' at r2c2"),
        (f"{A}\n{'z' * 81}\n{C}\n", 2, "'z' at r1c1"),
        (f"{A} 1.0\n{B[:40]} {FULL}\n{C} 1.0\n", 2, "it has 40 cells"),
        (f"puzzle,solution\n{A},{FULL}\n,{FULL}\n{C},{FULL}\n", 3, "it is empty"),
        (f'puzzle,solution\n{A},{FULL}\n"{B}"1,{FULL}\n{C},{FULL}\n', 3, "a quote"),
        (f"puzzle\n{A}\nerror\n{C}\n", 3, "it has 5 cells"),
        (f"1,{A}\n2,error\n3,{C}\n", 2, "it has 5 cells"),
        (f"{A}\n{'1 ' * 10**6}\n{C}\n", 2, "cells"),
        (f"id,puzzle\n1,{A}\n2\n3,{C}\n", 3, "it is empty"),
        (f"id,puzzle\n1,{A}\n2,4.30021E+78\n3,{C}\n", 3, "a spreadsheet has rounded it"),
        (f"{block(A)}\n{block(B[:72])}\n{block(C)}", 11, "it has 8 rows"),
        (f"{block(A)}\n{block(B[:27])}\n{block(C)}", 11, "it has 3 rows"),
        (f"{block(A)}\n{block(B[:45] + B[36:])}\n{block(C)}", 11, "it has 10 rows"),
        (f"{block(A)}\n{block(B)[1:]}\n{block(C)}", 11, "line 11 has 8 cells"),
        (f"{block(A)}\nq{block(B)[1:]}\n{block(C)}", 11, "'q' at r1c1"),
        (f"id,puzzle,time\n1,{A},20\nTotal,,{FULL}\n2,{C},9\n", 3, "it is empty"),
        (f"{block(A)}{block(B)[1:]}{block(C)}", 10, "line 10 has 8 cells"),
        (f"{BANDED[0]}\n\n{BANDED[1][10:]}\n\n{BANDED[2]}", 14, "it has 8 rows"),
        (each("<game data='{}'/>\n", [A, B[1:], C]), 2, "it has 80 cells"),
    ],
    ids=range(23),
)
def test_a_broken_puzzle_is_an_invalid_row_and_spares_its_neighbours(text, line, problem, read):
    first, broken, last = read(text).itertuples()
    assert (first.puzzle, first.status, last.puzzle, last.status) == (A, "unique", C, "unique")
    assert (broken.status, broken.line, broken.side) == ("invalid", line, 0)
    assert problem in broken.problem


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no puzzle"),
        ("# nothing yet\n\n2026\n", "holds no puzzle"),
        ("puzzle,solution\n", "holds no puzzle"),
        ("name,age\nAda,36\nAlan,41\nGrace,85\n", "holds no puzzle"),
        (Path(plain.__file__).read_text(), "holds no puzzle"),
        (bytes(range(256)) * 9, "is not text"),
        ("".join(f"{n},{n % 7}.5,8\n" for n in range(10, 99)), "holds no puzzle"),
        (b"PK\x03\x04 and so on", "unzip it"),
        (gzip.compress(each("{}\n").encode())[:-20], "can't be read"),
        (b"PAR1 and no more", "input can't be read: .*magic bytes"),
    ],
    ids=range(10),
)
def test_a_file_with_no_puzzle_is_refused(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "kind", [pa.string(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())]
)
@pytest.mark.parametrize("heading", ["puzzle", "start"])
def test_parquet_is_read_by_its_puzzle_column(kind, heading, read):
    values = [*PUZZLES[:40], None, HEX, "12", *PUZZLES[40:]]
    columns = {"id": range(103), "answer": [FULL] * 103, heading: pa.array(values).cast(kind)}
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink, row_group_size=30)
    rows = read(sink.getvalue().to_pybytes(), shards=7)
    assert rows.line.tolist() == list(range(1, 104))
    assert rows.puzzle.fillna("").tolist() == [value or "" for value in values]
    assert rows.line[rows.status == "invalid"].tolist() == [41, 43]


def test_a_saved_games_other_sections_are_never_read(read):
    rows = read(f"[Puzzle]\n{block(A[:45])}[State]\n{block(FULL)}")
    assert rows.problem.tolist() == ["it has 5 rows, not 9"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda frame: frame.to_csv(),
        lambda frame: frame.to_json(orient="records"),
        lambda frame: frame.to_json(orient="records", lines=True),
        lambda frame: frame.to_parquet(),
    ],
    ids=["csv", "json", "json lines", "parquet"],
)
def test_of_two_named_columns_of_grids_only_puzzle_wins(saved, read):
    def solved(**columns):
        return read(saved(pd.DataFrame(columns))).puzzle.tolist()

    assert solved(quiz=[A, A], Puzzle=[B, C]) == [B, C]
    assert solved(question=["Solve it"] * 2, quiz=[B, C], givens=[30, 31]) == [B, C]
    with pytest.raises(InputError, match=r"quiz and question .* --puzzle-column"):
        solved(quiz=[A, A], question=[B, C])
    chosen = read(saved(pd.DataFrame({"quiz": [A, A], "mine": [B, C]})), puzzle_column="Mine")
    assert chosen.puzzle.tolist() == [B, C]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.slow
def test_damage_to_one_line_is_reported_and_changes_no_other_puzzle(form, read):
    dice = random.Random(form)
    lines = FORMS[form].splitlines(keepends=True)
    places = [at for at, line in enumerate(lines) if len(re.findall("[1-9]", line)) > 1]
    for _ in range(12):
        at = dice.choice(places)
        line, cut = lines[at], dice.choice([*re.finditer("[1-9]", lines[at])]).start()
        slips = [line[:cut] + slip + line[cut + 1 :] for slip in ("q", "??", "n/a")]
        slip = dice.choice([*slips, line * 2, ""])
        try:
            rows = read("".join([*lines[:at], slip, *lines[at + 1 :]]), shards=2)
        except InputError:
            continue
        sound = rows.puzzle[rows.status != "invalid"].tolist()
        assert set(sound) <= set(THREE), (at, slip)
        assert len(rows) >= 3 or (len(line) > 81 and not slip), (at, slip)
