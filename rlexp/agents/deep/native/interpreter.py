"""The kernel that runs a program of instructions on single-precision arrays.

An instruction is a table of integers. Its first row holds the opcode and three loop counts. Each
further row is an operand: the index of a base address, an offset in bytes, and three strides.
"""

import math
from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import get_cython_function_address, intrinsic

from rlexp.core.jit import outer, subroutine

# These change their first operand in place, element by element.
ADD, SUB, MUL, DIV, MAX, MIN, LESS, LESS_EQUAL, EQUAL, WHERE = range(10)
SQRT, EXP, LOG, RELU, RELU_BACKWARD, TANH, TANH_BACKWARD = range(10, 17)
COPY, MATMUL, LAYER_NORM, LAYER_NORM_BACKWARD = range(17, 21)

ROWS, COLUMNS = 9, 5
Pointer = Any  # to single-precision numbers
f32 = np.float32

# By name and not by address, so that the compiled code can be cached.
binding.add_symbol("rlexp_sgemm", get_cython_function_address("scipy.linalg.cython_blas", "sgemm"))
_sgemm: Any = types.ExternalFunction("rlexp_sgemm", types.void(*[types.int64] * 13))


@outer
def run(program: np.ndarray, bases: np.ndarray) -> None:
    addresses = bases[-ROWS:]  # scratch space
    for n in range(len(program)):
        for k in range(1, ROWS):
            addresses[k] = bases[program[n, k, 0]] + program[n, k, 1]
        opcode, rows, count = program[n, 0, 0], program[n, 0, 3], program[n, 0, 4]
        a, b, c = _pointer(addresses[1]), _pointer(addresses[2]), _pointer(addresses[3])
        d, e, f = _pointer(addresses[4]), _pointer(addresses[5]), _pointer(addresses[6])
        if opcode == MATMUL:
            # BLAS takes even its sizes by address. An operand's last two columns hold whether it
            # is transposed, and its leading dimension.
            row = 8 * COLUMNS
            head = np.int64(program.ctypes.data) + n * ROWS * row + 16
            _sgemm(
                head + 2 * row + 8, head + 3 * row + 8, head, head + 8, head + 16, addresses[4],
                addresses[2], head + 2 * row + 16, addresses[3], head + 3 * row + 16,
                addresses[5], addresses[1], head + row + 16,
            )  # fmt: skip
        elif opcode == LAYER_NORM:
            _layer_norm(rows, count, a, b, c, d, e, f, _pointer(addresses[7])[0])
        elif opcode == LAYER_NORM_BACKWARD:
            _layer_norm_backward(rows, count, a, b, c, d, e, f, _pointer(addresses[7]))
        else:
            for i in range(program[n, 0, 2]):
                first = addresses[1] + 4 * i * program[n, 1, 2]
                second = addresses[2] + 4 * i * program[n, 2, 2]
                for j in range(rows):
                    a = _pointer(first + 4 * j * program[n, 1, 3])
                    b = _pointer(second + 4 * j * program[n, 2, 3])
                    if opcode == COPY:
                        _copy(count, a, program[n, 1, 4], b, program[n, 2, 4])
                    else:
                        _apply(opcode, count, a, b, c)


@subroutine
def _copy(count: int, out: Pointer, out_stride: int, x: Pointer, stride: int) -> None:
    if out_stride == 1 and stride == 1:
        for i in range(count):
            out[i] = x[i]
    elif out_stride == 1 and stride == 0:
        value = x[0]
        for i in range(count):
            out[i] = value
    else:
        for i in range(count):
            out[i * out_stride] = x[i * stride]


