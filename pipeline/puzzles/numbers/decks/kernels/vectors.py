"""Vectors of a few of a set's values, and of a window of its bitmap, in an array of words."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pipeline.kernels.numba_internals import cgutils
from pipeline.kernels.vectors import LANE, VectorType, broadcast

LANES = 8
WINDOW_BITS = 1024
WINDOW_WORDS = WINDOW_BITS // 32

_BYTE, _LONG = ir.IntType(8), ir.IntType(64)
_values, _window = VectorType(LANES), VectorType(WINDOW_WORDS)


def _as_vectors(builder: Any, operands: Any) -> list[Any]:
    (lanes,) = {each.type.count for each in operands if isinstance(each.type, ir.VectorType)}
    return [
        each if isinstance(each.type, ir.VectorType) else broadcast(builder, each, lanes)
        for each in operands
    ]


def _address(context: Any, builder: Any, kind: Any, array: Any, byte: Any, item: Any) -> Any:
    """A pointer to a vector that begins at any byte of an array of words."""
    array = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for reach in (0, 4 * item.count - 1):
            word = builder.ashr(builder.add(byte, _LONG(reach)), _LONG(2))
            cgutils.do_boundscheck(context, builder, word, array.nitems)
    start = builder.bitcast(array.data, _BYTE.as_pointer())
    return builder.bitcast(builder.gep(start, [byte]), item.as_pointer())


def _word_address(context: Any, builder: Any, signature: Any, arguments: Any, item: Any) -> Any:
    byte = builder.shl(arguments[1], _LONG(2))
    return _address(context, builder, signature.args[0], arguments[0], byte, item)


def _loader(vector: Any) -> Any:
    @intrinsic
    def load(_typing: Any, words: Any, _at: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            item = context.get_value_type(vector)
            return builder.load(
                _word_address(context, builder, signature, arguments, item), align=4
            )

        return vector(words, types.int64), generate

    return load


load_values, load_window = _loader(_values), _loader(_window)


@intrinsic
def store(_typing: Any, words: Any, _at: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _word_address(context, builder, signature, arguments, arguments[2].type)
        builder.store(arguments[2], address, align=4)
        return context.get_dummy_value()

    return types.none(words, types.int64, vector), generate


@intrinsic
def empty_window(_typing: Any) -> Any:
    return _window(), lambda context, *_: context.get_value_type(_window)(None)


@intrinsic
def window_at_bit(_typing: Any, words: Any, _bit: Any) -> Any:
    """The window that begins at any bit. It reads a byte past the window's end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def load(byte: Any) -> Any:
            item = context.get_value_type(_window)
            address = _address(context, builder, signature.args[0], arguments[0], byte, item)
            return builder.load(address, align=1)

        byte, bits = builder.ashr(arguments[1], _LONG(3)), builder.and_(arguments[1], _LONG(7))
        # Where the two loads overlap they agree, so no bit need move from one lane to another.
        low = builder.lshr(load(byte), broadcast(builder, bits, WINDOW_WORDS))
        rest = broadcast(builder, builder.sub(_LONG(8), bits), WINDOW_WORDS)
        return builder.or_(low, builder.shl(load(builder.add(byte, _LONG(1))), rest))

    return _window(words, types.int64), generate


def _call(builder: Any, name: str, vector: Any, *more: Any) -> Any:
    kind = ir.FunctionType(vector.type, [vector.type, *(each.type for each in more)])
    name = f"llvm.{name}.v{vector.type.count}i32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector, *more])


@intrinsic
def mirrored(_typing: Any, window: Any) -> Any:
    """A window with its bits in the opposite order."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        words = _call(builder, "bitreverse", arguments[0])
        return builder.shuffle_vector(words, words, words.type(list(range(WINDOW_WORDS))[::-1]))

    return window(window), generate


@intrinsic
def absolute(_typing: Any, values: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _call(builder, "abs", arguments[0], cgutils.false_bit)

    return values(values), generate


@intrinsic
def at_most(_typing: Any, values: Any, _most: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _call(builder, "smin", *_as_vectors(builder, arguments))

    return values(values, types.int64), generate


@intrinsic
def exact_quotients(_typing: Any, dividends: Any, divisors: Any) -> Any:
    """Each whole quotient, or 0. One operand may be an integer.

    It divides 32-bit floats and checks by multiplying. So it is never wrong, and it misses no
    quotient below 2^21, nor any of a dividend below 2^24 by a divisor over 1.
    """

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        above, below = _as_vectors(builder, arguments)
        floats = ir.VectorType(ir.FloatType(), LANES)
        near = builder.fdiv(builder.sitofp(above, floats), builder.sitofp(below, floats))
        whole = builder.fptosi(builder.fadd(near, floats([0.5] * LANES)), above.type)
        is_exact = builder.icmp_signed("==", builder.mul(whole, below), above)
        return builder.select(is_exact, whole, above.type(None))

    return _values(dividends, divisors), generate


# For each set of lanes, as a bit mask, those lanes in order and then the others.
_PACKINGS = np.argsort(
    ~np.arange(2**LANES)[:, np.newaxis] >> np.arange(LANES) & 1, axis=1, kind="stable"
).astype(np.uint8)


@intrinsic
def append_between(
    _typing: Any, words: Any, _at: Any, values: Any, _count: Any, _least: Any, _most: Any
) -> Any:
    """Of the first `count` values, write those from `least` to `most`. Return where they end.

    A whole vector is stored, so the array needs that much room past its end.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _, at, vector, count, least, most = arguments
        above = builder.sub(vector, broadcast(builder, least, LANES))
        span = broadcast(builder, builder.sub(most, least), LANES)
        flags = builder.bitcast(builder.icmp_unsigned("<=", above, span), ir.IntType(LANES))
        count = builder.select(builder.icmp_signed("<", count, _LONG(LANES)), count, _LONG(LANES))
        present = builder.sub(builder.shl(_LONG(1), count), _LONG(1))
        kept = builder.and_(builder.zext(flags, _LONG), present)

        table = context.insert_const_bytes(builder.module, _PACKINGS.tobytes(), "packings")
        rows = builder.bitcast(table, ir.VectorType(_BYTE, LANES).as_pointer())
        order = builder.zext(builder.load(builder.gep(rows, [kept]), align=1), vector.type)
        packed = vector.type(ir.Undefined)
        for lane in map(LANE, range(LANES)):  # LLVM knows this for one permutation.
            value = builder.extract_element(vector, builder.extract_element(order, lane))
            packed = builder.insert_element(packed, value, lane)
        address = _word_address(context, builder, signature, arguments, vector.type)
        builder.store(packed, address, align=4)
        return builder.add(at, builder.ctpop(kept))

    return types.int64(words, types.int64, values, *[types.int64] * 3), generate


def _word_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _word_address(context, builder, signature, arguments, ir.VectorType(LANE, 1))
    return builder.bitcast(address, LANE.as_pointer())


@intrinsic
def get(_typing: Any, words: Any, _at: Any) -> Any:
    """`words[at]` as an int64, without Numba's test for a negative index."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = builder.load(_word_pointer(context, builder, signature, arguments))
        return builder.zext(word, _LONG)

    return types.int64(words, types.int64), generate


@intrinsic
def put(_typing: Any, words: Any, _at: Any, _word: Any) -> Any:
    """The reverse of `get`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _word_pointer(context, builder, signature, arguments)
        builder.store(builder.trunc(arguments[2], LANE), address)
        return context.get_dummy_value()

    return types.none(words, types.int64, types.int64), generate
