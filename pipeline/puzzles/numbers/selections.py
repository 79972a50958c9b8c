"""Tiles, rounds, decks, and the numbered list of selections that a search goes through."""

import heapq
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from pipeline.errors import InputError
from pipeline.options import (
    INT64_MAX,
    Numbers,
    between,
    integer,
    merged,
    quoted,
    ranges,
    ranges_text,
    words,
)

Tiles: TypeAlias = tuple[int, ...]
"""Always ascending."""

STANDARD_DECK = "1-10x2,25,50,75,100"
MAX_SMALL_TILE = 10
_MAX_DIFFERENT_TILES = 1000
_MAX_COPIES = 100  # So that the ways to deal eight tiles fit in a column.

MAX_TILES = 8
MAX_TARGET = 10**18
ROUND_TILES, TARGETS = 6, range(100, 1000)
"""Those of the show."""


class Selection(NamedTuple):
    tiles: Tiles
    weight: int
    """The ways to deal it."""


def tiles_text(tiles: Iterable[int]) -> str:
    return " ".join(map(str, tiles))


def count_large(tiles: Tiles) -> int:
    return sum(tile > MAX_SMALL_TILE for tile in tiles)


def read_tiles(value: Numbers, max_tiles: int, min_tile: int = 1) -> Tiles:
    tiles = sorted_tiles(value, max_tiles, min_tile)
    check_values_fit(tiles)
    return tiles


def sorted_tiles(value: Numbers, max_tiles: int, min_tile: int) -> Tiles:
    # A reward function passes a list of integers millions of times: spare it the trip through text.
    is_plain = isinstance(value, list | tuple) and all(type(item) is int for item in value)
    items: Iterable[object] = value if is_plain else words(value)  # type: ignore[assignment]
    tiles = tuple(sorted([_tile(item, min_tile) for item in items]))
    if not tiles:
        raise InputError(f"{quoted(value)} has no tiles")
    if len(tiles) > max_tiles:
        raise InputError(f"{len(tiles):,} tiles are too many: the limit is {max_tiles}")
    return tiles


def check_values_fit(tiles: Tiles) -> None:
    """No value that tiles can make, nor either part of a fraction, reaches this product."""
    if math.prod(tile + 1 for tile in tiles) > INT64_MAX:
        raise InputError(
            f"the tiles {tiles_text(tiles)} could overflow: "
            "the product of every (tile + 1) must be below 2^63"
        )


def highest_selection(
    small: Iterable[int], large: Iterable[int], count: int, max_large: int
) -> Tiles:
    """No selection has a higher tile in any place."""
    return tuple(sorted(heapq.nlargest(count, [*heapq.nlargest(max_large, large), *small])))


def _tile(word: object, min_tile: int) -> int:
    tile = integer(word)
    if tile < min_tile:
        raise InputError(f"{tile} is not a tile: tiles are positive whole numbers")
    return tile


