"""The patterns of the classic space, and their classes.

A *pattern* is a template with its operators, such as `(a+b)*c`. Those of a size are numbered by
template, then operators. Over all permutations, swapping the sides of a `+` or a `*` changes no
count. So `(a+b)*c` and `a*(b+c)` are of one *class*, and only classes are counted.
"""

import functools
import itertools
import math
import string
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.numbers.kernels.candidates import templates

Template: TypeAlias = tuple["Template", ...]
"""Its two sides, or nothing for a tile."""

OPERATORS = "+-*/"
JOINS = PLUS, MINUS, TIMES, OVER, REVERSE_MINUS, REVERSE_OVER = range(6)
"""The ways to join two expressions. The last two have the second on the left."""
_SWAPPED = [PLUS, REVERSE_MINUS, TIMES, REVERSE_OVER, MINUS, OVER]


class Classes(NamedTuple):
    """Classes are numbered by size. A bare tile's is 0."""

    joins: NDArray[np.int32]
    """By the class of an expression, that of one with no fewer tiles, and the way to join them."""
    ends: NDArray[np.int64]
    """By size, how many classes have no more tiles."""
    symmetries: NDArray[np.int64]
    """How many permutations spell one expression of a class in a given pattern: 2 for `a+b`."""


@functools.cache
def classes(max_size: int) -> Classes:
    ends, symmetries, blocks = [0, 1], np.ones(1, np.int64), []
    for size in range(2, max_size + 1):
        for lesser in range(1, size // 2 + 1):
            firsts, seconds = (np.arange(ends[n - 1], ends[n]) for n in (lesser, size - lesser))
            shape = len(firsts), len(seconds), len(JOINS)
            keys = np.arange(math.prod(shape)).reshape(shape)
            if 2 * lesser == size:
                keys = np.minimum(keys, keys.transpose(1, 0, 2)[:, :, _SWAPPED])
            _, examples, ranks = np.unique(keys, return_index=True, return_inverse=True)
            blocks.append((np.ix_(firsts, seconds), len(symmetries) + ranks.reshape(shape)))
            first, second, join = np.unravel_index(examples, shape)
            first, second = firsts[first], seconds[second]
            is_mirrored = (first == second) & np.isin(join, (PLUS, TIMES))
            symmetries = np.append(
                symmetries, symmetries[first] * symmetries[second] << is_mirrored
            )
        ends.append(len(symmetries))
    joins = np.zeros((ends[max_size // 2], ends[max_size - 1], len(JOINS)), np.int32)
    for pairs, block in blocks:
        joins[pairs] = block
    return Classes(joins, np.array(ends), symmetries)


@functools.cache
def pattern_classes(size: int) -> NDArray[Any]:
    """The class of each pattern."""
    joins = classes(size).joins

    def of(template: Template) -> NDArray[Any]:
        if not template:
            return np.zeros(1, np.int32)
        left, right = map(of, template)
        if len(left) <= len(right):
            return joins[np.ix_(left, right)][:, :, JOINS[:4]].ravel()
        return joins[np.ix_(right, left)][:, :, _SWAPPED[:4]].transpose(1, 0, 2).ravel()

    return np.concatenate([of(template) for template in trees(size)])


def trees(size: int) -> list[Template]:
    found: list[Template] = []
    for template in templates(size):
        stack: list[Template] = []
        for is_operator in map(int, f"{template:0{2 * size - 1}b}"):
            stack[-2:] = [tuple(stack[-2:])] if is_operator else [*stack[-2:], ()]
        found += stack
    return found


def template_texts(size: int) -> list[str]:
    return [form.format(*"?" * size) for form in _forms(size)]


def operator_texts(size: int) -> list[str]:
    """In the order of postfix."""
    return list(map("".join, itertools.product(OPERATORS, repeat=size - 1)))


def pattern_texts(size: int) -> list[str]:
    choices = operator_texts(size)
    return [form.format(*operators) for form in _forms(size) for operators in choices]


def _forms(size: int) -> list[str]:
    """Such as `a{1}(b{0}c)`, with a field for each operator, by its place in postfix."""

    def write(template: Template, letters: Iterator[str], places: Iterator[int]) -> str:
        if not template:
            return next(letters)
        left, right = (write(side, letters, places) for side in template)
        return f"({left}{{{next(places)}}}{right})"

    texts = (write(each, iter(string.ascii_lowercase), itertools.count()) for each in trees(size))
    return [text.removeprefix("(").removesuffix(")") for text in texts]
