import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.errors import InputError
from pipeline.puzzles.numbers import Brute, Decks, Reach, Solutions
from tests.reference import numbers as plain
from tests.scanning import scan


@given(
    st.lists(st.sampled_from([1, 2, 3, 7, 10, 11, 25, 100]), min_size=4, max_size=11),
    st.integers(1, 4),
    st.sets(st.integers(0, 4), min_size=1),
    st.integers(1, 9),
)
def test_a_deck_gives_each_selection_once_in_order_with_its_weight(deck, count, large, shards):
    expected = [
        (" ".join(map(str, tiles)), sum(tile > 10 for tile in tiles), weight)
        for tiles, weight in plain.selections(deck, count).items()
        if sum(tile > 10 for tile in tiles) in large
    ]
    if not expected:
        with pytest.raises(InputError, match="leaves no selection"):
            Reach(deck=deck, count=count, large=large)
        return
    rows = scan(Reach(deck=deck, count=count, large=large, targets=24), shards)["reach"]
    assert list(zip(rows.tiles, rows.large, rows.weight, strict=True)) == expected


@pytest.mark.parametrize(
    "tiles",
    [
        "25 50 75 100 3 6",
        "3,6, 25,50,75,100",
        [100, 75, 50, 25, 6, 3],
        ["100", "75", "50", "25", "6", "3"],
        [[3, 6, 25, 50, 75, 100]] * 2,
    ],
)
def test_one_selection_however_written_is_one_search(tiles):
    assert Reach(tiles=tiles).options()["tiles"] == ((3, 6, 25, 50, 75, 100),)


@pytest.mark.parametrize(
    "targets", ["100-999", "100 - 999", "100..999", range(100, 1000), ["500-999", 100, "100-600"]]
)
def test_targets_however_written_are_one_search(targets):
    assert Reach(targets=targets) == Reach()


def test_the_standard_deck_written_out_is_the_standard_deck():
    assert (
        Reach(deck="100 75 50 25 1-10 1-5 6-10") == Reach(deck="1-10 x 2, 25 50 75 100") == Reach()
    )


@pytest.mark.parametrize(
    "deck", [["1-10x2", "25,50,75,100"], [range(1, 11), *range(1, 11), "25", 50, "75", 100]]
)
def test_a_deck_may_be_listed_in_pieces(deck):
    assert Reach(deck=deck) == Reach(deck=iter(deck)) == Reach()


@pytest.mark.parametrize(
    "decks", [["1-10x2,25", "1-10x2,50"], [[1, 2, 3], [4, 5, 6]], ("1-13x4", "1-10x4")]
)
def test_several_decks_are_not_merged_into_one(decks):
    with pytest.raises(InputError, match=r"--deck: .* several decks"):
        Reach(deck=decks)
    with pytest.raises(InputError, match=r"--small: .* several decks"):
        Decks(small=decks, pool="90-99")


@pytest.mark.parametrize(
    ("search", "options", "cause"),
    [
        (Reach, {"tiles": "0 1"}, "--tiles: 0 is not a tile"),
        (Reach, {"tiles": "-5 1"}, "-5 is not a tile"),
        (Reach, {"tiles": "ten 1"}, "'ten' is not a whole number"),
        (Reach, {"tiles": [1.5, 2]}, "1.5 is not a whole number"),
        (Reach, {"tiles": ""}, "has no tiles"),
        (Reach, {"tiles": "1 " * 9}, "the limit is 8"),
        (Solutions, {"tiles": "1 " * 8}, "the limit is 7"),
        (Brute, {"count": 8}, "the limit is 7"),
        (Reach, {"tiles": "3037000499 3037000499"}, "could overflow"),
        (Reach, {"deck": "1,2,100000x4", "count": 4}, "100000 100000 could overflow"),
        (Reach, {"tiles": "1 2", "deck": "1-5"}, "--deck and --count can't also"),
        (Reach, {"targets": ""}, "is empty"),
        (Reach, {"targets": "999-100"}, "999-100 is reversed"),
        (Reach, {"targets": "0-5"}, "0 is out of range"),
        (Reach, {"targets": "1-1000000000"}, "1,000,000,000 numbers: the limit is 1,000,000"),
        (Reach, {"deck": "1-3"}, "more than the deck's 3 tiles"),
        (Reach, {"deck": "0-9"}, "0 is not a tile"),
        (Reach, {"deck": "1-9x0"}, "copies 0 is out of range"),
        (Reach, {"deck": "1-9x"}, "such as 1-10x2"),
        (Reach, {"deck": "1-99999999999"}, "at most 1,000 different tiles"),
        (Reach, {"deck": "1-500"}, "use a smaller --deck"),
        (Reach, {"large": 5}, "--large 5 leaves no selection"),
        (Reach, {"tiles": "1 2", "large": 1}, "--large 1 leaves no selection"),
        (Reach, {"use_all": "no"}, "is not true or false"),
        (Solutions, {"near": -1}, "--near: -1 is out of range"),
    ],
)
def test_bad_options_are_refused_with_their_cause(search, options, cause):
    with pytest.raises(InputError, match=cause):
        search(**options)


def test_only_selections_that_are_wanted_need_fit():
    search = Reach(deck="1,2,3,100000x4", count=4, large="0-1", targets=100006)
    assert scan(search)["reach"].closest.tolist() == [100006]
