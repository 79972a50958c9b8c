"""One round: some tiles and a target, and whether the show could have set it."""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from pipeline.errors import InputError
from pipeline.options import Numbers, between
from pipeline.puzzles.numbers.rules import Rules
from pipeline.puzzles.numbers.selections import STANDARD_DECK, Tiles, read_deck, read_tiles

MAX_TILES = 8
MAX_TARGET = 10**18
ROUND_TILES, TARGETS = 6, range(100, 1000)
"""Those of the show."""
EXACT_FLOATS = 2**53
_INEXACT = (float, Decimal)


def read_round(
    tiles: Numbers, target: int | str, max_tiles: int, rules: Rules
) -> tuple[Tiles, int]:
    if isinstance(tiles, Iterable) and not isinstance(tiles, str):
        tiles = [int_if_whole(tile) for tile in tiles]
    selection = read_tiles(tiles, max_tiles, 0)
    try:
        goal = between(0, MAX_TARGET)(int_if_whole(target))
    except InputError as error:
        raise InputError(f"--target: {error}") from None
    if min(selection[0], goal) < rules.min_number:
        problem = "0 is not a tile" if selection[0] == 0 else "--target: 0 is out of range"
        raise InputError(f"{problem}, unless you give --zero")
    return selection, goal


def int_if_whole(number: Any) -> Any:
    """pandas makes 24 into 24.0 as soon as its column has a gap, or its row a float."""
    is_exact = isinstance(number, _INEXACT) and abs(float(number)) < EXACT_FLOATS
    return int(number) if is_exact and number == int(number) else number


def points(distance: int) -> int:
    """What the show gives for an answer this far from the target."""
    return 10 if distance == 0 else 7 if distance <= 5 else 5 if distance <= 10 else 0


def why_not_countdown(tiles: Tiles, target: int) -> str | None:
    """One line on why this could not be a round of Countdown, or None if it could."""
    deck = read_deck(STANDARD_DECK)
    reasons = [f"a round has {ROUND_TILES} tiles, not {len(tiles)}"] * (len(tiles) != ROUND_TILES)
    for tile in Counter(tiles) - deck:
        reasons.append(f"the deck has {('no', 'only one', 'only two of')[deck[tile]]} {tile}")
    if target not in TARGETS:
        reasons.append(f"targets are from {TARGETS[0]} to {TARGETS[-1]}, not {target}")
    return f"not a Countdown round: {'; '.join(reasons)}" if reasons else None
