"""The search: a row of counts for each choice of large tiles."""

import dataclasses
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import InputError
from pipeline.options import INT64_MAX, Numbers, between, expanded, number_set, option
from pipeline.puzzles.numbers.decks.choices import choice_blocks
from pipeline.puzzles.numbers.decks.counters import TargetCounter, fits_bitmaps, new_counter
from pipeline.puzzles.numbers.searches.base import solved_text, space_text, targets_option
from pipeline.puzzles.numbers.selections import (
    MAX_TILES,
    Dealt,
    Selection,
    Tiles,
    check_values_fit,
    deck_text,
    highest_selection,
    read_deck,
    tiles_text,
)
from pipeline.puzzles.spaces import Cost, overlaps
from pipeline.search import Batch, Column, Estimate, Findings, Results, Search, Table, split
from pipeline.wording import counted, listed

CHOICES = Table(
    "choices",
    "A row for each set of large tiles, over all the ways to fill the selection with small ones.",
    (
        Column("large_tiles", "string", "the tiles from the pool, ascending; null for none"),
        Column("large", "int32", "how many they are", "dictionary"),
        Column("selections", "int64", "the different selections that hold them", "dictionary"),
        Column("games", "int64", "those selections times the targets", "dictionary"),
        Column("solved", "int64", "the games that can be solved"),
        Column("weighted_games", "int64", "`games`, counting each way to deal", "dictionary"),
        Column("weighted_solved", "int64", "`solved`, counting each way to deal"),
    ),
)

_MAX_POOL_TILES = 1000
_MAX_FILLINGS, _MAX_CHOICES = 100_000, 10**8

# Rough costs, which only size the shards and batches.
_BITMAP_SECONDS = {3: 2e-7, 4: 5e-7, 5: 1.5e-6, 6: 6e-6, 7: 5e-5}
_REACH_SECONDS = {1: 5e-6, 2: 5e-6, 3: 1e-5, 4: 2e-5, 5: 4e-5, 6: 1.5e-4, 7: 2e-3, 8: 2e-2}
_REACH_GAME_SECONDS, _ROW_SECONDS, _ROW_BYTES = 2e-8, 3e-6, 8
_BATCH_SELECTIONS, _BATCH_SECONDS = 2**18, 2.0

