"""One game's tiles and target: how they are written, and what they may be."""

import math
import numbers
import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from pipeline.errors import InputError
from pipeline.options import Numbers, between, integer, quoted
from pipeline.puzzles.numbers.rules import Rules, Value
from pipeline.puzzles.numbers.selections import MAX_TARGET, Tiles, check_values_fit, sorted_tiles

EXACT_FLOATS = 2**53
MAX_GRADED_TILES = 32

# Not `1.000` or `1,500`, which may be thousands.
_DECIMAL = re.compile(
    r"[-+]?(?:[0-9]{1,30}(?:\.(?!000$)|,(?![0-9]{3}$))[0-9]{0,30}|(?:0[.,]|\.)[0-9]{1,30}"
    r"|[0-9](?:[.,][0-9]{1,30})?[eE]-[0-9]{1,2})"
)
_FRACTION = re.compile(r"[-+]?[0-9]{1,30}/0*[1-9][0-9]{0,29}")
_TO_ASCII = {ord(each) + 0xFEE0: each for each in "0123456789-./"} | {ord("\N{MINUS SIGN}"): "-"}


class GameLimits(NamedTuple):
    max_tiles: int
    min_number: int
    grading: Rules | None = None
    """The rules, if the game is only graded. It then need not fit a kernel's integers."""

    @classmethod
    def for_grading(cls, rules: Rules) -> "GameLimits":
        return cls(MAX_GRADED_TILES, rules.min_number, rules)

    def read_tiles(self, value: Numbers) -> Tiles:
        if isinstance(value, Iterable) and not isinstance(value, str):
            value = [tile if type(tile) is int else int_if_whole(tile) for tile in value]
        tiles = sorted_tiles(value, self.max_tiles, 0)
        if tiles[0] < self.min_number:
            raise InputError("0 is not a tile (--zero allows 0)")
        if not self.grading:
            check_values_fit(tiles)
        return tiles

    def read_target(self, value: object) -> Value:
        rules = self.grading
        try:
            target = read_number(value)
        except InputError as error:
            hint = " (write a fraction as 7.25 or 25/3, with no separator of thousands)"
            raise InputError(f"{error}{hint * bool(rules and rules.fractions)}") from None
        if target.denominator > 1 and not (rules and rules.fractions):
            hint = " (--fractions allows it)" if rules else ""
            raise InputError(f"{quoted(value)} is not a whole number{hint}")
        if target < 0 and rules and not rules.negatives:
            raise InputError(f"{target} is negative (--negatives allows it)")
        if self.min_number and not target:
            raise InputError("0 is out of range (--zero allows 0)")
        if not rules:
            return between(self.min_number, MAX_TARGET)(target)
        if not -MAX_TARGET <= target <= MAX_TARGET:
            raise InputError(f"{target} is out of range: the limit is {MAX_TARGET:,}")
        return target

    def read_round(self, tiles: Numbers, target: object) -> tuple[Tiles, Value]:
        selection = self.read_tiles(tiles)
        try:  # `errors_in` would slow a reward function by a twentieth.
            return selection, self.read_target(target)
        except InputError as error:
            raise InputError(f"--target: {error}") from None


def read_number(value: object) -> Value:
    """Exactly as it is written, so the float 0.1 is 1/10, and 8.333333333333334 is not 25/3."""
    if type(value) is int or (number := _non_integer(value)) is None:
        return integer(value.translate(_TO_ASCII) if isinstance(value, str) else value)
    return number if number.denominator > 1 else integer(number.numerator)


def _non_integer(value: Any) -> Fraction | None:
    """The value of a decimal or a fraction."""
    if isinstance(value, str):
        text = value.translate(_TO_ASCII).strip()
        is_number = _DECIMAL.fullmatch(text) or _FRACTION.fullmatch(text)
        return Fraction(text.replace(",", ".")) if is_number else None
    if isinstance(value, numbers.Integral) or not isinstance(value, numbers.Real | Decimal):
        return None
    is_exact = isinstance(value, Fraction) or math.fabs(value) < EXACT_FLOATS
    return Fraction(str(value)) if is_exact else None


def int_if_whole(tile: Any) -> Any:
    """pandas and spreadsheets make 24 into 24.0 as soon as its column has a gap."""
    number = _non_integer(tile)
    if number is not None and number.denominator == 1:
        return number.numerator
    return tile.translate(_TO_ASCII) if isinstance(tile, str) else tile
