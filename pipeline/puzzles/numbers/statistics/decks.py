"""`numbers decks`: the best and worst decks, and how each large tile does."""

import functools
import math
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from pipeline.analysis.base import Frames, statistic
from pipeline.analysis.display import as_records
from pipeline.analysis.figures import Figure, Listing, Plot
from pipeline.options import expanded
from pipeline.puzzles.numbers.selections import tiles_text
from pipeline.puzzles.numbers.statistics.base import NumbersAnalysis
from pipeline.puzzles.numbers.statistics.deck_ranks import (
    LEAST_FIRST,
    MOST_FIRST,
    RANKED,
    SOLVED,
    WEIGHTED_SOLVED,
    Integers,
    Ranking,
)
from pipeline.runs.run import chunks
from pipeline.wording import counted, percent

_SHARES = {"share": float, "chance": float}
_DECK_COLUMNS = {"large": int, "deck": str, "games": int, "solved": int, **_SHARES}
_TILE_COLUMNS = {"large": int, "tile": int, **_SHARES}
_DECKS_LISTED, _TIES_NAMED = 5, 3


class DecksAnalysis(NumbersAnalysis):
    needs: ClassVar = {
        "choices": "large_tiles large selections games solved weighted_games weighted_solved"
    }
    options = ("pool", "choose")
    shown = ("by_large",)

    @statistic("the games that can be solved, over all choices of each number of large tiles")
    def by_large(self) -> Frames:
        return self.sql("""
            SELECT large, count(*) AS choices, sum(selections) AS selections, sum(games) AS games,
                sum(solved) AS solved, sum(solved) / sum(games) AS share,
                sum(weighted_solved) / sum(weighted_games) AS chance
            FROM choices GROUP BY large ORDER BY large""")

    @statistic(f"the {RANKED} decks that solve most games, for each number of large tiles")
    def best_decks(self) -> Frames:
        return self._ranked(SOLVED, MOST_FIRST)

    @statistic(f"the {RANKED} decks that solve fewest games, for each number of large tiles")
    def worst_decks(self) -> Frames:
        return self._ranked(SOLVED, LEAST_FIRST)

    @statistic("as best_decks, with games weighted by the deal")
    def best_decks_by_chance(self) -> Frames:
        return self._ranked(WEIGHTED_SOLVED, MOST_FIRST)

    @statistic("as worst_decks, with games weighted by the deal")
    def worst_decks_by_chance(self) -> Frames:
        return self._ranked(WEIGHTED_SOLVED, LEAST_FIRST)

    @statistic("the mean of the decks that hold each tile, for each number of large tiles")
    def by_tile(self) -> Frames:
        yield _no_rows(_TILE_COLUMNS)
        for large, ranking in self._rankings.items():
            held = ranking.decks_by_tile > 0
            means = ranking.counts_by_tile[:, held] / ranking.decks_by_tile[held]
            share, chance = means / self._deck_games[large]
            yield pd.DataFrame(
                {"large": large, "tile": self._pool[held], "share": share, "chance": chance}
            )

    def extra_findings(self) -> dict[str, Any]:
        return {
            "best": as_records(self._first("best_decks", 1)),
            "worst": as_records(self._first("worst_decks", 1)),
        }

    def describe_extra(self, found: dict[str, Any]) -> Iterator[str]:
        if found["decks"] == 1:
            return
        for best, worst in zip(found["best"], found["worst"], strict=True):
            yield (
                f"With {counted(best['large'], 'large tile')}, {self._extreme('best', best)}, "
                f"and {self._extreme('worst', worst)}."
            )

    def _extreme(self, end: str, first: dict[str, Any]) -> str:
        """The first deck of a ranking, and those that tie with it."""
        ranked = self.table(f"{end}_decks")
        tied = ranked[(ranked["large"] == first["large"]) & (ranked["solved"] == first["solved"])]
        decks, share = tied["deck"].tolist(), percent(first["share"])
        if len(decks) == 1:
            return f"the {end}{' deck' * (end == 'best')} is {decks[0]} ({share})"
        if len(decks) <= _TIES_NAMED:
            return f"the {end} decks are {' and '.join(decks)} ({share} each)"
        at_least = "at least " * (len(decks) == RANKED < self.findings["decks"])
        return f"{at_least}{len(decks)} decks tie as the {end} ({share}), such as {decks[0]}"

    def figures(self) -> Iterator[Figure]:
        for title, most in (("best", "most"), ("worst", "fewest")):
            yield Listing(
                f"The {title} decks",
                f"For each number of large tiles in a selection, those that solve {most} games.",
                self._first(f"{title}_decks", _DECKS_LISTED).drop(columns="games"),
            )
        shares = self.table("by_tile").pivot_table("share", index="tile", columns="large")
        yield Plot(
            "How each tile does",
            "The share of games that can be solved, as a mean of the decks that hold the tile.",
            {
                counted(large, "large tile"): shares[large].dropna()
                for large in map(int, shares.columns)
            },
            "tile",
            "solved",
            is_share=True,
        )

    def _first(self, name: str, count: int) -> pd.DataFrame:
        return self.table(name).groupby("large").head(count)

    def _ranked(self, count: int, direction: int) -> Frames:
        yield _no_rows(_DECK_COLUMNS)
        for large, ranking in self._rankings.items():
            extremes, games = ranking.extremes[count, direction], self._deck_games[large]
            decks = self._pool[ranking.decks.indexes(extremes[-1])].T
            share, chance = extremes[:-1] / games
            columns = large, list(map(tiles_text, decks)), games.item(SOLVED), extremes[SOLVED]
            yield pd.DataFrame(
                dict(zip(_DECK_COLUMNS, (*columns, share, chance), strict=True))
            ).astype(_DECK_COLUMNS)

    @functools.cached_property
    def _pool(self) -> Integers:
        return np.array(expanded(self.run.options["pool"]))

    @functools.cached_property
    def _deck_games(self) -> dict[int, Integers]:
        """By number of large tiles, a column of a deck's games and weighted games."""
        sql = "SELECT DISTINCT large, games, weighted_games FROM choices"
        return {
            large: math.comb(self.run.options["choose"], large) * np.array([[games], [weighted]])
            for large, games, weighted in pd.concat(self.sql(sql)).to_numpy().tolist()
        }

    @functools.cached_property
    def _rankings(self) -> dict[int, Ranking]:
        rankings = {
            large: Ranking(len(self._pool), self.run.options["choose"], large)
            for large in sorted(self._deck_games.keys() - {0})
        }
        names = ["solved", "weighted_solved"]
        for chunk in chunks(self.run, "choices", ["large_tiles", "large", *names]):
            for large, ranking in rankings.items():
                rows = chunk.filter(pc.equal(chunk["large"], large))
                tiles = pc.list_flatten(pc.split_pattern(rows["large_tiles"], " ")).cast("int64")
                indexes = np.searchsorted(self._pool, tiles.to_numpy()).reshape(-1, large).T
                ranking.add_choices(indexes, np.array([rows[name].to_numpy() for name in names]))
        for ranking in rankings.values():
            ranking.finish()
        return rankings


def _no_rows(columns: dict[str, type]) -> pd.DataFrame:
    return pd.DataFrame(columns=list(columns)).astype(columns)
