"""`numbers reach`: which targets can be reached, from which selections, and how near the rest."""

import functools
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pipeline.analysis.base import Frames, row_counts, statistic
from pipeline.analysis.figures import Bars, Columns, Figure, Listing, Plot
from pipeline.puzzles.numbers.selections import MAX_SMALL_TILE, MAX_TILES, points, read_deck
from pipeline.puzzles.numbers.statistics.base import EXTREMES
from pipeline.puzzles.numbers.statistics.games import (
    Block,
    Extremes,
    GamesAnalysis,
    extreme_targets,
    name_targets,
    target_heat_map,
)
from pipeline.runs.run import Run
from pipeline.search import Search
from pipeline.wording import counted, listed, percent

_GAMES_LISTED, _HANDS_LISTED = 12, 600
_FAR = 10
"""Games are counted at each distance up to this, and those beyond it together."""
_COLUMNS = ["tiles", "large", "weight", "distance", "tiles_used"]

_POINTS = np.array([points(distance) for distance in range(_FAR + 2)], np.int8)
"""A game's score, by its distance. The last is for any beyond `_FAR`, and so for -1 too."""


class _Totals:
    """All that one pass over `reach` gathers. Its size doesn't grow with the selections."""

    def __init__(self, targets: int) -> None:
        self.targets = targets
        self.tiles_used = np.zeros(MAX_TILES + 1, np.int64)
        self.distances = np.zeros(_FAR + 2, np.int64)
        self.no_expression = 0
        self.extremes = Extremes("solved")

        # By number of large tiles. Deals are Python's integers, since they can pass 2^63.
        self.solved = np.zeros((MAX_TILES + 1, targets), np.int64)
        self.selections, self.perfect = np.zeros((2, MAX_TILES + 1), np.int64)
        self.deals, self.deals_solved, self.deals_points = np.zeros((3, MAX_TILES + 1), object)

        # By target. An example is the first of the selections that need the most tiles to make it.
        self.weight_solved, self.weight_points = np.zeros((2, targets))
        self.most_used, self.examples = np.zeros(targets, np.int64), np.full(targets, None)

    def add(self, block: Block) -> None:
        distances = np.minimum(block.matrix("distance"), _FAR + 1)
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
        games = np.bincount(distances.ravel() + 1, minlength=_FAR + 3)
        self.no_expression += int(games[0])
        self.distances += games[1:]
        self.extremes.add(block, reached)
        used = block.matrix("tiles_used") * solved
        self.tiles_used[1:] += [np.count_nonzero(used == n) for n in range(1, MAX_TILES + 1)]
        if len(harder := np.flatnonzero(used.max(axis=0, initial=0) > self.most_used)):
            self.most_used[harder] = used[:, harder].max(axis=0)
            self.examples[harder] = block.tiles(used[:, harder].argmax(axis=0))


def _by_selection(block: Block) -> pd.DataFrame:
    distances = np.minimum(block.matrix("distance"), _FAR + 1)
    reached = np.count_nonzero(distances == 0, axis=1)
    return block.selections("large", "weight").assign(
        targets=block.targets,
        solved=reached,
        share=reached / block.targets,
        score=_POINTS.take(distances).mean(axis=1),
    )


def _sums_by_tile(selections: pd.DataFrame) -> pd.DataFrame:
    deals, share = selections["weight"].astype(float), selections["share"]
    tiles = selections["tiles"].map(lambda text: list(set(text.split())))
    rows = pd.DataFrame({"selections": 1, "share": share, "deals": deals, "won": deals * share})
    held = rows.assign(tile=tiles).explode("tile").astype({"tile": np.int64})
    return held.groupby("tile").sum()


