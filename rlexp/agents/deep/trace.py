"""Records the tensor operations that a function runs, those of autograd included.

Torch's `make_fx` does the same, but its first call spends over a second on importing the compiler.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from rlexp.core.errors import InputError

aten = torch.ops.aten
_DEPENDS_ON_DATA = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class UntraceableError(InputError):
    """The function does something that a replay could not repeat."""

    def __str__(self) -> str:
        return (
            f"The agent cannot be traced: {self.args[0]}. Give agent.traced=false, or use tensors "
            "alone, such as torch.where and model.progress."
        )


@dataclass(frozen=True)
class Value:
    """A tensor, identified by the memory that it views, so a no-op view needs no call."""

    storage: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype


@dataclass(eq=False)
class Call:
    op: Any
    args: list[Any]  # with a `Value` in the place of each tensor
    kwargs: dict[str, Any]
    results: list[Value | None]
    is_single: bool = True  # whether it returns one tensor, and not a sequence
    writes: tuple[Value, ...] = ()  # the arguments that it changes in place
    is_random: bool = False

    @property
    def reads(self) -> list[Value]:
        return list(_values_in([self.args, list(self.kwargs.values())]))


class Trace(NamedTuple):
    inputs: list[Value]
    calls: list[Call]
    outputs: dict[str, Value]
    tensors: dict[Value, Tensor]  # kept alive, so that no two of them share an address

    def hold(self, tensor: Tensor) -> Value:
        storage = tensor.untyped_storage().data_ptr()
        layout = (int(tensor.storage_offset()), tuple(tensor.shape), tensor.stride())
        value = Value(storage, *layout, tensor.dtype)
        self.tensors.setdefault(value, tensor.detach())
        return value


def record(function: Callable[..., dict[str, Tensor]], inputs: Sequence[Tensor]) -> Trace:
    trace = Trace([], [], {}, {})
    copies = [tensor.clone(memory_format=torch.contiguous_format) for tensor in inputs]
    trace.inputs.extend(map(trace.hold, copies))
    with _Recorder(trace):
        outputs = function(*copies)
    trace.outputs.update({name: trace.hold(tensor) for name, tensor in outputs.items()})
    return trace


class _Recorder(TorchDispatchMode):
    def __init__(self, trace: Trace) -> None:
        super().__init__()
        self.trace = trace

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # guarding against the compiler would import it

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if _depends_on_data(op, args):
            raise UntraceableError(
                "it turns a tensor into a Python number or selects by a mask, as .item(), "
                f"`if tensor` and tensor[mask] do ({op})"
            )
        if op is aten.lift_fresh.default:  # torch.tensor(...) must be a new tensor at each replay
            op = aten.clone.default
        call = Call(op, self._held(args), {k: self._held(v) for k, v in kwargs.items()}, [])
        result = op(*args, **kwargs)

        call.is_single = not isinstance(result, list | tuple)
        call.results = self._held([result] if call.is_single else result)
        call.is_random = torch.Tag.nondeterministic_seeded in op.tags
        if torch.Tag.inplace_view in op.tags:  # such as squeeze_, which changes no data
            view = call.results[0]
            assert view is not None
            call.op, call.args[1:], call.kwargs = aten.as_strided, [view.shape, view.strides], {}
        else:
            schema = op._schema.arguments
            given = dict(zip([a.name for a in schema], call.args, strict=False)) | call.kwargs
            written = [a.name for a in schema if a.alias_info and a.alias_info.is_write]
            call.writes = tuple(_values_in([given.get(name) for name in written]))
        if all(isinstance(item, Value | None) for item in call.results):  # not a mere query
            self.trace.calls.append(call)
        return result

    def _held(self, item: Any) -> Any:
        if isinstance(item, list | tuple):
            return [self._held(part) for part in item]
        return self.trace.hold(item) if isinstance(item, Tensor) else item


def _depends_on_data(op: Any, args: Any) -> bool:
    if op is aten.index.Tensor:
        return any(index is not None and index.dtype == torch.bool for index in args[1])
    return not _DEPENDS_ON_DATA.isdisjoint(op.tags)


def _values_in(item: Any) -> Iterator[Value]:
    if isinstance(item, Value):
        yield item
    elif isinstance(item, list):
        for part in item:
            yield from _values_in(part)
