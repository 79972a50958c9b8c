"""`numbers grade`: how many answers are right, on which games, and how the others go wrong."""

from collections.abc import Iterator
from typing import Any, ClassVar

import pandas as pd

from pipeline.analysis.base import Frames, statistic
from pipeline.analysis.figures import Bars, Figure, Listing
from pipeline.puzzles.numbers.grading.checking import FAULTS
from pipeline.puzzles.numbers.statistics.base import TILE_COUNT, NumbersAnalysis
from pipeline.wording import counted

_EXAMPLES_PER_FAULT, _UNREAD_SHOWN, _FILES_SHOWN = 2, 10, 20
_MAX_EXAMPLE_LENGTH = 80

_ACCURACY = """
    count(*) AS answers, count(*) FILTER ("right") AS "right", avg("right"::INT) AS accuracy
    FROM answers GROUP BY ALL ORDER BY ALL"""


class GradeAnalysis(NumbersAnalysis):
    needs: ClassVar = {
        "answers": "source row tiles target right fault reason expression",
        "unread": "source row problem",
    }
    example_keys = ("first_unread",)
    shown = ("by_tile_count", "by_fault")

    @statistic("the accuracy on games with each number of tiles")
    def by_tile_count(self) -> Frames:
        return self.sql(f"SELECT {TILE_COUNT}, {_ACCURACY}")

    @statistic("the wrong answers with each fault, and their share of all answers")
    def by_fault(self) -> Frames:
        found = pd.concat(self.sql("SELECT fault, count(*) AS answers FROM answers GROUP BY ALL"))
        counts = dict(zip(found["fault"], found["answers"], strict=True))
        rows = pd.DataFrame({"fault": FAULTS, "answers": [counts.get(each, 0) for each in FAULTS]})
        yield rows.assign(share=rows["answers"] / (self.run.rows["answers"] or 1))

    @statistic("the accuracy in each file")
    def by_source(self) -> Frames:
        return self.sql(f"SELECT source, {_ACCURACY}")

    def overview(self) -> dict[str, Any]:
        found = self.findings
        accuracy = found["right"] / found["answers"] if found["answers"] else None
        return super().overview() | {"accuracy": accuracy, **found["faults"]}

    def figures(self) -> Iterator[Figure]:
        sizes, faults = self.table("by_tile_count"), self.table("by_fault")
        yield Bars(
            "Accuracy by number of tiles",
            "The share of answers that are legal and make the target.",
            sizes[["tile_count", "accuracy"]].rename(columns={"tile_count": "tiles"}),
            full=1,
        )
        faults = faults[faults["answers"] > 0]
        yield Bars(
            "How answers go wrong",
            "An answer has the first fault that applies, in this order.",
            faults[["fault", "answers"]],
        )
        if len(sources := self.table("by_source")) > 1:
            caption = f"The most accurate of {counted(len(sources), 'file')}."
            yield Listing("Accuracy by file", caption, sources.nlargest(_FILES_SHOWN, "accuracy"))
        if len(faults):
            examples = pd.concat(map(self._examples, faults["fault"]), ignore_index=True)
            yield Listing("Some wrong answers", "The first with each fault.", examples)
        unread = self.head("unread", _UNREAD_SHOWN)
        yield Listing("Rows that can't be read", "They count as neither right nor wrong.", unread)

    def _examples(self, fault: str) -> pd.DataFrame:
        columns = "fault row tiles target expression reason"
        rows = self.head("answers", _EXAMPLES_PER_FAULT, columns, fault=fault)
        return rows.assign(expression=rows["expression"].fillna("").map(_one_line))


def _one_line(text: str) -> str:
    line = "; ".join(filter(None, map(str.strip, text.splitlines())))
    return line if len(line) <= _MAX_EXAMPLE_LENGTH else f"{line[: _MAX_EXAMPLE_LENGTH - 3]}..."
