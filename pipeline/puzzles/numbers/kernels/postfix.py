"""Works out and renders candidates from their numbers, in postfix and in their own infix order.

The template is run on a stack, each level of which holds a value and its infix text.

    after `100 6 + 3`    depth      0          1     ...   8
                         values     106        3
                         bindings   SUM        TILE
                         text       100 + 6    3           where a step's text is built
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel, step
from pipeline.kernels.machine import copy_block
from pipeline.kernels.text import SPACE, put_character, put_number
from pipeline.puzzles.numbers.kernels.arithmetic import nearest_target, result_of
from pipeline.puzzles.numbers.kernels.ways import (
    LONGEST_TEXT,
    TILE,
    new_text,
    put_bracketed,
    put_sign,
    symbol_of,
)

_DEEPEST = 8


class Hits(NamedTuple):
    place: Array
    """Among the candidates of this many tiles."""
    permutation: Array
    signs: Array
    template: Array
    value: Array
    target: Array


class Texts(NamedTuple):
    expression_offsets: Array
    expression: Array
    rpn_offsets: Array
    rpn: Array


class _Stack(NamedTuple):
    values: Array
    bindings: Array
    lengths: Array
    text: Array
    """A slot of `LONGEST_TEXT` bytes for each depth, and one to build in."""


def render_hits(places: Array, orders: Array, shapes: Array, targets: Array) -> tuple[Hits, Texts]:
    count = len(places)
    permutation, within = np.divmod(places, len(shapes) << 2 * (orders.shape[1] - 1))
    signs, template = np.divmod(within, len(shapes))
    hits = Hits(places.copy(), permutation, signs, template, *np.empty((2, count), np.int64))
    offsets = np.zeros((2, count + 1), np.int32)
    texts = Texts(offsets[0], new_text(count), offsets[1], new_text(count))
    values, bindings, lengths = np.empty((3, _DEEPEST), np.int64)
    stack = _Stack(values, bindings, lengths, new_text(_DEEPEST + 1))
    _render(hits, texts, stack, orders, shapes, targets)
    expression, rpn = texts.expression[: offsets[0, -1]], texts.rpn[: offsets[1, -1]]
    return hits, texts._replace(expression=expression, rpn=rpn)


@kernel
def _render(
    hits: Hits, texts: Texts, stack: _Stack, orders: Array, shapes: Array, targets: Array
) -> None:
    for row in range(len(hits.place)):
        tiles, shape = orders[hits.permutation[row]], shapes[hits.template[row]]
        end = _run_template(stack, tiles, hits.signs[row], shape, texts.rpn, texts.rpn_offsets[row])
        texts.rpn_offsets[row + 1] = end - 1
        copy_block(texts.expression, texts.expression_offsets[row], stack.text, 0, LONGEST_TEXT)
        texts.expression_offsets[row + 1] = texts.expression_offsets[row] + stack.lengths[0]
        hits.value[row] = stack.values[0]
        hits.target[row] = nearest_target(targets, stack.values[0])


@step
def _run_template(stack: _Stack, tiles: Array, signs: int, shape: int, rpn: Array, at: int) -> int:
    """Leave the candidate alone on the stack, and write its postfix with a space after it."""
    depth, tiles_taken, signs_left = 0, 0, len(tiles) - 1
    for place in range(2 * len(tiles) - 2, -1, -1):
        if shape >> place & 1:
            signs_left, depth = signs_left - 1, depth - 1
            sign = signs >> 2 * signs_left & 3
            _apply(stack, depth - 1, sign)
            at = put_character(rpn, at, symbol_of(sign))
        else:
            _push(stack, depth, tiles[tiles_taken])
            at = put_number(rpn, at, tiles[tiles_taken])
            tiles_taken, depth = tiles_taken + 1, depth + 1
        at = put_character(rpn, at, SPACE)
    return at


@step
def _push(stack: _Stack, depth: int, tile: int) -> None:
    slot = depth * LONGEST_TEXT
    stack.values[depth], stack.bindings[depth] = tile, TILE
    stack.lengths[depth] = put_number(stack.text, slot, tile) - slot


@step
def _apply(stack: _Stack, left: int, sign: int) -> None:
    """Join the top two. `a + (b + c)` keeps its brackets, which show the candidate's grouping."""
    right, binding, start = left + 1, sign >> 1, _DEEPEST * LONGEST_TEXT
    at = _put_operand(stack, left, stack.bindings[left] < binding, start)
    at = put_sign(stack.text, at, sign)
    at = _put_operand(stack, right, stack.bindings[right] <= binding, at)
    copy_block(stack.text, left * LONGEST_TEXT, stack.text, start, LONGEST_TEXT)
    stack.values[left] = result_of(stack.values[left], sign, stack.values[right])
    stack.bindings[left], stack.lengths[left] = binding, at - start


@step
def _put_operand(stack: _Stack, depth: int, bracketed: bool, at: int) -> int:
    return put_bracketed(
        stack.text, at, stack.text, depth * LONGEST_TEXT, stack.lengths[depth], bracketed
    )
