"""Plain solvers of the numbers game: slow, and near enough to the rules to be plainly right."""

import ast
import functools
import itertools
import math
import operator
from collections import Counter, defaultdict
from fractions import Fraction

SIGNS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": Fraction}
_AST_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}


def step(left, sign, right, fractions=False, zero=False):
    """The result, or None if the step is illegal."""
    if sign == "/" and right == 0:
        return None
    if fractions:
        result = SIGNS[sign](left, right)
        return result if result >= 0 else None
    if sign == "/":
        return left // right if left % right == 0 else None
    result = SIGNS[sign](left, right)
    return result if result > 0 or (zero and result == 0) else None


def subsets(tiles, use_all=False):
    sizes = [len(tiles)] if use_all else range(1, len(tiles) + 1)
    return list(
        dict.fromkeys(
            some for size in sizes for some in itertools.combinations(sorted(tiles), size)
        )
    )


def cuts(tiles):
    for left in subsets(tiles)[:-1]:
        yield left, tuple(sorted((Counter(tiles) - Counter(left)).elements()))


@functools.lru_cache(maxsize=4096)
def values(tiles, fractions=False, zero=False):
    """Every value that uses exactly these tiles."""
    if len(tiles) == 1:
        return set(tiles)
    return {
        step(one, sign, other, fractions, zero)
        for left, right in cuts(tiles)
        for one in values(left, fractions, zero)
        for other in values(right, fractions, zero)
        for sign in SIGNS
    } - {None}


def fewest_tiles(tiles, use_all=False, fractions=False, zero=False):
    """For each whole value that can be an answer, the fewest tiles that make it."""
    fewest = {}
    for some in subsets(tiles, use_all):
        for value in values(some, fractions, zero):
            if (value > 0 or zero) and value == int(value):
                fewest.setdefault(int(value), len(some))
    return fewest


def nearest(numbers, value):
    return min(numbers, key=lambda number: (abs(number - value), number))


def reach(tiles, targets, use_all=False, fractions=False, zero=False):
    """(target, closest, distance, tiles used) for each target."""
    fewest = fewest_tiles(tiles, use_all, fractions, zero)
    closest = [target if target in fewest else nearest(fewest, target) for target in targets]
    return [(t, c, abs(t - c), fewest[c]) for t, c in zip(targets, closest, strict=True)]


def selections(deck, count):
    """Each selection from a list of cards, in ascending order, with the ways to deal it."""
    return Counter(itertools.combinations(sorted(deck), count))


# A flattened expression is (kind, terms, inverse terms), or ("tile", n, ()). Terms are sorted
# (value, flattened expression) pairs.


def _flattened(left, sign, right):
    kind = "sum" if sign in "+-" else "product"
    (plain, inverse), other = (
        form[1:] if form[0] == kind else (((value, form),), ()) for value, form in (left, right)
    )
    more_plain, more_inverse = other if sign in "+*" else reversed(other)
    return kind, tuple(sorted(plain + more_plain)), tuple(sorted(inverse + more_inverse))


@functools.lru_cache(maxsize=512)
def _forms(tiles, fractions, zero):
    if len(tiles) == 1:
        return {(tiles[0], ("tile", tiles[0], ()))}
    return {
        (value, _flattened(one, sign, other))
        for left, right in cuts(tiles)
        for one in _forms(left, fractions, zero)
        for other in _forms(right, fractions, zero)
        for sign in SIGNS
        if (value := step(one[0], sign, other[0], fractions, zero)) is not None
    }


def is_padded(form):
    kind, plain, inverse = form
    if kind == "tile":
        return False
    join = sum if kind == "sum" else math.prod
    terms = [(True, value) for value, _ in plain] + [(False, value) for value, _ in inverse]
    return any(is_padded(term) for _, term in plain + inverse) or any(
        join(v for is_plain, v in some if is_plain)
        == join(v for is_plain, v in some if not is_plain)
        for count in range(1, len(terms))
        for some in itertools.combinations(terms, count)
        if sum(is_plain for is_plain, _ in some) < len(plain)  # Or the rest could not stand alone.
    )


def forms(tiles, use_all=False, padded=False, fractions=False, zero=False):
    """Every distinct expression, as (value, flattened expression)."""
    return {
        (value, form)
        for some in subsets(tiles, use_all)
        for value, form in _forms(some, fractions, zero)
        if padded or use_all or not is_padded(form)
    }