def read_deck(value: Numbers, min_tile: int = 1) -> Counter[int]:
    """How many of each tile a deck such as `1-10x2,25,50` holds."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return _count_tiles(value, min_tile)
    items = list(value)
    deck = _count_tiles(items, min_tile)
    # One deck may be listed in pieces, as in `["1-10x2", "25,50"]`, but these are whole decks.
    lists = [item for item in items if len(words(item)) > 1]
    kinds = (_count_tiles([item], min_tile) for item in items if words(item))
    tiles = [tile for each in kinds if len(each) > 1 for tile in each]
    if len(lists) > 1 or len(set(tiles)) < len(tiles):
        raise InputError(
            f"{quoted(value)} lists several decks, and a search takes one: run a search for each "
            "(in a config, put them under `each`), or write one deck as one string"
        )
    return deck


def _count_tiles(value: Numbers, min_tile: int) -> Counter[int]:
    deck: Counter[int] = Counter()
    for word in words(re.sub(r"\s*[xX×]\s*", "x", value) if isinstance(value, str) else value):
        numbers, times, copies = word.partition("x")
        if times and not (numbers and copies):
            raise InputError(f"{quoted(word)} is not tiles and their copies, such as 1-10x2")
        for span in ranges(numbers):
            _tile(span.start, min_tile)
            deck.update(dict.fromkeys(span[: _MAX_DIFFERENT_TILES + 1], _copies(copies or 1)))
        if len(deck) > _MAX_DIFFERENT_TILES:
            raise InputError(f"a deck may have at most {_MAX_DIFFERENT_TILES:,} different tiles")
    if not deck:
        raise InputError(f"{quoted(value)} has no tiles")
    _copies(max(deck.values()))
    return deck


def _copies(value: object) -> int:
    try:
        return between(1, _MAX_COPIES)(value)
    except InputError as error:
        raise InputError(f"the number of copies {error}") from None


def deck_text(deck: Counter[int]) -> str:
    return ",".join(
        ranges_text([span]) + (f"x{copies}" if copies > 1 else "")
        for copies, tiles in itertools.groupby(sorted(deck), key=deck.__getitem__)
        for span in merged(range(tile, tile + 1) for tile in tiles)
    )


class Listed:
    """Selections that were given one by one."""

    def __init__(self, selections: Sequence[Tiles]) -> None:
        self._selections = selections
        runs = itertools.groupby(map(len, selections))
        self.sizes = [(size, len(list(run))) for size, run in runs]
        """Runs of selections, in order: how many tiles each has, and how many there are."""

    def stretch(self, span: range) -> Iterator[Selection]:
        return (Selection(tiles, 1) for tiles in self._selections[span.start : span.stop])


class Dealt:
    """Every selection of `count` tiles from a deck that has an allowed number of large ones.

    They are in ascending order, so that neighbours share most of their tiles. Any range can be
    listed without those before it.
    """

    def __init__(self, deck: Counter[int], count: int, large: Sequence[int]) -> None:
        self._kinds, self._count = sorted(deck.items()), count
        # _completions[kind][left][held]: the ways to choose `left` more tiles, of this kind or
        # later ones, for a hand that holds `held` large tiles.
        last = [[int(left == 0 and held in large) for held in range(count + 1)]
                for left in range(count + 1)]  # fmt: skip
        self._completions = [last]
        for tile, copies in reversed(self._kinds):
            self._completions.append(self._completions_with(tile, copies, self._completions[-1]))
        self._completions.reverse()
        self.sizes = [(count, self._completions[0][count][0])]

    def _completions_with(self, tile: int, copies: int, later: list[list[int]]) -> list[list[int]]:
        is_large = tile > MAX_SMALL_TILE
        return [
            [
                sum(later[left - n][held + n * is_large] for n in range(min(copies, left) + 1))
                for held in range(self._count - left + 1)
            ]
            for left in range(self._count + 1)
        ]

    def stretch(self, span: range) -> Iterator[Selection]:
        return itertools.islice(self._deal(Selection((), 1), 0, 0, span.start), len(span))

    def _deal(self, hand: Selection, held: int, first_kind: int, skip: int) -> Iterator[Selection]:
        """Every way to finish a hand with tiles from `first_kind` on, but for the first `skip`."""
        left = self._count - len(hand.tiles)
        for kind in range(first_kind, len(self._kinds)):
            tile, copies = self._kinds[kind]
            for taken in range(min(copies, left), 0, -1):
                now_held = held + taken * (tile > MAX_SMALL_TILE)
                completions = self._completions[kind + 1][left - taken][now_held]
                if skip >= completions:
                    skip -= completions
                    continue
                weight = hand.weight * math.comb(copies, taken)
                extended = Selection(hand.tiles + (tile,) * taken, weight)
                if taken == left:
                    yield extended
                else:
                    yield from self._deal(extended, now_held, kind + 1, skip)
                skip = 0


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
