"""What `reach` costs with other operators or a peak, and which requests are too large.

`kernels.general` keeps the values of every subset but the whole selection. These limits keep them
to about 15 million, on the worst tiles that hill climbing found for each set of operators.
"""

import math

from pipeline.errors import InputError
from pipeline.puzzles.numbers.rules import PEAK_WITH_EXTRAS, Rules
from pipeline.puzzles.numbers.selections import MAX_TILES

_LOW_PEAK = 100_000
"""A subset has no more whole values than the peak, whatever the operators."""
_LOW_TILE = 100
"""Higher tiles have longer chains of roots, each with its factorials: 6561, 81, 9, 3, 6, 720."""

# For six standard tiles, when no search ends early, and the factor for each tile more or less.
_SECONDS, _GROWTH = 4e-4, 14
_GROWTH_WITH = {"pow": 1.15, "concat": 1.3, "sqrt": 1.3, "fact": 1.9}
_GROWTH_WITH_FRACTIONS = 1.35
_LEAST_SECONDS = 1e-5


def check_size(tiles: int, highest_tile: int, rules: Rules) -> None:
    if tiles <= (most := _max_tiles(highest_tile, rules)):
        return
    if rules.fractions:
        cause, remedy = "--fractions with --operators or --max-peak", "or leave one of them out"
    else:
        cause = f'--operators "{rules.operators}"'
        remedy = f"fewer operators, or a --max-peak of at most {_LOW_PEAK}"
    raise InputError(
        f"{tiles} tiles make too many values under {cause}, where the limit is {most}: "
        f"use fewer tiles, {remedy}"
    )


def _max_tiles(highest_tile: int, rules: Rules) -> int:
    if rules.fractions:
        return 7
    if not rules.extras or rules.peak is None or rules.peak <= _LOW_PEAK:
        return MAX_TILES
    if {"sqrt", "fact"} <= rules.extras:
        return 6 if highest_tile <= _LOW_TILE and rules.peak <= PEAK_WITH_EXTRAS else 5
    return 6 if {"sqrt", "fact"} & rules.extras else 7


def selection_seconds(tiles: int, rules: Rules) -> float:
    """A search that makes every target ends sooner, and a low peak may make it far shorter."""
    factors = [_GROWTH_WITH[name] for name in sorted(rules.extras)]
    growth = math.prod(factors) * (_GROWTH_WITH_FRACTIONS if rules.fractions else 1)
    return _LEAST_SECONDS + _SECONDS * _GROWTH ** (tiles - 6) * growth**tiles
