"""Asks for memory ahead of its use, where a kernel knows better than the processor."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from rlexp.core.jit import inner

_LINE_BYTES = 64


@inner
def prefetch(array: np.ndarray, count: int) -> None:
    """The first `count` elements. It is only a hint, so they may run past the array's end."""
    for offset in range(0, count * array.itemsize, _LINE_BYTES):
        _prefetch_line(np.uint64(array.ctypes.data) + np.uint64(offset))


def _line(_typing: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        reading, near, of_data = word(0), word(3), word(1)
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), reading, near, of_data])
        return context.get_dummy_value()

    return types.void(address), emit


_prefetch_line: Any = intrinsic(_line)
