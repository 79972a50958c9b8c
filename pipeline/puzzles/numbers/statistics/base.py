"""What every analysis of the numbers game shares."""

from typing import Any, ClassVar

import pandas as pd

from pipeline.analysis.base import Analysis
from pipeline.analysis.figures import Bars
from pipeline.options import INT64_MAX, Numbers, integer, words
from pipeline.puzzles.numbers.selections import tiles_text
from pipeline.wording import percent

EXTREMES = 10
TILE_COUNT = "len(tiles) - len(replace(tiles, ' ', '')) + 1 AS tile_count"


def _ascending(tiles: Numbers) -> str:
    return tiles_text(sorted(map(integer, words(tiles))))


class NumbersAnalysis(Analysis):
    formats: ClassVar = {
        **dict.fromkeys(("share", "chance"), percent),
        **dict.fromkeys(("target", "value", "closest", "tile", "row"), str),
    }
    normalizers: ClassVar = dict.fromkeys(("tiles", "large_tiles"), _ascending)

    def effective_options(self) -> dict[str, Any]:
        options = super().effective_options()
        unused = {"deck", "count"} if options.keys() & {"sources", "tiles"} else set()
        if "sources" in options and not options.get("targets", "").isdigit():
            unused.add("targets")
        if "sample" in self.run.options and "sample" not in options:
            unused.add("seed")
        return {name: value for name, value in options.items() if name not in unused}

    def tiles_used_bars(self) -> Bars:
        """From the solutions in the statistic `by_tiles_used`."""
        used = self.table("by_tiles_used").query("solutions > 0")[["tiles_used", "solutions"]]
        return Bars("How many tiles it takes", "The solutions, by the tiles that they use.", used)

    def solution_bars(self) -> Bars:
        """From the statistic `by_solutions`."""
        bands = in_bands(self.table("by_solutions"), first_bands=(0, 1, 2))
        return Bars("Ways to solve a game", "The games, by their number of solutions.", bands)


def in_bands(counts: pd.DataFrame, first_bands: tuple[int, ...]) -> pd.DataFrame:
    """Games by a number, summed in bands that begin at these numbers and at each power of ten."""
    name = counts.columns[0]
    starts = pd.Series([*first_bands, *(10**power for power in range(1, 19))])
    bands = starts.searchsorted(counts[name], side="right") - 1
    games = counts["games"].groupby(bands).sum()
    lasts = [*(start - 1 for start in starts[1:]), INT64_MAX]
    texts = [
        f"{starts[band]:,}" + f"-{lasts[band]:,}" * int(lasts[band] > starts[band])
        for band in games.index
    ]
    return pd.DataFrame({name: texts, "games": games.to_numpy()})
