"""Vectors of 16 bytes, so that one instruction reorders a row's cells or relabels its digits."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pipeline.kernels.numba_internals import cgutils, has_feature
from pipeline.kernels.vectors import LANE
from pipeline.puzzles.sudoku.kernels.vectors import LANES

WIDTH = LANES[8]

_BYTES, _PAIRS = ir.VectorType(ir.IntType(8), WIDTH), ir.VectorType(ir.IntType(16), WIDTH // 2)
_SHUFFLE = "llvm.x86.ssse3.pshuf.b.128"


@intrinsic
def take(_typing: Any, table: Any, indexes: Any) -> Any:
    """`table[indexes]`, for indexes below `WIDTH`."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        table, indexes = arguments
        if has_feature(context, "ssse3"):  # LLVM misses the instruction in a `take` of a `take`.
            kind = ir.FunctionType(_BYTES, [_BYTES, _BYTES])
            shuffle = cgutils.get_or_insert_function(builder.module, kind, _SHUFFLE)
            return builder.call(shuffle, arguments)
        taken = _BYTES(None)
        for lane in map(LANE, range(WIDTH)):
            byte = builder.extract_element(table, builder.extract_element(indexes, lane))
            taken = builder.insert_element(taken, byte, lane)
        return taken

    return table(table, indexes), generate


@intrinsic
def packed(_typing: Any, vector: Any) -> Any:
    """The first nine bytes, each below 16, as the hexadecimal digits of an integer."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pairs = builder.bitcast(arguments[0], _PAIRS)
        joined = builder.or_(builder.shl(pairs, _PAIRS(4)), builder.lshr(pairs, _PAIRS(8)))
        digits = builder.trunc(joined, ir.VectorType(ir.IntType(8), WIDTH // 2))
        number = builder.bswap(builder.bitcast(digits, ir.IntType(64)))
        return builder.lshr(number, number.type(4 * (WIDTH - 9)))

    return types.int64(vector), generate
