"""Magic squares: the options, the tables and the summary."""

import dataclasses
import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

import numpy as np

from pipeline.errors import InputError
from pipeline.options import Numbers, between, expanded, integer, option, quoted, switch
from pipeline.puzzles.distances import describe_distances, distance_findings, distance_key
from pipeline.puzzles.examples import example_count
from pipeline.puzzles.magic import crosses, elimination
from pipeline.puzzles.magic.parsing import (
    MAX_MAGNITUDE,
    parse_given,
    read_givens,
    read_numbers,
    read_order,
)
from pipeline.puzzles.magic.rules import Puzzle, Subspace
from pipeline.puzzles.spaces import Cost, overlaps
from pipeline.search import Batch, Column, Estimate, Findings, Results, Search, Table, split

_SUBSPACES_SAMPLED = 5
_SECONDS_PER_CELL, _BYTES_PER_CELL = 1.2e-8, 0.65
KINDS = ("canonical", "pandiagonal", "associative")

_DISTANCE = Column(
    "distance", "int32", "How many rows, columns and main diagonals miss the sum.", "dictionary"
)
_SQUARES = Table(
    "squares",
    "A row for each magic square and each near miss.",
    (
        Column("cells", "string", "The numbers, row by row."),
        _DISTANCE,
        Column("canonical", "bool", "It is the least of its 8 rotations and reflections."),
        Column("pandiagonal", "bool", "It is magic, and so is every broken diagonal."),
        Column("associative", "bool", "It is magic, and all opposite cells have the same total."),
    ),
)
_SUBTOTALS = Table(
    "subtotals",
    "A row for each distance in each shard. Sum them for the whole count.",
    (_DISTANCE, Column("squares", "int64", "How many squares the shard counted.")),
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Magic(Search[range]):
    """Every magic square that some numbers make, and the near misses.

    sweep magic --order 4
    sweep magic --order 5 --unique --count-only
    """

    name: ClassVar[str] = "magic"
    _warm_ups: ClassVar[tuple[dict[str, object], ...]] = (
        {},
        {"order": 5, "numbers": "1-5 21-25 61-65 181-185 541-545", "given": "r3c3=1"},
    )

    order: int = option(3, read_order, "The side of the square, from 3 to 5.")
    numbers: Numbers | None = option(
        None,
        read_numbers,
        "Different whole numbers, at least one for each cell. By default, 1 to order².",
        metavar="LIST",
    )
    sum: int | None = option(
        None, integer, "What each line adds up to. By default, the numbers' total / order."
    )
    given: str | Sequence[str] = option(
        (), read_givens, "A fixed cell, such as r3c3=1.", metavar="CELL=N", repeated=True
    )
    unique: bool = switch("Keep only the least of each square's 8 rotations and reflections.")
    near: int | None = option(
        None, between(0), "The most lines that may miss the sum. By default 1, or 0 for order 5."
    )
    count_only: bool = switch("Count the squares, and don't write them.")

    def check(self) -> None:
        self._default("numbers", f"1-{self.order**2}")
        self._default("near", int(self.order < 5))
        numbers = expanded(self.numbers)
        if len(numbers) < self.order**2:
            raise InputError(
                f"--numbers: {quoted(self.numbers)} is {len(numbers)} numbers, "
                f"and order {self.order} needs at least {self.order**2}"
            )
        if self.sum is None:
            self._default("sum", self._implied_sum(numbers))
        self._check_sum()
        self._check_givens(numbers)
        self._checked_cost()

    def tables(self) -> Sequence[Table]:
        return [_SUBTOTALS if self.count_only else _SQUARES]

    def estimate(self) -> Estimate:
        cells, givens = self.order**2, len(self.given)
        size = math.perm(len(self._puzzle.numbers) - givens, cells - givens)
        return self._checked_cost().estimate(size, "arrangements", cells * _BYTES_PER_CELL)

    def shards(self, about: int) -> Sequence[range]:
        return split(sum(subspace.size for subspace in self._subspaces()), about)

    def scan(self, shard: range) -> Iterator[Batch | Counter[str]]:
        subspaces = self._subspaces()
        shares = overlaps((subspace.size for subspace in subspaces), shard)
        parts = [(subspaces[index], part) for index, part in shares]
        return self._count(parts) if self.count_only else self._write(parts)

    def findings(self, results: Results) -> Findings:
        findings = {"sum": self.sum, **distance_findings(results.tally, self._puzzle.near)}
        if self.count_only:
            return findings
        # Subspaces come in order of distance, so the first row is one of the nearest.
        count = example_count(findings["solutions"])
        rows = results.head(_SQUARES.name, count or 1)
        shown = {"example": next(iter(rows), None), "examples": rows[:count]}
        return findings | {kind: results.tally[kind] for kind in KINDS} | shown

    def describe(self, findings: Findings) -> Iterable[str]:
        noun = "canonical magic square" if self.unique else "magic square"
        yield f"{describe_distances(findings, noun)}, with the sum {self.sum}."
        if findings["solutions"] and not self.count_only:
            kinds = (f"{findings[kind]:,} {kind}" for kind in (KINDS[1:] if self.unique else KINDS))
            yield f"Of the magic squares: {', '.join(kinds)}."
        if not findings["solutions"] and (
            reason := self._puzzle.why_no_total() or self._puzzle.why_no_centre()
        ):
            yield f"No square can be magic: {reason}."
        if len(findings.get("examples", ())) == findings["solutions"] > 0:
            for row in findings["examples"]:
                yield ""
                yield from draw(row["cells"].split(), self.order)
        elif example := findings.get("example"):
            distance = example["distance"]
            yield f"One at distance {distance}:" if distance else "One of them:"
            yield from draw(example["cells"].split(), self.order)

    @functools.cached_property
    def _puzzle(self) -> Puzzle:
        givens = tuple(
            ((row - 1) * self.order + column - 1, number)
            for row, column, number in map(parse_given, self.given)
        )
        numbers = tuple(expanded(self.numbers))
        near = min(integer(self.near), 2 * self.order + 2)
        return Puzzle(self.order, numbers, integer(self.sum), givens, self.unique, near)

    def _default(self, name: str, value: object) -> None:
        if getattr(self, name) is None:
            object.__setattr__(self, name, value)

    def _implied_sum(self, numbers: list[int]) -> int:
        if len(numbers) > self.order**2:
            raise InputError(
                f"--sum is needed: there are {len(numbers):,} numbers for {self.order**2} cells"
            )
        if sum(numbers) % self.order:
            raise InputError(
                f"--numbers: they add up to {sum(numbers)}, which {self.order} rows can't share "
                "equally. For near misses, give a --sum and --near 2 or more"
            )
        return sum(numbers) // self.order

    def _check_sum(self) -> None:
        if abs(self._puzzle.sum) > self.order * MAX_MAGNITUDE:
            raise InputError(f"--sum: {self.sum} is out of range: no line can add up to it")
        # With the wrong total, a row and a column both miss.
        if self._puzzle.near < 2 and (reason := self._puzzle.why_no_total()):
            raise InputError(
                f"--sum: no square has the sum {self.sum}: {reason}. "
                "For near misses, give --near 2 or more"
            )

    def _check_givens(self, numbers: list[int]) -> None:
        seen: dict[object, str] = {}
        for text in self.given:
            row, column, number = parse_given(text)
            if not (1 <= row <= self.order and 1 <= column <= self.order):
                raise InputError(
                    f"--given: {text} is off the square: rows and columns are 1 to {self.order}"
                )
            if number not in numbers:
                raise InputError(
                    f"--given: {text} is not one of the numbers {quoted(self.numbers)}"
                )
            for what, key in (("cell", (row, column)), ("number", number)):
                if seen.setdefault(key, text) != text:
                    raise InputError(f"--given: {seen[key]} and {text} use the same {what}")
            if self.unique and not 2 * row == 2 * column == self.order + 1:
                raise InputError(
                    f"--unique can't go with --given {text}: "
                    "turning a square moves every cell but the centre"
                )

    def _checked_cost(self) -> Cost:
        """It is summed from the least distance, so that a refusal can name a `--near` that fits."""
        total, kept = Cost(), 0 if self.count_only else 1 / 8 if self.unique else 1
        for distance in range(self._puzzle.near + 1):
            cost = _search_cost(self._puzzle, distance, self.count_only)
            cost = cost._replace(rows=cost.rows * kept, rows_margin=cost.rows_margin * kept)
            total = total.plus(cost.written(self.order**2 * _SECONDS_PER_CELL))
            if excess := total.excess():
                fewer = f"--near {distance - 1}" if distance else "fewer --numbers"
                count = ", --count-only" if not Cost(0, total.seconds).excess() else ""
                reach = f"up to distance {distance}, " if distance < self._puzzle.near else ""
                raise InputError(
                    f"{reach}this search would {excess}: "
                    f"ask for {fewer}{count} or more --given cells"
                )
        return total

    def _subspaces(self) -> list[Subspace]:
        distances = range(self._puzzle.near + 1)
        return [each for distance in distances for each in _subspaces_at(self._puzzle, distance)]

    def _count(self, parts: list[tuple[Subspace, range]]) -> Iterator[Batch | Counter[str]]:
        totals = [0] * (self._puzzle.near + 1)
        for subspace, part in parts:
            for count in subspace.counts(part):
                totals[subspace.distance] += count
                yield Counter({distance_key(subspace.distance): count})
        yield _SUBTOTALS.batch(distance=range(len(totals)), squares=totals)

    def _write(self, parts: list[tuple[Subspace, range]]) -> Iterator[Batch | Counter[str]]:
        from pipeline.kernels.phrases import Vocabulary
        from pipeline.puzzles.magic.kernels.squares import kinds

        numbers = Vocabulary(map(str, self._puzzle.numbers))
        for subspace, part in parts:
            for squares in subspace.squares(part):
                flags = kinds(self._puzzle, squares, magic=not subspace.distance)
                distances = np.full(len(squares), subspace.distance, np.int32)
                yield _SQUARES.batch(cells=numbers.join(squares), distance=distances, **flags)
                yield Counter({distance_key(subspace.distance): len(squares)})
                if not subspace.distance:
                    yield Counter({kind: int(flags[kind].sum()) for kind in KINDS})


def _subspaces_at(puzzle: Puzzle, distance: int) -> Sequence[Subspace]:
    if crosses.applies(puzzle):
        return crosses.subspaces(puzzle)
    return elimination.subspaces(puzzle, distance)


@functools.lru_cache(maxsize=64)
def _search_cost(puzzle: Puzzle, distance: int, count_only: bool) -> Cost:
    """The cost of one distance, from a sample of its subspaces of each size."""
    by_size = defaultdict(list)
    for subspace in _subspaces_at(puzzle, distance):
        by_size[subspace.size].append(subspace)
    cost = Cost()
    for alike in by_size.values():
        for share in split(len(alike), _SUBSPACES_SAMPLED):
            cost = cost.plus(alike[share[len(share) // 2]].cost(count_only), len(share))
    return cost


def draw(cells: list[str], order: int) -> Iterator[str]:
    width = max(map(len, cells))
    for start in range(0, len(cells), order):
        yield "".join(cell.rjust(width + 2) for cell in cells[start : start + order])