def read(expression, fractions=False, zero=False):
    """An expression's value, flattened form and tiles. Each step, as written, must be legal."""

    def work(node):
        if isinstance(node, ast.Constant):
            return node.value, ("tile", node.value, ())
        left, sign, right = work(node.left), _AST_SIGNS[type(node.op)], work(node.right)
        value = step(left[0], sign, right[0], fractions, zero)
        assert value is not None, f"{expression} has an illegal step"
        return value, _flattened(left, sign, right)

    tree = ast.parse(expression, mode="eval").body
    tiles = Counter(node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return *work(tree), tiles


def peak_of(expression):
    """The greatest result of any step, rounded up. A bare tile's is the tile."""

    def results(node):
        if isinstance(node, ast.Constant):
            return node.value, []
        (left, before), (right, after) = results(node.left), results(node.right)
        value = SIGNS[_AST_SIGNS[type(node.op)]](left, right)
        return value, [*before, *after, value]

    value, steps = results(ast.parse(expression, mode="eval").body)
    return math.ceil(max([value, *steps]))


@functools.lru_cache(maxsize=512)
def _trees(tiles, fractions, zero):
    """(value, flattened expression, greatest result) of every order of steps on these tiles."""
    if len(tiles) == 1:
        return {(tiles[0], ("tile", tiles[0], ()), 0)}
    return {
        (value, _flattened(one[:2], sign, other[:2]), max(one[2], other[2], value))
        for left, right in cuts(tiles)
        for one in _trees(left, fractions, zero)
        for other in _trees(right, fractions, zero)
        for sign in SIGNS
        if (value := step(one[0], sign, other[0], fractions, zero)) is not None
    }


def least_peaks(tiles, use_all=False, fractions=False, zero=False):
    """For each value, the least peak of each flattened expression of it, padded or not."""
    peaks = defaultdict(dict)
    for some in subsets(tiles, use_all):
        for value, form, greatest in _trees(some, fractions, zero):
            peak = math.ceil(max(value, greatest))
            peaks[value][form] = min(peak, peaks[value].get(form, peak))
    return peaks


def is_tidy(expression):
    """Whether it has spaces round its signs, and no bracket that could go."""
    tree = ast.parse(expression, mode="eval")
    regroupable = any(
        isinstance(node, ast.BinOp)
        and isinstance(node.right, ast.BinOp)
        and _AST_SIGNS[type(node.op)] + _AST_SIGNS[type(node.right.op)] in ("++", "+-", "**", "*/")
        for node in ast.walk(tree)
    )
    return ast.unparse(tree) == expression and not regroupable


def templates(count):
    """Postfix templates in order: `n` is a number, and `s` a sign."""
    return [
        "".join(letters)
        for letters in itertools.product("ns", repeat=2 * count - 1)
        for depths in [list(itertools.accumulate(1 if c == "n" else -1 for c in letters))]
        if min(depths) >= 1 and depths[-1] == 1
    ]


def candidates(tiles, use_all=False):
    """The classic triple loop: (value or None, infix, rpn, k, permutation, signs, template)."""
    for count in [len(tiles)] if use_all else range(1, len(tiles) + 1):
        shapes = templates(count)
        for permutation, order in enumerate(itertools.permutations(sorted(tiles), count)):
            for rank, signs in enumerate(itertools.product("+-*/", repeat=count - 1)):
                for template, shape in enumerate(shapes):
                    sources = {"n": iter(order), "s": iter(signs)}
                    rpn = [next(sources[letter]) for letter in shape]
                    yield *_run(rpn), " ".join(map(str, rpn)), count, permutation, rank, template


def _run(rpn):
    stack = []
    for token in rpn:
        if token in SIGNS:
            (right, right_text), (left, left_text) = stack.pop(), stack.pop()
            if (value := step(left, token, right)) is None:
                return None, None
            stack.append((value, f"({left_text} {token} {right_text})"))
        else:
            stack.append((token, str(token)))
    return stack[0]


def infix(template, signs):
    """A template with its signs, as a pattern such as `(a+b)*c`."""
    stack, letters, signs = [], iter("abcdefg"), iter(signs)
    for kind in template:
        if kind == "n":
            stack.append(next(letters))
        else:
            stack.append(f"({stack.pop(-2)}{next(signs)}{stack.pop()})")
    return stack[0][1:-1] or stack[0]
