"""The ε schedules that `q` and `dqn` share."""

import math
from typing import Literal

from rlexp.core.settings import Positive, Settings, Share


class Epsilon(Settings):
    """The chance of a random action, from `start` down to `end`."""

    schedule: Literal["linear", "exponential", "per_episode"] = "linear"
    """linear: over `share` of training. exponential: by step. per_episode: by `factor`."""
    start: Share = 1.0
    """At the first step."""
    end: Share = 0.05
    """The floor."""
    share: Share = 0.3
    """linear: the share of training after which it reaches `end`."""
    decay_steps: Positive = 100.0
    """exponential: the environment steps in which its distance to `end` falls by 1/e."""
    factor: Share = 0.999
    """per_episode: what it is multiplied by after each episode."""

    def at(self, steps: int, episodes: int, total_steps: int) -> float:
        if self.schedule == "per_episode":
            return max(self.end, self.start * self.factor**episodes)
        if self.schedule == "exponential":
            left = math.exp(-steps / self.decay_steps)
        else:
            left = max(0.0, 1 - steps / max(1.0, self.share * total_steps))
        return self.end + (self.start - self.end) * left
