"""The classic search: every permutation of the tiles, choice of operators and postfix template."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from pipeline.options import switch
from pipeline.puzzles.numbers.kernels.candidates import Span, space_size, spans_from
from pipeline.puzzles.numbers.searches.base import TILES, tiles_column
from pipeline.puzzles.numbers.searches.brute_counts import CANDIDATES, COUNTS, LEGAL, BruteCounts
from pipeline.puzzles.numbers.searches.hits import (
    HIT_COLUMNS,
    NEAR_MISS_NOTE,
    HitsSearch,
    describe_hits,
)
from pipeline.puzzles.numbers.selections import Selection, tiles_text
from pipeline.puzzles.spaces import overlaps
from pipeline.search import Batch, Column, Estimate, Findings, Results, Table, split
from pipeline.wording import counted

SOLUTIONS = Table(
    "solutions",
    f"Every legal candidate near a target, in its own order and grouping. {NEAR_MISS_NOTE}",
    (
        *HIT_COLUMNS,
        Column("rpn", "string", "the candidate in postfix, such as `100 6 + 3 *`"),
        Column("permutation", "int32", "the rank of its choice of the ascending tiles"),
        Column("signs", "int32", "the rank of its operators as `rpn` lists them, by `+ - * /`"),
        Column(
            "template",
            "int32",
            "the rank of its template, a number before an operator",
            "dictionary",
        ),
        Column("candidate", "int64", "its index in the selection's space, from 0"),
    ),
)
SUBTOTALS = Table(
    "subtotals",
    "A row for each selection in a shard. Its sums prove that the space was covered.",
    (TILES, CANDIDATES, LEGAL),
)

# Rough figures, which only size the shards and the disk check.
_LEGAL_SHARE, _CANDIDATE_SECONDS, _ROW_SECONDS, _ROW_BYTES = 0.15, 6e-10, 6e-7, 14
_SHARDS_FOR_ONE_SELECTION = 16
CLOSE = 10
"""A result is worth showing on the way to a match if it is less than this far away."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Brute(HitsSearch):
    """Try every permutation of the tiles with every choice of operators and postfix template.

    Nothing is merged: equal tiles count as different cards. A shard is a range of candidates, and
    does the permutations that begin in it.

        sweep numbers brute --tiles "25 50 75 100 3 6" --target 952
        sweep numbers brute --count-only
    """

    name = "numbers brute"
    _warm_ups: ClassVar = tuple(
        {"tiles": "1 2", "targets": 3, "count_only": on} for on in (False, True)
    )

    count_only: bool = switch("Count by template and by signs, and write no expression.")

    def tables(self) -> Sequence[Table]:
        return BruteCounts.tables if self.count_only else [SOLUTIONS, SUBTOTALS]

    def estimate(self) -> Estimate:
        size = self._candidate_count
        if self.count_only:
            return self._counts.estimate(size)
        rows = int(size * _LEGAL_SHARE * self._share_near_targets())
        return Estimate(
            size=size,
            unit="candidates",
            rows=rows,
            bytes=rows * _ROW_BYTES,
            seconds=size * _CANDIDATE_SECONDS + rows * _ROW_SECONDS,
            min_shards=min(_SHARDS_FOR_ONE_SELECTION, 1 + size // 10**6),
        )

    def shards(self, about: int) -> Sequence[range]:
        if self.count_only:
            return self._counts.shards(about)
        return split(self._candidate_count, about)

    def scan(self, shard: range) -> Iterator[Batch | Counter[str]]:
        if self.count_only:
            return self._counts.scan(shard, self._targets, self.near)
        return self._scan_rows(shard)

    def _scan_rows(self, shard: range) -> Iterator[Batch | Counter[str]]:
        from pipeline.puzzles.numbers.kernels.brute import CandidateScanner

        scanner = CandidateScanner(self._targets, self.near)
        for selection, spans in self._work_in(shard):
            candidates, legal = sum(span.candidates for span in spans), 0
            for span in spans:
                for more_legal, hits in scanner.scan_span(selection.tiles, span):
                    legal += more_legal
                    tiles = tiles_column([selection], len(hits["value"]))
                    yield SOLUTIONS.batch(tiles=tiles, **hits)
                    yield Counter(solutions=int((hits["distance"] == 0).sum()))
            yield SUBTOTALS.batch(
                tiles=[tiles_text(selection.tiles)], candidates=[candidates], legal=[legal]
            )
            yield Counter(candidates=candidates, legal=legal)

    def findings(self, results: Results) -> Findings:
        counts = {name: results.tally[name] for name in COUNTS}
        if self.count_only:
            return counts | {"first": [], "closer": []}
        closer = list(_successively_closer(results)) if self._is_one_game else []
        return counts | self._hit_findings(results) | {"closer": closer}

    def describe(self, findings: Findings) -> Iterator[str]:
        for heading, rows in (("Closer and closer:", "closer"), ("The first matches:", "first")):
            if findings[rows]:
                yield heading
            for row in findings[rows]:
                yield f"  calculation {row['candidate']:>13,}:  {self._describe_row(row)}"
        yield (
            f"{counted(findings['candidates'], 'candidate')}, {findings['legal']:,} of them legal: "
            f"{describe_hits(findings)}."
        )
        if self._target_count > 1 and self.near and not self.count_only:
            yield NEAR_MISS_NOTE

    @property
    def _counts(self) -> BruteCounts:
        return BruteCounts(self._selections, self.use_all)

    @property
    def _candidate_count(self) -> int:
        sizes = self._selections.sizes
        return sum(space_size(size, self.use_all) * selections for size, selections in sizes)

    def _work_in(self, shard: range) -> Iterator[tuple[Selection, list[Span]]]:
        """The selections that a shard touches, each with its spans that begin in the shard."""
        runs = self._selections.sizes
        firsts = [0, *itertools.accumulate(count for _, count in runs)]
        totals = (space_size(size, self.use_all) * count for size, count in runs)
        for run, part in overlaps(totals, shard):
            size, first = runs[run][0], firsts[run]
            each = space_size(size, self.use_all)
            indexes = range(first + part.start // each, first + (part.stop - 1) // each + 1)
            for index, selection in enumerate(self._selections.stretch(indexes), indexes.start):
                start, stop = (end - (index - first) * each for end in (part.start, part.stop))
                if spans := list(spans_from(size, self.use_all, start, stop)):
                    yield selection, spans


def closer_rows(batch: pa.RecordBatch, best: int) -> list[dict[str, Any]]:
    """Each row whose distance is less than `best`, and than that of every row before it."""
    distances = np.from_dlpack(batch["distance"])
    best_before = np.minimum.accumulate(np.concatenate([[best], distances]))
    return [
        batch.slice(row, 1).to_pylist()[0] for row in np.flatnonzero(distances < best_before[:-1])
    ]


def _successively_closer(results: Results) -> Iterator[dict[str, Any]]:
    """Each near miss that is closer than all before it, until the first match."""
    best = CLOSE
    for batch in results.batches("solutions"):
        for row in closer_rows(batch, best):
            if not (best := row["distance"]):
                return
            yield row
