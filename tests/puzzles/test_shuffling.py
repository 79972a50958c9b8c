from collections import Counter

import pytest

from pipeline.puzzles.shuffling import shuffled, stream_seeds


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 16, 17, 1000, 4097])
def test_a_shuffle_has_every_number_once_and_any_part_of_it_comes_alone(size):
    whole = shuffled(range(size), size, seed=size).tolist()
    assert sorted(whole) == list(range(size))
    assert shuffled(range(size // 3, size), size, seed=size).tolist() == whole[size // 3 :]


@pytest.mark.parametrize("size", [10, 10**6, 2**63 - 1])
def test_the_first_entry_falls_evenly_over_the_seeds(size):
    tenths = Counter(int(shuffled(range(1), size, seed)[0]) * 10 // size for seed in range(1000))
    assert sorted(tenths) == list(range(10))
    assert all(60 < count < 140 for count in tenths.values())


def test_no_two_draws_share_a_stream_even_under_neighbouring_seeds():
    seeds = [int(each) for seed in range(50) for each in stream_seeds(range(200), seed)]
    assert len(set(seeds)) == len(seeds)
