"""`numbers reach`: which targets can be reached, from which selections, and how near the rest."""

import functools
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pipeline.analysis.base import Pieces, row_counts, statistic
from pipeline.analysis.display import as_records
from pipeline.analysis.figures import Bars, Figure, Listing, Plot
from pipeline.puzzles.numbers.game import MOST_TILES
from pipeline.puzzles.numbers.reach import describe_solved
from pipeline.puzzles.numbers.statistics.games import (
    EXTREMES,
    Block,
    Extremes,
    GamesAnalysis,
    Matrix,
    extreme_targets,
    name_targets,
    ratio,
    target_heat_map,
)
from pipeline.wording import counted, listed, percent

_FAR = 10
"""The findings count the games at each distance up to this, and those beyond it together."""
_GAMES_LISTED = 12


class _Totals:
    """All that one pass over the table gathers. Its size doesn't grow with the selections."""

    def __init__(self, targets: int) -> None:
        self.targets = targets
        self.solved = np.zeros((MOST_TILES + 1, targets), np.int64)
        """By number of large tiles, and by target."""
        self.weight_solved = np.zeros(targets)
        self.selections = np.zeros(MOST_TILES + 1, np.int64)
        self.perfect = np.zeros(MOST_TILES + 1, np.int64)
        # Python's integers, since weights can add up to more than 2^63.
        self.deals = np.zeros(MOST_TILES + 1, object)
        self.deals_solved = np.zeros(MOST_TILES + 1, object)
        self.tiles_used = np.zeros(MOST_TILES + 1, np.int64)
        self.distances = np.zeros(_FAR + 2, np.int64)
        self.extremes = Extremes("solved")

    def add(self, block: Block) -> None:
        distances = block.matrix("distance")
        solved = distances == 0
        selections = _selections(block, solved)
        large, weights, scores = (selections[n].to_numpy() for n in ("large", "weight", "solved"))
        for count in np.unique(large):
            chosen = large == count
            self.solved[count] += solved[chosen].sum(axis=0)
            self.selections[count] += chosen.sum()
            self.perfect[count] += (scores[chosen] == self.targets).sum()
            deals = weights[chosen].astype(object)
            self.deals[count] += deals.sum()
            self.deals_solved[count] += deals @ scores[chosen].astype(object)
        self.weight_solved += weights.astype(float) @ solved
        self.tiles_used += np.bincount(block.matrix("tiles_used")[solved], minlength=MOST_TILES + 1)
        self.distances += np.bincount(np.minimum(distances, _FAR + 1).ravel(), minlength=_FAR + 2)
        self.extremes.add(selections)


def _selections(block: Block, solved: Matrix) -> pd.DataFrame:
    scores = solved.sum(axis=1)
    return block.selections("tiles", "large", "weight").assign(
        targets=block.targets, solved=scores, share=scores / block.targets
    )


