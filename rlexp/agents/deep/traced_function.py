"""Runs a function of tensors by replaying its trace, which is checked against the function.

For small networks, the bookkeeping of autograd and of modules costs more than the arithmetic.
A trace freezes whatever is not a tensor, such as a Python number or the outcome of an `if`.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial

import torch
from torch import Tensor, nn

from rlexp.agents.deep.trace import UntraceableError, record
from rlexp.agents.deep.trace_compiler import TensorFunction, assemble, independent_halves, simplify

_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-2, 1e-5


class TracedFunction:
    """Takes contiguous tensors, and keeps a trace for each set of shapes.

    Its results always come from the replay, so they do not depend on when it traced or checked.
    """

    def __init__(
        self, function: TensorFunction, model: nn.Module, threads: int = 1, *, rechecks: bool
    ) -> None:
        self.function, self.model, self.threads = function, model, threads
        self.rechecks = rechecks  # compare with the function again at calls 4, 8, 16 and so on
        self.programs: dict[tuple[torch.Size, ...], TensorFunction] = {}
        self._calls, self._check_at, self._has_differed = 0, 2, False

    def __call__(self, *inputs: Tensor) -> dict[str, Tensor]:
        shapes = tuple([tensor.shape for tensor in inputs])
        program = self.programs.get(shapes) or self.programs.setdefault(shapes, self._trace(inputs))
        self._calls += 1
        expected = None
        if self._calls == self._check_at:
            with without_side_effects(self.model):
                expected = self.function(*(tensor.clone() for tensor in inputs))
        try:
            with torch.inference_mode():
                outputs = program(*inputs)
        except (RuntimeError, TypeError, NameError) as error:
            if self._calls > 1:
                raise
            # It has just run under autograd. nn.LSTM, for one, needs autograd's own workspace.
            raise UntraceableError(f"one of its operations cannot be replayed ({error})") from error
        if expected is not None:
            self._compare(outputs, expected)
        return outputs

    def _trace(self, inputs: tuple[Tensor, ...]) -> TensorFunction:
        with without_side_effects(self.model):
            trace = record(self.function, inputs)
        calls = simplify(trace)
        halves = independent_halves(calls, trace) if self.threads > 1 else [calls]
        if len(halves) == 1:
            return assemble(calls, trace, trace.outputs)
        made = {result for call in halves[0] for result in call.results}
        first = {name: value for name, value in trace.outputs.items() if value in made}
        second = {name: value for name, value in trace.outputs.items() if value not in made}
        programs = assemble(halves[0], trace, first), assemble(halves[1], trace, second)
        return partial(_run_in_parallel, *programs, list(trace.outputs))

    def _compare(self, outputs: dict[str, Tensor], expected: dict[str, Tensor]) -> None:
        agrees = outputs.keys() == expected.keys() and all(
            _is_close(outputs[name].double(), expected[name].double()) for name in expected
        )
        if not agrees and self._has_differed:
            raise UntraceableError(
                "its replay differs from autograd, so it depends on something that is not a "
                "tensor, such as a counter, a NumPy array or a Python random number"
            )
        # Rounding can push one sample across a clip or a maximum, so one difference proves nothing.
        self._has_differed = not agrees
        if not agrees or self.rechecks:
            self._check_at = 2 * self._calls if agrees else self._calls + 1


@contextmanager
def without_side_effects(model: nn.Module) -> Iterator[None]:
    """Puts back torch's generators and the model's buffers, such as BatchNorm's statistics."""
    buffers = [(buffer, buffer.clone()) for buffer in model.buffers()]
    devices = {parameter.device for parameter in model.parameters() if parameter.is_cuda}
    with torch.random.fork_rng(list(devices)):
        yield
    for buffer, saved in buffers:
        buffer.copy_(saved)


def _is_close(ours: Tensor, theirs: Tensor) -> bool:
    """NaN counts as close, since the learner reports it with its likelier causes."""
    allowed = _RELATIVE_TOLERANCE * theirs.norm() + _ABSOLUTE_TOLERANCE
    return ours.shape == theirs.shape and not (ours - theirs).norm() > allowed


def _run_in_parallel(
    first: TensorFunction, second: TensorFunction, order: list[str], *inputs: Tensor
) -> dict[str, Tensor]:
    """Unlike torch's own threads, this splits no sum, and so changes no result."""
    pending = _second_thread().submit(torch.inference_mode()(second), *inputs)
    outputs = first(*inputs) | pending.result()
    return {name: outputs[name] for name in order}


@cache
def _second_thread() -> ThreadPoolExecutor:
    def set_up() -> None:
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # as on the learner's own thread

    return ThreadPoolExecutor(1, initializer=set_up)
