"""Differentiates an agent's losses, and steps its parameters with Adam."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from rlexp.agents.deep.model import Model, flatten
from rlexp.agents.deep.symmetry import Twins
from rlexp.agents.deep.trace_compiler import TensorFunction
from rlexp.core.agent import Tree
from rlexp.core.errors import InputError

type Batch = tuple[Tensor, ...]  # a NamedTuple
Loss = Callable[[Model, Any], Tensor]
Tracer = Callable[[TensorFunction], TensorFunction]  # it may return the function untraced


def on_device[B: Batch](batch: B, device: str) -> B:
    return batch if device == "cpu" else type(batch)(*(tensor.to(device) for tensor in batch))


class FlatAdam:
    """Torch's fused Adam over parameters that it moves into one vector."""

    def __init__(self, parameters: list[nn.Parameter], eps: float, amsgrad: bool) -> None:
        self.parameters = parameters
        self.values = flatten(parameters)
        self.gradient = torch.zeros_like(self.values)
        pieces = self.gradient.split([parameter.numel() for parameter in parameters])
        self.gradients = [piece.view_as(p) for piece, p in zip(pieces, parameters, strict=True)]
        self._moments = self.values.new_zeros((3, len(self.values)))
        self._steps, self._step_count = self.values.new_zeros(()), 0
        mean, square, max_square = self._moments
        tensors = (self.values, self.gradient, mean, square)
        self._lists: Any = [*([t] for t in tensors), [max_square] * amsgrad, [self._steps]]
        self._options: Any = {"beta1": 0.9, "beta2": 0.999, "eps": eps, "amsgrad": amsgrad}
        self.twins: Twins | None = None

    def step(self, lr: float, max_grad_norm: float | None) -> None:
        if self.twins:
            self.twins.share(self.gradient)
        if max_grad_norm is not None:
            norm = self.gradient.dot(self.gradient).item() ** 0.5 + 1e-6
            if norm > max_grad_norm:
                self.gradient *= max_grad_norm / norm
        self._step_count += 1
        self._steps.fill_(self._step_count)
        torch._fused_adam_(*self._lists, lr=lr, weight_decay=0.0, maximize=False, **self._options)

    def state(self) -> Tree:
        return {"steps": self._step_count, "moments": self._moments.cpu().numpy()}

    def load_state(self, state: Tree) -> None:
        self._step_count = state["steps"]
        self._moments.copy_(torch.from_numpy(state["moments"]))


class Optimiser:
    """One Adam for each of the model's groups of parameters."""

    def __init__(self, model: Model, eps: float, amsgrad: bool, maybe_trace: Tracer) -> None:
        groups: dict[str, list[nn.Parameter]] = {}
        for name, parameter in model.named_parameters():
            if parameter.requires_grad:
                groups.setdefault(model.group_of(name), []).append(parameter)
        self.adams = {name: FlatAdam(group, eps, amsgrad) for name, group in groups.items()}
        model.pair_targets()
        self.model, self.maybe_trace = model, maybe_trace
        self._addresses = self._parameter_addresses()
        self.lr = 0.0
        self.updates = 0  # completed calls of the agent's `update`
        self.before_step: Callable[[], object] = lambda: None
        self._programs: dict[tuple[Loss, str], TensorFunction] = {}

    def minimise(
        self, loss: Loss, batch: Batch, group: str = "all", max_grad_norm: float | None = None
    ) -> None:
        """One step of the parameters in `group` against the gradient of `loss(model, batch)`."""
        self.differentiate(loss, batch, group)
        self.step(group, max_grad_norm)

    def differentiate(self, loss: Loss, batch: Batch, group: str = "all") -> dict[str, Tensor]:
        """Compute the gradient for the next `step`, and return the values logged so far."""
        adam, program = self.adam(group), self._programs.get((loss, group))
        if program is None:
            program = partial(self._gradients, loss, adam.parameters, type(batch))
            if hasattr(loss, "__self__"):  # a lambda is new at each call, so it is not traced
                program = self._programs[loss, group] = self.maybe_trace(program)
        outputs = list(program(*batch).items())
        count = len(adam.gradients)
        torch._foreach_copy_(adam.gradients, [gradient for _, gradient in outputs[:count]])
        self.model.logged.update(outputs[count:])
        return self.model.logged

    def step(self, group: str = "all", max_grad_norm: float | None = None) -> None:
        self.before_step()
        self.adams[group].step(self.lr, max_grad_norm)

    def adam(self, group: str) -> FlatAdam:
        if group not in self.adams:
            raise InputError(
                f"The agent's loss reaches no parameter, as its model has none to train in the "
                f"group {group}. Unfreeze some, or name the group that `group_of` gives them."
            )
        return self.adams[group]

    def check_parameters(self) -> None:
        """Refuses a parameter that Adam does not hold, since it would never be trained."""
        for name, _ in self._parameter_addresses() - self._addresses:
            raise InputError(
                f"The parameter {name} was added or replaced after build_model, so it would not "
                "be trained. Make it there, and change its values in place, with copy_."
            )

    def _parameter_addresses(self) -> set[tuple[str, int]]:
        return {(name, parameter.data_ptr()) for name, parameter in self.model.named_parameters()}

    def _gradients(
        self, loss: Loss, parameters: list[nn.Parameter], batch_type: type, *tensors: Tensor
    ) -> dict[str, Tensor]:
        with torch.enable_grad(), self.model.separate_log() as logged:
            value = loss(self.model.train(), batch_type(*tensors))
            gradients = torch.autograd.grad(value, parameters, materialize_grads=True)
        return {f"gradient {k}": g for k, g in enumerate(gradients)} | logged
