import itertools
import random
from collections import Counter

import pytest

from pipeline.puzzles.cubes import Cubes
from pipeline.search import InputError
from tests.reference import cubes as plain
from tests.scanning import scan_arrow


def rows_of(search, shards=1):
    table = scan_arrow(search, shards)[0]["arrangements"]
    return [tuple(row.values()) for row in table.to_pylist()]


@pytest.mark.parametrize(
    ("options", "solutions", "without_flip"),
    [
        ({}, 1217, 205),
        ({"show": "calendar"}, 20, 0),
        ({"repeats": True}, 10_667, 735),
        ({"cubes": 3}, 9600, 510),
    ],
)
def test_the_known_numbers_of_solutions_are_found(options, solutions, without_flip):
    assert len(rows_of(Cubes(near=0, **options), 3)) == solutions
    assert len(rows_of(Cubes(near=0, no_flip=True, **options), 3)) == without_flip


def test_every_arrangement_of_two_cubes_is_at_its_known_distance():
    distances = Counter(distance for _, distance, _ in rows_of(Cubes(near=100), 5))
    assert distances == dict(enumerate([1217, 5288, 4396, 4422, 4391, 1570, 678, 181, 12]))
    assert distances.total() == Cubes().estimate().size == 22_155


def test_three_cubes_have_the_known_number_of_arrangements():
    assert Cubes(cubes=3).estimate().size == 1_565_620


@pytest.mark.parametrize("seed", range(6))
def test_random_questions_get_the_rows_of_the_plain_solver(seed):
    rng = random.Random(seed)
    count, repeats = [(1, False), (1, True), (2, False)][seed % 3]
    numbers, near, flip = rng.sample(range(10**count), 5), rng.randrange(4), seed < 3
    search = Cubes(cubes=count, show=numbers, near=near, repeats=repeats, no_flip=not flip)
    expected = plain.rows(plain.arrangements(count, repeats), numbers, near, flip)
    assert rows_of(search, rng.randint(1, 40)) == expected != []


@pytest.mark.parametrize("repeats", [False, True])
def test_a_shard_of_three_cubes_gets_the_rows_of_the_plain_solver(repeats):
    numbers = random.Random(0).sample(range(1000), 6)
    search, shard = Cubes(cubes=3, show=numbers, near=5, repeats=repeats), range(21_000, 26_000)
    batches = [item.rows for item in search.scan(shard) if not isinstance(item, Counter)]
    arrangements = itertools.islice(plain.arrangements(3, repeats), shard.start, shard.stop)
    found = [tuple(row.values()) for batch in batches for row in batch.to_pylist()]
    assert found == plain.rows(arrangements, numbers, 5) != []


def test_rows_that_fill_several_batches_are_all_kept():
    search = Cubes(show="0-99", near=100)
    assert sum(not isinstance(item, Counter) for item in search.scan(range(22_155))) > 1
    assert rows_of(search) == rows_of(search, 50)


@pytest.mark.parametrize(
    ("name", "count", "numbers"),
    [("squares", 1, "1 4 9"), ("cubes", 2, "1 8 27 64"), ("Primes", 1, "2 3 5 7")],
)
def test_a_named_list_stops_at_the_digits_that_the_cubes_have(name, count, numbers):
    named, listed = (Cubes(cubes=count, show=show, near=9) for show in (name, numbers))
    assert rows_of(named) == rows_of(listed) != []


def test_the_tally_counts_each_distance_and_the_near_misses_that_each_number_spoils():
    search = Cubes(near=2)
    spoilers = Counter(" ".join(missing or "" for *_, missing in rows_of(search)).split())
    distances = Counter(f"distance {distance}" for _, distance, _ in rows_of(search))
    assert len(spoilers) == 9
    assert scan_arrow(search, 4)[1] == spoilers + distances


def test_the_estimate_is_near_the_number_of_rows_or_is_unknown():
    assert Cubes().estimate().rows == pytest.approx(6505, rel=0.15)
    assert 20 / 3 < Cubes(show="calendar", near=0).estimate().rows < 20 * 3
    rare = Cubes(cubes=3, show="primes")
    assert (rare.estimate().rows_known, len(rows_of(rare))) == (False, 4)


@pytest.mark.parametrize("seed", range(9))
def test_given_cubes_get_the_one_row_of_the_plain_solver_however_far(seed):
    rng, count, repeats = random.Random(seed), 1 + seed % 3, seed > 5
    cubes = [
        rng.choices("0123456789", k=6) if repeats else rng.sample("0123456789", 6)
        for _ in range(count)
    ]
    numbers = rng.sample(range(10**count), 8)
    search = Cubes(given=list(map("".join, cubes)), show=numbers, near=0, repeats=repeats)
    arrangement = tuple(sorted("".join(sorted(cube)) for cube in cubes))
    assert rows_of(search, 5) == plain.rows([arrangement], numbers, 8)
    assert Cubes(**search.options()) == search


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cubes": 4}, "--cubes: 4 is out of range"),
        ({"show": "100"}, "100 has 3 digits, so it needs --cubes 3"),
        ({"show": "calendar", "cubes": 1}, "31 has 2 digits"),
        ({"show": "sqares"}, "'sqares' is not squares, cubes, primes, calendar or a list"),
        ({"show": "-1"}, "-1 is out of range"),
        ({"show": ""}, "is empty"),
        ({"given": "56789 123489"}, "--given: '56789' is not a cube: a cube is six digits"),
        ({"given": "001234 123489"}, "001234 has a digit twice, so it needs --repeats"),
        ({"given": "012345 " * 4}, "4 cubes are given"),
        ({"given": ""}, "0 cubes are given"),
        ({"given": "012345 " * 3, "cubes": 2}, "--cubes is 2, but --given has 3"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        Cubes(**options)
