"""Vectors of unsigned integers. A matrix holds one in each row."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pipeline.kernels import Array
from pipeline.kernels.bits import BitsType
from pipeline.kernels.numba_internals import cgutils
from pipeline.kernels.vectors import Vector as Vector
from pipeline.kernels.vectors import VectorType, broadcast

LANES = {32: 8, 16: 32, 8: 16}
"""By the bits in a lane. The solver has one for each puzzle, and any more would not fit AVX2's
registers. The techniques have one for each house, and minlex one for each cell of a line."""
_CACHE_LINE = 64


def new_matrix(rows: int, mask: type[np.integer[Any]]) -> Array:
    """Zeros, with no row across two cache lines."""
    lanes = LANES[np.iinfo(mask).bits]
    buffer = np.zeros(rows * lanes + _CACHE_LINE, mask)
    aligned = buffer[-buffer.ctypes.data % _CACHE_LINE // buffer.itemsize :]
    return aligned[: rows * lanes].reshape(rows, lanes)


def _vector_of(mask: Any) -> VectorType:
    return VectorType(LANES[mask.bitwidth], mask.bitwidth)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any = None) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    if context.enable_boundscheck:
        rows = builder.extract_value(array.shape, 0)
        cgutils.do_boundscheck(context, builder, arguments[1], rows)
    vector = vector or context.get_value_type(_vector_of(signature.args[0].dtype))
    return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [arguments[1]])


@intrinsic
def load(_typing: Any, matrix: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return _vector_of(matrix.dtype)(matrix, types.int64), generate


@intrinsic
def store(_typing: Any, matrix: Any, row: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    return types.none(matrix, types.int64, _vector_of(matrix.dtype)), generate


@intrinsic
def zeros(_typing: Any, matrix: Any) -> Any:
    """A vector like the rows of this matrix."""
    kind = _vector_of(matrix.dtype)
    return kind(matrix), lambda context, *_: context.get_value_type(kind)(None)


@intrinsic
def nonzero_lanes(_typing: Any, vector: Any) -> Any:
    """An integer with a bit set for each lane that is not 0."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        flags = builder.icmp_unsigned("!=", arguments[0], arguments[0].type(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(vector.lanes)), ir.IntType(64))

    return types.int64(vector), generate


@intrinsic
def equal_bytes(_typing: Any, matrix: Any, _row: Any, _value: Any) -> Any:
    """For a row of a matrix that is 32 bytes wide, a bit for each byte that has this value."""
    kind = ir.VectorType(ir.IntType(8), 32)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = builder.load(_address(context, builder, signature, arguments, kind), align=1)
        value = broadcast(builder, arguments[2], kind.count, kind.element)
        flags = builder.bitcast(builder.icmp_unsigned("==", row, value), ir.IntType(kind.count))
        return builder.zext(flags, ir.IntType(64))

    return types.int64(matrix, types.int64, types.int64), generate


@intrinsic
def where_zero(_typing: Any, vector: Any) -> Any:
    """A vector that is all ones in each lane that was 0, and 0 in the others."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        return builder.sext(builder.icmp_unsigned("==", arguments[0], kind(None)), kind)

    return vector(vector), generate


@intrinsic
def lane(_typing: Any, vector: Any, _index: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.extract_element(*arguments), ir.IntType(64))

    return types.int64(vector, types.int64), generate


@intrinsic
def each_cell(_typing: Any, cells: Any) -> Any:
    """The cells, in reading order, of a vector whose first nine lanes are a grid's rows."""
    wide = ir.IntType(128)

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = wide(0)
        for row in range(9):
            mask = builder.zext(builder.extract_element(arguments[0], wide(row)), wide)
            bits = builder.or_(bits, builder.shl(mask, wide(9 * row)))
        return cgutils.alloca_once_value(builder, bits)

    return BitsType(wide.width)(cells), generate
