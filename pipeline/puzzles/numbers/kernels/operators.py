"""Every operator on whole numbers, without overflow, and the text of an expression that has them.

A result is negative if the step is illegal, or if it would reach 2^63.
"""

import math

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import highest_bit
from pipeline.kernels.text import SPACE, put_character, put_number
from pipeline.puzzles.numbers.kernels.arithmetic import (
    ADD,
    DIVIDE,
    MULTIPLY,
    SUBTRACT,
    exact_quotient,
    signed,
    unsigned,
)
from pipeline.puzzles.numbers.kernels.pools import LEAF, left_of, operator_of, right_of

CONCAT, POWER, ROOT, FACTORIAL = range(LEAF, LEAF + 4)
"""A joined number is a leaf, as a tile is. A unary derivation has its operand on both sides."""
NAMES = ("+", "-", "*", "/", "concat", "pow", "sqrt", "fact")
"""By operator."""

MAX_TEXT_BYTES = 640
"""Eight tiles have 26 digits. Each of 15 terms has at most five roots and then two factorials (36
bytes), brackets and an operator (5): nothing below 2^63 has six roots, and 720! is too large."""

_ILLEGAL = -1
_MAX_FACTORIAL = 20
# By operator: its precedence, and the least with which each operand needs no brackets. Readers
# disagree on `2^3^2` and `2^3!`, and `3!!` is a double factorial.
_PRECEDENCE = (0, 0, 1, 1, 4, 2, 4, 3)
_LEFT, _RIGHT = (0, 0, 1, 1, 0, 3, 5, 4), (1, 1, 2, 2, 0, 4)
_SYMBOLS, _SQRT = tuple(b"+-*/ ^ !"), tuple(b"sqrt")
_OPEN, _CLOSE = b"()"


@step
def binary_result(left: int, operator: int, right: int) -> int:
    if operator == ADD:
        return _sum(left, right)
    if operator == SUBTRACT:
        return left - right
    if operator == MULTIPLY:
        return _product(left, right)
    return _quotient(left, right) if operator == DIVIDE else _power(left, right)


@step
def unary_result(operator: int, value: int) -> int:
    """Also negative for a step that changes nothing, such as 2!, so that every chain ends."""
    result = _root(value) if operator == ROOT else _factorial(value)
    return _ILLEGAL if result == value else result


@step
def joined(head: int, tile: int) -> int:
    """The digits of one number, followed by those of a tile."""
    shifted, digits = _product(head, 10), tile // 10
    while digits and shifted > 0:
        shifted, digits = _product(shifted, 10), digits // 10
    return _sum(shifted, tile) if shifted > 0 else _ILLEGAL


@step
def _sum(left: int, right: int) -> int:
    return signed(unsigned(left) + unsigned(right))


@step
def _product(left: int, right: int) -> int:
    # 10^19 is well between 2^63 and 2^64, so a product that passes is exact, or turns negative.
    fits = float(left) * float(right) < 1e19
    return signed(unsigned(left) * unsigned(right)) if fits else _ILLEGAL


@step
def _quotient(left: int, right: int) -> int:
    if left < right or not right:
        return 0 if right and not left else _ILLEGAL
    return exact_quotient(left, right) or _ILLEGAL


@step
def _power(base: int, exponent: int) -> int:
    if base < 2:
        return base if exponent else base or _ILLEGAL
    if exponent > 62 or exponent * highest_bit(base) > 62:
        return _ILLEGAL
    result = 1
    while exponent and result > 0:
        result, exponent = _product(result, base), exponent - 1
    return result


@step
def _root(value: int) -> int:
    root = int(math.sqrt(value) + 0.5)  # A square's float root is within a millionth of its own.
    return root if _product(root, root) == value else _ILLEGAL


@step
def _factorial(value: int) -> int:
    if value > _MAX_FACTORIAL:
        return _ILLEGAL
    result = 1
    for factor in range(2, value + 1):
        result *= factor
    return result


@routine
def put_expression(
    values: Array, derivations: Array, derivation: int, is_bracketed: bool, text: Array, at: int
) -> int:
    """With every bracket that its steps depend on. Returns where the text ends."""
    operator = operator_of(derivation)
    if is_bracketed:
        at = put_character(text, at, _OPEN)
    if operator == LEAF:
        at = put_number(text, at, values[left_of(derivation)])
    else:
        left, right = derivations[left_of(derivation)], derivations[right_of(derivation)]
        if operator in (ADD, MULTIPLY) and _precedence(right) == _PRECEDENCE[operator]:
            left, right = right, left  # `b - c + a` has the steps of `a + (b - c)`.
        if operator == ROOT:
            for letter in _SQRT:
                at = put_character(text, at, letter)
        is_loose = _precedence(left) < _LEFT[operator]
        at = put_expression(values, derivations, left, is_loose, text, at)
        at = _put_symbol(text, at, operator)
        if operator < ROOT:
            is_loose = _precedence(right) < _RIGHT[operator]
            at = put_expression(values, derivations, right, is_loose, text, at)
    return put_character(text, at, _CLOSE) if is_bracketed else at


@step
def _precedence(derivation: int) -> int:
    return _PRECEDENCE[operator_of(derivation)]


@step
def _put_symbol(text: Array, at: int, operator: int) -> int:
    if operator > LEAF:
        return at if operator == ROOT else put_character(text, at, _SYMBOLS[operator])
    at = put_character(text, put_character(text, at, SPACE), _SYMBOLS[operator])
    return put_character(text, at, SPACE)
