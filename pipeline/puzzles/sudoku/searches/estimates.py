"""Roughly what puzzles cost to solve, and how many solutions they have."""

import itertools
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from pipeline.inputs.splitting import Index
from pipeline.puzzles.sudoku.notations import marks
from pipeline.puzzles.sudoku.notations.files import PuzzleReader
from pipeline.puzzles.sudoku.shapes import Shape, Variant, shape_of

SECONDS_FOR_A_CELL = 2e-8
BYTES_FOR_A_GRID = 8
"""One that follows a grid much like it."""

# Rough costs on one core, writing included. They only set the number of shards.
_SECONDS_TO_SOLVE = {4: 1e-6, 6: 4e-6, 8: 1e-5, 9: 2.5e-6, 10: 3e-5, 12: 1e-4, 16: 2e-3, 25: 2e-2}
_SECONDS_TO_SOLVE_A_VARIANT_NINE = 1e-4
_SECONDS_TO_READ_A_BLOCK, _SECONDS_TO_OPEN = 1e-4, 2e-3

_FILES_SAMPLED, _PAGES_SAMPLED, _CELLS_SAMPLED = 8, 8, 2**13
_GUESSES, _DESCENTS = 1000, 64


def side_of(index: Index) -> int:
    return cast(PuzzleReader, index.reader).side


def seconds_to_solve(shape: Shape) -> float:
    has_no_lanes = shape.side == 9 and not shape.is_classic
    return _SECONDS_TO_SOLVE_A_VARIANT_NINE if has_no_lanes else _SECONDS_TO_SOLVE[shape.side]


def seconds_to_read(index: Index) -> float:
    """For one of a file's puzzles."""
    reading = 0 if cast(PuzzleReader, index.reader).is_quick else _SECONDS_TO_READ_A_BLOCK
    return reading + _SECONDS_TO_OPEN / max(index.rows, 1)


def mean_solutions(files: Sequence[Index], most: int, variant: Variant) -> float:
    """For a puzzle, counting up to `most`, and at least 1. It goes by the first in some files."""
    files = [file for file in files if file.rows]
    sampled = files[:: -(-len(files) // _FILES_SAMPLED)]
    means = [np.mean([*_sampled_counts(file, most, variant)] or [1]) for file in sampled]
    return float(np.average(means, weights=[file.rows for file in sampled]))


def _sampled_counts(file: Index, most: int, variant: Variant) -> Iterator[float]:
    from pipeline.puzzles.sudoku.solvers import estimate_solutions, finished, solve

    cells = 0
    for page in itertools.islice(file.whole.read(), _PAGES_SAMPLED):
        if not variant.fits(page.alphabet.side):
            continue
        shape = shape_of(page.alphabet.side, variant)
        count = min(len(page.lines), -(-(_CELLS_SAMPLED - cells) // shape.area))
        rows = [row for row in range(count) if row not in page.broken]
        candidates = marks.masks(page.marks)[rows] if page.marks else None
        task = finished(solve(shape, page.grids[rows], most, _GUESSES, candidates))
        for grid, found, gave_up in zip(task.puzzles, task.solutions, task.gave_up, strict=True):
            if gave_up and found > 1:
                solutions, leaves = estimate_solutions(shape, np.tile(grid, (_DESCENTS, 1)))
                # Descents that all die out don't show that the solutions are few.
                guesses = np.minimum(solutions if solutions.any() else leaves, 1e100)
                found = max(found, guesses.mean())
            yield min(max(float(found), 1), most)
        if (cells := cells + count * shape.area) >= _CELLS_SAMPLED:
            return
