"""The options of every search that reads files."""

import json
import pickle

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pipeline
from pipeline.errors import InputError
from pipeline.puzzles.numbers import Grade, Label
from pipeline.puzzles.sudoku import Solve
from pipeline.puzzles.tiles import Tiles
from tests.commands import sweep
from tests.scanning import scan, scan_arrow
from tests.sudoku_samples import FULL, THREE, A, B

ROWS = {
    Grade: {"tiles": "4 6", "target": 24, "answer": "4 × 6"},
    Label: {"tiles": "4 6", "target": 24},
    Solve: {"puzzle": A},
    Tiles: {"across": "07 70", "down": ""},
}
each_search = pytest.mark.parametrize("search", ROWS)


def made(search, source, **options):
    return search(**{"files" if search is Tiles else "sources": source}, **options)


def main_table(search, shards=2):
    return scan_arrow(search, shards)[0][search.tables()[0].name]


def save(path, search, **columns):
    count = len(next(iter(columns.values())))
    own = {name: [value] * count for name, value in ROWS[search].items()}
    pq.write_table(pa.table(own | columns), path)


@each_search
def test_a_code_page_is_exit_2_until_it_is_named(search, tmp_path, out):
    path = tmp_path / "input.csv"
    pd.DataFrame([ROWS[search] | {"who": "Zoë"}]).to_csv(path, encoding="cp1252")
    command = [*search.name.split(), path, "--out", out, "--keep-columns", "who"]
    refused = sweep(*command)
    assert (refused.status, out.exists()) == (2, False)
    assert "line 2" in refused.err and "--encoding cp1252" in refused.err
    assert sweep(*command, "--encoding", "cp1252").status == 0
    assert set(pipeline.open_run(out).read()["who"]) == {"Zoë"}
    assert sweep("stats", out).status == sweep("report", out).status == 0


@each_search
def test_rows_names_the_list_in_a_json_document(search, tmp_path):
    path = tmp_path / "input.json"
    lists = {name: [ROWS[search] | {"id": name}] for name in ("train", "test")}
    path.write_text(json.dumps(lists))
    with pytest.raises(InputError, match="--rows"):
        made(search, path).shards(1)
    table = main_table(made(search, path, rows="test", keep_columns="id"))
    assert set(table["id"].to_pylist()) == {"test"}


@each_search
def test_kept_columns_keep_their_types_if_a_table_can_hold_them(search, tmp_path):
    taken = made(search, tmp_path).tables()[0].columns[-1].name
    columns = {
        "id": [7, 8],
        "small": pa.array([1, 2], pa.int8()),
        "score": [0.5, 1.0],
        "seen": [True, False],
        "gaps": [3, None],
        "tags": [["a"], []],
        "meta": [{"model": "m"}, {"model": "n"}],
        taken.upper(): ["x", "y"],
    }
    save(tmp_path / "input.parquet", search, **columns)
    names = [*list(columns)[:6], "meta.model", taken.upper()]
    table = main_table(made(search, tmp_path, keep_columns=names))
    kept = table.select(range(table.num_columns - len(names), table.num_columns))
    assert kept.column_names[-2:] == ["model", f"input_{taken.upper()}"]
    assert [str(each.type) for each in kept][:4] == ["int64", "int32", "double", "bool"]
    first, *_, last = (list(row.values()) for row in kept.to_pylist())
    assert first == [7, 1, 0.5, True, "3", '["a"]', "m", "x"]
    assert last == [8, 2, 1.0, False, None, "[]", "n", "y"]


@each_search
def test_a_kept_column_is_text_if_its_files_disagree_and_workers_need_not_look(search, tmp_path):
    save(tmp_path / "part-2.parquet", search, id=[2])
    save(tmp_path / "part-10.parquet", search, id=[10.5])
    chosen = made(search, tmp_path, keep_columns="id")
    assert list(dict.fromkeys(main_table(chosen)["id"].to_pylist())) == ["2", "10.5"]
    sent = pickle.dumps(chosen)
    (tmp_path / "part-10.parquet").unlink()
    assert pickle.loads(sent).tables() == chosen.tables()
    with pytest.raises(InputError, match=r"no column model: .*--keep-columns"):
        made(search, tmp_path, keep_columns="model").shards(1)


def test_what_is_no_table_has_no_column_to_keep(tmp_path):
    (tmp_path / "a.txt").write_text(A)
    with pytest.raises(InputError, match=r"--keep-columns: .*a\.txt is not a table"):
        Solve(sources=tmp_path, keep_columns="id").shards(1)
    with pytest.raises(InputError, match="--encoding is for files"):
        Solve(sources=A, encoding="cp1252")