class ReachAnalysis(GamesAnalysis):
    needs: ClassVar = {"reach": "tiles large weight target closest distance tiles_used expression"}
    example_keys = ("answers",)

    def __init__(self, run: Run, search: Search[Any]) -> None:
        super().__init__(run, search)
        self.shown = ("by_large", "by_tiles_used") if self._has_large_tiles else ("by_tiles_used",)

    @property
    def _has_large_tiles(self) -> bool:
        """Whether the deck sets some tiles apart as large. One of playing cards, 1-13, does not."""
        options = self.run.options
        if options.get("tiles") or options.get("large") is not None:
            return options.get("large") is not None
        deck = read_deck(options["deck"], 0)
        return min(deck) <= MAX_SMALL_TILE < max(deck) and max(deck) - min(deck) >= len(deck)

    @functools.cached_property
    def _totals(self) -> _Totals:
        totals = _Totals(len(self.targets))
        for block in self.blocks("reach", _COLUMNS):
            totals.add(block)
        return totals

    @statistic("how many selections reach each target")
    def by_target(self) -> Frames:
        totals = self._totals
        selections, solved = totals.selections.sum(), totals.solved.sum(axis=0)
        columns = {"target": self.targets, "selections": selections, "solved": solved}
        yield pd.DataFrame(columns).assign(
            share=_ratio(solved, selections),
            chance=_ratio(totals.weight_solved, totals.deals.sum()),
            score=_ratio(totals.weight_points, totals.deals.sum()),
        )

    @statistic("the games that can be solved, for each number of large tiles")
    def by_large(self) -> Frames:
        totals = self._totals
        games, solved = totals.selections * totals.targets, totals.solved.sum(axis=1)
        columns = {
            "large": np.arange(MAX_TILES + 1),
            "selections": totals.selections,
            "games": games,
            "solved": solved,
            "share": _ratio(solved, games),
            "chance": _ratio(totals.deals_solved, totals.deals * totals.targets),
            "perfect": totals.perfect,
            "score": _ratio(totals.deals_points, totals.deals * totals.targets),
        }
        yield pd.DataFrame(columns)[games > 0]

    @statistic("how many targets each selection reaches")
    def by_tiles(self) -> Frames:
        return map(_by_selection, self.blocks("reach", _COLUMNS))

    @statistic("the games that can be solved, over the selections that hold each tile")
    def by_tile(self) -> Frames:
        sums = pd.concat(map(_sums_by_tile, self.by_tiles())).groupby("tile", as_index=False).sum()
        yield sums[["tile", "selections"]].assign(
            share=sums["share"] / sums["selections"], chance=sums["won"] / sums["deals"]
        )

    by_distance = row_counts("the games at each distance", "reach", "distance", "games", share=True)

    @statistic("the solved games, by the fewest tiles that solve them")
    def by_tiles_used(self) -> Frames:
        games = self._totals.tiles_used
        columns = {"tiles_used": np.arange(len(games)), "games": games}
        yield pd.DataFrame(columns).assign(share=_ratio(games, games.sum()))[games > 0]

    @statistic("how many selections with each number of large tiles reach each target")
    def by_large_and_target(self) -> Frames:
        totals = self._totals
        for large, selections in enumerate(totals.selections):
            columns = {"large": large, "target": self.targets, "selections": selections}
            solved = totals.solved[large]
            piece = pd.DataFrame(columns).assign(solved=solved, share=_ratio(solved, selections))
            yield piece if selections else piece.head(0)

    def extra_findings(self) -> dict[str, Any]:
        totals, by_target = self._totals, self.table("by_target")
        return {
            "score": totals.deals_points.sum() / (totals.deals.sum() * totals.targets),
            "hardest": extreme_targets(by_target, "solved", by_target["solved"].min()),
            "easiest": extreme_targets(by_target, "solved", by_target["solved"].max()),
            "worst_selections": totals.extremes.least,
            "best_selections": totals.extremes.most,
            "by_distance": totals.distances[:-1].tolist(),
            "further": int(totals.distances[-1]),
            "no_expression": totals.no_expression,
        }

    def overview(self) -> dict[str, Any]:
        found = self.findings
        return {name: found[name] for name in ("selections", "targets", "games", "solved")} | {
            "share": found["solved"] / found["games"],
            "chance": found["weighted_solved"] / found["weighted_games"],
            "score": found["score"],
            "perfect": found["perfect_selections"],
        }

    def describe_extra(self, found: dict[str, Any]) -> Iterator[str]:
        games, solved = found["games"], found["solved"]
        if self._is_by_large and found["weighted_games"] != games:
            chances = self.table("by_large").set_index("large")["chance"]
            choices = (f"{percent(chances[n])} with {n}" for n in chances.index)
            yield (
                "The chance for each number of large tiles that a player may choose is "
                f"{listed(choices, MAX_TILES + 1)}."
            )
        if self._has_large_tiles:
            yield f"A perfect player scores {found['score']:.2f} of 10 on average."
        if found["selections"] > 1 and found["targets"] > 1:
            yield from _describe_extremes(found)
        if solved < games:
            misses = [
                *enumerate(found["by_distance"][1:4], 1),
                (f"4 to {_FAR}", sum(found["by_distance"][4:])),
                (f"more than {_FAR}", found["further"]),
            ]
            each = [f"{count:,} by {distance}" for distance, count in misses if count]
            if found["no_expression"]:
                each.append(f"{found['no_expression']:,} with no legal expression")
            yield f"Games missed: {games - solved:,}, of which {listed(each)}."

    @property
    def _is_by_large(self) -> bool:
        return self._has_large_tiles and len(self.table("by_large")) > 1

    def figures(self) -> Iterator[Figure]:
        totals, games = self._totals, self.run.rows["reach"]
        if games <= _GAMES_LISTED:
            yield self._listing("The games", "The closest value to each target.")
            return
        if totals.selections.sum() == 1:
            yield from self._figures_of_one_selection()
        elif self.table("by_target")["solved"].nunique() > 1:
            yield from self._target_figures()
        if self._is_by_large:
            caption = "The chance of a game that can be solved, by how many large tiles are chosen."
            yield Bars("Large tiles", caption, self.table("by_large")[["large", "chance"]], full=1)
        caption = "The solved games, by the fewest tiles that make the target."
        yield Bars("How many tiles it takes", caption, self.table("by_tiles_used"))
        misses = pd.DataFrame(
            {
                "distance": [*range(1, _FAR + 1), f"over {_FAR}", "no expression"],
                "games": [*totals.distances[1:], totals.no_expression],
            }
        )
        caption = "The games that can't be solved, by how far the closest value is from the target."
        yield Bars("How near the misses come", caption, misses.query("games > 0"))
        if totals.targets == 1:
            yield from self._figures_of_one_target()
            return
        yield self._hardest_games()
        if totals.selections.sum() > 1:
            yield from totals.extremes.bars("targets solved")

    def _hardest_games(self) -> Listing:
        totals = self._totals
        targets = self.table("by_target").assign(tiles=totals.examples, used=totals.most_used)
        order = targets.dropna().sort_values(["solved", "used"], ascending=[True, False])
        hardest = order.head(EXTREMES)
        return self.example_games(
            "The hardest games",
            "For the targets that the fewest selections make, a game that needs the most tiles."
            if totals.selections.sum() > 1
            else "The first of those that need the most tiles.",
            "reach",
            list(zip(hardest["tiles"], hardest["target"], strict=True)),
        )

    def _figures_of_one_target(self) -> Iterator[Figure]:
        target, missed = self.targets[0], self.findings["games"] - self.findings["solved"]
        if most := int(self._totals.most_used[0]):
            rows = self.head("reach", EXTREMES, "tiles expression", distance=0, tiles_used=most)
            if len(self.table("by_tiles_used")) > 1:
                yield Listing("The hardest games", "The first that need the most tiles.", rows)
            else:
                caption = "The first. For the hardest, give the same options to `numbers label`."
                yield Listing("Some solved games", caption, rows)
        rows = next(self.sql(f"SELECT tiles FROM reach WHERE distance != 0 LIMIT {_HANDS_LISTED}"))
        caption = f"All {missed:,}."
        if missed > len(rows):
            caption = (
                f"The first {len(rows):,} of {missed:,}. For the rest, use "
                "`sweep show RUN --where 'distance!=0'`."
            )
        yield Columns(f"The selections that can't make {target}", caption, rows["tiles"].tolist())

    def _listing(self, title: str, caption: str, **equal: int) -> Listing:
        columns = "tiles " * (self.findings["selections"] > 1) + "target closest expression"
        return Listing(title, caption, self.head("reach", _GAMES_LISTED, columns, **equal))

    def _figures_of_one_selection(self) -> Iterator[Figure]:
        games = self.run.read("reach", columns=["target", "distance"]).set_index("target")
        if games["distance"].max() <= 0:  # It makes every target, or has no legal expression.
            return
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
        by_target = self.table("by_target")
        shares = by_target.set_index("target")["share"]
        split = ", by their number of large tiles" if self._is_by_large else ""
        yield Plot(
            "Reach by target",
            f"The share of selections that make each target{split}.",
            series if split else {"share": shares},
            "target",
            "selections that reach it",
            is_share=True,
            is_noisy=True,
        )
        yield target_heat_map(
            "The hard targets",
            "The share of selections that make each target. The stronger the colour, the fewer.",
            shares,
            percent,
            hot_is_low=True,
        )
        hardest = by_target.nsmallest(EXTREMES, "solved")[["target", "solved", "share", "chance"]]
        yield Listing("The hardest targets", "Those that the fewest selections make.", hardest)


def _ratio(part: Any, whole: Any) -> Any:
    """NaN, and no warning, where a run has no games yet."""
    with np.errstate(invalid="ignore"):
        return np.asarray(part, float) / np.asarray(whole, float)


def _describe_extremes(found: dict[str, Any]) -> Iterator[str]:
    if found["hardest"]["solved"] != found["easiest"]["solved"]:
        for adjective in ("hardest", "easiest"):
            reached = counted(found[adjective]["solved"], "selection")
            yield f"{name_targets(adjective, found[adjective])}, reached by {reached}."
    best, worst = found["best_selections"][0], found["worst_selections"][0]
    if found["perfect_selections"]:
        yield f"The first selection that reaches every target is {best['tiles']}."
    elif best["solved"]:
        yield f"The best selection is {best['tiles']}: it reaches {_targets(best)}."
    if worst["solved"] < best["solved"]:
        yield f"The worst selection is {worst['tiles']}: it reaches {_targets(worst)}."


def _targets(selection: dict[str, Any]) -> str:
    return counted(selection["solved"], "target") if selection["solved"] else "no target"
