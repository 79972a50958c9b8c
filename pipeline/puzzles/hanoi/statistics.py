"""`hanoi`: which disks move, and between which rods."""

from collections.abc import Iterator
from typing import Any, ClassVar

import pandas as pd

from pipeline.analysis.base import Analysis, Pieces, statistic
from pipeline.analysis.display import percent
from pipeline.analysis.figures import Bars, Figure, Listing, Plot, count_bars
from pipeline.analysis.grouping import counts
from pipeline.wording import counted

_PLOTTED, _LISTED = 127, 15


class HanoiAnalysis(Analysis):
    needs: ClassVar = {"moves": "move disk from_rod to_rod"}
    options = ("disks", "rods")
    shown = ("by_disk", "by_rods")

    @statistic("the moves of each disk")
    def by_disk(self) -> Pieces:
        return counts(self.run, "moves", ["disk"], "moves")

    @statistic("the moves from each rod to each other")
    def by_rods(self) -> Pieces:
        return counts(self.run, "moves", ["from_rod", "to_rod"], "moves")

    def findings(self) -> dict[str, Any]:
        by_disk = self.table("by_disk")
        smallest = by_disk["moves"][by_disk["disk"] == 1].sum()
        return {"moves": self.run.rows["moves"], "moves_of_smallest": int(smallest)}

    def describe(self, found: dict[str, Any]) -> Iterator[str]:
        options, moves, smallest = self.run.options, found["moves"], found["moves_of_smallest"]
        tower = f"{counted(options['disks'], 'disk')} on {options['rods']} rods"
        yield f"{counted(moves, 'move')}{' kept' if options.get('moves') else ''}, of {tower}."
        yield f"The smallest disk makes {smallest:,} of them ({percent(smallest / moves)})."

    def figures(self) -> Iterator[Figure]:
        first = pd.DataFrame(self.run.head("moves", _PLOTTED))
        if len(first) > 1:
            yield Plot(
                "Which disk moves",
                f"The first {len(first)} moves in the run, from move {first['move'][0]}.",
                {"disk": first["disk"].set_axis(first.index + 1)},
                "place in the run",
                "disk",
            )
        by_disk, by_rods = self.table("by_disk"), self.table("by_rods")
        bars = count_bars(by_disk["disk"], by_disk["moves"])
        yield Bars("Moves by disk", "Disk 1 is the smallest.", bars, ("disk", "moves"))
        bars = count_bars(by_rods["from_rod"] + " to " + by_rods["to_rod"], by_rods["moves"])
        yield Bars("Moves between rods", "The tower starts on rod A.", bars, ("rods", "moves"))
        yield Listing("The first moves", "From the table moves.", first.head(_LISTED))


ANALYSES = {"hanoi": [HanoiAnalysis]}
