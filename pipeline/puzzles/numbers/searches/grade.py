"""Judges every answer in files of games, as `check` judges one."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pipeline.errors import InputError
from pipeline.options import between, option, switch
from pipeline.puzzles.answers import REQUIRE_TAGS_HELP
from pipeline.puzzles.numbers.grading.checking import FAULTS, Judgement, judge
from pipeline.puzzles.numbers.rules import (
    OPERATORS,
    Operators,
    Rules,
    max_peak_option,
    operators_option,
    rule_option,
)
from pipeline.puzzles.numbers.searches.base import TILES
from pipeline.puzzles.numbers.searches.game_files import (
    ROW,
    SOURCE,
    UNREAD,
    GameFileSearch,
    Games,
    column_option,
    describe_unread,
    unread_findings,
)
from pipeline.puzzles.numbers.selections import MAX_TARGET, MAX_TILES, tiles_text
from pipeline.search import Batch, Column, Estimate, Findings, Results, Table
from pipeline.tables import repeated
from pipeline.wording import counted, percent

ANSWERS = Table(
    "answers",
    "A row for each answer, in the order of the files.",
    (
        SOURCE,
        ROW,
        Column("sample", "int64", "its place among the answers of that row, from 0", "dictionary"),
        TILES,
        Column("target", "int64", "the number to make"),
        Column("right", "bool", "whether the answer is legal and makes the target"),
        Column("fault", "string", f"the first that applies of {', '.join(FAULTS)}", "dictionary"),
        Column("reason", "string", "which tile or step is wrong"),
        Column("expression", "string", "the answer that was found in the text"),
        Column("value", "float64", "what it makes, or NaN if it is not legal"),
    ),
)

# Rough costs, which only size the shards.
_ROW_SECONDS, _BYTE_SECONDS, _ROW_BYTES = 3e-5, 2e-8, 30


@dataclasses.dataclass(frozen=True, kw_only=True)
class Grade(GameFileSearch):
    """Judge files of answers or of whole completions, and say what is wrong with each wrong one.

    sweep numbers grade completions.jsonl --use-all --negatives --fractions
    sweep numbers grade hands.csv --tiles-column cards --target 24 --answer-column output
    """

    name = "numbers grade"
    revision = 4
    _max_tiles = MAX_TILES

    target: int | None = option(None, between(0, MAX_TARGET), "The target of every game.")
    answer_column: str | None = column_option("answer_column", "The column of answers.")
    use_all: bool = rule_option("use_all")
    fractions: bool = rule_option("fractions")
    zero: bool = rule_option("zero")
    negatives: bool = rule_option("negatives")
    operators: Operators = operators_option()
    max_peak: int | None = max_peak_option()
    require_tags: bool = switch(REQUIRE_TAGS_HELP)

    def check(self) -> None:
        if not self.sources:
            raise InputError("no source is given: name a file, a folder or a glob of answers")
        super().check()
        if not self._rules.zero and self.target == 0:
            raise InputError("--target: 0 is a target only with --zero")
        # Unquoted, all operators but the first become sources: `/` would be the whole disk.
        names = {source.rpartition("/")[2] or source for source in self.sources[1:]}
        if len(self._rules.allowed) == 1 and names.intersection(OPERATORS):
            raise InputError('--operators: put them in quotes, as in --operators "+ - *"')

    def tables(self) -> Sequence[Table]:
        return [self._with_kept(ANSWERS), UNREAD]

    def estimate(self) -> Estimate:
        rows, size = self._row_count, sum(index.file.size for index in self._indexes)
        seconds = rows * _ROW_SECONDS + size * _BYTE_SECONDS
        return Estimate(
            size=rows, unit="answers", rows=rows, bytes=rows * _ROW_BYTES, seconds=seconds
        )

    def scan(self, shard: Any) -> Iterator[Batch | Counter[str]]:
        for item in self._read(shard):
            if isinstance(item, Games):
                yield from self._graded(item)
            else:
                yield item

    def findings(self, results: Results) -> Findings:
        return {
            "answers": results.rows[ANSWERS.name],
            "right": results.tally["right"],
            "faults": {fault: results.tally[fault] for fault in FAULTS},
            **unread_findings(results),
        }

    def describe(self, findings: Findings) -> Iterator[str]:
        yield from describe_accuracy(findings)
        yield from describe_unread(findings)

    def _graded(self, games: Games) -> Iterator[Batch | Counter[str]]:
        padded = zip(games.tiles.tolist(), games.sizes.tolist(), strict=True)
        selections = [tiles[:size] for tiles, size in padded]
        judgements = map(self._judge, games.answers, selections, games.targets.tolist())
        faults, reasons, expressions, values = zip(*(each[:4] for each in judgements), strict=True)
        table = self._with_kept(ANSWERS)
        yield table.batch(
            source=repeated(games.source, len(faults)),
            row=games.rows,
            sample=games.samples,
            tiles=map(tiles_text, selections),
            target=games.targets,
            right=np.array([fault is None for fault in faults]),
            fault=faults,
            reason=reasons,
            expression=expressions,
            value=np.array([math.nan if value is None else float(value) for value in values]),
            **self._kept_arrays(table, games.kept),
        )
        yield Counter(fault or "right" for fault in faults)

    def _judge(self, answer: object, tiles: list[int], target: int) -> Judgement:
        try:
            return judge(answer, tiles, target, self._rules, self.require_tags)
        except InputError as error:
            return Judgement("unreadable", str(error))

    @cached_property
    def _rules(self) -> Rules:
        return Rules.of(self)

    @property
    def _fixed_target(self) -> int | None:
        return self.target


def describe_accuracy(findings: Findings) -> Iterator[str]:
    answers, right = findings["answers"], findings["right"]
    if not answers:
        yield "No answer was graded."
        return
    yield f"Right: {right:,} of {counted(answers, 'answer')} ({percent(right / answers)})."
    if faults := [f"{count:,} {fault}" for fault, count in findings["faults"].items() if count]:
        yield f"Wrong: {', '.join(faults)}."
