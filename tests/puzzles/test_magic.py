import random
from collections import Counter

import numpy as np
import pytest

from pipeline.puzzles.magic import Magic
from pipeline.search import InputError
from tests.reference import magic as plain
from tests.scanning import scan, scan_arrow

PRIMES = "5 17 29 47 59 71 89 101 113"


def squares_of(shards=1, **options):
    return scan(Magic(**options), shards)["squares"]


def counts_of(shards=1, **options):
    subtotals = scan(Magic(count_only=True, **options), shards)["subtotals"]
    return subtotals.groupby("distance")["squares"].sum().tolist()


def rows_of(squares):
    return sorted(squares.itertuples(index=False, name=None))


def plain_rows(order, numbers, total, near, givens):
    found = plain.squares(order, numbers, total, near, givens)
    return sorted(plain.row(square, total) for square, _ in found)


def spelt(givens, order):
    return [f"r{cell // order + 1}c{cell % order + 1}={number}" for cell, number in givens.items()]


def random_square(rng, order, spread):
    """A magic square of uneven numbers: the sums of two lists, laid out as Latin squares."""
    if order == 4:
        first, second = "0123321010322301", "0123230132101032"
    else:
        cells = [divmod(cell, 5) for cell in range(25)]
        first, second = ([(row + by * column) % 5 for row, column in cells] for by in (2, 3))
    while True:
        ones, others = (rng.sample(range(-spread, spread), order) for _ in range(2))
        square = [
            ones[int(one)] + others[int(other)] for one, other in zip(first, second, strict=True)
        ]
        if len(set(square)) == len(square):
            return square


def some_of(square, cells):
    return {cell: square[cell] for cell in cells}


def test_every_arrangement_of_order_3_is_at_its_known_distance():
    known = [8, 32, 176, 832, 2824, 10_240, 48_960, 131_040, 168_768]
    squares = squares_of(9, numbers="3-11", near=8)
    assert squares["distance"].value_counts().sort_index().tolist() == known
    assert squares["cells"].is_unique
    assert "8 3 10 9 7 5 4 11 6" in set(squares["cells"][:8])
    assert counts_of(4, numbers="3-11", near=99) == known


def test_nine_primes_make_the_known_square():
    squares = squares_of(numbers=PRIMES, near=0)
    assert len(squares) == 8
    assert "17 89 71 113 59 5 47 29 101" in set(squares["cells"])


def test_order_4_has_its_known_squares_of_each_kind():
    squares = squares_of(5, order=4)
    assert Counter(squares["distance"]) == {0: 7040, 1: 21_632}
    magic = squares[squares["distance"] == 0]
    assert magic[["canonical", "pandiagonal", "associative"]].sum().tolist() == [880, 384, 384]
    assert squares[["pandiagonal", "associative"]].sum().tolist() == [384, 384]
    assert rows_of(squares_of(order=4, unique=True)) == rows_of(squares[squares["canonical"]])


def test_order_5_with_1_in_the_centre_has_the_known_count():
    assert counts_of(7, order=5, unique=True, given="r3c3=1") == [4_365_792]


@pytest.mark.slow
def test_order_5_has_the_known_count():
    assert counts_of(50, order=5, unique=True) == [275_305_224]


@pytest.mark.parametrize("seed", range(12))
def test_random_questions_of_order_3_get_the_rows_of_the_plain_solver(seed):
    rng = random.Random(seed)
    numbers = rng.sample(range(-6, 7), rng.randint(9, 11))
    givens = dict(zip(rng.sample(range(9), 3), numbers, strict=False))
    total = round(sum(numbers) / len(numbers) * 3)
    nearest = min(distance for _, distance in plain.squares(3, numbers, total, 8, givens))
    near = max(nearest + rng.randrange(3), 2)
    found = squares_of(
        rng.randint(1, 30), numbers=numbers, sum=total, near=near, given=spelt(givens, 3)
    )
    assert rows_of(found) == plain_rows(3, numbers, total, near, givens) != []


def test_a_pool_larger_than_the_square_gets_the_rows_of_the_plain_solver():
    found = squares_of(3, numbers="-6-6", sum=0, near=0)
    assert rows_of(found) == plain_rows(3, range(-6, 7), 0, 0, {}) != []