@subroutine
def _apply(opcode: int, count: int, x: Pointer, y: Pointer, z: Pointer) -> None:
    """Each has a loop of its own, which then vectorises. NaN spreads as it does in torch."""
    if opcode == ADD:
        for i in range(count):
            x[i] += y[i]
    elif opcode == SUB:
        for i in range(count):
            x[i] -= y[i]
    elif opcode == MUL:
        for i in range(count):
            x[i] *= y[i]
    elif opcode == DIV:
        for i in range(count):
            x[i] /= y[i]
    elif opcode == MAX:
        for i in range(count):
            x[i] = _select((x[i] > y[i]) | (x[i] != x[i]), x[i], y[i])
    elif opcode == MIN:
        for i in range(count):
            x[i] = _select((x[i] < y[i]) | (x[i] != x[i]), x[i], y[i])
    elif opcode == LESS:
        for i in range(count):
            x[i] = x[i] < y[i]
    elif opcode == LESS_EQUAL:
        for i in range(count):
            x[i] = x[i] <= y[i]
    elif opcode == EQUAL:
        for i in range(count):
            x[i] = x[i] == y[i]
    elif opcode == WHERE:
        for i in range(count):
            x[i] = _select(x[i] != f32(0), y[i], z[i])
    elif opcode == SQRT:
        for i in range(count):
            x[i] = math.sqrt(x[i])
    elif opcode == EXP:
        for i in range(count):
            scale, rest = _exp_parts(x[i])
            x[i] = scale * (rest + f32(1))
    elif opcode == LOG:
        for i in range(count):
            x[i] = math.log(x[i])
    elif opcode == RELU:
        for i in range(count):
            x[i] = _select(x[i] < f32(0), f32(0), x[i])
    elif opcode == RELU_BACKWARD:
        for i in range(count):
            x[i] = _select(y[i] <= f32(0), f32(0), x[i])
    elif opcode == TANH:
        for i in range(count):
            scale, rest = _exp_parts(f32(-2) * abs(x[i]))
            exp_minus_one = _select(scale == f32(1), rest, scale * rest + scale - f32(1))
            x[i] = math.copysign(exp_minus_one / (exp_minus_one + f32(2)), x[i])
    elif opcode == TANH_BACKWARD:
        for i in range(count):
            x[i] *= f32(1) - y[i] * y[i]


@subroutine
def _exp_parts(x: f32) -> tuple[f32, f32]:
    """exp(x) as 2^k (1 + rest). Unlike the C library's, this vectorises."""
    x = _select(x < f32(-88), f32(-88), _select(x > f32(89), f32(89), x))  # 2^k is 0, or infinite
    k = np.floor(_select(x == x, x, f32(0)) * f32(1 / math.log(2)) + f32(0.5))
    r = x - k * f32(math.log(2))
    tail = f32(1 / 120) + r * (f32(1 / 720) + r * f32(1 / 5040))
    rest = r + r * r * (f32(1 / 2) + r * (f32(1 / 6) + r * (f32(1 / 24) + r * tail)))
    return _as_float(np.int32((np.int32(k) + 127) << 23)), rest


@subroutine
def _layer_norm(
    rows: int, width: int, out: Pointer, means: Pointer, scales: Pointer, x: Pointer,
    gain: Pointer, shift: Pointer, eps: f32,
) -> None:  # fmt: skip
    for row in range(rows):
        first, total, squares = row * width, f32(0), f32(0)
        for i in range(width):
            total += x[first + i]
        mean = total / f32(width)
        for i in range(width):
            squares += (x[first + i] - mean) * (x[first + i] - mean)
        scale = f32(1) / math.sqrt(squares / f32(width) + eps)
        means[row], scales[row] = mean, scale
        for i in range(width):
            out[first + i] = (x[first + i] - mean) * scale * gain[i] + shift[i]


@subroutine
def _layer_norm_backward(
    rows: int, width: int, gradient: Pointer, of_gain: Pointer, of_shift: Pointer, x: Pointer,
    means: Pointer, scales: Pointer, gain: Pointer,
) -> None:  # fmt: skip
    """Turns the output's `gradient` into the input's, and adds to those of the gain and shift."""
    for row in range(rows):
        first, mean, scale = row * width, means[row], scales[row]
        total, along = f32(0), f32(0)
        for i in range(width):
            given, normalised = gradient[first + i], (x[first + i] - mean) * scale
            total, along = total + given * gain[i], along + given * gain[i] * normalised
            of_gain[i] += given * normalised
            of_shift[i] += given
        total, along = total / f32(width), along * scale / f32(width)
        for i in range(width):
            removed = total + (x[first + i] - mean) * along
            gradient[first + i] = (gradient[first + i] * gain[i] - removed) * scale


def _instruction(name: str, signature: Any) -> Any:
    """An instruction of LLVM's that Numba does not offer."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return getattr(builder, name)(*arguments, context.get_value_type(signature.return_type))

    return intrinsic(lambda _typing, _value: (signature, emit))


_pointer = _instruction("inttoptr", types.CPointer(types.float32)(types.int64))
_as_float = _instruction("bitcast", types.float32(types.int32))


@subroutine
def _select(condition: Any, if_true: f32, if_false: f32) -> f32:
    return if_true if condition else if_false
