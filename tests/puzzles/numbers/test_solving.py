import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.errors import InputError
from pipeline.puzzles.numbers import Solutions, check, solve
from tests import numbers_strategies as some
from tests.reference import numbers as plain
from tests.scanning import scan


@settings(max_examples=200)
@given(some.selections(4), st.integers(1, 12) | st.integers(1, 200), st.booleans(), st.booleans())
def test_solve_equals_a_plain_solver(tiles, target, use_all, fractions):
    rules = {"use_all": use_all, "fractions": fractions}
    answer = solve(tiles, target, best=10**6, **rules)
    [(_, closest, distance, fewest)] = plain.reach(tiles, [target], **rules)
    forms = sorted(form for form in plain.forms(tiles, **rules) if form[0] == closest)
    assert (answer.closest, answer.distance, answer.best[0].tiles_used) == (
        closest,
        distance,
        fewest,
    )
    assert answer.solutions == (0 if distance else len(forms))
    assert sorted(plain.read(each.expression, fractions)[:2] for each in answer.best) == forms
    for each in answer.best:
        assert check(each.expression, tiles, closest, **rules).steps == each.steps


@settings(max_examples=15)
@given(some.selections(6, fewest=6), st.integers(1, 999))
def test_solve_counts_what_the_solutions_search_lists(tiles, target):
    counts = scan(Solutions(tiles=tiles, targets=target))["counts"]
    assert [solve(tiles, target).solutions] == counts.solutions.tolist()


def test_the_best_use_the_fewest_tiles_and_then_the_smallest_values():
    answer = solve("1 3 7 10 25 50", 765)
    ranks = [
        (each.tiles_used, max(int(step.split("= ")[1]) for step in each.steps[:-1]))
        for each in answer.best
    ]
    assert (answer.solutions, len(ranks)) == (12, 10)
    assert ranks == sorted(ranks)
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
