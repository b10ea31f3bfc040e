"""Stable-Baselines3's DQN, with the same update worked out by hand and ε drawn per environment."""

from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN

from rlexp.agents.sb3.backprop import FlatAdam, Mlp, flatten
from rlexp.agents.sb3.replay import LeanReplay, ReplayLearner, bootstrapped


class FastDqn(LeanReplay, DQN):
    def prepare(self) -> None:
        settings = self.settings
        adam = FlatAdam(self.q_net.parameters(), settings.adam_eps, settings.amsgrad)
        self.optimisers = {"network": adam}
        self.target_values = flatten(self.q_net_target.parameters())
        self.network, self.target = Mlp(self.q_net.q_net), Mlp(self.q_net_target.q_net)

    def acting_layers(self) -> list[torch.nn.Linear]:
        return self.network.linears

    def epsilon(self) -> float:
        if self.num_timesteps < self.random_steps:
            return 1.0
        schedule = self.settings.epsilon
        return schedule.at(self.num_timesteps, self._episode_num, self._total_timesteps)

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        """Loss: the mean Huber loss of Q(s, a) − (r + γ max Q′)."""
        assert self.replay_buffer is not None
        settings, adam = self.settings, self.optimisers["network"]
        for _ in range(gradient_steps):
            batch = self.replay_buffer.sample(batch_size)
            goal = bootstrapped(batch, self.target(batch.next_observations).amax(1, keepdim=True))
            actions = batch.actions.long()
            trace = self.network.trace(batch.observations)
            error = trace[-1].gather(1, actions) - goal
            slope = error.clamp(-settings.huber_delta, settings.huber_delta) / batch_size
            self.network.backward(trace, trace[-1].zero_().scatter_(1, actions, slope))
            adam.step(self.lr, settings.max_grad_norm)
            self._n_updates += 1
            # By updates, not by steps, so that the number of environments is moot.
            if self._n_updates % settings.target_interval == 0:
                self.target_values.lerp_(adam.values, self.tau)
        self.losses["td_error"] = error.abs()

    def _sample_action(self, *_: Any, **__: Any) -> tuple[np.ndarray, np.ndarray]:
        values = self.network(self.observed()).cpu().numpy()
        coin, pick = np.random.random((2, self.n_envs))
        at_random = (pick * values.shape[1]).astype(np.int64)
        if self.num_timesteps < self.random_steps:
            at_random = self.hold(at_random)
        actions = np.where(coin < self.epsilon(), at_random, values.argmax(axis=1))
        return actions, actions


class DqnLearner(ReplayLearner):
    model_class = FastDqn

    def statistics(self) -> dict[str, float]:
        return super().statistics() | {"epsilon": self.model.epsilon()}
