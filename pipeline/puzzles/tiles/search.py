"""Symmetric tiles: the options, the table and the summary."""

import dataclasses
import functools
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np
import pyarrow as pa

from pipeline.errors import InputError
from pipeline.inputs.files import File
from pipeline.inputs.sources import locations
from pipeline.inputs.stdin import pin_stdin
from pipeline.options import between, option
from pipeline.puzzles.distances import describe_distances, distance_findings, tally_distances
from pipeline.puzzles.examples import MAX_SHOWN_IN_FULL, example_count, in_rows
from pipeline.puzzles.spaces import Cost, overlaps, prefix_range
from pipeline.puzzles.tiles.bitboards import SLASH, bitboards, cost
from pipeline.puzzles.tiles.drawing import draw
from pipeline.puzzles.tiles.files import find_files, read_puzzles, read_sources
from pipeline.puzzles.tiles.rules import SIDES, Puzzle, read_tiles
from pipeline.search import Batch, Column, Estimate, Findings, Results, Search, Table, split
from pipeline.tables import fixed_strings, labels
from pipeline.wording import counted

_PlainPuzzle: TypeAlias = tuple[tuple[str, ...], tuple[str, ...], str | None]
"""The tiles across, the tiles down and the name. A run's plan is digested in this order."""
_Shard: TypeAlias = tuple[tuple[_PlainPuzzle, range], ...]
"""Some puzzles, each with its part of `range(_SLICES)`."""

_SLICES = 2**24
_MAX_MIRROR_PAIRS = math.comb(SIDES[-1], 2)
_PUZZLES_SHOWN, _PUZZLES_COSTED = 10, 32
_SECONDS_PER_PUZZLE, _SECONDS_PER_ROW, _BYTES_PER_ROW = 2e-3, 6e-7, 8

