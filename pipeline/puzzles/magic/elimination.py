"""The general method: choose which lines miss the sum, and solve for the others.

The lines that keep the sum, and the givens, are linear equations in the cells. Elimination leaves
a few free cells and a formula for each of the rest: an order 4 square has seven free cells, and
the centre of an order 3 square follows from the sum alone. It also shows which choices of lines
are impossible, such as one row alone when every number is used.
"""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.magic.kernels.steps import Steps
from pipeline.puzzles.magic.rules import Line, Puzzle, Squares, magic_lines
from pipeline.puzzles.magic.sampling import sampled_cost
from pipeline.puzzles.spaces import Cost

_Equation: TypeAlias = list[int]
"""A factor for each cell, and then what the cells times their factors add up to."""


@dataclasses.dataclass(frozen=True)
class LinearSubspace:
    """The squares in which certain lines, and no others, miss the sum."""

    puzzle: Puzzle
    steps: Steps

    @property
    def distance(self) -> int:
        return len(self.steps.missed)

    @property
    def size(self) -> int:
        choices = len(self.puzzle.numbers) - len(self.puzzle.givens)
        return math.perm(choices, self.steps.factors.shape[1])

    def squares(self, part: range) -> Iterator[Squares]:
        from pipeline.kernels.prefixes import prefix_range
        from pipeline.puzzles.magic.kernels.backtracking import fill_squares
        from pipeline.puzzles.magic.kernels.squares import wanted_images

        puzzle, levels = self.puzzle, self.steps.factors.shape[1]
        share = prefix_range(part, self.size, choices=len(puzzle.numbers), levels=levels)
        identity = np.arange(puzzle.cells, dtype=np.uint8)[None]
        for squares in fill_squares(self.steps, np.array(puzzle.numbers), puzzle.sum, share):
            yield wanted_images(puzzle, squares, identity)

    def counts(self, part: range) -> Iterator[int]:
        return map(len, self.squares(part))

    def cost(self, count_only: bool) -> Cost:
        return sampled_cost(self.puzzle, self.steps)


@functools.lru_cache(maxsize=64)
def subspaces(puzzle: Puzzle, distance: int) -> list[LinearSubspace]:
    """A subspace for each way that this many lines might miss the sum."""
    choices = itertools.combinations(magic_lines(puzzle.order), distance)
    return [
        LinearSubspace(puzzle, steps) for missed in choices if (steps := _steps(puzzle, missed))
    ]


def _steps(puzzle: Puzzle, missed: tuple[Line, ...]) -> Steps | None:
    kept = [line for line in magic_lines(puzzle.order) if line not in missed]
    equations = [_equation(puzzle, (cell,), number) for cell, number in puzzle.givens]
    equations += [_equation(puzzle, line, puzzle.sum) for line in kept]
    if len(puzzle.numbers) == puzzle.cells:
        equations.append(_equation(puzzle, tuple(range(puzzle.cells)), sum(puzzle.numbers)))
    order = _filling_order(puzzle, kept)
    formulas = _solve(equations, order)
    if formulas is None or any(_is_implied(puzzle, line, formulas) for line in missed):
        return None
    free = [cell for cell in order if cell not in formulas]
    return _schedule(formulas, free, np.array(missed, np.int64).reshape(-1, puzzle.order))


def _equation(puzzle: Puzzle, cells: Line, total: int) -> _Equation:
    return [int(cell in cells) for cell in range(puzzle.cells)] + [total]


def _filling_order(puzzle: Puzzle, lines: list[Line]) -> list[int]:
    """The fullest line first, so that cells are forced early; and its busiest cells first."""
    order = [cell for cell, _ in puzzle.givens]
    busy = [sum(cell in line for line in lines) for cell in range(puzzle.cells)]
    gaps: list[list[int]] = [list(line) for line in lines]
    while gaps := [rest for gap in gaps if (rest := [cell for cell in gap if cell not in order])]:
        fullest = min(gaps, key=lambda gap: (len(gap), -sum(busy[cell] for cell in gap)))
        order += sorted(fullest, key=lambda cell: -busy[cell])
    return order + [cell for cell in range(puzzle.cells) if cell not in order]


def _solve(equations: list[_Equation], order: list[int]) -> dict[int, _Equation] | None:
    """Each cell that free cells before it force, with its equation; None for a contradiction."""
    formulas: dict[int, _Equation] = {}
    for cell in reversed(order):
        if pivot := next((equation for equation in equations if equation[cell]), None):
            equations = [_eliminate(cell, equation, pivot) for equation in equations]
            formulas = {other: _eliminate(cell, each, pivot) for other, each in formulas.items()}
            formulas[cell] = pivot if pivot[cell] > 0 else [-term for term in pivot]
    return None if any(equation[-1] for equation in equations) else formulas


def _eliminate(cell: int, equation: _Equation, pivot: _Equation) -> _Equation:
    """The equation with the cell eliminated, in lowest terms, its own signs unchanged."""
    if not equation[cell]:
        return equation
    scale, times = abs(pivot[cell]), equation[cell] if pivot[cell] > 0 else -equation[cell]
    terms = [scale * own - times * other for own, other in zip(equation, pivot, strict=True)]
    divisor = math.gcd(*terms) or 1
    return [term // divisor for term in terms]


def _is_implied(puzzle: Puzzle, line: Line, formulas: dict[int, _Equation]) -> bool:
    """Whether the formulas give this line the sum, whatever the free cells hold."""
    equation = _equation(puzzle, line, puzzle.sum)
    for cell, formula in formulas.items():
        equation = _eliminate(cell, equation, formula)
    return not any(equation)


def _schedule(formulas: dict[int, _Equation], free: list[int], missed: NDArray[np.int64]) -> Steps:
    """Put each forced cell straight after the last free cell that it needs."""
    steps = [(level, True, cell, 0, 0, [0] * len(free)) for level, cell in enumerate(free)]
    for cell, formula in formulas.items():
        factors = [-formula[other] for other in free]
        level = max((level + 1 for level, factor in enumerate(factors) if factor), default=0)
        steps.append((level, False, cell, formula[cell], formula[-1], factors))
    levels, _, cells, divisors, constants, all_factors = (
        np.array(column, np.int64) for column in zip(*sorted(steps), strict=True)
    )
    return Steps(cells, levels, divisors, constants, all_factors, missed)
