"""Gymnasium tasks with the quirks and mistakes of real ones."""

import random
import socket

import gymnasium
import numpy as np
from gymnasium import spaces


class Bandit(gymnasium.Env):
    """One step, which pays most for the action nearest to `aim`."""

    observation_space = spaces.Box(-1, 1, (1,))

    def __init__(self, low=None, high=None, aim=0.0, dtype="float32"):
        is_real = low is not None
        self.action_space = (
            spaces.Box(low, high, (1,), dtype) if is_real else spaces.Discrete(3, start=-1)
        )
        self.aim, self.scale = aim, high - low if is_real else 1

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        miss = abs(np.ravel(action).item() - self.aim) / self.scale
        return np.zeros(1, np.float32), -miss, True, False, {}


class Shaped(gymnasium.Env):
    """Has whichever spaces a test puts in `Shaped.spaces`, and pays for varied actions."""

    spaces = (spaces.Discrete(2), spaces.Discrete(2))

    def __init__(self):
        self.observation_space, self.action_space = Shaped.spaces

    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        return self.observation_space.sample(), self.np_random.random(), False, False, {}


class Dice(gymnasium.Env):
    """Pays random numbers from the generator that `source` names."""

    observation_space, action_space = spaces.Box(0, 1, (1,)), spaces.Discrete(2)

    def __init__(self, source):
        self.source, self.own, self.legacy = source, np.random.default_rng(), random.Random()

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        if self.source == "torch":
            import torch
        draw = {
            "numpy": np.random.rand,
            "python": random.random,
            "torch": lambda: torch.rand(1).item(),
            "own": self.own.random,
            "legacy": self.legacy.random,
            "unseeded": self.np_random.random,
            "space": lambda: self.observation_space.sample().item(),
            "fresh": lambda: np.random.default_rng().random(),
        }
        return np.zeros(1, np.float32), draw[self.source](), False, False, {}


class Faulty(gymnasium.Env):
    observation_space, action_space = spaces.Box(0, 1, (2,)), spaces.Discrete(2)

    def __init__(self, fault):
        self.has_stepped = False
        self.fault, self.level = fault, np.random.default_rng().random() * (fault == "built")
        if fault == "no seed":
            self.reset = lambda: np.zeros(2)
        if fault == "endless":
            self.action_space = spaces.Box(-3e38, 3e38, (1,))
        if fault == "below":
            self.observation_space = spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        self.level += 0.3 * (self.fault == "leftover" and self.level < 0.7) * self.has_stepped
        obs = 0 if self.fault == "below" else np.float32([0, self.level])
        return obs if self.fault == "no info" else (obs, {})

    def step(self, action):
        self.has_stepped = True
        obs = {"beyond": np.float32([0, 7]), "shape": np.zeros(3), "below": -1}.get(self.fault)
        obs = np.float32([1.1, self.level]) if obs is None else obs
        if self.fault == "four":
            return obs, 0.0, False, {}
        return obs, None if self.fault == "unpaid" else 0.0, False, False, {"note": "text"}


class Bench(gymnasium.Env):
    """A test bench whose every copy moves the one carriage. Pays 1 for each right move of four."""

    observation_space, action_space = spaces.Discrete(5), spaces.Discrete(2)
    carriage, resets_midway = 0, 0

    def __init__(self, port_file=None):
        self.port = socket.socket(socket.AF_UNIX) if port_file else None
        if port_file:
            self.port.bind(f"\0{port_file}")

    def reset(self, *, seed=None, options=None):
        Bench.resets_midway += 0 < Bench.carriage < 4
        Bench.carriage = 0
        return 0, {}

    def step(self, action):
        reward, Bench.carriage = action == Bench.carriage % 2, min(Bench.carriage + 1, 4)
        return Bench.carriage, float(reward), Bench.carriage == 4, False, {}

    def close(self):
        if self.port:
            self.port.close()


class Season(gymnasium.Env):
    """Has no time limit, and pays 1 as it ends after `days` steps."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(2)

    def __init__(self, days):
        self.days = days

    def reset(self, *, seed=None, options=None):
        self.day = 0
        return 0, {}

    def step(self, action):
        self.day += 1
        return 0, float(self.day == self.days), self.day == self.days, False, {}


class Parcels(gymnasium.Env):
    """Deliver three parcels, each once. The earlier, the more a high number pays: 8 at best."""

    action_space = spaces.Discrete(3, start=1)

    def __init__(self, mask_in):
        self.mask_in, waiting = mask_in, spaces.MultiBinary(3)
        parts = {"waiting": waiting, "action_mask": waiting}
        self.observation_space = spaces.Dict(parts) if mask_in == "obs" else waiting
        if mask_in == "method":
            self.action_masks = lambda: self.waiting > 0

    def reset(self, *, seed=None, options=None):
        self.waiting = np.ones(3, np.int8)
        return self._seen()

    def step(self, action):
        assert self.waiting[action - 1], "a masked action"
        reward, self.waiting[action - 1] = (action - 1.0) * self.waiting.sum(), 0
        obs, info = self._seen()
        return obs, reward, not self.waiting.any(), False, info

    def _seen(self):
        mask = self.waiting.copy()
        obs = {"waiting": mask, "action_mask": mask} if self.mask_in == "obs" else mask
        return obs, {"action_mask": mask} if self.mask_in == "info" else {}


class Pump(gymnasium.Env):
    """Action 1 pays 1, and takes 2 units of power. Its info has `level` only at the end."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        info = {"power": 2 * action, "clock": np.array([(self.steps - 2) ** 2]), "tick": self.steps}
        return 0, action, self.steps == 3, False, info | ({"level": 7} if self.steps == 3 else {})


for task in (Bandit, Bench, Season, Parcels, Pump):
    gymnasium.register(f"{task.__name__}-v0", task)
for task in (Shaped, Dice, Faulty):
    gymnasium.register(f"{task.__name__}-v0", task, max_episode_steps=4)
