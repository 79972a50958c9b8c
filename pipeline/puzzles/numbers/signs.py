"""One step of the game in exact arithmetic, for the code that works on a single round."""

import dataclasses
from fractions import Fraction
from typing import TypeAlias

Value: TypeAlias = int | Fraction

BINDING = {"+": 0, "-": 0, "*": 1, "/": 1}


@dataclasses.dataclass(frozen=True)
class Step:
    left: Value
    sign: str
    right: Value
    result: Value

    def __str__(self) -> str:
        return f"{sum_text(self.left, self.sign, self.right)} = {self.result}"


def sum_text(left: Value, sign: str, right: Value) -> str:
    """`8 / (1/3)`, `8 - (-3)`: the brackets keep a stroke or a minus from looking like a step."""
    first = left if left.denominator == 1 else f"({left})"
    second = right if right.denominator == 1 and right >= 0 else f"({right})"
    return f"{first} {sign} {second}"
