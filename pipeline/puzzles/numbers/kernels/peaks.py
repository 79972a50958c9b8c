"""The closest values to some targets, each with its least peak.

The peak of a step is the greatest of its result and its operands' peaks. So of all the ways in
which some tiles make a value, only one of least peak is ever needed, and each subset has an entry
for each of its values. The whole selection's are used once, and never stored.

As in `gaps`, each gap between targets keeps its lowest and its highest value. Sizes are offered
smallest first.

    pool, peaks   | 2 | 3 | 5 | values of {2, 3} | of {2, 5} | of {3, 5} |     a tile's peak is 0
    seen          by a value's hash, the last entry that fell in that slot
    ends          [field, 0, gap] of a gap's lowest value, and [field, 1, gap] of its highest
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import highest_bit, lowest_bit
from pipeline.puzzles.numbers.kernels import ways
from pipeline.puzzles.numbers.kernels.arithmetic import count_below, hash_slot
from pipeline.puzzles.numbers.kernels.gaps import NO_HIGHEST, NO_LOWEST, nearer_gap
from pipeline.puzzles.numbers.kernels.indexes import Index, signed, unsigned
from pipeline.puzzles.numbers.kernels.rationals import (
    Rational,
    every_step,
    lowest_terms,
    value_of,
    whole_value,
)
from pipeline.puzzles.numbers.kernels.subsets import (
    Subsets,
    count_pairs,
    entries_of,
    find_canonical,
    is_lesser_part,
    is_subset_of_size,
    rest_of,
)
from pipeline.puzzles.numbers.kernels.ways import Pool
from pipeline.puzzles.numbers.rules import Rules

VALUE, SIZE, WAY, PEAK, PEAK_WAY = range(5)
"""The fields of a value: the fewest tiles that make it and a way with them, then its least peak
and a way with that."""
FIELDS = 5
_LOWEST, _HIGHEST = range(2)
_MOST_SEEN_BITS = 20


class Peaks(NamedTuple):
    peaks: Array
    seen: Array
    least: int
    """The least value that counts as an answer."""
    use_all: bool
    fractions: bool


class PeakGaps(NamedTuple):
    targets: Array
    ends: Array


def new_ends(most_targets: int) -> Array:
    return np.empty((FIELDS, 2, most_targets + 1), np.int64)


def new_peaks(entries: int, rules: Rules) -> Peaks:
    return Peaks(
        np.empty(entries, np.int64),
        np.zeros(2**_MOST_SEEN_BITS, np.uint32),
        rules.least_number,
        rules.use_all,
        rules.fractions,
    )


@routine
def find_closest(pool: Pool, subsets: Subsets, search: Peaks, tiles: Array, gaps: PeakGaps) -> bool:
    """Give each gap its lowest and highest value. False if the pool is full."""
    ways.empty(pool)
    find_canonical(subsets, tiles)
    for gap in range(len(gaps.targets) + 1):
        gaps.ends[VALUE, _LOWEST, gap], gaps.ends[VALUE, _HIGHEST, gap] = NO_LOWEST, NO_HIGHEST
    for size in range(1, max(len(tiles), 2)):
        for mask in range(1, 1 << len(tiles)):
            if is_subset_of_size(subsets, mask, size):
                if not _make_set(pool, subsets, search, tiles, mask, size):
                    return False
                if size == len(tiles) or not search.use_all:
                    _offer_set(pool, entries_of(subsets, mask), search, gaps, size)
    _offer_last_steps(pool, subsets, search, gaps, len(tiles))
    return True


@step
def _make_set(
    pool: Pool, subsets: Subsets, search: Peaks, tiles: Array, mask: int, size: int
) -> bool:
    start, pairs = ways.next_entry(pool), count_pairs(subsets, mask)
    if start + 5 * pairs + 1 > len(pool.values):
        return False
    if size == 1:
        search.peaks[ways.add_tile(pool, tiles[lowest_bit(mask)])] = 0
    seen = search.seen[: 1 << min(highest_bit(pairs + 1) + 5, _MOST_SEEN_BITS)]
    end = unsigned(ways.next_entry(pool))
    # Parts of one tile come first, and win ties: `a + b + c` needs no brackets.
    for lesser in range(1, size // 2 + 1):
        for part in range(1, mask):
            if is_subset_of_size(subsets, part, lesser) and is_lesser_part(subsets, mask, part):
                firsts = entries_of(subsets, part)
                seconds = entries_of(subsets, rest_of(subsets, mask, part))
                end = _join(pool, search, seen, firsts, seconds, end)
    ways.keep_entries(pool, signed(end))
    subsets.starts[mask], subsets.ends[mask] = start, end
    return True


@step
def _join(
    pool: Pool, search: Peaks, seen: Array, firsts: range, seconds: range, end: Index
) -> Index:
    """Write the results of two sets from `end` on. A few repeats slip by, and only cost time."""
    start = unsigned(ways.next_entry(pool))
    for first in firsts:
        for second in seconds:
            so_far = max(search.peaks[first], search.peaks[second])
            for numerator, denominator, way in every_step(pool, pool.denominators, first, second):
                value = _legal_value(pool.denominators, numerator, denominator, search.fractions)
                if value[0] < 0:
                    continue
                peak = max(so_far, (value[0] + value[1] - 1) // value[1])
                slot = hash_slot(value[0] + (value[1] << 24), len(seen))
                entry = unsigned(seen[slot])
                # `seen` is never cleared: an entry of another set is no repeat.
                if not (start <= entry < end and value_of(pool, entry) == value):
                    entry, seen[slot], pool.values[end] = end, end, value[0]
                    ways.set_denominator(pool.denominators, entry, value[1])
                    end += unsigned(1)
                elif search.peaks[entry] <= peak:
                    continue
                search.peaks[entry], pool.ways[entry] = peak, way
    return end


@step
def _legal_value(
    denominators: Array | None, numerator: int, denominator: int, fractions: bool
) -> Rational:
    """A result of `every_step` in lowest terms, or less than 0 if it is illegal."""
    if denominators is None:
        return numerator or -1, 1
    if fractions and denominator:
        return lowest_terms(numerator, denominator)
    return whole_value(numerator, denominator), 1


@step
def _offer_set(pool: Pool, entries: range, search: Peaks, gaps: PeakGaps, size: int) -> None:
    for entry in entries:
        numerator, denominator = value_of(pool, entry)
        if denominator == 1:
            _offer(search, gaps, numerator, search.peaks[entry], pool.ways[entry], size)


@step
def _offer_last_steps(
    pool: Pool, subsets: Subsets, search: Peaks, gaps: PeakGaps, size: int
) -> None:
    whole = (1 << size) - 1
    for lesser in range(1, size // 2 + 1):
        for part in range(1, whole):
            if is_subset_of_size(subsets, part, lesser) and is_lesser_part(subsets, whole, part):
                for first in entries_of(subsets, part):
                    for second in entries_of(subsets, rest_of(subsets, whole, part)):
                        _offer_steps(pool, search, gaps, first, second, size)


@step
def _offer_steps(
    pool: Pool, search: Peaks, gaps: PeakGaps, first: Index, second: Index, size: int
) -> None:
    so_far = max(search.peaks[first], search.peaks[second])
    for numerator, denominator, way in every_step(pool, pool.denominators, first, second):
        value = whole_value(numerator, denominator)
        if value >= 0:
            _offer(search, gaps, value, so_far, way, size)


@step
def _offer(search: Peaks, gaps: PeakGaps, value: int, so_far: int, way: int, size: int) -> None:
    ends, gap, peak = gaps.ends, unsigned(count_below(gaps.targets, value)), max(value, so_far)
    lowest, highest = ends[VALUE, _LOWEST, gap], ends[VALUE, _HIGHEST, gap]
    # Few offers change anything, so one branch on all these is well predicted.
    is_lower = (value < lowest) | (value == lowest) & (peak < ends[PEAK, _LOWEST, gap])
    is_higher = (value > highest) | (value == highest) & (peak < ends[PEAK, _HIGHEST, gap])
    if (is_lower | is_higher) & (value >= search.least):
        for side in range(1 - is_lower, 1 + is_higher):
            if value != ends[VALUE, side, gap] or size == ends[SIZE, side, gap]:
                ends[SIZE, side, gap], ends[WAY, side, gap] = size, way
            ends[VALUE, side, gap], ends[PEAK, side, gap] = value, peak
            ends[PEAK_WAY, side, gap] = way


@step
def settle(gaps: PeakGaps, closest: Array) -> None:
    """Fill `closest[field, target]`."""
    targets, ends, below, above = gaps.targets, gaps.ends, -1, 0
    for index in range(len(targets)):
        below, above, is_above = nearer_gap(
            targets, ends[VALUE, _LOWEST], ends[VALUE, _HIGHEST], index, below, above
        )
        side, gap = (_LOWEST, above) if is_above else (_HIGHEST, below)
        for field in range(FIELDS):
            closest[field, index] = ends[field, side, gap]
