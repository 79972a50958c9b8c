"""The classic space of one selection: how large it is, and how its candidates are numbered.

A candidate is an ordered choice of k tiles, k - 1 operators and a postfix template. They are
numbered by k, then permutation, then operators, then template, each in lexicographic order.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple


class Span(NamedTuple):
    """Some permutations of k tiles, each with all its operators and templates."""

    tiles_used: int
    permutations: range
    first_candidate: int
    """The number of the first candidate of permutation 0."""

    @property
    def candidates(self) -> int:
        return len(self.permutations) * candidates_each(self.tiles_used)


@functools.cache
def templates(tiles_used: int) -> tuple[int, ...]:
    """The postfix templates, in order, as binary numbers: 0 is a tile, and 1 is an operator."""
    if tiles_used == 1:
        return (0,)
    return tuple(
        sorted(
            (left << 2 * on_the_right - 1 | right) << 1 | 1
            for on_the_right in range(1, tiles_used)
            for left in templates(tiles_used - on_the_right)
            for right in templates(on_the_right)
        )
    )


def candidates_each(tiles_used: int) -> int:
    """How many candidates one permutation has."""
    return 4 ** (tiles_used - 1) * len(templates(tiles_used))


@functools.cache
def space(tile_count: int, use_all: bool) -> tuple[Span, ...]:
    spans, first = [], 0
    for tiles_used in range(tile_count if use_all else 1, tile_count + 1):
        spans.append(Span(tiles_used, range(math.perm(tile_count, tiles_used)), first))
        first += spans[-1].candidates
    return tuple(spans)


def space_size(tile_count: int, use_all: bool) -> int:
    return sum(span.candidates for span in space(tile_count, use_all))


def spans_from(tile_count: int, use_all: bool, start: int, stop: int) -> Iterator[Span]:
    """The permutations whose first candidate is from `start` up to `stop`."""
    for span in space(tile_count, use_all):
        each = candidates_each(span.tiles_used)
        first, last = (max(0, -((span.first_candidate - end) // each)) for end in (start, stop))
        if permutations := span.permutations[first:last]:
            yield span._replace(permutations=permutations)
