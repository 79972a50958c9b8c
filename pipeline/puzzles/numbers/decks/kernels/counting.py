"""Counts the targets reached by each choice of large tiles with each filling of small ones.

A subset of a selection is some large tiles and some small ones. Each kind is numbered beforehand,
so the set of its values is found in a table, and is made when it is first needed:

    directory[small subset, large subset] → the set's header in memory, or 0

Fillings are the outer loop. A set that holds a whole filling is of no use to the next, so those
take turns in one part of memory, which stays in the processor's cache:

    memory:  │ scratch │ sets of this filling │ sets that fillings share │
"""

import math
from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel
from pipeline.kernels.machine import count_bits, lowest_bit
from pipeline.puzzles.numbers.decks.kernels.layout import DRAFTS, HEADER_WORDS, Limits
from pipeline.puzzles.numbers.decks.kernels.sets import make_set
from pipeline.puzzles.numbers.decks.kernels.targets import count_missed
from pipeline.puzzles.numbers.decks.kernels.vectors import (
    LANES,
    WINDOW_BITS,
    WINDOW_WORDS,
    get,
    load_window,
    put,
)

_PASSING_WORDS, _SHARED_WORDS = 2**23, 2**25
_SHIFTED_TERMS = 2048
"""Terms up to this, at least, are added and subtracted by shifting bitmaps."""
_CACHE_LINE_WORDS = 16


class _Regions(NamedTuple):
    passing: int
    shared: int
    selection_words: int
    """The most that the sets of one selection can take."""


class _Subsets(NamedTuple):
    tiles: Array
    numbers: Array
    """For each row of tiles and each bit mask, a number that equal subsets share."""


class BitmapCounter:
    """Holds the memory for one shard. `counters.fits_bitmaps` says what it can take."""

    def __init__(self, targets: Array, tile_count: int, greatest_tile: int) -> None:
        self._target_count = len(targets)
        self._lowests, self._wanted = _windows(targets)
        bits = int(self._lowests[-1]) + WINDOW_BITS + max(_SHIFTED_TERMS, greatest_tile + 1)
        words = math.ceil(bits / WINDOW_BITS) * WINDOW_WORDS
        self._limits = Limits(tile_count, words, int(targets[-1]))
        self._cuts = _cuts(tile_count)
        overhead = words + 2 * WINDOW_WORDS + HEADER_WORDS + LANES + _CACHE_LINE_WORDS
        selection_words = tile_count * (overhead + int(targets[-1]) * greatest_tile // 32) + sum(
            math.comb(tile_count, size) * (overhead + 2 * _most_values(size))
            for size in range(1, tile_count - 1)
        )
        passing = DRAFTS + _most_values(tile_count) + WINDOW_WORDS
        shared = passing + _PASSING_WORDS + selection_words
        self._regions = _Regions(passing, shared, selection_words)
        self._memory = _aligned(shared + _SHARED_WORDS + selection_words)

    def solved(self, choices: Array, fillings: Array) -> Array:
        """The targets reached, with a row for each filling and a column for each choice."""
        large, small = _number_subsets(choices), _number_subsets(fillings)
        directory = np.zeros((small.numbers.max() + 1, large.numbers.max() + 1), np.int32)
        # For a set of all tiles but one, by its large subset: the most that the one can be.
        lacked = np.zeros(directory.shape[1], np.int32)
        lacked[large.numbers[:, -1]] = fillings.max(initial=0)
        for place in range(choices.shape[1]):
            np.maximum.at(lacked, large.numbers[:, -1 - (1 << place)], large.tiles[:, place])
        missed = np.zeros((len(fillings), len(choices)), np.int64)
        count = self._limits.tile_count
        _count(
            self._memory,
            self._regions,
            self._limits,
            self._cuts,
            self._lowests,
            self._wanted,
            large,
            small,
            lacked,
            directory,
            np.zeros(2**count, np.int32),
            np.zeros(count, np.int32),
            missed,
        )
        return self._target_count - missed


