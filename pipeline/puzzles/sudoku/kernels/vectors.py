"""Loads and stores vectors of 32-bit masks, so that a formula serves many puzzles at once."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pipeline.kernels.numba_internals import cgutils
from pipeline.kernels.vectors import LANE, VectorType
from pipeline.kernels.vectors import Vector as Vector

LANES = 16

_vector, _MASKS = VectorType(LANES), ir.VectorType(LANE, LANES)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    if context.enable_boundscheck:
        rows = builder.extract_value(array.shape, 0)
        cgutils.do_boundscheck(context, builder, arguments[1], rows)
    first = builder.mul(arguments[1], arguments[1].type(LANES))
    return builder.bitcast(builder.gep(array.data, [first]), _MASKS.as_pointer())


@intrinsic
def load(_typing: Any, masks: Any, row: Any) -> Any:
    """A row of a matrix of 32-bit masks that has a column for each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _vector(masks, types.int64), generate


@intrinsic
def store(_typing: Any, masks: Any, row: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return types.none(masks, types.int64, _vector), generate


@intrinsic
def zeros(_typing: Any) -> Any:
    return _vector(), lambda *_: _MASKS(None)


@intrinsic
def nonzero_lanes(_typing: Any, vector: Any) -> Any:
    """An integer with a bit set for each lane that is not 0."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        flags = builder.icmp_unsigned("!=", arguments[0], _MASKS(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(_vector), generate
