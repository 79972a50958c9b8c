"""`numbers brute`, by template and by operators: with its rows, or only counted."""

import functools
import itertools
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import pandas as pd

from pipeline.analysis.base import Frames, statistic
from pipeline.analysis.figures import Bars, Columns, Figure, Tree, Trees
from pipeline.puzzles.numbers.kernels import patterns
from pipeline.puzzles.numbers.kernels.candidates import space, templates
from pipeline.puzzles.numbers.searches.brute_counts import COUNTS
from pipeline.puzzles.numbers.statistics.base import EXTREMES, TILE_COUNT, NumbersAnalysis
from pipeline.wording import counted, listed

_MAX_LISTED = 60
_NOUNS = {"by_template": "template", "by_signs": "sign pattern", "by_pattern": "pattern"}
_CAPTIONS = {
    "by_signs": "A candidate's operators, in the order of its steps, whatever its template.",
    "by_pattern": "A template with its operators. Swapping the sides of a `+` or `*` gives a tie.",
}


class PatternsAnalysis(NumbersAnalysis):
    selections_table: ClassVar[str]
    """The table that has every selection."""

    @abstractmethod
    def count_patterns(self, every: pd.DataFrame) -> pd.DataFrame:
        """Add the counts to `tiles_used`, `template`, `signs` and `pattern`."""

    @statistic("the solutions and near misses of each template")
    def by_template(self) -> Frames:
        sums = self._sums("template")
        sums.insert(2, "pattern", _texts(patterns.template_texts, self._sizes))
        yield sums

    @statistic("the solutions and near misses of each sequence of operators")
    def by_signs(self) -> Frames:
        sums = self._sums("signs")
        sums.insert(2, "pattern", _texts(patterns.operator_texts, self._sizes))
        yield sums

    @statistic("the solutions and near misses of each template with each sequence of operators")
    def by_pattern(self) -> Frames:
        keys = [
            (size, *ranks)
            for size in self._sizes
            for ranks in itertools.product(range(len(templates(size))), range(4 ** (size - 1)))
        ]
        every = pd.DataFrame(keys, columns=["tiles_used", "template", "signs"], dtype="int64")
        yield self.count_patterns(every.assign(pattern=_texts(patterns.pattern_texts, self._sizes)))

    @functools.cached_property
    def _sizes(self) -> list[int]:
        """The numbers of tiles that a candidate may use."""
        counts = next(self.sql(f"SELECT DISTINCT {TILE_COUNT} FROM {self.selections_table}"))
        spaces = (space(count, self.run.options["use_all"]) for count in counts["tile_count"])
        return sorted({span.tiles_used for spans in spaces for span in spans})

    def _sums(self, key: str) -> pd.DataFrame:
        table = self.table("by_pattern")
        return table.groupby(["tiles_used", key], as_index=False)[list(table.columns[4:])].sum()

    @functools.cached_property
    def _ranked(self) -> dict[str, pd.DataFrame]:
        """By statistic, the rows that use the most tiles, from the most solutions down."""
        return {
            name: self.table(name)
            .query(f"tiles_used == {self._sizes[-1]}")
            .sort_values("solutions", ascending=False, kind="stable")
            for name in _NOUNS
        }

    def funnel(self) -> Bars:
        stages = ["candidates", "legal", "near_misses", "solutions"]
        rows = [(stage.replace("_", " "), self.findings[stage]) for stage in stages]
        return Bars(
            "From candidates to solutions",
            "A candidate is legal if each of its steps gives a positive whole number.",
            pd.DataFrame(rows, columns=["", "expressions"]),
        )

    def describe_patterns(self) -> Iterator[str]:
        size, ranked = self._sizes[-1], self._ranked["by_template"]
        if size == 1 or not ranked["solutions"].any():
            return
        best = ranked.iloc[0]
        yield (
            f"With {size} tiles, no template finds more than number {best['template']}, "
            f"{best['pattern']}, with {counted(best['solutions'], 'solution')}."
        )
        barren = [
            f"{(rows['solutions'] == 0).sum():,} of {counted(len(rows), _NOUNS[name])}"
            for name, rows in self._ranked.items()
        ]
        yield f"These never find one: {listed(barren)}."

    def pattern_figures(self) -> Iterator[Figure]:
        size, ranked = self._sizes[-1], self._ranked["by_template"]
        if size == 1 or not ranked["solutions"].any():
            return
        shapes, most = patterns.trees(size), ranked["solutions"].max()
        yield Trees(
            f"The templates of {size} tiles",
            "Each with its number and its solutions, the most first. A dot is an operator.",
            [
                Tree(shapes[number], f"{number}: {pattern}", solutions, solutions / most)
                for number, pattern, solutions in ranked[
                    ["template", "pattern", "solutions"]
                ].values
            ],
        )
        for name, caption in _CAPTIONS.items():
            best = self._ranked[name].query("solutions > 0").head(EXTREMES)
            yield Bars(f"The best {_NOUNS[name]}s", caption, best[["pattern", "solutions"]])
        for name, noun in _NOUNS.items():
            rows = self._ranked[name]
            barren = rows["pattern"][rows["solutions"] == 0]
            caption = f"{len(barren):,} of the {len(rows):,} with {size} tiles."
            if len(barren) > _MAX_LISTED:
                caption += f" These are the first: `sweep stats RUN --table {name}` has all."
            items = barren.head(_MAX_LISTED).tolist()
            yield Columns(f"The {noun}s that never find a solution", caption, items)


class BruteCountsAnalysis(PatternsAnalysis):
    needs: ClassVar = {
        "subtotals": f"pattern {' '.join(COUNTS)}",
        "selections": f"tiles {' '.join(COUNTS)}",
    }
    selections_table = "selections"
    shown = ("by_tiles_used",)

    def count_patterns(self, every: pd.DataFrame) -> pd.DataFrame:
        sums = ", ".join(f"sum({name}) AS {name}" for name in COUNTS)
        found = self.sql(f"SELECT pattern, {sums} FROM subtotals GROUP BY pattern")
        return every.merge(pd.concat(found))

    @statistic("the candidates, legal ones, solutions and near misses with each number of tiles")
    def by_tiles_used(self) -> Frames:
        yield self.table("by_pattern").groupby("tiles_used", as_index=False)[COUNTS].sum()

    @statistic("the candidates, legal ones, solutions and near misses of each selection")
    def by_tiles(self) -> Frames:
        return self.sql(f"SELECT tiles, {', '.join(COUNTS)} FROM selections ORDER BY tiles")

    def describe_extra(self, found: dict[str, Any]) -> Iterator[str]:
        return self.describe_patterns()

    def figures(self) -> Iterator[Figure]:
        yield self.funnel()
        yield self.tiles_used_bars()
        yield from self.pattern_figures()


def _texts(of_size: Callable[[int], list[str]], sizes: list[int]) -> "pd.Series[str]":
    return pd.Series([text for size in sizes for text in of_size(size)], dtype="str")
