"""Sharding a space of several segments, and refusing one that is too big."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pipeline.search import Estimate

MAX_ROWS = 10**11
MAX_SECONDS = 10**8
"""About three years of one core: a day or two on a thousand."""

_SECONDS_PER_YEAR = 365.25 * 24 * 3600
_MAX_MARGIN, _NEGLIGIBLE_SECONDS = 0.75, 0.05


class Cost(NamedTuple):
    """A search's rows, and its seconds on one core, each with how far out it may well be."""

    rows: float = 0.0
    seconds: float = 0.0
    rows_margin: float = 0.0
    seconds_margin: float = 0.0

    def plus(self, other: "Cost", times: float = 1.0) -> "Cost":
        return Cost(*(own + more * times for own, more in zip(self, other, strict=True)))

    def written(self, seconds_per_row: float) -> "Cost":
        """With the time that it takes to write the rows."""
        return self.plus(Cost(0, self.rows, 0, self.rows_margin), seconds_per_row)

    def estimate(self, size: int, unit: str, bytes_per_row: float) -> Estimate:
        """A figure whose margin is nearly as large as itself is marked as unknown."""
        rows = round(self.rows)
        is_timed = self.seconds_margin <= max(_MAX_MARGIN * self.seconds, _NEGLIGIBLE_SECONDS)
        return Estimate(
            size=size,
            unit=unit,
            rows=rows,
            bytes=round(rows * bytes_per_row),
            seconds=self.seconds,
            rows_known=bool(self.rows_margin <= _MAX_MARGIN * self.rows),
            seconds_known=bool(is_timed),
        )

    def excess(self) -> str | None:
        """What makes this too much ever to store or to finish, if anything does."""
        is_too_long = self.seconds > MAX_SECONDS
        if self.rows > MAX_ROWS and (self.rows_margin <= self.rows or not is_too_long):
            return f"write some {_roughly(self.rows)} rows (the limit is {_roughly(MAX_ROWS)})"
        if is_too_long:
            return f"take some {_roughly(self.seconds / _SECONDS_PER_YEAR)} years of one core"
        return None


def relative_margin(hits: Iterable[int]) -> float:
    """How far out a product of sampled shares may well be, from how many hits gave each share."""
    return 1.5 * math.sqrt(sum(1 / count for count in hits))


def _roughly(number: float) -> str:
    """A number to two figures: `3,200` or `4.1e+13`."""
    return f"{float(f'{number:.2g}'):,.0f}" if number < 1e9 else f"{number:.2g}"


def overlaps(sizes: Iterable[int], shard: range) -> Iterator[tuple[int, range]]:
    """Of segments of these sizes end to end, each that `shard` touches: its index, and the part."""
    start = 0
    for index, size in enumerate(sizes):
        if start >= shard.stop:
            return
        if part := range(max(shard.start - start, 0), min(shard.stop - start, size)):
            yield index, part
        start += size


def parts_of(span: range, size: int) -> Iterator[range]:
    """In order, each of this size but the last."""
    return (span[start : start + size] for start in range(0, len(span), size))


def scaled(part: range, size: int, new_size: int) -> range:
    """The share of `range(new_size)` that `part` is of `range(size)`. Neighbours still meet."""
    return range(part.start * new_size // size, part.stop * new_size // size)
