"""`numbers label`: how many games can be solved, and how hard they are."""

from collections.abc import Iterator
from typing import Any, ClassVar

import pandas as pd

from pipeline.analysis.base import Analysis, Pieces, row_counts, statistic
from pipeline.analysis.display import as_records
from pipeline.analysis.figures import Bars, Figure, Listing
from pipeline.puzzles.numbers.game_files import describe_unread, unread_findings
from pipeline.puzzles.numbers.label import describe_labelled
from pipeline.puzzles.numbers.statistics.games import EXTREMES, GamesAnalysis

_SOLVED = "count_if(distance = 0)::BIGINT"
_MEASURES = f"""count(*) AS games, {_SOLVED} AS solved, {_SOLVED} / count(*) AS share,
    count_if(solutions = 1)::BIGINT AS one_solution, avg(solutions) AS mean_solutions"""
_MAX_LISTED = 100


class LabelAnalysis(Analysis):
    needs: ClassVar = {
        "games": "source row tiles target closest distance tiles_used solutions peak "
        "peak_expression",
        "unread": "source row problem",
    }
    shown = ("by_tile_count",)
    formats: ClassVar = GamesAnalysis.formats | {"row": str}
    spellings: ClassVar = GamesAnalysis.spellings

    @statistic("the games of each number of tiles: how many can be solved, and in how many ways")
    def by_tile_count(self) -> Pieces:
        count = "len(tiles) - len(replace(tiles, ' ', '')) + 1"
        return self.sql(
            f"SELECT {count} AS tile_count, {_MEASURES} FROM games GROUP BY 1 ORDER BY 1"
        )

    @statistic("the same for each target")
    def by_target(self) -> Pieces:
        return self.sql(f"SELECT target, {_MEASURES} FROM games GROUP BY 1 ORDER BY 1")

    @statistic("the same for each file")
    def by_source(self) -> Pieces:
        return self.sql(f"SELECT source, {_MEASURES} FROM games GROUP BY 1 ORDER BY 1")

    by_distance = row_counts("how many games are at each distance", "games", "distance", share=True)
    by_solutions = row_counts(
        "how many games have each number of solutions", "games", "solutions", share=True
    )

    @statistic("the solved games, by the fewest tiles that solve them")
    def by_tiles_used(self) -> Pieces:
        return self._count_solved("tiles_used")

    @statistic("the solved games, by their peak")
    def by_peak(self) -> Pieces:
        return self._count_solved("peak")

    @statistic(f"the {_MAX_LISTED} solved games with the greatest peaks")
    def highest_peaks(self) -> Pieces:
        return self.sql(
            f"""SELECT source, "row", tiles, target, solutions, peak, peak_expression FROM games
            WHERE distance = 0 ORDER BY peak DESC, source, "row" LIMIT {_MAX_LISTED}"""
        )

    def findings(self) -> dict[str, Any]:
        totals, peaks = self.table("by_tile_count"), self.table("highest_peaks")
        return {
            **{name: int(totals[name].sum()) for name in ("games", "solved", "one_solution")},
            "highest_peaks": as_records(peaks.head(EXTREMES)),
            **unread_findings(self.run),
        }

    def overview(self) -> dict[str, Any]:
        games = self.found["games"]
        return super().overview() | {"share": self.found["solved"] / games if games else None}

    def describe(self, found: dict[str, Any]) -> Iterator[str]:
        yield describe_labelled(found)
        for game in found["highest_peaks"][:1]:
            yield (
                f"The greatest peak of a solved game is {game['peak']:,}, for the tiles "
                f"{game['tiles']}: {game['peak_expression']} = {game['target']}."
            )
        yield from describe_unread(found)

    def options_in_force(self) -> dict[str, Any]:
        options = super().options_in_force()
        unused = {"deck", "count"} if options.keys() & {"sources", "tiles"} else set()
        if "sources" in options and not options["targets"].isdigit():
            unused.add("targets")
        if "sample" not in options:
            unused.add("seed")
        return {name: value for name, value in options.items() if name not in unused}

    def figures(self) -> Iterator[Figure]:
        counts = self.table("by_tile_count")[["tile_count", "share"]]
        if len(counts) > 1:
            yield Bars("Games that can be solved", "By their number of tiles.", counts, full=1)
        solutions = _in_bands(self.table("by_solutions"), first_bands=(0, 1, 2))
        yield Bars("Ways to solve a game", "The games, by their number of solutions.", solutions)
        caption = "The solved games, by the fewest tiles that solve them."
        yield Bars("Tiles needed", caption, self.table("by_tiles_used"))
        caption = "The solved games, by the greatest value that the working has to reach."
        yield Bars("Peaks", caption, _in_bands(self.table("by_peak"), first_bands=(0,)))
        peaks = self.table("highest_peaks").head(EXTREMES).drop(columns=["source", "row"])
        yield Listing("The hardest games", "The solved games with the greatest peaks.", peaks)
        missed = self.sql(
            f"SELECT tiles, target, closest FROM games WHERE distance > 0 LIMIT {EXTREMES}"
        )
        caption = _first_of(self.found["games"] - self.found["solved"])
        yield Listing("Games that can't be solved", caption, pd.concat(missed))
        caption = _first_of(self.found["unread"])
        yield Listing("Rows that can't be read", caption, self.head("unread", EXTREMES))

    def _count_solved(self, column: str) -> Pieces:
        return self.sql(
            f"""SELECT {column}, count(*) AS games FROM games WHERE distance = 0
            GROUP BY 1 ORDER BY 1"""
        )


def _first_of(count: int) -> str:
    return f"The first {EXTREMES} of {count:,}." if count > EXTREMES else "There is no other."


def _in_bands(counts: pd.DataFrame, first_bands: tuple[int, ...]) -> pd.DataFrame:
    """Games by a number, summed in bands that begin at these numbers and at each power of ten."""
    name = counts.columns[0]
    starts = pd.Series([*first_bands, *(10**power for power in range(1, 19))])
    bands = starts.searchsorted(counts[name], side="right") - 1
    games = counts["games"].groupby(bands).sum()
    lasts = [*(start - 1 for start in starts[1:]), 2**63 - 1]
    texts = [
        f"{starts[band]:,}" + f"-{lasts[band]:,}" * int(lasts[band] > starts[band])
        for band in games.index
    ]
    return pd.DataFrame({name: texts, "games": games.to_numpy()})
