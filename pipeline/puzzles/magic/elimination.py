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
from pipeline.puzzles.spaces import Cost, relative_margin

_Equation: TypeAlias = list[int]
"""A factor for each cell, and then what the cells times their factors add up to."""

_SAMPLES, _MORE_SAMPLES = 2**13, 2**17
_LONG_SECONDS = 1000
_SECONDS_PER_TRY = 1.2e-8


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
        return _sampled_cost(self.puzzle, self.steps)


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
    line_counts = [sum(cell in line for line in lines) for cell in range(puzzle.cells)]
    gaps: list[list[int]] = [list(line) for line in lines]
    while gaps := [rest for gap in gaps if (rest := [cell for cell in gap if cell not in order])]:
        fullest = min(gaps, key=lambda gap: (len(gap), -sum(line_counts[cell] for cell in gap)))
        order += sorted(fullest, key=lambda cell: -line_counts[cell])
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


def _sampled_cost(puzzle: Puzzle, steps: Steps) -> Cost:
    """Estimate what backtracking will cost, by following a sample of partial squares through it.

    Each has a weight: how many it stands for. While they are few, all are followed, and the figures
    are exact.
    """
    cost = _simulate(puzzle, steps, _SAMPLES)
    if cost.seconds > _LONG_SECONDS and cost.rows_margin > cost.rows / 2:
        return _simulate(puzzle, steps, _MORE_SAMPLES)
    return cost


def _simulate(puzzle: Puzzle, steps: Steps, samples: int) -> Cost:
    numbers, probabilities = np.array(puzzle.numbers, np.int64), _probabilities(puzzle)
    random = np.random.default_rng(0)
    squares, weights = np.empty((1, 0), np.int64), np.ones(1)
    hits: list[int] = []  # For each free cell whose choices were sampled, how many survive.
    tries, guessed_tries, most_rows = 0.0, 0.0, None
    for depth, level in enumerate(steps.levels):
        if divisor := steps.divisors[depth]:
            free = squares[:, steps.divisors[:depth] == 0]
            multiples = steps.constants[depth] + free @ steps.factors[depth, :level]
            values = numbers.take(np.searchsorted(numbers * divisor, multiples), mode="clip")
            fits = values * divisor == multiples
        else:
            if hits or len(squares) * len(numbers) > samples:
                parents = random.integers(len(squares), size=samples)
                ranks = random.choice(len(numbers), samples, p=probabilities)
                weights = weights[parents] * len(squares) / (samples * probabilities[ranks])
                hits.append(samples)
            else:
                parents, ranks = np.divmod(np.arange(len(squares) * len(numbers)), len(numbers))
                weights = weights[parents]
            squares, values, fits = squares[parents], numbers[ranks], np.ones(len(ranks), bool)
        tries += weights.sum()
        guessed_tries += 0 if most_rows is None else weights.sum()
        fits &= (squares != values[:, None]).all(axis=1)
        if hits and not fits.any():
            # That no sample fits shows only that few squares do, and those few may take years.
            weights, fits = weights / (2 * len(weights)), ~fits
            later = steps.factors.shape[1] - np.count_nonzero(steps.divisors[: depth + 1] == 0)
            most_rows = most_rows or 4 * weights.sum() * float(len(numbers)) ** later
        squares, weights = np.column_stack([squares, values])[fits], weights[fits]
        hits[-1:] = [len(squares)] if hits else []
    rows = float(weights @ _all_miss(puzzle, steps, squares))
    margin = most_rows or rows * relative_margin(hits)
    seconds, guessed = float(tries * _SECONDS_PER_TRY), float(guessed_tries * _SECONDS_PER_TRY)
    return Cost(rows, seconds, float(margin), guessed)


def _probabilities(puzzle: Puzzle) -> NDArray[np.float64]:
    """How often to draw each number: mostly those that are in range for a line with the sum."""
    numbers, others = np.array(puzzle.numbers, np.int64), puzzle.order - 1
    rest = puzzle.sum - numbers
    useful = (numbers[:others].sum() <= rest) & (rest <= numbers[-others:].sum())
    probabilities = 1 / len(numbers) + 3 * useful / max(useful.sum(), 1)
    return probabilities / probabilities.sum()


def _all_miss(puzzle: Puzzle, steps: Steps, squares: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether the lines that must miss the sum do. The squares' cells are in the steps' order."""
    return (squares[:, np.argsort(steps.cells)[steps.missed]].sum(axis=2) != puzzle.sum).all(axis=1)
