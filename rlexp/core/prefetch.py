"""Helps kernels with the processor's caches: aligns arrays, and asks for memory ahead of use."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import for_range_slice
from numba.extending import intrinsic

LINE_BYTES = 64
_HUGE_PAGE_BYTES = 2**21


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """It starts on a cache line or, if it can fill one, on a huge page."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    boundary = _HUGE_PAGE_BYTES if size >= _HUGE_PAGE_BYTES else LINE_BYTES
    memory = np.zeros(size + 2 * boundary, np.uint8)
    return memory[-memory.ctypes.data % boundary :][:size].view(dtype).reshape(shape)


def _prefetch(_typing: Any, array: Any, _bytes: Any) -> Any:
    """An array's first bytes. It is only a hint, so they may run past the array's end."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        pointer, word, size = ir.IntType(8).as_pointer(), ir.IntType(32), view.itemsize.type
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        reading, near, of_data = word(0), word(3), word(1)
        start, end = builder.bitcast(view.data, pointer), arguments[1]
        with for_range_slice(builder, size(0), end, size(LINE_BYTES)) as (offset, _):
            builder.call(hint, [builder.gep(start, [offset]), reading, near, of_data])
        return context.get_dummy_value()

    return types.void(array, types.intp), emit


prefetch: Any = intrinsic(_prefetch)
