"""Makes the set of some tiles from the sets of their subsets. `layout` draws a set."""

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import choose, count_bits, highest_bit
from pipeline.puzzles.numbers.decks.kernels.joins import list_products, list_sums
from pipeline.puzzles.numbers.decks.kernels.layout import (
    FACTORS,
    FACTORS_END,
    GREATEST,
    HEADER_WORDS,
    MAX_VALUE,
    OCTAVE_COUNT,
    OCTAVES,
    SEEN,
    SEEN_SLOTS,
    STAGED,
    TERMS,
    TERMS_END,
    Sets,
)
from pipeline.puzzles.numbers.decks.kernels.vectors import (
    LANES,
    WINDOW_BITS,
    WINDOW_WORDS,
    empty_window,
    get,
    load_window,
    put,
    store,
)


@routine
def make_set(sets: Sets, mask: int, tile: int, bitmap: int) -> int:
    """Make a set at `bitmap`, and return where it ends.

    `tile` is the set's own if it has only one. If it lacks only one, it is the most that can be.
    """
    memory, size, header = sets.memory, count_bits(mask), bitmap + sets.bitmap_words
    _inherit_bitmap(sets, mask, bitmap)
    is_listed = size < sets.tile_count - 1
    most_looked_up = max(sets.max_target * tile, 32 * sets.bitmap_words - 1)
    most = MAX_VALUE if is_listed else most_looked_up
    split = mask << sets.tile_count - 1
    sums_end = list_sums(sets, split, mask, 1, 1, most, STAGED)
    end = list_products(sets, split, mask, 1, most, sums_end)
    if not is_listed:
        bitmap_end = bitmap + (most // WINDOW_BITS + 1) * WINDOW_WORDS
        for at in range(header, bitmap_end, WINDOW_WORDS):
            store(memory, at, empty_window())
        for at in range(STAGED, end):
            value = get(memory, at)
            word = bitmap + (value >> 5)
            put(memory, word, get(memory, word) | 1 << (value & 31))
        return bitmap_end

    if size == 1:
        put(memory, end, tile)
        end += 1
    factor_count, end = _drop_repeats(sets, bitmap, sums_end, end)
    values = header + HEADER_WORDS
    if 2 * size <= sets.tile_count:
        terms = values + factor_count
        put(memory, header + FACTORS, values)
        put(memory, header + FACTORS_END, terms + (size == 1))
        put(memory, header + TERMS, terms)
        for at in range(end - STAGED):
            _insert(memory, values if at < factor_count else terms, values + at, STAGED + at)
        values += end - STAGED
        put(memory, header + TERMS_END, values)
    return _sort_into_octaves(memory, header, end, values)


@step
def _inherit_bitmap(sets: Sets, mask: int, bitmap: int) -> None:
    memory = sets.memory
    store(memory, bitmap - WINDOW_WORDS, empty_window())
    for at in range(-sets.bitmap_words, 0, WINDOW_WORDS):
        window, left = empty_window(), mask if mask & mask - 1 else 0
        while left:
            window = window | load_window(memory, get(sets.headers, mask ^ left & -left) + at)
            left &= left - 1
        store(memory, bitmap + sets.bitmap_words + at, window)


@step
def _drop_repeats(sets: Sets, bitmap: int, sums_end: int, end: int) -> tuple[int, int]:
    """Keep the staged values that are new. Return how many of them are sums, and where they end.

    Above the bitmap a few repeats slip by, and only cost time.
    """
    memory = sets.memory
    for at in range(SEEN, SEEN + SEEN_SLOTS, WINDOW_WORDS):
        store(memory, at, empty_window())
    kept, sums = STAGED, 0
    for at in range(STAGED, end):
        value = get(memory, at)
        is_low = value < 32 * sets.bitmap_words
        hashed = SEEN + (value * 0x9E3779B1 >> 20 & SEEN_SLOTS - 1)
        slot, bit = choose(is_low, bitmap + (value >> 5), hashed), 1 << (value & 31)
        before = get(memory, slot)
        after = choose(is_low, before | bit, value)
        put(memory, slot, after)
        put(memory, kept, value)
        kept += before != after
        sums += (before != after) & (at < sums_end)
    return sums, kept


@step
def _insert(memory: Array, start: int, end: int, staged: int) -> None:
    """Add a staged value to an ascending list."""
    value = get(memory, staged)
    while end > start and get(memory, end - 1) > value:
        put(memory, end, get(memory, end - 1))
        end -= 1
    put(memory, end, value)


@step
def _sort_into_octaves(memory: Array, header: int, staged_end: int, end: int) -> int:
    octaves, greatest = header + OCTAVES, 0
    store(memory, octaves, empty_window())
    for at in range(STAGED, staged_end):
        value = get(memory, at)
        octave, greatest = octaves + highest_bit(value), max(greatest, value)
        put(memory, octave, get(memory, octave) + 1)
    put(memory, header + GREATEST, greatest)
    for octave in range(octaves, octaves + OCTAVE_COUNT):
        end += get(memory, octave)
        put(memory, octave, end)
    for at in range(STAGED, staged_end):
        value = get(memory, at)
        octave = octaves + highest_bit(value)
        place = get(memory, octave) - 1
        put(memory, octave, place)
        put(memory, place, value)
    for at in range(end, end + LANES):  # A vector that overruns the list must not divide by 0.
        put(memory, at, 1)
    return end + LANES
