"""Estimates what backtracking will cost, by following a sample of partial squares through it.

Each partial square has a weight: how many it stands for. While they are few, all are followed, and
the figures are exact.
"""

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.magic.kernels.steps import Steps
from pipeline.puzzles.magic.rules import Puzzle
from pipeline.puzzles.spaces import Cost, relative_margin

_SAMPLES, _MORE_SAMPLES = 2**13, 2**17
_LONG_SECONDS = 1000
_SECONDS_PER_TRY = 1.2e-8


def sampled_cost(puzzle: Puzzle, steps: Steps) -> Cost:
    cost = _follow(puzzle, steps, _SAMPLES)
    if cost.seconds > _LONG_SECONDS and cost.rows_margin > cost.rows / 2:
        return _follow(puzzle, steps, _MORE_SAMPLES)
    return cost


def _follow(puzzle: Puzzle, steps: Steps, samples: int) -> Cost:
    numbers, chances = np.array(puzzle.numbers, np.int64), _chances(puzzle)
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
                ranks = random.choice(len(numbers), samples, p=chances)
                weights = weights[parents] * len(squares) / (samples * chances[ranks])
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


def _chances(puzzle: Puzzle) -> NDArray[np.float64]:
    """How often to draw each number: mostly those that are in range for a line with the sum."""
    numbers, others = np.array(puzzle.numbers, np.int64), puzzle.order - 1
    rest = puzzle.sum - numbers
    useful = (numbers[:others].sum() <= rest) & (rest <= numbers[-others:].sum())
    chances = 1 / len(numbers) + 3 * useful / max(useful.sum(), 1)
    return chances / chances.sum()


def _all_miss(puzzle: Puzzle, steps: Steps, squares: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether the lines that must miss the sum do. The squares' cells are in the steps' order."""
    return (squares[:, np.argsort(steps.cells)[steps.missed]].sum(axis=2) != puzzle.sum).all(axis=1)
