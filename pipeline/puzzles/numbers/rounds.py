"""One round: some tiles and a target, and whether the show could have set it."""

from collections import Counter

from pipeline.errors import InputError
from pipeline.options import Numbers, between
from pipeline.puzzles.numbers.selections import STANDARD_DECK, Tiles, read_deck, read_tiles

MOST_TILES = 8
LARGEST_TARGET = 10**18


def read_round(
    tiles: Numbers, target: int | str, most_tiles: int, least_number: int = 1
) -> tuple[Tiles, int]:
    """A selection and a target. `least_number` is that of the rules."""
    selection = read_tiles(tiles, most_tiles, least_number)
    try:
        return selection, between(least_number, LARGEST_TARGET)(target)
    except InputError as error:
        raise InputError(f"--target: {error}") from None


def why_not_countdown(tiles: Tiles, target: int) -> str | None:
    """One line on why this could not be a round of Countdown, or None if it could."""
    deck = read_deck(STANDARD_DECK)
    reasons = [] if len(tiles) == 6 else [f"a round has 6 tiles, not {len(tiles)}"]
    for tile in Counter(tiles) - deck:
        reasons.append(f"the deck has {('no', 'only one', 'only two of')[deck[tile]]} {tile}")
    if not 100 <= target <= 999:
        reasons.append(f"targets are from 100 to 999, not {target}")
    return f"not a Countdown round: {'; '.join(reasons)}" if reasons else None
