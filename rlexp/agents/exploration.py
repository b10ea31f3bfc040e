"""The ε schedules that `q` and `dqn` share."""

import math
from typing import Literal

from rlexp.core.settings import Positive, Settings, Share


class Epsilon(Settings):
    """The probability ε of a random action, which falls from `start` to `end`."""

    schedule: Literal["linear", "exponential", "per_episode"] = "linear"
    """How ε falls: linearly, exponentially in steps, or by a factor after each episode."""
    start: Share = 1.0
    """Probability ε of a random action at the first step."""
    end: Share = 0.05
    """Final, lowest probability ε of a random action."""
    share: Share = 0.3
    """Fraction of training over which the linear schedule lowers ε to its final value."""
    decay_steps: Positive = 100.0
    """Time constant of the exponential schedule of ε, in environment steps."""
    factor: Share = 0.999
    """Factor by which the per_episode schedule multiplies ε after each episode."""

    def at(self, steps: int, episodes: int, total_steps: int) -> float:
        if self.schedule == "per_episode":
            return max(self.end, self.start * self.factor**episodes)
        if self.schedule == "exponential":
            left = math.exp(-steps / self.decay_steps)
        else:
            left = max(0.0, 1 - steps / max(1.0, self.share * total_steps))
        return self.end + (self.start - self.end) * left
