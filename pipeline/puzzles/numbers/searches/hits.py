"""What `solutions` and `brute` share: a row for each expression that lands near a target."""

import dataclasses
import math
import statistics
from typing import Any

from pipeline.options import between, merged, option, ranges
from pipeline.puzzles.examples import MAX_SHOWN_IN_FULL
from pipeline.puzzles.numbers.searches.base import TILES, NumbersSearch
from pipeline.search import Column, Findings, Results
from pipeline.wording import counted

HIT_COLUMNS = (
    TILES,
    Column("target", "int64", "the nearest target asked for, the lower on a tie", "dictionary"),
    Column("value", "int64", "what the expression makes", "dictionary"),
    Column("distance", "int64", "how far that is from the target: 0 is a solution"),
    Column("tiles_used", "int32", "how many tiles it uses"),
    Column("expression", "string", "the expression, legal when read with the usual precedence"),
)

NEAR_MISS_NOTE = (
    "With many targets, one target's near misses are its neighbours' solutions, and are stored "
    "once. To get them, filter on `value` and not on `target`, or call `pipeline.near`."
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class HitsSearch(NumbersSearch):
    near: int = option(9, between(0, 10**9), "The greatest distance from a target that is kept.")

    @property
    def _is_one_game(self) -> bool:
        return self._selection_count == self._target_count == 1

    def _hit_findings(self, results: Results) -> Findings:
        """`first` is the first few solutions of one game. Of several, it is all or else none."""
        solutions = results.tally["solutions"]
        is_shown = self._is_one_game or solutions <= MAX_SHOWN_IN_FULL
        shown = min(solutions, MAX_SHOWN_IN_FULL) if is_shown else 0
        return {
            "solutions": solutions,
            "near_misses": results.rows["solutions"] - solutions,
            "first": results.head("solutions", shown, distance=0) if shown else [],
        }

    def _describe_row(self, row: dict[str, Any]) -> str:
        tiles = f"{row['tiles']}:  " if self._selection_count > 1 else ""
        away = f"  ({row['distance']} away)" if row["distance"] else ""
        return f"{tiles}{row['expression']} = {row['value']}{away}"

    def _share_near_targets(self) -> float:
        """Roughly what share of all expressions land near a target."""
        spans = (
            range(max(1, s.start - self.near), s.stop + self.near) for s in ranges(self.targets)
        )
        return sum(_share_below(span.stop) - _share_below(span.start) for span in merged(spans))


def describe_hits(found: Findings) -> str:
    near_misses = counted(found["near_misses"], "near miss", "near misses")
    return f"{counted(found['solutions'], 'solution')} and {near_misses}"


def _share_below(value: int) -> float:
    # The logarithm of an expression's value is about normal, for tiles like the standard ones.
    return statistics.NormalDist(mu=2.85, sigma=1.45).cdf(math.log10(value))
