"""Tries the agent's update before training, and refuses whatever would be ignored."""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from rlexp.agents.deep.optimiser import Batch, Loss, Optimiser
from rlexp.core.errors import InputError

TRIAL_UPDATES = 3  # to record a trace, to check it, and to check it again if it differed
_SUMS = {"add", "add_", "sub", "sub_", "__rsub__"}
_CONTAINERS = (nn.Identity, nn.ModuleList, nn.ModuleDict, nn.Sequential)


class TrialOptimiser(Optimiser):
    """Stands in for the optimiser. It shares its traces, and changes no parameter."""

    def __init__(self, optimiser: Optimiser, agent_name: str) -> None:
        vars(self).update(vars(optimiser))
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
        is_due = self._rounds[loss, group] <= TRIAL_UPDATES
        return super().differentiate(loss, batch, group) if is_due else self.model.logged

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
        """Layers without parameters, such as dropout, which the check of gradients misses."""
        for name, layer in self.model.named_modules():
            is_bare = not [*layer.children(), *layer.parameters(), *layer.buffers()]
            if is_bare and not name.startswith("targets") and not isinstance(layer, _CONTAINERS):
                yield name, layer

    def _inspect(self, loss: Loss, batch: Any, group: str) -> None:
        title = f"The {getattr(loss, '__name__', 'loss').strip('_')} of {self._agent}"
        with torch.enable_grad(), _SumWatcher() as watcher:
            value = loss(self.model.train(), batch)
        if not isinstance(value, Tensor) or value.numel() != 1:
            given = f"shape {tuple(value.shape)}" if isinstance(value, Tensor) else repr(value)
            raise InputError(f"{title} returns {given}. Return a scalar tensor, such as a mean.")

        leaves, trained = _leaves(value.grad_fn), set(map(id, self.adam(group).parameters))
        reached = leaves.keys() & trained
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
        for node in watcher.places.keys() & _nodes(value.grad_fn, only_sums=True):
            if any(trained.isdisjoint(_leaves(term)) for term, _ in node.next_functions):
                raise InputError(
                    f"{title} adds a term that reaches no parameter of the group {group}, so it "
                    f"would change nothing ({watcher.places[node]}). Compute it from the networks "
                    "that this loss trains, and not from the batch alone or through detach()."
                )


class _SumWatcher(TorchFunctionMode):
    """Notes where in the code each sum of two scalar tensors is made, unless one is a zero."""

    def __init__(self) -> None:
        super().__init__()
        self.places: dict[Any, str] = {}  # by the sum's node in the autograd graph

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        terms = [a for a in args if isinstance(a, Tensor) and a.numel() == 1]
        is_sum = getattr(func, "__name__", "") in _SUMS and len(terms) == 2
        is_sum = is_sum and all(term.requires_grad or term != 0 for term in terms)
        result = func(*args, **(kwargs or {}))
        if is_sum and result.requires_grad:
            caller = sys._getframe(1)
            self.places[result.grad_fn] = f"{caller.f_code.co_qualname}, line {caller.f_lineno}"
        return result


def _leaves(root: Any) -> dict[int, Tensor]:
    """The tensors, by id, that a node of the autograd graph passes gradients to."""
    return {id(node.variable): node.variable for node in _nodes(root) if hasattr(node, "variable")}


def _nodes(root: Any, *, only_sums: bool = False) -> set[Any]:
    """The autograd graph below `root`, or the part that weights terms and adds them up."""
    found, pending = set(), [root]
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
