"""Cubes: the options, the rules, the table and the summary."""

import dataclasses
import functools
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import InputError
from pipeline.options import Numbers, between, expanded, number_set, option, quoted, switch, words
from pipeline.puzzles.distances import describe_distances, distance_findings, tally_distances
from pipeline.puzzles.examples import example_count
from pipeline.puzzles.spaces import Cost, relative_margin
from pipeline.search import Batch, Column, Estimate, Findings, Results, Search, Table, split
from pipeline.wording import counted

_DIGITS, _FACES, _MAX_CUBES = "0123456789", 6, 3
_NAMED = {
    "squares": [root**2 for root in range(1, 32)],
    "cubes": [root**3 for root in range(1, 10)],
    "primes": [n for n in range(2, 1000) if all(n % d for d in range(2, math.isqrt(n) + 1))],
    "calendar": list(range(1, 32)),
}
_MOST_MISSED_SHOWN = 5
_SAMPLED_TESTS = 500_000
_SECONDS_PER_PAIR, _SECONDS_PER_NEED, _SECONDS_PER_THIRD = 1e-8, 2e-9, 3e-10
_SECONDS_PER_TEST, _SECONDS_PER_ROW, _SECONDS_PER_MISS = 2e-11, 3e-7, 3e-8
_BYTES_PER_ROW, _BYTES_PER_MISS = 2.0, 0.3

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


def _read_given(value: object) -> str:
    cubes = words(value)
    for cube in cubes:
        if not re.fullmatch(f"[0-9]{{{_FACES}}}", cube):
            raise InputError(f"{quoted(cube)} is not a cube: a cube is six digits, such as 056789")
    if not 1 <= len(cubes) <= _MAX_CUBES:
        raise InputError(f"{len(cubes)} cubes are given: there must be from 1 to {_MAX_CUBES}")
    return " ".join(sorted("".join(sorted(cube)) for cube in cubes))


class _Default(int):
    """The default of `--cubes`, which `--given` may override. An explicit number must match it."""


