"""A trace as a program for the interpreter."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rlexp.agents.deep.native import interpreter
from rlexp.agents.deep.native.arrays import Listing, UnsupportedError
from rlexp.agents.deep.native.encoding import allocate, encode, storage_of
from rlexp.agents.deep.native.operators import OPERATORS
from rlexp.agents.deep.second_thread import second_thread
from rlexp.agents.deep.trace import Call, Trace, Value, aten
from rlexp.agents.deep.trace_compiler import independent_halves, is_view, new_storages

_DRAWS = {aten.randn_like.default: Tensor.normal_, aten.rand_like.default: Tensor.uniform_}
_DTYPES = {torch.float32, torch.int64, torch.bool}
_OVERLOADS = {"default", "Tensor", "Scalar", "Tensor_Scalar", "self", "dim", "dim_IntList"}


class NativeProgram:
    """Its outputs are its own arrays, so the next call overwrites them."""

    def __init__(self, calls: list[Call], trace: Trace, threads: int) -> None:
        if not all(x.is_cpu and x.dtype in _DTYPES for x in trace.tensors.values()):
            raise UnsupportedError
        # Torch draws the noise beforehand, so that it is the same as under autograd.
        draws = [(_DRAWS[c.op], noise) for c in calls if c.op in _DRAWS for noise in c.results]
        self._draws = [partial(draw, trace.tensors[noise]) for draw, noise in draws if noise]
        calls, outputs = [call for call in calls if call.op not in _DRAWS], trace.outputs
        self._memory: list[Tensor] = []  # kept alive, since the tables hold only addresses
        self._lanes: list[tuple[np.ndarray, np.ndarray]] = []  # a table and its base addresses
        self._outputs = {name: torch.empty(value.shape) for name, value in outputs.items()}
        self._casts = {k: v.dtype for k, v in outputs.items() if v.dtype != torch.float32}
        halves = independent_halves(calls, trace) if threads > 1 else [calls]
        for half in halves:
            made = new_storages(half)
            own = {k: v for k, v in outputs.items() if v.storage in made or half is halves[-1]}
            outputs = {name: value for name, value in outputs.items() if name not in own}
            self._add_lane(half, trace, own)

    def __call__(self, *inputs: Tensor) -> dict[str, Tensor]:
        self.draw_noise()
        return self.run(*inputs)

    def draw_noise(self) -> None:
        for draw in self._draws:
            draw()

    def run(self, *inputs: Tensor) -> dict[str, Tensor]:
        floats = [x.contiguous() if x.dtype is torch.float32 else x.float() for x in inputs]
        addresses = [tensor.data_ptr() for tensor in floats]
        for _, bases in self._lanes:
            bases[1 : len(inputs) + 1] = addresses
        if len(self._lanes) == 1:
            interpreter.run(*self._lanes[0])
        else:
            with second_thread(partial(interpreter.run, *self._lanes[1])):
                interpreter.run(*self._lanes[0])
        return self._outputs | {k: self._outputs[k].to(dtype) for k, dtype in self._casts.items()}

    def _add_lane(self, calls: list[Call], trace: Trace, outputs: dict[str, Value]) -> None:
        listing = _listing(calls, trace)
        copies = {k: listing.array(trace.tensors[v]).copy().layout for k, v in outputs.items()}
        temporary = new_storages(calls) | {*map(storage_of, listing.temporaries)}
        kept = {*map(storage_of, copies.values())}
        instructions, blocks = allocate(listing.instructions, temporary, kept)
        table = encode(instructions, blocks, [value.storage for value in trace.inputs])
        self._lanes.append((table, np.zeros(1 + len(trace.inputs) + interpreter.ROWS, np.int64)))
        for name, copy in copies.items():
            if copy.numel():
                self._outputs[name] = blocks[storage_of(copy)].view(copy.shape)
        operands = (operand for instruction in instructions for operand in instruction.operands)
        self._memory += [*blocks.values(), *(x for x in operands if storage_of(x) not in blocks)]


def _listing(calls: list[Call], trace: Trace) -> Listing:
    """A view needs no instruction, since each operand has its own offset and strides."""
    listing = Listing()

    def array(item: Any) -> Any:
        if isinstance(item, list):
            return [*map(array, item)]
        return listing.array(trace.tensors[item]) if isinstance(item, Value) else item

    for call in (call for call in calls if not is_view(call)):
        kwargs = {name: array(item) for name, item in call.kwargs.items()}
        try:
            found = _operator(call)(*array(call.args), **kwargs)
        except TypeError as error:  # an argument that our form of the operator lacks
            raise UnsupportedError from error
        for value, result in zip(call.results, [found] if call.is_single else found, strict=True):
            if value:
                array(value).assign(result)
    return listing


def _operator(call: Call) -> Callable[..., Any]:
    name, _, overload = call.op.__name__.partition(".")
    name = name.removesuffix("_")
    is_known = name in OPERATORS and (overload in _OVERLOADS or name == "std")
    adds_booleans = name == "add" and any(x and x.dtype == torch.bool for x in call.results)
    if not is_known or call.op.namespace != "aten" or adds_booleans:
        raise UnsupportedError(call.op)
    return OPERATORS[name]
