"""`hanoi`: which disks move, and between which rods."""

from collections.abc import Iterator
from typing import Any, ClassVar

from pipeline.analysis.base import Analysis, row_counts
from pipeline.analysis.figures import Bars, Figure, Listing, Plot
from pipeline.wording import counted, percent

_PLOTTED, _LISTED = 127, 15


class HanoiAnalysis(Analysis):
    needs: ClassVar = {"moves": "move disk from_rod to_rod"}
    example_keys = ("first_moves",)
    options = ("disks", "rods")
    shown = ("by_disk", "by_rods")
    formats: ClassVar = {"move": str}

    by_disk = row_counts("the moves of each disk", "moves", "disk")
    by_rods = row_counts("the moves from each rod to each other", "moves", "from_rod to_rod")

    def extra_findings(self) -> dict[str, Any]:
        by_disk = self.table("by_disk")
        smallest = by_disk["moves"][by_disk["disk"] == 1].sum()
        return {"moves_of_smallest": int(smallest)}

    def describe_extra(self, found: dict[str, Any]) -> Iterator[str]:
        moves, smallest = found["moves"], found["moves_of_smallest"]
        yield (
            f"The smallest disk makes {smallest:,} of the {counted(moves, 'move')} in the run "
            f"({percent(smallest / moves)})."
        )

    def figures(self) -> Iterator[Figure]:
        first = self.head("moves", _PLOTTED)
        if len(first) > 1:
            yield Plot(
                "Which disk moves",
                f"The first {len(first)} moves in the run, from move {first['move'][0]}.",
                {"disk": first["disk"].set_axis(first.index + 1)},
                "place in the run",
                "disk",
            )
        yield Bars("Moves by disk", "Disk 1 is the smallest.", self.table("by_disk"))
        moves = self.table("by_rods")
        moves = moves.assign(rods=moves["from_rod"] + " to " + moves["to_rod"])[["rods", "moves"]]
        start = self.run.options.get("from_rod", "A")
        yield Bars("Moves between rods", f"The tower starts on rod {start}.", moves)
        yield Listing("The first moves", "From the table moves.", first.head(_LISTED))


ANALYSES = {"hanoi": [HanoiAnalysis]}
