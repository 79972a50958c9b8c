from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.errors import InputError
from pipeline.puzzles.numbers import Reach, Solutions, check, solve
from tests import numbers_strategies as some
from tests.reference import numbers as plain
from tests.scanning import scan


def rank(solution):
    results = [Fraction(step.partition("= ")[2]) for step in solution.steps]
    return solution.tiles_used, sorted(results, reverse=True), solution.expression


def assert_as_the_plain_solver(tiles, target, **rules):
    answer = solve(tiles, target, best=10**6, **rules)
    [(_, closest, distance, fewest)] = plain.reach(tiles, [target], **rules)
    forms = sorted(form for value, form in plain.forms(tiles, **rules) if value == closest)
    assert (answer.closest, answer.distance) == (closest, distance)
    assert answer.solutions == (0 if distance else len(forms))
    steps = rules.get("fractions", False), rules.get("zero", False)
    shown = [plain.read(each.expression, *steps)[1] for each in answer.best]
    assert sorted(shown) == forms
    peaks = plain.least_peaks(tiles, **rules)[closest]
    ranks = [(each.tiles_used, plain.peak_of(each.expression)) for each in answer.best]
    assert [peak for _, peak in ranks] == [peaks[form] for form in shown]
    assert (ranks, ranks[0][0]) == (sorted(ranks), fewest)
    assert list(answer.best) == sorted(answer.best, key=rank)
    assert solve(tiles, target, best=3, **rules).best == answer.best[:3]
    for each in answer.best:
        assert check(each.expression, tiles, closest, **rules).steps == each.steps


@settings(max_examples=150)
@given(some.selections(4), st.integers(1, 12) | st.integers(1, 200), st.booleans(), st.booleans())
def test_solve_equals_a_plain_solver(tiles, target, use_all, fractions):
    assert_as_the_plain_solver(tiles, target, use_all=use_all, fractions=fractions)


@settings(max_examples=60)
@given(some.with_zeros(4), st.integers(0, 3) | st.integers(0, 60), st.booleans(), st.booleans())
def test_solve_with_zero_equals_a_plain_solver(tiles, target, use_all, fractions):
    assert_as_the_plain_solver(tiles, target, use_all=use_all, fractions=fractions, zero=True)


@pytest.mark.parametrize(
    ("tiles", "target"), [((4, 6, 9, 10, 15), 9), ((49, 50, 75, 76, 100), 50), ((2, 3, 5, 5, 6), 1)]
)
def test_long_sums_and_products_are_shown_with_their_least_peaks(tiles, target):
    assert_as_the_plain_solver(tiles, target)


def test_the_1_in_a_reciprocal_is_no_padding():
    shown = [each.expression for each in solve("1 5 5 5", 24, fractions=True).best]
    assert shown == ["5 * 5 - 1", "5 * (5 - 1 / 5)"]
    assert solve("1 2 3 8", 28, fractions=True).solutions == 1


def test_the_working_is_no_harder_than_it_need_be():
    assert solve("25 50 75 100 3 6", 952).best[0].expression == "(100 + 3) * (75 * 6 / 50) + 25"
    assert plain.peak_of(solve("1 1 25 50 75 100", 988).best[0].expression) == 988


@pytest.mark.parametrize("target", [10**6 + 3, 10**9 + 7, 10**18])
def test_solve_comes_as_close_to_a_far_target_as_reach_does(target):
    tiles = "3 6 7 25 50 75 100"
    [row] = scan(Reach(tiles=tiles, targets=target))["reach"].itertuples()
    answer = solve(tiles, target)
    assert (answer.closest, answer.best[0].tiles_used) == (row.closest, row.tiles_used)


@pytest.mark.parametrize(("tiles", "target"), [("0 4", 4), ("4 4", 0)])
def test_a_tile_or_target_of_0_needs_the_rule(tiles, target):
    assert solve(tiles, target, zero=True).distance == 0
    with pytest.raises(InputError, match="0 is"):
        solve(tiles, target, fractions=True)


@settings(max_examples=15)
@given(some.selections(6, fewest=6), st.integers(1, 999))
def test_solve_counts_what_the_solutions_search_lists(tiles, target):
    counts = scan(Solutions(tiles=tiles, targets=target))["counts"]
    assert [solve(tiles, target).solutions] == counts.solutions.tolist()


def test_the_best_use_the_fewest_tiles_and_then_the_smallest_values():
    answer = solve("1 3 7 10 25 50", 765)
    assert (answer.solutions, len(answer.best)) == (12, 10)
    assert [*answer.best] == sorted(solve("1 3 7 10 25 50", 765, best=12).best, key=rank)[:10]
    assert answer.best[0].steps == ("50 + 1 = 51", "25 - 10 = 15", "51 * 15 = 765")


@pytest.mark.parametrize(
    ("tiles", "target", "reason"),
    [
        ("1 2 3 4 5", 100, "6 tiles, not 5"),
        ("1 2 3 4 5 11", 100, "the deck has no 11"),
        ("1 2 3 4 25 25", 100, "only one 25"),
        ("1 1 1 4 5 6", 100, "only two of 1"),
        ("1 2 3 4 5 6", 1000, "not 1000"),
    ],
)
def test_a_round_that_countdown_could_not_have_is_noted_or_refused(tiles, target, reason):
    assert reason in solve(tiles, target).note
    with pytest.raises(InputError, match=reason):
        solve(tiles, target, strict=True)


def test_a_real_round_has_no_note():
    assert solve("25 50 75 100 3 6", 952, strict=True).note is None
