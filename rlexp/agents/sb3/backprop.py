"""Forward and backward passes over a model's own layers, and Adam, without autograd.

For networks this small, autograd's bookkeeping costs more than the arithmetic.
"""

from collections.abc import Iterable
from typing import Any, cast

import torch
from torch import Tensor, nn

# With AVX-512, oneDNN multiplies matrices at twice the rate of torch's default on AMD cores,
# but takes longer to start.
_HAS_ONEDNN = torch.backends.cpu.get_cpu_capability() == "AVX512" and (
    torch.backends.mkldnn.is_available()
)
_ONEDNN_FROM_MULTIPLIES = 1_500_000


def _takes_onednn(inputs: Tensor, weight: Tensor) -> bool:
    return (
        _HAS_ONEDNN and inputs.shape[0] * weight.numel() > _ONEDNN_FROM_MULTIPLIES and inputs.is_cpu
    )


def _onednn_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, "none", [], "")


class Mlp:
    """Linear layers with an activation between them, and after them if the modules end in one."""

    def __init__(self, *modules: nn.Module) -> None:
        parts = [part for module in modules for part in module.modules()]
        self.linears = [part for part in parts if isinstance(part, nn.Linear)]
        self._layers = [(linear.weight, linear.bias) for linear in self.linears]
        is_tanh = any(isinstance(part, nn.Tanh) for part in parts)
        self._activate = Tensor.tanh_ if is_tanh else Tensor.relu_
        self._through_activation = _through_tanh if is_tanh else _through_relu
        self._activated = len(self.linears) - isinstance(parts[-1], nn.Linear)

    def __call__(self, inputs: Tensor) -> Tensor:
        return self.trace(inputs)[-1]

    def trace(self, inputs: Tensor) -> list[Tensor]:
        """The input, then each layer's output."""
        trace = [inputs]
        for layer, (weight, bias) in enumerate(self._layers):
            linear = _onednn_linear if _takes_onednn(inputs, weight) else nn.functional.linear
            outputs = linear(trace[-1], weight, bias)
            trace.append(self._activate(outputs) if layer < self._activated else outputs)
        return trace

    def backward(
        self, trace: list[Tensor], slope: Tensor, *, learn: bool = True, last_inputs: int = 0
    ) -> Tensor:
        """From the loss's slope at the outputs, set each parameter's `.grad` if `learn`.

        Returns the slope at the last `last_inputs` inputs, if any.
        """
        for layer in reversed(range(len(self._layers))):
            weight, bias = self._layers[layer]
            is_large = _takes_onednn(slope, weight)
            if layer < self._activated:
                slope = self._through_activation(slope, trace[layer + 1])
            if learn:
                torch.sum(slope, 0, out=bias.grad)
                if is_large:
                    cast(Tensor, weight.grad).copy_(_onednn_linear(slope.t(), trace[layer].t()))
                else:
                    torch.mm(slope.t(), trace[layer], out=weight.grad)
            if layer > 0:
                slope = _onednn_linear(slope, weight.t()) if is_large else slope.mm(weight)
            elif last_inputs:
                slope = slope.mm(weight[:, -last_inputs:])
        return slope


def _through_tanh(slope: Tensor, outputs: Tensor) -> Tensor:
    return torch.ops.aten.tanh_backward.default(slope, outputs)


def _through_relu(slope: Tensor, outputs: Tensor) -> Tensor:
    return torch.ops.aten.threshold_backward.default(slope, outputs, 0)


def flatten(parameters: Iterable[Tensor]) -> Tensor:
    """Move `parameters` into one vector, so that a single operation updates them all."""
    parameters = list(parameters)
    flat = nn.utils.parameters_to_vector(parameters).detach()
    nn.utils.vector_to_parameters(flat, parameters)
    return flat


class FlatAdam:
    """Torch's fused Adam over parameters that lie in one vector."""

    def __init__(self, parameters: Iterable[Tensor], eps: float, amsgrad: bool) -> None:
        parameters = list(parameters)
        self.values = flatten(parameters)
        self.grad = torch.zeros_like(self.values)
        grads = self.grad.split([parameter.numel() for parameter in parameters])
        for parameter, grad in zip(parameters, grads, strict=True):
            parameter.grad = grad.view_as(parameter)
        self._moments = self.values.new_zeros((3, len(self.values)))
        self._steps = self.values.new_zeros(())
        mean, square, largest_square = self._moments
        tensors = (self.values, self.grad, mean, square)
        self._lists: Any = [*([t] for t in tensors), [largest_square] * amsgrad, [self._steps]]
        self._options: dict[str, Any] = {
            "beta1": 0.9,
            "beta2": 0.999,
            "eps": eps,
            "amsgrad": amsgrad,
        }

    def step(self, lr: float, max_grad_norm: float | None = None) -> None:
        if max_grad_norm is not None:
            self.grad *= min(1.0, max_grad_norm / (self.grad.dot(self.grad).item() ** 0.5 + 1e-6))
        self._steps += 1
        torch._fused_adam_(*self._lists, lr=lr, weight_decay=0.0, maximize=False, **self._options)

    def state(self) -> dict[str, Any]:
        return {"steps": self._steps.item(), "moments": self._moments.cpu().numpy()}

    def load_state(self, state: dict[str, Any]) -> None:
        self._steps.fill_(state["steps"])
        self._moments.copy_(torch.from_numpy(state["moments"]))
