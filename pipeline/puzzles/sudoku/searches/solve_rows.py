"""Solves a page of puzzles, and makes the rows of each table."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.puzzles.sudoku.kernels.task import Task, new_task
from pipeline.puzzles.sudoku.notations import marks
from pipeline.puzzles.sudoku.notations.cells import Broken
from pipeline.puzzles.sudoku.notations.pages import Page
from pipeline.puzzles.sudoku.searches import solve_results
from pipeline.puzzles.sudoku.searches.columns import puzzle_texts, sparse_strings, where
from pipeline.puzzles.sudoku.searches.solve_results import NEAR_MISSES, SOLUTIONS, STATUSES
from pipeline.puzzles.sudoku.shapes import Cells, Shape, Variant, shape_of
from pipeline.puzzles.sudoku.solvers import Masks, Working, list_solutions, solve
from pipeline.tables import Batch, Table, labels

_Rows = NDArray[np.intp]
_UNIQUE, _MULTIPLE, _UNSOLVABLE, _INVALID, _GAVE_UP, _SOLVED = range(len(STATUSES))
_TRIAL_BYTES = 2**22


class Effort(NamedTuple):
    limit: int
    max_guesses: int
    finds_near_misses: bool
    lists_solutions: bool
    variant: Variant


def page_rows(
    source: str, page: Page, effort: Effort, table: Table, kept: Mapping[str, pa.Array]
) -> Iterator[Batch | Counter[str]]:
    """`table` is that of the puzzles, which ends with the columns that are `kept`."""
    shape = shape_of(page.alphabet.side, effort.variant)
    if not effort.variant.fits(shape.side):
        page = _rejected(page, f"{effort.variant.side_text}, and this puzzle has {shape.side}")
    readable = page.readable
    task, status, problems = yield from solve_page(shape, page, effort.limit, effort.max_guesses)
    if effort.lists_solutions:
        yield from _solutions(source, shape, page, task)
    if effort.finds_near_misses:
        hopeless = readable & ((status == _UNSOLVABLE) | (status == _INVALID))
        yield from _near_misses(source, shape, page, np.flatnonzero(hopeless), effort.max_guesses)
    yield table.batch(
        **where(source, page.lines),
        puzzle=puzzle_texts(page),
        side=readable * np.int32(shape.side),
        clues=page.clues,
        status=labels(status, STATUSES),
        solutions=task.solutions,
        solution=page.alphabet.column(task.first_solution, task.solutions > 0),
        guesses=task.guesses,
        problem=sparse_strings(len(status), problems),
        **kept,
    )
    yield Counter(dict(zip(STATUSES, np.bincount(status).tolist(), strict=False)))


def solve_page(
    shape: Shape, page: Page, limit: int, max_guesses: int
) -> Working[tuple[Task, NDArray[np.int32], dict[int, str]]]:
    """The solver's results, each row's index in `STATUSES`, and the invalid rows' problems."""
    task = yield from _solve_readable(shape, page, limit, max_guesses)
    problems = {row: each.problem for row, each in page.broken.items()}
    unsolved = np.flatnonzero(page.readable & (task.solutions == 0))
    for index, clash in shape.clashes(page.grids[unsolved], page.alphabet.symbols):
        problems[int(unsolved[index])] = clash
    return task, _statuses(task, limit, list(problems)), problems


def _rejected(page: Page, problem: str) -> Page:
    texts = enumerate(puzzle_texts(page).to_pylist())
    broken = {row: Broken(text=text, problem=problem) for row, text in texts} | page.broken
    return page._replace(grids=np.zeros_like(page.grids), broken=broken, marks=())


def _solve_readable(shape: Shape, page: Page, limit: int, max_guesses: int) -> Working[Task]:
    bounds = limit, max_guesses
    if not page.broken:
        return (yield from solve(shape, page.grids, *bounds, _candidates(page, slice(None))))
    readable = page.readable
    part = yield from solve(shape, page.grids[readable], *bounds)
    task = new_task(page.grids, *bounds)
    task.first_solution[readable], task.solutions[readable] = part.first_solution, part.solutions
    task.guesses[readable], task.gave_up[readable] = part.guesses, part.gave_up
    return task


def _candidates(page: Page, rows: _Rows | slice) -> Masks | None:
    return marks.masks(page.marks)[rows] if page.marks else None


def _statuses(task: Task, limit: int, invalid: list[int]) -> NDArray[np.int32]:
    by_count = [_UNSOLVABLE, _SOLVED if limit == 1 else _UNIQUE, _MULTIPLE]
    status = np.array(by_count, np.int32)[np.minimum(task.solutions, 2)]
    status[task.gave_up] = _GAVE_UP
    status[invalid] = _INVALID
    return status


def _solutions(source: str, shape: Shape, page: Page, task: Task) -> Iterator[Batch]:
    """A lone solution is at hand. Where there are several, they are found again and listed."""
    solved = np.flatnonzero(task.solutions)
    is_lone = task.solutions[solved] == 1

    def batch(rows: _Rows, grids: Cells) -> Batch:
        return SOLUTIONS.batch(
            **where(source, page.lines[rows]), solution=page.alphabet.column(grids)
        )

    lone, several = solved[is_lone], solved[~is_lone]
    previous = -1
    for owners, grids in list_solutions(
        shape, page.grids[several], task.solutions[several], _candidates(page, several)
    ):
        rows = several[owners]
        # So that a puzzle's own `solution` is among those listed, even when the limit cuts in.
        firsts = np.diff(rows, prepend=previous) != 0
        task.first_solution[rows[firsts]] = grids[firsts]
        previous = rows[-1] if len(rows) else previous
        due, lone = lone[lone < previous], lone[lone > previous]
        places = np.searchsorted(rows, due)
        yield batch(
            np.insert(rows, places, due), np.insert(grids, places, task.first_solution[due], 0)
        )
    yield batch(lone, task.first_solution[lone])


def _near_misses(
    source: str, shape: Shape, page: Page, hopeless: _Rows, max_guesses: int
) -> Iterator[Batch | Counter[str]]:
    """Try each puzzle without each of its clues in turn."""
    at_once = _TRIAL_BYTES // shape.area**2
    for start in range(0, len(hopeless), at_once):
        rows = hopeless[start : start + at_once]
        owners, dropped = np.nonzero(page.grids[rows])
        trials = page.grids[rows[owners]]
        trials[np.arange(len(trials)), dropped] = 0
        if (candidates := _candidates(page, rows[owners])) is not None:
            candidates[np.arange(len(trials)), dropped] = 2**shape.side - 1
        task = yield from solve(shape, trials, 1, max_guesses, candidates)
        works = task.solutions > 0
        yield NEAR_MISSES.batch(
            **where(source, page.lines[rows[owners[works]]]),
            dropped=labels(dropped[works], list(map(shape.cell_name, range(shape.area)))),
            solution=page.alphabet.column(task.first_solution[works]),
            distance=np.ones(np.count_nonzero(works), np.int32),
        )
        yield Counter({solve_results.UNDECIDED: int(task.gave_up.sum())})
