import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest

from pipeline.errors import InputError
from pipeline.puzzles.numbers import Decks, Reach
from pipeline.puzzles.numbers.decks.choices import choice_blocks
from pipeline.puzzles.numbers.decks.counters import fits_bitmaps
from pipeline.puzzles.numbers.decks.kernels import counting
from pipeline.puzzles.numbers.selections import read_deck, tiles_text
from tests.reference import numbers as plain
from tests.scanning import scan

COUNTS = ["games", "solved", "weighted_games", "weighted_solved"]


def rows_of(search, shards=1):
    rows = scan(search, shards)["choices"].fillna({"large_tiles": ""})
    assert rows.large_tiles.is_unique
    return rows.set_index("large_tiles")


def rows_from_reach(pool, choose, small, count, targets):
    deck = f"{small},{','.join(map(str, pool))}"
    games = scan(Reach(deck=deck, count=count, targets=targets))["reach"]
    names = {
        tiles: tiles_text(tile for tile in map(int, tiles.split()) if tile in pool)
        for tiles in games.tiles.unique()
    }
    games = games.assign(large_tiles=games.tiles.map(names), solved=games.distance == 0)
    rows = (
        games.assign(weighted_solved=games.weight * games.solved)
        .groupby("large_tiles")
        .agg(
            selections=("tiles", "nunique"),
            games=("solved", "size"),
            solved=("solved", "sum"),
            weighted_games=("weight", "sum"),
            weighted_solved=("weighted_solved", "sum"),
        )
    )
    rows = rows.assign(large=[len(name.split()) for name in rows.index])
    return rows[rows.large <= choose]


def random_request(seed):
    draw = random.Random(seed)
    count = draw.choice([1, 2, 3, 4, 5, 5, 6, 6, 6, 6, 7])
    greatest = draw.choice([30, 100, 100] if count == 7 else [30, 100, 180, 250, 1200])
    tiles = draw.sample(range(1, 13), 3)
    small = ",".join(f"{tile}x{draw.randint(1, 2)}" for tile in tiles)
    pool = draw.sample([tile for tile in range(1, greatest) if tile not in tiles], 5)
    first = draw.choice([1, 1, 100, 100, draw.randint(1, 9000)])
    targets = draw.choice(
        [
            f"{first}-{first + draw.choice([0, 899, 1023, 1024, 2500])}",
            draw.sample(range(1, 5000), 90),
        ]
    )
    return {
        "pool": pool,
        "choose": draw.randint(4, 5),
        "small": small,
        "count": count,
        "targets": targets,
    }


@pytest.mark.parametrize(
    "seed", [*range(25), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(25, 150))]
)
def test_rows_are_those_of_reach(seed):
    request = random_request(seed)
    expected = rows_from_reach(**request)
    rows = rows_of(Decks(**request, large="0-8"), shards=seed % 3 + 1)
    assert rows.to_dict("index") == expected.to_dict("index")


@pytest.mark.parametrize(
    ("tiles", "targets", "fits"),
    [
        ((97, 98, 99, 100, 96, 95), "1-999", True),  # Five of them multiply past 32 bits.
        ((175, 176, 177, 178, 179, 180), "1-11000", True),
        ((2, 3, 240, 250, 255, 60), "1-8200", True),
        ((1, 2, 3, 4, 800, 4096), "1-511", True),
        ((2, 4095, 4096), "1-511", True),
        ((5, 6, 7, 120, 125, 127), "14000-16384", True),
        ((256, 512, 768, 1024, 1280, 1536), "1-999", False),  # In 32 bits many products are 0.
        ((3, 7, 65536, 65537, 65539), "1-999", False),
        ((3, 7, 25, 50, 75, 100), "20000-22000", False),
    ],
)
def test_at_the_limits_of_the_bitmaps_counts_are_the_plain_solvers(tiles, targets, fits):
    first, last = map(int, targets.split("-"))
    assert fits_bitmaps(sorted(tiles), last) == fits
    large = len(tiles) - 1
    search = Decks(
        pool=tiles[1:], choose=large, large=large, small=tiles[0], count=len(tiles), targets=targets
    )
    solved = sum(first <= value <= last for value in plain.fewest_tiles(tiles))
    assert rows_of(search).solved.tolist() == [solved]


def test_the_standard_deck_has_its_known_counts():
    solved = rows_of(Decks(pool="25,50,75,100")).groupby("large").solved.sum()
    assert solved.tolist() == [1_966_573, 4_971_884, 3_195_793, 693_971, 43_765]


