"""Symmetric tiles: the options, the table and the summary."""

import dataclasses
import functools
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias

import numpy as np

from pipeline.errors import InputError
from pipeline.inputs.files import File
from pipeline.inputs.sources import locations
from pipeline.inputs.splitting import Index, index_files
from pipeline.inputs.stdin import pin_stdin
from pipeline.options import between, option
from pipeline.puzzles.distances import describe_distances, distance_findings, tally_distances
from pipeline.puzzles.examples import MAX_SHOWN_IN_FULL, example_count, in_rows
from pipeline.puzzles.file_search import FileSearch
from pipeline.puzzles.spaces import Cost, overlaps
from pipeline.puzzles.tiles.drawing import draw
from pipeline.puzzles.tiles.files import (
    KEYS,
    MAX_PUZZLES,
    find_files,
    open_table,
    read_sources,
    read_table,
    read_toml,
)
from pipeline.puzzles.tiles.kernels.bitboards import SLASH, bitboards
from pipeline.puzzles.tiles.rules import SIDES, Puzzle, read_puzzle, read_tiles
from pipeline.puzzles.tiles.sampling import sampled_cost
from pipeline.search import Batch, Column, Estimate, Findings, Results, Table, split
from pipeline.tables import fixed_strings, repeated
from pipeline.wording import listed

_Shard: TypeAlias = tuple[tuple[Puzzle, range], ...]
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
class Tiles(FileSearch):
    """Every way to fill a square with strips of digits so that each row reads as its column.

    sweep tiles --across "328 267 16" --down "28 14 704 543 467 19 92"
    sweep tiles puzzles.csv --near 0
    """

    name: ClassVar[str] = "tiles"
    revision: ClassVar[int] = 3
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
        self._check_file_options(bool(self.files))
        if not self.files:
            self._cost  # noqa: B018 (working it out refuses bad tiles, and too many placements)

    def tables(self) -> Sequence[Table]:
        return [self._with_kept(_BOARDS)]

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
        sizes = [_SLICES] * len(self._puzzles)
        return [
            tuple((self._puzzles[index], part) for index, part in overlaps(sizes, shard))
            for shard in split(sum(sizes), about)
        ]

    def scan(self, shard: _Shard) -> Iterator[Batch | Counter[str]]:
        from pipeline.kernels.phrases import Vocabulary
        from pipeline.kernels.prefixes import prefix_range
        from pipeline.puzzles.tiles.kernels.placing import place_tiles

        table = self._with_kept(_BOARDS)
        for puzzle, part in shard:
            name = puzzle.name
            yield _named(name, {"shards": 1})  # So that the tally names even one with no board.
            masks, words = bitboards(puzzle)
            vocabulary, slash, kinds = Vocabulary(words), words.index(SLASH), masks.counts
            share = prefix_range(part, _SLICES, choices=len(kinds), levels=kinds.sum())
            for boards in place_tiles(masks, self._near, share):
                kept = ([value] * len(boards.distances) for value in puzzle.kept)
                yield table.batch(
                    puzzle=repeated(name, len(boards.distances)),
                    rows=fixed_strings(boards.text),
                    placement=vocabulary.join(np.sort(np.insert(boards.words, 0, slash, axis=1))),
                    distance=boards.distances,
                    **self._kept_arrays(table, kept),
                )
                yield _named(name, tally_distances(boards.distances))

    def findings(self, results: Results) -> Findings:
        puzzles, total = list[Findings](), Counter[str]()
        for name, tally in _tallies_by_puzzle(results.tally).items():
            found = {"puzzle": name, **distance_findings(tally, self._near)}
            example = _nearest(results, found) if len(puzzles) < _PUZZLES_SHOWN else None
            puzzles.append(found | {"example": example})
            total.update(tally)
        findings = distance_findings(total, self._near)
        examples = results.head(_BOARDS.name, example_count(findings["solutions"]), distance=0)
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
        if len(puzzles) != 1:
            heading = f"In all {len(puzzles):,} puzzles: " if puzzles else ""
            yield f"{heading}{describe_distances(findings)}."

    @property
    def _near(self) -> int:
        return min(self.near, _MAX_MIRROR_PAIRS)

    @functools.cached_property
    def _files(self) -> list[File]:
        return list(map(self._opened, find_files(self.files)))

    @functools.cached_property
    def _indexes(self) -> list[Index]:
        """Of the files that are tables."""
        tables = filter(None, (open_table(file, self.rows) for file in self._files))
        return index_files(
            [
                (
                    each.file,
                    each.reader(
                        [], [*filter(None, map(each.find, KEYS)), *self._kept_paths(each)], {}
                    ),
                )
                for each in tables
            ]
        )

    @functools.cached_property
    def _puzzles(self) -> list[Puzzle]:
        """Each is named for its file, or for the whole path if another file has that name."""
        if not self.files:
            return [read_puzzle(self.across, self.down)]
        tables = {index.file.location: index for index in self._indexes}
        if len(self._files) + sum(index.rows - 1 for index in self._indexes) > MAX_PUZZLES:
            raise InputError(f"a run can solve at most {MAX_PUZZLES:,} puzzles")
        names = [file.name.rpartition("/")[2] for file in self._files]
        counts, puzzles = Counter(names), list[Puzzle]()
        for file, name in zip(self._files, names, strict=True):
            name = name if counts[name] == 1 else file.name
            if file.location in tables:
                puzzles += read_table(tables[file.location], name)
            else:
                self._check_none_kept(file.name)
                puzzles.append(read_toml(file, name))
        if not puzzles:
            raise InputError(f"there is no puzzle in {listed(file.name for file in self._files)}")
        return puzzles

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
            own = sampled_cost(bitboards(puzzle)[0], self._near)
            if excess := own.excess():
                raise InputError(
                    f"{puzzle.name or 'these tiles'} would {excess}: "
                    f"use fewer and longer tiles{', or a smaller --near' if self.near else ''}"
                )
            total = total.plus(own, times)
        return total


def _named(name: str | None, counts: Mapping[str, int]) -> Counter[str]:
    return Counter({json.dumps([name, what]): count for what, count in counts.items()})


def _tallies_by_puzzle(tally: Counter[str]) -> dict[str | None, Counter[str]]:
    """In order of name."""
    tallies: dict[str | None, Counter[str]] = defaultdict(Counter)
    for key, count in tally.items():
        name, what = json.loads(key)
        tallies[name][what] += count
    return {name: tallies[name] for name in sorted(tallies, key=_name_order)}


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
