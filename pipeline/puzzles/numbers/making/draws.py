"""The games with one number of tiles, in a random order that has each of them once.

Each game has a number, and the numbers are shuffled. But independent tiles give `3 5 8` six times
as often as `5 5 5`. So the shuffle is gone through in passes: the first takes each game with its
relative chance, and each later one takes eight times as much of what is left. Any stretch of the
sequence can be had without the rest.
"""

import math
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.shuffling import shuffled, stream_seeds, substreams
from pipeline.puzzles.spaces import overlaps, parts_of

Array: TypeAlias = NDArray[np.int64]

_MAX_NUMBER = 2**62
_PASS_GROWTH = 8
_PLACES_AT_ONCE = 2**15


def game_count(pool: int, size: int, targets: int) -> int:
    return math.comb(pool + size - 1, size) * targets


class Draws:
    def __init__(self, pool: Array, size: int, targets: Array, seed: int) -> None:
        self._pool, self.size, self._targets, self._seed = pool, size, targets, seed
        self._stream = stream_seeds(range(size, size + 1), seed)
        selections = game_count(len(pool), size, 1)
        # Where there are too many games to number, each selection gets some of the targets.
        self._targets_each = min(len(targets), _MAX_NUMBER // selections)
        self.games = selections * self._targets_each
        self._passes = 1 + math.ceil(math.log(math.factorial(size), _PASS_GROWTH))
        self.places = self.games * self._passes
        # _ranks[i][t] counts the selections of i + 1 tiles that are all before tile t of the pool.
        self._ranks = [np.arange(len(pool))]
        for _ in range(1, size):
            self._ranks.append(self._ranks[-1].cumsum())

    def numbers(self, span: range) -> Iterator[Array]:
        """The games at these places, a batch at a time. Many places have none."""
        for turn, part in overlaps([self.games] * self._passes, span):
            for places in parts_of(part, _PLACES_AT_ONCE):
                numbers = shuffled(places, self.games, self._seed)
                yield numbers[self._passes_of(numbers) == turn]

    def tiles(self, numbers: Array) -> Array:
        """A line for each game, ascending: its selection, by the combinatorial number system."""
        left, places = numbers // self._targets_each, np.empty((len(numbers), self.size), np.int64)
        for column, ranks in reversed(list(enumerate(self._ranks))):
            places[:, column] = ranks.searchsorted(left, side="right") - 1
            left -= ranks[places[:, column]]
        return self._pool[places]

    def dealt(self, numbers: Array) -> Array:
        """The same tiles in a random order."""
        keys = substreams(self._random(numbers)[:, np.newaxis], np.arange(self.size))
        return np.take_along_axis(self.tiles(numbers), keys.argsort(axis=1), axis=1)

    def targets(self, numbers: Array) -> Array:
        return self._targets[numbers % len(self._targets)]

    def _passes_of(self, numbers: Array) -> Array:
        tiles = self.tiles(numbers)
        # How many times rarer than unequal tiles: the product of the factorials of the copies.
        rarity = copies = np.ones(len(numbers))
        for column in range(1, self.size):
            copies = 1 + copies * (tiles[:, column] == tiles[:, column - 1])
            rarity = rarity * copies
        bounds = _PASS_GROWTH ** np.arange(self._passes)
        return bounds.searchsorted(rarity * (self._random(numbers) / 2**64))

    def _random(self, numbers: Array) -> NDArray[np.uint64]:
        return substreams(self._stream, numbers)
