"""The networks of DQN, SAC and PPO. They are initialised as in Stable-Baselines3."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from rlexp.agents.architecture import Architecture
from rlexp.agents.deep.distributions import HALF_LOG_TWO_PI, Categorical, Gaussian
from rlexp.agents.deep.encoders import PictureEncoder, build_encoder
from rlexp.agents.deep.model import Model
from rlexp.core.mirror import Mirror, Reflection
from rlexp.core.task import Interface

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}
_LOG_STD_RANGE = (-20.0, 2.0)
_SQUASH_EPS = 1e-6
_MASKED_DROP = 1e15
_UNCHANGED = Reflection.of([0])  # a value, or the temperature


def action_size(interface: Interface) -> int:
    """The number of discrete actions, or of real numbers in one action."""
    actions = interface.actions
    return int(actions.n) if isinstance(actions, Discrete) else math.prod(actions.shape)


def dense_layers(
    agent: Architecture, widths: Sequence[int], outputs: int | None = None
) -> nn.Sequential:
    """`widths` are those of the input and the hidden layers. An output layer follows if asked."""
    layers = nn.Sequential()
    for before, after in pairwise(widths):
        layers.append(nn.Linear(before, after))
        if agent.layer_norm:
            layers.append(nn.LayerNorm(after))
        layers.append(ACTIVATIONS[agent.activation]())
    return layers.append(nn.Linear(widths[-1], outputs)) if outputs else layers


def _reflections(
    layers: Iterable[nn.Module], inputs: Reflection, outputs: Reflection
) -> Iterator[tuple[Tensor, Reflection]]:
    """Of the parameters of `dense_layers`. A hidden layer reflects by reversing its units."""
    *hidden, last = layers
    for layer in (*hidden, last):
        if type(layer) is nn.Linear:
            own = outputs if layer is last else Reflection.of(np.arange(layer.out_features)[::-1])
            yield from ((layer.weight, own.by(inputs)), (layer.bias, own))
            inputs = own
        elif type(layer) is nn.LayerNorm:
            yield from ((layer.weight, inputs), (layer.bias, inputs))


class Mlp(nn.Module):
    """The agent's encoder and hidden layers, and an output layer if asked."""

    def __init__(self, agent: Architecture, interface: Interface, outputs: int | None) -> None:
        super().__init__()
        self.encoder, width = build_encoder(agent, interface)
        self.layers = dense_layers(agent, (width, *agent.hidden), outputs)

    def forward(self, obs: Tensor) -> Tensor:
        return self.layers(self.encoder(obs))


