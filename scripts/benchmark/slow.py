"""Stands for a user's slow task."""

import time
from typing import Any

import gymnasium


class Slow(gymnasium.Wrapper):
    """Keeps the core busy for a millisecond at each step."""

    def step(self, action: Any) -> Any:
        until = time.perf_counter() + 0.001
        while time.perf_counter() < until:
            pass
        return self.env.step(action)
