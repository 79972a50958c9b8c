"""Vectors of 16 bytes, so that one instruction reorders a row's cells or relabels its digits."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pipeline.kernels.numba_internals import cgutils, has_feature
from pipeline.kernels.vectors import LANE, VectorType

WIDTH = 16

_vector, _WORDS = VectorType(WIDTH // 4), ir.VectorType(LANE, WIDTH // 4)
_BYTES, _PAIRS = ir.VectorType(ir.IntType(8), WIDTH), ir.VectorType(ir.IntType(16), WIDTH // 2)
_SHUFFLE = "llvm.x86.ssse3.pshuf.b.128"


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    if context.enable_boundscheck:
        rows = builder.extract_value(array.shape, 0)
        cgutils.do_boundscheck(context, builder, arguments[1], rows)
    return builder.gep(builder.bitcast(array.data, _WORDS.as_pointer()), [arguments[1]])


@intrinsic
def load(_typing: Any, matrix: Any, row: Any) -> Any:
    """A row of a matrix of bytes that is `WIDTH` wide."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return _vector(matrix, types.int64), generate


@intrinsic
def store(_typing: Any, matrix: Any, row: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    return types.none(matrix, types.int64, _vector), generate


@intrinsic
def take(_typing: Any, table: Any, indexes: Any) -> Any:
    """`table[indexes]`, for indexes below `WIDTH`."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        table, indexes = (builder.bitcast(each, _BYTES) for each in arguments)
        if has_feature(context, "ssse3"):  # LLVM misses the instruction in a `take` of a `take`.
            kind = ir.FunctionType(_BYTES, [_BYTES, _BYTES])
            shuffle = cgutils.get_or_insert_function(builder.module, kind, _SHUFFLE)
            return builder.bitcast(builder.call(shuffle, [table, indexes]), _WORDS)
        taken = _BYTES(None)
        for lane in map(LANE, range(WIDTH)):
            byte = builder.extract_element(table, builder.extract_element(indexes, lane))
            taken = builder.insert_element(taken, byte, lane)
        return builder.bitcast(taken, _WORDS)

    return _vector(_vector, _vector), generate


@intrinsic
def packed(_typing: Any, vector: Any) -> Any:
    """The first nine bytes, each below 16, as the hexadecimal digits of an integer."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pairs = builder.bitcast(arguments[0], _PAIRS)
        joined = builder.or_(builder.shl(pairs, _PAIRS(4)), builder.lshr(pairs, _PAIRS(8)))
        digits = builder.trunc(joined, ir.VectorType(ir.IntType(8), WIDTH // 2))
        number = builder.bswap(builder.bitcast(digits, ir.IntType(64)))
        return builder.lshr(number, number.type(4 * (WIDTH - 9)))

    return types.int64(_vector), generate
