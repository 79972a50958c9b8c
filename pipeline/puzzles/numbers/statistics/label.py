"""`numbers label` and `make numbers`: how many games can be solved, and how hard they are."""

from collections.abc import Iterator
from typing import Any, ClassVar

import pandas as pd

from pipeline.analysis.base import Frames, row_counts, statistic
from pipeline.analysis.display import as_records
from pipeline.analysis.figures import Bars, Figure, Listing
from pipeline.puzzles.numbers.statistics.base import EXTREMES, TILE_COUNT, NumbersAnalysis, in_bands

_SOLVED = "count_if(distance = 0)::BIGINT"
_MEASURES = f"""count(*) AS games, {_SOLVED} AS solved, {_SOLVED} / count(*) AS share,
    count_if(solutions = 1)::BIGINT AS one_solution, avg(solutions) AS mean_solutions
    FROM games GROUP BY 1 ORDER BY 1"""
_MAX_LISTED = 100
_NEEDED = "tiles target distance tiles_used solutions peak peak_expression"


class _GamesAnalysis(NumbersAnalysis):
    shown = ("by_tile_count",)
    _where: ClassVar[str]
    """The columns that begin a game's row of a listing, and tell it from the others."""

    @statistic("the games of each number of tiles: how many can be solved, and in how many ways")
    def by_tile_count(self) -> Frames:
        return self.sql(f"SELECT {TILE_COUNT}, {_MEASURES}")

    @statistic("the same for each target")
    def by_target(self) -> Frames:
        return self.sql(f"SELECT target, {_MEASURES}")

    by_solutions = row_counts(
        "how many games have each number of solutions", "games", "solutions", share=True
    )

    @statistic("the solved games, by the fewest tiles that solve them")
    def by_tiles_used(self) -> Frames:
        return self._count_solved("tiles_used")

    @statistic("the solved games, by their peak")
    def by_peak(self) -> Frames:
        return self._count_solved("peak")

    @statistic(f"the {_MAX_LISTED} solved games with the greatest peaks")
    def highest_peaks(self) -> Frames:
        return self.sql(
            f"""SELECT {self._where}, solutions, peak, peak_expression FROM games
            WHERE distance = 0 ORDER BY peak DESC, {self._where} LIMIT {_MAX_LISTED}"""
        )

    def extra_findings(self) -> dict[str, Any]:
        return {"highest_peaks": as_records(self.table("highest_peaks").head(EXTREMES))}

    def describe_extra(self, found: dict[str, Any]) -> Iterator[str]:
        for game in found["highest_peaks"][:1]:
            yield (
                f"The greatest peak of a solved game is {game['peak']:,}, for the tiles "
                f"{game['tiles']}: {game['peak_expression']} = {game['target']}."
            )

    def figures(self) -> Iterator[Figure]:
        yield self.solution_bars()
        caption = "The solved games, by the fewest tiles that solve them."
        yield Bars("Tiles needed", caption, self.table("by_tiles_used"))
        caption = "The solved games, by the greatest value that the working has to reach."
        yield Bars("Peaks", caption, in_bands(self.table("by_peak"), first_bands=(0,)))
        peaks = self.table("highest_peaks").head(EXTREMES).loc[:, "tiles":]
        yield Listing("The hardest games", "The solved games with the greatest peaks.", peaks)

    def _count_solved(self, column: str) -> Frames:
        return self.sql(
            f"""SELECT {column}, count(*) AS games FROM games WHERE distance = 0
            GROUP BY 1 ORDER BY 1"""
        )


class LabelAnalysis(_GamesAnalysis):
    needs: ClassVar = {"games": f"source row closest {_NEEDED}", "unread": "source row problem"}
    example_keys = ("answers", "first_unread")
    _where = 'source, "row", tiles, target'

    @statistic("the games of each file: how many can be solved, and in how many ways")
    def by_source(self) -> Frames:
        return self.sql(f"SELECT source, {_MEASURES}")

    by_distance = row_counts("how many games are at each distance", "games", "distance", share=True)

    def overview(self) -> dict[str, Any]:
        games = self.findings["games"]
        return super().overview() | {"share": self.findings["solved"] / games if games else None}

    def figures(self) -> Iterator[Figure]:
        counts = self.table("by_tile_count")[["tile_count", "share"]]
        if len(counts) > 1:
            yield Bars("Games that can be solved", "By their number of tiles.", counts, full=1)
        yield from super().figures()
        missed = self.sql(
            f"SELECT tiles, target, closest FROM games WHERE distance > 0 LIMIT {EXTREMES}"
        )
        caption = _first_of(self.findings["games"] - self.findings["solved"])
        yield Listing("Games that can't be solved", caption, pd.concat(missed))
        caption = _first_of(self.findings["unread"])
        yield Listing("Rows that can't be read", caption, self.head("unread", EXTREMES))


class MakeNumbersAnalysis(_GamesAnalysis):
    needs: ClassVar = {"games": f"dealt expression {_NEEDED}"}
    example_keys = ("examples",)
    _where = "tiles, target"

    def figures(self) -> Iterator[Figure]:
        first = self.head("games", EXTREMES, "dealt target expression")
        yield Listing("The games", _first_of(self.findings["games"]), first)
        yield from super().figures()


def _first_of(count: int) -> str:
    return f"The first {EXTREMES} of {count:,}." if count > EXTREMES else "There is no other."
