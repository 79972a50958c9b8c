"""Hanoi: the options, the table and the summary."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

import numpy as np

from pipeline.errors import InputError
from pipeline.options import INT64_MAX, Numbers, between, number_set, option, ranges
from pipeline.puzzles.hanoi.towers import Tower, length, moves, whole_tower
from pipeline.puzzles.spaces import MAX_ROWS, overlaps
from pipeline.search import Batch, Column, Estimate, Findings, Results, Search, Table, split
from pipeline.tables import labels
from pipeline.wording import counted

_RODS = "ABCDEFGH"
_MAX_RODS_PROVEN = 4
_BATCH_ROWS = 2**18
_MAX_PRINTED_IN_FULL, _FIRST_PRINTED = 127, 5
_SECONDS_PER_ROW, _BYTES_PER_ROW = 4e-8, 0.09

_MOVES = Table(
    "moves",
    "A row for each move, in order.",
    (
        Column("move", "int64", "Its place in the whole solution, from 1.", "delta"),
        Column("disk", "int32", "The disk that moves. 1 is the smallest.", "delta"),
        Column("from_rod", "string", "The rod that it leaves. The first is A.", "dictionary"),
        Column("to_rod", "string", "The rod that it goes to.", "dictionary"),
    ),
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Hanoi(Search[range]):
    """The moves that transfer a Tower of Hanoi from rod A to the last rod.

    sweep hanoi --disks 3
    sweep hanoi --disks 63 --moves 1000-2000
    """

    name: ClassVar[str] = "hanoi"

    disks: int = option(3, between(1, 63), "How many disks, from 1 to 63.")
    rods: int = option(3, between(3, len(_RODS)), "How many rods, from 3 to 8.")
    moves: Numbers | None = option(
        None,
        number_set(1, most=INT64_MAX),
        "Keep only these moves, such as 1000-2000. The first is 1.",
        metavar="RANGE",
    )

    def check(self) -> None:
        total, last = length(self._tower), self._spans[-1].stop - 1
        if last > total:
            raise InputError(
                f"--moves: there is no move {last}: with {counted(self.disks, 'disk')} "
                f"and {self.rods} rods, the last is {total}"
            )
        if self._size > MAX_ROWS:
            raise InputError(
                f"{self._size:,} moves are too many to store (the limit is {MAX_ROWS:,}): "
                "ask for fewer with --moves, such as --moves 1-1000000"
            )

    def tables(self) -> Sequence[Table]:
        return [_MOVES]

    def estimate(self) -> Estimate:
        return Estimate(
            size=self._size,
            unit="moves",
            rows=self._size,
            bytes=round(self._size * _BYTES_PER_ROW),
            seconds=self._size * _SECONDS_PER_ROW,
        )

    def shards(self, about: int) -> Sequence[range]:
        return split(self._size, about)

    def scan(self, shard: range) -> Iterator[Batch]:
        spans, rods = self._spans, list(_RODS[: self.rods])
        for index, part in overlaps(map(len, spans), shard):
            for start in part[::_BATCH_ROWS]:
                numbers = spans[index][start : min(start + _BATCH_ROWS, part.stop)]
                indexes = range(numbers.start - 1, numbers.stop - 1)
                disks, sources, targets = moves(self._tower, indexes)
                yield _MOVES.batch(
                    move=np.arange(len(numbers), dtype=np.int64) + numbers.start,
                    disk=disks,
                    from_rod=labels(sources, rods),
                    to_rod=labels(targets, rods),
                )

    def findings(self, results: Results) -> Findings:
        kept = results.rows[_MOVES.name]
        shown = kept if kept <= _MAX_PRINTED_IN_FULL else _FIRST_PRINTED
        return {
            "total_moves": length(self._tower),
            "moves": kept,
            "proven_shortest": self.rods <= _MAX_RODS_PROVEN,
            "first_moves": results.head(_MOVES.name, shown),
        }

    def describe(self, findings: Findings) -> Iterable[str]:
        fewest = "the fewest possible" if findings["proven_shortest"] else "the fewest known"
        yield (
            f"{counted(self.disks, 'disk')} on {self.rods} rods: "
            f"{counted(findings['total_moves'], 'move')}, {fewest}."
        )
        for move in findings["first_moves"]:
            place = f"{move['move']}: " if self.moves else ""
            yield place + "Move disk {disk} from rod {from_rod} to rod {to_rod}".format_map(move)
        if rest := findings["moves"] - len(findings["first_moves"]):
            yield f"... and {rest:,} more."

    @property
    def _tower(self) -> Tower:
        return whole_tower(self.disks, self.rods)

    @property
    def _spans(self) -> list[range]:
        """The numbers of the moves to keep."""
        return ranges(self.moves or range(1, length(self._tower) + 1))

    @property
    def _size(self) -> int:
        return sum(map(len, self._spans))
