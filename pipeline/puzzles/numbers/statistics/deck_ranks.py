"""Ranks decks from the rows of `numbers decks`, a batch at a time.

Tiles are known here by their indexes in the pool, and a set of them by its *rank* among the sets of
its size in lexicographic order. A matrix of indexes has a set in each column. A matrix of counts
has two rows: `solved` and `weighted_solved`.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

RANKED = 100
SOLVED, WEIGHTED_SOLVED = range(2)
MOST_FIRST, LEAST_FIRST = -1, 1

_DECKS_AT_ONCE = 2**16
_NOT_COUNTED = -1


class Combinations:
    """The sets of one size from a pool."""

    def __init__(self, pool_size: int, size: int) -> None:
        self.count = math.comb(pool_size, size)
        # By position in a set and by tile: the sets that first differ there, by a later tile.
        self._later = np.array(
            [
                [math.comb(pool_size - 1 - index, left) for index in range(pool_size)]
                for left in range(size, 0, -1)
            ]
        )

    def ranks(self, indexes: Integers) -> Integers:
        later: Integers = np.add.reduce(list(map(np.take, self._later, indexes)))
        return self.count - 1 - later

    def indexes(self, ranks: Integers) -> Integers:
        indexes, left = np.empty((len(self._later), len(ranks)), np.int64), self.count - 1 - ranks
        for row, later in zip(indexes, self._later, strict=True):
            row[:] = np.searchsorted(-later, -left)
            left = left - later[row]
        return indexes


class Ranking:
    """How decks do with one number of large tiles. It holds only the extremes, and sums by tile."""

    def __init__(self, pool_size: int, choose: int, large: int) -> None:
        self._choose, self._large = choose, large
        self.decks, self._choices = Combinations(pool_size, choose), Combinations(pool_size, large)
        self._choice_counts = np.full((2, self._choices.count * (large < choose)), _NOT_COUNTED)
        self.decks_by_tile = np.zeros(pool_size, np.int64)
        self.counts_by_tile = np.zeros((2, pool_size))
        self.extremes = {
            order: np.empty((3, 0), np.int64)
            for order in itertools.product((SOLVED, WEIGHTED_SOLVED), (MOST_FIRST, LEAST_FIRST))
        }
        """By count and direction: the counts of the first decks, and their ranks in a third row."""

    def add_choices(self, indexes: Integers, counts: Integers) -> None:
        ranks = self._choices.ranks(indexes)
        if self._large == self._choose:
            self._add_decks(ranks, indexes, counts)
        else:
            self._choice_counts[:, ranks] = counts

    def finish(self) -> None:
        """Sum each deck's choices. A deck that lacks one, in an unfinished run, is left out."""
        if self._large == self._choose:
            return
        for start in range(0, self.decks.count, _DECKS_AT_ONCE):
            ranks = np.arange(start, min(start + _DECKS_AT_ONCE, self.decks.count))
            indexes = self.decks.indexes(ranks)
            counts, whole = np.zeros((2, len(ranks)), np.int64), np.ones(len(ranks), bool)
            for choice_counts in self._counts_of_choices(indexes):
                counts += choice_counts
                whole &= choice_counts[SOLVED] != _NOT_COUNTED
            self._add_decks(*(each.compress(whole, axis=-1) for each in (ranks, indexes, counts)))

    def _counts_of_choices(self, decks: Integers) -> Iterator[Integers]:
        for positions in itertools.combinations(range(self._choose), self._large):
            yield self._choice_counts.take(self._choices.ranks(decks[list(positions)]), axis=1)

    def _add_decks(self, ranks: Integers, indexes: Integers, counts: Integers) -> None:
        pool_size, weights = len(self.decks_by_tile), counts.astype(float)
        for row in indexes:
            self.decks_by_tile += np.bincount(row, minlength=pool_size)
            self.counts_by_tile += [np.bincount(row, each, pool_size) for each in weights]
        decks = np.vstack([counts, ranks])
        for (count, direction), held in self.extremes.items():
            last = direction * held[count, -1] if held.shape[1] == RANKED else np.inf
            better = decks.compress(direction * counts[count] <= last, axis=1)
            candidates = np.hstack([held, better])
            order = np.lexsort((candidates[-1], direction * candidates[count]))
            self.extremes[count, direction] = candidates[:, order[:RANKED]]