def _read_cubes(value: object) -> int:
    return value if isinstance(value, _Default) else between(1, _MAX_CUBES)(value)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Cubes(Search[range]):
    """Every way to put digits on cubes so that, side by side, they can show some numbers.

    sweep cubes
    sweep cubes --show calendar --near 0
    sweep cubes --given "056789 123489"
    """

    name: ClassVar[str] = "cubes"
    _warm_ups: ClassVar[tuple[dict[str, object], ...]] = ({},)

    cubes: int = option(_Default(2), _read_cubes, "How many cubes, from 1 to 3.")
    show: Numbers = option(
        "squares",
        _read_show,
        "squares, cubes, primes, calendar, or a list of numbers.",
        metavar="LIST",
    )
    repeats: bool = switch("A digit may be on a cube more than once.")
    no_flip: bool = switch("A 6 can't be turned over to show a 9, nor a 9 to show a 6.")
    near: int = option(1, between(0), "The most numbers that a near miss may fail to show.")
    given: str | Sequence[str] | None = option(
        None,
        _read_given,
        "Judge only these cubes, however far they are from a solution.",
        metavar="CUBES",
    )

    def check(self) -> None:
        if self._given and not isinstance(self.cubes, _Default) and self.cubes != len(self._given):
            raise InputError(f"--cubes is {self.cubes}, but --given has {len(self._given)}")
        object.__setattr__(self, "cubes", len(self._given) or int(self.cubes))
        for cube in self._given:
            if cube not in self._kinds:
                raise InputError(f"--given: {cube} has a digit twice, so it needs --repeats")
        if len(longest := self._numbers[-1]) > self.cubes:
            raise InputError(
                f"--show: {longest} has {len(longest)} digits, so it needs --cubes {len(longest)}"
            )

    def tables(self) -> Sequence[Table]:
        return [_ARRANGEMENTS]

    def estimate(self) -> Estimate:
        cost, misses = (Cost(rows=1), 0.0) if self.given else self._sampled_cost()
        bytes_per_row = _BYTES_PER_ROW + misses * _BYTES_PER_MISS
        cost = cost.written(_SECONDS_PER_ROW + misses * _SECONDS_PER_MISS)
        return cost.estimate(self._size, "arrangements", bytes_per_row)

    def shards(self, about: int) -> Sequence[range]:
        return split(self._size, about)

    def scan(self, shard: range) -> Iterator[Batch | Counter[str]]:
        from pipeline.kernels.phrases import Vocabulary
        from pipeline.puzzles.cubes.kernels.arrangements import scan_arrangements

        cubes, numbers = Vocabulary(self._kinds), Vocabulary(self._numbers)
        given = [self._kinds.index(cube) for cube in self._given]
        first = given or _unrank(shard.start, len(self._kinds), self.cubes)
        for rows in scan_arrangements(self._faces(), self._numbers, self._near, first, len(shard)):
            yield _ARRANGEMENTS.batch(
                cubes=cubes.join(rows.cubes),
                distance=rows.distances,
                missing=numbers.join(rows.missing, rows.distances),
            )
            missing = rows.missing[np.arange(self._near) < rows.distances[:, None]]
            misses = np.bincount(missing, minlength=len(self._numbers)).tolist()
            yield tally_distances(rows.distances) + Counter(
                dict(zip(self._numbers, misses, strict=True))
            )

    def findings(self, results: Results) -> Findings:
        findings = distance_findings(results.tally, self._near)
        spoilers = +Counter({number: results.tally[number] for number in self._numbers})
        rows = results.head(_ARRANGEMENTS.name, example_count(findings["solutions"]), distance=0)
        return {
            "arrangements": self._size,
            **findings,
            "example": rows[0]["cubes"] if rows else None,
            "examples": [row["cubes"] for row in rows],
            "spoilers": dict(spoilers.most_common()),
        }

    def describe(self, findings: Findings) -> Iterable[str]:
        if self.given:
            missing, numbers = sorted(findings["spoilers"]), counted(len(self._numbers), "number")
            if missing:
                yield f"{self.given} can't show {len(missing):,} of {numbers}: {' '.join(missing)}"
            else:
                yield f"{self.given} is a solution: it shows every number."
            return
        yield f"{describe_distances(findings)}, of {findings['arrangements']:,} arrangements."
        if 0 < len(findings["examples"]) < findings["solutions"]:
            yield f"One solution: {findings['example']}"
        else:
            yield from (f"  {cubes}" for cubes in findings["examples"])
        if spoilers := list(findings["spoilers"].items())[:_MOST_MISSED_SHOWN]:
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
    def _given(self) -> list[str]:
        return words(self.given or "")

    @property
    def _size(self) -> int:
        return 1 if self.given else _count_arrangements(len(self._kinds), self.cubes)

    @property
    def _near(self) -> int:
        return len(self._numbers) if self.given else min(self.near, len(self._numbers))

    def _faces(self) -> list[int]:
        """The digits that each cube can show, as a mask."""
        flipped = str.maketrans({} if self.no_flip else {"6": "69", "9": "69"})
        return [
            sum(1 << int(digit) for digit in set(cube.translate(flipped))) for cube in self._kinds
        ]

    def _sampled_cost(self) -> tuple[Cost, float]:
        """The cost of the scan, and the mean distance of its rows, from random arrangements."""
        numbers, samples = len(self._numbers), _SAMPLED_TESTS // max(len(self._numbers), 10)
        faces = np.array(self._faces(), np.int16)
        cubes = np.random.default_rng(0).choice(faces, (self.cubes, samples, 1))
        distances = self._distances(cubes)
        kept = distances[distances <= self.near]
        # The kernel tries last cubes only where a cube with every digit would be near enough.
        cubes[-1] = -1
        least = self._distances(cubes)
        needs = np.minimum(numbers, numbers * (self._near + 1) / (least + 1)).mean()
        pairs = _count_arrangements(len(faces), self.cubes - 1)
        seconds = pairs * (_SECONDS_PER_PAIR + needs * _SECONDS_PER_NEED)
        tried = self._size * (least <= self.near).mean()
        seconds += tried * (_SECONDS_PER_THIRD + numbers * _SECONDS_PER_TEST)
        rows = self._size * max(len(kept), 1) / samples
        margin = rows * relative_margin([max(len(kept), 1)])
        return Cost(rows, float(seconds), margin), float(kept.mean()) if len(kept) else 0.0

    def _distances(self, cubes: NDArray[np.int16]) -> NDArray[np.int64]:
        bits = np.array([[1 << int(digit) for digit in text] for text in self._numbers], np.int16)
        shown = np.zeros((cubes.shape[1], len(bits)), bool)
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
