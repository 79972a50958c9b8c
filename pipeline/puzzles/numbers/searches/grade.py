"""Judges every answer in files of games, as `check` judges one."""

import dataclasses
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pipeline.errors import InputError, errors_in
from pipeline.options import option
from pipeline.puzzles.grade_search import ANSWER, GradeSearch
from pipeline.puzzles.numbers.games import GameLimits, read_number
from pipeline.puzzles.numbers.grading.checking import FAULTS, Judgement, judge
from pipeline.puzzles.numbers.rules import (
    OPERATORS,
    Operators,
    Rules,
    Value,
    max_peak_option,
    operators_option,
    rule_option,
)
from pipeline.puzzles.numbers.searches.base import TILES
from pipeline.puzzles.numbers.searches.game_files import GameFileSearch
from pipeline.puzzles.numbers.selections import tiles_text
from pipeline.puzzles.record_search import Readable, Wanted
from pipeline.search import Column

_WHOLE_TARGET = [Column("target", "int64", "the number to make")]
_ANY_TARGET = [
    Column("target", "float64", "the number to make"),
    Column("exact_target", "string", "the same in its lowest terms, such as 25/3", "dictionary"),
]
_DETAILS = [
    Column("expression", "string", "the answer that was found in the text"),
    Column("value", "float64", "what it makes, or NaN if it is not legal"),
]


def _read_target(value: object) -> int | str:
    target = read_number(value)
    return target if isinstance(target, int) else str(target)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Grade(GradeSearch, GameFileSearch):
    """Judge files of answers or of whole completions, and say what is wrong with each wrong one.

    sweep numbers grade completions.jsonl --use-all --negatives --fractions
    sweep numbers grade hands.csv --tiles-column cards --target 24 --answer-column output
    """

    name = "numbers grade"
    revision = 5
    _faults = FAULTS
    _row_seconds = 3e-5

    target: Value | float | str | None = option(None, _read_target, "The target of every game.")
    use_all: bool = rule_option("use_all")
    fractions: bool = rule_option("fractions")
    zero: bool = rule_option("zero")
    negatives: bool = rule_option("negatives")
    operators: Operators = operators_option()
    max_peak: int | None = max_peak_option()

    def check(self) -> None:
        super().check()
        # Unquoted, all operators but the first become sources: `/` would be the whole disk.
        names = {source.rpartition("/")[2] or source for source in self.sources[1:]}
        if len(self._rules.allowed) == 1 and names.intersection(OPERATORS):
            raise InputError('--operators: put them in quotes, as in --operators "+ - *"')

    @property
    def _wanted(self) -> dict[str, Wanted]:
        return super()._wanted | {"answer_column": ANSWER}

    @property
    def _own_columns(self) -> tuple[Sequence[Column], Sequence[Column]]:
        return [TILES, *(_ANY_TARGET if self.fractions else _WHOLE_TARGET)], _DETAILS

    def _judged(self, found: Readable) -> dict[str, Any]:
        padded, sizes, targets = found.puzzles
        lines = zip(padded[:, : sizes.max()].tolist(), sizes.tolist(), strict=True)
        selections = [tiles[:size] for tiles, size in lines]
        judgements = map(self._judge, found.answers, selections, targets)
        faults, reasons, expressions, values = zip(*(each[:4] for each in judgements), strict=True)
        return {
            "tiles": map(tiles_text, selections),
            "target": targets.astype(np.float64 if self.fractions else np.int64),
            **({"exact_target": map(str, targets)} if self.fractions else {}),
            "fault": faults,
            "reason": reasons,
            "expression": expressions,
            "value": np.array(list(map(_as_float, values))),
        }

    def _judge(self, answer: object, tiles: list[int], target: Value) -> Judgement:
        try:
            return judge(answer, tiles, target, self._rules, self.require_tags)
        except InputError as error:
            return Judgement("unreadable", str(error))

    @cached_property
    def _rules(self) -> Rules:
        return Rules.of(self)

    @property
    def _limits(self) -> GameLimits:
        return GameLimits.for_grading(self._rules)

    @property
    def _fixed_target(self) -> Value | None:
        with errors_in("--target"):
            return None if self.target is None else self._limits.read_target(self.target)


def _as_float(value: Value | None) -> float:
    try:
        return math.nan if value is None else float(value)
    except OverflowError:  # The product of many large tiles.
        return math.inf if value and value > 0 else -math.inf
