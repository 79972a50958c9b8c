"""A rough order for a set of values, which costs far less than sorting it.

A *band* is the numbers of one length in binary that begin with the same four bits, so there are
eight to each doubling. A set's bands ascend, and the values within a band are in no order. Its
*directory* gives the entry at which each band starts, so that a range of values needs no search.

    band        ... 15 | 16     | 17     | 18     | ...
    its numbers     15 | 16, 17 | 18, 19 | 20, 21 | ...
    pool.values ... 15 | 17  16 |        | 21     | ...
    directory       ^    ^        ^        ^
"""

import numpy as np

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import highest_bit, prefetch
from pipeline.puzzles.numbers.kernels.arithmetic import Index, unsigned
from pipeline.puzzles.numbers.kernels.pools import Pool

_BAND_BITS = 3
_BANDS = (64 - _BAND_BITS) << _BAND_BITS
_USUAL_BANDS, _BANDS_PER_CACHE_LINE = 128, 16


def new_directories(sets: int) -> Array:
    return np.empty((sets, _BANDS + 1), np.uint32)


@step
def _band(value: int) -> Index:
    loose_bits = highest_bit(value | 1 << _BAND_BITS) - _BAND_BITS
    return unsigned((loose_bits << _BAND_BITS) + (value >> loose_bits))


@step
def in_range(directory: Array, least: int, most: int) -> range:
    """The entries with values from `least` to `most`, and any others in those two bands."""
    return range(unsigned(directory[_band(least)]), unsigned(directory[_band(most) + unsigned(1)]))


@step
def prefetch_directory(directories: Array | None, number: int) -> None:
    if directories is not None:
        for band in range(0, _USUAL_BANDS, _BANDS_PER_CACHE_LINE):
            prefetch(directories[number], band)


@routine
def sort_into_bands(pool: Pool, unsorted: range, start: int, directory: Array) -> int:
    """Copy entries to `start` and on, band by band, and return their end."""
    for band in range(len(directory)):
        directory[band] = 0
    for source in unsorted:
        directory[_band(pool.values[source])] += 1
    end = start
    for band in range(len(directory)):
        end += directory[band]
        directory[band] = end
    for source in unsorted:  # Each band fills from its end down to its start.
        value, derivation = pool.values[source], pool.derivations[source]
        directory[_band(value)] -= 1
        entry = directory[_band(value)]
        pool.values[entry], pool.derivations[entry] = value, derivation
    return end
