"""Single machine instructions that Numba has no name for. Only compiled code can call these."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pipeline.kernels.numba_internals import cgutils


@intrinsic
def count_bits(_typing: Any, mask: Any) -> Any:
    """How many bits of an integer are set, in that integer's own type."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return mask(mask), generate


@intrinsic
def lowest_bit(_typing: Any, mask: Any) -> Any:
    """The place of the lowest set bit of an integer that is not 0, as an int64."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        place = builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 1))
        return context.cast(builder, place, mask, types.int64)

    return types.int64(mask), generate


@intrinsic
def highest_bit(_typing: Any, mask: Any) -> Any:
    """The place of the highest set bit of an int64 that is not 0."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        zeros = builder.ctlz(arguments[0], ir.Constant(ir.IntType(1), 1))
        return builder.sub(zeros.type(63), zeros)

    return types.int64(types.int64), generate


@intrinsic(prefer_literal=True)
def copy_block(_typing: Any, target: Any, at: Any, source: Any, start: Any, size: Any) -> Any:
    """`target[at:at + size] = source[start:start + size]` for bytes, as one load and one store.

    `size` is a constant. Text is copied quickest in whole blocks, with the surplus overwritten by
    what follows, so both arrays need a block of room past their last character.
    """
    if not isinstance(size, types.IntegerLiteral):
        return None
    block = ir.VectorType(ir.IntType(8), size.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def address(position: int) -> Any:
            array = context.make_array(signature.args[position])(
                context, builder, arguments[position]
            )
            index = arguments[position + 1]
            if context.enable_boundscheck:
                for reach in (0, size.literal_value - 1):
                    end = builder.add(index, index.type(reach))
                    cgutils.do_boundscheck(context, builder, end, array.nitems)
            return builder.bitcast(builder.gep(array.data, [index]), block.as_pointer())

        builder.store(builder.load(address(2), align=1), address(0), align=1)
        return context.get_dummy_value()

    return types.none(target, types.int64, source, types.int64, size), generate


@intrinsic
def choose(_typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """A conditional move, for a condition that can't be predicted: LLVM would make it a branch."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        other = context.cast(builder, arguments[2], if_false, if_true)
        chosen = builder.select(arguments[0], arguments[1], other)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return if_true(types.boolean, if_true, if_false), generate


@intrinsic
def prefetch(_typing: Any, array: Any, _index: Any) -> Any:
    """Start to bring an item into the cache, and don't wait for it. Any index is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(items, [arguments[1]]), cgutils.voidptr_t)
        to_read, to_keep, as_data = map(cgutils.int32_t, (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, to_read, to_keep, as_data])
        return context.get_dummy_value()

    return types.none(array, types.int64), generate
