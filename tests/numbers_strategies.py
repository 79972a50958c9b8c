"""Random inputs for the tests of the numbers game."""

import math

from hypothesis import strategies as st

_TILE = st.one_of(
    st.integers(1, 3), st.integers(1, 13), st.sampled_from([25, 50, 75, 100]), st.integers(1, 5000)
)


def selections(most, fewest=1):
    """Rich in ones and repeated tiles, and now and then with tiles that nearly overflow."""
    usual = st.lists(_TILE, min_size=fewest, max_size=most)
    huge = st.lists(st.one_of(_TILE, st.integers(1, 2**31)), min_size=fewest, max_size=most)
    lists = st.one_of(usual, usual, usual, huge)
    fitting = lists.filter(lambda tiles: math.prod(tile + 1 for tile in tiles) < 2**63)
    return fitting.map(lambda tiles: tuple(sorted(tiles)))


targets = st.one_of(
    st.builds(lambda low, n: [*range(low, low + n)], st.integers(1, 1200), st.integers(1, 150)),
    st.sets(st.integers(1, 300), min_size=1, max_size=12).map(sorted),
    st.sets(st.integers(1, 10**7) | st.integers(1, 10**18), min_size=1, max_size=6).map(sorted),
)


def with_zeros(most):
    """As `selections`, or small tiles of which many are 0 or make it."""
    tiles = st.lists(st.integers(0, 4) | st.integers(0, 30), min_size=1, max_size=most)
    return tiles.map(lambda tiles: tuple(sorted(tiles))) | selections(most)


targets_from_zero = targets | st.sets(st.integers(0, 40), min_size=1, max_size=8).map(sorted)