@pytest.mark.parametrize("search", [Grade, Solve])
def test_a_readme_is_never_data(search, tmp_path):
    save(tmp_path / "train.parquet", search, id=[1])
    for name in ("README", "Readme.txt", "notes.MD"):
        (tmp_path / name).write_text(json.dumps(ROWS[search]))
    assert len(main_table(made(search, tmp_path))) == 1
    assert len(main_table(made(search, tmp_path / "*"))) == 1


def solved(tmp_path, text, **options):
    (tmp_path / "input").write_text(text)
    return scan(Solve(sources=tmp_path / "input", **options), 3)["puzzles"]


def test_a_record_with_no_sudoku_is_an_invalid_row(tmp_path):
    lines = [{"id": 0, "puzzle": A}, {"id": 1, "puzzle": None}, {"id": 2}, {"id": 3, "puzzle": B}]
    rows = solved(tmp_path, "\n".join(map(json.dumps, lines)), keep_columns="id")
    assert rows.status.tolist() == ["unique", "invalid", "invalid", "unique"]
    assert rows.id.tolist() == ["0", "1", "2", "3"]


@pytest.mark.parametrize("puzzle", [None, "soon", " ".join(A[9:])])
def test_solutions_are_never_solved_in_place_of_missing_puzzles(puzzle, tmp_path):
    lines = f"{json.dumps({'question': puzzle, 'answer': FULL})}\n" * 2
    assert solved(tmp_path, lines).status.tolist() == ["invalid"] * 2
    assert solved(tmp_path, f",{FULL}\n{A},{FULL}\n").status.tolist() == ["invalid", "unique"]
    with pytest.raises(InputError, match=r"no blanks.* --puzzle-column"):
        solved(tmp_path, lines.replace("question", "prompt"))


def test_an_example_beside_the_rows_does_not_hide_them(tmp_path):
    document = json.dumps({"prompt": f"Example: {A}", "results": [{"puzzle": B}]})
    with pytest.raises(InputError, match="--rows"):
        solved(tmp_path, document)
    assert solved(tmp_path, document, rows="results").puzzle.tolist() == [B]


@pytest.mark.parametrize("heading", ["puzzle", "start"])
def test_a_grid_in_another_quoted_field_is_no_sudoku(heading, tmp_path):
    frame = pd.DataFrame({heading: THREE, "reply": f"It is\n{FULL}\nDone."})
    assert solved(tmp_path, frame.to_csv(index=False)).puzzle.tolist() == THREE


@pytest.mark.parametrize(
    "words",
    [
        lambda puzzle: f"Complete this grid: {puzzle}\n",
        lambda puzzle: f"Solve {puzzle.replace('.', '0')}. Be brief.",
        lambda puzzle: "\n".join(f"Row {n + 1}: {' '.join(puzzle[9 * n :][:9])}" for n in range(9)),
        lambda puzzle: f"Solve {' '.join(puzzle)} with digits from 1 to 9.",
        lambda puzzle: "Fill it in:\n{}\nNo prose.".format(
            "\n".join(" ".join(puzzle[at : at + 9]) for at in range(0, 81, 9)).replace(".", "_")
        ),
    ],
    ids=range(5),
)
def test_a_cell_gives_the_one_sudoku_among_its_words(words, tmp_path):
    questions = [words(A), words(B), words(A) + "\n" + words(B), "Any will do."]
    results = [{"question": each, "model_answer": "." + FULL[1:]} for each in questions]
    rows = solved(tmp_path, json.dumps({"results": results}, indent=1))
    assert rows.puzzle[:2].tolist() == [A, B]
    assert rows.status[2:].tolist() == ["invalid"] * 2 and "2 grids" in rows.problem[2]


@pytest.mark.parametrize("name", ["grid.xlsx", "grid.ods"])
def test_a_sudoku_may_be_a_workbooks_cells_or_a_column(name, tmp_path):
    cells = [[int(c) if c != "." else None for c in A[at : at + 9]] for at in range(0, 81, 9)]
    for frame, options, puzzles in [
        (pd.DataFrame(cells), {"index": False, "header": False}, [A]),
        (pd.DataFrame(cells), {}, [A]),
        (pd.DataFrame(cells), {"index": False, "header": False, "startrow": 2, "startcol": 1}, [A]),
        (pd.DataFrame({"Quiz": THREE}), {}, THREE),
    ]:
        frame.to_excel(tmp_path / name, **options)
        assert scan(Solve(sources=tmp_path / name))["puzzles"].puzzle.tolist() == puzzles
