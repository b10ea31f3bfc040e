"""Forward and backward passes over a model's own layers, and Adam, without autograd.

For networks this small, autograd's bookkeeping costs more than the arithmetic.
"""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

# With AVX-512, oneDNN multiplies matrices at twice the rate of torch's default on AMD cores,
# but takes longer to start.
_HAS_ONEDNN = torch.backends.cpu.get_cpu_capability() == "AVX512" and (
    torch.backends.mkldnn.is_available()
)
_ONEDNN_FROM_MULTIPLIES = 1_500_000


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if _HAS_ONEDNN and inputs.is_cpu and inputs.shape[0] * weight.numel() > _ONEDNN_FROM_MULTIPLIES:
        return torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, "none", [], "")
    return nn.functional.linear(inputs, weight, bias)


class Mlp:
    """Linear layers with an activation between them, and after them if the modules end in one."""

    def __init__(self, *modules: nn.Module) -> None:
        parts = [part for module in modules for part in module.modules()]
        self.linears = [part for part in parts if isinstance(part, nn.Linear)]
        self._layers = [(linear.weight, linear.bias) for linear in self.linears]
        self._is_tanh = any(isinstance(part, nn.Tanh) for part in parts)
        self._activated = len(self.linears) - isinstance(parts[-1], nn.Linear)

    def __call__(self, inputs: Tensor) -> Tensor:
        return self.trace(inputs)[-1]

    def trace(self, inputs: Tensor) -> list[Tensor]:
        """The input, then each layer's output."""
        trace = [inputs]
        for layer, (weight, bias) in enumerate(self._layers):
            outputs = _linear(trace[-1], weight, bias)
            if layer < self._activated:
                outputs = outputs.tanh_() if self._is_tanh else outputs.relu_()
            trace.append(outputs)
        return trace

    def backward(
        self, trace: list[Tensor], slope: Tensor, *, learn: bool = True, last_inputs: int = 0
    ) -> Tensor:
        """From the loss's slope at the outputs, set each parameter's `.grad` if `learn`.

        Returns the slope at the last `last_inputs` inputs, if any.
        """
        for layer in reversed(range(len(self._layers))):
            weight, bias = self._layers[layer]
            if layer < self._activated and self._is_tanh:
                slope = torch.ops.aten.tanh_backward.default(slope, trace[layer + 1])
            elif layer < self._activated:
                slope = torch.ops.aten.threshold_backward.default(slope, trace[layer + 1], 0)
            if learn and weight.grad is not None:
                weight.grad.copy_(_linear(slope.t(), trace[layer].t()))
                torch.sum(slope, 0, out=bias.grad)
            if layer > 0:
                slope = _linear(slope, weight.t())
            elif last_inputs:
                slope = slope @ weight[:, -last_inputs:]
        return slope


def flatten(parameters: Iterable[Tensor]) -> Tensor:
    """Move `parameters` into one vector, so that a single operation updates them all."""
    parameters = list(parameters)
    flat = nn.utils.parameters_to_vector(parameters).detach()
    nn.utils.vector_to_parameters(flat, parameters)
    return flat


class FlatAdam:
    """Adam (Kingma and Ba, 2015) over parameters that lie in one vector."""

    BETAS = (0.9, 0.999)

    def __init__(self, parameters: Iterable[Tensor], eps: float, amsgrad: bool) -> None:
        parameters = list(parameters)
        self.values = flatten(parameters)
        self.grad = torch.zeros_like(self.values)
        grads = self.grad.split([parameter.numel() for parameter in parameters])
        for parameter, grad in zip(parameters, grads, strict=True):
            parameter.grad = grad.view_as(parameter)
        self._moments = self.values.new_zeros((3, len(self.values)))
        self._mean, self._square, self._largest_square = self._moments
        self._eps, self._amsgrad, self._steps = eps, amsgrad, 0

    def step(self, lr: float, max_grad_norm: float | None = None) -> None:
        if max_grad_norm is not None:
            self.grad *= (max_grad_norm / (self.grad.norm() + 1e-6)).clamp_(max=1.0)
        self._steps += 1
        first, second = self.BETAS
        self._mean.lerp_(self.grad, 1 - first)
        square = self._square.lerp_(self.grad.square(), 1 - second)
        if self._amsgrad:
            square = torch.maximum(square, self._largest_square, out=self._largest_square)
        correction = math.sqrt(1 - second**self._steps)
        rate = lr * correction / (1 - first**self._steps)
        self.values.addcdiv_(self._mean, square.sqrt().add_(self._eps * correction), value=-rate)

    def state(self) -> dict[str, Any]:
        return {"steps": self._steps, "moments": self._moments.cpu().numpy()}

    def load_state(self, state: dict[str, Any]) -> None:
        self._steps = state["steps"]
        self._moments.copy_(torch.from_numpy(state["moments"]))
