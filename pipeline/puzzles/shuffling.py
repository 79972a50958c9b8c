"""A seeded shuffle of a range of any size, of which any part can be had without the rest.

It is how a search draws different things that don't depend on its shards: draw i is entry i of
the shuffle. A Feistel network permutes the numbers below the next power of 4, and is applied again
to those that land outside the range.
"""

import numpy as np
from numpy.typing import NDArray

_ROUNDS = 8
_GAMMA = np.uint64(0x9E3779B97F4A7C15)
"""The step of SplitMix64."""


def shuffled(part: range, size: int, seed: int) -> NDArray[np.int64]:
    """The entries at `part` of a shuffle of `range(size)`."""
    half = max(1, ((size - 1).bit_length() + 1) // 2)
    keys = stream_seeds(range(-_ROUNDS, 0), seed)
    entries = np.arange(part.start, part.stop, dtype=np.uint64)
    outside = np.arange(len(entries))
    while len(outside):
        high, low = entries[outside] >> half, entries[outside] & 2**half - 1
        for key in keys:
            high, low = low, high ^ _mixed(low ^ key) >> 64 - half
        entries[outside] = high << half | low
        outside = outside[entries[outside] >= size]
    return entries.astype(np.int64)


def stream_seeds(part: range, seed: int) -> NDArray[np.uint64]:
    """For each draw in `part`, where a stream of random numbers of its own begins."""
    draws = np.arange(part.start, part.stop, dtype=np.int64).view(np.uint64)
    return _mixed(_mixed(np.array([seed], np.uint64) + _GAMMA) + draws * _GAMMA)


def substreams(streams: NDArray[np.uint64], indexes: NDArray[np.int64]) -> NDArray[np.uint64]:
    """For a draw that needs several streams, where the one with each index begins."""
    return _mixed(streams + indexes.view(np.uint64) * _GAMMA)


def _mixed(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The output function of SplitMix64 (Steele, Lea and Flood)."""
    bits = (bits ^ bits >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * np.uint64(0x94D049BB133111EB)
    return np.bitwise_xor(bits, bits >> 31)
