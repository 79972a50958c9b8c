"""`sudoku rate`: the hardest technique that each puzzle needs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa

from pipeline.puzzles.sudoku.kernels.scale import LEVELS, Technique
from pipeline.puzzles.sudoku.notations import marks
from pipeline.puzzles.sudoku.notations.pages import Page
from pipeline.puzzles.sudoku.searches.base import PuzzleSearch, first_problems, problem_lines
from pipeline.puzzles.sudoku.searches.columns import (
    PUZZLE,
    RATING,
    WHERE,
    puzzle_texts,
    sparse_strings,
    where,
)
from pipeline.puzzles.sudoku.searches.estimates import seconds_to_solve
from pipeline.puzzles.sudoku.searches.solve_results import STATUSES
from pipeline.puzzles.sudoku.shapes import SHAPES
from pipeline.search import Batch, Column, Estimate, Findings, Results, Table
from pipeline.tables import labels, plain_json
from pipeline.wording import counted

_RATINGS = Table(
    "ratings",
    "A row for each puzzle, in input order.",
    (
        *WHERE,
        PUZZLE,
        Column("status", "string", "As `sudoku solve` gives it, such as `unique`.", "dictionary"),
        Column("clues", "int32", "How many cells are given.", "dictionary"),
        *RATING,
        Column("problem", "string", "Why it has no level."),
    ),
)

SECONDS_TO_RATE = 6e-6
_MAX_GUESSES = 1_000_000
_BYTES_FOR_A_PUZZLE = 32
_PROBLEMS = {
    "multiple": "it has multiple solutions",
    "unsolvable": "it has no solution",
    "gave_up": "the solver gave up before it knew the number of solutions",
}


@dataclass(frozen=True, kw_only=True)
class Rate(PuzzleSearch):
    """Rate 9×9 puzzles from easy to expert, by the hardest technique that a person needs.

    sweep sudoku rate puzzles.txt
    """

    name: ClassVar[str] = "sudoku rate"
    _table = _RATINGS
    _unreadable: ClassVar = {"status": "invalid", "clues": 0}
    _warm_ups: ClassVar = ({"sources": {"puzzles.txt": "1" + "." * 80}},)

    def estimate(self) -> Estimate:
        return self._estimate_rows(_BYTES_FOR_A_PUZZLE)

    def findings(self, results: Results) -> Findings:
        found = super().findings(results) | {level: results.tally[level] for level in LEVELS}
        unrated = found["puzzles"] - sum(found[level] for level in LEVELS)
        is_one = found["puzzles"] == 1 and not unrated
        return found | {
            "unrated": unrated,
            "first_unrated": first_problems(results, _RATINGS, unrated, level=None),
            "puzzle": plain_json(results.head(_RATINGS.name, 1)[0]) if is_one else None,
        }

    def describe(self, findings: Findings) -> Iterable[str]:
        if row := findings["puzzle"]:
            yield rating_text(row["level"], row["rating"], row["technique"])
        else:
            counts = (
                f"{findings[name]:,} {name}" for name in (*LEVELS, "unrated") if findings[name]
            )
            yield f"{counted(findings['puzzles'], 'puzzle')}: {', '.join(counts)}."
        yield from problem_lines(findings["first_unrated"], findings["unrated"], "unrated")
        yield from super().describe(findings)

    def _page_rows(
        self, source: str, page: Page, table: Table, kept: Mapping[str, pa.Array]
    ) -> Iterator[Batch | Counter[str]]:
        from pipeline.puzzles.sudoku.rating.rater import level_counts, rate, rating_columns
        from pipeline.puzzles.sudoku.searches.solve_rows import solve_page

        side = page.alphabet.side
        _, status, problems = yield from solve_page(SHAPES[side], page, 2, _MAX_GUESSES)
        rated = (status == STATUSES.index("unique")) & (side == 9)
        for row in np.flatnonzero(~rated).tolist():
            if row not in page.broken and side != 9:
                problems[row] = f"it is {side}×{side}, and only 9×9 puzzles are rated"
            elif row not in problems:
                problems[row] = _PROBLEMS[STATUSES[status[row]]]
        hardest = np.zeros(len(status), np.uint8)
        if side == 9:
            candidates = marks.masks(page.marks)[rated] if page.marks else None
            hardest[rated] = yield from rate(page.grids[rated], candidates)
        yield table.batch(
            **where(source, page.lines),
            puzzle=puzzle_texts(page),
            status=labels(status, STATUSES),
            clues=page.clues,
            **rating_columns(hardest, rated),
            problem=sparse_strings(len(status), problems),
            **kept,
        )
        yield level_counts(hardest[rated])

    def _seconds_for_a_puzzle(self, side: int) -> float:
        return seconds_to_solve(SHAPES[side]) + SECONDS_TO_RATE * (side == 9)


def rating_text(level: str, rating: float | None, technique: str | None) -> str:
    if level == Technique.BEYOND.level:
        hardest = max(each.rating for each in Technique if each.words)
        return f"The level is {level}: the techniques up to {hardest} are not enough."
    needs = f"its hardest technique is {technique}" if technique else "the grid is full"
    return f"The level is {level}, with a rating of {rating}: {needs}."