class ReachAnalysis(GamesAnalysis):
    needs: ClassVar = {"reach": "tiles large weight target closest distance tiles_used expression"}
    shown = ("by_large", "by_tiles_used")

    @functools.cached_property
    def _totals(self) -> _Totals:
        totals = _Totals(len(self.targets))
        for block in self.blocks("reach", ["tiles", "large", "weight", "distance", "tiles_used"]):
            totals.add(block)
        return totals

    @statistic("how many selections reach each target")
    def by_target(self) -> Pieces:
        totals = self._totals
        selections, solved = totals.selections.sum(), totals.solved.sum(axis=0)
        columns = {"target": self.targets, "selections": selections, "solved": solved}
        yield pd.DataFrame(columns).assign(
            share=ratio(solved, selections), chance=ratio(totals.weight_solved, totals.deals.sum())
        )

    @statistic("the games that can be solved, for each number of large tiles")
    def by_large(self) -> Pieces:
        totals = self._totals
        games, solved = totals.selections * totals.targets, totals.solved.sum(axis=1)
        columns = {
            "large": np.arange(MOST_TILES + 1),
            "selections": totals.selections,
            "games": games,
            "solved": solved,
            "share": ratio(solved, games),
            "chance": ratio(totals.deals_solved, totals.deals * totals.targets),
            "perfect": totals.perfect,
        }
        yield pd.DataFrame(columns)[games > 0]

    @statistic("how many targets each selection reaches")
    def by_tiles(self) -> Pieces:
        for block in self.blocks("reach", ["tiles", "large", "weight", "distance"]):
            yield _selections(block, block.matrix("distance") == 0)

    by_distance = row_counts("the games at each distance", "reach", "distance", "games", share=True)

    @statistic("the solved games, by the fewest tiles that solve them")
    def by_tiles_used(self) -> Pieces:
        games = self._totals.tiles_used
        columns = {"tiles_used": np.arange(len(games)), "games": games}
        yield pd.DataFrame(columns).assign(share=ratio(games, games.sum()))[games > 0]

    @statistic("how many selections with each number of large tiles reach each target")
    def by_large_and_target(self) -> Pieces:
        totals = self._totals
        for large, selections in enumerate(totals.selections):
            columns = {"large": large, "target": self.targets, "selections": selections}
            solved = totals.solved[large]
            piece = pd.DataFrame(columns).assign(solved=solved, share=ratio(solved, selections))
            yield piece if selections else piece.head(0)

    def findings(self) -> dict[str, Any]:
        totals, by_target = self._totals, self.table("by_target")
        return {
            "selections": int(totals.selections.sum()),
            "targets": totals.targets,
            "games": self.run.rows["reach"],
            "solved": int(totals.solved.sum()),
            "weighted_games": totals.deals.sum() * totals.targets,
            "weighted_solved": totals.deals_solved.sum(),
            "perfect_selections": int(totals.perfect.sum()),
            "hardest": extreme_targets(by_target, "solved", by_target["solved"].min()),
            "easiest": extreme_targets(by_target, "solved", by_target["solved"].max()),
            "worst_selections": as_records(totals.extremes.least),
            "best_selections": as_records(totals.extremes.most),
            "by_distance": totals.distances[:-1].tolist(),
            "further": int(totals.distances[-1]),
        }

    def describe(self, found: dict[str, Any]) -> Iterator[str]:
        games, solved = found["games"], found["solved"]
        yield from describe_solved(found)
        if found["selections"] > 1 and found["targets"] > 1:
            yield from _describe_extremes(found)
        if solved < games:
            nearest = enumerate(found["by_distance"][1:4], 1)
            each = [f"{count:,} by {distance}" for distance, count in nearest if count]
            each += [f"{found['further']:,} by more than {_FAR}"] * bool(found["further"])
            of_which = f", of which {listed(each)}" if each else ""
            yield f"Games missed: {games - solved:,}{of_which}."

    def figures(self) -> Iterator[Figure]:
        totals, used = self._totals, self.table("by_tiles_used")
        if self.run.rows["reach"] <= _GAMES_LISTED:
            yield self._listing("The games", "The closest value to each target.")
        if totals.selections.sum() > 1:
            yield from self._target_figures() if totals.targets > 1 else ()
            caption = "The share of games that can be solved, by how many tiles are over 10."
            yield Bars("Large tiles", caption, self.table("by_large")[["large", "share"]], full=1)
        elif totals.targets > _GAMES_LISTED:
            yield from self._figures_of_one_selection()
        caption = "The solved games, by the fewest tiles that make the target."
        yield Bars("How many tiles it takes", caption, used)
        if totals.distances[1:].any():
            labels = [*range(1, _FAR + 1), f"over {_FAR}"]
            yield Bars(
                "How near the misses come",
                "The games that can't be solved, by how far the closest value is from the target.",
                pd.DataFrame({"distance": labels, "games": totals.distances[1:]}),
            )
        if totals.targets > 1 and totals.selections.sum() > 1:
            hardest = self.table("by_target").nsmallest(EXTREMES, "solved")[["target", "share"]]
            yield Bars("The hardest targets", "Those that the fewest selections make.", hardest, 1)
            yield from totals.extremes.bars("targets solved", totals.targets)

    def _listing(self, title: str, caption: str, **equal: int) -> Listing:
        columns = "tiles target closest expression"
        return Listing(title, caption, self.head("reach", _GAMES_LISTED, columns, **equal))

    def _figures_of_one_selection(self) -> Iterator[Figure]:
        games = self.run.read("reach", columns=["target", "distance"]).set_index("target")
        yield target_heat_map(
            "The targets that are missed",
            "How far the closest value is from each target.",
            games["distance"],
            "{:,.0f} away".format,
        )
        yield self._listing("The first near misses", "Those that are 1 away.", distance=1)

    def _target_figures(self) -> Iterator[Figure]:
        series = {
            f"{piece['large'].iloc[0]} large": piece.set_index("target")["share"]
            for piece in self.by_large_and_target()
            if len(piece)
        }
        yield Plot(
            "Reach by target",
            "The share of selections that make each target, by their number of large tiles.",
            series,
            "target",
            "selections that reach it",
            is_share=True,
            is_noisy=True,
        )
        yield target_heat_map(
            "The hard targets",
            "The share of selections that make each target. The stronger the colour, the fewer.",
            self.table("by_target").set_index("target")["share"],
            percent,
            hot_is_low=True,
        )


def _describe_extremes(found: dict[str, Any]) -> Iterator[str]:
    if found["hardest"]["solved"] != found["easiest"]["solved"]:
        for adjective in ("hardest", "easiest"):
            reached = counted(found[adjective]["solved"], "selection")
            yield f"{name_targets(adjective, found[adjective])}, reached by {reached}."
    best, worst = found["best_selections"][0], found["worst_selections"][0]
    if perfect := found["perfect_selections"]:
        yield f"Selections that reach every target: {perfect:,}. The first is {best['tiles']}."
    elif best["solved"]:
        yield f"The best selection, {best['tiles']}, reaches {counted(best['solved'], 'target')}."
    if worst["solved"] < best["solved"]:
        yield f"The worst, {worst['tiles']}, reaches {counted(worst['solved'], 'target')}."
