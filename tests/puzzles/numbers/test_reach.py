import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.errors import InputError
from pipeline.puzzles.numbers import Label, Reach
from pipeline.puzzles.numbers.kernels import reach as kernel
from tests import numbers_strategies as some
from tests.reference import numbers as plain
from tests.scanning import scan, scan_arrow


def assert_expressions_are_right(rows, fractions=False, zero=False):
    for row in rows.drop_duplicates(["tiles", "closest"]).itertuples():
        value, _, used = plain.read(row.expression, fractions, zero)
        assert (value, used.total()) == (row.closest, row.tiles_used)
        assert used <= Counter(map(int, row.tiles.split()))
        assert plain.is_tidy(row.expression)


def assert_as_the_plain_solver(selections, targets, **rules):
    rows = scan(Reach(tiles=selections, targets=targets, **rules))["reach"]
    found = rows[["target", "closest", "distance", "tiles_used"]].itertuples(index=False, name=None)
    assert list(found) == [
        row for tiles in selections for row in plain.reach(tiles, targets, **rules)
    ]
    assert_expressions_are_right(rows, rules.get("fractions", False), rules.get("zero", False))


@settings(max_examples=200)
@given(
    st.lists(some.selections(5), min_size=1, max_size=3, unique=True), some.targets, st.booleans()
)
def test_reach_equals_a_plain_solver(selections, targets, use_all):
    assert_as_the_plain_solver(selections, targets, use_all=use_all)


@settings(max_examples=15)
@given(some.selections(6, fewest=6), some.targets, st.booleans())
def test_reach_equals_a_plain_solver_on_six_tiles(tiles, targets, use_all):
    assert_as_the_plain_solver([tiles], targets, use_all=use_all)


@given(
    st.lists(some.selections(4), min_size=1, max_size=3, unique=True), some.targets, st.booleans()
)
def test_reach_with_fractions_equals_a_plain_solver(selections, targets, use_all):
    assert_as_the_plain_solver(selections, targets, use_all=use_all, fractions=True)


@settings(max_examples=150)
@given(
    st.lists(some.with_zeros(5), min_size=1, max_size=3, unique=True),
    some.targets_from_zero,
    st.booleans(),
)
def test_reach_with_zero_equals_a_plain_solver(selections, targets, use_all):
    assert_as_the_plain_solver(selections, targets, use_all=use_all, zero=True)


@given(some.with_zeros(4), some.targets_from_zero, st.booleans())
def test_reach_with_zero_and_fractions_equals_a_plain_solver(tiles, targets, use_all):
    assert_as_the_plain_solver([tiles], targets, use_all=use_all, zero=True, fractions=True)


def solved_games(**options):
    return scan_arrow(Reach(use_all=True, **options))[1]["solved"]


def test_make_10_has_its_known_answers():
    game = {"deck": "0-9x4", "count": 4, "targets": 10, "zero": True}
    assert Reach(**game).estimate().size == 715
    assert (solved_games(**game), solved_games(**game, fractions=True)) == (548, 552)


@pytest.mark.slow
def test_krypto_has_its_known_answers():
    game = {"deck": "1-25x5", "count": 5, "targets": "1-25"}
    assert 2_968_875 - solved_games(**game, zero=True) == 61_910  # "Krypto Game Analysis", 2002.
    assert 2_968_875 - solved_games(**game) == 101_668


@pytest.mark.parametrize(("tiles", "target"), [("15 35 15 53", 53), ("4 4 4 4", 4)])
def test_some_games_need_a_step_of_zero(tiles, target):
    rules = ({}, {"zero": True}, {"fractions": True})
    assert [solved_games(tiles=tiles, targets=target, **each) for each in rules] == [0, 1, 1]


@pytest.mark.parametrize("options", [{"tiles": "0 5"}, {"deck": "0-9"}, {"targets": "0-9"}])
@pytest.mark.parametrize("fractions", [False, True])
def test_a_tile_or_target_of_0_needs_the_rule(options, fractions):
    with pytest.raises(InputError, match=f"^--{min(options)}: 0 is .* unless you give --zero"):
        Reach(**options, fractions=fractions)


@pytest.mark.slow
@pytest.mark.parametrize("use_all", [False, True])
@pytest.mark.parametrize(
    ("tiles", "fractions"),
    [
        ((1, 3, 4, 7, 9, 25, 100), False),
        ((1, 1, 2, 2, 3, 7, 7, 50), False),
        ((2, 3, 7, 7, 11, 50), True),
        ((1, 1, 1, 2, 2, 2, 5, 5), True),
    ],
)
def test_reach_equals_a_plain_solver_on_many_tiles(tiles, fractions, use_all):
    for targets in (range(4000, 4200), [1, 977, 31_337, 10**6 + 3]):
        assert_as_the_plain_solver([tiles], targets, use_all=use_all, fractions=fractions)


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from([1, 1, 2, 2, 3, 5, 7, 10, 25]), min_size=7, max_size=7),
    st.sampled_from([(100, 999), (1, 30), (900, 1100), (2000, 2010)]),
    st.booleans(),
)
def test_seven_tiles_reach_what_label_finds(tiles, ends, use_all):
    options = {"tiles": tiles, "targets": "{}-{}".format(*ends), "use_all": use_all}
    rows, columns = scan(Reach(**options))["reach"], ["target", "closest", "tiles_used"]
    assert rows[columns].equals(scan(Label(**options))["games"][columns])
    assert_expressions_are_right(rows[::7])


