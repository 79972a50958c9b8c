"""Follows a plan's steps depth first: every unused number in a free cell, a formula in the rest.

The walk's whole state is in a `Walk` and a depth, so it can pause at any step, and Python calls
it again for the next batch. Squares are laid out as `rules` says.
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel, step
from pipeline.puzzles.magic.kernels.steps import Steps
from pipeline.puzzles.spaces import Window

FINISHED = -1
_NONE = -1
_MOVES_A_CALL = 20_000_000


class Walk(NamedTuple):
    places: Array
    """The place of the number that each step has chosen, or `_NONE`."""
    used: Array
    """Whether each number is in the square."""
    free: Array
    """The numbers in the free cells."""
    prefixes: Array
    """Where in the window the choices before each free cell lead."""


def new_walk(cells: int, numbers: int) -> Walk:
    return Walk(
        places=np.full(cells, _NONE, np.int64),
        used=np.zeros(numbers, np.bool_),
        free=np.zeros(cells, np.int64),
        prefixes=np.zeros(cells + 1, np.int64),
    )


@kernel
def walk_on(
    steps: Steps, numbers: Array, total: int, share: Window, walk: Walk, depth: int, found: Array
) -> tuple[int, int]:
    """Walk until `found` is full or a while has passed. Return its count, and the depth."""
    count = 0
    for _ in range(_MOVES_A_CALL):
        before = walk.places[depth]
        if before != _NONE:
            walk.used[before] = False
        if steps.divisors[depth] == 0:
            place = _next_free(steps.levels[depth], before + 1, numbers, share, walk)
        else:
            place = _forced(steps, depth, numbers, walk) if before == _NONE else _NONE
        walk.places[depth] = place
        if place == _NONE:
            depth -= 1
        else:
            walk.used[place] = True
            if depth + 1 < len(steps.cells):
                depth += 1
            else:
                count += _put_square(steps, numbers, total, walk, found[count])
        if depth == FINISHED or count == len(found):
            break
    return count, depth


@step
def _next_free(level: int, first: int, numbers: Array, share: Window, walk: Walk) -> int:
    stride = share.strides[level]
    for place in range(first, len(numbers)):
        prefix = walk.prefixes[level] + place * stride
        if not walk.used[place] and share.start < prefix + max(stride, 1) and prefix < share.stop:
            walk.free[level] = numbers[place]
            walk.prefixes[level + 1] = prefix
            return place
    return _NONE


@step
def _forced(steps: Steps, depth: int, numbers: Array, walk: Walk) -> int:
    number = steps.constants[depth]
    for level in range(steps.levels[depth]):
        number += steps.factors[depth, level] * walk.free[level]
    if steps.divisors[depth] > 1:
        if number % steps.divisors[depth]:
            return _NONE
        number //= steps.divisors[depth]
    place = _place_of(number, numbers)
    return _NONE if place == _NONE or walk.used[place] else place


@step
def _place_of(number: int, numbers: Array) -> int:
    if not numbers[0] <= number <= numbers[-1]:
        return _NONE
    if numbers[-1] - numbers[0] < len(numbers):
        return number - numbers[0]
    place, span = 0, len(numbers)
    while span > 1:
        half = span >> 1
        place += half * (numbers[place + half] <= number)
        span -= half
    return place if numbers[place] == number else _NONE


@step
def _put_square(steps: Steps, numbers: Array, total: int, walk: Walk, square: Array) -> int:
    """Write the square. Return 1, or 0 if it is another plan's: a line failed to miss."""
    for depth in range(len(steps.cells)):
        square[steps.cells[depth]] = walk.places[depth]
    for line in range(len(steps.missed)):
        rest = total
        for place in range(steps.missed.shape[1]):
            rest -= numbers[square[steps.missed[line, place]]]
        if rest == 0:
            return 0
    return 1
