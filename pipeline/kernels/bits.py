"""`for bit in set_bits(mask)` in compiled code, as tight as the loop that one would write out."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model

from pipeline.kernels.numba_internals import cgutils


class BitsType(types.SimpleIteratorType):  # type: ignore[misc]
    """Its value is the address of the bits that are left, so a step can't return one."""

    def __init__(self, width: int) -> None:
        super().__init__(f"set bits of {width}", types.int64)
        self.width = width


@register_model(BitsType)
class _BitsModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: BitsType) -> None:
        super().__init__(manager, kind, ir.IntType(kind.width).as_pointer())


@intrinsic
def set_bits(_typing: Any, _mask: Any) -> Any:
    """The place of each set bit of an integer, the lowest first."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return BitsType(64)(types.int64), generate


@lower_builtin("iternext", BitsType)
def _next_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    left = builder.load(arguments[0])
    builder.store(builder.and_(left, builder.sub(left, left.type(1))), arguments[0])
    result = context.make_helper(builder, signature.return_type)
    result.first = builder.trunc(builder.cttz(left, cgutils.true_bit), ir.IntType(64))
    result.second = builder.icmp_unsigned("!=", left, left.type(0))
    return result._getvalue()
