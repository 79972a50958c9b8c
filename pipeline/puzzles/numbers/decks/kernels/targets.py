"""Counts the targets in one window that a selection makes, given the sets of all its subsets.

1. Adding or subtracting a low term is a shift of the rest's bitmap. That makes nearly all targets.
2. Each target that is left is multiplied and divided by each tile, and sought in the rest's bitmap.
3. The other last steps are listed, but only between the least and the greatest target still left.
"""

from pipeline.kernels import Array, step
from pipeline.kernels.machine import choose, count_bits, lowest_bit
from pipeline.kernels.vectors import Vector
from pipeline.puzzles.numbers.decks.kernels.joins import list_products, list_sums
from pipeline.puzzles.numbers.decks.kernels.layout import (
    LEFT,
    MARKS,
    STAGED,
    TERMS,
    TERMS_END,
    Sets,
)
from pipeline.puzzles.numbers.decks.kernels.vectors import (
    WINDOW_BITS,
    WINDOW_WORDS,
    empty_window,
    get,
    mirrored,
    put,
    store,
    window_at_bit,
)


@step
def count_missed(sets: Sets, tiles: Array, lowest: int, wanted: Vector) -> int:
    """How many of the `wanted` targets, in the window that begins at `lowest`, can't be made."""
    memory, whole = sets.memory, (1 << sets.tile_count) - 1
    split = whole << sets.tile_count - 1
    high_term = 32 * sets.bitmap_words - lowest - WINDOW_BITS
    made = _shift_bitmaps(sets, split, lowest, high_term)
    end = _list_bits(memory, (made | wanted) ^ made, lowest)
    for place in range(sets.tile_count):
        if end == LEFT:
            return 0
        bitmap = get(sets.headers, whole ^ 1 << place) - sets.bitmap_words
        end = _try_tile(memory, bitmap, get(tiles, place), end)
    if end == LEFT:
        return 0

    least, most = get(memory, LEFT), get(memory, end - 1)
    split += sets.tile_count  # Those that split one tile from the rest come first.
    staged_end = list_sums(sets, split, whole, high_term, least, most, STAGED)
    staged_end = list_products(sets, split, whole, least, most, staged_end)
    marks, missed = MARKS - lowest, 0
    for at in range(LEFT, end):
        put(memory, marks + get(memory, at), 1)
    for at in range(STAGED, staged_end):
        put(memory, marks + get(memory, at), 0)
    for at in range(LEFT, end):
        missed += get(memory, marks + get(memory, at))
    return missed


@step
def _shift_bitmaps(sets: Sets, split: int, lowest: int, high_term: int) -> Vector:
    memory, headers = sets.memory, sets.headers
    whole, highest = (1 << sets.tile_count) - 1, lowest + WINDOW_BITS - 1
    made, backwards = empty_window(), empty_window()
    while get(sets.splits, split):
        part = get(sets.splits, split)
        split += 1
        lesser, zero = get(headers, part), 32 * (get(headers, whole ^ part) - sets.bitmap_words)
        if count_bits(part) == 1:
            made = made | window_at_bit(memory, zero + lowest)
        place, last = get(memory, lesser + TERMS), get(memory, lesser + TERMS_END)
        while place < last and get(memory, place) < high_term:
            term = get(memory, place)
            place += 1
            made = made | window_at_bit(memory, zero + lowest + term)
            # Out of range, each of these reads the zeros before the bitmap.
            made = made | window_at_bit(memory, zero + max(lowest - term, -WINDOW_BITS))
            backwards = backwards | window_at_bit(memory, zero + max(term - highest, -WINDOW_BITS))
    return made | mirrored(backwards)


@step
def _list_bits(memory: Array, window: Vector, lowest: int) -> int:
    store(memory, STAGED, window)
    end = LEFT
    for word in range(0, WINDOW_WORDS, 2):
        bits = get(memory, STAGED + word) | get(memory, STAGED + word + 1) << 32
        while bits:
            put(memory, end, lowest + 32 * word + lowest_bit(bits))
            end += 1
            bits &= bits - 1
    return end


@step
def _try_tile(memory: Array, bitmap: int, tile: int, end: int) -> int:
    """Drop the targets that a last step makes by multiplying or dividing with this tile."""
    kept, inverse = LEFT, (1 << 32) // tile + 1
    for at in range(LEFT, end):
        target = get(memory, at)
        quotient = target * inverse >> 32
        quotient = choose(quotient * tile == target, quotient, 0)
        is_made = _has(memory, bitmap, target * tile) | _has(memory, bitmap, quotient)
        if target < tile and tile % target == 0:
            is_made |= _has(memory, bitmap, tile // target)
        put(memory, kept, target)
        kept += 1 - is_made
    return kept


@step
def _has(memory: Array, bitmap: int, value: int) -> int:
    return get(memory, bitmap + (value >> 5)) >> (value & 31) & 1
