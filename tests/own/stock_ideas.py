"""A user's own Stable-Baselines3 algorithm, and tasks with masks and pictures."""

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import TD3


class ShrinkingTD3(TD3):
    """TD3 that shrinks its actor's weights after each round of updates."""

    def __init__(self, *args, shrink: float = 1e-4, **kwargs):
        super().__init__(*args, **kwargs)
        self.shrink = shrink

    def train(self, gradient_steps, batch_size):
        super().train(gradient_steps, batch_size)
        with torch.no_grad():
            for weight in self.actor.parameters():
                weight *= 1 - self.shrink
        self.logger.record("train/actor_norm", self.actor.mu[0].weight.norm().item())


class Masked(gymnasium.Env):
    """Allows one choice in each dimension, which the observation does not show."""

    observation_space = spaces.Box(0, 1, (1,))

    def __init__(self, choices=(5,)):
        self.choices = np.array(choices)
        several = len(choices) > 1
        self.action_space = spaces.MultiDiscrete(choices) if several else spaces.Discrete(*choices)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._observe(), {}

    def step(self, action):
        assert (action == self.allowed).all(), "a forbidden action"
        return self._observe(), 1.0, False, False, {}

    def action_masks(self):
        pairs = zip(self.choices, self.allowed, strict=True)
        return np.concatenate([np.arange(count) == allowed for count, allowed in pairs])

    def _observe(self):
        self.allowed = self.np_random.integers(self.choices)
        return np.zeros(1, np.float32)


class Showing(gymnasium.Env):
    """Shows noise from one of `SPACES`."""

    def __init__(self, kind, continuous=False):
        self.observation_space = SPACES[kind]
        self.action_space = spaces.Box(-1, 1, (1,)) if continuous else spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        return self._observe(), {}

    def step(self, action):
        return self._observe(), 1.0, False, False, {}

    def _observe(self):
        noise = self.observation_space.sample()
        return noise % 11 if self.observation_space is SPACES["tiles"] else noise  # as MiniGrid's


SPACES = {
    "photo": spaces.Box(0, 255, (36, 40, 3), np.uint8),
    "planes": spaces.Box(0, 1, (10, 10, 4), bool),
    "tiles": spaces.Box(0, 255, (7, 7, 3), np.uint8),
    "mixed": spaces.Dict(
        camera=spaces.Box(0, 255, (30, 30, 1), np.uint8), speed=spaces.Box(0, 9, (2,))
    ),
}
gymnasium.register("Masked-v0", Masked, max_episode_steps=6)
gymnasium.register("Showing-v0", Showing, max_episode_steps=4)
