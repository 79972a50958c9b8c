from collections import Counter

import numpy as np
import pandas as pd
import pytest

from pipeline.errors import NoInputError
from pipeline.puzzles.shuffling import stream_seeds
from pipeline.puzzles.tiles import MakeTiles, Tiles, files
from pipeline.search import InputError
from tests.commands import sweep
from tests.reference import tiles as plain
from tests.scanning import scan


def made(shards=1, **options):
    return scan(MakeTiles(**options), shards)["puzzles"]


def solutions_in(source, shards=1):
    boards = scan(Tiles(files=source, near=0), shards)["boards"]
    return list(zip(boards["puzzle"], boards["rows"], strict=True))


def named(name, puzzles):
    return [(f"{name}:{row}", rows) for row, rows in enumerate(puzzles["rows"])]


@pytest.mark.parametrize(
    ("side", "count"),
    [(2, 900), (3, 200), (4, 30), (5, 2), pytest.param(5, 40, marks=pytest.mark.slow)],
)
def test_the_plain_solver_finds_exactly_the_one_solution(side, count):
    puzzles = made(3, side=side, count=count)
    assert not puzzles.duplicated(["across", "down"]).any()
    for across, down, rows in puzzles.itertuples(index=False):
        assert plain.solutions(across.split(), down.split()) == [rows]


@pytest.mark.parametrize(("side", "count"), [(5, 200), (6, 50), (7, 10)])
def test_larger_puzzles_have_one_solution_to_the_tiles_search(tmp_path, side, count):
    puzzles = made(side=side, count=count)
    puzzles.to_parquet(tmp_path / "made.parquet")
    assert solutions_in(tmp_path / "made.parquet", 7) == named("made.parquet", puzzles)


def test_every_puzzle_of_side_3_that_is_offered_can_be_made():
    assert made(side=3, count=100_000)["rows"].is_unique


@pytest.mark.parametrize("side", range(4, 8))
def test_boards_whose_digits_repeat_most_still_get_a_cut(side):
    numbers = np.array([int(f"{pattern:b}") for pattern in range(4 ** (8 - side))])
    [batch] = MakeTiles(side=side)._make(numbers, stream_seeds(range(len(numbers)), 0))
    assert len(set(batch.rows["rows"].to_pylist())) == len(numbers)


def test_the_digits_are_evenly_spread_and_the_tiles_give_no_hint_of_their_places():
    puzzles = made(count=2000)
    for cell in zip(*puzzles["rows"].str.replace(" ", ""), strict=True):
        assert all(140 < Counter(cell)[digit] < 260 for digit in "0123456789")
    for tiles in pd.concat([puzzles["across"], puzzles["down"]]).str.split():
        assert tiles == sorted(tiles, key=lambda tile: (len(tile), tile))
        assert {len(tile) for tile in tiles} <= {2, 3}


def test_a_row_depends_on_the_seed_and_its_place_alone():
    many = made(count=600, seed=5)
    assert made(7, count=600, seed=5).equals(many)
    assert made(count=3, seed=5).equals(many[:3])
    assert not set(made(count=3, seed=6)["rows"]) & set(many["rows"])