class Masked(nn.Module):
    """A network with an output for each action, of which the masked ones can never be highest."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, obs: Tensor) -> Tensor:
        return masked(self.network(obs), obs)


def masked(outputs: Tensor, obs: Tensor) -> Tensor:
    """`obs` ends in the mask. The outputs stay finite, so that zero times them is zero."""
    return outputs + (obs[:, -outputs.shape[1] :] - 1) * _MASKED_DROP


class QModel(Model):
    target_names = ("q",)

    def __init__(self, agent: Architecture, interface: Interface) -> None:
        super().__init__()
        self.q = Mlp(agent, interface, action_size(interface))
        self.is_masked = bool(interface.mask_columns)

    def with_targets(self) -> Self:
        """The mask goes round whatever network a subclass has made `q`."""
        if self.is_masked:
            self.q = Masked(self.q)  # type: ignore[assignment]
        return super().with_targets()

    def act(self, obs: Tensor) -> Tensor:
        return self.q(obs).argmax(1)

    def acting_layers(self) -> list[nn.Module]:
        return [self.q]

    def reflections(self, mirror: Mirror) -> Iterator[tuple[Tensor, Reflection]]:
        return _reflections(self.q.layers, *mirror)


class SquashedActor(Mlp):
    """A Gaussian policy whose actions pass through tanh."""

    def __init__(self, agent: Architecture, interface: Interface) -> None:
        super().__init__(agent, interface, None)
        self.mean = nn.Linear(agent.hidden[-1], action_size(interface))
        self.log_std = nn.Linear(agent.hidden[-1], action_size(interface))

    def sample(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        """Actions a = tanh(μ + σ ε), and log π(a | s)."""
        features = self(obs)
        mean, log_std = self.mean(features), self.log_std(features).clamp(*_LOG_STD_RANGE)
        noise = torch.randn_like(mean)
        actions = (mean + noise * log_std.exp()).tanh()
        log_derivative = (1 + _SQUASH_EPS - actions * actions).log()  # of tanh
        negative_log_prob = 0.5 * noise * noise + HALF_LOG_TWO_PI + log_std + log_derivative
        return actions, -negative_log_prob.sum(1)


class Critics(nn.Module):
    """Estimates of Q(s, a) that share one encoder. Their output is (critics, batch)."""

    def __init__(
        self, agent: Architecture, interface: Interface, hidden: Sequence[int], count: int = 2
    ) -> None:
        super().__init__()
        self.encoder, width = build_encoder(agent, interface)
        widths = (width + action_size(interface), *hidden)
        self.heads = nn.ModuleList(dense_layers(agent, widths, 1) for _ in range(count))

    def forward(self, obs: Tensor, actions: Tensor) -> Tensor:
        inputs = torch.cat([self.encoder(obs), actions], 1)
        return torch.stack([head(inputs) for head in self.heads]).squeeze(2)


class SoftActorCritic(Model):
    target_names = ("critics",)

    def __init__(
        self, agent: Architecture, interface: Interface, critic_hidden: Sequence[int],
        temperature: float, learn_temperature: bool,
    ) -> None:  # fmt: skip
        super().__init__()
        self.action_size = action_size(interface)
        self.actor = SquashedActor(agent, interface)
        self.critics = Critics(agent, interface, critic_hidden)
        self.log_temperature = nn.Parameter(torch.tensor(math.log(temperature)), learn_temperature)

    @property
    def temperature(self) -> Tensor:
        """α, with no gradient."""
        return self.log_temperature.detach().exp()

    def act(self, obs: Tensor) -> Tensor:
        return self.actor.mean(self.actor(obs)).tanh()

    def acting_layers(self) -> list[nn.Module]:
        return [self.actor, self.actor.mean]

    def reflections(self, mirror: Mirror) -> Iterator[tuple[Tensor, Reflection]]:
        actor, (obs, actions) = self.actor, mirror
        yield from _reflections([*actor.layers, actor.mean], obs, actions)
        yield from _reflections([*actor.layers, actor.log_std], obs, Reflection.of(actions.order))
        for head in self.critics.heads:
            yield from _reflections(head, Reflection.joined(mirror), _UNCHANGED)  # type: ignore[arg-type]
        yield self.log_temperature, _UNCHANGED

    def group_of(self, parameter_name: str) -> str:
        return "actor" if parameter_name.startswith(("actor", "log_temperature")) else "critics"

    def load_parameters(self, parameters: dict[str, Any]) -> None:
        if not self.log_temperature.requires_grad:  # a fixed temperature is the config's
            parameters = parameters | {"log_temperature": self.log_temperature.item()}
        super().load_parameters(parameters)


class Lstm(nn.Module):
    """Resets its state where an episode starts. It outputs its embedded input and hidden state."""

    def __init__(self, agent: Architecture, inputs: int, size: int) -> None:
        super().__init__()
        self.embed = dense_layers(agent, (inputs, size))
        self.from_input = nn.Linear(size, 4 * size)  # the forget, input, output and cell gates
        self.from_hidden = nn.Linear(size, 4 * size, bias=False)
        for layer in (self.from_input, self.from_hidden):
            nn.init.orthogonal_(layer.weight)
        nn.init.zeros_(self.from_input.bias)
        nn.init.ones_(self.from_input.bias[:size])  # remember by default

    def forward(self, rows: Tensor, state: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
        """`rows` holds the first step of every sequence, then the second, and so on."""
        sequences, size = state.shape[0], self.from_hidden.in_features
        features, outputs = self.embed(rows), []
        hidden, cell = state[:, :size], state[:, size:]
        steps = self.from_input(features).view(-1, sequences, 4 * size).unbind()
        for gates, kept in zip(steps, (1 - starts).view(-1, sequences, 1).unbind(), strict=True):
            gates = torch.addmm(gates, hidden * kept, self.from_hidden.weight.t())
            gates, candidate = gates.split_with_sizes([3 * size, size], 1)
            forget_gate, input_gate, output_gate = gates.sigmoid().split_with_sizes([size] * 3, 1)
            cell = forget_gate * (cell * kept) + input_gate * candidate.contiguous().tanh()
            hidden = output_gate * cell.tanh()
            outputs.append(hidden)
        return torch.cat([features, torch.cat(outputs)], 1), torch.cat([hidden, cell], 1)


class ActorCritic(Model):
    """A policy and a value function, which share the encoder and the memory."""

    squashes = False

    def __init__(
        self, agent: Architecture, interface: Interface, lstm_size: int, log_std_start: float
    ) -> None:
        super().__init__()
        self.state_size = 2 * lstm_size
        self.encoder, width = build_encoder(agent, interface)
        self.memory = Lstm(agent, width, lstm_size) if lstm_size else None
        widths = (2 * lstm_size or width, *agent.hidden)
        self.policy_head = dense_layers(agent, widths, action_size(interface))
        self.value_head = dense_layers(agent, widths, 1)
        log_std = nn.Parameter(torch.full((action_size(interface),), log_std_start))
        self.log_std = None if isinstance(interface.actions, Discrete) else log_std
        self.is_masked = bool(interface.mask_columns)
        self.register_buffer("action_scale", _action_scale(interface.actions))

        for head, output_gain in ((self.policy_head, 0.01), (self.value_head, 1.0)):
            _init_orthogonal(head[:-1])
            _init_orthogonal(head[-1], output_gain)
        if isinstance(self.encoder, PictureEncoder):
            _init_orthogonal(self.encoder)
        if self.memory:
            _init_orthogonal(self.memory.embed)

    def forward(
        self, obs: Tensor, state: Tensor, starts: Tensor
    ) -> tuple[Gaussian | Categorical, Tensor, Tensor]:
        """π(· | s), V(s), and the memory's state after these steps."""
        features = self.encoder(obs)
        if self.memory:
            features, state = self.memory(features, state, starts)
        outputs, values = self.policy_head(features), self.value_head(features).squeeze(1)
        if self.log_std is None:
            return Categorical(masked(outputs, obs) if self.is_masked else outputs), values, state
        log_std: Tensor = self.log_std
        if self.action_scale is not None:
            centre, half_range = self.action_scale
            outputs, log_std = centre + half_range * outputs, log_std + half_range.log()
        policy = Gaussian(outputs, log_std)
        self.log(action_std=policy.std)
        return policy, values, state

    def act(self, obs: Tensor) -> Tensor:
        """Calls `forward`, so that a subclass that overrides it acts as it was trained."""
        state = obs.new_zeros(obs.shape[0], self.state_size)
        return self(obs, state, torch.zeros_like(obs[:, 0]))[0].mode()

    def act_with_state(self, obs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        if not self.memory:
            return self.act(obs), state
        policy, _, state = self(obs, state, torch.zeros_like(obs[:, 0]))
        return policy.mode(), state

    def acting_layers(self) -> list[nn.Module]:
        return [] if self.memory else [self.encoder, self.policy_head]

    def reflections(self, mirror: Mirror) -> Iterator[tuple[Tensor, Reflection]]:
        yield from _reflections(self.policy_head, *mirror)
        yield from _reflections(self.value_head, mirror.observations, _UNCHANGED)
        if self.log_std is not None:
            yield self.log_std, Reflection.of(mirror.actions.order)

    def load_parameters(self, parameters: dict[str, Any]) -> None:
        if self.action_scale is not None:  # a checkpoint without one is in the task's units
            unscaled = [[0.0] * len(self.log_std), [1.0] * len(self.log_std)]  # type: ignore[arg-type]
            parameters = {"action_scale": unscaled} | parameters
        super().load_parameters(parameters)


def _action_scale(actions: Box | Discrete) -> Tensor | None:
    """The centre and the half range of the bounds, so that outputs of -1 and 1 reach them."""
    if isinstance(actions, Discrete) or ((actions.low == -1) & (actions.high == 1)).all():
        return None
    low, high = torch.tensor(actions.low), torch.tensor(actions.high)
    return torch.stack([(low + high) / 2, torch.where(high > low, (high - low) / 2, 1.0)])


def _init_orthogonal(module: nn.Module, gain: float = math.sqrt(2)) -> None:
    for layer in module.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d) and layer.bias is not None:
            nn.init.orthogonal_(layer.weight, gain)
            nn.init.zeros_(layer.bias)
