"""Roughly how long `reach` takes over one selection like those of the standard deck.

A search ends as soon as every target is made, so with many tiles the targets matter a
thousandfold. Times were measured for three kinds of targets, and others lie between those.
"""

import math

import numpy as np

from pipeline.puzzles.numbers.rules import Rules

EASY, _COUNTDOWN, OUT_OF_REACH = 1.5, 3.74, 5.5
"""The `hardness` of a target of 24, of 100-999, and of targets that leave nothing unsearched."""

# By the number of tiles, the seconds at each of those.
_WHOLE_SECONDS = {
    4: (1e-5, 1e-5, 1e-5),
    5: (1e-5, 2e-5, 4e-5),
    6: (2e-5, 6e-5, 2e-4),
    7: (7e-5, 8e-4, 2e-3),
    8: (2e-4, 4e-3, 5e-2),
}
_FRACTION_SECONDS = {
    4: (1e-5, 2e-5, 2e-5),
    5: (3e-5, 3e-4, 3e-4),
    6: (1e-4, 4e-3, 5e-3),
    7: (3e-4, 1.3e-2, 0.15),
    8: (6e-4, 3e-2, 3.0),
}
_FEW_TILES_SECONDS = 5e-6
_EVEN_CUTS_SHARE = 0.07


def hardness(max_target: int, targets: int) -> float:
    return math.log10(max_target + 1) + math.log10(targets) / 4


def selection_seconds(tiles: int, rules: Rules, hardness: float) -> float:
    seconds = (_FRACTION_SECONDS if rules.fractions else _WHOLE_SECONDS).get(tiles)
    if seconds is None:
        return _FEW_TILES_SECONDS
    usual = math.exp(np.interp(hardness, (EASY, _COUNTDOWN, OUT_OF_REACH), np.log(seconds)))
    if not rules.use_all:
        return usual
    # No smaller size can end the search. With fractions, the first cuts of the last size can.
    return max(usual, seconds[-1] * (_EVEN_CUTS_SHARE if rules.fractions else 0.7))
