"""Expressions as a pool of entries, and their text.

An entry is a value with its *derivation*: an operator and two earlier entries, packed in one
integer. Nothing is rendered until a row needs it. An operand's text is then kept, so that a row's
text is nearly always two block copies and a separator. Kept text is scattered, so rows are taken a
chunk at a time: one pass prefetches their operands, the next renders the new ones, and the last
copies.

A *text reference* says where an entry's text is kept. 0 stands for no entry, derivation or text.

    entry         1     2     3       4
    values        6     100   106     ...
    derivations   tile  tile  2 + 1   ...   | left entry: 30 bits | right entry: 30 | operator: 3 |
    text_refs     -->   -->   0       ...   | start in `text`: 22 | length: 7 | precedence: 2 |
    text          6100...
"""

import functools
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import copy_block, prefetch
from pipeline.kernels.text import put_character, put_number
from pipeline.puzzles.numbers.kernels.arithmetic import Index, signed, unsigned
from pipeline.tables import strings

LEAF = 4
"""In place of an operator in the derivation of a tile, whose own entry is both its operands."""
SUM, PRODUCT = range(2)
"""An expression's precedence: its last operator, halved. A tile's is higher than either."""
NO_PEAK = -1

MAX_TEXT_BYTES = 64
"""Eight tiles that can't overflow have 26 digits, 21 bytes of operators, and 12 brackets."""

_USUAL_TEXT_BYTES = 32
_CHUNK = 256
_MAX_CHUNK_BYTES = _CHUNK * 16 * MAX_TEXT_BYTES
_OPEN, _CLOSE = b"()"
_ENTRY_BITS, _OPERATOR_BITS = 30, 3
MAX_ENTRIES = 2**_ENTRY_BITS
_START_SHIFT = 9
_MAX_KEPT_BYTES = 2 ** (31 - _START_SHIFT)

_ENTRIES, _TEXT_BYTES = range(2)
_OPENS, _LENGTH, _CLOSES, _SEPARATOR_BYTES = range(5, 9)


def _separator(
    operator: int, left_precedence: int, right_precedence: int, *, keeps_grouping: bool
) -> bytes:
    """What lies between two operands, such as `) * (`, then its length and the outer brackets."""
    # `a + (b - c)` and `a * (b / c)` are still legal without their brackets, but have other steps.
    opens = left_precedence < operator // 2
    closes = (
        right_precedence <= operator // 2
        if keeps_grouping
        else right_precedence < (operator + 1) // 2
    )
    between = f"{')' * opens} {'+-*/'[operator]} {'(' * closes}".encode()
    return between.ljust(_OPENS) + bytes([opens, len(between), closes])


@functools.cache
def _separators(*, keeps_grouping: bool) -> Array:
    separators = [_separator(*case, keeps_grouping=keeps_grouping) for case in np.ndindex(4, 4, 4)]
    return np.array(separators).view(np.uint8)


class Pool(NamedTuple):
    values: Array
    denominators: Any
    """An array, which makes `values` numerators, or None if all are positive and whole.

    Where an argument is None, Numba drops the branch for its being anything else before it
    compiles. That is why functions take this as an argument of its own, beside the pool.
    """
    peaks: Any
    """Likewise None, or an array with each entry's peak. A tile's is 0."""
    derivations: Array
    separators: Array
    text_refs: Array
    text: Array
    used: Array
    """How many entries, and bytes of text, are taken."""
    unrendered: Array
    """The derivations, of the current chunk, that have an operand to render."""
    pending: Array
    """A stack of entries that wait for their operands to be rendered."""

    def keeping_grouping(self) -> "Pool":
        """The same pool, rendering every bracket that the order of steps depends on."""
        return self._replace(separators=_separators(keeps_grouping=True))


