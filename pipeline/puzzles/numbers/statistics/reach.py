"""`numbers reach`: which targets can be reached, from which selections, and how near the rest."""

import functools
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pipeline.analysis.base import Pieces, as_records, statistic
from pipeline.analysis.display import listed, percent
from pipeline.analysis.figures import (
    Bar,
    Bars,
    Figure,
    Listing,
    Plot,
    count_bars,
    smoothing_for,
    thinned,
)
from pipeline.analysis.grouping import counts
from pipeline.puzzles.numbers.game import MOST_TILES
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
from pipeline.wording import counted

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
            self.deals[count] += weights[chosen].astype(object).sum()
            self.deals_solved[count] += weights[chosen].astype(object) @ scores[chosen].astype(
                object
            )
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

    @statistic("the games at each distance")
    def by_distance(self) -> Pieces:
        for piece in counts(self.run, "reach", ["distance"], "games"):
            yield piece.assign(share=piece["games"] / self.run.rows["reach"])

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
            "worst_selections": as_records(totals.extremes.least[["tiles", "solved"]]),
            "best_selections": as_records(totals.extremes.most[["tiles", "solved"]]),
            "by_distance": totals.distances[:-1].tolist(),
            "further": int(totals.distances[-1]),
        }

    def describe(self, found: dict[str, Any]) -> Iterator[str]:
        games, solved = found["games"], found["solved"]
        yield (
            f"{solved:,} of {counted(games, 'game')} can be solved ({percent(solved / games)}): "
            f"{counted(found['selections'], 'selection')}, {counted(found['targets'], 'target')}."
        )
        if (dealt := found["weighted_games"]) != games:
            won = found["weighted_solved"]
            chance = f"{percent(won / dealt)}: {won:,} of {dealt:,}"
            yield f"Weighted by the deal, the chance is {chance}."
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
            yield Bars(
                "Large tiles",
                "The share of games that can be solved, by how many tiles are over 10.",
                _share_bars(self.table("by_large"), "large"),
                ("large", "solved"),
                full=1,
            )
        elif totals.targets > _GAMES_LISTED:
            yield from self._figures_of_one_selection()
        yield Bars(
            "How many tiles it takes",
            "The solved games, by the fewest tiles that make the target.",
            count_bars(used["tiles_used"], used["games"]),
            ("tiles", "games"),
        )
        if totals.distances[1:].any():
            yield Bars(
                "How near the misses come",
                "The games that can't be solved, by how far the closest value is from the target.",
                count_bars([*range(1, _FAR + 1), f"over {_FAR}"], totals.distances[1:].tolist()),
                ("distance", "games"),
            )
        if totals.targets > 1 and totals.selections.sum() > 1:
            yield from self._extreme_figures()

    def _listing(self, title: str, caption: str, **equal: int) -> Listing:
        rows = self.run.head("reach", _GAMES_LISTED, **equal)
        columns = ["tiles", "target", "closest", "expression"]
        return Listing(title, caption, pd.DataFrame(rows, columns=columns))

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
            f"{piece['large'].iloc[0]} large": thinned(piece.set_index("target")["share"])
            for piece in self.by_large_and_target()
            if len(piece)
        }
        smoothing = smoothing_for(len(self.targets))
        dots = " Each line is a running mean of its dots." if smoothing > 1 else ""
        yield Plot(
            "Reach by target",
            f"The share of selections that make each target, by their number of large tiles.{dots}",
            series,
            "target",
            "selections that reach it",
            is_share=True,
            smoothing=smoothing,
        )
        yield target_heat_map(
            "The hard targets",
            "The share of selections that make each target. The stronger the colour, the fewer.",
            self.table("by_target").set_index("target")["share"],
            percent,
            hot_is_low=True,
        )

    def _extreme_figures(self) -> Iterator[Figure]:
        totals = self._totals
        hardest = self.table("by_target").nsmallest(EXTREMES, "solved")
        yield Bars(
            "The hardest targets",
            "Those that the fewest selections make.",
            _share_bars(hardest, "target"),
            ("target", "selections"),
            full=1,
        )
        perfect = totals.perfect.sum()
        best = f"The first of the {perfect:,} that reach every target."
        for title, caption, selections in (
            ("The worst selections", "Those that reach the fewest targets.", totals.extremes.least),
            (
                "The best selections",
                best if perfect > EXTREMES else "Those that reach the most targets.",
                totals.extremes.most,
            ),
        ):
            bars = count_bars(selections["tiles"], selections["solved"])
            yield Bars(title, caption, bars, ("tiles", "targets"), full=totals.targets)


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


def _share_bars(frame: pd.DataFrame, label: str) -> list[Bar]:
    rows = zip(frame[label], frame["share"], strict=True)
    return [Bar(str(name), share, percent(share)) for name, share in rows]
