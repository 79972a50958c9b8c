import os
import random
from collections import Counter
from pathlib import Path

import fsspec
import pytest

from pipeline.errors import NoInputError
from pipeline.puzzles.tiles import Tiles
from pipeline.search import InputError
from tests.reference import tiles as plain
from tests.scanning import scan, scan_arrow

DATA = Path(__file__).parents[2] / "data" / "tiles"
SMALL = 'across = ["07", "70"]  # café\ndown = []\n'


def boards_of(shards=1, **options):
    return scan(Tiles(**options), shards)["boards"]


def rows_of(boards):
    return sorted(boards.drop(columns="puzzle").itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("across", "down", "solution", "distances"),
    [
        ("328 267 16", "28 14 704 543 467 19 92", "54328 46719 37042 21416 89267", [1, 0, 2, 3]),
        ("473 93 432", "73 21 684 899 965 14 25", "68473 89921 49654 72593 31432", [1, 0, 1, 7]),
    ],
)
def test_the_known_puzzles_have_their_known_boards(across, down, solution, distances):
    boards = boards_of(4, across=across, down=down, near=3)
    assert boards.query("distance == 0")["rows"].tolist() == [solution]
    assert [(boards["distance"] == each).sum() for each in range(4)] == distances
    assert boards["puzzle"].isna().all()


def test_the_tally_has_each_puzzles_boards_by_distance_even_if_it_has_none(tmp_path):
    (tmp_path / "a.csv").write_text("across,down\n12 34,\n111 111,111\n07 70,\n")
    tally = scan_arrow(Tiles(files=tmp_path / "a.csv"), 5)[1]
    assert {key: count for key, count in tally.items() if "shards" not in key} == {
        '["a.csv:0", "distance 1"]': 2,
        '["a.csv:2", "distance 0"]': 2,
    }
    assert '["a.csv:1", "shards"]' in tally


def test_a_leading_zero_is_part_of_its_tile():
    assert rows_of(boards_of(across="07 70")) == [
        ("07 70", "07@r1c1 70@r2c1 /", 0),
        ("70 07", "70@r1c1 07@r2c1 /", 0),
    ]


@pytest.mark.parametrize("seed", range(24))
def test_random_puzzles_get_the_rows_of_the_plain_solver(seed):
    rng, side = random.Random(seed), 2 + seed % 6
    lengths = {2: (1, 2), 3: (1, 2, 3), 4: (2, 3, 4)}.get(side, (side - 1, side))
    across, down = [""] * 9, []
    while len(across + down) > 8:
        across, down = plain.random_puzzle(
            rng, side, rng.choice(["01", "0789", "0123456789"]), lengths
        )
    near = rng.randrange(2 * side)
    found = boards_of(rng.randint(1, 50), across=across, down=down, near=near)
    assert rows_of(found) == sorted(plain.boards(across, down, near)) != []


def test_swapping_equal_tiles_makes_no_new_placement():
    assert len(boards_of(9, across=["1"] * 49)) == 1
    assert len(boards_of(across="1 1", down="1 1")) == 6


def test_rows_that_fill_several_batches_come_in_one_order_for_any_shards():
    search = Tiles(across="1 2 3 4 5 6 7 8 9", near=3)
    whole, cut = (scan_arrow(search, shards)[0]["boards"] for shards in (1, 11))
    assert whole.num_rows == search.estimate().size == 362_880
    assert search.estimate().rows == pytest.approx(362_880)
    assert whole == cut


@pytest.mark.parametrize("name", ["dominoes", "three-digits", "six", "seven"])
def test_the_estimate_is_within_five_times_or_is_unknown(name):
    for near in range(3):
        search = Tiles(files=DATA / f"{name}.toml", near=near)
        rows, estimate = len(scan(search)["boards"]), search.estimate()
        is_near = rows / 5 <= estimate.rows <= rows * 5
        assert is_near if estimate.rows_known else name in ("six", "seven")
        # Programs add these up, so they are numbers even when they aren't known.
        assert min(estimate.rows, estimate.bytes, estimate.seconds) >= 0


