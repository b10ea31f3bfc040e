"""Torch's operators in terms of the interpreter's instructions, with torch's own arguments."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from rlexp.agents.deep.native import interpreter as op
from rlexp.agents.deep.native.arrays import Array, Operand, UnsupportedError
from rlexp.agents.deep.native.products import product

type Dims = Sequence[int] | None


def _clamp(x: Array, low: Operand | None = None, high: Operand | None = None) -> Array:
    x = x if low is None else x.apply(op.MAX, low)
    return x if high is None else x.apply(op.MIN, high)


def _pow(x: Array, exponent: float) -> Array:
    if exponent not in (1, 2):
        raise UnsupportedError
    return x * x if exponent == 2 else x


def _abs(x: Array) -> Array:
    return (x * -1).apply(op.MAX, x)


def _greater(x: Array, y: Operand, opcode: int = op.LESS) -> Array:
    return x.listing.array(y).apply(opcode, x)


def _sigmoid(x: Array) -> Array:
    return x.listing.array(1) / ((x * -1).apply(op.EXP) + 1)


def _relu_backward(gradient: Array, x: Array, threshold: float) -> Array:
    return gradient.apply(op.RELU_BACKWARD, x - threshold if threshold else x)


def _sum(x: Array, dim: Dims = None, keepdim: bool = False) -> Array:
    return x.reduce(op.ADD, dim, keepdim)


def _mean(x: Array, dim: Dims = None, keepdim: bool = False) -> Array:
    total = _sum(x, dim, keepdim)
    return total / (x.layout.numel() / max(1, total.layout.numel()))


def _std(x: Array, dim: Dims = None, *, correction: int = 1, keepdim: bool = False) -> Array:
    squares = _sum(_pow(x - _mean(x, dim, keepdim=True), 2), dim, keepdim)
    count = x.layout.numel() // max(1, squares.layout.numel())
    return (squares / max(0, count - correction)).apply(op.SQRT)


def _positions(x: Array, dim: int) -> Array:
    """The index of each element of `x` along `dim`."""
    shape = [-1 if k == dim % len(x.shape) else 1 for k in range(len(x.shape))]
    return x.like(torch.arange(float(x.shape[dim])).view(shape))


def _argmax(x: Array, dim: int, keepdim: bool = False) -> Array:
    is_highest = x.apply(op.EQUAL, x.reduce(op.MAX, [dim], keepdim=True))
    candidates = is_highest.apply(op.WHERE, _positions(x, dim), x.shape[dim] - 1)
    return candidates.reduce(op.MIN, [dim], keepdim)


def _one_hot(x: Array, dim: int, index: Array) -> Array:
    if index.shape != x.layout.narrow(dim, 0, 1).shape:
        raise UnsupportedError
    return index.apply(op.EQUAL, _positions(x, dim))


def _gather(x: Array, dim: int, index: Array) -> Array:
    return _sum(_one_hot(x, dim, index).apply(op.WHERE, x, 0), [dim], keepdim=True)


def _scatter_add(x: Array, dim: int, index: Array, source: Array) -> Array:
    if source.shape != index.shape:
        raise UnsupportedError
    return _one_hot(x, dim, index).apply(op.WHERE, source, 0) + x


def _cumsum(x: Array, dim: int) -> Array:
    sums = x.like(x.layout.movedim(dim, 0)).copy()
    rows = sums.layout.view(x.shape[dim], -1)
    x.listing.emit(op.ADD, x.like(rows[1:]), x.like(rows[:-1]))
    return x.like(sums.layout.movedim(0, dim))


def _log_softmax(x: Array, dim: int, _half_to_float: bool) -> Array:
    x -= x.reduce(op.MAX, [dim], keepdim=True)
    return x - _sum(x.apply(op.EXP), [dim], keepdim=True).apply(op.LOG)


def _log_softmax_backward(gradient: Array, output: Array, dim: int, _dtype: Any) -> Array:
    return gradient - output.apply(op.EXP) * _sum(gradient, [dim], keepdim=True)


def _huber(x: Array, target: Array, reduction: int = 1, delta: float = 1.0) -> Array:
    error = x - target
    inner = _clamp(error, -delta, delta)
    losses = inner * (error - inner * 0.5)
    return (_mean if reduction == 1 else _sum)(losses) if reduction else losses


def _huber_backward(
    gradient: Array, x: Array, target: Array, reduction: int, delta: float
) -> Array:
    count = x.layout.numel() if reduction == 1 else 1
    return _clamp(x - target, -delta, delta) * (gradient / count)


def _cat(parts: list[Array], dim: int = 0) -> Array:
    if len({len(part.shape) for part in parts}) > 1:
        raise UnsupportedError
    shape, sizes = list(parts[0].shape), [part.shape[dim] for part in parts]
    shape[dim] = sum(sizes)
    result = parts[0].listing.empty(shape)
    for piece, part in zip(result.layout.split_with_sizes(sizes, dim), parts, strict=True):
        result.like(piece).assign(part)
    return result


def _stack(parts: list[Array], dim: int = 0) -> Array:
    return _cat([part.like(part.layout.unsqueeze(dim)) for part in parts], dim)


def _scattered_into_zeros(view: Callable[..., torch.Tensor]) -> Callable[..., Array]:
    """The gradient of a view."""

    def backward(gradient: Array, shape: list[int], *arguments: int) -> Array:
        result = gradient.listing.empty(shape).assign(0)
        result.like(view(result.layout, *arguments)).assign(gradient)
        return result

    return backward


def _layer_norm(
    x: Array, shape: list[int], gain: Array | None, shift: Array | None, eps: float
) -> list[Array]:
    if not (gain and shift and len(shape) == 1):
        raise UnsupportedError
    listing = x.listing
    result, means, scales = map(listing.empty, (x.shape, *[(*x.shape[:-1], 1)] * 2))
    given = (part.contiguous() for part in (x, gain, shift))
    listing.emit(op.LAYER_NORM, result.view(-1, *shape), means, scales, *given, listing.array(eps))
    return [result, means, scales]


def _layer_norm_backward(
    gradient: Array, x: Array, shape: list[int], means: Array, scales: Array, gain: Array,
    _shift: Array, _wanted: list[bool],
) -> list[Array]:  # fmt: skip
    listing, result = x.listing, gradient.copy()
    sums = [listing.empty(shape).assign(0) for _ in range(2)]
    given = (part.contiguous() for part in (x, means, scales, gain))
    listing.emit(op.LAYER_NORM_BACKWARD, result.view(-1, *shape), *sums, *given)
    return [result, *sums]


def _elementwise(opcode: int) -> Callable[..., Array]:
    return lambda x, *others: x.apply(opcode, *others)


# By name, which covers an operator's form in place and its form with a number for a tensor.
OPERATORS: dict[str, Callable[..., Array | list[Array]]] = {
    "addmm": lambda bias, left, right: product(left, right, bias),
    "mm": product,
    "add": lambda x, y, alpha=1: x + y * alpha,
    "sub": lambda x, y, alpha=1: x - y * alpha,
    "rsub": lambda x, y, alpha=1: y - x * alpha,
    "mul": lambda x, y: x * y,
    "div": lambda x, y: x / y,
    "neg": lambda x: x * -1,
    "pow": _pow,
    "abs": _abs,
    "sgn": lambda x: _greater(x, 0) - x.apply(op.LESS, 0),
    "clamp": _clamp,
    "maximum": _elementwise(op.MAX),
    "minimum": _elementwise(op.MIN),
    "sqrt": _elementwise(op.SQRT),
    "exp": _elementwise(op.EXP),
    "log": _elementwise(op.LOG),
    "relu": _elementwise(op.RELU),
    "threshold_backward": _relu_backward,
    "tanh": _elementwise(op.TANH),
    "tanh_backward": _elementwise(op.TANH_BACKWARD),
    "sigmoid": _sigmoid,
    "sigmoid_backward": lambda gradient, y: gradient * y * (1 - y),
    "lt": _elementwise(op.LESS),
    "le": _elementwise(op.LESS_EQUAL),
    "eq": _elementwise(op.EQUAL),
    "gt": _greater,
    "ge": lambda x, y: _greater(x, y, op.LESS_EQUAL),
    "logical_and": lambda x, y: x.apply(op.WHERE, y.apply(op.WHERE, 1, 0), 0),
    "where": _elementwise(op.WHERE),
    "masked_fill": lambda x, mask, value: mask.apply(op.WHERE, value, x),
    "sum": _sum,
    "mean": _mean,
    "std": _std,
    "amax": lambda x, dim=None, keepdim=False: x.reduce(op.MAX, dim, keepdim),
    "amin": lambda x, dim=None, keepdim=False: x.reduce(op.MIN, dim, keepdim),
    "argmax": _argmax,
    "cumsum": _cumsum,
    "gather": _gather,
    "scatter_add": _scatter_add,
    "_log_softmax": _log_softmax,
    "_log_softmax_backward_data": _log_softmax_backward,
    "huber_loss": _huber,
    "huber_loss_backward": _huber_backward,
    "native_layer_norm": _layer_norm,
    "native_layer_norm_backward": _layer_norm_backward,
    "clone": lambda x, memory_format=None: x.copy(),
    "cat": _cat,
    "stack": _stack,
    "slice_backward": _scattered_into_zeros(torch.ops.aten.slice.Tensor),
    "select_backward": _scattered_into_zeros(torch.select),
}
