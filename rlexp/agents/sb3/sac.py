"""Stable-Baselines3's SAC, with the same update worked out by hand."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3 import SAC
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.sac.policies import LOG_STD_MAX, LOG_STD_MIN
from torch import Tensor

from rlexp.agents.sb3.backprop import FlatAdam, Mlp, flatten
from rlexp.agents.sb3.replay import LeanReplay, ReplayLearner, bootstrapped
from rlexp.core.agent import Tree

_SQUASH_EPS = 1e-6


class Draw(NamedTuple):
    """Actions a = tanh(mean + spread), and what the backward pass needs of them."""

    actions: Tensor
    noise: Tensor
    spread: Tensor
    log_std: Tensor
    raw_log_std: Tensor
    trace: list[Tensor]

    def log_prob(self) -> Tensor:
        surprise = (1 - self.actions.square()).add_(_SQUASH_EPS).log_()
        surprise.add_(self.log_std).addcmul_(self.noise, self.noise, value=0.5)
        return surprise.add_(math.log(2 * math.pi) / 2).sum(1, keepdim=True).neg_()


class FastSac(LeanReplay, SAC):
    actor: Any
    action_space: Any
    target_entropy: float

    def prepare(self) -> None:
        settings = self.settings
        self.log_temperature = torch.full((1,), math.log(settings.temperature), device=self.device)
        parts = {
            "actor": self.actor.parameters(),
            "critic": self.critic.parameters(),
            "temperature": [self.log_temperature],
        }
        self.optimisers = {
            name: FlatAdam(part, settings.adam_eps, settings.amsgrad)
            for name, part in parts.items()
        }
        self.target_values = flatten(self.critic_target.parameters())
        self.trunk = Mlp(self.actor.latent_pi)
        self.mean_head, self.log_std_head = Mlp(self.actor.mu), Mlp(self.actor.log_std)
        self.critics = [Mlp(network) for network in self.critic.q_networks]
        self.targets = [Mlp(network) for network in self.critic_target.q_networks]

    def acting_layers(self) -> list[torch.nn.Linear]:
        return self.trunk.linears + self.mean_head.linears

    def train(self, gradient_steps: int, batch_size: int = 64) -> None:
        assert self.replay_buffer is not None
        for _ in range(gradient_steps):
            batch = self.replay_buffer.sample(batch_size)
            temperature = self.losses["temperature"] = self.log_temperature.exp()
            actor_is_due = self._n_updates % self.settings.actor_interval == 0
            draw = self._draw(batch.observations) if actor_is_due else None
            self._train_critics(batch, temperature)
            if draw is not None:
                self._train_actor(draw, temperature)
            self.target_values.lerp_(self.optimisers["critic"].values, self.tau)
            self._n_updates += 1

    def _train_critics(self, batch: ReplayBufferSamples, temperature: Tensor) -> None:
        """Loss: the mean of ½ (Q − y)² for each, with y = r + γ (min Q′ − α log π′)."""
        following = self._draw(batch.next_observations)
        inputs = torch.cat([batch.next_observations, following.actions], dim=1)
        value = torch.minimum(*(target(inputs) for target in self.targets))
        goal = bootstrapped(batch, value.addcmul_(temperature, following.log_prob(), value=-1))

        inputs = torch.cat([batch.observations, batch.actions], dim=1)
        for critic in self.critics:
            trace = critic.trace(inputs)
            error = trace[-1] - goal
            critic.backward(trace, error / len(goal))
        self.losses["critic_loss"] = error.square()
        self.optimisers["critic"].step(self.lr)

    def _train_actor(self, draw: Draw, temperature: Tensor) -> None:
        """Loss: the mean of α log π − min Q. α follows the gap to the target entropy."""
        count, width = draw.actions.shape
        inputs = torch.cat([draw.trace[0], draw.actions], dim=1)
        traces = [critic.trace(inputs) for critic in self.critics]
        first_is_lower = (traces[0][-1] <= traces[1][-1]).float()
        shares = (first_is_lower, 1 - first_is_lower)
        value_slope = sum(
            critic.backward(trace, share, learn=False, last_inputs=width)
            for critic, trace, share in zip(self.critics, traces, shares, strict=True)
        )
        tanh_slope = 1 - draw.actions.square()
        entropy_slope = 2 * temperature * draw.actions / (tanh_slope + _SQUASH_EPS)
        mean_slope = (entropy_slope - value_slope) * tanh_slope / count
        log_std_slope = mean_slope * draw.spread - temperature / count
        log_std_slope *= draw.raw_log_std == draw.log_std  # the clamp passes no slope

        latent = draw.trace[-1]
        slope = self.mean_head.backward([latent], mean_slope, last_inputs=latent.shape[1])
        slope += self.log_std_head.backward([latent], log_std_slope, last_inputs=latent.shape[1])
        self.trunk.backward(draw.trace, slope)
        self.optimisers["actor"].step(self.lr)

        entropy = self.losses["entropy"] = -draw.log_prob().mean()
        if self.settings.learn_temperature:
            self.optimisers["temperature"].grad.copy_(entropy - self.target_entropy)
            self.optimisers["temperature"].step(self.lr)

    def _draw(self, obs: Tensor) -> Draw:
        trace = self.trunk.trace(obs)
        mean, raw_log_std = self.mean_head(trace[-1]), self.log_std_head(trace[-1])
        log_std, noise = raw_log_std.clamp(LOG_STD_MIN, LOG_STD_MAX), torch.randn_like(mean)
        spread = noise * log_std.exp()
        return Draw((mean + spread).tanh_(), noise, spread, log_std, raw_log_std, trace)

    def _sample_action(self, *_: Any, **__: Any) -> tuple[np.ndarray, np.ndarray]:
        if self.num_timesteps < self.random_steps:
            squashed = self.hold(np.random.uniform(-1, 1, (self.n_envs, *self.action_space.shape)))
        else:
            squashed = self._draw(self.observed()).actions.cpu().numpy()
        return self.policy.unscale_action(squashed), squashed


class SacLearner(ReplayLearner):
    model_class = FastSac
    head = "squash"

    def _build(self, **common: Any) -> Any:
        settings = self.settings
        entropy = "auto" if settings.target_entropy is None else settings.target_entropy
        return super()._build(ent_coef=settings.temperature, target_entropy=entropy, **common)

    def weights(self) -> Tree:
        return super().weights() | {"log_temperature": self.model.log_temperature.item()}

    def load_weights(self, weights: Tree) -> None:
        super().load_weights(weights)
        if self.settings.learn_temperature:
            self.model.log_temperature.fill_(weights["log_temperature"])
