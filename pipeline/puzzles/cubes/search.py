"""Cubes: the options, the rules, the table and the summary."""

import dataclasses
import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

import numpy as np

from pipeline.errors import InputError
from pipeline.options import Numbers, between, expanded, number_set, option, quoted, switch
from pipeline.puzzles.distances import describe_distances, distance_findings, tally_distances
from pipeline.search import Batch, Column, Estimate, Findings, Results, Search, Table, split

_DIGITS, _FACES = "0123456789", 6
_NAMED = {
    "squares": [root**2 for root in range(1, 32)],
    "cubes": [root**3 for root in range(1, 10)],
    "primes": [n for n in range(2, 1000) if all(n % d for d in range(2, math.isqrt(n) + 1))],
    "calendar": list(range(1, 32)),
}
_SPOILERS_SHOWN = 5
_SAMPLES = 2000
_SECONDS_PER_TEST, _SECONDS_PER_ROW, _BYTES_PER_ROW, _BYTES_PER_MISS = 2e-11, 4e-7, 2.0, 0.3

_ARRANGEMENTS = Table(
    "arrangements",
    "A row for each choice of cubes that shows all the numbers, or nearly all.",
    (
        Column("cubes", "string", "Each cube's digits, ascending, with the cubes ascending."),
        Column("distance", "int32", "How many of the numbers can't be shown.", "dictionary"),
        Column("missing", "string", "Those numbers, with leading zeros. Null for a solution."),
    ),
)


def _read_show(value: object) -> str:
    if isinstance(value, str) and any(letter.isalpha() for letter in value):
        if (name := value.strip().lower()) not in _NAMED:
            raise InputError(f"{quoted(value)} is not {', '.join(_NAMED)} or a list of numbers")
        return name
    return number_set(0, 999, most=1000)(value)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Cubes(Search[range]):
    """Every way to put digits on cubes so that, side by side, they can show some numbers.

    sweep cubes
    sweep cubes --show calendar --near 0
    """

    name: ClassVar[str] = "cubes"

    cubes: int = option(2, between(1, 3), "How many cubes, from 1 to 3.")
    show: Numbers = option(
        "squares",
        _read_show,
        "squares, cubes, primes, calendar, or a list of numbers.",
        metavar="LIST",
    )
    repeats: bool = switch("A digit may be on a cube more than once.")
    no_flip: bool = switch("A 6 can't be turned over to show a 9, nor a 9 to show a 6.")
    near: int = option(1, between(0), "The most numbers that a near miss may fail to show.")

    def check(self) -> None:
        if len(longest := self._numbers[-1]) > self.cubes:
            raise InputError(
                f"--show: {longest} has {len(longest)} digits, so it needs --cubes {len(longest)}"
            )

    def tables(self) -> Sequence[Table]:
        return [_ARRANGEMENTS]

    def estimate(self) -> Estimate:
        distances = self._sampled_distances()
        kept = distances[distances <= self.near]
        rows, misses = (self._size * int(count) // _SAMPLES for count in (len(kept), kept.sum()))
        return Estimate(
            size=self._size,
            unit="arrangements",
            rows=rows,
            bytes=round(rows * _BYTES_PER_ROW + misses * _BYTES_PER_MISS),
            seconds=self._size * len(self._numbers) * _SECONDS_PER_TEST + rows * _SECONDS_PER_ROW,
        )

    def shards(self, about: int) -> Sequence[range]:
        return split(self._size, about)

    def scan(self, shard: range) -> Iterator[Batch | Counter[str]]:
        from pipeline.kernels.phrases import Vocabulary
        from pipeline.puzzles.cubes.kernel import scan_arrangements

        cubes, numbers = Vocabulary(self._kinds), Vocabulary(self._numbers)
        first = _unrank(shard.start, len(self._kinds), self.cubes)
        for rows in scan_arrangements(self._faces(), self._numbers, self._near, first, len(shard)):
            yield _ARRANGEMENTS.batch(
                cubes=cubes.join(rows.cubes),
                distance=rows.distances,
                missing=numbers.join(rows.missing, rows.distances),
            )
            missing = rows.missing[np.arange(self._near) < rows.distances[:, None]]
            spoiled = np.bincount(missing, minlength=len(self._numbers)).tolist()
            yield tally_distances(rows.distances) + Counter(
                dict(zip(self._numbers, spoiled, strict=True))
            )

    def findings(self, results: Results) -> Findings:
        findings = distance_findings(results.tally, self._near)
        spoilers = +Counter({number: results.tally[number] for number in self._numbers})
        solutions = results.head(_ARRANGEMENTS.name, 1, distance=0) if findings["solutions"] else []
        return {
            "arrangements": self._size,
            **findings,
            "example": solutions[0]["cubes"] if solutions else None,
            "spoilers": dict(spoilers.most_common()),
        }

    def describe(self, findings: Findings) -> Iterable[str]:
        yield f"{describe_distances(findings)}, of {findings['arrangements']:,} arrangements."
        if findings["example"]:
            yield f"One solution: {findings['example']}"
        if spoilers := list(findings["spoilers"].items())[:_SPOILERS_SHOWN]:
            each = ", ".join(f"{number} ({count:,})" for number, count in spoilers)
            yield f"Most often missing from a near miss: {each}."

    @functools.cached_property
    def _numbers(self) -> list[str]:
        """What must be shown, ascending, with leading zeros."""
        numbers = _NAMED.get(str(self.show)) or expanded(self.show)
        if self.show in ("squares", "cubes", "primes"):
            numbers = [number for number in numbers if number < 10**self.cubes]
        return [str(number).zfill(self.cubes) for number in numbers]

    @functools.cached_property
    def _kinds(self) -> list[str]:
        """Every cube there can be, ascending."""
        choose = itertools.combinations_with_replacement if self.repeats else itertools.combinations
        return ["".join(digits) for digits in choose(_DIGITS, _FACES)]

    @property
    def _size(self) -> int:
        return _count_arrangements(len(self._kinds), self.cubes)

    @property
    def _near(self) -> int:
        return min(self.near, len(self._numbers))

    def _faces(self) -> list[int]:
        """The digits that each cube can show, as a mask."""
        flipped = str.maketrans({} if self.no_flip else {"6": "69", "9": "69"})
        return [
            sum(1 << int(digit) for digit in set(cube.translate(flipped))) for cube in self._kinds
        ]

    def _sampled_distances(self) -> np.typing.NDArray[np.int64]:
        faces = np.array(self._faces(), np.int16)
        cubes = np.random.default_rng(0).choice(faces, (self.cubes, _SAMPLES, 1))
        bits = np.array([[1 << int(digit) for digit in text] for text in self._numbers], np.int16)
        shown = np.zeros((_SAMPLES, len(bits)), bool)
        for digits in itertools.permutations(bits.T):
            shown |= (cubes & np.array(digits)[:, None]).all(axis=0)
        return (~shown).sum(axis=1)


def _count_arrangements(kinds: int, cubes: int) -> int:
    return math.comb(kinds + cubes - 1, cubes)


def _unrank(rank: int, kinds: int, cubes: int) -> list[int]:
    """The cubes of the arrangement of this rank in ascending order."""
    chosen, kind = [], 0
    for others in reversed(range(cubes)):
        while rank >= (with_this_cube := _count_arrangements(kinds - kind, others)):
            rank -= with_this_cube
            kind += 1
        chosen.append(kind)
    return chosen
