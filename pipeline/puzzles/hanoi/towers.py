"""Any range of the moves that transfer a tower, without the moves before it.

To move a tower, park its top disks on a spare rod, move the rest without that rod, and bring the
parked disks back on top (Frame and Stewart; with three rods, all but one are parked). Each stage's
length is known, so a range is found by descending only into the stages that it touches.

Small towers recur all the time, and differ only in their rods. Their moves are made once and then
copied, so no loop runs over moves and there is nothing to compile. Moves are an int32 matrix with
a column for each move, and rods count from 0. Two disks, from rod 0 to rod 2:

    disk      1 2 1
    source    0 0 1
    target    1 2 2
"""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.spaces import overlaps

Moves: TypeAlias = NDArray[np.int32]

_MAX_CACHED_MOVES = 2**14
MOVES_PER_DESCENT = 256
"""Finding where a range begins takes as long as finding this many scattered moves."""


class Tower(NamedTuple):
    top: int
    """Its smallest disk."""
    disks: int
    source: int
    target: int
    spares: tuple[int, ...]


def whole_tower(disks: int, rods: int, source: int, target: int) -> Tower:
    spares = tuple(rod for rod in range(rods) if rod not in (source, target))
    return Tower(1, disks, source, target, spares)


def length(tower: Tower) -> int:
    """How many moves it takes."""
    return _best_parking(tower.disks, len(tower.spares))[0]


def moves(tower: Tower, spans: Sequence[range]) -> tuple[NDArray[np.int64], Moves]:
    """The indexes in some ranges, from 0, and the moves there."""
    parts = [np.arange(span.start, span.stop, dtype=np.int64) for span in spans]
    indexes = np.concatenate(parts) if len(parts) > 1 else parts[0]
    if len(indexes) < MOVES_PER_DESCENT * len(spans):
        return indexes, _scattered_moves(tower, indexes)
    segments = [segment for span in spans for segment in _segments(tower, span)]
    return indexes, np.concatenate(segments, axis=1)


@functools.cache
def _best_parking(disks: int, spares: int) -> tuple[int, int]:
    """The fewest moves, and the fewest disks to park for that."""
    if disks == 1 or spares == 1:
        return 2**disks - 1, disks - 1
    return min(
        (
            2 * _best_parking(parked, spares)[0] + _best_parking(disks - parked, spares - 1)[0],
            parked,
        )
        for parked in range(1, disks)
    )


def _stages(tower: Tower) -> tuple[Tower, Tower, Tower]:
    top, disks, source, target, (parking, *others) = tower
    parked = _best_parking(disks, len(tower.spares))[1]
    return (
        Tower(top, parked, source, parking, tuple(sorted([*others, target]))),
        Tower(top + parked, disks - parked, source, target, tuple(others)),
        Tower(top, parked, parking, target, tuple(sorted([*others, source]))),
    )


def _segments(tower: Tower, wanted: range) -> Iterator[Moves]:
    if length(tower) <= _MAX_CACHED_MOVES:
        yield _all_moves(tower)[:, wanted.start : wanted.stop]
        return
    stages = _stages(tower)
    for index, part in overlaps(map(length, stages), wanted):
        yield from _segments(stages[index], part)


def _scattered_moves(whole: Tower, indexes: NDArray[np.int64]) -> Moves:
    """All descend together. There are few different towers, and each is visited once."""
    found = np.empty((3, len(indexes)), np.int32)
    # For each tower, the columns of `found` that fall within it, over their indexes in it.
    waiting = defaultdict(list, {whole: [np.stack([np.arange(len(indexes)), indexes])]})
    while waiting:
        tower = max(waiting, key=lambda tower: tower.disks)
        columns, offsets = np.concatenate(waiting.pop(tower), axis=1)
        if length(tower) <= _MAX_CACHED_MOVES:
            found[:, columns] = _all_moves(tower)[:, offsets]
            continue
        for stage in _stages(tower):
            if len(inside := np.flatnonzero((offsets >= 0) & (offsets < length(stage)))):
                waiting[stage].append(np.stack([columns[inside], offsets[inside]]))
            offsets = offsets - length(stage)
    return found


@functools.lru_cache(maxsize=256)
def _all_moves(tower: Tower) -> Moves:
    if tower.disks == 1:
        return np.array([[tower.top], [tower.source], [tower.target]], np.int32)
    return np.concatenate([_all_moves(stage) for stage in _stages(tower)], axis=1)
