"""What the searches that make puzzles share: `--count`, `--seed`, and which puzzle a row holds.

A maker has a number for each puzzle that it can make. Row i holds the one whose number is entry i
of a seeded shuffle, made with a random stream of the row's own. So the puzzles differ, the shards
don't matter, and a larger count only adds rows.
"""

import dataclasses
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import InputError
from pipeline.options import between, option
from pipeline.puzzles.examples import example_count
from pipeline.puzzles.shuffling import shuffled, stream_seeds
from pipeline.puzzles.spaces import Cost
from pipeline.search import Batch, Estimate, Results, Search, split


@dataclasses.dataclass(frozen=True, kw_only=True)
class Maker(Search[range]):
    _batch_rows: ClassVar[int]

    count: int = option(1, between(1), "How many puzzles to make.")
    seed: int = option(0, between(0), "Another seed gives other puzzles.")

    def check(self) -> None:
        if self.count > self._capacity:
            raise InputError(f"--count: {self.count:,} is too many: {self._why_no_more()}")
        if excess := Cost(self.count, self.count * self._seconds_per_puzzle).excess():
            raise InputError(f"--count: {self.count:,} puzzles would {excess}")

    def estimate(self) -> Estimate:
        return Estimate(
            size=self.count,
            unit="puzzles",
            rows=self.count,
            bytes=round(self.count * self._bytes_per_puzzle),
            seconds=self.count * self._seconds_per_puzzle,
        )

    def shards(self, about: int) -> Sequence[range]:
        return split(self.count, about)

    def scan(self, shard: range) -> Iterator[Batch | Counter[str]]:
        for start in range(0, len(shard), self._batch_rows):
            rows = shard[start : start + self._batch_rows]
            numbers = shuffled(rows, self._capacity, self.seed)
            yield from self._make(numbers, stream_seeds(rows, self.seed))

    def _why_no_more(self) -> str:
        return (
            f"each puzzle has a solution of its own, which limits this --side to {self._capacity:,}"
        )

    def _examples(self, results: Results) -> list[dict[str, Any]]:
        return results.head(self.tables()[0].name, example_count(self.count))

    @property
    @abstractmethod
    def _capacity(self) -> int:
        """How many numbers stand for a puzzle."""

    @property
    @abstractmethod
    def _seconds_per_puzzle(self) -> float: ...

    @property
    @abstractmethod
    def _bytes_per_puzzle(self) -> float: ...

    @abstractmethod
    def _make(
        self, numbers: NDArray[np.int64], streams: NDArray[np.uint64]
    ) -> Iterator[Batch | Counter[str]]:
        """The rows of the puzzles with these numbers."""