_Array = NDArray[np.int64]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Decks(Search[range]):
    """Count the games that can be solved with every choice of large tiles, to find the best deck.

    A deck is the small tiles and --choose tiles of the pool. With no options this is all 2,555,190
    decks with four large tiles from 11-100. `sweep stats` then ranks them.

        sweep numbers decks --pool 12,25,37,50,62,75,87,100
        sweep numbers decks --pool 11-50 --choose 2
    """

    name = "numbers decks"
    _warm_ups: ClassVar = (
        {"pool": "25,50", "choose": 1, "small": "1-3", "count": 3},
        {"pool": "25,50", "choose": 1, "small": "1-3", "count": 2},
    )

    pool: Numbers = option(
        "11-100",
        number_set(1, most=_MAX_POOL_TILES),
        "The large tiles to choose from.",
        metavar="RANGE",
        repeated=True,
    )
    choose: int = option(4, between(1, MAX_TILES), "The large tiles in a deck.")
    small: Numbers = option(
        "1-10x2",
        lambda value: deck_text(read_deck(value)),
        "The tiles that every deck has (x2: two of each).",
        metavar="TILES",
    )
    count: int = option(6, between(1, MAX_TILES), "The tiles in a selection.")
    large: Numbers = option(
        "0-4",
        number_set(0, MAX_TILES, most=MAX_TILES + 1),
        "Only selections with this many large tiles, such as 2 or 1-3.",
        metavar="RANGE",
        repeated=True,
    )
    targets: Numbers = targets_option(min_target=1)

    def check(self) -> None:
        if shared := sorted(self._small.keys() & self._pool):
            raise InputError(f"--pool and --small both have {listed(shared)}: only one may")
        if self.choose > len(self._pool):
            pool = counted(len(self._pool), "tile")
            raise InputError(f"--choose: {self.choose} is more than the pool's {pool}")
        if not self._large_counts:
            raise InputError(
                f"no selection of {counted(self.count, 'tile')} has --large {self.large}, when a "
                f"deck has {self.choose} large and {self._small.total():,} small"
            )
        check_values_fit(self._highest_selection)
        self._check_size()

    def _check_size(self) -> None:
        choices, fillings = sum(self._choice_counts), max(self._filling_counts)
        for things, count, limit, flags in (
            ("decks", self._deck_count, _MAX_CHOICES, "--pool or --choose"),
            ("choices of large tiles", choices, _MAX_CHOICES, "--pool or --large"),
            ("ways to add small tiles", fillings, _MAX_FILLINGS, "--small"),
        ):
            if count > limit:
                raise InputError(
                    f"there are {count:,} {things}, and the limit is {limit:,}: "
                    f"use a smaller {flags}"
                )
        deals = math.comb(self._small.total() + self.choose, self.count)
        if deals * len(self._targets) > INT64_MAX:
            raise InputError("a deck's weighted games must be below 2^63: use a smaller --small")
        if excess := Cost(seconds=sum(self._selection_counts) * self._selection_seconds).excess():
            raise InputError(f"this would {excess}: use a smaller --pool, --count or --targets")

    def tables(self) -> Sequence[Table]:
        return [CHOICES]

    def estimate(self) -> Estimate:
        selections, rows = sum(self._selection_counts), sum(self._choice_counts)
        seconds = selections * self._selection_seconds + rows * _ROW_SECONDS
        return Estimate(
            size=selections, unit="selections", rows=rows, bytes=rows * _ROW_BYTES, seconds=seconds
        )

    def shards(self, about: int) -> Sequence[range]:
        """Ranges of rows that hold about as many selections each."""
        ends = {self._rows_before(part.stop) for part in split(sum(self._selection_counts), about)}
        return list(itertools.starmap(range, itertools.pairwise(sorted({0, *ends}))))

    def scan(self, shard: range) -> Iterator[Batch | Counter[str]]:
        counter = new_counter(self._highest_selection, self._targets)
        for index, span in overlaps(self._choice_counts, shard):
            large = self._large_counts[index]
            fillings = self._fillings(self.count - large)
            tiles = np.array([filling.tiles for filling in fillings], np.int64)
            weights = np.array([filling.weight for filling in fillings], np.int64)
            for block in choice_blocks(self._pool, large, span):
                for start in range(0, len(block), self._batch_size):
                    choices = block[start : start + self._batch_size]
                    yield from self._count(counter, choices, tiles, weights)

    def _count(
        self, counter: TargetCounter, choices: _Array, fillings: _Array, weights: _Array
    ) -> Iterator[Batch | Counter[str]]:
        rows, large = choices.shape
        solved, weighted_solved = np.zeros((2, rows), np.int64)
        for part in split(len(fillings), math.ceil(len(fillings) / (self._batch_size // rows))):
            counts = counter.solved(choices, fillings[part])
            solved += counts.sum(axis=0)
            weighted_solved += weights[part] @ counts
            yield Counter()
        yield CHOICES.batch(
            large_tiles=[tiles_text(choice) or None for choice in choices.tolist()],
            large=np.full(rows, large, np.int32),
            selections=np.full(rows, len(fillings)),
            games=np.full(rows, len(fillings) * len(self._targets)),
            solved=solved,
            weighted_games=np.full(rows, weights.sum() * len(self._targets)),
            weighted_solved=weighted_solved,
        )
        yield Counter({f"solved_{large}": int(solved.sum())})

    def findings(self, results: Results) -> Findings:
        choices = np.zeros(MAX_TILES + 1, np.int64)  # From the rows, for an unfinished run.
        for batch in results.batches(CHOICES.name, ["large"]):
            choices += np.bincount(np.from_dlpack(batch["large"]), minlength=len(choices))
        by_large = [
            {
                "large": large,
                "games": int(choices[large]) * fillings * len(self._targets),
                "solved": results.tally[f"solved_{large}"],
            }
            for large, fillings in zip(self._large_counts, self._filling_counts, strict=True)
            if choices[large]
        ]
        games = sum(each["games"] for each in by_large)
        return {
            "decks": self._deck_count,
            "selections": games // len(self._targets),
            "targets": len(self._targets),
            "games": games,
            "solved": sum(each["solved"] for each in by_large),
            "by_large": by_large,
        }

    def describe(self, findings: Findings) -> Iterator[str]:
        decks = counted(findings["decks"], "deck")
        yield f"{solved_text(findings)}: {decks}, {space_text(findings)}."
        if len(findings["by_large"]) > 1:
            for each in findings["by_large"]:
                yield f"With {counted(each['large'], 'large tile')}, {solved_text(each)}."

    @cached_property
    def _pool(self) -> list[int]:
        return expanded(self.pool)

    @cached_property
    def _small(self) -> Counter[int]:
        return read_deck(self.small)

    @cached_property
    def _targets(self) -> _Array:
        return np.array(expanded(self.targets), np.int64)

    @property
    def _deck_count(self) -> int:
        return math.comb(len(self._pool), self.choose)

    @cached_property
    def _large_counts(self) -> list[int]:
        """Those of `large` that a selection can have. The next three have a count for each."""
        possible = range(self.count - self._small.total(), min(self.choose, self.count) + 1)
        return [large for large in expanded(self.large) if large in possible]

    @cached_property
    def _choice_counts(self) -> list[int]:
        return [math.comb(len(self._pool), large) for large in self._large_counts]

    @cached_property
    def _filling_counts(self) -> list[int]:
        return [self._dealt(self.count - large).sizes[0][1] for large in self._large_counts]

    @cached_property
    def _selection_counts(self) -> list[int]:
        return list(map(math.prod, zip(self._choice_counts, self._filling_counts, strict=True)))

    def _dealt(self, size: int) -> Dealt:
        return Dealt(self._small, size, range(size + 1))

    def _fillings(self, size: int) -> list[Selection]:
        """Every way to take this many small tiles."""
        return list(self._dealt(size).stretch(range(_MAX_FILLINGS))) if size else [Selection((), 1)]

    def _rows_before(self, selection: int) -> int:
        parts = overlaps(self._selection_counts, range(selection))
        return sum(len(part) // self._filling_counts[index] for index, part in parts)

    @cached_property
    def _highest_selection(self) -> Tiles:
        small, max_large = self._small.elements(), self._large_counts[-1]
        return highest_selection(small, self._pool, self.count, max_large)

    @property
    def _batch_size(self) -> int:
        """In selections."""
        return max(1, min(_BATCH_SELECTIONS, int(_BATCH_SECONDS / self._selection_seconds)))

    @cached_property
    def _selection_seconds(self) -> float:
        if fits_bitmaps(self._highest_selection, int(self._targets[-1])):
            return _BITMAP_SECONDS[self.count] * max(1, int(self._targets[-1]) / 1000)
        return _REACH_SECONDS[self.count] + len(self._targets) * _REACH_GAME_SECONDS
