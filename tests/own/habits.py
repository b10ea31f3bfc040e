"""Gymnasium tasks on which a wrong result would go unnoticed."""

from pathlib import Path

import gymnasium
from gymnasium import spaces


class Shift(gymnasium.Env):
    """Pays what `wage_file` holds as it ends after `hours` steps. `info` comes from `step` only."""

    observation_space, action_space = spaces.Box(0, 1, ()), spaces.Discrete(2)

    def __init__(self, hours=1, wage_file=None, info=None):
        self.hours, self.info = hours, info or {}
        self.wage = float(Path(f"{wage_file}.txt").read_text()) if wage_file else 1.0

    def reset(self, *, seed=None, options=None):
        self.hour = 0
        return 0, {}

    def step(self, action):
        self.hour += 1
        is_over = self.hour == self.hours
        return 0, self.wage * is_over, is_over, False, self.info


gymnasium.register("Shift-v0", Shift)
