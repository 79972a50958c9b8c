"""A vector of 32-bit masks as one Numba value, so that a formula serves many puzzles at once.

`&`, `|`, `^`, `~`, `-`, `<<` and `>>` work on each lane, and an integer on the right stands for
itself in every lane. LLVM turns each into the widest instructions that the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model

from pipeline.kernels.numba_internals import AbstractTemplate, cgutils, infer_global

LANES = 16
Vector: TypeAlias = Any

_MASK = ir.IntType(32)
_MASKS = ir.VectorType(_MASK, LANES)
_INSTRUCTIONS = {
    operator.and_: "and_",
    operator.or_: "or_",
    operator.xor: "xor",
    operator.sub: "sub",
    operator.lshift: "shl",
    operator.rshift: "lshr",
}


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_vector = _VectorType(f"masks x {LANES}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _MASKS)


def _declare(operation: Callable[..., Any]) -> None:
    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = operation

        def generic(self, operands: Any, _keywords: Any) -> Any:
            return _vector(*operands) if operands[0] == _vector else None

    infer_global(operation)(Typing)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    _declare(operation)

    @lower_builtin(operation, _VectorType, _VectorType)
    @lower_builtin(operation, _VectorType, types.Integer)
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        left, right = operands
        if signature.args[1] != _vector:
            mask = context.cast(builder, right, signature.args[1], types.uint32)
            first = builder.insert_element(_MASKS(None), mask, _MASK(0))
            right = builder.shuffle_vector(first, first, _MASKS(None))
        return getattr(builder, instruction)(left, right)


for _operation, _instruction in _INSTRUCTIONS.items():
    _define(_operation, _instruction)
_declare(operator.invert)


@lower_builtin(operator.invert, _VectorType)
def _invert(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
    return builder.xor(operands[0], _MASKS([-1] * LANES))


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
