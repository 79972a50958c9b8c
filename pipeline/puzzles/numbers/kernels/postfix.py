"""Works out and renders candidates from their numbers, in postfix and in their own infix order.

The template is run on a stack of entries in a pool, which begins with the permutation's tiles.

    after `100 6 + 3`    entry    1     2   3     ...   9
                         pool     100 | 6 | 3 | others | 100 + 6 |
                         stack    9, 3
"""

from typing import NamedTuple

from pipeline.kernels import Array, kernel, step
from pipeline.kernels.text import SPACE, put_character
from pipeline.puzzles.numbers.kernels import pools
from pipeline.puzzles.numbers.kernels.arithmetic import nearest_target, result_of, unsigned
from pipeline.puzzles.numbers.kernels.pools import Pool, Texts

_SYMBOLS = int.from_bytes(b"+-*/", "little")


class Hits(NamedTuple):
    """Columns of candidates. The first three are given, and `render_hits` fills the others."""

    permutation: Array
    signs: Array
    """The rank of the operators."""
    template: Array
    value: Array
    target: Array
    expression: Texts
    rpn: Texts


@kernel
def render_hits(
    hits: Hits, pool: Pool, stack: Array, orders: Array, shapes: Array, targets: Array
) -> None:
    for row in range(len(hits.value)):
        tiles, shape = orders[hits.permutation[row]], shapes[hits.template[row]]
        is_full = pools.next_entry(pool) + len(tiles) > len(pool.values)
        if is_full or not row or hits.permutation[row] != hits.permutation[row - 1]:
            pools.empty(pool)
            for tile in tiles:
                pools.render(pool, unsigned(pools.add_tile(pool, tile)))
        _run_template(pool, stack, len(tiles), hits.signs[row], shape, hits.rpn, row)
        text_ref, (offsets, data) = pool.text_refs[stack[0]], hits.expression
        offsets[row + 1] = pools.put_kept(pool, text_ref, data, offsets[row])
        hits.value[row] = pool.values[stack[0]]
        hits.target[row] = nearest_target(targets, hits.value[row])


@step
def _run_template(
    pool: Pool, stack: Array, size: int, operators: int, shape: int, rpn: Texts, row: int
) -> None:
    """Leave the candidate alone on the stack, and write its postfix."""
    at, depth, tiles_taken, operators_left = rpn.offsets[row], 0, 0, size - 1
    for place in range(2 * size - 2, -1, -1):
        if shape >> place & 1:
            operators_left, depth = operators_left - 1, depth - 2
            left, operator, right = (
                stack[depth],
                operators >> 2 * operators_left & 3,
                stack[depth + 1],
            )
            value = result_of(pool.values[left], operator, pool.values[right])
            entry = unsigned(pools.add_entry(pool, value, pools.pair(left, right) + operator))
            pools.render(pool, entry)
            at = put_character(rpn.data, at, _SYMBOLS >> 8 * operator & 0xFF)
        else:
            tiles_taken += 1
            entry = unsigned(tiles_taken)
            at = pools.put_kept(pool, pool.text_refs[entry], rpn.data, at)
        stack[depth], depth = entry, depth + 1
        at = put_character(rpn.data, at, SPACE)
    rpn.offsets[row + 1] = at - 1
