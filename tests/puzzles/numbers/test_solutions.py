from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pipeline
from pipeline.puzzles.numbers import Brute, Solutions
from pipeline.puzzles.numbers.kernels import solutions as kernel
from tests import numbers_strategies as some
from tests.reference import numbers as plain
from tests.scanning import scan


def assert_as_the_plain_solver(tiles, targets, near, **rules):
    tables = scan(Solutions(tiles=tiles, targets=targets, near=near, **rules))
    forms = plain.forms(tiles, **rules)
    values = Counter(value for value, _ in forms)
    nearest = {value: plain.nearest(targets, value) for value in values}
    found = []
    for row in tables["solutions"].itertuples():
        value, form, used = plain.read(row.expression)
        assert (row.value, row.tiles_used, row.target) == (value, used.total(), nearest[value])
        assert row.distance == abs(value - row.target)
        assert plain.is_tidy(row.expression)
        found.append((value, form))
    assert Counter(found) == Counter(f for f in forms if abs(f[0] - nearest[f[0]]) <= near)
    counts = tables["counts"]
    assert list(zip(counts.target, counts.solutions, counts.near_misses, strict=True)) == [
        (t, values[t], sum(n for value, n in values.items() if 0 < abs(value - t) <= near))
        for t in targets
    ]


@settings(max_examples=120)
@given(
    some.selections(4),
    some.targets,
    st.sampled_from([0, 1, 9, 10**9]),
    st.booleans(),
    st.booleans(),
)
def test_solutions_equal_a_plain_solvers(tiles, targets, near, use_all, padded):
    assert_as_the_plain_solver(tiles, targets, near, use_all=use_all, padded=padded)


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("tiles", [(1, 1, 2, 2, 4), (2, 3, 5, 6, 10), (2, 2, 2, 2, 2, 2)])
def test_every_form_of_tiles_that_cancel_in_many_ways_is_listed_once(tiles, padded):
    assert_as_the_plain_solver(tiles, [1], 10**9, padded=padded)


@pytest.mark.slow
@pytest.mark.parametrize("tiles", [(1, 2, 3, 4, 6, 12), (1, 1, 2, 2, 2, 4, 4)])
def test_every_form_of_six_and_seven_tiles_is_listed_once(tiles):
    assert_as_the_plain_solver(tiles, [1], 10**9)


@pytest.mark.parametrize(
    ("tiles", "options", "solutions", "rows"),
    [
        ("3 6 25 50 75 100", {}, 16_718, 17_420),
        ("3 6 25 50 75 100", {"padded": True}, 18_246, 19_168),
        ("3 6 25 50 75 100", {"targets": 952}, 2, 2 + 143),
        ("1 3 7 10 25 50", {}, 14_740, 15_210),
        ("1 3 7 10 25 50", {"padded": True}, 34_316, 35_520),
        ("1 3 7 10 25 50", {"targets": 765}, 12, 12 + 168),
        ("1 3 7 10 25 50", {"targets": 765, "padded": True}, 22, 22 + 406),
        # As Graeme Cole's solver counts them too.
        ("3 3 25 50 75 100", {"targets": 996, "near": 0}, 1, 1),
        ("2 6 7 8 10 10", {"targets": 982, "near": 0}, 3, 3),
    ],
)
def test_known_selections_have_their_known_counts(tiles, options, solutions, rows):
    tables = scan(Solutions(tiles=tiles, **options))
    assert (
        (tables["solutions"].distance == 0).sum() == tables["counts"].solutions.sum() == solutions
    )
    assert len(tables["solutions"]) == rows


def test_rows_do_not_depend_on_the_size_of_buffers(monkeypatch):
    search = Solutions(tiles=["4 9 75", "1 3 7 10 25 50", "2 5 8 9 75", "1 2 4 9 75"])
    roomy = scan(search)["solutions"]
    monkeypatch.setattr(kernel, "_INITIAL_POOL_ENTRIES", 64)
    monkeypatch.setattr("pipeline.puzzles.numbers.searches.solutions._BATCH_ROWS", 1000)
    assert scan(search)["solutions"].equals(roomy)


@pytest.mark.parametrize("kind", [Solutions, Brute])
def test_a_few_solutions_of_several_games_are_all_shown_with_their_tiles(kind, tmp_path):
    search = kind(tiles=["25 50", "3 75"], targets="24-25")
    findings = search.findings(pipeline.run(search, out=tmp_path))
    shown = [line for line in search.describe(findings) if " = " in line]
    for line, ending in zip(shown, ["25 50:  25", "25 50:  50 - 25", "3 75:  75 / 3"], strict=True):
        assert line.endswith(f"{ending} = 25")
