"""Small Gymnasium tasks, as a user might write them."""

import os
import time

import gymnasium
import numpy as np
import psutil
from gymnasium import spaces


class Constant(gymnasium.Env):
    """Pays 1 for ever. With `counting`, it shows the episode's own number and the step."""

    observation_space = spaces.Box(0, 1e6, (2,))

    def __init__(self, continuous=False, counting=False, fault=None):
        self.action_space = spaces.Box(-1, 1, (1,)) if continuous else spaces.Discrete(2)
        self.counting, self.fault = counting, fault

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = np.array([self.np_random.integers(1, 1e6), 0], np.float32)
        return self.state * self.counting, {}

    def step(self, action):
        self.state[1] += 1
        obs = self.state * self.counting
        if self.fault == "raise":
            raise RuntimeError("the toy broke")
        if self.fault == "die":
            psutil.Process().kill()
        if self.fault == "hang":
            time.sleep(600)
        if self.fault == "short":
            obs = obs[:1]
        if self.fault == "hole" and self.state[1] == 3:
            obs[1] = np.nan
        return obs, 1.0, False, False, {}


class Slow(gymnasium.Wrapper):
    """Takes a millisecond over each step, and talks. `fault` strikes in other processes only."""

    def __init__(self, env, home=None, fault=None):
        super().__init__(env)
        if home not in (None, os.getpid()):
            env.unwrapped.fault = fault

    def step(self, action):
        print(end=" ")
        time.sleep(0.001)
        return self.env.step(action)


class Lopsided(gymnasium.Env):
    """Dictionary observations far from zero, and action bounds that are not symmetric."""

    observation_space = spaces.Dict(
        goal=spaces.Box(100, 300, (2,)), mode=spaces.Discrete(3), note=spaces.Text(9)
    )
    action_space = spaces.Box(np.float32([-1, 10]), np.float32([5, 30]))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._observe(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        reward = -abs(action[0] - self.goal[0] / 100)
        return self._observe(), reward, False, False, {"is_success": reward > -0.5}

    def _observe(self):
        self.goal = self.np_random.uniform(100, 300, 2).astype(np.float32)
        return {"goal": self.goal, "mode": self.np_random.integers(3), "note": "hello"}


gymnasium.register("Constant-v0", Constant, max_episode_steps=5)
gymnasium.register("Lopsided-v0", Lopsided, max_episode_steps=8)
