"""Estimates a puzzle's cost: it places tiles on a sample of partial boards, and scales up."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.spaces import Cost, relative_margin
from pipeline.puzzles.tiles.kernels.bitboards import (
    COVERED,
    DIGITS,
    MIRRORED,
    MIRRORED_DIGITS,
    PLANES,
    Bitboards,
)

_SAMPLES = 512
_SECONDS_PER_TRY = 5e-9


def sampled_cost(masks: Bitboards, near: int) -> Cost:
    random = np.random.default_rng(0)
    boards, left, misses = np.zeros((1, PLANES), np.int64), masks.counts[None], np.zeros(1, int)
    weight, tries = 1.0, 0.0
    # Boards that grew from one board of the last sample are no more evidence than that one is.
    ancestors, hits = np.zeros(1, int), list[int]()
    for _ in range(masks.counts.sum()):
        tries += weight * left.size
        covered = boards[:, COVERED]
        tiles = masks.tiles[np.bitwise_count(covered & ~(covered + 1))]
        after = misses[:, None] + _mismatches(boards[:, None], tiles)
        fits = (tiles[..., COVERED] != 0) & (tiles[..., COVERED] & covered[:, None] == 0)
        children = np.argwhere(fits & (left > 0) & (after <= near))
        ancestors = ancestors[children[:, 0]]
        hits[-1:] = [len(set(ancestors.tolist()))] if hits else []
        if len(children) > _SAMPLES:
            weight *= len(children) / _SAMPLES
            children = random.choice(children, _SAMPLES, replace=False)
            ancestors, hits = np.arange(_SAMPLES), [*hits, _SAMPLES]
        parent, kind = children.T
        boards, misses = boards[parent] | tiles[parent, kind], after[parent, kind]
        left = left[parent] - (kind[:, None] == np.arange(len(masks.counts)))
    rows = weight * len(boards)
    margin = rows * relative_margin(hits) if all(hits) else weight
    return Cost(rows, tries * _SECONDS_PER_TRY, margin)


def _mismatches(boards: NDArray[Any], tiles: NDArray[Any]) -> NDArray[Any]:
    different = tiles[..., DIGITS:MIRRORED_DIGITS] ^ boards[..., MIRRORED_DIGITS:]
    facing = tiles[..., COVERED] & boards[..., MIRRORED]
    return np.bitwise_count(np.bitwise_or.reduce(different, axis=-1) & facing)