def _aligned(words: int) -> Array:
    memory = np.empty(words + _CACHE_LINE_WORDS, np.int32)
    return memory[-memory.ctypes.data // 4 % _CACHE_LINE_WORDS :][:words]


def _most_values(size: int) -> int:
    """The count of expressions that use this many tiles, with four results for each step."""
    return 4 ** (size - 1) * math.prod(range(1, 2 * size - 2, 2))


def _windows(targets: Array) -> tuple[Array, Array]:
    """Where each window begins, and the bitmaps of their targets."""
    windows, bits = np.divmod(targets - targets[0], WINDOW_BITS)
    used, rows = np.unique(windows, return_inverse=True)
    wanted = np.zeros((len(used), WINDOW_BITS), bool)
    wanted[rows, bits] = True
    return targets[0] + used * WINDOW_BITS, np.packbits(wanted, bitorder="little").view(np.int32)


def _cuts(tile_count: int) -> Array:
    """For each mask, a row with the lesser part of each cut in two, smallest first, and then 0."""
    cuts = np.zeros((2**tile_count, 2 ** (tile_count - 1)), np.int32)
    by_size = sorted(range(1, 2**tile_count), key=int.bit_count)
    for mask in by_size:
        parts = [part for part in by_size if part & mask == part != mask]
        cuts[mask, : len(parts) // 2] = parts[: len(parts) // 2]
    return cuts.reshape(-1)


def _number_subsets(tiles: Array) -> _Subsets:
    """Number the subsets of ascending rows, each from the subset without its highest tile."""
    numbers = np.zeros((len(tiles), 2 ** tiles.shape[1]), np.int32)
    for size in range(1, tiles.shape[1] + 1):
        masks = [mask for mask in range(numbers.shape[1]) if mask.bit_count() == size]
        highest = [mask.bit_length() - 1 for mask in masks]
        lower = [mask ^ 1 << place for mask, place in zip(masks, highest, strict=True)]
        keys = numbers[:, lower].astype(np.int64) << 32 | tiles[:, highest]
        ranks = np.unique(keys, return_inverse=True)[1].reshape(keys.shape)
        numbers[:, masks] = numbers.max() + 1 + ranks
    return _Subsets(np.ascontiguousarray(tiles, np.int32), numbers)


@kernel
def _count(
    memory: Array,
    regions: _Regions,
    limits: Limits,
    cuts: Array,
    lowests: Array,
    wanted: Array,
    large: _Subsets,
    small: _Subsets,
    lacked: Array,
    directory: Array,
    headers: Array,
    tiles: Array,
    missed: Array,
) -> None:
    large_count, whole = large.tiles.shape[1], len(headers) - 1
    large_masks, small_masks = large.numbers.shape[1], small.numbers.shape[1]
    shared = regions.shared
    for filling in range(len(small.tiles)):
        passing = regions.passing
        for place in range(small.tiles.shape[1]):
            tiles[large_count + place] = small.tiles[filling, place]
        for choice in range(len(large.tiles)):
            for place in range(large_count):
                tiles[place] = large.tiles[choice, place]
            # Where the memory might run out, every set is forgotten.
            room = min(regions.shared - passing, len(memory) - shared)
            if room < regions.selection_words:
                passing, shared = regions.passing, regions.shared
                for entry in range(directory.size):
                    put(directory, entry, 0)
            for mask in range(1, whole):
                large_subset = get(large.numbers, choice * large_masks + (mask & large_masks - 1))
                small_subset = get(small.numbers, filling * small_masks + (mask >> large_count))
                entry = small_subset * directory.shape[1] + large_subset
                if not get(directory, entry):
                    is_passing = mask >> large_count == small_masks - 1
                    start = passing if is_passing else shared
                    bitmap = (start + WINDOW_WORDS + _CACHE_LINE_WORDS - 1) & -_CACHE_LINE_WORDS
                    is_tile = count_bits(mask) == 1
                    tile = get(tiles, lowest_bit(mask)) if is_tile else get(lacked, large_subset)
                    end = make_set(memory, headers, cuts, limits, mask, tile, bitmap)
                    passing, shared = (end, shared) if is_passing else (passing, end)
                    put(directory, entry, bitmap + limits.bitmap_words)
                put(headers, mask, get(directory, entry))
            for window in range(len(lowests)):
                targets = load_window(wanted, window * WINDOW_WORDS)
                missed[filling, choice] += count_missed(
                    memory, headers, cuts, limits, tiles, lowests[window], targets
                )
