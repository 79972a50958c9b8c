"""The numbers game with any operators and peak, as plainly as it can be written."""

import functools
import itertools
import math
from fractions import Fraction


def fewest_tiles(tiles, operators, max_peak=None, use_all=False, fractions=False, zero=False):
    """For each whole value that can be an answer, the fewest tiles that make it."""
    names = set(operators.split())
    peak = max_peak or (10**12 if names - set("+-*/") else math.inf)

    def is_legal(value):
        is_high_enough = value >= 0 if zero or fractions else value > 0
        return is_high_enough and value <= peak and (fractions or value == int(value))

    def binary(a, b):
        steps = {"+": a + b, "-": a - b, "*": a * b}
        if b:
            steps["/"] = a // b if a % b == 0 else Fraction(a, b)
        if "pow" in names and (a or b) and (a < 2 or b < 64):
            steps["pow"] = a**b
        return [value for name, value in steps.items() if name in names]

    def unary(a):
        if "sqrt" in names and math.isqrt(a) ** 2 == a:
            yield math.isqrt(a)
        if "fact" in names and a < 30:
            yield math.factorial(a)

    @functools.cache
    def values(some):
        made = set()
        if "concat" in names:
            orders = (order for order in itertools.permutations(some) if order[0])
            made |= {int("".join(map(str, order))) for order in orders}
        for chosen in itertools.product([False, True], repeat=len(some)):
            left = tuple(itertools.compress(some, chosen))
            right = tuple(tile for tile, is_left in zip(some, chosen, strict=True) if not is_left)
            if left and right:
                made |= {c for a in values(left) for b in values(right) for c in binary(a, b)}
        new = made = set(some) if len(some) == 1 else set(filter(is_legal, made))
        while new := {b for a in new for b in unary(a) if is_legal(b)} - made:
            made = made | new
        return made

    fewest = {}
    for size in range(len(tiles) if use_all else 1, len(tiles) + 1):
        for some in itertools.combinations(sorted(tiles), size):
            for value in values(some):
                if value == int(value) and (value or zero):
                    fewest.setdefault(int(value), size)
    return fewest


def games(tiles, targets, **rules):
    """For each target, its closest value, the distance and the tiles used."""
    fewest = fewest_tiles(tiles, **rules)
    for target in targets:
        closest = min(fewest, key=lambda value: (abs(value - target), value), default=None)
        yield (-1, -1, 0) if closest is None else (closest, abs(closest - target), fewest[closest])
