"""The rules of the numbers game, and the options that choose them.

By default they are Countdown's. A step adds, subtracts, multiplies or divides two numbers, and
gives a positive whole number. Each tile is used at most once, and a bare tile is an expression.
Under all rules, division by zero is illegal.
"""

import dataclasses
from fractions import Fraction
from typing import Any, TypeAlias

from pipeline.options import switch

Value: TypeAlias = int | Fraction
Step: TypeAlias = tuple[Value, str, Value, Value]
"""Left operand, operator, right operand and result. Naming the fields would slow `grade`."""

PRECEDENCE = {"+": 0, "-": 0, "*": 1, "/": 1}
RULE_HELP = {
    "use_all": "Every tile must be used.",
    "fractions": "Steps may give fractions and zero, as in the 24 game.",
    "zero": "A step, a tile and a target may be 0, as in Krypto.",
    "negatives": "Steps may give 0 or less, and a minus may be unary. It implies --zero.",
}


def step_text(step: Step) -> str:
    left, operator, right, result = step
    return f"{operation_text(left, operator, right)} = {result}"


def operation_text(left: Value, operator: str, right: Value) -> str:
    """`8 / (1/3)`, `8 - (-3)`: the brackets keep a slash or a minus from looking like a step."""
    first = left if left.denominator == 1 else f"({left})"
    second = right if right.denominator == 1 and right >= 0 else f"({right})"
    return f"{first} {operator} {second}"


def rule_option(name: str) -> Any:
    """Declare the field of a search that turns on the rule with this name."""
    return switch(RULE_HELP[name])


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rules:
    """What is legal in a game. `RULE_HELP` says what each rule means."""

    use_all: bool = False
    fractions: bool = False
    zero: bool = False
    negatives: bool = False

    def __post_init__(self) -> None:
        if self.negatives:
            object.__setattr__(self, "zero", True)

    @classmethod
    def of(cls, search: object) -> "Rules":
        """The rules that a search's options choose. One that it doesn't offer is off."""
        return cls(**{name: getattr(search, name, False) for name in RULE_HELP})

    @property
    def min_number(self) -> int:
        """The least that a tile, a target or a closest value may be."""
        return 0 if self.zero else 1

    @property
    def zero_steps(self) -> bool:
        """Whether a step may give 0. With `fractions` it may, though a tile or target can't."""
        return self.zero or self.fractions

    def result(self, left: Value, operator: str, right: Value) -> Value | None:
        """What a step gives, or None if it is illegal."""
        if operator == "+":
            return left + right
        if operator == "*":
            return left * right
        if operator == "-":
            is_legal = left > right or self.negatives or (left == right and self.zero_steps)
            return left - right if is_legal else None
        if not right:
            return None
        whole, remainder = divmod(left, right)
        if not remainder:
            return whole
        return Fraction(left, right) if self.fractions else None
