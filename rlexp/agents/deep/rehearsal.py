"""A trial of the agent's update before training, which refuses whatever would be ignored."""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from rlexp.agents.deep.optimiser import Batch, Loss, Optimiser
from rlexp.core.errors import InputError

ROUNDS = 3  # a trace is made in the first, checked in the second, and checked again if it differs
_SUMS = {"add", "add_", "sub", "sub_", "__rsub__"}
_CONTAINERS = (nn.Identity, nn.ModuleList, nn.ModuleDict, nn.Sequential)


class Rehearsal(Optimiser):
    """Stands in for the optimiser. It shares its traces, and changes no parameter."""

    def __init__(self, optimiser: Optimiser, agent_name: str) -> None:
        vars(self).update(vars(optimiser), logged={})
        self._agent = f"agent={agent_name}"
        self._rounds: Counter[tuple[Loss, str]] = Counter()
        self._reached: set[int] = set()
        self._called: set[nn.Module] = set()
        self._hooks = [
            layer.register_forward_pre_hook(lambda layer, _: self._called.add(layer))
            for _, layer in self._plain_layers()
        ]

    def differentiate(self, loss: Loss, batch: Batch, group: str = "all") -> dict[str, Tensor]:
        self._rounds[loss, group] += 1
        if self._rounds[loss, group] == 1:
            self._inspect(loss, type(batch)(*(tensor.clone() for tensor in batch)), group)
        is_due = self._rounds[loss, group] <= ROUNDS
        return super().differentiate(loss, batch, group) if is_due else self.logged

    def step(self, group: str = "all", max_grad_norm: float | None = None) -> None:
        pass

    def finish(self) -> None:
        for hook in self._hooks:
            hook.remove()
        for name, parameter in self.model.named_parameters():
            if parameter.requires_grad and id(parameter) not in self._reached:
                raise InputError(
                    f"{self._agent} would never train its parameter {name}: no loss of the group "
                    f"{self.model.group_of(name)} reaches it. Use it in such a loss, remove it, or "
                    "freeze it with requires_grad_(False)."
                )
        for name, layer in self._plain_layers():
            if layer not in self._called:
                raise InputError(
                    f"{self._agent} would ignore its layer {name}, {layer}: neither acting nor a "
                    "loss calls it. Put it into one of the model's networks, or remove it."
                )

    def _plain_layers(self) -> Iterator[tuple[str, nn.Module]]:
        """Those with no parameter to give them away, such as dropout."""
        for name, layer in self.model.named_modules():
            is_bare = not (
                list(layer.children()) or list(layer.parameters()) or list(layer.buffers())
            )
            if is_bare and not name.startswith("targets") and not isinstance(layer, _CONTAINERS):
                yield name, layer

    def _inspect(self, loss: Loss, batch: Any, group: str) -> None:
        title = f"The {getattr(loss, '__name__', 'loss').strip('_')} of {self._agent}"
        with torch.enable_grad(), _SumWatcher() as watcher:
            value = loss(self.model.train(), batch)
        if not isinstance(value, Tensor) or value.numel() != 1:
            given = f"shape {tuple(value.shape)}" if isinstance(value, Tensor) else repr(value)
            raise InputError(
                f"{title} returns {given}. Return one number as a tensor: its .mean()."
            )

        leaves = {id(n.variable): n.variable for n in _nodes(value) if hasattr(n, "variable")}
        reached = leaves.keys() & map(id, self.adam(group).parameters)
        if not reached:
            raise InputError(
                f"{title} reaches no parameter of the group {group}, so it would train nothing. "
                "Compute it from the model's outputs, with no detach(), item() or no_grad()."
            )
        self._reached |= reached
        for key in leaves.keys() - map(id, self.model.parameters()):
            if isinstance(leaves[key], nn.Parameter):
                raise InputError(
                    f"{title} uses a parameter of shape {tuple(leaves[key].shape)} that is no part "
                    "of the model, so it would be neither trained nor saved. Add its layer to the "
                    "model in build_model."
                )
        for node in _nodes(value, only_sums=True):
            if node in watcher.constant_terms:
                raise InputError(
                    f"{title} adds a term that reaches no parameter, so it would change nothing "
                    f"({watcher.constant_terms[node]}). Compute it from the model's outputs, and "
                    "not from the batch alone or through detach()."
                )


class _SumWatcher(TorchFunctionMode):
    """Notes each sum of two single numbers of which only one has a gradient, with its place."""

    def __init__(self) -> None:
        super().__init__()
        self.constant_terms: dict[Any, str] = {}

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        terms = [a for a in args if isinstance(a, Tensor) and a.numel() == 1]
        is_sum = getattr(func, "__name__", "") in _SUMS and len(terms) == 2
        is_idle = is_sum and any(not term.requires_grad and term != 0 for term in terms)
        result = func(*args, **(kwargs or {}))
        if is_idle and result.requires_grad:
            caller = sys._getframe(1)
            self.constant_terms[result.grad_fn] = (
                f"{caller.f_code.co_qualname}, line {caller.f_lineno}"
            )
        return result


def _nodes(value: Tensor, *, only_sums: bool = False) -> set[Any]:
    """The autograd graph below `value`, or the part that weights terms and adds them up."""
    found, pending = set(), [value.grad_fn]
    while pending:
        node = pending.pop()
        if node is None or node in found:
            continue
        sources = [source for source, _ in node.next_functions]
        is_weighting = node.name().startswith(("Mul", "Neg")) and sum(map(bool, sources)) == 1
        if not only_sums or is_weighting or node.name().startswith(("AddB", "SubB")):
            found.add(node)
            pending += sources
    return found
