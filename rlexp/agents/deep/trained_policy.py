"""A trained model as a greedy policy: in NumPy if it is a plain MLP, and otherwise in torch."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from gymnasium.spaces import Box, Space
from torch import Tensor, nn

from rlexp.agents import sb3_names
from rlexp.agents.architecture import Architecture
from rlexp.agents.deep.encoders import WithoutMask
from rlexp.agents.deep.model import Model
from rlexp.agents.deep.networks import Masked, Mlp, SquashedActor
from rlexp.agents.input_layout import InputLayout
from rlexp.agents.numpy_policy import LAYER_NORM_EPS
from rlexp.agents.random_generators import Generators
from rlexp.agents.user_code import is_built_in
from rlexp.core.agent import Tree
from rlexp.core.errors import InputError
from rlexp.core.policies import RecurrentPolicy
from rlexp.core.task import Interface


def load_into(model: Model, weights: Tree, agent: Architecture) -> None:
    try:
        model.load_parameters(sb3_names.parameters_of(weights, len(agent.hidden)))
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()[:200]
        raise InputError(
            f"The saved weights do not fit the model that agent={agent.name} builds now. Use the "
            f"code and the settings that they were trained with. ({cause})"
        ) from error
    model.progress.fill_(weights.get("progress", 1.0))


def is_unmodified(module: nn.Module) -> bool:
    """Whether `module` itself, its children aside, runs none of the user's code."""
    is_patched = any(callable(member) for member in vars(module).values())
    hooks = (module._forward_hooks, module._forward_pre_hooks, module._backward_hooks)
    return is_built_in(type(module)) and not is_patched and not any(hooks)


def numpy_policy_arguments(
    model: Model, inputs: InputLayout, interface: Interface, moments: Tree | None
) -> Tree | None:
    """The arguments of `NumpyPolicy`, or None if that could not act as `model` does."""
    layers = [layer for part in model.acting_layers() for layer in _in_order(part)]
    letters = {nn.Linear: "L", nn.LayerNorm: "N", nn.ReLU: "R", nn.Tanh: "T"}
    sequence = "".join(letters.get(type(layer), "?") for layer in layers)
    linears = [layer for layer in layers if isinstance(layer, nn.Linear)]
    norms = [layer for layer in layers if isinstance(layer, nn.LayerNorm)]
    patterns = [hidden * (len(linears) - 1) + "L" for hidden in ("LR", "LT", "LNR", "LNT")]
    if (
        inputs.pictures
        or sequence not in patterns
        or not all(map(is_unmodified, [model, *layers]))
        or any(layer.bias is None for layer in (*linears, *norms))
        or any(norm.eps != LAYER_NORM_EPS for norm in norms)
    ):
        return None
    weights = [_doubles(layer.weight.T) for layer in linears]
    biases = [_doubles(layer.bias) for layer in linears]
    weights[0], biases[0] = inputs.fold_into(weights[0], biases[0], moments)
    if (scale := getattr(model, "action_scale", None)) is not None:
        centre, half_range = _doubles(scale)
        weights[-1], biases[-1] = weights[-1] * half_range, biases[-1] * half_range + centre
    network = {"weights": weights, "biases": biases, "head": "argmax"}
    network["activation"] = "tanh" if "T" in sequence else "relu"
    if norms:
        network["norms"] = [[_doubles(norm.weight), _doubles(norm.bias)] for norm in norms]
    if isinstance(actions := interface.actions, Box):
        bounds = {"low": actions.low.astype(float), "high": actions.high.astype(float)}
        return network | bounds | {"head": "squash" if model.squashes else "clip"}
    if columns := interface.mask_columns:
        network["mask_start"] = columns.start
    return network


def _in_order(module: nn.Module) -> Iterator[nn.Module]:
    if type(module) in (Mlp, SquashedActor) and is_unmodified(module):
        yield from (*_in_order(module.encoder), *_in_order(module.layers))  # type: ignore[arg-type]
    elif type(module) is Masked:
        yield from _in_order(module.network)
    elif type(module) in (nn.Sequential, nn.Identity, WithoutMask) and is_unmodified(module):
        for layer in module if isinstance(module, nn.Sequential) else ():
            yield from _in_order(layer)
    else:
        yield module


def _doubles(tensor: Tensor) -> np.ndarray:
    return np.array(tensor.numpy(force=True), float, order="C")


def in_task_units(actions: Tensor, space: Space, *, is_squashed: bool) -> Tensor:
    """Continuous actions are clipped to their bounds. Squashed ones come in from -1 to 1."""
    if not isinstance(space, Box):
        return actions
    low, high = torch.tensor(space.low), torch.tensor(space.high)
    if is_squashed:
        actions = low + (actions + 1) / 2 * (high - low)
    return actions.maximum(low).minimum(high)


class GreedyActor(nn.Module):
    """From raw observations and a state to the task's actions and the next state."""

    def __init__(
        self, model: Model, inputs: InputLayout, interface: Interface, moments: Tree | None
    ) -> None:
        super().__init__()
        self.model, self.space = model, interface.actions
        offsets, factors = inputs.scaling(moments)
        self.columns = torch.tensor(inputs.columns)
        self.offsets = torch.tensor(offsets, dtype=torch.float32)
        self.factors = torch.tensor(factors, dtype=torch.float32)

    def forward(self, obs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        rows = (obs.index_select(1, self.columns) - self.offsets) * self.factors
        actions, state = self.model.act_with_state(rows, state)
        return in_task_units(actions, self.space, is_squashed=self.model.squashes), state


class TorchPolicy(RecurrentPolicy):
    def __init__(
        self, agent: Architecture, build_model: Callable[[Interface], Model], weights: Tree,
        interface: Interface,
    ) -> None:  # fmt: skip
        self._generators = Generators(0)
        with self._generators:
            model = build_model(interface).with_targets()
        load_into(model, weights, agent)
        moments = weights["statistics"].get("obs_rms")
        self.module = GreedyActor(model, agent.inputs(interface), interface, moments).eval()
        self.state_size, self.width = model.state_size, interface.width

    def step(self, obs: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if obs.shape[1:] != (self.width,):
            raise ValueError(f"Observations need shape (n, {self.width}), not {obs.shape}.")
        tensors = (torch.from_numpy(np.require(x, np.float32, ["C", "W"])) for x in (obs, state))
        with self._generators, torch.no_grad():
            actions, next_state = self.module(*tensors)
        return actions.numpy(), next_state.numpy()
