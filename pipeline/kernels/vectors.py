"""A vector of integer lanes as one Numba value. A puzzle's kernels add their own loads and stores.

`+`, `-`, `*`, `&`, `|`, `^`, `~`, `<<` and `>>` work on each lane, and an integer on the right
stands for itself in every lane. LLVM turns each into the processor's widest instructions.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model

from pipeline.kernels.numba_internals import AbstractTemplate, infer_global

Vector: TypeAlias = Any
LANE = ir.IntType(32)

_INSTRUCTIONS = {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.xor: "xor",
    operator.lshift: "shl",
    operator.rshift: "lshr",
}


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int, bits: int = LANE.width) -> None:
        super().__init__(f"int{bits} x {lanes}")
        self.lanes, self.bits = lanes, bits


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.IntType(kind.bits), kind.lanes))


def broadcast(builder: Any, number: Any, lanes: int, lane: Any = LANE) -> Any:
    """Generate a vector that has an integer, no narrower than a lane, in every lane."""
    kind = ir.VectorType(lane, lanes)
    first = builder.insert_element(kind(None), builder.trunc(number, lane), LANE(0))
    return builder.shuffle_vector(first, first, ir.VectorType(LANE, lanes)(None))


def _declare(operation: Callable[..., Any]) -> None:
    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = operation

        def generic(self, operands: Any, _keywords: Any) -> Any:
            return operands[0](*operands) if isinstance(operands[0], VectorType) else None

    infer_global(operation)(Typing)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    _declare(operation)

    @lower_builtin(operation, VectorType, VectorType)
    @lower_builtin(operation, VectorType, types.Integer)
    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        left, right = operands
        if not isinstance(signature.args[1], VectorType):
            number = context.cast(builder, right, signature.args[1], types.uint32)
            right = broadcast(builder, number, left.type.count, left.type.element)
        return getattr(builder, instruction)(left, right)


for _operation, _instruction in _INSTRUCTIONS.items():
    _define(_operation, _instruction)
_declare(operator.invert)


@lower_builtin(operator.invert, VectorType)
def _invert(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
    return builder.not_(operands[0])