def new_pool(entries: int, *, rational: bool = False, has_peaks: bool = False) -> Pool:
    if entries > MAX_ENTRIES:
        raise MemoryError("these tiles make more values than can be held")
    return Pool(
        values=np.empty(entries, np.int64),
        denominators=np.empty(entries, np.int64) if rational else None,
        peaks=np.empty(entries, np.int64) if has_peaks else None,
        derivations=np.empty(entries, np.int64),
        separators=_separators(keeps_grouping=False),
        text_refs=np.empty(entries, np.int32),
        text=np.empty(min(_MAX_CHUNK_BYTES + 8 * entries, _MAX_KEPT_BYTES), np.uint8),
        used=np.array([1, 0]),
        unrendered=np.empty(_CHUNK, np.int64),
        pending=np.empty(8, np.int64),
    )


class Texts(NamedTuple):
    """A string column of expressions."""

    offsets: Array
    data: Array

    def column(self, rows: int) -> pa.Array:
        return strings(self.offsets[: rows + 1], self.data[: self.offsets[rows]])


def new_texts(rows: int) -> Texts:
    """With room for the surplus of the last row's block copies."""
    texts = Texts(np.empty(rows + 1, np.int32), np.empty((rows + 2) * MAX_TEXT_BYTES, np.uint8))
    texts.offsets[0] = 0
    return texts


@step
def empty(pool: Pool) -> None:
    pool.used[_ENTRIES], pool.used[_TEXT_BYTES] = 1, 0


@step
def next_entry(pool: Pool) -> int:
    return pool.used[_ENTRIES]


@step
def keep_entries(pool: Pool, end: int) -> None:
    """Take in the entries that were written from `next_entry` up to `end`."""
    for entry in range(unsigned(next_entry(pool)), unsigned(end)):
        pool.text_refs[entry] = 0
    pool.used[_ENTRIES] = end


@step
def add_entry(pool: Pool, value: int, derivation: int) -> int:
    """Take in one whole number."""
    entry = next_entry(pool)
    pool.values[entry], pool.derivations[entry] = value, derivation
    store(pool.denominators, entry, 1)
    store(pool.peaks, entry, 0)
    keep_entries(pool, entry + 1)
    return entry


@step
def add_tile(pool: Pool, tile: int) -> int:
    return add_entry(pool, tile, pair(next_entry(pool), next_entry(pool)) + LEAF)


@step
def _load(column: Array | None, entry: Index, default: int) -> int:
    """From `denominators` or `peaks`, if the pool has them."""
    if column is None:
        return default
    return signed(column[entry])


@step
def store(column: Array | None, entry: Index, value: int) -> None:
    if column is not None:
        column[entry] = value


@step
def value_of(pool: Pool, entry: Index) -> tuple[int, int]:
    return pool.values[entry], _load(pool.denominators, entry, 1)


@step
def peak_of(pool: Pool, entry: Index) -> int:
    return _load(pool.peaks, entry, NO_PEAK)


@step
def pair(left: int, right: int) -> int:
    """A derivation that lacks only its operator, which is added to it."""
    return (signed(left) << _ENTRY_BITS | signed(right)) << _OPERATOR_BITS


@step
def operator_of(derivation: int) -> int:
    return derivation & ((1 << _OPERATOR_BITS) - 1)


@step
def precedence_of(derivation: int) -> int:
    return operator_of(derivation) >> 1


@step
def left_of(derivation: int) -> Index:
    return unsigned(derivation >> (_ENTRY_BITS + _OPERATOR_BITS))


@step
def right_of(derivation: int) -> Index:
    return unsigned(derivation >> _OPERATOR_BITS & (MAX_ENTRIES - 1))


@routine
def put_texts(pool: Pool, derivations: Array, texts: Texts, first_row: int) -> None:
    """Render expressions into a column, from `first_row` on."""
    at = signed(texts.offsets[first_row])
    for start in range(0, len(derivations), _CHUNK):
        chunk, ends = derivations[start : start + _CHUNK], texts.offsets[first_row + start + 1 :]
        if pool.used[_TEXT_BYTES] + _MAX_CHUNK_BYTES > len(pool.text):
            clear_text(pool)
        for index in range(_find_unrendered(pool, chunk)):
            _render_operands(pool, pool.unrendered[index])
        for row in range(len(chunk)):
            ahead = derivations[min(start + _CHUNK + row, len(derivations) - 1)]
            prefetch(pool.text_refs, signed(left_of(ahead)))
            ends[row] = at = _put_rendered(pool, chunk[row], texts.data, at)


