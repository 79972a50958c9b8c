"""Hanoi: the options, the table and the summary."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from pipeline.errors import InputError
from pipeline.options import INT64_MAX, Numbers, between, number_set, option, quoted, ranges
from pipeline.puzzles.hanoi.towers import MOVES_PER_DESCENT, Tower, length, moves, whole_tower
from pipeline.puzzles.spaces import MAX_ROWS, overlaps
from pipeline.search import Batch, Column, Estimate, Findings, Results, Search, Table, split
from pipeline.tables import labels
from pipeline.wording import counted

_RODS = "ABCDEFGH"
_MAX_RODS_PROVEN = 4
_BATCH_ROWS = 2**18
_MAX_PRINTED_IN_FULL, _FIRST_PRINTED = 127, 5
_SECONDS_PER_ROW, _BYTES_PER_ROW = 6e-8, 1.1
_SECONDS_PER_RANGE, _SECONDS_PER_DESCENT_STEP = 3e-6, 1e-8

_MOVES = Table(
    "moves",
    "A row for each move, in order.",
    (
        Column("move", "int64", "Its place in the whole solution, from 1."),
        Column("disk", "int32", "The disk that moves. 1 is the smallest.", "dictionary"),
        Column("from_rod", "string", "The rod that it leaves. The first is A.", "dictionary"),
        Column("to_rod", "string", "The rod that it goes to.", "dictionary"),
    ),
)


def _read_rod(value: object) -> str:
    if not isinstance(value, str) or (rod := value.strip().upper()) not in list(_RODS):
        raise InputError(f"{quoted(value)} is not a rod: the rods are letters, from A")
    return rod


@dataclasses.dataclass(frozen=True, kw_only=True)
class Hanoi(Search[range]):
    """The moves that transfer a Tower of Hanoi from one rod to another.

    sweep hanoi --disks 3
    sweep hanoi --disks 4 --from A --to B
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
    from_rod: str = option(
        "A", _read_rod, "The rod on which the tower starts.", metavar="ROD", main_flag="--from"
    )
    to_rod: str | None = option(
        None,
        _read_rod,
        "The rod on which it ends. By default the last, or A if it starts on the last.",
        metavar="ROD",
        main_flag="--to",
    )

    def check(self) -> None:
        for name, rod in (("--from", self.from_rod), ("--to", self._target)):
            if rod not in _RODS[: self.rods]:
                raise InputError(
                    f"{name}: there is no rod {rod}: "
                    f"the {self.rods} rods are A to {_RODS[self.rods - 1]}"
                )
        if self.from_rod == self.to_rod:
            raise InputError(f"--from and --to are both rod {self.to_rod}: no move is needed")
        total, last = length(self._tower), self._spans[-1].stop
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
        size, count = self._size, len(self._spans)
        # Each range costs a descent, and its first number compresses less after an uneven gap.
        descents = min(size, count * MOVES_PER_DESCENT) * self.disks * _SECONDS_PER_DESCENT_STEP
        gaps = [after.start - before.stop for before, after in itertools.pairwise(self._spans)]
        gap_bytes = (max(gaps) - min(gaps)).bit_length() / 8 if gaps else 0
        return Estimate(
            size=size,
            unit="moves",
            rows=size,
            bytes=round(size * _BYTES_PER_ROW + count * gap_bytes),
            seconds=size * _SECONDS_PER_ROW + count * _SECONDS_PER_RANGE + descents,
        )

    def shards(self, about: int) -> Sequence[range]:
        return split(self._size, about)

    def scan(self, shard: range) -> Iterator[Batch]:
        rods = list(_RODS[: self.rods])
        for spans in self._batches(shard):
            numbers, (disks, sources, targets) = moves(self._tower, spans)
            numbers += 1
            yield _MOVES.batch(
                move=numbers,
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
        if 0 < (shown := len(findings["first_moves"])) < findings["moves"]:
            yield f"... and {findings['moves'] - shown:,} more."

    @property
    def _target(self) -> str:
        last = _RODS[self.rods - 1]
        return self.to_rod or (_RODS[0] if self.from_rod == last else last)

    @property
    def _tower(self) -> Tower:
        return whole_tower(self.disks, self.rods, *map(_RODS.index, (self.from_rod, self._target)))

    @functools.cached_property
    def _spans(self) -> list[range]:
        """The indexes of the moves to keep, from 0."""
        numbers = ranges(self.moves or range(1, length(self._tower) + 1))
        return [range(span.start - 1, span.stop - 1) for span in numbers]

    @property
    def _size(self) -> int:
        return sum(map(len, self._spans))

    def _batches(self, shard: range) -> Iterator[list[range]]:
        """A shard's ranges, with long ones cut and short ones gathered."""
        batch, room = [], _BATCH_ROWS
        for index, part in overlaps(map(len, self._spans), shard):
            span = self._spans[index][part.start : part.stop]
            while span:
                batch.append(span[:room])
                span, room = span[room:], room - len(batch[-1])
                if not room:
                    yield batch
                    batch, room = [], _BATCH_ROWS
        if batch:
            yield batch