def test_tiles_whose_shapes_make_no_square_give_an_empty_table():
    assert boards_of(across="111 111", down="111").empty


def test_the_puzzles_in_data_have_the_solutions_that_they_claim():
    solutions = boards_of(7, files=DATA, near=0)
    assert Counter(solutions["puzzle"]) == {
        "dominoes.toml": 1,
        "seven.toml": 1,
        "six.toml": 1,
        "three-digits.toml": 6,
    }
    for rows in map(str.split, solutions["rows"]):
        assert rows == ["".join(column) for column in zip(*rows, strict=True)]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "small [1].toml").write_text(SMALL, encoding, newline=newline)
    given = encoding if encoding == "cp1252" else None
    boards = boards_of(files=tmp_path / "small [1].toml", encoding=given)
    assert rows_of(boards) == rows_of(boards_of(across="07 70"))
    assert set(boards["puzzle"]) == {"small [1].toml"}


def test_a_no_break_space_in_a_file_is_named(tmp_path):
    (tmp_path / "pasted.toml").write_text('across\xa0=\xa0["07", "70"]', encoding="utf-8")
    with pytest.raises(InputError, match=r"pasted\.toml.*line 1.*no-break space"):
        boards_of(files=tmp_path / "pasted.toml")


def test_a_glob_finds_each_file_once_and_files_of_one_name_are_told_apart(tmp_path):
    paths = [tmp_path / folder / "small.toml" for folder in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.write_text(SMALL)
    boards = boards_of(files=[tmp_path / "*" / "*.toml", paths[0]])
    assert Counter(boards["puzzle"]) == {str(path): 2 for path in paths}


def test_a_shard_needs_no_file_once_it_is_made():
    store = fsspec.filesystem("memory")
    store.pipe("/tiles/small.toml", SMALL.encode())
    search = Tiles(files="memory://tiles")
    assert search.inputs() == ["memory:///tiles/small.toml"]
    [shard] = search.shards(1)
    store.rm("/tiles", recursive=True)
    items = Tiles(**search.options()).scan(shard)
    assert sum(len(item.rows) for item in items if not isinstance(item, Counter)) == 2


def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="pipe can't be read: it is a pipe or a device"):
        Tiles(files=tmp_path / "pipe").inputs()


def test_a_folder_with_no_puzzle_is_an_empty_inbox(tmp_path):
    with pytest.raises(NoInputError, match=r"no tile file \(\*\.toml or \*\.parquet\) is found in"):
        Tiles(files=tmp_path).inputs()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "there is no such file"),
        ("across = [07, 70]", "is not TOML: .*line 1.*Write lines such as"),
        ("across = [“07”]", "a left double quotation mark"),
        ('accross = ["07", "70"]', "'accross' is not a key"),
        ('across = ["07", 7.5]', "7.5 is not a whole number"),
        ('across = ["07", "7"]', "the tiles have 3 cells"),
        ("[across]\n1234 = 1", "is not a list of tiles"),
        ("", "the tiles have 0 cells"),
        pytest.param("#" * 100_000, "it is over 65,536 bytes", id="huge"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, content, message):
    if content is not None:
        (tmp_path / "bad.toml").write_text(content)
    with pytest.raises(InputError, match=f"bad.toml.*{message}"):
        Tiles(files=tmp_path / "bad.toml").shards(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"across": "12 34 5"}, "the tiles have 5 cells, so they can't fill a square"),
        ({"across": "1"}, "the tiles have 1 cell,"),
        ({"across": ["12345678"] * 8}, "the tiles have 64 cells"),
        ({"across": "123 4"}, "the tile 123 is too long"),
        ({"down": "12 3x"}, "--down: '3x' is not a tile"),
        ({}, "there are no tiles"),
        ({"across": "07 70", "files": "small.toml"}, "not from both"),
        ({"across": [cell % 10 for cell in range(49)], "near": 3}, "rows .*fewer and longer tiles"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        Tiles(**options)