# From the README of randomdude999/countdown, which halves its weights for one and three large.
@pytest.mark.parametrize(
    ("deck", "large", "counts"),
    [
        ("83 93 95 97", 1, [5_227_200, 5_078_791, 55_814_400, 55_196_840]),
        ("93 94 95 97", 1, [5_227_200, 5_078_041, 55_814_400, 55_199_642]),
        ("13 62 75 97", 2, [3_321_000, 3_281_410, 26_163_000, 26_046_022]),
        ("21 23 34 37", 3, [756_000, 754_338, 4_104_000, 4_100_418]),
        ("12 14 17 57", 4, [49_500, 49_493, 171_000, 170_993]),
        ("11 12 14 16", 1, [5_227_200, 4_686_705, 55_814_400, 52_567_980]),
        ("12 16 18 24", 2, [3_321_000, 3_091_209, 26_163_000, 25_073_370]),
        ("32 48 64 80", 3, [756_000, 686_495, 4_104_000, 3_818_398]),
        ("48 49 97 98", 4, [49_500, 40_495, 171_000, 144_499]),
    ],
)
def test_the_best_and_worst_decks_have_their_published_counts(deck, large, counts):
    assert rows_of(Decks(pool=deck, large=large))[COUNTS].sum().tolist() == counts


def test_rows_are_the_same_when_the_memory_keeps_filling(monkeypatch):
    search = Decks(pool="11,37,50,81,99,100", small="2-5x2", large="2-4")
    roomy = rows_of(search)
    monkeypatch.setattr(counting, "_TRANSIENT_WORDS", 20_000)
    monkeypatch.setattr(counting, "_SHARED_WORDS", 30_000)
    assert rows_of(search).equals(roomy)


def test_rows_are_the_same_in_batches_of_any_size(monkeypatch):
    search = Decks(pool="11-22", small="2-5x2", count=4, targets="50-200")
    whole = rows_of(search)
    monkeypatch.setattr("pipeline.puzzles.numbers.decks.search._BATCH_SELECTIONS", 37)
    assert rows_of(search).equals(whole)


@pytest.mark.parametrize("large", range(9))
def test_any_stretch_of_the_choices_is_a_part_of_one_order(large):
    pool = list(range(3, 40 if large < 4 else 20))
    total = math.comb(len(pool), large)

    def stretch(span):
        return list(map(tuple, np.concatenate(list(choice_blocks(pool, large, span))).tolist()))

    whole = stretch(range(total))
    assert sorted(whole) == list(itertools.combinations(pool, large))
    draw = random.Random(large)
    for _ in range(10):
        start = draw.randrange(total)
        stop = draw.randint(start + 1, min(total, start + 3000))
        assert stretch(range(start, stop)) == whole[start:stop]


def test_the_whole_sweep_is_cut_into_shards_of_equal_work():
    search = Decks()
    fillings = [
        len(set(itertools.combinations(sorted(read_deck("1-10x2").elements()), 6 - large)))
        for large in range(5)
    ]
    by_row = np.repeat(fillings, [math.comb(90, large) for large in range(5)])
    assert search.estimate().size == by_row.sum() == 167_802_855
    shards = search.shards(256)
    work = [by_row[shard.start : shard.stop].sum() for shard in shards]
    assert (len(shards), sum(work)) == (256, by_row.sum())
    assert max(work) < 1.01 * min(work)


def test_a_scan_yields_often_enough_to_be_stopped(monkeypatch):
    monkeypatch.setattr("pipeline.puzzles.numbers.decks.search._BATCH_SELECTIONS", 10)
    items = Decks(pool="61-64", small="1-10", large=3).scan(range(1))  # One row, of 120 selections.
    assert len(list(itertools.takewhile(lambda item: isinstance(item, Counter), items))) == 12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pool": "9-20"}, "--pool and --small both have 9 and 10"),
        ({"pool": "25,50"}, "--choose: 4 is more than the pool's 2 tiles"),
        ({"pool": "0-20"}, "--pool: 0 is out of range"),
        ({"large": 5}, "no selection of 6 tiles has --large 5"),
        ({"small": "1"}, "no selection of 6 tiles has --large 0-4"),
        ({"count": 9}, "--count: 9 is out of range"),
        ({"pool": "11-1000"}, f"{math.comb(990, 4):,} decks, and the limit is 100,000,000"),
        ({"pool": "101-110", "small": "1-100"}, "ways to add small tiles, and the limit"),
        ({"pool": "100000-100010"}, "could overflow"),
        ({"small": "1-10x100", "count": 8, "targets": "1-1000"}, r"must be below 2\^63"),
        ({"pool": "11-200", "count": 8}, "years of one core"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        Decks(**options)
