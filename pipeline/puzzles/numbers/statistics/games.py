"""What the analyses of selections and targets share.

`reach` and `counts` have a row for each selection and target, in that order. So a column, cut at
whole selections, is a matrix: a sum by selection or by target is a sum along one axis.
"""

import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.analysis.figures import Bars, HeatMap, Listing, Spot, thinned
from pipeline.errors import SweepError
from pipeline.options import expanded
from pipeline.puzzles.numbers.statistics.base import EXTREMES, NumbersAnalysis
from pipeline.runs.run import chunks
from pipeline.wording import counted, listed

Matrix = NDArray[Any]

_HEAT_COLUMNS, _HEAT_GROUP = 50, 10
_MAX_SPOT_DIGITS = 4


class Block(NamedTuple):
    """The rows of some whole selections."""

    rows: pa.Table
    targets: int

    def matrix(self, column: str) -> Matrix:
        """A row for each selection, and a column for each target."""
        return self.rows[column].to_numpy().reshape(-1, self.targets)

    def vector(self, column: str) -> Matrix:
        """For each selection, a column that doesn't depend on the target."""
        return self.matrix(column)[:, 0]

    def tiles(self, selections: Matrix) -> list[str]:
        """Those of the selections in these positions."""
        return self.rows["tiles"].take(selections * self.targets).cast(pa.string()).to_pylist()

    def selections(self, *columns: str) -> pd.DataFrame:
        """A row for each, with its tiles and some vectors."""
        tiles = pd.Series(self.tiles(np.arange(len(self.rows) // self.targets)), dtype="str")
        return pd.DataFrame({"tiles": tiles, **{name: self.vector(name) for name in columns}})


class GamesAnalysis(NumbersAnalysis):
    options: ClassVar[tuple[str, ...]] = ("targets", "deck")

    @functools.cached_property
    def targets(self) -> NDArray[np.int64]:
        return np.array(expanded(self.run.options["targets"]), np.int64)

    def example_games(
        self, title: str, caption: str, table: str, games: Sequence[tuple[str, int]]
    ) -> Listing:
        """Some solved games, each a selection and a target, with a solution of each."""
        columns = ["tiles", "target", "expression"]
        wanted = pd.DataFrame(games, columns=columns[:2])
        if not games:
            return Listing(title, caption, wanted)
        filters = [
            [("tiles", "==", tiles), ("target", "==", target), ("distance", "==", 0)]
            for tiles, target in games
        ]
        rows = self.run.read(table, columns=columns, filters=filters)
        return Listing(title, caption, wanted.merge(rows))

    def blocks(self, table: str, columns: Sequence[str]) -> Iterator[Block]:
        rest, width = None, len(self.targets)
        for chunk in chunks(self.run, table, ["target", *columns]):
            rows = pa.concat_tables([rest, chunk]) if rest else chunk
            whole = len(rows) - len(rows) % width
            block, rest = Block(rows[:whole], width), rows[whole:]
            if self.run.rows[table] % width or (block.matrix("target") != self.targets).any():
                raise SweepError(
                    f"{self.run.out}/{table} should have a row for each selection and target, in "
                    "order: see `sweep verify`"
                )
            yield block


class Extremes:
    """The first selections with the most, and with the least, of something."""

    def __init__(self, column: str) -> None:
        self._column = column
        self.most: list[dict[str, Any]] = []
        self.least: list[dict[str, Any]] = []

    def add(self, block: Block, values: Matrix) -> None:
        for held, sign in ((self.most, -1), (self.least, 1)):
            positions = np.argsort(sign * values, kind="stable")[:EXTREMES]
            pairs = zip(block.tiles(positions), values[positions].tolist(), strict=True)
            held += ({"tiles": tiles, self._column: value} for tiles, value in pairs)
            held.sort(key=operator.itemgetter(self._column), reverse=sign < 0)
            del held[EXTREMES:]

    def bars(self, what: str) -> Iterator[Bars]:
        for rank, end, rows in (("best", "most", self.most), ("worst", "fewest", self.least)):
            caption = f"Those with the {end} {what}."
            yield Bars(f"The {rank} selections", caption, pd.DataFrame(rows))


def extreme_targets(by_target: pd.DataFrame, column: str, value: int) -> dict[str, Any]:
    """The targets that have this value, as a finding."""
    targets = by_target["target"][by_target[column] == value]
    return {"targets": targets.head(EXTREMES).tolist(), "tied": len(targets), column: int(value)}


def name_targets(adjective: str, found: dict[str, Any]) -> str:
    """`The hardest target is 947`, from `extreme_targets`."""
    targets, tied = found["targets"], found["tied"]
    if tied == 1:
        return f"The {adjective} target is {targets[0]}"
    if tied > len(targets):
        return f"The {adjective} are {counted(tied, 'target')}, from {targets[0]} on"
    return f"The {adjective} targets are {listed(targets, EXTREMES)}"


def target_heat_map(
    title: str,
    caption: str,
    values: "pd.Series[Any]",
    text: Callable[[float], str],
    *,
    hot_is_low: bool = False,
) -> HeatMap:
    """A spot for each target, or for each range of them. `text` writes a value."""
    means = thinned(values)
    coldest, hottest = (means.max(), means.min()) if hot_is_low else (means.min(), means.max())
    onward = "" if len(means) == len(values) else " on"
    spots = [
        Spot(
            (value - coldest) / (hottest - coldest or 1),
            f"{target}{onward}: {text(value)}",
            str(target) if len(str(means.index[-1])) <= _MAX_SPOT_DIGITS else "",
        )
        for target, value in means.items()
    ]
    width = _HEAT_COLUMNS if len(spots) > _HEAT_GROUP**2 else _HEAT_GROUP
    rows = [
        (str(means.index[start]), spots[start : start + width])
        for start in range(0, len(spots), width)
    ]
    is_unbroken = means.index[-1] - means.index[0] == len(means) - 1
    span = _HEAT_GROUP if width == _HEAT_COLUMNS else 1
    headings = [(f"+{step}", span) for step in range(0, len(rows[0][1]), span) if is_unbroken]
    return HeatMap(title, caption, rows, headings, (text(coldest), text(hottest)))
