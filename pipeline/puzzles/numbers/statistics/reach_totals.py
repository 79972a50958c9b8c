"""The one pass over the table `reach`, from which nearly all of its statistics come."""

import numpy as np
import pandas as pd

from pipeline.puzzles.numbers.rounds import MAX_TILES, points
from pipeline.puzzles.numbers.statistics.games import Block, Extremes

FAR = 10
"""Games are counted at each distance up to this, and those beyond it together."""
COLUMNS = ["tiles", "large", "weight", "distance", "tiles_used"]

_POINTS = np.array([points(distance) for distance in range(FAR + 2)], np.int8)
"""A game's score, by its distance. The last is for any beyond `FAR`."""


class ReachTotals:
    """Its size doesn't grow with the selections."""

    def __init__(self, targets: int) -> None:
        self.targets = targets
        self.tiles_used = np.zeros(MAX_TILES + 1, np.int64)
        self.distances = np.zeros(FAR + 2, np.int64)
        self.extremes = Extremes("solved")

        # By number of large tiles. Deals are Python's integers, since they can pass 2^63.
        self.solved = np.zeros((MAX_TILES + 1, targets), np.int64)
        self.selections, self.perfect = np.zeros((2, MAX_TILES + 1), np.int64)
        self.deals, self.deals_solved, self.deals_points = np.zeros((3, MAX_TILES + 1), object)

        # By target. An example is the first of the selections that need the most tiles to make it.
        self.weight_solved, self.weight_points = np.zeros((2, targets))
        self.most_used, self.examples = np.zeros(targets, np.int64), np.full(targets, None)

    def add(self, block: Block) -> None:
        distances = np.minimum(block.matrix("distance"), FAR + 1)
        solved, scores = distances == 0, _POINTS.take(distances)
        large, weights = block.vector("large"), block.vector("weight")
        reached, scored = np.count_nonzero(solved, axis=1), scores.sum(axis=1)
        for count in np.unique(large):
            chosen = large == count
            self.solved[count] += solved[chosen].sum(axis=0)
            self.selections[count] += chosen.sum()
            self.perfect[count] += (reached[chosen] == self.targets).sum()
            deals = weights[chosen].astype(object)
            self.deals[count] += deals.sum()
            self.deals_solved[count] += deals @ reached[chosen].astype(object)
            self.deals_points[count] += deals @ scored[chosen].astype(object)
        # Not `@`, whose threads would spin between these small products.
        self.weight_solved += np.einsum("s,st->t", weights.astype(float), solved)
        self.weight_points += np.einsum("s,st->t", weights.astype(float), scores)
        self.distances += np.bincount(distances.ravel(), minlength=FAR + 2)
        self.extremes.add(block, reached)
        used = block.matrix("tiles_used") * solved
        self.tiles_used[1:] += [np.count_nonzero(used == n) for n in range(1, MAX_TILES + 1)]
        if len(harder := np.flatnonzero(used.max(axis=0, initial=0) > self.most_used)):
            self.most_used[harder] = used[:, harder].max(axis=0)
            self.examples[harder] = block.tiles(used[:, harder].argmax(axis=0))


def by_selection(block: Block) -> pd.DataFrame:
    distances = np.minimum(block.matrix("distance"), FAR + 1)
    reached = np.count_nonzero(distances == 0, axis=1)
    return block.selections("large", "weight").assign(
        targets=block.targets,
        solved=reached,
        share=reached / block.targets,
        score=_POINTS.take(distances).mean(axis=1),
    )
