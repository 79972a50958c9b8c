"""One round: some tiles and a target, and whether the show could have set it."""

from collections import Counter

from pipeline.errors import InputError
from pipeline.options import Numbers, between
from pipeline.puzzles.numbers.selections import STANDARD_DECK, Tiles, read_deck, read_tiles

MOST_TILES = 8
LARGEST_TARGET = 10**18
ROUND_TILES, TARGETS = 6, range(100, 1000)
"""Those of the show."""


def read_round(
    tiles: Numbers, target: int | str, most_tiles: int, least_number: int = 1
) -> tuple[Tiles, int]:
    """A selection and a target. `least_number` is that of the rules."""
    selection = read_tiles(tiles, most_tiles, least_number)
    try:
        return selection, between(least_number, LARGEST_TARGET)(target)
    except InputError as error:
        raise InputError(f"--target: {error}") from None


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
