"""Works out an expression in exact arithmetic, or says which of its steps is illegal.

A power or a factorial is never computed if it is sure to pass the peak.
"""

import math

from pipeline.puzzles.numbers.grading.parsing import NEGATE, Postfix
from pipeline.puzzles.numbers.rules import PRECEDENCE, Rules, Step, Value, operation_text

_ARITHMETIC = Rules(fractions=True, negatives=True)
_MAX_ON_A_SIDE = 10**100
_UNARY = ("√", "!")


def evaluate(postfix: Postfix, rules: Rules, steps: list[Step]) -> Value | str:
    """An expression's value, or why a step is illegal. The legal ones are added to `steps`."""
    return _evaluate(postfix, rules, rules.peak, steps)


def evaluate_side(postfix: Postfix, rules: Rules) -> Value | str:
    """Likewise for another side of an `=`, which the game's rules don't bind."""
    return _evaluate(postfix, _ARITHMETIC, _MAX_ON_A_SIDE if rules.extras else None, [])


def beyond_peak(peak: int) -> str:
    return f"is beyond the peak of {peak:,}"


def _evaluate(postfix: Postfix, rules: Rules, peak: int | None, steps: list[Step]) -> Value | str:
    stack: list[Value] = []
    is_usual = rules.can_regroup and not peak
    for token in postfix:
        if not isinstance(token, str):
            stack.append(token)
        elif token == NEGATE:
            if "-" not in rules.allowed:
                return f"a unary minus {_not_allowed(rules)}"
            stack[-1] = -stack[-1]
        else:
            right = stack.pop()
            left = right if token in _UNARY else stack.pop()
            result = rules.result(left, token, right) if is_usual else None
            if result is None:
                if isinstance(outcome := _outcome(left, token, right, rules, peak), str):
                    return f"{operation_text(left, token, right)} {outcome}"
                result = outcome
            stack.append(result)
            steps.append((left, token, right, result))
    return stack[0]


def _outcome(
    left: Value, operator: str, right: Value, rules: Rules, peak: int | None
) -> Value | str:
    """What any step gives, or why it is illegal."""
    if operator in PRECEDENCE:
        result = _basic(left, operator, right, rules)
    elif left.denominator > 1 or right.denominator > 1:
        return "takes a fraction"
    else:
        assert peak
        result = _extra(int(left), operator, int(right), peak)
    if isinstance(result, str) or not peak:
        return result
    if peak == _MAX_ON_A_SIDE:  # Powers and fractions meet only here, so denominators can soar.
        return result if max(abs(result.numerator), result.denominator) <= peak else "is too large"
    return result if -peak <= result <= peak else beyond_peak(peak)


def _basic(left: Value, operator: str, right: Value, rules: Rules) -> Value | str:
    if operator not in rules.allowed:
        return _not_allowed(rules)
    if (result := rules.result(left, operator, right)) is not None:
        return result
    if operator == "/":
        return "is not a whole number" if right else "divides by zero"
    return "is negative" if left < right else "is 0, and a step must give a positive number"


def _extra(left: int, operator: str, right: int, peak: int) -> int | str:
    """A result that is far beyond the peak is given as just beyond it."""
    bits = peak.bit_length()
    if right < 0:
        return "has a negative exponent" if operator == "^" else "takes a negative number"
    if operator == "√":
        return root if (root := math.isqrt(right)) ** 2 == right else "is not a whole number"
    if operator == "!":
        return math.factorial(right) if right <= bits else peak + 1  # n! is at least 2^(n - 1).
    if left == right == 0:
        return "is undefined"
    return left**right if (left.bit_length() - 1) * right <= bits else peak + 1


def _not_allowed(rules: Rules) -> str:
    return f"is not allowed: the operators are {rules.operators}"
