"""Stable-Baselines3's PPO, with the same update worked out by hand."""

import math
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3 import PPO
from stable_baselines3.common.buffers import RolloutBuffer
from torch import Tensor

from rlexp.agents.sb3.backprop import FlatAdam, Mlp
from rlexp.agents.sb3.learner import Lean, Sb3Learner
from rlexp.agents.sb3.threads import in_turn, side_by_side

_SECOND_CORE_FROM_MULTIPLIES = 15_000_000  # below that, handing over costs what it saves


class Gaussian:
    """Continuous actions, given the network's means."""

    def __init__(self, means: Tensor, log_std: Tensor) -> None:
        self.means, self.log_std, self.std = means, log_std, log_std.exp()

    def sample(self) -> Tensor:
        return torch.addcmul(self.means, torch.randn_like(self.means), self.std)

    def log_prob(self, actions: Tensor) -> Tensor:
        self.z = (actions - self.means) / self.std
        scale = self.log_std.sum() + len(self.log_std) * math.log(2 * math.pi) / 2
        return self.z.square() @ torch.full_like(self.std, -0.5) - scale

    def backward(self, slope: Tensor, entropy_weight: float) -> Tensor:
        """From the loss's slope at each log-probability to its slope at the network's outputs."""
        assert self.log_std.grad is not None
        self.log_std.grad.copy_(slope @ (self.z.square() - 1) - entropy_weight)
        return slope[:, None] * self.z / self.std


class Categorical:
    """Discrete actions, given the network's logits."""

    def __init__(self, logits: Tensor) -> None:
        # Actions first: reductions along a short last axis are slow.
        self.logs = logits.t().contiguous().log_softmax(0)
        self.chances = self.logs.exp()

    def sample(self) -> Tensor:
        return (self.chances[:-1].cumsum(0) < torch.rand_like(self.chances[0])).sum(0)

    def log_prob(self, actions: Tensor) -> Tensor:
        self.actions = actions.long().view(1, -1)
        return self.logs.gather(0, self.actions)[0]

    def backward(self, slope: Tensor, entropy_weight: float) -> Tensor:
        entropy = -(self.chances * self.logs).sum(0)
        slopes = self.chances * (entropy_weight / len(slope) * (self.logs + entropy) - slope)
        return slopes.scatter_add_(0, self.actions, slope[None]).t().contiguous()