@step
def clear_text(pool: Pool) -> None:
    pool.used[_TEXT_BYTES] = 0
    for entry in range(unsigned(next_entry(pool))):
        pool.text_refs[entry] = 0


@step
def _find_unrendered(pool: Pool, derivations: Array) -> int:
    """List the derivations with an operand to render. With no branch, the cache misses overlap."""
    count = unsigned(0)
    for row in range(len(derivations)):
        derivation = pool.unrendered[count] = derivations[row]
        left, right = pool.text_refs[left_of(derivation)], pool.text_refs[right_of(derivation)]
        prefetch(pool.text, left >> _START_SHIFT)
        prefetch(pool.text, (left >> _START_SHIFT) + _USUAL_TEXT_BYTES - 1)
        count += unsigned((left == 0) | (right == 0))
    for index in range(count):
        prefetch(pool.derivations, signed(left_of(pool.unrendered[index])))
    return signed(count)


@step
def _render_operands(pool: Pool, root: int) -> None:
    derivation, depth = root, 0
    while True:
        left, right = left_of(derivation), right_of(derivation)
        waiting = right if pool.text_refs[left] else left
        if not pool.text_refs[waiting] and operator_of(pool.derivations[waiting]) == LEAF:
            render(pool, waiting)
        elif not pool.text_refs[waiting]:
            pool.pending[depth], derivation, depth = waiting, pool.derivations[waiting], depth + 1
        elif depth:
            depth -= 1
            render(pool, unsigned(pool.pending[depth]))
            derivation = pool.derivations[pool.pending[depth - 1]] if depth else root
        else:
            return


@step
def render(pool: Pool, entry: Index) -> None:
    """Keep the text of a tile, or of an entry whose operands are rendered."""
    derivation, start = pool.derivations[entry], pool.used[_TEXT_BYTES]
    if operator_of(derivation) == LEAF:
        end = put_number(pool.text, start, pool.values[entry])
    else:
        end = _put_rendered(pool, derivation, pool.text, start)
    pool.text_refs[entry] = start << _START_SHIFT | (end - start) << 2 | precedence_of(derivation)
    pool.used[_TEXT_BYTES] = end


@step
def _put_rendered(pool: Pool, derivation: int, text: Array, at: int) -> int:
    """Brackets are always written, and overwritten if unwanted: a branch would be mispredicted."""
    operator, left, right = (
        operator_of(derivation),
        pool.text_refs[left_of(derivation)],
        pool.text_refs[right_of(derivation)],
    )
    if operator == LEAF:
        return put_kept(pool, left, text, at)
    separator = ((operator * 4 + (left & 3)) * 4 + (right & 3)) * _SEPARATOR_BYTES
    put_character(text, at, _OPEN)
    at = put_kept(pool, left, text, at + pool.separators[separator + _OPENS])
    copy_block(text, at, pool.separators, separator, _SEPARATOR_BYTES)
    at = put_kept(pool, right, text, at + pool.separators[separator + _LENGTH])
    put_character(text, at, _CLOSE)
    return at + signed(pool.separators[separator + _CLOSES])


@step
def put_kept(pool: Pool, text_ref: int, text: Array, at: int) -> int:
    start, length = text_ref >> _START_SHIFT, text_ref >> 2 & 0x7F
    copy_block(text, at, pool.text, start, _USUAL_TEXT_BYTES)
    if length > _USUAL_TEXT_BYTES:
        copy_block(text, at, pool.text, start, MAX_TEXT_BYTES)
    return at + length