@pytest.mark.parametrize(("order", "empty"), [(4, 8), (5, 9)])
@pytest.mark.parametrize("seed", range(6))
def test_random_partly_filled_squares_get_the_rows_of_the_plain_solver(order, empty, seed):
    rng = random.Random(seed)
    square = random_square(rng, order, spread=10**14 if seed == 5 else 12)
    numbers, total = {*square, *rng.sample(range(-9, 9), seed % 3)}, sum(square[:order])
    givens, near = some_of(square, rng.sample(range(order**2), order**2 - empty)), seed % 4
    found = squares_of(
        4, order=order, numbers=numbers, sum=total, near=near, given=spelt(givens, order)
    )
    assert rows_of(found) == plain_rows(order, numbers, total, near, givens) != []


def test_a_square_that_is_all_given_is_judged():
    given = spelt(dict(enumerate(range(1, 10))), 3)
    assert rows_of(squares_of(4, given=given, near=8)) == [plain.row(tuple(range(1, 10)), 15)]


@pytest.mark.parametrize(("seed", "spread"), [(0, 40), (1, 60), (2, 10**14)])
def test_order_5_is_right_for_numbers_with_no_symmetry(seed, spread):
    rng = random.Random(seed)
    square = random_square(rng, 5, spread)
    total, numbers = sum(square[:5]), {*square, *rng.sample(range(-50, 50), seed)}
    options = {"order": 5, "numbers": numbers, "sum": total, "given": f"r3c3={square[12]}"}
    squares = squares_of(5, **options)
    cells = np.array([text.split() for text in squares["cells"]], np.int64)
    assert squares["cells"].is_unique
    assert (cells[:, plain.lines(5)].sum(axis=2) == total).all()
    assert counts_of(3, **options) == [len(squares)]
    assert rows_of(squares_of(2, unique=True, **options)) == rows_of(squares[squares["canonical"]])
    for known in ([*range(6), 10, 11, 12, 15, 20], [0, 1, 7, 12], [3, 12, 18], [0, 1, 2, 7, 12]):
        givens = some_of(square, known)
        expected = rows_of(squares[(cells[:, known] == list(givens.values())).all(axis=1)])
        assert rows_of(squares_of(3, **options | {"given": spelt(givens, 5)})) == expected != []
        if len(known) > 10:
            assert expected == plain_rows(5, numbers, total, 0, givens)


@pytest.mark.parametrize("ones", [(-70, -9, 0, 9, 70), (-70, -9, 0, 13, 66)])
def test_counting_order_5_agrees_with_writing_it_whether_or_not_the_centres_pair_up(ones):
    numbers = [one + other for one in ones for other in (-1000, -310, 0, 310, 1000)]
    written = len(squares_of(4, order=5, numbers=numbers, unique=True))
    assert written > 3600
    assert counts_of(7, order=5, numbers=numbers, unique=True) == [written]
    assert counts_of(1, order=5, numbers=numbers) == [8 * written]


@pytest.mark.parametrize(
    "options",
    [
        {"numbers": "1-12", "sum": 18, "near": 2},
        {"order": 4, "given": "r2c3=7"},
        {"order": 5, "numbers": random_square(random.Random(0), 5, 1000), "unique": True},
    ],
)
def test_the_rows_and_their_order_do_not_depend_on_the_shards(options):
    whole, cut = (scan_arrow(Magic(**options), shards) for shards in (1, 37))
    assert whole[0]["squares"].num_rows
    assert whole == cut


def test_options_have_one_form_however_they_are_typed():
    search = Magic(order="3", given=["R1C2 = 9, r3c3=8"], near=1)
    assert search == Magic(numbers=range(1, 10), sum=15, given={"r3c3": 8, "r1c2": 9})
    assert Magic(**search.options()) == search
    assert Magic(order=5).near == 0


@pytest.mark.parametrize(
    ("options", "rows"), [({"order": 4}, 28_672), ({"order": 5, "unique": True}, 275_305_224)]
)
def test_the_estimate_is_near_the_number_of_rows(options, rows):
    assert rows / 2 < Magic(**options).estimate().rows < rows * 2


