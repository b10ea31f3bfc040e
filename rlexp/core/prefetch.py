"""Asks for memory ahead of its use, where a kernel knows better than the processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import for_range_slice
from numba.extending import intrinsic

_LINE_BYTES = 64


def _prefetch(_typing: Any, array: Any, _count: Any) -> Any:
    """The first `count` elements. It is only a hint, so they may run past the array's end."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        pointer, word, size = ir.IntType(8).as_pointer(), ir.IntType(32), view.itemsize.type
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        reading, near, of_data = word(0), word(3), word(1)
        item_bytes = size(context.get_abi_sizeof(context.get_data_type(array.dtype)))
        start, end = builder.bitcast(view.data, pointer), builder.mul(arguments[1], item_bytes)
        with for_range_slice(builder, size(0), end, size(_LINE_BYTES)) as (offset, _):
            builder.call(hint, [builder.gep(start, [offset]), reading, near, of_data])
        return context.get_dummy_value()

    return types.void(array, types.intp), emit


prefetch: Any = intrinsic(_prefetch)
