"""`brute --count-only`: the classic space, counted by pattern and by selection."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.puzzles.numbers.kernels.candidates import candidates_each, space, space_size
from pipeline.puzzles.numbers.kernels.patterns import pattern_texts
from pipeline.puzzles.numbers.searches.base import TILES, tiles_column
from pipeline.puzzles.numbers.selections import Dealt, Listed
from pipeline.search import Batch, Column, Estimate, Table, split
from pipeline.tables import array_of

CANDIDATES = Column("candidates", "int64", "how many were tried")
LEGAL = Column("legal", "int64", "how many of them had a positive whole number at every step")
_COUNT_COLUMNS = (
    CANDIDATES,
    LEGAL,
    Column("solutions", "int64", "how many made a target"),
    Column("near_misses", "int64", "how many made no target, but came within `near` of one"),
)
COUNTS = [column.name for column in _COUNT_COLUMNS]
_PATTERN = Column("pattern", "string", "a template with its operators, such as `(a+b)*c`")
_SUBTOTALS = Table(
    "subtotals",
    "A row for each pattern in each shard. Only its sums by pattern mean anything.",
    (_PATTERN, *_COUNT_COLUMNS),
)
_SELECTIONS = Table("selections", "A row for each selection.", (TILES, *_COUNT_COLUMNS))

_SIX_TILE_SECONDS, _GROWTH_PER_TILE, _LEAST_SECONDS, _ROW_BYTES = 9e-4, 28, 5e-6, 6
_BATCH_SECONDS, _USUAL_SHARD_SECONDS, _LONG_SHARD_SECONDS = 0.2, 0.5, 30
_MAX_SUBTOTALS = 6_000_000


class BruteCounts:
    """What `Brute` does with `count_only`. A shard is a range of selections."""

    tables = (_SUBTOTALS, _SELECTIONS)

    def __init__(self, selections: Listed | Dealt, use_all: bool) -> None:
        self._selections, self._use_all = selections, use_all
        sizes = selections.sizes
        self._count = sum(count for _, count in sizes)
        self._max_size = max(size for size, _ in sizes)
        self._seconds = sum(_selection_seconds(size) * count for size, count in sizes)
        self._patterns = sum(
            candidates_each(span.tiles_used) for span in space(self._max_size, use_all)
        )

    def estimate(self, candidates: int) -> Estimate:
        shards = self._shard_count(math.ceil(self._seconds / _USUAL_SHARD_SECONDS))
        rows = self._count + self._patterns * shards
        return Estimate(
            size=candidates,
            unit="candidates",
            rows=rows,
            bytes=rows * _ROW_BYTES,
            seconds=self._seconds,
        )

    def shards(self, about: int) -> Sequence[range]:
        return split(self._count, self._shard_count(about))

    def scan(
        self, shard: range, targets: NDArray[np.int64], near: int
    ) -> Iterator[Batch | Counter[str]]:
        from pipeline.puzzles.numbers.kernels.counts import PatternCounter

        counter = PatternCounter(targets, near, self._max_size, self._use_all)
        permutations: Counter[int] = Counter()
        waiting = self._selections.stretch(shard)
        batch_size = math.ceil(_BATCH_SECONDS / _selection_seconds(self._max_size))
        while batch := list(itertools.islice(waiting, batch_size)):
            sizes = [len(selection.tiles) for selection in batch]
            for size, count in Counter(sizes).items():
                for span in space(size, self._use_all):
                    permutations[span.tiles_used] += len(span.permutations) * count
            counts = _count_columns(
                np.array([space_size(size, self._use_all) for size in sizes]),
                counter.add([selection.tiles for selection in batch]),
            )
            yield _SELECTIONS.batch(tiles=tiles_column(batch, 1), **counts)
            yield Counter({name: int(column.sum()) for name, column in counts.items()})
        for size, tried in sorted(permutations.items()):
            counts = _count_columns(np.full(candidates_each(size), tried), counter.by_pattern(size))
            yield _SUBTOTALS.batch(pattern=_pattern_column(size), **counts)

    def _shard_count(self, about: int) -> int:
        """Every shard writes a row for each pattern, so too many would be all output."""
        most = max(_MAX_SUBTOTALS // self._patterns, int(self._seconds / _LONG_SHARD_SECONDS))
        return min(about, most, self._count)


def _selection_seconds(size: int) -> float:
    return _LEAST_SECONDS + _SIX_TILE_SECONDS * math.pow(_GROWTH_PER_TILE, size - 6)


def _count_columns(candidates: NDArray[Any], found: NDArray[Any]) -> dict[str, NDArray[Any]]:
    return dict(zip(COUNTS, (candidates, *found), strict=True))


@functools.cache
def _pattern_column(size: int) -> pa.Array:
    return array_of(_PATTERN, pattern_texts(size))