def test_a_run_goes_straight_into_the_tiles_search_and_has_statistics(tmp_path):
    out, puzzles = tmp_path / "run", made(side=4, count=12)
    printed = sweep("make", "tiles", "--side", 4, "--count", 12, "--shards", 1, "--out", out).out
    assert printed.splitlines()[:3:2] == [
        "12 puzzles of side 4. The first:",
        f"Across:   {puzzles['across'][0]}",
    ]
    for source in (out, out / "puzzles", out / "puzzles" / "part-00000.parquet"):
        assert solutions_in(source) == named("part-00000.parquet", puzzles)
    solved = sweep("tiles", out, "--out", tmp_path / "solved", "--json").json["findings"]
    assert [each["puzzle"] for each in solved["puzzles"]] == [*dict(solutions_in(out))]

    tiles = (puzzles["across"] + " " + puzzles["down"]).str.split().map(len)
    findings = sweep("stats", out, "--json").json["findings"]
    counts = {"puzzles": 12, "fewest_tiles": tiles.min(), "most_tiles": tiles.max()}
    assert findings == counts | {"examples": puzzles.head(1).to_dict("records")}
    assert sweep("report", out, "--out", tmp_path / "report.html").status == 0
    assert puzzles["across"][11] in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("made.csv", lambda rows, path: rows.to_csv(path)),
        ("made.csv", lambda rows, path: rows.to_csv(path, sep=";", encoding="utf-8-sig")),
        ("made.csv", lambda rows, path: rows.rename(columns=str.title).to_csv(path)),
        ("made.txt", lambda rows, path: rows.to_csv(path, sep="\t", encoding="utf-16")),
        ("made.csv.gz", lambda rows, path: rows.to_csv(path, lineterminator="\r\n\r\n")),
        ("made.jsonl", lambda rows, path: rows.to_json(path, orient="records", lines=True)),
        ("made.json", lambda rows, path: rows.map(str.split).to_json(path, orient="records")),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, save):
    puzzles = made(side=3, count=40)
    assert puzzles["down"].str.fullmatch("0[0-9]+").any()
    save(puzzles, tmp_path / name)
    assert solutions_in(tmp_path / name, 3) == named(name, puzzles)


def test_the_statistics_list_a_tables_puzzles_by_row(tmp_path, out):
    made(side=3, count=12).to_csv(tmp_path / "a.csv")
    sweep("tiles", tmp_path / "a.csv", "--near", 0, "--out", out)
    rows = sweep("stats", out, "--table", "by_puzzle", "--json").json
    assert [row["puzzle"] for row in rows] == [f"a.csv:{row}" for row in range(12)]


def test_a_row_may_have_tiles_in_only_one_direction(tmp_path):
    (tmp_path / "a.csv").write_text("across,down\n\"['12', '23']\",\n,45 56\n")
    assert solutions_in(tmp_path / "a.csv") == [("a.csv:0", "12 23"), ("a.csv:1", "45 56")]


def test_a_folder_with_toml_files_is_not_taken_for_a_table(tmp_path):
    made(side=3).to_parquet(tmp_path / "made.parquet")
    (tmp_path / "a.toml").write_text('across = ["12", "23"]')
    assert solutions_in(tmp_path) == [("a.toml", "12 23")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("across,down\n12 23,\n12,3\n", "bad.csv:1: the tiles have 3 cells"),
        ("across,down\n12 2x,\n", "bad.csv:0: '2x' is not a tile"),
        ("across,down\n12,23,4\n", "bad.csv:0: it has 3 fields"),
        ("tiles,down\n12,23\n", "no column across or down: .* are tiles and down"),
    ],
)
def test_a_bad_table_is_refused_by_its_row(tmp_path, content, message):
    (tmp_path / "bad.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        Tiles(files=tmp_path / "bad.csv").shards(1)


def test_a_table_with_no_row_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("across,down\n")
    with pytest.raises(InputError, match=r"there is no puzzle in .*a\.csv") as refusal:
        Tiles(files=tmp_path / "a.csv").shards(1)
    assert not isinstance(
        refusal.value, NoInputError
    )  # A night would take that for an empty inbox.


def test_a_table_past_the_limit_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("across,down\n" + "12 23,\n" * (files.MAX_PUZZLES + 1))
    with pytest.raises(InputError, match="a run can solve at most 200,000 puzzles"):
        Tiles(files=tmp_path / "a.csv").shards(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"side": 8}, "--side: 8 is out of range"),
        ({"side": 2, "count": 901}, "--count: 901 is too many: .* to 900"),
        ({"side": 3, "count": 100_001}, "to 100,000"),
        ({"side": 7, "count": 10**11}, "years of one core"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        MakeTiles(**options)
