"""`numbers grade`: on which games the answers are right."""

from collections.abc import Iterator
from typing import Any, ClassVar

from pipeline.analysis.base import Frames, statistic
from pipeline.analysis.figures import Bars, Figure
from pipeline.analysis.grading import ACCURACY, AnswersAnalysis
from pipeline.puzzles.numbers.grading.checking import FAULTS
from pipeline.puzzles.numbers.statistics.base import TILE_COUNT, NumbersAnalysis
from pipeline.runs.run import Run
from pipeline.search import Search


class GradeAnalysis(AnswersAnalysis, NumbersAnalysis):
    needs: ClassVar = {
        "answers": "source row tiles target right fault reason expression",
        "unread": "source row problem",
    }
    shown = ("by_tile_count", "by_fault")
    formats: ClassVar = {**NumbersAnalysis.formats, **AnswersAnalysis.formats}
    _faults = FAULTS

    def __init__(self, run: Run, search: Search[Any] | None = None) -> None:
        super().__init__(run, search)
        is_float = run.tables["answers"].schema.field("target").type == "double"
        self._problem = ["tiles", "exact_target" if is_float else "target"]
        self._example_columns = [*self._problem, "expression"]

    @statistic("the accuracy on games with each number of tiles")
    def by_tile_count(self) -> Frames:
        return self.sql(f"SELECT {TILE_COUNT}, {ACCURACY} FROM answers GROUP BY ALL ORDER BY ALL")

    def figures(self) -> Iterator[Figure]:
        sizes = self.table("by_tile_count")[["tile_count", "accuracy"]]
        yield Bars(
            "Accuracy by number of tiles",
            "The share of answers that are legal and make the target.",
            sizes.rename(columns={"tile_count": "tiles"}),
            full=1,
        )
        yield from super().figures()
