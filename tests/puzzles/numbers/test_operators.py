"""`reach` with `--operators` and `--max-peak`, against known answers and a plain solver."""

import itertools
import math
import random
import time
from collections import Counter

import pytest

from pipeline.errors import InputError
from pipeline.puzzles.numbers import Reach, check
from pipeline.runs.spec import default_out
from tests.reference import operators as plain
from tests.scanning import scan, scan_arrow

FOUR, ALL = "+ - * /", "+ - * / pow sqrt fact concat"
MOST = 2**63 - 1
FAMOUS = "3 6 25 50 75 100"


def rows_of(tiles, targets, **rules):
    return scan_arrow(Reach(tiles=tiles, targets=targets, **rules))[0]["reach"].to_pylist()


def assert_checked(rows, **rules):
    for row in {row["expression"]: row for row in rows if row["tiles_used"]}.values():
        verdict = check(row["expression"], row["tiles"], min(row["closest"], 10**18), **rules)
        assert verdict.value == row["closest"], (row, verdict, rules)


def assert_as_plain(tiles, targets, **rules):
    rows = rows_of([tiles], targets, **rules)
    found = [(row["closest"], row["distance"], row["tiles_used"]) for row in rows]
    assert found == list(plain.games(tiles, sorted(set(targets)), **rules)), (tiles, rules)
    assert all((row["expression"] is None) == (row["distance"] < 0) for row in rows)
    assert_checked(rows, **rules)


@pytest.mark.parametrize(
    ("rules", "solved"),
    [
        ({"max_peak": MOST}, 832),
        ({"max_peak": 999}, 799),
        ({"operators": "- * /"}, 564),
        ({"operators": "+ * /"}, 556),
        ({"operators": "+ - /"}, 108),
        ({"operators": "+ - *"}, 267),
        ({"operators": f"{FOUR} pow"}, 870),
        ({"operators": f"{FOUR} concat"}, 900),
    ],
)
def test_the_known_answers_of_one_selection(rules, solved):
    rows = rows_of(FAMOUS, "100-999", **rules)
    assert sum(row["distance"] == 0 for row in rows) == solved
    assert_checked(rows, **rules)


@pytest.mark.parametrize(("operators", "solved"), [("+ - *", 13_404), ("+ * /", 29_426)])
def test_the_known_answers_with_four_large_tiles(operators, solved):
    assert scan_arrow(Reach(large=4, operators=operators))[1]["solved"] == solved


def test_four_fours():
    def missed(operators):
        rows = rows_of("4 4 4 4", "1-100", operators=operators, use_all=True)
        return [row["target"] for row in rows if row["distance"]]

    assert (len(missed(FOUR)), len(missed(f"{FOUR} concat"))) == (100 - 22, 100 - 28)
    assert missed(ALL) == sorted({39, *range(51, 94, 2), 99} - {63, 65, 81})


def random_game(seeded, most_tiles):
    fractions, zero = seeded.random() < 0.2, seeded.random() < 0.3
    names = (FOUR if fractions else ALL).split()
    rules = {
        "operators": " ".join(seeded.sample(names, seeded.randint(1, len(names)))),
        "max_peak": seeded.choice(
            [None, None, MOST, seeded.randint(1, 30), seeded.randint(1, 999)]
        ),
        "use_all": seeded.random() < 0.5,
        "fractions": fractions,
        "zero": zero,
    }
    least = 0 if zero else 1
    highest = seeded.choices([4, 10, 100, 2**31], [3, 4, 2, 1], k=seeded.randint(1, most_tiles))
    tiles = [seeded.randint(least, each) for each in highest]
    far = [seeded.randint(least, 10 ** seeded.randint(1, 18)) for _ in range(6)]
    if math.prod(tile + 1 for tile in tiles) > MOST:
        return random_game(seeded, most_tiles)
    return tiles, [*range(least, seeded.randint(0, 30)), *far], rules


@pytest.mark.parametrize(
    ("games", "most_tiles"),
    [
        (150, 3),
        pytest.param(600, 4, marks=pytest.mark.slow),
        pytest.param(60, 5, marks=pytest.mark.slow),
    ],
)
def test_random_rules_agree_with_the_plain_solver(games, most_tiles):
    seeded = random.Random(most_tiles)
    for _ in range(games):
        tiles, targets, rules = random_game(seeded, most_tiles)
        assert_as_plain(tiles, targets, **rules)


@pytest.mark.parametrize(
    ("tiles", "operators"),
    [
        ((2, 62, 63, 64), "pow"),
        ((3, 39, 40), "pow +"),
        ((2, 2, 62, 62), "pow + -"),
        ((2, 3037000499), "pow sqrt +"),
        ((2, 3037000500), "pow sqrt"),
        ((19, 20, 21), "fact * +"),
        ((3037000499**2,), "sqrt"),
        ((3037000499**2 - 1,), "sqrt"),
        ((3**32, 4), "sqrt fact *"),
        ((854775807, 9223372036), "concat"),
        ((854775808, 9223372036), "concat"),
        ((1, 10**18), "concat"),
    ],
)
@pytest.mark.parametrize("use_all", [False, True])
def test_no_value_overflows(tiles, operators, use_all):
    targets = [10**power for power in range(19)]
    assert_as_plain(tiles, targets, operators=operators, max_peak=MOST, use_all=use_all)


