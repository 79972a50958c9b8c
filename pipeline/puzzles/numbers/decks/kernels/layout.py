"""How the values that some tiles make lie in memory, which is one array of 32-bit words.

A set is known by the place of its bitmap. In a selection of n tiles, a set of n - 1 is a bitmap
alone, up to the greatest target times the tile that it lacks. A smaller set has lists too:

    ┌───────┬──────────────┬─────────┬────────────────┬─────────────────┬──────────────────┐
    │ zeros │ bitmap       │ header  │ octaves        │ factors │ terms │ values           │
    └───────┴──────────────┴─────────┴────────────────┴─────────────────┴──────────────────┘
            ↑ the set      ↑ the set + `Sets.bitmap_words`

zeros    a window of them, so that a window may begin below the value 0
bitmap   the low values that any of the tiles make
values   those that need all of the tiles: 1, then 2-3, then 4-7, and so on
octaves  where each of those groups begins
factors  the values whose last step adds or subtracts, ascending
terms    those whose last step multiplies or divides, ascending. A bare tile is both

Only a set of at most half the tiles has factors and terms.

Memory begins with scratch space:

    │ SEEN: a hash table of values │ LEFT: targets not made yet │ MARKS: by target │ STAGED │ sets

STAGED holds the results of steps, before they become a set or mark targets.
"""

from typing import NamedTuple

from pipeline.kernels import Array
from pipeline.puzzles.numbers.decks.kernels.vectors import WINDOW_BITS, WINDOW_WORDS

FACTORS, FACTORS_END, TERMS, TERMS_END, GREATEST, OCTAVES = range(6)
OCTAVE_COUNT = 32
HEADER_WORDS = OCTAVES + OCTAVE_COUNT
MAX_VALUE = 2**30 - 1
"""So that the sum of two values fits in a lane."""

SEEN, SEEN_SLOTS = 0, 512
LEFT = SEEN + SEEN_SLOTS
MARKS = LEFT + WINDOW_BITS + WINDOW_WORDS
STAGED = MARKS + WINDOW_BITS


class Sets(NamedTuple):
    """The sets of the current selection."""

    memory: Array
    headers: Array
    """By bit mask, the header of each subset's set."""
    splits: Array
    """By bit mask, a row with the lesser part of each split in two, smallest first, and then 0."""
    tile_count: int
    bitmap_words: int
    """The length of the bitmap of a set that has lists: a whole number of windows."""
    max_target: int
