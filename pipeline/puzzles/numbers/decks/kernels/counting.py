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
from pipeline.puzzles.numbers.decks.kernels.layout import HEADER_WORDS, STAGED, Sets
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

_TRANSIENT_WORDS, _SHARED_WORDS = 2**23, 2**25
_SHIFTED_TERMS = 2048
"""Terms up to this, at least, are added and subtracted by shifting bitmaps."""
_CACHE_LINE_WORDS = 16


class _Regions(NamedTuple):
    transient: int
    """Where the sets of one filling begin."""
    shared: int
    selection_words: int
    """The most that the sets of one selection can take."""


class _Subsets(NamedTuple):
    tiles: Array
    numbers: Array
    """For each row of tiles and each bit mask, a number that equal subsets share."""


class _Windows(NamedTuple):
    lowests: Array
    """The value at which each begins."""
    wanted: Array
    """The bitmaps of their targets, end to end."""


class BitmapCounter:
    """Holds the memory for one shard. `counters.fits_bitmaps` says what it can take."""

    def __init__(self, targets: Array, tile_count: int, max_tile: int) -> None:
        self._target_count = len(targets)
        self._windows = _windows(targets)
        bits = int(self._windows.lowests[-1]) + WINDOW_BITS + max(_SHIFTED_TERMS, max_tile + 1)
        words = math.ceil(bits / WINDOW_BITS) * WINDOW_WORDS
        overhead = words + 2 * WINDOW_WORDS + HEADER_WORDS + LANES + _CACHE_LINE_WORDS
        selection_words = tile_count * (overhead + int(targets[-1]) * max_tile // 32) + sum(
            math.comb(tile_count, size) * (overhead + 2 * _max_values(size))
            for size in range(1, tile_count - 1)
        )
        transient = STAGED + _max_values(tile_count) + WINDOW_WORDS
        shared = transient + _TRANSIENT_WORDS + selection_words
        self._regions = _Regions(transient, shared, selection_words)
        memory = _aligned(shared + _SHARED_WORDS + selection_words)
        headers = np.zeros(2**tile_count, np.int32)
        self._sets = Sets(memory, headers, _splits(tile_count), tile_count, words, int(targets[-1]))

    def solved(self, choices: Array, fillings: Array) -> Array:
        """The targets reached, with a row for each filling and a column for each choice."""
        large, small = _number_subsets(choices), _number_subsets(fillings)
        directory = np.zeros((small.numbers.max() + 1, large.numbers.max() + 1), np.int32)
        # For a set of all tiles but one, by its large subset: the most that the one can be.
        max_missing = np.zeros(directory.shape[1], np.int32)
        max_missing[large.numbers[:, -1]] = fillings.max(initial=0)
        for place in range(choices.shape[1]):
            np.maximum.at(max_missing, large.numbers[:, -1 - (1 << place)], large.tiles[:, place])
        missed = np.zeros((len(fillings), len(choices)), np.int64)
        tiles = np.zeros(self._sets.tile_count, np.int32)
        _count(
            self._sets,
            self._regions,
            self._windows,
            large,
            small,
            max_missing,
            directory,
            tiles,
            missed,
        )
        return self._target_count - missed


def _aligned(words: int) -> Array:
    memory = np.empty(words + _CACHE_LINE_WORDS, np.int32)
    return memory[-memory.ctypes.data // 4 % _CACHE_LINE_WORDS :][:words]


def _max_values(size: int) -> int:
    """The count of expressions that use this many tiles, with four results for each step."""
    return 4 ** (size - 1) * math.prod(range(1, 2 * size - 2, 2))


def _windows(targets: Array) -> _Windows:
    windows, bits = np.divmod(targets - targets[0], WINDOW_BITS)
    used, rows = np.unique(windows, return_inverse=True)
    wanted = np.zeros((len(used), WINDOW_BITS), bool)
    wanted[rows, bits] = True
    bitmaps = np.packbits(wanted, bitorder="little").view(np.int32)
    return _Windows(targets[0] + used * WINDOW_BITS, bitmaps)


def _splits(tile_count: int) -> Array:
    splits = np.zeros((2**tile_count, 2 ** (tile_count - 1)), np.int32)
    by_size = sorted(range(1, 2**tile_count), key=int.bit_count)
    for mask in by_size:
        parts = [part for part in by_size if part & mask == part != mask]
        splits[mask, : len(parts) // 2] = parts[: len(parts) // 2]
    return splits.reshape(-1)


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
    sets: Sets,
    regions: _Regions,
    windows: _Windows,
    large: _Subsets,
    small: _Subsets,
    max_missing: Array,
    directory: Array,
    tiles: Array,
    missed: Array,
) -> None:
    large_count, whole = large.tiles.shape[1], len(sets.headers) - 1
    large_masks, small_masks = large.numbers.shape[1], small.numbers.shape[1]
    shared = regions.shared
    for filling in range(len(small.tiles)):
        transient = regions.transient
        for place in range(small.tiles.shape[1]):
            tiles[large_count + place] = small.tiles[filling, place]
        for choice in range(len(large.tiles)):
            for place in range(large_count):
                tiles[place] = large.tiles[choice, place]
            # Where the memory might run out, every set is forgotten.
            free = min(regions.shared - transient, len(sets.memory) - shared)
            if free < regions.selection_words:
                transient, shared = regions.transient, regions.shared
                for entry in range(directory.size):
                    put(directory, entry, 0)
            for mask in range(1, whole):
                large_subset = get(large.numbers, choice * large_masks + (mask & large_masks - 1))
                small_subset = get(small.numbers, filling * small_masks + (mask >> large_count))
                entry = small_subset * directory.shape[1] + large_subset
                if not get(directory, entry):
                    is_transient = mask >> large_count == small_masks - 1
                    start = transient if is_transient else shared
                    bitmap = (start + WINDOW_WORDS + _CACHE_LINE_WORDS - 1) & -_CACHE_LINE_WORDS
                    is_tile = count_bits(mask) == 1
                    tile = (
                        get(tiles, lowest_bit(mask)) if is_tile else get(max_missing, large_subset)
                    )
                    end = make_set(sets, mask, tile, bitmap)
                    transient, shared = (end, shared) if is_transient else (transient, end)
                    put(directory, entry, bitmap + sets.bitmap_words)
                put(sets.headers, mask, get(directory, entry))
            for window, lowest in enumerate(windows.lowests):
                wanted = load_window(windows.wanted, window * WINDOW_WORDS)
                missed[filling, choice] += count_missed(sets, tiles, lowest, wanted)
