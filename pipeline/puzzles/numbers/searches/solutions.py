"""Every distinct expression that makes a target, or comes near one.

Two expressions are the same if they are equal once nested sums and nested products are flattened,
their terms taken in any order, and equal tiles taken as one. An expression is *padded* if some but
not all terms of a sum in it cancel to 0, or some but not all factors of a product cancel to 1.
"""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from pipeline.options import switch
from pipeline.puzzles.numbers.searches.base import (
    TILES,
    WEIGHT,
    solved_text,
    space_text,
    tiles_column,
)
from pipeline.puzzles.numbers.searches.hits import (
    HIT_COLUMNS,
    NEAR_MISS_NOTE,
    HitsSearch,
    describe_hits,
)
from pipeline.search import Batch, Column, Estimate, Findings, Results, Table

SOLUTIONS = Table(
    "solutions", f"Every distinct expression near a target, once. {NEAR_MISS_NOTE}", HIT_COLUMNS
)
COUNTS = Table(
    "counts",
    "A row for each selection and target.",
    (
        TILES,
        WEIGHT,
        Column("target", "int64", "the number to make", "dictionary"),
        Column("solutions", "int64", "the expressions that make it", "dictionary"),
        Column(
            "near_misses",
            "int64",
            "those 1 to `near` away, whichever target their row names",
            "dictionary",
        ),
    ),
)

# Rough figures for a selection of each size, which only size the shards and the disk check.
_FORMS = {1: 1, 2: 6, 3: 35, 4: 320, 5: 3800, 6: 56_000, 7: 950_000}
_PADDED_SHARE = 1.55
_SELECTION_SECONDS, _FORM_SECONDS, _ROW_SECONDS, _ROW_BYTES = 1e-5, 2e-8, 2e-7, 8
_BATCH_ROWS, _BATCH_SELECTIONS = 2**17, 50


@dataclasses.dataclass(frozen=True, kw_only=True)
class Solutions(HitsSearch):
    """List every distinct expression that makes a target, or comes near one.

    With no options this is the whole game, which has 181 million.

        sweep numbers solutions --tiles "25 50 75 100 3 6"
    """

    name = "numbers solutions"
    _warm_ups: ClassVar = ({"tiles": "1 2"},)

    padded: bool = switch("Keep expressions with parts that cancel, such as x * 1 and x + 5 - 5.")

    def tables(self) -> Sequence[Table]:
        return [SOLUTIONS, COUNTS]

    def estimate(self) -> Estimate:
        forms = self._total(_FORMS) * (_PADDED_SHARE if self.padded or self.use_all else 1)
        hits, games = forms * self._share_near_targets(), self._selection_count * self._target_count
        return Estimate(
            size=self._selection_count,
            unit="selections",
            rows=int(hits) + games,
            bytes=int(hits * _ROW_BYTES) + 2 * games,
            seconds=self._selection_count * _SELECTION_SECONDS
            + forms * _FORM_SECONDS
            + (hits + games) * _ROW_SECONDS,
        )

    def scan(self, shard: range) -> Iterator[Batch | Counter[str]]:
        from pipeline.puzzles.numbers.kernels.solutions import SolutionLister

        targets = self._targets
        lister = SolutionLister(targets, self.near, use_all=self.use_all, padded=self.padded)
        batch_size = min(_BATCH_ROWS // len(targets), _BATCH_SELECTIONS)
        for group, (columns, counts) in self._in_batches(shard, batch_size, lister.list):
            yield SOLUTIONS.batch(tiles=tiles_column(group, counts.rows), **columns)
            yield COUNTS.batch(
                tiles=tiles_column(group, len(targets)),
                weight=np.repeat([selection.weight for selection in group], len(targets)),
                target=np.tile(targets, len(group)),
                solutions=counts.solutions.ravel(),
                near_misses=counts.near_misses.ravel(),
            )
            solved = int(np.count_nonzero(counts.solutions))
            yield Counter(solutions=int(counts.solutions.sum()), solved=solved)

    def findings(self, results: Results) -> Findings:
        return {
            "selections": results.rows["counts"] // self._target_count,
            "targets": self._target_count,
            "games": results.rows["counts"],
            "solved": results.tally["solved"],
            **self._hit_findings(results),
        }

    def describe(self, findings: Findings) -> Iterator[str]:
        yield from map(self._describe_row, findings["first"])
        yield f"{describe_hits(findings)}."
        if findings["games"] > 1:
            yield f"{solved_text(findings)}: {space_text(findings)}."
        if findings["targets"] > 1 and self.near:
            yield NEAR_MISS_NOTE
