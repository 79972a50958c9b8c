"""`sudoku canonical`: each puzzle's minlex form, and how many different forms there are."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa

from pipeline.puzzles.sudoku.notations.drawing import side_by_side
from pipeline.puzzles.sudoku.notations.pages import Page
from pipeline.puzzles.sudoku.searches.base import PuzzleSearch, first_problems, problem_lines
from pipeline.puzzles.sudoku.searches.columns import (
    PUZZLE,
    WHERE,
    puzzle_texts,
    sparse_strings,
    where,
)
from pipeline.puzzles.sudoku.searches.distinct import count_distinct
from pipeline.puzzles.sudoku.shapes import SHAPES, Cells
from pipeline.search import Batch, Column, Estimate, Findings, InputRows, Results, Table
from pipeline.wording import counted

PUZZLES = Table(
    "puzzles",
    "A row for each puzzle, in input order.",
    (
        *WHERE,
        PUZZLE,
        Column(
            "canonical",
            "string",
            "Its minlex form, which all its symmetries share. Null if there is a `problem`.",
        ),
        Column("problem", "string", "Why it has no canonical form."),
    ),
)

_NO_FORM = "no_form"
_SECONDS_FOR_A_PUZZLE, _BYTES_FOR_A_PUZZLE = 2.5e-6, 54
_PUZZLES_TO_A_CALL = 2**10  # The slowest known take nearly a millisecond each.
_FIRST_CAPACITY = 2**11


@dataclass(frozen=True, kw_only=True)
class Canonical(PuzzleSearch):
    """Give 9×9 sudoku puzzles their minlex form, to find those that are the same but for symmetry.

    sweep sudoku canonical puzzles.txt
    sweep sudoku canonical train.csv test.csv
    """

    name: ClassVar[str] = "sudoku canonical"
    _table = PUZZLES
    _unreadable: ClassVar = {"canonical": None}
    _warm_ups: ClassVar = ({"sources": {"puzzles.txt": "1" + "." * 80}},)

    def estimate(self) -> Estimate:
        return self._estimate_rows(_BYTES_FOR_A_PUZZLE)

    def findings(self, results: Results) -> Findings:
        puzzles, no_form = results.rows[PUZZLES.name], results.tally[_NO_FORM]
        forms = (batch[0] for batch in results.batches(PUZZLES.name, ["canonical"]))
        distinct = count_distinct(forms, puzzles - no_form)
        return super().findings(results) | {
            "distinct": distinct,
            "repeats": puzzles - no_form - distinct,
            _NO_FORM: no_form,
            "first_problems": first_problems(results, PUZZLES, no_form, canonical=None),
            "puzzle": results.head(PUZZLES.name, 1)[0] if puzzles == 1 else None,
        }

    def describe(self, findings: Findings) -> Iterable[str]:
        if (row := findings["puzzle"]) and row["canonical"]:
            yield from side_by_side([row["puzzle"], row["canonical"]])
            yield from ("", f"Its canonical form is {row['canonical']}")
        else:
            counts = [f"{findings['distinct']:,} distinct", counted(findings["repeats"], "repeat")]
            counts += [f"{findings[_NO_FORM]:,} with no canonical form"] * bool(findings[_NO_FORM])
            yield f"{counted(findings['puzzles'], 'puzzle')}: {', '.join(counts)}."
            yield from problem_lines(findings["first_problems"], findings[_NO_FORM], "with none")
            if findings["repeats"]:
                yield "`sweep stats RUN --table duplicates` lists the puzzles that are the same."
        yield from super().describe(findings)

    def input_rows(self, results: Results) -> InputRows | None:
        rows = super().input_rows(results)
        if rows and rows.unreadable < results.tally[_NO_FORM]:
            return rows._replace(first_problem="")  # The first with no form may have been read.
        return rows

    def _page_rows(
        self, source: str, page: Page, table: Table, kept: Mapping[str, pa.Array]
    ) -> Iterator[Batch | Counter[str]]:
        count, side = len(page.lines), page.alphabet.side
        if side == 9 and not page.marks:
            forms, problems = yield from find_forms(page.grids)
        else:
            problem = "it has pencil marks" if page.marks else f"it is {side}×{side}, not 9×9"
            forms, problems = page.grids, dict.fromkeys(range(count), problem)
        problems |= {row: each.problem for row, each in page.broken.items()}
        has_form = np.ones(count, np.bool_)
        has_form[list(problems)] = False
        yield table.batch(
            **where(source, page.lines),
            puzzle=puzzle_texts(page),
            canonical=page.alphabet.column(forms, has_form),
            problem=sparse_strings(count, problems),
            **kept,
        )
        yield Counter({_NO_FORM: len(problems)})

    def _seconds_for_a_puzzle(self, side: int) -> float:
        return _SECONDS_FOR_A_PUZZLE


def find_forms(puzzles: Cells) -> Generator[Counter[str], None, tuple[Cells, dict[int, str]]]:
    """The minlex form of each 9×9 puzzle, and by row the clash of each one that has none."""
    from pipeline.puzzles.sudoku.kernels.minlex import minlex, new_states

    puzzles = np.require(puzzles, requirements=["C", "W"])  # For one compiled version.
    forms, valid = np.zeros_like(puzzles), np.empty(len(puzzles), np.bool_)
    done, states = 0, new_states(capacity := _FIRST_CAPACITY)
    while done < len(puzzles):
        part = slice(done, min(done + _PUZZLES_TO_A_CALL, len(puzzles)))
        done += minlex(puzzles[part], forms[part], valid[part], states)
        if done < part.stop:
            states = new_states(capacity := 4 * capacity)
        yield Counter()
    invalid = np.flatnonzero(~valid)
    clashes = SHAPES[9].clashes(puzzles[invalid], "123456789")
    return forms, {int(invalid[index]): clash for index, clash in clashes}
