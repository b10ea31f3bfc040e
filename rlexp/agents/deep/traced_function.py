"""Runs a function of tensors by replaying its trace, which is checked against the function.

For small networks, the bookkeeping of autograd and of modules costs more than the arithmetic.
A trace freezes whatever is not a tensor, such as a Python number or the outcome of an `if`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

import torch
from torch import Tensor, nn

from rlexp.agents.deep.native.arrays import UnsupportedError
from rlexp.agents.deep.native.program import NativeProgram
from rlexp.agents.deep.trace import UntraceableError, record
from rlexp.agents.deep.trace_compiler import TensorFunction, assemble, simplify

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
        # A program reuses its outputs' memory, which a user's code would not expect.
        return {name: x.clone() for name, x in outputs.items()} if self.rechecks else outputs

    def start(self, *inputs: Tensor) -> Callable[[], dict[str, Tensor]]:
        """Draws its random numbers now, and may leave the rest to the function that it returns."""
        program = self.programs.get(tuple([tensor.shape for tensor in inputs]))
        if isinstance(program, NativeProgram) and self._calls >= self._check_at:
            program.draw_noise()
            return partial(program.run, *inputs)
        return self(*inputs).copy

    def _trace(self, inputs: tuple[Tensor, ...]) -> TensorFunction:
        with without_side_effects(self.model):
            trace = record(self.function, inputs)
        calls = simplify(trace)
        with suppress(UnsupportedError):
            return NativeProgram(calls, trace, self.threads)
        return assemble(calls, trace, trace.outputs)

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
