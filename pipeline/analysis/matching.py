"""Finds the first rows of one stream that another lacks, in bounded memory.

The streams are read side by side, and rows that are equal and in the same position cancel. Two runs
of one search end there, with every value compared.

What is left has changed, or has merely moved: one row missing shifts all that follow. So each such
row is hashed, and the hash is added to its bucket for the first stream and taken away for the
second. If every bucket ends at zero, the rows are the same in another order. The earliest rows left
are candidates, whose hashes are counted to the end: those that don't cancel are the differences.
"""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

MIN_CANDIDATES = 2**16
_BUCKET_BITS = 18

Source = Callable[[], Iterable[pa.Table]]
"""Reads the same rows each time that it is called."""
Hashes = NDArray[np.uint64]
NumberedRow = tuple[int, dict[str, Any]]
"""A row with its position in its stream, from 0."""


@dataclasses.dataclass(frozen=True)
class Unmatched:
    first: list[NumberedRow] = dataclasses.field(default_factory=list)
    """The first rows of the first stream that the second lacks, or has fewer times."""
    second: list[NumberedRow] = dataclasses.field(default_factory=list)
    reordered: bool = False


class _Leftover(NamedTuple):
    """Rows of one stream that the other doesn't have in the same positions."""

    sign: int
    """1 for the first stream, and -1 for the second."""
    positions: NDArray[np.int64]
    rows: pa.Table
    hashes: Hashes

    def only(self, wanted: NDArray[np.bool_]) -> "_Leftover":
        return _Leftover(
            self.sign, self.positions[wanted], self.rows.filter(wanted), self.hashes[wanted]
        )


def unmatched(first: Source, second: Source, limit: int) -> Unmatched:
    """Up to `limit` rows of each stream. There is at least one unless the rows are the same."""
    found, buckets = _surplus_rows(_leftovers(first(), second()), limit)
    if found.first or found.second or not buckets.any():
        return found
    # Every candidate had only moved. So look at just the rows of one bucket that did not cancel.
    uneven = np.flatnonzero(buckets)[0]
    narrowed = (each.only(_bucket(each.hashes) == uneven) for each in _leftovers(first(), second()))
    return _surplus_rows(narrowed, limit)[0]


def _surplus_rows(leftovers: Iterator[_Leftover], limit: int) -> tuple[Unmatched, Hashes]:
    candidates = _earliest(leftovers)
    buckets = np.zeros(2**_BUCKET_BITS, np.uint64)
    if not candidates:
        return Unmatched(), buckets
    watched = pd.Index(np.concatenate([each.hashes for each in candidates])).unique()
    surplus = np.zeros(len(watched), np.int64)
    for each in itertools.chain(candidates, leftovers):
        np.add.at(buckets, _bucket(each.hashes), each.hashes if each.sign > 0 else -each.hashes)
        hits = watched.get_indexer(pd.Index(each.hashes))
        np.add.at(surplus, hits[hits >= 0], each.sign)
    shown: dict[int, list[NumberedRow]] = {1: [], -1: []}
    for each in candidates:
        hits = watched.get_indexer(pd.Index(each.hashes))
        for index in np.flatnonzero(surplus[hits] * each.sign > 0):
            if len(shown[each.sign]) == limit:
                break
            if surplus[hits[index]]:  # Of equal rows, only as many as are in excess.
                surplus[hits[index]] -= each.sign
                row = each.rows.slice(index, 1).to_pylist()[0]
                shown[each.sign].append((int(each.positions[index]), row))
    return Unmatched(shown[1], shown[-1], reordered=True), buckets


def _earliest(leftovers: Iterator[_Leftover]) -> list[_Leftover]:
    """Enough candidates. They end with the second stream's, so that each stream has some."""
    taken, rows = [], 0
    for each in leftovers:
        if len(each.positions):
            taken.append(each)
        rows += len(each.positions)
        if each.sign < 0 and rows >= MIN_CANDIDATES:
            break
    return taken


def _leftovers(first: Iterable[pa.Table], second: Iterable[pa.Table]) -> Iterator[_Leftover]:
    start = 0
    for ours, theirs in _aligned(first, second):
        length = max(len(ours), len(theirs))
        if not ours.equals(theirs):
            differs = _differs(ours, theirs) if len(ours) == len(theirs) else np.ones(length, bool)
            for sign, rows in ((1, ours), (-1, theirs)):
                left = rows.filter(differs[: len(rows)])
                positions = start + np.flatnonzero(differs[: len(rows)])
                yield _Leftover(sign, positions, left, _hashes(left))
        start += length


def _aligned(
    first: Iterable[pa.Table], second: Iterable[pa.Table]
) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Slices of equal length, and then what is left of the longer stream beside no rows."""
    lefts, rights = filter(len, first), filter(len, second)
    left, right = next(lefts, None), next(rights, None)
    while left is not None and right is not None:
        length = min(len(left), len(right))
        yield left[:length], right[:length]
        left = left[length:] if len(left) > length else next(lefts, None)
        right = right[length:] if len(right) > length else next(rights, None)
    if left is not None:
        yield from ((rows, rows[:0]) for rows in itertools.chain([left], lefts))
    if right is not None:
        yield from ((rows[:0], rows) for rows in itertools.chain([right], rights))


def _differs(ours: pa.Table, theirs: pa.Table) -> NDArray[np.bool_]:
    differs = np.zeros(len(ours), bool)
    for one, other in zip(_comparable(ours), _comparable(theirs), strict=True):
        if not one.equals(other):
            one_is_null = pc.xor(one.is_null(), other.is_null())
            differs |= pc.coalesce(pc.not_equal(one, other), one_is_null).to_numpy()
    return differs


def _comparable(rows: pa.Table) -> Iterator[pa.ChunkedArray]:
    """The columns, with floats as their bits: every NaN equals every other, and -0 equals 0."""
    for column in rows.columns:
        if pa.types.is_floating(column.type):
            values = column.to_numpy()
            bits = np.where(np.isnan(values), np.nan, values + 0.0).view(np.int64)
            column = pa.chunked_array([bits])
        yield column


def _hashes(rows: pa.Table) -> Hashes:
    hashes = np.zeros(len(rows), np.uint64)
    for column in _comparable(rows):
        if pa.types.is_string(column.type):
            values = _string_hashes(column.combine_chunks())
        else:
            values = column.to_numpy().astype(np.int64).view(np.uint64)
        hashes = pd.util.hash_array(hashes + values + np.uint64(1))
    return hashes | np.uint64(1)  # A hash of zero would leave no trace in its bucket.


def _string_hashes(column: pa.Array) -> Hashes:
    coded = column.dictionary_encode()
    known = pd.util.hash_array(coded.dictionary.to_numpy(zero_copy_only=False), categorize=False)
    return np.append(known, np.uint64(0))[coded.indices.fill_null(len(known)).to_numpy()]


def _bucket(hashes: Hashes) -> NDArray[np.intp]:
    return (hashes >> np.uint64(64 - _BUCKET_BITS)).astype(np.intp)