@pytest.mark.slow
@pytest.mark.parametrize("use_all", [False, True])
def test_the_usual_targets_of_many_tiles_equal_a_plain_solver(use_all):
    # Each pair has one that makes every target, and so ends early, and one that misses some.
    sevens = [(1, 2, 3, 7, 9, 10, 75), (1, 1, 2, 2, 3, 3, 4)]
    eights = [(1, 1, 2, 2, 5, 5, 7, 25), (1, 1, 2, 2, 3, 3, 4, 4)]
    assert_as_the_plain_solver(sevens + eights, range(100, 1000), use_all=use_all)


def test_rows_do_not_depend_on_what_the_thread_searched_before():
    searches = [
        Reach(deck="1-4x2,25,50", count=count, targets=targets, use_all=use_all)
        for count, targets, use_all in [(7, "100-999", False), (5, 24, False), (5, 24, True)]
    ]
    for search in searches * 2:
        with ThreadPoolExecutor(1) as new_thread:
            fresh = new_thread.submit(scan, search).result()
        assert scan(search, shards=3)["reach"].equals(fresh["reach"])


def test_the_longest_expressions_and_largest_values_are_whole():
    assert_as_the_plain_solver([(3037000498, 3037000499)], [1, 10**18], use_all=True)
    tiles = [227, 229, 231, 232, 233, 235, 237, 239]
    rows = scan(Reach(tiles=tiles, targets=["5000-5200", 10**18], use_all=True))["reach"]
    assert rows.expression.str.len().max() > 50
    assert_expressions_are_right(rows)


@pytest.mark.parametrize("rules", [{}, {"fractions": True}, {"zero": True, "use_all": True}])
def test_rows_do_not_depend_on_what_the_kernel_remembers(monkeypatch, rules):
    search = Reach(deck="1-4x2,25,50", count=5, **rules)
    roomy = scan(search)["reach"]
    monkeypatch.setattr(kernel, "_INITIAL_POOL_ENTRIES", 256)
    assert scan(search, shards=7)["reach"].equals(roomy)


@pytest.mark.slow
def test_rows_are_the_same_after_more_sets_than_the_memo_holds():
    search = Reach(deck="1-47", count=4, targets=9973)  # 17,343 sets of up to three tiles.
    assert scan(search)["reach"].equals(scan(search, shards=16)["reach"])


@pytest.mark.parametrize(("tiles", "reached"), [("3 6 25 50 75 100", 832), ("1 3 7 10 25 50", 896)])
def test_known_selections_reach_the_known_number_of_targets(tiles, reached):
    assert (scan(Reach(tiles=tiles))["reach"].distance == 0).sum() == reached


def test_the_24_game_has_its_known_answers():
    def solved(fractions):
        search = Reach(deck="1-13x4", count=4, targets=24, use_all=True, fractions=fractions)
        rows = scan(search)["reach"]
        assert len(rows) == 1820
        assert_expressions_are_right(rows, fractions)
        return set(rows.tiles[rows.distance == 0])

    with_fractions, without = solved(True), solved(False)
    assert (len(with_fractions), len(without)) == (1362, 1346)
    assert {"3 3 8 8", "1 5 5 5"} <= with_fractions - without
    assert "5 5 5 5" in without


def test_random_standard_selections_reach_what_a_plain_solver_does():
    deck, dealer = [*range(1, 11), *range(1, 11), 25, 50, 75, 100], random.Random(952)
    selections = [tuple(sorted(dealer.sample(deck, 6))) for _ in range(6)]
    assert_as_the_plain_solver([(1, 1, 2, 2, 3, 3), *selections], range(100, 1000))


def seconds_each(**options):
    search = Reach(**options)
    return search.estimate().seconds * search._target_count / search.estimate().size


def test_the_estimate_allows_for_a_search_that_ends_early_or_never():
    usual = seconds_each(count=8)
    assert 40 < seconds_each(count=8, targets=10**9 + 7) / usual < 400  # Measured: 130.
    assert 20 < seconds_each(count=8, fractions=True) / usual < 200  # Measured: 67.
    assert seconds_each(count=8, use_all=True) < 2 * usual  # Measured: 1.0.
    assert seconds_each(count=6, targets=24, use_all=True) > 5 * seconds_each(count=6, targets=24)


def test_only_runs_of_more_than_six_tiles_are_outdated_by_the_early_end():
    assert [Reach(count=count).revision for count in (6, 7, 8)] == [1, 2, 2]


@pytest.mark.parametrize(
    "options", [{"deck": "1-30", "count": 8}, {"count": 8, "fractions": True, "targets": 20_011}]
)
def test_a_time_that_can_not_be_predicted_is_unknown_and_still_gets_many_shards(options):
    estimate = Reach(**options).estimate()
    assert (estimate.seconds_known, estimate.rows) == (False, estimate.size)
    assert estimate.min_shards > 100
