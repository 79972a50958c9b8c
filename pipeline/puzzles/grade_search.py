"""What the searches that grade answers share: the answers' column, the table and the summary."""

import dataclasses
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from pipeline.errors import InputError
from pipeline.inputs import records
from pipeline.options import switch
from pipeline.puzzles.answers import REQUIRE_TAGS_HELP, answers_in
from pipeline.puzzles.record_search import (
    ROW,
    SOURCE,
    UNREAD,
    Cells,
    Problems,
    Readable,
    RecordSearch,
    Wanted,
    describe_unread,
    unread_findings,
)
from pipeline.search import Batch, Column, Estimate, Findings, Results, Table
from pipeline.tables import repeated
from pipeline.wording import counted, percent

ANSWER = Wanted(("answer", "completion", "response"))

_BYTE_SECONDS, _ROW_BYTES = 2e-8, 30


@dataclasses.dataclass(frozen=True, kw_only=True)
class GradeSearch(RecordSearch):
    _faults: ClassVar[Sequence[str]]
    _row_seconds: ClassVar[float]
    """Roughly, to size the shards."""

    answer_column: str | None = ANSWER.option("The column of answers.")
    require_tags: bool = switch(REQUIRE_TAGS_HELP)

    @property
    @abstractmethod
    def _own_columns(self) -> tuple[Sequence[Column], Sequence[Column]]:
        """Those that give the puzzle, and those that follow `reason`."""

    @abstractmethod
    def _judged(self, found: Readable) -> dict[str, Any]:
        """The values of `fault`, of `reason`, and of its own columns."""

    def check(self) -> None:
        if not self.sources:
            raise InputError("no source is given: name a file, a folder or a glob of answers")
        super().check()

    def tables(self) -> Sequence[Table]:
        puzzle, details = self._own_columns
        faults = ", ".join(self._faults)
        columns = (
            SOURCE,
            ROW,
            Column("sample", "int64", "its place among that row's answers, from 0", "dictionary"),
            *puzzle,
            Column("right", "bool", "whether the answer is right"),
            Column("fault", "string", f"the first that applies of {faults}", "dictionary"),
            Column("reason", "string", "what is wrong"),
            *details,
        )
        answers = Table("answers", "A row for each answer, in the order of the files.", columns)
        return [self._with_kept(answers), UNREAD]

    def estimate(self) -> Estimate:
        rows, size = self._row_count, sum(index.file.size for index in self._indexes)
        seconds = rows * self._row_seconds + size * _BYTE_SECONDS
        return Estimate(
            size=rows, unit="answers", rows=rows, bytes=rows * _ROW_BYTES, seconds=seconds
        )

    def scan(self, shard: Any) -> Iterator[Batch | Counter[str]]:
        table = self.tables()[0]
        for item in self._read(shard):
            if isinstance(item, Batch):
                yield item
                continue
            judged = self._judged(item)
            yield table.batch(
                source=repeated(item.source, len(item.rows)),
                row=item.rows,
                sample=item.samples,
                right=np.array([fault is None for fault in judged["fault"]]),
                **judged,
                **self._kept_arrays(table, item.kept),
            )
            yield Counter(fault or "right" for fault in judged["fault"])

    def findings(self, results: Results) -> Findings:
        return {
            "answers": results.rows["answers"],
            "right": results.tally["right"],
            "faults": {fault: results.tally[fault] for fault in self._faults},
            **unread_findings(results),
        }

    def describe(self, findings: Findings) -> Iterator[str]:
        if answers := findings["answers"]:
            right = findings["right"]
            yield f"Right: {right:,} of {counted(answers, 'answer')} ({percent(right / answers)})."
        else:
            yield "No answer was graded."
        if faults := [f"{count:,} {fault}" for fault, count in findings["faults"].items() if count]:
            yield f"Wrong: {', '.join(faults)}."
        yield from describe_unread(findings)

    def _answers(self, cells: Cells, problems: Problems) -> list[list[object]]:
        lists: list[list[object]] = []
        for place, cell in enumerate(records.as_list(cells["answer_column"])):
            try:
                lists.append(self._answers_in(cell))
            except InputError as error:
                lists.append([])
                problems.setdefault(place, str(error))
        return lists

    def _answers_in(self, cell: object) -> list[object]:
        return answers_in(cell)
