import random
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pipeline
from pipeline.errors import InputError
from pipeline.puzzles.numbers import Label, Reach, Solutions, solve
from pipeline.puzzles.numbers.kernels import label as kernel
from tests import numbers_strategies as some
from tests.reference import numbers as plain
from tests.scanning import scan, scan_arrow

LABELS = ["closest", "distance", "tiles_used", "expression", "solutions", "peak", "peak_expression"]


def games(shards=1, **options):
    return scan(Label(**options), shards)["games"]


def assert_as_the_plain_solver(selections, targets, **rules):
    rows = games(tiles=selections, targets=targets, **rules).itertuples()
    steps = rules.get("fractions", False), rules.get("zero", False)
    for tiles in selections:
        peaks = plain.least_peaks(tiles, **rules)
        solutions = Counter(value for value, _ in plain.forms(tiles, **rules))
        for target, closest, distance, fewest in plain.reach(tiles, targets, **rules):
            row = next(rows)
            assert (row.target, row.closest, row.distance) == (target, closest, distance)
            assert (row.tiles_used, row.solutions) == (fewest, solutions[target])
            assert row.peak == min(peaks[closest].values()) == plain.peak_of(row.peak_expression)
            value, _, used = plain.read(row.expression, *steps)
            assert (value, used.total()) == (closest, fewest)
            assert used <= Counter(tiles)
            assert plain.is_tidy(row.expression)
            value, _, used = plain.read(row.peak_expression, *steps)
            assert value == closest
            assert used == Counter(tiles) if rules.get("use_all") else used <= Counter(tiles)
    assert next(rows, None) is None


@settings(max_examples=60)
@given(
    st.lists(some.selections(4), min_size=1, max_size=2, unique=True), some.targets, st.booleans()
)
def test_labels_equal_a_plain_solvers(selections, targets, use_all):
    assert_as_the_plain_solver(selections, targets, use_all=use_all)


@given(some.selections(4), some.targets, st.booleans())
def test_labels_with_fractions_equal_a_plain_solvers(tiles, targets, use_all):
    assert_as_the_plain_solver([tiles], targets, use_all=use_all, fractions=True)


@given(some.with_zeros(4), some.targets_from_zero, st.booleans(), st.booleans())
def test_labels_with_zero_equal_a_plain_solvers(tiles, targets, use_all, fractions):
    assert_as_the_plain_solver([tiles], targets, use_all=use_all, fractions=fractions, zero=True)


@pytest.mark.parametrize("zero", [False, True])
@pytest.mark.parametrize("fractions", [False, True])
def test_every_game_that_can_be_solved_has_a_solution_with_no_padding(zero, fractions):
    rows = games(deck="1-13x4", count=4, targets="1-100", zero=zero, fractions=fractions)
    assert (rows.solutions > 0).equals(rows.distance == 0)


@pytest.mark.slow
@pytest.mark.parametrize("rules", [{}, {"zero": True}, {"zero": True, "fractions": True}], ids=str)
@pytest.mark.parametrize("use_all", [False, True])
def test_labels_of_tiles_that_cancel_in_many_ways_equal_a_plain_solvers(rules, use_all):
    selections = [(1, 1, 2, 2, 4), (2, 3, 5, 6, 10)]
    assert_as_the_plain_solver(selections, range(not rules, 200), use_all=use_all, **rules)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules", [{}, {"use_all": True}, {"zero": True}, {"fractions": True}], ids=str
)
def test_solve_agrees_on_six_and_seven_tiles(rules):
    deck, dealer = [*range(1, 11), *range(1, 11), 25, 50, 75, 100], random.Random(952)
    for count in (6, 6, 6, 7):
        tiles, target = dealer.sample(deck, count), dealer.randrange(500, 3000)
        [row] = games(tiles=tiles, targets=target, **rules).itertuples()
        answer = solve(tiles, target, best=10**6, **rules)
        peaks = [plain.peak_of(each.expression) for each in answer.best]
        assert (row.closest, row.solutions) == (answer.closest, answer.solutions)
        assert (row.tiles_used, row.peak) == (answer.best[0].tiles_used, min(peaks))


def test_a_padded_expression_may_have_a_lower_peak_than_any_solution():
    tiles = "22 57 64 64 73"
    [row] = games(tiles=tiles, targets=6).itertuples()
    assert (row.peak, row.peak_expression) == (13, "22 - (73 - 64) - (64 - 57)")
    assert min(plain.peak_of(each.expression) for each in solve(tiles, 6, best=99).best) == 16


def test_labels_agree_with_reach_and_solutions_on_a_deck():
    options = {"deck": "1-4x2,25,75", "count": 5, "targets": "1-400"}
    labelled, reached = games(**options), scan(Reach(**options))["reach"].drop(columns="expression")
    pd.testing.assert_frame_equal(labelled[reached.columns], reached)
    assert labelled.solutions.equals(scan(Solutions(**options))["counts"].solutions)
    assert labelled.row.tolist() == list(range(len(reached)))
    assert labelled.source.isna().all()


@pytest.mark.parametrize(
    ("tiles", "target", "peak"),
    [
        ("3 6 25 50 75 100", 952, 952),
        ("1 1 25 50 75 100", 988, 988),
        ("2 4 25 50 75 100", 834, 5004),
        ("3 3 25 50 75 100", 996, 99_600),
        ("75 100", 25, 25),
        ("75 100", 100, 100),
    ],
)
def test_known_games_have_their_known_peaks(tiles, target, peak):
    [row] = games(tiles=tiles, targets=target).itertuples()
    assert row.peak == plain.peak_of(row.peak_expression) == peak


