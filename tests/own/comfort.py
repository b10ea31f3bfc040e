"""A racing reward term, as docs/extending-racing.md walks through it."""

import numpy as np

from rlexp.envs.racing.rewards import RewardTerm


class Comfort(RewardTerm):
    limit_mps2: float = 8.0
    """Lateral acceleration that is free of charge."""

    def value(self, step):
        return np.maximum(abs(step.lateral_mps2) - self.limit_mps2, 0)