@pytest.mark.parametrize(
    ("tiles", "target", "rules", "expression"),
    [
        ("3", 720, {"operators": "fact"}, "(3!)!"),
        ("2 3", 120, {"operators": "+ fact"}, "(3 + 2)!"),
        ("2 3 5", 5**8, {"operators": "pow"}, "5^(2^3)"),
        ("7 9", 4, {"operators": "+ sqrt"}, "sqrt(9 + 7)"),
        ("50 100", 2, {"max_peak": 2}, "100 / 50"),
        ("50 100", 100, {"max_peak": 2}, "100"),
    ],
)
def test_how_an_expression_is_written(tiles, target, rules, expression):
    assert rows_of(tiles, target, **rules)[0]["expression"] == expression


def test_a_game_with_no_legal_expression_is_unsolved():
    search = Reach(tiles="2 3", targets=1, operators="/", use_all=True)
    tables, tally = scan_arrow(search)
    (row,) = tables["reach"].to_pylist()
    assert list(row.values())[-4:] == [-1, -1, 0, None]
    assert tally["solved"] == tally["perfect_selections"] == 0


@pytest.mark.parametrize(
    "options",
    [
        {"deck": "1-4x2,9,25", "count": 4, "operators": ALL},
        {"deck": "1-4x2,9,25", "count": 4, "max_peak": 20, "fractions": True},
        {"tiles": ["2 3", "4 5 6 7", "9", "1 8", "2 3 4"], "operators": "- /", "use_all": True},
    ],
)
def test_any_sharding_gives_the_same_rows(options):
    search = Reach(targets="1-200", **options)
    assert scan(search)["reach"].equals(scan(search, 1000)["reach"])


@pytest.mark.slow
def test_a_search_that_pauses_gives_the_rows_of_the_usual_kernel():
    selections = ["2 5 9", "3 7 11 19 29 53 79 97", "3 7 11 19 29 53 79 101"]
    game = {"tiles": selections, "targets": [952, *range(10**9, 10**9 + 50)]}
    usual, general = (scan(Reach(**game, max_peak=peak))["reach"] for peak in (None, MOST))
    assert general.drop(columns="expression").equals(usual.drop(columns="expression"))


@pytest.mark.slow
def test_a_long_search_yields_often():
    search = Reach(tiles="3 4 9 16 25 49 64 81", targets=10**6, operators=ALL, max_peak=100_000)
    rows_of("1", 1, operators=ALL)  # It is compiled.
    began = time.process_time()
    assert list(itertools.islice(search.scan(range(1)), 20)) == [Counter()] * 20
    assert time.process_time() - began < 20


LARGEST = [
    ("3 4 12 24 360 720 1296 2401", {"max_peak": MOST}),
    ("3 4 17 23 256 6561 65536", {"max_peak": MOST, "fractions": True}),
    ("3 4 5 6 7 9 11", {"operators": f"{FOUR} pow concat", "max_peak": MOST}),
    ("9 625 1296 2401 6561 65536", {"operators": f"{FOUR} pow sqrt concat", "max_peak": MOST}),
    ("9 16 25 49 81 100", {"operators": ALL}),
]


@pytest.mark.slow
@pytest.mark.parametrize(("tiles", "rules"), LARGEST)
def test_the_largest_requests_fit_in_memory(tiles, rules):
    # With every tile to be used, all the sets are made before any target can be.
    assert_checked(rows_of(tiles, 100, use_all=True, **rules), use_all=True, **rules)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *(({"count": len(tiles.split()) + 1, **rules}, "too many") for tiles, rules in LARGEST),
        ({"tiles": "1 2 3 4 5 6561", "operators": ALL}, "limit is 5"),
        ({"operators": ALL, "max_peak": MOST}, "limit is 5"),
        ({"operators": "+ mod"}, "'mod' is not an operator"),
        ({"operators": "+-"}, "spaces or commas"),
        ({"operators": "README.md"}, "in quotes"),
        ({"operators": None}, "not an operator"),
        ({"operators": " , "}, "no operator"),
        ({"operators": []}, "no operator"),
        ({"operators": "+ sqrt", "fractions": True}, "sqrt can't be combined with --fractions"),
        ({"max_peak": 0}, "--max-peak: 0 is out of range"),
        ({"max_peak": 2**63}, "too large"),
    ],
)
def test_a_bad_request_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        Reach(**options)


def test_operators_have_one_form():
    for operators in ("POW,+ , * +", ["*", "pow", "+"], {"+ *", "Pow"}):
        assert Reach(operators=operators).operators == "+ * pow"
    assert default_out(Reach(operators="/,*,-,+")) == default_out(Reach())


def test_a_time_that_depends_on_the_tiles_is_not_claimed():
    assert Reach(operators="+ - *").estimate().seconds_known
    estimate = Reach(operators=ALL).estimate()
    assert (estimate.seconds_known, estimate.min_shards > 64) == (False, True)
