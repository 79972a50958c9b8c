"""A search of your own: n queens, with the boards that nearly work. See docs/own-searches.md."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pipeline
from pipeline import Batch, Column, Table

Board = tuple[int, ...]
"""The column of the queen in each row, for the first rows or for all."""

BOARDS = Table(
    "boards",
    "A queen in each row and column.",
    (
        Column("queens", "string", "Each row's column, from 0."),
        Column("distance", "int32", "How many pairs of queens share a diagonal."),
    ),
)


@dataclass(frozen=True)
class Queens(pipeline.Search[Board]):
    """Place queens so that none attacks another, or so that few do.

    sweep search examples/queens.py:Queens --size 10 --near 0
    """

    name = "queens"

    size: int = 8
    near: int = pipeline.option(1, int, "Keep the boards with this many attacking pairs, or fewer.")

    def check(self) -> None:
        if not 2 <= self.size <= 14:
            raise pipeline.InputError(f"--size: {self.size} is not from 2 to 14")

    def tables(self) -> list[Table]:
        return [BOARDS]

    def shards(self, about: int) -> list[Board]:
        return list(itertools.permutations(range(self.size), 2))  # The first two queens.

    def scan(self, shard: Board) -> Iterator[Batch | Counter[str]]:
        found = self._boards(shard, attacks(shard[:1], shard[1]))
        while batch := list(itertools.islice(found, 1000)):
            distances = [distance for _, distance in batch]
            queens = [" ".join(map(str, board)) for board, _ in batch]
            yield BOARDS.batch(queens=queens, distance=distances)
            yield Counter(solutions=distances.count(0))

    def _boards(self, board: Board, distance: int) -> Iterator[tuple[Board, int]]:
        if distance > self.near:
            return
        if len(board) == self.size:
            yield board, distance
        for column in range(self.size):
            if column not in board:
                yield from self._boards((*board, column), distance + attacks(board, column))


def attacks(board: Board, column: int) -> int:
    """How many of the board's queens share a diagonal with one in this column of the next row."""
    return sum(abs(column - other) == len(board) - row for row, other in enumerate(board))