_BOARDS = Table(
    "boards",
    "A row for each placement of the tiles that is symmetric, or nearly so.",
    (
        Column(
            "puzzle",
            "string",
            "The file's name, or file:row. Null for tiles given as options.",
            "dictionary",
        ),
        Column("rows", "string", "The board's rows, from the top."),
        Column(
            "placement",
            "string",
            "Each tile at its first cell, in reading order: across tiles, /, down tiles.",
        ),
        Column("distance", "int32", "How many pairs of mirror cells differ.", "dictionary"),
    ),
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Tiles(Search[_Shard]):
    """Every way to fill a square with strips of digits so that each row reads as its column.

    sweep tiles --across "328 267 16" --down "28 14 704 543 467 19 92"
    sweep tiles puzzles.csv --near 0
    """

    name: ClassVar[str] = "tiles"
    _warm_ups: ClassVar = ({"across": "07 70"},)

    files: str | Sequence[str] = option(
        (),
        read_sources,
        "TOML files or tables with across and down; folders or globs of them; runs of make tiles.",
        metavar="FILE",
        positional=True,
        paths=True,
    )
    across: str = option("", read_tiles, "The tiles that read left to right.", metavar="TILES")
    down: str = option("", read_tiles, "The tiles that read top to bottom.", metavar="TILES")
    near: int = option(1, between(0), "The most pairs of mirror cells that may differ.")

    def check(self) -> None:
        if self.files and (self.across or self.down):
            raise InputError("tiles come from files or from --across and --down, not from both")
        if not (self.files or self.across or self.down):
            raise InputError('there are no tiles: name a file, or give --across "07 70" or --down')
        if not self.files:
            self._cost  # noqa: B018 (working it out refuses bad tiles, and too many placements)

    def tables(self) -> Sequence[Table]:
        return [_BOARDS]

    def inputs(self) -> Sequence[str]:
        return locations(self._files)

    def options(self) -> dict[str, Any]:
        return super().options() | {"files": tuple(pin_stdin(self.files))}

    def estimate(self) -> Estimate:
        cost = self._cost.written(_SECONDS_PER_ROW)
        cost = cost.plus(Cost(seconds=_SECONDS_PER_PUZZLE), len(self._puzzles))
        size = sum(map(_orderings, self._puzzles))
        return cost.estimate(size, "orders of the tiles", _BYTES_PER_ROW)

    def shards(self, about: int) -> Sequence[_Shard]:
        plain = [(puzzle.across, puzzle.down, puzzle.name) for puzzle in self._puzzles]
        sizes = [_SLICES] * len(plain)
        return [
            tuple((plain[index], part) for index, part in overlaps(sizes, shard))
            for shard in split(sum(sizes), about)
        ]

    def scan(self, shard: _Shard) -> Iterator[Batch | Counter[str]]:
        for (across, down, name), part in shard:
            yield Counter({json.dumps([name, "shards"]): 1})
            yield from self._scan_puzzle(Puzzle(across=across, down=down, name=name), part)

    def findings(self, results: Results) -> Findings:
        tallies: dict[str | None, Counter[str]] = defaultdict(Counter)
        total: Counter[str] = Counter()
        for key, count in results.tally.items():
            name, what = json.loads(key)
            tallies[name][what] += count
            total[what] += count
        puzzles = [
            {"puzzle": name, **distance_findings(tallies[name], self._near), "example": None}
            for name in sorted(tallies, key=_name_order)
        ]
        for puzzle in puzzles[:_PUZZLES_SHOWN]:
            puzzle["example"] = _nearest(results, puzzle)
        findings = distance_findings(total, self._near)
        count = example_count(findings["solutions"])
        examples = results.head(_BOARDS.name, count, distance=0) if count else []
        return findings | {"puzzles": puzzles, "examples": examples}

    def describe(self, findings: Findings) -> Iterable[str]:
        puzzles, in_full = findings["puzzles"], findings["solutions"] <= MAX_SHOWN_IN_FULL
        shown = puzzles[:_PUZZLES_SHOWN]
        shown += [each for each in puzzles[_PUZZLES_SHOWN:] if in_full and each["solutions"]]
        for puzzle in shown:
            name = f"{puzzle['puzzle']}: " if puzzle["puzzle"] else ""
            yield f"{name}{describe_distances(puzzle)}."
            if in_full and puzzle["solutions"]:
                rows = [row for row in findings["examples"] if row["puzzle"] == puzzle["puzzle"]]
                yield from in_rows([list(draw(row["placement"])) for row in rows])
            elif example := puzzle["example"]:
                if example["distance"]:
                    yield f"One at distance {example['distance']}:"
                yield from draw(example["placement"])
        if len(puzzles) > len(shown):
            yield f"... and {len(puzzles) - len(shown):,} more."
        if len(puzzles) > 1:
            yield f"In all {counted(len(puzzles), 'puzzle')}: {describe_distances(findings)}."

    @property
    def _near(self) -> int:
        return min(self.near, _MAX_MIRROR_PAIRS)

    @functools.cached_property
    def _files(self) -> list[File]:
        return find_files(self.files)

    @functools.cached_property
    def _puzzles(self) -> list[Puzzle]:
        if self.files:
            return read_puzzles(self._files)
        return [Puzzle(tuple(self.across.split()), tuple(self.down.split()))]

    @functools.cached_property
    def _cost(self) -> Cost:
        """Of many puzzles, the largest are all costed, and the rest from a sample."""
        puzzles = sorted(self._puzzles, key=_orderings, reverse=True)
        largest, rest = puzzles[:_PUZZLES_COSTED], puzzles[_PUZZLES_COSTED:]
        sample = [(puzzle, 1) for puzzle in largest]
        sample += [
            (rest[part[len(part) // 2]], len(part))
            for part in split(len(rest), _PUZZLES_COSTED)
            if part
        ]
        total = Cost()
        for puzzle, times in sample:
            own = cost(bitboards(puzzle)[0], self._near)
            if excess := own.excess():
                raise InputError(
                    f"{puzzle.name or 'these tiles'} would {excess}: "
                    f"use fewer and longer tiles{', or a smaller --near' if self.near else ''}"
                )
            total = total.plus(own, times)
        return total

    def _scan_puzzle(self, puzzle: Puzzle, part: range) -> Iterator[Batch | Counter[str]]:
        from pipeline.kernels.phrases import Vocabulary
        from pipeline.puzzles.tiles.kernel import place_tiles

        masks, words = bitboards(puzzle)
        vocabulary, slash = Vocabulary(words), words.index(SLASH)
        share = prefix_range(part, _SLICES, choices=len(masks.counts), levels=masks.counts.sum())
        for boards in place_tiles(masks, self._near, share):
            yield _BOARDS.batch(
                puzzle=_repeated(puzzle.name, len(boards.distances)),
                rows=fixed_strings(boards.text),
                placement=vocabulary.join(np.sort(np.insert(boards.words, 0, slash, axis=1))),
                distance=boards.distances,
            )
            found = tally_distances(boards.distances).items()
            yield Counter({json.dumps([puzzle.name, what]): count for what, count in found})


def _repeated(name: str | None, count: int) -> pa.Array:
    return labels(np.zeros(count, np.int32), [name]) if name else pa.nulls(count, pa.string())


def _name_order(name: str | None) -> tuple[str, int]:
    """A table's row 2 comes before its row 10."""
    file, _, row = str(name).rpartition(":")
    return (file, int(row)) if file and row.isdecimal() else (str(name), -1)


def _orderings(puzzle: Puzzle) -> int:
    """An order of the tiles gives at most one placement: each goes on the first empty cell."""
    repeats = [*Counter(puzzle.across).values(), *Counter(puzzle.down).values()]
    return math.factorial(sum(repeats)) // math.prod(map(math.factorial, repeats))


def _nearest(results: Results, puzzle: Findings) -> dict[str, Any] | None:
    """The first of a puzzle's boards at the least distance."""
    named = {"puzzle": puzzle["puzzle"]} if puzzle["puzzle"] else {}
    for distance, count in enumerate(puzzle["by_distance"]):
        if count:
            return results.head(_BOARDS.name, 1, distance=distance, **named)[0]
    return None