@pytest.mark.slow
def test_the_known_number_of_games_with_four_large_tiles_pass_ten_thousand():
    solved = games(large=4).query("distance == 0")
    assert (len(solved), (solved.peak > 10_000).sum(), solved.peak.max()) == (43_765, 580, 99_600)


def test_rows_do_not_depend_on_the_size_of_buffers(monkeypatch):
    options = {"tiles": ["4 9 75", "1 3 7 10 25 50", "2 5 8 9 75"]}
    roomy = games(**options)
    monkeypatch.setattr(kernel, "_INITIAL_POOL_ENTRIES", 64)
    monkeypatch.setattr("pipeline.puzzles.numbers.searches.label._BATCH_ROWS", 700)
    monkeypatch.setattr("pipeline.puzzles.numbers.searches.label._BATCH_SECONDS", 1e-9)
    assert games(**options).equals(roomy)


SPACE = {"deck": "1-9", "count": 3, "targets": "1-10,24"}  # 84 selections, 924 games.


def test_a_sample_is_different_games_of_the_space_whatever_the_shards():
    whole, sample = games(**SPACE), games(**SPACE, sample=100, seed=5)
    assert sample.row.nunique() == len(sample) == 100
    assert sample.equals(whole.iloc[sample.row].reset_index(drop=True))
    assert sample.equals(games(30, **SPACE, sample=100, seed=5))
    assert not sample.equals(games(**SPACE, sample=100))
    assert games(**SPACE, sample=924).equals(whole)


def test_every_game_is_as_likely_to_be_drawn():
    draws, size = 200, 231
    rows = Counter(
        row
        for seed in range(draws)
        for places in Label(**SPACE, sample=size, seed=seed)._places(range(84))
        for row in places.tolist()
    )
    mean, variance = draws / 4, draws * 3 / 16
    spread = sum((rows[row] - mean) ** 2 for row in range(924)) / variance
    assert 750 < spread < 1100  # Chi-squared: 924, give or take four standard deviations.


def test_a_small_sample_of_a_vast_space_is_drawn_without_going_through_it():
    rows = games(deck="1-600", count=4, targets="1-1000000", sample=20)
    assert rows.tiles.nunique() == 20
    assert rows.row.max() > 2**50


def test_games_of_a_file_keep_its_order_and_bad_rows_are_set_aside(tmp_path):
    lines = ["nums,target", "8 3,24", "3 8,24", "3 8,11", "3 8,12", "", "3 x,5", "0 4,4", "7,9"]
    (tmp_path / "games.csv").write_text("\n".join([*lines, "1 2 3 4 5 6 7 8,9", "6 2 2,8"]))
    tables, tally = scan_arrow(Label(sources=tmp_path / "games.csv"))
    rows = tables["games"].to_pandas()
    assert rows.row.tolist() == [0, 1, 2, 3, 6, 8]
    assert rows.tiles.tolist() == ["3 8"] * 4 + ["7", "2 2 6"]
    assert set(rows.source.str[-9:]) == {"games.csv"}
    for row in rows.itertuples():
        alone = games(tiles=row.tiles, targets=row.target)
        assert alone[LABELS].values.tolist() == rows.loc[[row.Index], LABELS].values.tolist()
    assert tables["unread"]["row"].to_pylist() == [4, 5, 7]
    assert tally == {"solved": 4, "one_solution": 3}
    with_zero = games(sources=tmp_path / "games.csv", zero=True, targets=4)
    assert with_zero.query("row == 5")[["tiles", "distance"]].values.tolist() == [["0 4", 0]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sources": "a.csv", "tiles": "1 2"}, "from files, so --tiles can"),
        ({"sources": "a.csv", "sample": 5}, "from files, so --sample can"),
        ({"sources": "a.csv", "targets": "1-5"}, "with files it is one number"),
        ({"sources": "a.csv", "targets": 0}, "unless you give --zero"),
        ({"tiles_column": "nums"}, "is for files"),
        ({"seed": 3}, "no --sample is given"),
        ({"tiles": "1 2", "sample": 901}, "901 is more than the 900 games"),
        ({"count": 8}, "the limit is 7"),
    ],
)
def test_options_that_make_no_search_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        Label(**options)


def test_statistics_equal_those_that_pandas_gives(tmp_path):
    run = pipeline.run(Label(tiles=["2 7 25 50", "3 8 75"], targets="1-300"), out=tmp_path / "run")
    rows = pd.read_parquet(tmp_path / "run/games")
    solved, statistics = rows[rows.distance == 0], pipeline.stats(run)
    counts = statistics["by_tile_count"].set_index("tile_count")
    assert counts.solved.to_dict() == solved.tiles.str.split().map(len).value_counts().to_dict()
    for name, among in (
        ("peak", solved),
        ("tiles_used", solved),
        ("solutions", rows),
        ("distance", rows),
    ):
        found = statistics[f"by_{name}"].set_index(name).games
        assert found.to_dict() == among[name].value_counts().to_dict()
    by_target = rows.assign(solved=rows.distance == 0, one=rows.solutions == 1).groupby("target")
    expected = by_target.agg({"solved": "mean", "one": "sum", "solutions": "mean"})
    found = statistics["by_target"][["share", "one_solution", "mean_solutions"]]
    assert found.to_numpy() == pytest.approx(expected.to_numpy())
    assert statistics["by_source"][["games", "solved"]].values.tolist() == [[600, len(solved)]]
    assert statistics["highest_peaks"].peak.tolist() == solved.peak.nlargest(100).tolist()
    assert statistics.findings["one_solution"] == (rows.solutions == 1).sum()