def test_the_estimate_is_not_misled_by_numbers_that_are_of_no_use():
    # Only the least numbers can make so small a sum.
    cases = [({"numbers": f"1-{top}", "sum": 15, "near": 0}, 8) for top in (30, 300, 3000, 10_000)]
    for top in (20, 50, 100, 300, 1000):
        cases += [({"order": 4, "numbers": f"1-{top}", "sum": 34, "near": 0}, 7040)]
        cases += [({"order": 4, "numbers": f"-{top}--1", "sum": -34, "near": 0}, 7040)]
    ratios = [
        estimate.rows / rows
        for options, rows in cases
        if (estimate := Magic(**options).estimate()).rows_known
    ]
    assert len(ratios) >= len(cases) / 2
    assert all(1 / 5 < ratio < 5 for ratio in ratios)


@pytest.mark.parametrize("seed", range(8))
def test_the_estimate_of_a_random_request_is_within_five_times_or_is_unknown(seed):
    rng, order = random.Random(seed), 3 + seed % 2
    numbers = rng.sample(range(-10, 10 + 20 * (4 - order)), 18 + 14 * (4 - order))
    numbers += rng.sample(range(100, 10_000), 40)
    options = {"order": order, "numbers": numbers, "sum": 3 * (seed % 3), "near": 4 - order}
    estimate, counts = Magic(**options).estimate(), counts_of(**options)
    assert not estimate.rows_known or sum(counts) / 5 <= estimate.rows <= sum(counts) * 5
    assert estimate.rows_known or order == 4


@pytest.mark.parametrize(
    "options",
    [
        {"numbers": "1-24 60"},
        {"numbers": "1-5 21-25 61-65 181-185 541-545"},
        {"given": "r1c1=1 r1c2=2 r1c3=3"},
    ],
)
def test_order_5_does_not_scale_its_estimate_to_what_is_unlike_1_to_25(options):
    assert not Magic(order=5, **options).estimate().rows_known


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 6}, r"order 6 has about 1.8e\+19 magic squares.*ask for order 3, 4 or 5"),
        ({"order": 5, "numbers": "1-500", "sum": 65}, "years of one core"),
        ({"order": 2}, "--order: 2 is out of range"),
        ({"numbers": "1-8"}, "is 8 numbers, and order 3 needs at least 9"),
        ({"numbers": "1-9 4"}, "4 is there twice"),
        ({"numbers": "1-10"}, "--sum is needed: there are 10 numbers for 9 cells"),
        ({"numbers": "1-8 10"}, "add up to 46, which 3 rows can't share equally"),
        ({"numbers": f"1-{10**12}"}, "the limit is 10,000"),
        ({"sum": 16}, "3 rows of 16 make 48, but the numbers add up to 45"),
        ({"numbers": "1-10", "sum": 30}, "any 9 of the numbers add up to between 45 and 54"),
        ({"sum": 2**62, "near": 8}, "no line can add up to it"),
        ({"given": "r4c1=1"}, "r4c1=1 is off the square"),
        ({"given": "r1c1=10"}, "r1c1=10 is not one of the numbers"),
        ({"given": "r1c1=1 r1c1=2"}, "r1c1=1 and r1c1=2 use the same cell"),
        ({"given": "r1c1=1 r1c2=1"}, "use the same number"),
        ({"given": "a1=1"}, "'a1=1' is not a cell and its number"),
        ({"given": "r1c1=2", "unique": True}, "--unique can't go with --given r1c1=2"),
        ({"order": 4, "given": "r2c2=2", "unique": True}, "--unique can't go with"),
        ({"order": 5, "near": 3}, "rows .*ask for --near 0"),
        ({"order": 5, "numbers": "1-50", "sum": 120, "count_only": True}, "years of one core"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        Magic(**options)


def test_a_pool_with_no_25_numbers_of_the_right_total_gives_an_empty_result():
    options = {"order": 5, "numbers": range(2, 54, 2), "sum": 131}
    assert squares_of(3, **options).empty
    assert counts_of(3, **options) == [0]


def test_a_sum_that_no_square_has_may_still_have_near_misses():
    search = Magic(sum=16, near=4)
    assert rows_of(scan(search)["squares"]) == plain_rows(3, range(1, 10), 16, 4, {}) != []