class FastPpo(Lean, PPO):
    both = staticmethod(in_turn)

    def prepare(self) -> None:
        policy, settings = self.policy, self.settings
        adam = FlatAdam(policy.parameters(), settings.adam_eps, settings.amsgrad)
        self.optimisers = {"network": adam}
        self.actor = Mlp(policy.mlp_extractor.policy_net, policy.action_net)
        self.critic = Mlp(policy.mlp_extractor.value_net, policy.value_net)
        self.log_std = getattr(policy, "log_std", None)

    def acting_layers(self) -> list[torch.nn.Linear]:
        return self.actor.linears

    def train(self) -> None:
        buffer = self.rollout_buffer
        count = buffer.buffer_size * self.n_envs
        obs, actions = (
            torch.as_tensor(array, device=self.device).reshape(count, -1)
            for array in (buffer.observations, buffer.actions)
        )
        scalars = np.stack([buffer.log_probs, buffer.advantages, buffer.returns], axis=-1)
        rollout = (obs, actions, torch.as_tensor(scalars, device=self.device).view(count, 3))
        for _ in range(self.settings.epochs):
            for rows in torch.randperm(count, device=self.device).split(self.settings.batch_size):
                self._update(*(part.index_select(0, rows) for part in rollout))

    def _update(self, obs: Tensor, actions: Tensor, scalars: Tensor) -> None:
        """Loss: −min(ρ A, clip(ρ) A) − c_H entropy + c_V (V − return)², each a mean."""
        old_log_prob, advantage, returns = scalars.t().contiguous()
        self.both(
            lambda: self._actor_gradient(obs, actions, old_log_prob, advantage),
            lambda: self._critic_gradient(obs, returns),
        )
        self.optimisers["network"].step(self.lr, self.settings.max_grad_norm)

    def _actor_gradient(
        self, obs: Tensor, actions: Tensor, old_log_prob: Tensor, advantage: Tensor
    ) -> None:
        if len(obs) > 1:
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        trace = self.actor.trace(obs)
        distribution = self._distribution(trace[-1])
        ratio = self._ratio = (distribution.log_prob(actions) - old_log_prob).exp_()
        unclipped = (ratio - 1) * advantage.sign() <= self.settings.clip_range
        slope = torch.where(unclipped, advantage * ratio / -len(obs), 0.0)
        self.actor.backward(trace, distribution.backward(slope, self.settings.entropy_weight))

    def _critic_gradient(self, obs: Tensor, returns: Tensor) -> None:
        trace = self.critic.trace(obs)
        error = self._error = trace[-1] - returns[:, None]
        self.critic.backward(trace, error * (2 * self.settings.value_weight / len(obs)))

    def describe_last_update(self) -> None:
        ratio = self._ratio
        self.losses = {
            "value_loss": self._error.square(),
            "approx_kl": ratio - 1 - ratio.log(),
            "clip_fraction": ((ratio - 1).abs() > self.settings.clip_range).float(),
        } | ({} if self.log_std is None else {"action_std": self.log_std.exp()})

    def _distribution(self, outputs: Tensor) -> Gaussian | Categorical:
        return Categorical(outputs) if self.log_std is None else Gaussian(outputs, self.log_std)

    def act(self, obs: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """Actions, and their log-probabilities."""
        distribution = self._distribution(self.actor(obs))
        actions = distribution.sample()
        return actions.cpu().numpy(), distribution.log_prob(actions).cpu().numpy()

    def values(self, obs: np.ndarray) -> np.ndarray:
        """In pieces that stay in the processor's cache."""
        pieces = torch.from_numpy(obs).to(self.device).view(-1, obs.shape[-1]).split(1024)
        return torch.cat([*map(self.critic, pieces)]).view(obs.shape[:-1]).cpu().numpy()


class PpoLearner(Sb3Learner):
    head = "clip"

    def _build(self, **common: Any) -> Any:
        settings = self.settings
        common["policy_kwargs"]["log_std_init"] = settings.log_std_start
        steps = max(2, round(settings.rollout_steps / settings.num_envs))
        # `train` takes its batch size from the settings; this one only passes the model's check.
        model = FastPpo(n_steps=steps, batch_size=steps, gae_lambda=settings.gae_lambda, **common)
        is_large = self.multiplies >= _SECOND_CORE_FROM_MULTIPLIES
        if is_large and self.env.setup.cores > 1 and model.device.type == "cpu":
            model.both = side_by_side
        return model

    def _collect_and_train(self, vector_steps_left: int) -> None:
        buffer = self.model.rollout_buffer
        if vector_steps_left < buffer.buffer_size:
            buffer.buffer_size = vector_steps_left
            buffer.reset()
        self._collect(buffer)
        self.model.train()
        self.model.describe_last_update()

    def _collect(self, buffer: RolloutBuffer) -> None:
        """As the stock `collect_rollouts`, but the critic sees the whole rollout at its end."""
        model, actions_space, normaliser = self.model, self.env.interface.actions, self.normaliser
        ended, cut_short, final_obs = np.zeros(self.env.num_envs, bool), [], []
        for t in range(buffer.buffer_size):
            actions, buffer.log_probs[t] = model.act(model.observed())
            buffer.observations[t], buffer.episode_starts[t] = model._last_obs, ended
            buffer.actions[t] = actions.reshape(len(actions), -1)
            if isinstance(actions_space, Box):
                actions = actions.clip(actions_space.low, actions_space.high)
            step = self._play(actions)
            factor, largest = normaliser.reward_range()
            buffer.rewards[t], ended = (step.rewards * factor).clip(-largest, largest), step.ended
            if len(step.cut_short):
                cut_short.append(t * len(ended) + step.cut_short)
                final_obs.append(normaliser.observations(step.final_obs))

        if cut_short:
            futures = model.gamma * model.values(np.concatenate(final_obs))
            buffer.rewards.flat[np.concatenate(cut_short)] += futures
        buffer.values[:] = model.values(buffer.observations)
        buffer.compute_returns_and_advantage(model.critic(model.observed()), ended)
